package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

func symlink(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skipf("no symlinks here: %v", err)
	}
}

func TestCallers(t *testing.T) {
	top := configtest.Write(t, `-- .git/HEAD --
-- shared/main.tf --
resource "r" "x" { for_each = {} }
-- a/main.tf --
module "plain" { source = "../shared" }
module "remote" { source = "shared/x/aws" }
resource "r" "file" { source = "../shared" }
-- b/main.tf.json --
{"module": {"json": {"source": "./../shared/"}}}
-- c/main.tf --
module "overridden" { source = "../a" }
-- c/override.tf --
module "overridden" { source /* x */ = "..\\shared" }
-- d/main.tf --
# source = "../shared"
-- .terraform/main.tf --
module "cached" { source = "../shared" }
-- node_modules/main.tf --
module "vendored" { source = "../shared" }
`)
	shared := filepath.Join(top, "shared")
	view := config.Index([]string{shared}, 2).Snapshot().View(config.Terraform)
	calls, problem := view.Callers(view.Module(shared))
	var got []string
	for _, call := range calls {
		if view.Callee(call) == view.Module(shared) {
			got = append(got, call.Name())
		}
	}
	if want := []string{"plain", "json", "overridden"}; !slices.Equal(got, want) || problem != nil {
		t.Errorf("got %v (%v), want %v", got, problem, want)
	}
	if a := filepath.Join(top, "a"); !view.Tree.Repeats(a) || view.Callee(view.Module(a).Block("module.remote")) != nil {
		t.Error("only the local call should be followed")
	}
}

func TestABrokenCallerIsAProblem(t *testing.T) {
	view, m := configtest.Load(t, "-- main.tf --\n-- a/main.tf --\nmodule \"m\" {\n  source = \"..\"\n")
	if _, problem := view.Callers(m); problem == nil || problem.Path != filepath.Join(m.Dir, "a", "main.tf") {
		t.Errorf("got %v", problem)
	}
}

func TestSymlinks(t *testing.T) {
	top := configtest.Write(t, "-- a/main.tf --\nlocals { x = 1 }\n-- b/call.tf --\nmodule \"m\" { source = \"./alias\" }\n-- c/main.tf --\n")
	a, b, c := filepath.Join(top, "a"), filepath.Join(top, "b"), filepath.Join(top, "c")
	file := filepath.Join(a, "main.tf")
	symlink(t, file, filepath.Join(b, "shared.tf"))
	symlink(t, a, filepath.Join(b, "alias"))
	symlink(t, top, filepath.Join(a, "cycle"))
	symlink(t, "loop.tf", filepath.Join(c, "loop.tf"))

	tree := config.Index([]string{top}, 1)
	if holders := tree.Holders(file); len(tree.Dirs()) != 3 || !slices.Equal(holders, []string{a, b}) {
		t.Errorf("%d directories, and the file is held by %v", len(tree.Dirs()), holders)
	}
	view := tree.Snapshot().View(config.Terraform).With(map[string][]byte{file: []byte("locals { x = 2 }")})
	if x := view.Module(b).Local("x").Root(); x.Text() != "2" || x.Span().File.Path != file || x.Span().File.Name != "shared.tf" {
		t.Errorf("through the link, local.x is %s in %s", x.Text(), x.Span().File.Path)
	}
	if calls, _ := view.Callers(view.Module(a)); len(calls) != 1 {
		t.Errorf("%d calls through a linked directory", len(calls))
	}
	if view.Module(c).Unread() == nil {
		t.Error("a link to itself is no problem")
	}
}

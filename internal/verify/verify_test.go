package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/enginetest"
)

var (
	program enginetest.Engine
	// byPosition and byName are one block before and after a re-key.
	byPosition = block("{ for i, n in var.names : i => n }", "each.value")
	byName     = block("toset(var.names)", "each.value")
)

func block(forEach, input string) string {
	return fmt.Sprintf(`variable "names" { type = list(string) }
resource "terraform_data" "r" {
  for_each = %s
  input    = %s
}
`, forEach, input)
}

func moved(from, to string) string {
	return fmt.Sprintf("moved {\n from = terraform_data.r[%q]\n to = terraform_data.r[%q]\n}\n", from, to)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
}

func do(t *testing.T, dir string, args ...string) {
	t.Helper()
	_, err := program.Run(dir, "", args...)
	must(t, err)
}

// setUp keeps the engine offline, and checks that no plan file outlives the test.
func setUp(t *testing.T) {
	program = enginetest.Find(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("CHECKPOINT_DISABLE", "1")
	t.Setenv("TF_CLI_CONFIG_FILE", os.DevNull)
	t.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(temp, "tf-fixkeys-*")); len(left) > 0 {
			t.Errorf("left behind: %q", left)
		}
	})
}

func newRunner(t *testing.T) *engine.Runner {
	runner, err := engine.NewRunner(string(program))
	must(t, err)
	t.Cleanup(runner.Close)
	return runner
}

// check plans around a change to one file of the target.
func check(t *testing.T, target Target, file, content string, status Status, details ...string) {
	t.Helper()
	baseline, err := Before(t.Context(), newRunner(t), []Target{target})
	must(t, err)
	put(t, target.Dir, file, content)
	got := baseline.After(t.Context(), []string{"terraform_data.trigger"})[0]
	if got.Status != status || !slices.Equal(got.Details, details) || got.Fails() != (status >= Differs) {
		t.Errorf("got %v %q, want %v %q", got.Status, got.Details, status, details)
	}
}

func TestOutcomes(t *testing.T) {
	setUp(t)
	deployed := t.TempDir()
	put(t, deployed, "main.tf", byPosition)
	do(t, deployed, "apply", "-auto-approve", `-var=names=["a","b"]`)
	rekeyed := byName + moved("0", "a") + moved("1", "b")
	invalid := `output "o" { value = {}["secret"] }`

	for name, c := range map[string]struct {
		names, before, after string
		status               Status
		details              []string
	}{
		"moves, a trigger and a pending create": {`["a","b","c"]`, byPosition, rekeyed + `resource "terraform_data" "trigger" {}`, Same, nil},
		"pending update and delete":             {`["x"]`, byPosition, byName + moved("0", "x"), Same, nil},
		"pending moves": {`["a","b"]`, rekeyed,
			block(`{ for n in var.names : upper(n) => n }`, "each.value") + moved("0", "a") + moved("1", "b") + moved("a", "A") + moved("b", "B"), Same, nil},
		"moves for other values": {`["x"]`, byPosition, byName + moved("0", "a"), Differs,
			[]string{`terraform_data.r["a"]: delete`, `terraform_data.r["x"]: create`}},
		"swapped objects": {`["a","b"]`, byPosition, byName + moved("0", "b") + moved("1", "a"), Differs,
			[]string{`terraform_data.r["a"]: update (input, output)`, `terraform_data.r["b"]: update (input, output)`}},
		"other pending values": {`["a","x","y"]`, byPosition, block("{ for i, n in var.names : i => n }", `each.key == "0" ? "a" : "secret"`), Differs,
			[]string{`terraform_data.r["1"]: the pending update has other values (input)`, `terraform_data.r["2"]: the pending create has other values (input)`}},
		"lost create": {`["a","b","c"]`, byPosition, block(`{ 0 = "a", 1 = "b" }`, "each.value"), Differs,
			[]string{`terraform_data.r["2"]: create is no longer pending`}},
		"spared object": {`["a","b"]`, block(`{ 0 = "a", b = "b" }`, "each.value"), rekeyed, Same,
			[]string{`terraform_data.r["1"]: delete is no longer pending`, `terraform_data.r["b"]: create is no longer pending`}},
		"output": {`["a","b"]`, byPosition + `output "o" { value = 9007199254740992 }`, byPosition + `output "o" { value = 9007199254740993 }`, Differs,
			[]string{"output.o: changes"}},
		"broken": {`["a","b"]`, byPosition, byPosition + invalid, Broken, []string{"main.tf:6: Invalid index"}},
		"still broken": {`["a","b"]`, byPosition + invalid, byPosition + invalid, Broken,
			[]string{"main.tf:6: Invalid index", "the plan failed before the change too: run it yourself to see why"}},
		"fixed": {`["a","b","c"]`, byPosition + invalid, byPosition, Fixed, []string{`terraform_data.r["2"]: create`}},
		"not initialised": {`[]`, byPosition + `module "m" { source = "./m" }`, "", Skipped,
			[]string{"the root is not initialised (Module not installed): run init there to verify it"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			put(t, dir, "main.tf", c.before)
			target := Target{Root: engine.Root{Dir: dir, Vars: []string{"names=" + c.names}}, State: filepath.Join(deployed, "terraform.tfstate")}
			check(t, target, "main.tf", c.after, c.status, c.details...)
		})
	}
	for name, before := range map[string]string{"pending loss": byPosition, "loss that an error hid": byPosition + invalid} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			put(t, dir, "main.tf", before)
			block := addrs.Root.Block("terraform_data.r")
			target := Target{Root: engine.Root{Dir: dir, Vars: []string{`names=["a"]`}}, State: filepath.Join(deployed, "terraform.tfstate"), Moved: []addrs.Block{block}}
			check(t, target, "main.tf", byName+moved("0", "a"), Differs, `terraform_data.r["1"]: delete`,
				"these objects have no moved block, and would be destroyed: run again with the variable values that they were applied with")
		})
	}
}

func TestWorkspaceAndVariables(t *testing.T) {
	setUp(t)
	t.Setenv("TF_VAR_needed", "set")
	t.Setenv("TF_VAR_names", `["outranked"]`)
	dir := t.TempDir()
	put(t, dir, "main.tf", "variable \"needed\" {}\nvariable \"names\" { type = list(string) }\nmodule \"m\" {\n source = \"./m\"\n names = var.names\n}\n")
	put(t, dir, "m/main.tf", byPosition)
	put(t, dir, "prod.tfvars", `names = ["p"]`)
	do(t, dir, "init")
	do(t, dir, "workspace", "new", "prod")
	do(t, dir, "apply", "-auto-approve", "-var-file=prod.tfvars")
	do(t, dir, "workspace", "new", "mine")

	prod := Target{Root: engine.Root{Dir: dir, VarFiles: []string{"prod.tfvars"}, Workspace: "prod"}}
	check(t, prod, "m/main.tf", byName+moved("0", "dev"), Differs,
		`module.m.terraform_data.r["dev"]: delete`, `module.m.terraform_data.r["p"]: create`)
	check(t, Target{Root: engine.Root{Dir: dir, Workspace: "new"}, State: "terraform.tfstate.d/prod/terraform.tfstate"}, "x.tf", "", Same)
	t.Setenv("TF_WORKSPACE", "new")
	check(t, Target{Root: engine.Root{Dir: dir}}, "x.tf", "", Skipped, `the root has no workspace "new"`)
	if selected, _ := os.ReadFile(filepath.Join(dir, ".terraform", "environment")); string(selected) != "mine" {
		t.Errorf("the selected workspace is now %q", selected)
	}
}

func TestCancellation(t *testing.T) {
	setUp(t)
	targets := []Target{{Root: engine.Root{Dir: t.TempDir()}}}
	put(t, targets[0].Dir, "main.tf", `output "o" { value = 1 }`)
	ctx, cancel := context.WithCancel(t.Context())
	baseline, err := Before(ctx, newRunner(t), targets)
	must(t, err)
	cancel()
	if got := baseline.After(ctx, nil)[0]; !got.Fails() {
		t.Errorf("an unfinished check passed: %+v", got)
	}
	if _, err := Before(ctx, newRunner(t), targets); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// With the wrong values or the wrong state, the plans before and after are wrong alike.
func TestPlansThatProveNothing(t *testing.T) {
	setUp(t)
	const other = "resource \"terraform_data\" \"other\" {}\n"
	replacing := func(code string) string { return strings.Replace(code, "input   ", "triggers_replace", 1) }
	rekeyed := byName + moved("0", "a")
	for name, c := range map[string]struct {
		appliedNames, before, after string
		status                      Status
		details                     []string
	}{
		"empty state": {`[]`, byPosition, rekeyed, Skipped, []string{"its state is empty, so a plan cannot check the change"}},
		"no re-keyed object": {`[]`, byPosition + other, rekeyed + other, Skipped,
			[]string{"its state has no instance of terraform_data.r, so a plan cannot check the moves"}},
		"updated anyway": {`["x"]`, byPosition, rekeyed, Skipped, []string{`terraform_data.r["a"]: update (input, output)`,
			"these moved objects have pending changes, which may mean that the variable values are wrong: apply those changes first, or read the plan"}},
		"replaced anyway": {`["x"]`, replacing(byPosition), replacing(rekeyed), Differs, []string{`terraform_data.r["a"]: replace (id, triggers_replace)`,
			"these objects would be moved and then replaced: run again with the variable values that they were applied with, or apply the pending changes first"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, blocks := t.TempDir(), []addrs.Block{addrs.Root.Block("terraform_data.r")}
			put(t, dir, "main.tf", c.before)
			do(t, dir, "apply", "-auto-approve", "-var=names="+c.appliedNames)
			target := Target{Root: engine.Root{Dir: dir, Vars: []string{`names=["a"]`}}, Moved: blocks, Rekeyed: blocks}
			check(t, target, "main.tf", c.after, c.status, c.details...)
		})
	}
}

package settings

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"

	"github.com/zclconf/go-cty/cty"
)

var known = []string{"hash-key", "count-index"}

func find(t *testing.T, src string) (*File, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, Name), []byte(src), 0o644); err != nil {
		t.Fatal(err)
	}
	return Find(filepath.Join(dir, "a", "b"), known)
}

func TestFindWithoutFile(t *testing.T) {
	if f, err := Find(t.TempDir(), known); err != nil || !reflect.DeepEqual(f, &File{}) {
		t.Fatalf("got %+v, %v", f, err)
	}
}

func TestFindReadsEverySetting(t *testing.T) {
	got, err := find(t, `rules = ["hash-key"]
skip_rules = ["count-index"]
exclude    = ["./vendor/", "**/old"]
on_change  = "update"
keys       = { "a.short" = "lower(r.name)" }
key "a.bare" { expr = r.name }
key "module.quoted" {
  expr   = "${r.zone}-${r.name}"
  module = "modules/*"
}
environment "prod" {
  root      = "roots/*"
  var_files = ["prod.tfvars"]
  variables = { size = "big" }
  workspace = "live"
  state     = "prod.tfstate"
}
`)
	if err != nil {
		t.Fatal(err)
	}
	want := &File{
		Path: filepath.Join(got.Dir, Name), Dir: got.Dir,
		Rules: []string{"hash-key"}, SkipRules: []string{"count-index"},
		Exclude: []string{"vendor", "**/old"}, OnChange: "update",
		Keys: []Key{{"a.short", "lower(r.name)", ""}, {"a.bare", "r.name", ""}, {"module.quoted", `"${r.zone}-${r.name}"`, "modules/*"}},
		Environments: []Environment{{
			Name: "prod", Root: "roots/*", VarFiles: []string{"prod.tfvars"},
			Variables: map[string]cty.Value{"size": cty.StringVal("big")},
			Workspace: "live", State: "prod.tfstate", Line: 11, dir: got.Dir,
		}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestMistakesHaveAPosition(t *testing.T) {
	for src, want := range map[string]string{
		"\nexclud = []":                     `:2: Unsupported argument`,
		"environments {}":                   `:1: Unsupported block type`,
		"rules = [":                         `:1: Missing expression`,
		`rules = "hash-key"`:                `:1: rules must be a list`,
		`rules = [1]`:                       `:1: a quoted string`,
		`rules = [null]`:                    `:1: a quoted string`,
		`skip_rules = ["hash-key", "hash"]`: `:1: there is no rule "hash"`,
		`exclude = ["a["]`:                  `:1: "a[" is not a valid glob`,
		`exclude = ["/a"]`:                  `:1: "/a" must be a path or glob relative`,
		`on_change = "keep"`:                `:1: on_change must be`,
		`keys = []`:                         `:1: keys must be a map`,
		`keys = { "a.b" = "r." }`:           `:1: a key must be an expression`,
		`keys = { "a.b" = 1 }`:              `:1: a key must be an expression`,
		`key "a.b[0]" { expr = r }`:         `:1: "a.b[0]" is not the address`,
		`key "a.b" {}`:                      `Missing required argument`,
		"environment \"e\" {\nroot = \".\"\nworkspaces = []\n}":                            `:3: workspaces must name`,
		"environment \"e\" {\nroot = \".\"\nworkspaces = [\"a\"]\nworkspace = \"a\"\n}":    `:3: give either`,
		"environment \"e\" {\nroot = \".\"\nworkspaces = [\"a\", \"b\"]\nstate = \"s\"\n}": `:4: each workspace has its own state`,
		"environment \"e\" {\nroot = \".\"\nbackend_config = { a = [] }\n}":                `:3: a value of backend_config`,
		"environment \"e\" {\nroot = \".\"\nvar_files = [\"${stage}\"]\n}":                 `:3: a quoted string`,
		`environment "e" {}`: `Missing required argument`,
		"keys = { \"a.b\" = r }\nkey \"a.b\" { expr = s }":                       `:2: a.b already has a key`,
		"environment \"e\" {\nroot = \".\"\nvariables = { a = var.b }\n}":        `:3: Variables not allowed`,
		"environment \"e\" { root = \"a\" }\nenvironment \"e\" { root = \"a\" }": `:2: root "a" already has`,
		"rules = " + strings.Repeat("(", 100_000):                                Name,
		`keys = { "a.b" = "` + strings.Repeat("(", 100_000) + `" }`:              Name,
	} {
		_, err := find(t, src)
		var mistake *config.Problem
		if !errors.As(err, &mistake) || !strings.Contains(mistake.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", src, err, want)
		}
	}
}

func TestOneBlockForManyRootsAndWorkspaces(t *testing.T) {
	for backend, want := range map[string][]string{
		`"${environment}.tfbackend"`:                  {"eu.tfbackend"},
		`["shared.hcl", "key=${root_name}"]`:          {"shared.hcl", "key=app"},
		`{ key = "${root}.tfstate", encrypt = true }`: {"key=live/app.tfstate", "encrypt=true"},
	} {
		file, err := find(t, `environment "eu" {
  root           = "live/*"
  workspaces     = ["eu", "prod"]
  var_files      = ["env/${workspace}.tfvars"]
  backend_config = `+backend+"\n}")
		if err != nil {
			t.Fatal(err)
		}
		var got [][]string
		for _, e := range file.Environments[0].For(filepath.Join(file.Dir, "live", "app")) {
			got = append(got, []string{e.Name, e.Workspace}, e.VarFiles, e.BackendConfig)
		}
		if want := [][]string{{"eu", "eu"}, {"env/eu.tfvars"}, want, {"eu/prod", "prod"}, {"env/prod.tfvars"}, want}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q", backend, got)
		}
		if other := file.Environments[0].For(filepath.Join(file.Dir, "modules", "app")); other != nil {
			t.Errorf("%s: another root gets %v", backend, other)
		}
	}
}

func TestEnvironmentMatches(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		glob, root string
		want       bool
	}{
		{".", ".", true}, {".", "a", false}, {"*", ".", false}, {"**", ".", true},
		{"a/*", "a/b", true}, {"a/*", "a/b/c", false}, {"a/**", "a/b/c", true},
		{"**", "../x", false}, {"../*", "../x", true}, {"a[1]", "a[1]", true},
	} {
		if got := (Environment{Root: c.glob, dir: dir}).Matches(filepath.Join(dir, c.root)); got != c.want {
			t.Errorf("%q against %q: got %v", c.glob, c.root, got)
		}
	}
}

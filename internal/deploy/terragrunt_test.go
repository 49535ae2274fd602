package deploy

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/eval"
)

// unknownIn lists the units of testdata/terragrunt.txtar, each with the values that are not known offline.
var unknownIn = map[string]string{
	"prod/ordinary": "all dotfile dotted e",
	"legacy/unit":   "all dotfile dotted outside",
	"plain":         "all d dotfile dotted f outside",
	"shallow":       "all dotfile dotted outside",
	"deep":          "a all dotfile dotted outside",
	"arguments":     "a all dotfile dotted outside",
	"copies":        "a all dotfile dotted file generated outside texts",
	"functions":     "all b dotfile dotted outside",
}

func writeUnits(t *testing.T) (*Finder, string) {
	archive, err := os.ReadFile(filepath.Join("testdata", "terragrunt.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := configtest.Write(t, string(archive))
	return newFinder(config.Index([]string{dir}, 1), Flags{}, nil), filepath.Join(dir, "m")
}

// TestTerragrunt compares each value that is worked out for a unit with the one that the engine gets.
func TestTerragrunt(t *testing.T) {
	needTerragrunt(t)
	finder, module := writeUnits(t)
	view := finder.snapshot.View(config.Terraform)
	m := view.Module(module)
	units := finder.Units(module)
	if len(units) != len(unknownIn) {
		t.Errorf("found %d units, want %d", len(units), len(unknownIn))
	}
	for _, u := range units {
		name := strings.TrimPrefix(m.Relative(u.Environment.Unit), "live/")
		t.Run(name, func(t *testing.T) {
			if u.Err != nil {
				t.Fatal(u.Err)
			}
			v, _ := eval.Root(view, m, u.Environment.Inputs).Value(m.Local("v").Root().Expr)
			v, _ = v.UnmarkDeep()
			want := applyUnit(t, u.Environment.Unit)
			var unknown []string
			for key, part := range v.AsValueMap() {
				if !part.IsWhollyKnown() {
					unknown = append(unknown, key)
				} else if diff := cmp.Diff(want[key], decoded(t, part)); diff != "" {
					t.Errorf("%s differs (-Terragrunt +ours):\n%s", key, diff)
				}
			}
			if slices.Sort(unknown); strings.Join(unknown, " ") != unknownIn[name] {
				t.Errorf("unknown are %v, want [%s]", unknown, unknownIn[name])
			}
		})
	}
}

// TestTerragruntStack checks where stacks find their units, and where they place them.
func TestTerragruntStack(t *testing.T) {
	needTerragrunt(t)
	dir := configtest.Write(t, `-- .git/HEAD --
-- m/main.tf --
-- live/terragrunt.stack.hcl --
unit "plain" {
  source = "../catalog/unit"
  path   = "a/plain"
}
unit "beside" {
  source                  = "../catalog/unit"
  path                    = "beside"
  no_dot_terragrunt_stack = true
}
stack "nested" {
  source = "../catalog/stack"
  path   = "nested"
  values = { path = "inner" }
}
-- catalog/stack/terragrunt.stack.hcl --
unit "inner" {
  source = "../../../catalog/unit"
  path   = "inner"
  values = values
}
-- catalog/unit/terragrunt.hcl --
terraform { source = "${get_repo_root()}/m" }
inputs = values
`)
	units := indexUnits(config.Index([]string{dir}, 1)).byModule[filepath.Join(dir, "m")]
	terragrunt(t, filepath.Join(dir, "live"), "stack", "generate")
	if len(units) != 3 {
		t.Errorf("found %d units, want 3", len(units))
	}
	for _, u := range units {
		if !u.revision.Exists(filepath.Join(u.runsIn, unitFile)) {
			t.Errorf("Terragrunt placed no unit in %s", u.runsIn)
		}
	}
}

func needTerragrunt(t *testing.T) {
	enginetest.Find(t)
	if _, err := exec.LookPath("terragrunt"); err != nil {
		enginetest.Missing(t, "terragrunt")
	}
}

func terragrunt(t *testing.T, dir string, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), "terragrunt", args...)
	cmd.Dir = dir
	cmd.Env = append(enginetest.Environ(), "TG_NON_INTERACTIVE=true", "TG_NO_COLOR=true", "TG_TF_PATH="+string(enginetest.Find(t)))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// applyUnit gives the module's local.v as the engine has it.
func applyUnit(t *testing.T, dir string) (values map[string]any) {
	out := terragrunt(t, dir, "apply", "-auto-approve")
	found := regexp.MustCompile(`v = "<(.*)>"`).FindSubmatch(out)
	if found == nil {
		t.Fatalf("no output v in:\n%s", out)
	}
	src, _ := base64.StdEncoding.DecodeString(string(found[1]))
	if err := json.Unmarshal(src, &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func decoded(t *testing.T, v cty.Value) (plain any) {
	src, _ := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if err := json.Unmarshal(src, &plain); err != nil {
		t.Fatal(err)
	}
	return plain
}

// TestAllowedIsChecked fails if an entry of the allow-list is in none of TestTerragrunt's units.
func TestAllowedIsChecked(t *testing.T) {
	finder, module := writeUnits(t)
	finder.Units(module)
	used := map[string]bool{}
	for _, file := range finder.units.parsed {
		body := file.Body.(*hclsyntax.Body)
		for _, c := range constructs("", body) {
			used[c.String()] = true
		}
		for _, call := range calls(body) {
			used[call.Name+"()"] = true
		}
	}
	var entries []string
	for block, names := range allowedAttributes {
		for _, name := range append([]string{""}, names...) {
			entries = append(entries, construct{block: block, attribute: name}.String())
		}
	}
	own := finder.units.byModule[module][0].files[0].functions()
	for _, name := range slices.AppendSeq(slices.Clone(allowedFunctions), maps.Keys(own)) {
		entries = append(entries, name+"()")
	}
	for _, entry := range entries {
		if entry != "" && !used[entry] {
			t.Errorf("no unit in testdata/terragrunt.txtar has %s", entry)
		}
	}
}

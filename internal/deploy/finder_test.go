package deploy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/settings"
)

const (
	module   = "variable \"v\" { default = \"default\" }\nlocals {\n  v = var.v\n}\n"
	main     = "-- main.tf --\n" + module
	deployed = `{"version": 4, "resources": [{"mode": "managed", "type": "t", "name": "n", "instances": [{}]}]}` + "\n"
)

// describe gives an environment's name, its local.v and its other properties.
func describe(tree *config.Tree, e Environment) string {
	view := tree.Snapshot().View(config.Terraform)
	m := view.Module(e.Root)
	v, _ := eval.Root(view, m, e.Inputs).Value(m.Local("v").Root().Expr)
	var text string
	if why := eval.Why(v); why != nil {
		text = why.Error()
	} else {
		src, _ := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
		text = string(src)
	}
	if e.Inputs.Workspace != "" {
		text += " in " + e.Inputs.Workspace
	}
	if e.Inputs.State != nil {
		text += " " + e.Inputs.State.Name
	}
	if e.SharedState {
		text += " shared"
	}
	if e.Optional {
		text += " optional"
	}
	return e.Name + ": " + text
}

func environments(dir string, flags Flags, file *settings.File) (lines []string) {
	tree := config.Index([]string{dir}, 1)
	found, err := newFinder(tree, flags, file).Of(dir)
	if err != nil {
		return []string{strings.TrimPrefix(err.Error(), dir+string(filepath.Separator))}
	}
	for _, e := range found {
		lines = append(lines, describe(tree, e))
	}
	return lines
}

func TestDiscovery(t *testing.T) {
	for files, want := range map[string][]string{
		"": {`defaults: "default"`},
		"-- z.auto.tfvars --\nv = 4\n-- a.auto.tfvars.json --\n{\"v\": 3}\n-- terraform.tfvars --\nv = 1\n": {
			`terraform.tfvars + a.auto.tfvars.json + z.auto.tfvars: 4`,
		},
		"-- env/dev.tfvars --\nv = 1\n-- p.tfvars.json --\n{\"v\": \"${x}\"}\n-- sub/main.tf --\n-- sub/x.tfvars --\n-- .git/x.tfvars --\n": {
			`defaults: "default" optional`, `env/dev.tfvars: 1`, `p.tfvars.json: "${x}"`,
		},
		"-- terraform.tfstate --\n" + deployed + "-- dev.tfvars --\nv = 1\n": {
			`defaults: "default" in default terraform.tfstate shared optional`, `dev.tfvars: 1 in default terraform.tfstate shared`,
		},
		"-- terraform.tfstate.d/prod/terraform.tfstate --\n" + deployed + "-- terraform.tfstate.d/qa/terraform.tfstate --\n-- prod.tfvars --\nv = 1\n": {
			`defaults: "default" optional`, `workspace prod with prod.tfvars: 1 in prod terraform.tfstate.d/prod/terraform.tfstate`,
			`workspace qa: "default" in qa`,
		},
		"-- terraform.tfstate --\n": {`defaults: "default"`},
		"-- terraform.tfstate --\n" + deployed + "-- b.tf --\nterraform {\n  backend \"s3\" {}\n}\n":            {`defaults: "default"`},
		"-- s.json --\n" + deployed + "-- b.tf --\nterraform {\n  backend \"local\" { path = \"s.json\" }\n}\n": {`defaults: "default" in default s.json`},
		"-- terraform.tfstate --\n{}\n":                             {"terraform.tfstate:1: this is neither a state file nor the output of `show -json`"},
		"-- dev.tfvars --\n\nv = hunter2\n":                         {"dev.tfvars:2: Variables not allowed"},
		"-- dev.tfvars --\nv = " + strings.Repeat("(", 1000) + "\n": {"dev.tfvars:1: brackets are nested deeper than the limit of 256"},
	} {
		if diff := cmp.Diff(want, environments(configtest.Write(t, main+files), Flags{}, nil)); diff != "" {
			t.Errorf("%.200s\n%s", files, diff)
		}
	}
}

func TestFlagsAndSettings(t *testing.T) {
	dir := configtest.Write(t, main+"-- a.tfvars --\nv = 1\n-- b.tfvars --\nv = 2\n-- terraform.tfstate --\n"+deployed+`-- .tf-fixkeys.hcl --
environment "blue" {
  root      = "."
  var_files = ["b.tfvars"]
  workspace = "w"
}
`)
	file, err := settings.Find(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	a := []string{filepath.Join(dir, "a.tfvars")}
	for want, flags := range map[string]Flags{
		`blue: 2 in w`: {},
		`a.tfvars + --var: "x" in default terraform.tfstate shared blue: 2 in w`: {Root: dir, VarFiles: a, Vars: []string{"v=x"}},
		`a.tfvars + --var: 1 in default terraform.tfstate shared blue: 2 in w`:   {Root: dir, VarFiles: a, Vars: []string{"v=x"}, FilesBefore: []int{0}},
		`--var sets "typo", which the root does not declare`:                     {Root: dir, Vars: []string{"typo=x"}},
	} {
		if got := environments(dir, flags, file); fmt.Sprint(got) != "["+want+"]" {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	file.Environments[0].Variables = map[string]cty.Value{"v": cty.StringVal("a b"), "other": cty.True}
	found, err := newFinder(config.Index([]string{dir}, 1), Flags{}, file).Of(dir)
	if err != nil || fmt.Sprint(found[0].Vars) != "[v=a b]" {
		t.Errorf("got %v, %v", found, err)
	}
}

func newFinder(tree *config.Tree, flags Flags, file *settings.File) *Finder {
	if file == nil {
		file = &settings.File{}
	}
	return NewFinder(NewGraph(tree, tree.Snapshot()), flags, file.Environments)
}

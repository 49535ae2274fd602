package deploy

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/settings"
)

// environment layers a unit's values: inputs, the tfvars that load by themselves, extra_arguments.
// Its workspace is not known, since a hook or the caller may select one.
func (u *unit) environment(module string) (Environment, error) {
	e := Environment{Root: module, Name: u.name(), Unit: u.dir, Inputs: eval.Inputs{Vars: eval.Vars{}}}
	if u.err != nil {
		return e, u.err
	}
	var err error
	if e.Inputs.FilesHidden, err = u.addsFiles(module); err != nil {
		return e, err
	}
	inputs, err := mergeInputs(u.files)
	if err != nil {
		return e, err
	}
	for name, v := range inputs {
		e.Inputs.Vars[name] = u.input(name, v)
	}
	extra, err := u.extraArguments(module)
	if err != nil {
		return e, err
	}
	for _, name := range extra.environ {
		e.Inputs.Vars[name] = u.hidden(name, "through env_vars")
	}
	return e, cmp.Or(u.loadAutoFiles(e, module), extra.apply(&e))
}

// described lays an environment block over a unit's values, or in their place if they cannot be told.
func (u *unit) described(module string, block settings.Environment) (Environment, error) {
	e, err := u.environment(module)
	if err != nil {
		e.Inputs.FilesHidden, err = u.addsFiles(module)
		err = cmp.Or(err, u.loadAutoFiles(e, module))
	}
	e.Name, e.Inputs.Workspace = block.Name+" ("+u.name()+")", cmp.Or(block.Workspace, defaultWorkspace)
	err = cmp.Or(err, e.addFilesOf(block, u.dir))
	for name, v := range block.Variables {
		e.Inputs.Vars[name] = eval.ValueVar(v)
	}
	return e, err
}

func (u *unit) loadAutoFiles(e Environment, module string) error {
	auto, err := autoFiles(module, u.dir)
	return cmp.Or(err, load(e.Inputs.Vars, auto...))
}

func mergeInputs(files []*unitConfig) (map[string]cty.Value, error) {
	inputs := map[string]cty.Value{}
	deep := slices.ContainsFunc(files, func(c *unitConfig) bool { return c.deep })
	for _, c := range files {
		a := c.body.Attributes["inputs"]
		if a == nil {
			continue
		}
		v := c.value("inputs", a.Expr)
		fields, marks := v.Unmark()
		if !v.IsKnown() || v.IsNull() || !v.Type().IsObjectType() && !v.Type().IsMapType() {
			return nil, c.unclear("inputs", a, v)
		}
		for name, input := range fields.AsValueMap() {
			if _, twice := inputs[name]; twice && deep && !input.Type().IsPrimitiveType() {
				input = eval.Hidden("its value", "is merged deeply with that of an include")
			}
			inputs[name] = input.WithMarks(marks)
		}
	}
	return inputs, nil
}

// input is a value as it reaches the engine: as the text of a TF_VAR_ variable, in JSON unless it is a string.
func (u *unit) input(name string, v cty.Value) eval.Var {
	if why := eval.Why(v); why != nil {
		return u.hidden(name, "where "+why.Error())
	}
	v, marks := v.UnmarkDeep()
	if marks.Has(funcs.Sensitive) || marks.Has(funcs.Disclosed) {
		return u.hidden(name, "to a sensitive value")
	}
	if text, ok := asString(v); ok {
		return eval.TextVar(text)
	}
	text, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if err != nil || v.IsNull() || interpolation.Match(text) {
		return u.hidden(name, "to a value that Terragrunt's versions pass differently")
	}
	return eval.TextVar(string(text))
}

var interpolation = regexp.MustCompile(`[$%]\{`)

func (u *unit) hidden(name, how string) eval.Var {
	return eval.ValueVar(eval.Hidden("var."+name, fmt.Sprintf("is set by the Terragrunt unit %s, %s", u.name(), how)))
}

var declaration = regexp.MustCompile(`\b(?:variable|resource|module|data)\s+\\?"|\blocals\s*\{`)

// mayDeclare looks at what a generate block writes, which may come from a file or a local.
func (c *unitConfig) mayDeclare(b *hclsyntax.Block) bool {
	a := b.Body.Attributes["contents"]
	if a == nil {
		return false
	}
	if text, err := c.text(b, "contents", ""); err == nil {
		return declaration.MatchString(text)
	}
	_, spelt := a.Expr.(*hclsyntax.TemplateExpr)
	return !spelt || declaration.Match(a.Range().SliceBytes(c.src))
}

// addsFiles reports whether Terragrunt copies files into the module that file functions would see.
// Configuration or variables that are added so are an error.
func (u *unit) addsFiles(module string) (bool, error) {
	for _, c := range u.files {
		for _, b := range blocks(c.body, "generate") {
			path, err := c.text(b, "path", "")
			if err != nil {
				return false, err
			}
			_, err = os.Stat(filepath.Join(module, path))
			replaces := err == nil || strings.Contains(path, "override")
			if isTfvars(path) || replaces && c.mayDeclare(b) {
				return false, c.problem(b, "the unit generates a file that sets variables or overrides the module")
			}
		}
	}
	if u.dir == module {
		return false, nil
	}
	entries, err := os.ReadDir(u.dir)
	if err != nil {
		return false, config.Unreadable(u.dir, err)
	}
	adds := false
	for _, e := range entries {
		name := e.Name()
		if config.IsConfigFile(name) {
			return false, &config.Problem{Path: filepath.Join(u.dir, name), Line: 1, Message: "the unit adds this file to the module"}
		}
		adds = adds || name[0] != '.' && !isTfvars(name) && filepath.Ext(name) != ".hcl"
	}
	return adds, nil
}

package deploy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/settings"
)

// environment layers a unit's values: inputs, the tfvars that load by themselves, extra_arguments.
// With an error, it has those that could be read. Its workspace is not known, since the caller may
// select one.
func (u *unit) environment(module string) (Environment, error) {
	e := u.bareEnvironment(module)
	inputs, errInputs := mergeInputs(u.files)
	for name, v := range inputs {
		e.Inputs.Vars[name] = u.input(name, v)
	}
	extra, errExtra := u.extraArguments(module)
	for _, name := range extra.environ {
		e.Inputs.Vars[name] = u.hidden(name, "through env_vars")
	}
	errAuto := u.loadAutoFiles(e, module)
	for name, v := range inputs {
		// A null is passed in a tfvars file of Terragrunt's own, which overrides terraform.tfvars.
		if v.IsNull() || !v.IsKnown() {
			e.Inputs.Vars[name] = u.input(name, v)
		}
	}
	return e, cmp.Or(u.placed, errInputs, errExtra, errAuto, extra.apply(&e))
}

// described lays an environment block over those of a unit's values that can be read.
func (u *unit) described(module string, block settings.Environment) (Environment, error) {
	e, _ := u.environment(module)
	e.Name, e.Inputs.Workspace, e.described = block.Name+" ("+u.name()+")", block.Workspace, true
	err := e.addFilesOf(block, e.Unit)
	for name, v := range block.Variables {
		e.Inputs.Vars[name] = eval.ValueVar(v)
	}
	return e, err
}

func (u *unit) loadAutoFiles(e Environment, module string) error {
	auto, err := autoFiles(e.files, module, u.home)
	hidden := slices.IndexFunc(auto, func(path string) bool { return isDotted(filepath.Base(path)) })
	if hidden >= 0 {
		// That depends on its version, the kind of source and include_in_copy.
		err = &config.Problem{Path: auto[hidden], Line: 1, Message: "Terragrunt may or may not copy this dot-file, which sets variables"}
		auto = slices.DeleteFunc(auto, func(path string) bool { return isDotted(filepath.Base(path)) })
	}
	return cmp.Or(load(e.files, e.Inputs.Vars, auto...), u.loadGenerated(e, auto), err)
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
	if err != nil || v.IsNull() || interpolation.Match(text) || !survivesFloats(text) {
		return u.hidden(name, "to a value that Terragrunt's versions pass differently")
	}
	return eval.TextVar(string(text))
}

var interpolation = regexp.MustCompile(`[$%]\{`)

// survivesFloats reports whether JSON is the same after its numbers have been held as float64.
func survivesFloats(text []byte) bool {
	var v any
	_ = json.Unmarshal(text, &v) // if that fails, the texts differ
	again, _ := json.Marshal(v)
	return bytes.Equal(text, again)
}

func (u *unit) hidden(name, how string) eval.Var {
	return eval.ValueVar(eval.Hidden("var."+name, fmt.Sprintf("is set by the Terragrunt unit %s, %s", u.name(), how)))
}

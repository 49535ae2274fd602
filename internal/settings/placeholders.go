package settings

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// placeholders are the names that the paths of an environment block may use, as in
// "env/${workspace}.tfvars". Each stays in the text, between two NUL bytes, until For fills it in.
var placeholders = &hcl.EvalContext{Variables: map[string]cty.Value{
	"environment": cty.StringVal(placeholder("environment")),
	"workspace":   cty.StringVal(placeholder("workspace")),
	"root":        cty.StringVal(placeholder("root")),
	"root_name":   cty.StringVal(placeholder("root_name")),
}}

func placeholder(name string) string { return "\x00" + name + "\x00" }

// template reads a string that may hold placeholders.
func (d *decoder) template(expr hcl.Expression) string {
	value, diags := expr.Value(placeholders)
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		d.failf(expr.Range(), "a quoted string is needed here, with no functions, and no variables but environment, workspace, root and root_name")
		return ""
	}
	return value.AsString()
}

// For gives the block as it applies to a root in an absolute directory: once for each of its
// workspaces, with the placeholders filled in. It gives nothing for a root that it does not match.
func (e Environment) For(root string) (all []Environment) {
	if !e.Matches(root) {
		return nil
	}
	if e.Workspaces == nil {
		return []Environment{e.filledIn(root)}
	}
	for _, workspace := range e.Workspaces {
		one := e
		one.Workspace, one.Workspaces = workspace, nil
		if one = one.filledIn(root); workspace != e.Name {
			one.Name += "/" + workspace
		}
		all = append(all, one)
	}
	return all
}

func (e Environment) filledIn(root string) Environment {
	fill := strings.NewReplacer(
		placeholder("environment"), e.Name,
		placeholder("workspace"), cmp.Or(e.Workspace, "default"),
		placeholder("root"), filepath.ToSlash(config.Relative(e.dir, root)),
		placeholder("root_name"), filepath.Base(root),
	).Replace
	e.VarFiles, e.BackendConfig, e.State = slices.Clone(e.VarFiles), slices.Clone(e.BackendConfig), fill(e.State)
	for _, texts := range [][]string{e.VarFiles, e.BackendConfig} {
		for i, text := range texts {
			texts[i] = fill(text)
		}
	}
	return e
}

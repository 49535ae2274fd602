package settings

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tf-fixkeys/internal/config"
)

func optional(attr *hcl.Attribute, read func(hcl.Expression) string) string {
	if attr == nil {
		return ""
	}
	return read(attr.Expr)
}

func (d *decoder) list(attr *hcl.Attribute, read func(hcl.Expression) string) []string {
	if attr == nil {
		return nil
	}
	exprs, diags := hcl.ExprList(attr.Expr)
	if diags.HasErrors() {
		d.failf(attr.Expr.Range(), `%s must be a list of strings, such as ["a", "b"]`, attr.Name)
	}
	var items []string
	for _, expr := range exprs {
		items = append(items, read(expr))
	}
	return items
}

func (d *decoder) pairs(attr *hcl.Attribute) []hcl.KeyValuePair {
	if attr == nil {
		return nil
	}
	pairs, diags := hcl.ExprMap(attr.Expr)
	if diags.HasErrors() {
		d.failf(attr.Expr.Range(), `%s must be a map, such as { "a" = "b" }`, attr.Name)
	}
	return pairs
}

func constant(expr hcl.Expression) (string, bool) {
	value, diags := expr.Value(nil)
	if diags.HasErrors() || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return "", false
	}
	return value.AsString(), true
}

func (d *decoder) text(expr hcl.Expression) string {
	text, ok := constant(expr)
	if !ok {
		d.failf(expr.Range(), "a quoted string is needed here, with no variables or functions")
	}
	return text
}

func (d *decoder) boolean(attr *hcl.Attribute) bool {
	value, diags := attr.Expr.Value(nil)
	if diags.HasErrors() || !value.RawEquals(cty.True) && !value.RawEquals(cty.False) {
		d.failf(attr.Expr.Range(), "%s must be true or false", attr.Name)
	}
	return value.RawEquals(cty.True)
}

func (d *decoder) workspaces(attr *hcl.Attribute) []string {
	names := d.list(attr, d.text)
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	if attr != nil && (len(names) == 0 || len(distinct) < len(names) || slices.Contains(names, "")) {
		d.failf(attr.Expr.Range(), "workspaces must name at least one workspace, and each only once")
	}
	return names
}

// backendConfig takes a file, a list of files and KEY=VALUE strings, or a map.
func (d *decoder) backendConfig(attr *hcl.Attribute) (arguments []string) {
	if attr == nil {
		return nil
	}
	if _, diags := hcl.ExprList(attr.Expr); !diags.HasErrors() {
		return d.list(attr, d.template)
	}
	pairs, diags := hcl.ExprMap(attr.Expr)
	if diags.HasErrors() {
		return []string{d.template(attr.Expr)}
	}
	for _, pair := range pairs {
		value, diags := pair.Value.Value(placeholders)
		text, err := convert.Convert(value, cty.String)
		if diags.HasErrors() || err != nil || text.IsNull() || !text.IsKnown() {
			d.failf(pair.Value.Range(), "a value of backend_config must be a string, a number or a bool: put any other in a file")
			continue
		}
		arguments = append(arguments, d.text(pair.Key)+"="+text.AsString())
	}
	return arguments
}

func (d *decoder) rule(expr hcl.Expression) string {
	name := d.text(expr)
	if !slices.Contains(d.rules, name) {
		d.failf(expr.Range(), "%s", unknownRule(name, d.rules))
	}
	return name
}

func unknownRule(name string, rules []string) string {
	return fmt.Sprintf("there is no rule %q: the rules are %s", name, strings.Join(rules, ", "))
}

func (d *decoder) onChange(expr hcl.Expression) string {
	mode := d.text(expr)
	if mode != "replace" && mode != "update" {
		d.failf(expr.Range(), `on_change must be "replace" or "update", not %q`, mode)
	}
	return mode
}

func (d *decoder) glob(expr hcl.Expression) string {
	glob := d.text(expr)
	switch {
	case glob == "" || path.IsAbs(glob) || filepath.IsAbs(glob):
		d.failf(expr.Range(), `%q must be a path or glob relative to the settings file, whose own directory is "."`, glob)
	case !doublestar.ValidatePattern(glob):
		d.failf(expr.Range(), "%q is not a valid glob: check its brackets, braces and backslashes", glob)
	}
	return path.Clean(glob)
}

// source is the text of a key expression. A constant cannot tell instances apart,
// so a plain string is taken to hold the expression, as it does after --key.
func (d *decoder) source(expr hcl.Expression) string {
	text, quoted := constant(expr)
	if !quoted {
		text = string(expr.Range().SliceBytes(d.src))
	}
	if parsed, err := config.ParseExpression(text); err != nil || len(parsed.Variables()) == 0 {
		d.failf(expr.Range(), `a key must be an expression of the loop's variables, such as r.name or "${r.zone}-${r.name}"`)
	}
	return text
}

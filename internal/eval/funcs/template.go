package funcs

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"tf-fixkeys/internal/config"
)

func (f Files) templateFileFunc() function.Function {
	return typed(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		text, err := f.text(args)
		if err != nil {
			return cty.NilVal, err
		}
		return render(fmt.Sprintf("%q", args[0].AsString()), text.AsString(), args[1], f.templateTable())
	}, cty.String, cty.DynamicPseudoType)
}

// templateStringFunc looks at its first argument's syntax: Terraform, unlike OpenTofu, wants a reference there.
var templateStringFunc = dynamic(func(args []cty.Value) (cty.Value, error) {
	text, err := attempt(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	args, source := []cty.Value{text, args[1]}, customdecode.ExpressionClosureFromVal(args[0]).Expression
	if !IsReference(source) || text.Type() != cty.String && text.IsKnown() {
		return settle("templatestring", cty.UnknownVal(cty.String), disputed("a template that is not a reference to a string"), args)
	}
	if args[1].HasMarkDeep(Sensitive) {
		return settle("templatestring", cty.UnknownVal(cty.String), disputed("when sensitive variables make the result sensitive"), args)
	}
	return renderStringFunc.Call(args)
}, plain(customdecode.ExpressionClosureType), open(cty.DynamicPseudoType))

var renderStringFunc = guard("templatestring", typed(cty.String, func(args []cty.Value) (cty.Value, error) {
	v, err := render("the template", args[0].AsString(), args[1], pureTable())
	if err == nil && !v.IsKnown() {
		return withMarksOf(cty.UnknownVal(cty.String), v), nil
	}
	if err == nil && v.Type() != cty.String {
		return cty.NilVal, disputed("a template whose result is not a string")
	}
	return v, err
}, cty.String, cty.DynamicPseudoType), nil)

// IsReference reports whether expr is a reference, perhaps with attributes and indexes after it.
func IsReference(expr hcl.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return IsReference(expr.Source)
	case *hclsyntax.IndexExpr:
		return IsReference(expr.Collection)
	}
	return false
}

// render evaluates a template. name is what messages call it.
func render(name, text string, vars cty.Value, functions table) (cty.Value, error) {
	if err := config.CheckTemplate([]byte(text)); err != nil {
		return cty.NilVal, outOfSight("%s: %v", name, err)
	}
	expr, diags := hclsyntax.ParseTemplate([]byte(text), name, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	variables, err := bind(expr, vars)
	if err != nil {
		return cty.NilVal, err
	}
	budget := meter(expr)
	v, diags := expr.Value(&hcl.EvalContext{Variables: variables, Functions: functions})
	switch absent, ok := absentFunction(diags); {
	case budget.overrun != nil:
		return cty.NilVal, outOfSight("%s: %v", name, budget.overrun)
	case ok:
		return cty.NilVal, outOfSight("%s calls %s(), which cannot be evaluated there offline", name, absent)
	case diags.HasErrors():
		return cty.NilVal, diags
	case v.IsNull():
		return cty.NilVal, disputed("a template whose result is null")
	case !v.IsWhollyKnown():
		return v.WithMarks(budget.reasons), nil
	}
	return v, nil
}

// bind requires every variable that the template names, even in a branch that is not taken.
func bind(template hcl.Expression, vars cty.Value) (map[string]cty.Value, error) {
	if ty := vars.Type(); !ty.IsMapType() && !ty.IsObjectType() {
		return nil, errors.New("the variables are not a map or object")
	}
	variables := map[string]cty.Value{}
	for key, v := range vars.Elements() {
		if !hclsyntax.ValidIdentifier(key.AsString()) {
			return nil, disputed("a template variable whose name is not an identifier")
		}
		variables[key.AsString()] = v
	}
	for _, reference := range template.Variables() {
		if _, ok := variables[reference.RootName()]; !ok {
			return nil, fmt.Errorf("the template variable %q is not given", reference.RootName())
		}
	}
	return variables, nil
}

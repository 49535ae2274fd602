package funcs

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// These replace ext/tryfunc, which drops the marks of an unknown value, takes a
// function that we lack for a failure, and evaluates n nested calls 2^n times.
var (
	tryFunc = variadic(cty.DynamicPseudoType, try, plain(customdecode.ExpressionClosureType))
	canFunc = typed(cty.Bool, can, customdecode.ExpressionClosureType)
)

func try(args []cty.Value) (cty.Value, error) {
	for _, arg := range args {
		v, err := attempt(arg)
		if err != nil {
			continue
		}
		if !v.IsWhollyKnown() {
			return withMarksOf(cty.DynamicVal, v), nil
		}
		return v, nil
	}
	return cty.NilVal, errors.New("no expression succeeded")
}

func can(args []cty.Value) (cty.Value, error) {
	v, err := attempt(args[0])
	if err == nil && !v.IsWhollyKnown() {
		return withMarksOf(cty.UnknownVal(cty.Bool), v), nil
	}
	if err == nil {
		return withOwnMarks(cty.True, v), nil
	}
	return cty.False, nil
}

// attempt evaluates an expression closure. It fails only where the engine would.
func attempt(closure cty.Value) (cty.Value, error) {
	v, diags := customdecode.ExpressionClosureFromVal(closure).Value()
	if name, ok := absentFunction(diags); ok {
		return cty.DynamicVal.Mark(OutOfSight(name + "() cannot be evaluated offline")), nil
	}
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return v, nil
}

func absentFunction(diags hcl.Diagnostics) (string, bool) {
	for _, diag := range diags {
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallUnknownDiagExtra](diag); ok {
			return call.CalledFunctionNamespace() + call.CalledFunctionName(), true
		}
	}
	return "", false
}

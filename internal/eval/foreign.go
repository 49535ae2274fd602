package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"tf-fixkeys/internal/eval/funcs"
)

// Foreign evaluates the expressions of another tool that has the engine's functions, such as
// Terragrunt. It has the same limits, and never guesses either.
type Foreign struct {
	Files     funcs.Files
	Functions map[string]function.Function // its own
	Shared    []string                     // those of the engine's that it has too; nil for all
	// Resolve gives the value of the start of a reference, and the steps that are left.
	Resolve func(hcl.Traversal) (cty.Value, hcl.Traversal)

	in *Instance
}

// Value is like Instance.Value. An error becomes an unknown value, with subject in its Failure.
func (f *Foreign) Value(subject string, expr hclsyntax.Expression) cty.Value {
	if f.in == nil {
		f.in = &Instance{ev: &evaluator{foreign: f, files: f.Files, steps: maxSteps}}
	}
	v, diags := f.in.scope().eval(expr)
	if diags.HasErrors() {
		return invalid(subject, diags).Value()
	}
	if limit := f.in.ev.survey(v).limit; limit != nil {
		return limit.Value()
	}
	return v
}

// lacks is false for the engine itself, which is nil.
func (f *Foreign) lacks(name string) bool {
	if f == nil || f.Shared == nil {
		return false
	}
	_, isOwn := f.Functions[name]
	return !isOwn && !slices.Contains(f.Shared, name)
}

// Constant evaluates an expression that may hold no reference and no call, as in a tfvars file.
// It is unknown if it is over a limit.
func Constant(expr hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	return (&scope{in: &Instance{ev: &evaluator{steps: maxSteps}}}).eval(expr)
}

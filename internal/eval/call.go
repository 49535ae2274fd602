package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/refs"
)

func (r *run) function(name string) (function.Function, bool) {
	if r.foreign != nil {
		if f, ok := r.foreign.Functions[name]; ok {
			return f, true
		}
	}
	if r.table == nil {
		r.table = funcs.Table(r.files)
	}
	f, ok := r.table[name]
	return f, ok
}

func (s *scope) call(e *hclsyntax.FunctionCallExpr) (cty.Value, hcl.Diagnostics) {
	r, name := s.in.run, strings.TrimPrefix(e.Name, "core::")
	if s.in.Module == nil && r.foreign == nil {
		return problem("Function calls not allowed", e)
	}
	_, ok := r.function(name)
	switch {
	case refs.Impure.Has(name):
		return typed(fail(ApplyTime, "function "+name, "is not known until apply").Value(), cty.String), nil
	case !ok || e.ExpandFinal && refs.CatchesErrors.Has(name):
		return Hidden("function "+name, "cannot be evaluated offline"), nil
	case name == "try" || name == "can" && len(e.Args) == 1:
		return s.try(e, name == "can")
	case len(s.bindings) > 0 && (name == "contains" || name == "index") && len(e.Args) == 2 && !e.ExpandFinal:
		return s.search(e, name)
	}
	args, diags := s.all(e.Args)
	if diags != nil {
		return cty.DynamicVal, diags
	}
	if e.ExpandFinal {
		last := args[len(args)-1]
		if !last.IsKnown() || unordered(last) {
			return dependent(last), nil
		}
		if !hasParts(last) || !isSequence(last.Type()) {
			return problem("Invalid expanding argument value", e)
		}
		args = args[:len(args)-1]
		for _, arg := range partsOf(last).values {
			args = append(args, inherit(arg, last))
		}
	}
	return s.apply(e, name, args)
}

func (s *scope) apply(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	r := s.in.run
	if v, ok := s.shortcut(name, args); ok {
		return v, nil
	}
	found := r.prepare(name, args)
	if found.limit != nil {
		return found.limit.Value(), nil //nolint:nilerr // our failures are values
	}
	if found.untyped && refs.Renders.Has(name) {
		return unknown(errSchema, args...), nil // its loops would take a set for a list
	}
	if ty, ok := refs.ConvertsTo[name]; ok && len(args) == 1 && hasParts(args[0]) && (!found.exact() || found.elements > smallCollection) {
		if v, ok := r.convert(args[0], ty, nil); ok {
			return v, nil
		}
	}
	v, diags := r.invoke(e, name, args)
	switch {
	case diags != nil && found.exact():
		return cty.DynamicVal, diags
	case diags != nil:
		return unknown(found.doubt(), args...), nil //nolint:nilerr // it may be our stand-in that does not suit
	case found.untyped || found.cause != nil && !refs.MovesValues.Has(name):
		s.doubt = graver(s.doubt, found.doubt())
	}
	if limit := r.survey(v).limit; limit != nil {
		return limit.Value(), nil
	}
	if !found.exact() || !v.IsWhollyKnown() {
		v = settle(v, found.cause)
	}
	if !found.exact() {
		v = blur(v, unifiedBy(name, args), found.doubt())
	}
	return v, nil
}

// unifiedBy lists the types that a function unifies its result with.
func unifiedBy(name string, args []cty.Value) (peers []cty.Type) {
	switch name {
	case "coalesce":
		return partTypes(cty.TupleVal(args).Type())
	case "concat":
		for _, arg := range args {
			if arg.Type().IsTupleType() && !maybeSet(arg) {
				return nil // only lists are converted
			}
			for _, element := range distinct(partTypes(arg.Type())) {
				peers = append(peers, cty.List(element))
			}
		}
	}
	return distinct(peers)
}

// prepare replaces in args what the function must not see, and surveys them.
func (r *run) prepare(name string, args []cty.Value) survey {
	found := r.survey(args...)
	if found.limit != nil || found.exact() {
		return found
	}
	carries := refs.Converts.Has(name) || refs.MovesValues.Has(name)
	if name == "setproduct" && slices.ContainsFunc(args, func(v cty.Value) bool { return v.Type().IsSetType() || maybeSet(v) }) {
		carries = false
	}
	for i, arg := range args {
		switch {
		case unordered(arg) && !refs.ConvertsTo[name].IsSetType():
			args[i] = typed(dependent(arg), arg.Type())
		case !carries:
			args[i], _ = r.reveal(arg)
		case name != "coalesce" && !refs.ChangesSecrecy.Has(name):
			args[i] = opened(arg)
		}
		if name == "setproduct" && args[i].Type().IsTupleType() {
			args[i] = r.factor(args[i])
		}
	}
	return r.survey(args...)
}

// factor is a tuple as setproduct takes it. With a set among the factors, the product is ordered otherwise.
func (r *run) factor(tuple cty.Value) cty.Value {
	list, ok := r.convert(tuple, cty.List(cty.DynamicPseudoType), nil)
	if !ok || maybeSet(tuple) || list.Type().IsTupleType() {
		return unknown(r.survey(tuple).doubt(), tuple)
	}
	return list
}

func (r *run) invoke(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	r.spend(callSteps)
	call := *e
	call.Name, call.ExpandFinal, call.Args = name, false, make([]hclsyntax.Expression, len(args))
	for i, arg := range args {
		call.Args[i] = &result{e, arg, nil}
	}
	ctx := &hcl.EvalContext{}
	if name == "templatestring" && len(args) > 0 && !e.ExpandFinal && isReference(e.Args[0]) {
		call.Args[0] = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "template"}}}
		ctx.Variables = map[string]cty.Value{"template": args[0]}
	}
	f, _ := r.function(name)
	ctx.Functions = map[string]function.Function{name: f}
	v, diags := call.Value(ctx)
	if diags.HasErrors() && name == "range" {
		return problem("Error in the call to range(), which has a limit of 1,024 values", e)
	}
	if diags.HasErrors() {
		return problem("Error in the call to "+name+"()", e)
	}
	return v, nil
}

func isReference(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return isReference(expr.Source)
	case *hclsyntax.IndexExpr:
		return isReference(expr.Collection)
	}
	_, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	return ok
}

// try chooses an argument only if the engine cannot fail on it, and passes one over only if it must.
func (s *scope) try(e *hclsyntax.FunctionCallExpr, can bool) (cty.Value, hcl.Diagnostics) {
	doubt, trying := s.doubt, s.trying
	defer func() { s.doubt, s.trying = doubt, trying }()
	for _, arg := range e.Args {
		s.doubt, s.trying = nil, true
		v, diags := s.eval(arg)
		if diags != nil {
			continue
		}
		switch cause := graver(s.doubt, s.in.run.pending(v)); {
		case cause != nil && can:
			return typed(unknown(cause), cty.Bool), nil
		case cause != nil:
			return unknown(cause, v), nil
		case can:
			return cty.True, nil
		}
		return v, nil
	}
	if can {
		return cty.False, nil
	}
	return problem("Error in the call to try()", e)
}

// pending is why the engine does not wholly know v in a first plan, or nil.
func (r *run) pending(v cty.Value) *Failure {
	if v.Type().IsPrimitiveType() {
		return causeOf(v)
	}
	v, found := r.reveal(v)
	if found.cause == nil || !v.IsKnown() {
		return causeOf(v)
	}
	var cause *Failure
	_, marks := v.UnmarkDeep()
	for mark := range marks {
		if f, ok := mark.(Failure); ok && f.Kind == ApplyTime {
			cause = graver(cause, &f)
		}
	}
	return cause
}

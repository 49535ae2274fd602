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

func (ev *evaluator) function(name string) (function.Function, bool) {
	if ev.foreign != nil {
		if f, ok := ev.foreign.Functions[name]; ok {
			return f, true
		}
	}
	if ev.table == nil {
		ev.table = funcs.Table(ev.files)
	}
	f, ok := ev.table[name]
	return f, ok
}

func (s *scope) call(e *hclsyntax.FunctionCallExpr) (cty.Value, hcl.Diagnostics) {
	ev, name := s.in.ev, strings.TrimPrefix(e.Name, "core::")
	if s.in.Module == nil && ev.foreign == nil {
		return problem("Function calls not allowed", e)
	}
	_, ok := ev.function(name)
	ok = ok || refs.CatchesErrors.Has(name) || refs.Renders.Has(name)
	// Only OpenTofu lets templates nest, and a template's variables have lost their marks.
	ok = ok && (!s.inTemplate || !refs.Renders.Has(name) && name != "issensitive")
	ok = ok && (!ev.isLimited || !isSlow(e, name))
	switch {
	case ev.Sample != nil && !refs.CatchesErrors.Has(name) && (len(s.bindings) == 0 || !isSearch(e, name)):
	case refs.Impure.Has(name):
		return typed(fail(ApplyTime, "function "+name, "is not known until apply").Value(), cty.String), nil
	case !ok || ev.foreign.lacks(name) || e.ExpandFinal && refs.CatchesErrors.Has(name):
		return Hidden("function "+name, "cannot be evaluated without the engine"), nil
	case name == "can" && len(e.Args) != 1:
		return callProblem(name, e)
	case refs.CatchesErrors.Has(name):
		return s.try(e, name == "can")
	case len(s.bindings) > 0 && isSearch(e, name):
		return s.search(e, name)
	}
	args, diags := s.all(e.Args)
	if diags != nil {
		return cty.DynamicVal, diags
	}
	if ev.Sample != nil {
		return s.callWithSymbols(e, name, args, ok)
	}
	return s.callWith(e, name, args)
}

func (s *scope) callWith(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	if e.ExpandFinal {
		last := s.in.ev.as(args[len(args)-1], anyList)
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
	if refs.Renders.Has(name) {
		return s.render(e, name, args)
	}
	return s.apply(e, name, args)
}

func callProblem(name string, at hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	if name == "range" {
		return problem("Error in the call to range(), which has a limit of 1,024 values", at)
	}
	return problem("Error in the call to "+name+"()", at)
}

func (s *scope) apply(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	ev := s.in.ev
	if ev.Sample != nil {
		ev.openArguments(name, args)
	}
	if v, ok := s.shortcut(name, args); ok {
		return v, nil
	}
	if refs.HashesText.Has(name) && slices.ContainsFunc(args, func(v cty.Value) bool { return v.IsKnown() && v.HasMark(funcs.ReadBack) }) {
		unsure := fail(ApplyTime, name+"()", "is given an argument of a resource, which the provider may give back in another form")
		return withSecrecy(typed(unsure.Value(), cty.String), args...), nil
	}
	found := ev.prepare(name, args)
	if found.limit != nil {
		return found.limit.Value(), nil //nolint:nilerr // our failures are values
	}
	suitsLibrary := found.exact() && found.elements <= smallCollection
	if ty, ok := refs.ConvertsTo[name]; ok && len(args) == 1 && hasParts(args[0]) && !suitsLibrary {
		if v, ok := ev.convert(args[0], ty, nil); ok {
			return v, nil
		}
	}
	v, diags := ev.invoke(e, name, args)
	v, diags = s.nameFile(e, name, args, v, diags)
	switch {
	case diags != nil && found.exact():
		return cty.DynamicVal, diags
	case diags != nil:
		return unknown(found.doubt(), args...), nil //nolint:nilerr // the error may be due to our stand-in for an unknown value
	case found.untyped || found.cause != nil && !refs.MovesValues.Has(name):
		s.doubt = graver(s.doubt, found.doubt())
	}
	if name == "fileset" && ev.standalone && v.IsKnown() && bare(v).LengthInt() == 0 {
		return Hidden("function fileset", "finds no file here, and may find some where the engine runs"), nil
	}
	if limit := ev.survey(v).limit; limit != nil {
		return limit.Value(), nil
	}
	if !found.exact() || !v.IsWhollyKnown() {
		v = settle(v, found.cause)
	}
	if !found.exact() {
		v = blur(v, unifiedBy(name, args), found.doubt())
	}
	if maybeSet(v) && (refs.GivesSublist.Has(name) || name == "concat") && hasParts(v) {
		// The result is no set, whatever the arguments are, so its elements have positions.
		if elements := bare(v).AsValueSlice(); len(elements) > 0 && cty.CanListVal(elements) {
			v = cty.ListVal(elements).WithSameMarks(v)
		}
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

// prepare replaces in args what the function would misread, and surveys them. A set with an unknown
// element becomes unknown. So does a resource instance, unless the function only moves it.
func (ev *evaluator) prepare(name string, args []cty.Value) survey {
	found := ev.survey(args...)
	if found.limit != nil || found.exact() {
		return found
	}
	movesValues := refs.Converts.Has(name) || refs.MovesValues.Has(name)
	if name == "setproduct" && slices.ContainsFunc(args, func(v cty.Value) bool { return v.Type().IsSetType() || maybeSet(v) }) {
		movesValues = false
	}
	for i, arg := range args {
		switch {
		case unordered(arg) && !refs.ConvertsTo[name].IsSetType():
			args[i] = typed(dependent(arg), arg.Type())
		case !movesValues:
			args[i], _ = ev.reveal(arg)
		case name != "coalesce" && !refs.ChangesSecrecy.Has(name):
			args[i] = opened(arg)
		}
		if name == "setproduct" && args[i].Type().IsTupleType() {
			args[i] = ev.factor(args[i])
		}
	}
	return ev.survey(args...)
}

// factor converts a tuple to the list that setproduct makes of it. It is unknown if the engine may
// hold the tuple as a set, which would give the product another order.
func (ev *evaluator) factor(tuple cty.Value) cty.Value {
	list, ok := ev.convert(tuple, cty.List(cty.DynamicPseudoType), nil)
	if !ok || maybeSet(tuple) || list.Type().IsTupleType() {
		return unknown(ev.survey(tuple).doubt(), tuple)
	}
	return list
}

func (ev *evaluator) invoke(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	ev.spend(callSteps)
	if ev.view == nil || !refs.Decodes(name) || len(args) != 1 || args[0].IsMarked() {
		return ev.callFunction(e, name, args)
	}
	text, isText := knownString(args[0])
	decoded, id := &ev.view.Tree.Decoded, [2]string{name, text}
	if v, isKnown := decoded.Load(id); isKnown && isText {
		return v.(cty.Value), nil
	}
	v, diags := ev.callFunction(e, name, args)
	if diags == nil && isText {
		decoded.Store(id, v)
	}
	return v, diags
}

func (ev *evaluator) callFunction(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	call := *e
	call.Name, call.ExpandFinal, call.Args = name, false, make([]hclsyntax.Expression, len(args))
	for i, arg := range args {
		call.Args[i] = &result{e, arg, nil}
	}
	f, _ := ev.function(name)
	v, diags := call.Value(&hcl.EvalContext{Functions: map[string]function.Function{name: f}})
	if diags.HasErrors() {
		return callProblem(name, e)
	}
	return v, nil
}

// try takes an argument only if the engine surely evaluates it, and skips one only if the engine
// surely fails on it. Otherwise the result is unknown.
func (s *scope) try(e *hclsyntax.FunctionCallExpr, can bool) (cty.Value, hcl.Diagnostics) {
	doubt, trying := s.doubt, s.trying
	defer func() { s.doubt, s.trying = doubt, trying }()
	for _, arg := range e.Args {
		s.doubt, s.trying = nil, true
		v, diags := s.eval(arg)
		if diags != nil {
			continue
		}
		switch cause := graver(s.doubt, s.in.ev.pending(v)); {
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
	return callProblem("try", e)
}

// pending is why the engine does not wholly know v in a first plan, or nil.
func (ev *evaluator) pending(v cty.Value) *Failure {
	if v.Type().IsPrimitiveType() {
		return causeOf(v)
	}
	v, found := ev.reveal(v)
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

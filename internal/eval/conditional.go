package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tf-fixkeys/internal/eval/funcs"
)

// conditional converts the chosen branch to the type that it shares with the other.
func (s *scope) conditional(e *hclsyntax.ConditionalExpr) (cty.Value, hcl.Diagnostics) {
	condition, diags := s.primitive(e.Condition, cty.Bool, "Invalid condition")
	if diags != nil || !condition.IsKnown() {
		return s.undecided(e, condition), diags
	}
	taken, skipped := e.TrueResult, e.FalseResult
	if bare(condition).False() {
		taken, skipped = skipped, taken
	}
	v, diags := s.eval(taken)
	if diags != nil && !isPlaceholder(v) {
		return errUntraced.Value(), diags
	}
	if diags != nil {
		return withSecrecy(v, condition), diags
	}
	doubt := s.doubt
	other, _ := s.eval(skipped)
	s.doubt = doubt
	// Nothing converts a string, but the other branch can still make it sensitive, or a try() fail.
	if v.Type() == cty.String && !s.trying {
		if other.HasMark(funcs.Sensitive) {
			v = v.Mark(funcs.Sensitive)
		}
		return withSecrecy(v, condition), nil
	}
	converted, ok := s.reconcile(v, other)
	switch {
	case ok:
		v = converted
	case s.in.ev.Sample == nil || !s.in.ev.unifiesWithSymbols(v, other):
		return problem("Inconsistent conditional result types", e)
	}
	return withSecrecy(v, condition, other), nil
}

// undecided is a conditional whose condition is unknown, or an error.
func (s *scope) undecided(e *hclsyntax.ConditionalExpr, condition cty.Value) cty.Value {
	a, _ := s.eval(e.TrueResult)
	b, _ := s.eval(e.FalseResult)
	v := withSecrecy(dependent(condition), a, b)
	switch {
	case a.Type().IsPrimitiveType() && a.Type().Equals(b.Type()):
		return typed(v, a.Type())
	case isPlaceholder(condition) && (isPlaceholder(a) || isPlaceholder(b)):
		return cty.DynamicVal
	}
	return v
}

// isPlaceholder reports whether v stands for an error, and has no type to the engine either.
func isPlaceholder(v cty.Value) bool {
	return v.Type() == cty.DynamicPseudoType && !v.IsKnown() && causeOf(v) == nil
}

// reconcile converts the chosen branch v to the type that it shares with the other, if there is one.
func (s *scope) reconcile(v, other cty.Value) (cty.Value, bool) {
	if other.Type() == cty.DynamicPseudoType && causeOf(other) == nil {
		return v, true // null, or an error
	}
	found := s.in.ev.survey(v, other)
	_, otherIsSymbol := s.in.ev.symbolIn(other)
	switch {
	case found.limit != nil:
		return found.limit.Value(), true
	case s.in.ev.Sample != nil && (otherIsSymbol || found.hidesTypes(v, other)):
		return v, true // as it is, on both sides of a comparison
	case v.Type() == cty.DynamicPseudoType && !v.IsKnown():
		return v, true
	case found.hidesTypes(v, other):
		if !s.in.ev.spend(found.elements * rebuildSteps) {
			return errSteps.Value(), true
		}
		if !v.IsNull() {
			s.doubt = graver(s.doubt, found.doubt())
		}
		peer := other.Type()
		if other.HasMark(untyped{}) {
			peer = cty.DynamicPseudoType
		}
		return blur(v, []cty.Type{peer}, found.doubt()), true
	case v.Type().Equals(other.Type()):
		return v, true
	case v.Type() == cty.DynamicPseudoType:
		return cty.NullVal(other.Type()).WithSameMarks(v), true
	}
	ty := s.in.ev.commonType(v.Type(), other.Type())
	if s.in.ev.steps < 0 {
		return errSteps.Value(), true
	}
	if ty == cty.NilType {
		return cty.DynamicVal, false
	}
	return s.in.ev.convert(v, ty, nil)
}

// commonType unifies the element types of large structures once each: cty compares every pair.
func (ev *evaluator) commonType(a, b cty.Type) cty.Type {
	elements := slices.Concat(partTypes(a), partTypes(b))
	collection := cty.List
	switch {
	case len(elements) <= smallCollection:
		return ev.unify(a, b)
	case isMapping(a) && isMapping(b) && !sameShape(a, b):
		collection = cty.Map
	case isSequence(a) && isSequence(b) && !sameShape(a, b) && !a.IsSetType() && !b.IsSetType():
	default:
		return ev.unify(a, b)
	}
	if element := ev.unify(distinct(elements)...); element != cty.NilType && !element.HasDynamicTypes() {
		return collection(element)
	}
	return ev.unify(a, b)
}

// unify gives no type if there is none, or if the steps run out.
func (ev *evaluator) unify(types ...cty.Type) cty.Type {
	if !ev.spend(unifySteps(types, 1)) {
		return cty.NilType
	}
	ty, _ := convert.UnifyUnsafe(types)
	return ty
}

// unifySteps estimates the work of cty, which goes over a type again at each level, and over each pair in one.
func unifySteps(types []cty.Type, depth int) int {
	steps := len(types) * (depth*callSteps + len(types)/callSteps)
	for _, ty := range types {
		steps += unifySteps(partTypes(ty), depth+1)
		if steps > maxSteps {
			break
		}
	}
	return steps
}

// distinct drops repeats of the first 64 types, which keeps it linear and is enough in practice.
func distinct(types []cty.Type) (kept []cty.Type) {
	for _, ty := range types {
		if !slices.ContainsFunc(kept[:min(len(kept), smallCollection)], ty.Equals) {
			kept = append(kept, ty)
		}
	}
	return kept
}

// sameShape reports whether two structures unify element by element, and not to a collection.
func sameShape(a, b cty.Type) bool {
	if a.IsTupleType() && b.IsTupleType() {
		return a.Length() == b.Length()
	}
	if !a.IsObjectType() || !b.IsObjectType() || len(a.AttributeTypes()) != len(b.AttributeTypes()) {
		return false
	}
	for name := range a.AttributeTypes() {
		if !b.HasAttribute(name) {
			return false
		}
	}
	return true
}

// blur keeps what is sure of v when the engine converts it to a type that it shares with peers, and
// that type is not known offline. In var.on ? { a = 1 } : data.x.y.tags the key a is sure, and the
// value is not: it may become "1". Strings and the keys of maps stay. A tuple may become a set.
func blur(v cty.Value, peers []cty.Type, cause *Failure) cty.Value {
	ty := v.Type()
	switch {
	case len(peers) == 0 || ty == cty.String || v.IsNull() || opaqueOf(v) != nil:
		return v
	case !ty.HasDynamicTypes() && !slices.ContainsFunc(peers, func(peer cty.Type) bool { return !peer.Equals(ty) }):
		return v
	case !v.IsKnown() || unordered(v):
		return dependent(v)
	case !hasParts(v):
		return unknown(cause, v)
	}
	p := blurParts(v, peers, cause)
	anyPeer := func(is func(cty.Type) bool) bool {
		return slices.ContainsFunc(peers, func(peer cty.Type) bool { return peer == cty.DynamicPseudoType || is(peer) })
	}
	switch {
	case ty.IsSetType() && slices.ContainsFunc(p.values, func(v cty.Value) bool { return !v.IsWhollyKnown() }):
		return unknown(cause, v)
	case ty.IsSetType() && !anyPeer(cty.Type.IsListType):
		return v
	case ty.IsTupleType() && anyPeer(cty.Type.IsSetType) && !inSetOrder(p.values):
		return unknown(cause, v)
	case isMapping(ty) || ty.IsSetType() || ty.IsTupleType() && (anyPeer(cty.Type.IsSetType) || v.HasMark(untyped{})):
		return withSecrecy(p.structure(), v).Mark(untyped{})
	}
	// It is a list or a tuple to the engine, so it has positions.
	return withSecrecy(p.as(cty.List(cty.DynamicPseudoType)), v).Mark(untyped{})
}

func blurParts(v cty.Value, peers []cty.Type, cause *Failure) parts {
	p := partsOf(v)
	aligned := !slices.ContainsFunc(peers, func(peer cty.Type) bool { return !sameShape(v.Type(), peer) })
	var inner []cty.Type
	if !aligned {
		for _, peer := range peers {
			inner = append(inner, partTypes(peer)...)
			if peer == cty.DynamicPseudoType {
				inner = append(inner, peer)
			}
		}
		inner = distinct(append(inner, partTypes(v.Type())...))
		if len(inner) > smallCollection {
			inner = []cty.Type{cty.DynamicPseudoType}
		}
	}
	for i := range p.values {
		if aligned {
			inner = nil
			for _, peer := range peers {
				if p.names != nil {
					inner = append(inner, peer.AttributeType(p.names[i]))
				} else {
					inner = append(inner, peer.TupleElementType(i))
				}
			}
		}
		p.values[i] = blur(p.values[i], inner, cause)
	}
	return p
}

// inSetOrder reports whether a sequence would keep its elements and their order as a set.
func inSetOrder(values []cty.Value) bool {
	for i := 1; i < len(values); i++ {
		before, ok1 := knownString(values[i-1])
		after, ok2 := knownString(values[i])
		if !ok1 || !ok2 || before >= after {
			return false
		}
	}
	return true
}

package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// primitive evaluates an expression that must give a string, number or bool, and not null.
func (s *scope) primitive(expr hclsyntax.Expression, ty cty.Type, summary string) (cty.Value, hcl.Diagnostics) {
	v, diags := s.eval(expr)
	if diags != nil {
		return cty.DynamicVal, diags
	}
	if v, ok := s.in.ev.toPrimitive(v, ty); ok {
		return v, nil
	}
	return problem(summary, expr)
}

func (ev *evaluator) toPrimitive(v cty.Value, ty cty.Type) (cty.Value, bool) {
	switch v = ev.as(v, ty); {
	case !v.IsKnown():
		return v, true
	case v.IsNull() || !v.Type().IsPrimitiveType():
		return v, false
	}
	if limit := ev.survey(v).limit; limit != nil {
		return limit.Value(), true
	}
	v, ok := ctyConvert(v, ty)
	if ok && ty == cty.Number {
		if limit := ev.survey(v).limit; limit != nil {
			return limit.Value(), true
		}
	}
	return v, ok
}

func (s *scope) unary(e *hclsyntax.UnaryOpExpr) (cty.Value, hcl.Diagnostics) {
	v, diags := s.primitive(e.Val, e.Op.Type, "Invalid operand")
	switch {
	case diags != nil:
		return cty.UnknownVal(e.Op.Type), diags
	case !v.IsKnown():
		return typed(dependent(v), e.Op.Type), nil
	}
	op := *e
	op.Val = &result{e.Val, v, nil}
	return op.Value(nil)
}

func (s *scope) binary(e *hclsyntax.BinaryOpExpr) (cty.Value, hcl.Diagnostics) {
	if e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual {
		return s.equality(e)
	}
	ty := e.Op.Impl.Params()[0].Type
	left, right := &result{Expression: e.LHS}, &result{Expression: e.RHS}
	left.value, left.diags = s.primitive(e.LHS, ty, "Invalid operand")
	right.value, right.diags = s.primitive(e.RHS, ty, "Invalid operand")
	s.in.ev.spend(operatorSteps)
	op := *e
	op.LHS, op.RHS = left, right
	v, diags := op.Value(nil)
	cause := graver(causeOf(left.value), causeOf(right.value))
	failed := left.diags != nil || right.diags != nil
	switch {
	case failed && ty == cty.Bool && cause != nil:
		return typed(dependent(left.value, right.value), cty.Bool), nil //nolint:nilerr // the unknown operand may cut evaluation short
	case diags != nil:
		return cty.UnknownVal(e.Op.Type), diags
	case failed:
		s.doubt = graver(s.doubt, errShortCircuit)
	}
	return settle(v, cause), nil
}

var errShortCircuit = fail(OutOfSight, "an && or || with a failing operand", "fails on some engine versions only")

func (s *scope) equality(e *hclsyntax.BinaryOpExpr) (cty.Value, hcl.Diagnostics) {
	left, right := s.operand(e.LHS), s.operand(e.RHS)
	if diags := first(left.diags, right.diags); diags != nil {
		return cty.UnknownVal(cty.Bool), diags
	}
	a, b := left.value, right.value
	if s.in.ev.matchesLiteral(a, b) || s.in.ev.matchesLiteral(b, a) {
		return withSecrecy(cty.BoolVal(e.Op == hclsyntax.OpEqual), a, b), nil
	}
	knownScalars := a.IsKnown() && b.IsKnown() && !hasParts(a) && !hasParts(b)
	if knownScalars && (a.IsNull() || b.IsNull()) {
		return withSecrecy(cty.BoolVal((a.IsNull() == b.IsNull()) == (e.Op == hclsyntax.OpEqual)), a, b), nil
	}
	if x, ok := knownString(a); ok && s.in.ev.spend(len(x)/bytesPerStep) {
		if y, ok := knownString(b); ok {
			return withSecrecy(cty.BoolVal((x == y) == (e.Op == hclsyntax.OpEqual)), a, b), nil
		}
	}
	s.in.ev.spend(operatorSteps)
	found := s.in.ev.survey(a, b)
	if found.limit != nil {
		return found.limit.Value(), nil //nolint:nilerr // our failures are values
	}
	mayBeCollection := func(v cty.Value) bool { return !v.IsNull() && !v.Type().IsPrimitiveType() }
	if !found.exact() && mayBeCollection(a) && mayBeCollection(b) {
		// The result depends on their exact types: a list never equals a tuple.
		return typed(unknown(found.doubt(), a, b), cty.Bool), nil
	}
	op := *e
	op.LHS, op.RHS = left, right
	v, diags := op.Value(nil)
	if diags != nil {
		return v, diags
	}
	return settle(v, found.cause), nil
}

// template joins the values of a template's parts.
func (s *scope) template(e hclsyntax.Expression, values []cty.Value, diags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
	var text strings.Builder
	unknowns := 0
	for i := range values {
		v, ok := s.in.ev.toPrimitive(values[i], cty.String)
		if !ok && diags == nil {
			_, diags = problem("Invalid template interpolation value", e)
		}
		values[i] = v
		part, ok := knownString(v)
		if !ok {
			unknowns++
		}
		text.WriteString(part)
		if text.Len() > maxBytes {
			return typed(errBytes.Value(), cty.String), nil
		}
	}
	if diags != nil {
		return cty.UnknownVal(cty.String), diags
	}
	if unknowns == 0 {
		return withSecrecy(cty.StringVal(text.String()), values...), nil
	}
	v := typed(dependent(values...), cty.String).RefineNotNull()
	if at, ok := modulePathOf(values[0]); ok && unknowns == 1 {
		v = v.Mark(modulePath{at.dir, at.rest + text.String()})
	}
	return v, nil
}

func (s *scope) traverse(v cty.Value, steps hcl.Traversal) (_ cty.Value, diags hcl.Diagnostics) {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v, diags = s.attribute(v, step.Name, &step.SrcRange)
		case hcl.TraverseIndex:
			v, diags = s.index(v, step.Key, &step.SrcRange)
		}
		if diags != nil {
			return cty.DynamicVal, diags
		}
	}
	return v, nil
}

func (s *scope) attribute(v cty.Value, name string, at *hcl.Range) (cty.Value, hcl.Diagnostics) {
	if from, ok := s.in.ev.symbolIn(v); ok {
		return withSecrecy(s.in.ev.Sample.step(from, name).value(), v), nil
	}
	if o := opaqueOf(v); o != nil {
		part, ok := o.attribute(name)
		if !ok {
			return hcl.GetAttr(cty.EmptyObjectVal, name, at)
		}
		return withSecrecy(part, v), nil
	}
	part, diags := hcl.GetAttr(bare(v), name, at)
	return picked(part, diags, v)
}

func (s *scope) index(v, key cty.Value, at *hcl.Range) (cty.Value, hcl.Diagnostics) {
	if !key.IsKnown() && !v.IsNull() {
		return dependent(v, key), nil
	}
	if from, ok := s.in.ev.symbolIn(v); ok {
		if part, ok := s.in.ev.pick(from, key); ok {
			return withSecrecy(part, v, key), nil
		}
	}
	ty := cty.String
	if isSequence(v.Type()) {
		ty = cty.Number
	}
	key, ok := s.in.ev.toPrimitive(key, ty)
	switch {
	case !ok:
		return cty.DynamicVal, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Invalid index", Subject: at}}
	case !key.IsKnown():
		return dependent(v, key), nil
	case opaqueOf(v) != nil:
		part, diags := s.attribute(v, bare(key).AsString(), at)
		return withSecrecy(part, key), diags
	case maybeSet(v):
		s.doubt = graver(s.doubt, errSchema) // a set has no index
	}
	part, diags := hcl.Index(bare(v), bare(key), at)
	if diags != nil {
		if element, ok := s.in.ev.madeUpElement(v, key); ok {
			return element, nil
		}
		part, diags = hcl.Index(bare(v), bare(s.in.ev.keyIn(v, key)), at)
	}
	part, diags = picked(part, diags, v)
	return withSecrecy(part, key), diags
}

func picked(part cty.Value, diags hcl.Diagnostics, whole cty.Value) (cty.Value, hcl.Diagnostics) {
	switch {
	case diags.HasErrors():
		return cty.DynamicVal, diags
	case !whole.IsKnown():
		return typed(dependent(whole), part.Type()), nil
	}
	return inherit(part, whole), nil
}

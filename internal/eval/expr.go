package eval

import (
	"math"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// scope evaluates one expression, with the names that are bound in it. Its methods return only the
// errors that the engine has too. With an error comes the placeholder value that HCL would give,
// because its type still matters in a conditional's branch that is not taken.
type scope struct {
	in         *Instance
	bindings   []binding
	oldest     int      // the index of the outermost binding read so far, which shows loop invariants
	doubt      *Failure // why the engine might fail here though we did not, which makes a try() unknown
	trying     bool     // try or can would catch an error
	varies     bool     // it has read something that may differ between samples
	inTemplate bool     // of templatefile or templatestring
}

// binding is a loop variable, each, count or the item of a splat.
type binding struct {
	name  string
	item  *hclsyntax.AnonSymbolExpr
	value cty.Value
}

// invariant is the result of an expression in a loop that reads nothing of the loop.
type invariant struct {
	value cty.Value
	diags hcl.Diagnostics
	doubt *Failure
}

// result stands in for an operand, so that HCL can do one operation on values that we computed.
type result struct {
	hclsyntax.Expression
	value cty.Value
	diags hcl.Diagnostics
}

func (r *result) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) { return r.value, r.diags }

func (s *scope) operand(expr hclsyntax.Expression) *result {
	v, diags := s.eval(expr)
	return &result{expr, v, diags}
}

func problem(summary string, at hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	return cty.DynamicVal, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Subject: at.StartRange().Ptr()}}
}

// first keeps one error, since only one is ever reported.
func first(a, b hcl.Diagnostics) hcl.Diagnostics {
	if len(a) > 0 {
		return a[:1:1]
	}
	return b
}

func (s *scope) eval(expr hclsyntax.Expression) (v cty.Value, diags hcl.Diagnostics) {
	ev := s.in.ev
	ev.depth++
	switch {
	case !ev.spend(1):
		v = errSteps.Value()
	case ev.depth > maxDepth:
		v = errDepth.Value()
	case len(s.bindings) > 0 && costly(expr):
		v, diags, _ = s.hoisted(expr)
	default:
		v, diags = s.dispatch(expr)
	}
	ev.depth--
	if !v.IsKnown() {
		s.doubt = graver(s.doubt, causeOf(v))
	}
	return v, diags
}

func costly(expr hclsyntax.Expression) bool {
	switch expr.(type) {
	case *hclsyntax.FunctionCallExpr, *hclsyntax.ForExpr, *hclsyntax.SplatExpr, *hclsyntax.ConditionalExpr:
		return true
	}
	return false
}

// hoisted evaluates an expression in a loop only once if it reads no binding, and reports whether that is so.
func (s *scope) hoisted(expr hclsyntax.Expression) (cty.Value, hcl.Diagnostics, bool) {
	if known, ok := s.in.invariants[expr]; ok {
		s.doubt = graver(s.doubt, known.doubt)
		return known.value, known.diags, true
	}
	oldest, doubt := s.oldest, s.doubt
	s.oldest, s.doubt = math.MaxInt, nil
	v, diags := s.dispatch(expr)
	fixed := s.oldest >= len(s.bindings) && s.in.ev.steps >= 0
	if fixed {
		put(&s.in.invariants, expr, invariant{v, diags, s.doubt})
	}
	s.oldest, s.doubt = min(oldest, s.oldest), graver(doubt, s.doubt)
	return v, diags, fixed
}

func (s *scope) bound(name string, item *hclsyntax.AnonSymbolExpr) (cty.Value, bool) {
	for i := len(s.bindings) - 1; i >= 0; i-- {
		if b := &s.bindings[i]; b.name == name && b.item == item {
			s.oldest = min(s.oldest, i)
			return b.value, true
		}
	}
	return cty.DynamicVal, false
}

func (s *scope) dispatch(expr hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.Val, nil
	case *hclsyntax.ParenthesesExpr:
		return s.eval(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.eval(e.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		return s.reference(e)
	case *hclsyntax.AnonSymbolExpr:
		if v, ok := s.bound("", e); ok {
			return v, nil
		}
	case *hclsyntax.RelativeTraversalExpr:
		v, diags := s.eval(e.Source)
		if diags != nil {
			return cty.DynamicVal, diags
		}
		return s.traverse(v, e.Traversal)
	case *hclsyntax.IndexExpr:
		collection, key := s.operand(e.Collection), s.operand(e.Key)
		if diags := first(collection.diags, key.diags); diags != nil {
			return cty.DynamicVal, diags
		}
		return s.index(collection.value, key.value, &e.BracketRange)
	case *hclsyntax.SplatExpr:
		return s.splat(e)
	case *hclsyntax.TupleConsExpr:
		values, diags := s.all(e.Exprs)
		return cty.TupleVal(values), diags
	case *hclsyntax.ObjectConsExpr:
		return s.object(e)
	case *hclsyntax.ObjectConsKeyExpr:
		if isBareKey(e) {
			return e.Value(nil)
		}
		return s.eval(e.Wrapped)
	case *hclsyntax.ForExpr:
		return s.loop(e)
	case *hclsyntax.ConditionalExpr:
		return s.conditional(e)
	case *hclsyntax.FunctionCallExpr:
		return s.call(e)
	case *hclsyntax.BinaryOpExpr:
		return s.binary(e)
	case *hclsyntax.UnaryOpExpr:
		return s.unary(e)
	case *hclsyntax.TemplateExpr:
		values, diags := s.all(e.Parts)
		return s.template(e, values, diags)
	case *hclsyntax.TemplateJoinExpr:
		tuple, diags := s.eval(e.Tuple)
		if diags != nil || !tuple.IsKnown() {
			return typed(tuple, cty.String), diags
		}
		v, diags := s.template(e, partsOf(tuple).values, nil)
		return withSecrecy(v, tuple), diags
	case *hclsyntax.ExprSyntaxError:
		return problem("Syntax error", e)
	}
	return errUntraced.Value(), nil
}

// isBareKey reports whether HCL reads an object's key without evaluating it, as in { name = 1 }.
func isBareKey(e *hclsyntax.ObjectConsKeyExpr) bool {
	_, reference := e.Wrapped.(*hclsyntax.ScopeTraversalExpr)
	return !e.ForceNonLiteral && (reference || hcl.ExprAsKeyword(e.Wrapped) != "")
}

func (s *scope) all(exprs []hclsyntax.Expression) (values []cty.Value, diags hcl.Diagnostics) {
	values = make([]cty.Value, len(exprs))
	for i, expr := range exprs {
		v, more := s.eval(expr)
		values[i], diags = v, first(diags, more)
	}
	return values, diags
}

func (s *scope) object(e *hclsyntax.ObjectConsExpr) (cty.Value, hcl.Diagnostics) {
	fields := make(map[string]cty.Value, len(e.Items))
	var keys []cty.Value
	var diags hcl.Diagnostics
	known := true
	for _, item := range e.Items {
		key, keyDiags := s.primitive(item.KeyExpr, cty.String, "Invalid object key")
		if keyDiags != nil {
			return cty.DynamicVal, keyDiags
		}
		v, more := s.eval(item.ValueExpr)
		name, ok := knownString(key)
		fields[name], known, diags = v, known && ok, first(diags, more)
		keys = append(keys, key)
	}
	if !known {
		return dependent(keys...), diags
	}
	return withSecrecy(cty.ObjectVal(fields), keys...), diags
}

package flow

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

func (s *scope) conditional(n *config.Node) value {
	c, _ := n.Conditional()
	test := s.eval(c.Test)
	switch {
	case test.failed:
		return failure
	case test.is(true):
		return s.eval(c.True)
	case test.is(false):
		return s.eval(c.False)
	}
	yes, no := s.eval(c.True).given(test.implies(true)), s.eval(c.False).given(test.implies(false))
	v := either(yes, no)
	if no.isNothing() {
		v.enabled = test.implies(true).and(yes.enabled)
	} else if yes.isNothing() {
		v.enabled = test.implies(false).and(no.enabled)
	}
	sameNumber := v.literal != nil && v.literal.Type() == cty.Number // the engine knows x ? 1 : 1
	if len(test.unknown) == 0 || sameNumber {
		return v
	}
	v.notNull, v.nonEmpty = yes.notNull && no.notNull, false
	return v.hiddenBy(test.unknown.spread(Condition, c.Test, "the condition reads the value"))
}

// isNothing reports whether v is 0 or an empty collection, so that it switches a block off.
func (v value) isNothing() bool {
	if v.literal != nil {
		return v.literal.RawEquals(cty.Zero)
	}
	return v.body != nil && len(v.unknown) == 0 && v.body.entries.compute == nil && len(v.entries()) == 0
}

func (s *scope) unary(op *hclsyntax.Operation, operand *config.Node) value {
	v := s.eval(operand)
	if op == hclsyntax.OpLogicalNot {
		return operate(op, v).testing(v.implies(false), v.implies(true))
	}
	return operate(op, v)
}

func (s *scope) binary(op *hclsyntax.Operation, lhs, rhs *config.Node) value {
	left := s.eval(lhs)
	logical, decisive := op == hclsyntax.OpLogicalAnd || op == hclsyntax.OpLogicalOr, op == hclsyntax.OpLogicalOr
	if logical && left.is(decisive) {
		return left
	}
	right := s.eval(rhs)
	switch {
	case logical && right.is(decisive):
		return right
	case logical && right.failed:
		return left
	case left.failed || right.failed:
		return failure
	case logical:
		return combine(op, left, right)
	case op == hclsyntax.OpEqual || op == hclsyntax.OpNotEqual:
		return equality(op, left, right).testing(comparison(op, left, right))
	case op.Type == cty.Bool && (settled(left, right) || settled(right, left)):
		return derived(scalar, nil).testing(comparison(op, left, right))
	}
	return operate(op, left, right).testing(comparison(op, left, right))
}

// combine is && or ||, where each side matters only if the other does not decide the result.
func combine(op *hclsyntax.Operation, left, right value) value {
	undecided := op == hclsyntax.OpLogicalAnd
	v := operate(op, left.given(right.implies(undecided)), right.given(left.implies(undecided)))
	both := left.implies(undecided).and(right.implies(undecided))
	if undecided {
		return v.testing(both, nil).calledAfter("and", left, right)
	}
	return v.testing(nil, both).calledAfter("or", left, right)
}

func equality(op *hclsyntax.Operation, left, right value) value {
	switch {
	case left.isNull() && right.notNull, right.isNull() && left.notNull, isEmptyBesideFilled(left, right), isEmptyBesideFilled(right, left):
		return constant(cty.BoolVal(op == hclsyntax.OpNotEqual))
	case left.literal != nil && right.literal != nil:
		return constant(cty.BoolVal(left.literal.Equals(*right.literal).True() == (op == hclsyntax.OpEqual)))
	case settled(left, right), settled(right, left):
		return derived(scalar, nil)
	}
	return derived(scalar, left.unknown.and(right.unknown))
}

// isEmptyBesideFilled recognises the two sides of [] == [aws_vpc.this.id].
func isEmptyBesideFilled(v, other value) bool {
	return v.literal == nil && v.isNothing() && holds(other, func(value) bool { return true })
}

// settled reports whether what the engine knows of an apply-time value, a prefix or a lower bound,
// is likely to decide its comparison with another, as in "arn:${aws_vpc.this.id}" != "".
func settled(v, other value) bool { return v.nonEmpty && len(other.unknown) == 0 }

func operate(op *hclsyntax.Operation, operands ...value) value {
	if slices.ContainsFunc(operands, value.isFailed) {
		return failure
	}
	var unknown causes
	var literals []cty.Value
	for i, v := range operands {
		unknown = unknown.and(v.unknown)
		if literal, ok := v.as(op.Impl.Params()[i].Type); ok {
			literals = append(literals, literal)
		}
	}
	// Products are not folded: squaring at each step would soon make a number too long to print.
	if len(literals) == len(operands) && op != hclsyntax.OpMultiply && op != hclsyntax.OpDivide {
		if result, err := op.Impl.Call(literals); err == nil {
			return constant(result)
		}
	}
	return derived(scalar, unknown)
}

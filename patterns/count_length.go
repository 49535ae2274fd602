package patterns

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// length is a count that is length(list) while some tests pass, and zero otherwise.
type length struct {
	list  *config.Node
	tests []keys.Test  // the outermost first: a later one may fail unless those before it pass
	tried *config.Node // X in try(length(X), 0), which is evaluated after all the tests
}

// readLength takes a count apart. Its list is nil unless the count is one of these, at any depth and through locals:
//
//	length(LIST)    on ? N : 0    N * (on ? 1 : 0)    max(N, 0)    try(length(LIST), 0)
func readLength(count *config.Node, depth int) length {
	if depth > maxKeyDepth {
		return length{}
	}
	test, want, n := refs.Switch(count)
	if test != nil {
		return readLength(n, depth+1).under(keys.Test{Node: test, Want: want})
	}
	if product, ok := n.Expr.(*hclsyntax.BinaryOpExpr); ok && product.Op == hclsyntax.OpMultiply {
		for i, factor := range n.Kids {
			if test, want, number := refs.Switch(factor); test != nil && isNumber(number, 1) {
				return readLength(n.Kids[1-i], depth+1).under(keys.Test{Node: test, Want: want})
			}
		}
	}
	if n.Function() == "max" && len(n.Kids) == 2 && !n.Expands() {
		if i := slices.IndexFunc(n.Kids, func(arg *config.Node) bool { return isNumber(arg, 0) }); i >= 0 {
			return readLength(n.Kids[1-i], depth+1)
		}
	}
	if n.Function() == "try" && len(n.Kids) == 2 && !n.Expands() && isNumber(n.Kids[1], 0) {
		list := n.Kids[0].Unwrap("length")
		return length{list: list, tried: list}
	}
	return length{list: n.Unwrap("length")}
}

func isNumber(n *config.Node, number int64) bool {
	v, ok := n.Inner().Literal()
	return ok && v.RawEquals(cty.NumberIntVal(number))
}

func (l length) under(tests ...keys.Test) length {
	l.tests = slices.Concat(tests, l.tests)
	return l
}

// withSwitchOutside reads length(on ? LIST : []) as on ? length(LIST) : 0. Its list is nil for any other.
func (l length) withSwitchOutside() length {
	if choice, ok := refs.Inline(l.list).Conditional(); ok && l.tried == nil {
		for _, branch := range []*config.Node{choice.False, choice.True} {
			if refs.IsEmpty(branch) {
				inner := length{list: choice.Other(branch).Inner(), tests: []keys.Test{{Node: choice.Test, Want: branch == choice.False}}}
				return inner.under(l.tests...)
			}
		}
	}
	return length{}
}

// conditions is the tests as text that can stand in front of a question mark.
func (l length) conditions() (texts []string) {
	for _, test := range l.tests {
		texts = append(texts, conditionText(test))
	}
	if l.tried != nil {
		texts = append(texts, hasLengthText(l.tried))
	}
	return texts
}

// hasLengthText is a condition under which the list can be read: one without a type may be {} or "". A comparison with null would
// be sensitive if one attribute of an element is, so it is only for a list of plain values.
func hasLengthText(list *config.Node) string {
	if ref := list.Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 && list.Target() != nil {
		if ty, _, _ := list.Target().ValueType(); (ty.IsListType() || ty.IsSetType()) && ty.ElementType().IsPrimitiveType() {
			return list.Text() + " != null"
		}
	}
	return "try(length(" + list.Text() + "), 0) > 0"
}

var negations = map[*hclsyntax.Operation]string{hclsyntax.OpEqual: "!=", hclsyntax.OpNotEqual: "=="}

func conditionText(test keys.Test) string {
	text := hclgen.Operand(test.Node)
	switch {
	case test.Want && !test.IsConditional() && !strings.Contains(test.Text(), "\n"):
		return test.Text()
	case test.Want:
		return text
	}
	if not, ok := test.Inner().Expr.(*hclsyntax.UnaryOpExpr); ok && not.Op == hclsyntax.OpLogicalNot {
		return conditionText(keys.Test{Node: test.Inner().Kids[0].Inner(), Want: true})
	}
	if comparison, ok := test.Inner().Expr.(*hclsyntax.BinaryOpExpr); ok && negations[comparison.Op] != "" && !strings.Contains(test.Text(), "\n") && !test.Span().HasComment() {
		sides := test.Inner().Kids
		return sides[0].Text() + " " + negations[comparison.Op] + " " + sides[1].Text()
	}
	return "!" + text
}

// withoutLengthTest drops length(LIST) > 0 from the innermost test, where it changes nothing.
func (l length) withoutLengthTest(solver *keys.Solver) length {
	if len(l.tests) == 0 {
		return l
	}
	last := len(l.tests) - 1
	test := l.tests[last]
	if l.testsLength(solver, test) {
		l.tests = l.tests[:last]
		return l
	}
	and, ok := test.Inner().Expr.(*hclsyntax.BinaryOpExpr)
	if ok && and.Op == hclsyntax.OpLogicalAnd && test.Want && l.testsLength(solver, keys.Test{Node: test.Inner().Kids[1], Want: true}) {
		l.tests = append(slices.Clone(l.tests[:last]), keys.Test{Node: test.Inner().Kids[0], Want: true})
	}
	return l
}

// testsLength reports whether a test only asks for the list to have elements.
func (l length) testsLength(solver *keys.Solver, test keys.Test) bool {
	n := refs.Inline(test.Node)
	comparison, ok := n.Expr.(*hclsyntax.BinaryOpExpr)
	if !ok {
		return false
	}
	list, limit := refs.Inline(n.Kids[0]).Unwrap("length"), n.Kids[1].Text()
	if list == nil || !solver.Same(list, l.list) {
		return false
	}
	switch comparison.Op {
	case hclsyntax.OpGreaterThan, hclsyntax.OpNotEqual:
		return test.Want && limit == "0"
	case hclsyntax.OpGreaterThanOrEqual:
		return test.Want && limit == "1"
	case hclsyntax.OpEqual:
		return !test.Want && limit == "0"
	}
	return false
}

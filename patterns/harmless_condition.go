package patterns

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// dropsNoKey recognises two conditions on the very collection that they filter. One tests that there
// are any elements, and the other keeps the first of several with one key.
//
//	var.vaults != [] ? { for v in var.vaults : v.name => v } : {}
//	{ for i, n in var.nodes : n.zone => n if index(var.nodes[*].zone, n.zone) == i }
func dropsNoKey(condition *config.Node) bool {
	condition = condition.Inner()
	if joinsTests(condition) {
		return !slices.ContainsFunc(condition.Kids, func(part *config.Node) bool { return !dropsNoKey(part) })
	}
	tested := testedForElements(condition)
	for n := range condition.Attr.Root().All() {
		loop, ok := n.Loop()
		if ok && !n.Within(condition) && (tested != nil && tested.Compact() == loop.Coll.Inner().Compact() || searchesForOwnKey(condition, loop)) {
			return true
		}
	}
	return false
}

// joinsTests reports whether n is a && b, a || b or !a.
func joinsTests(n *config.Node) bool {
	switch e := n.Expr.(type) {
	case *hclsyntax.BinaryOpExpr:
		return e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr
	case *hclsyntax.UnaryOpExpr:
		return e.Op == hclsyntax.OpLogicalNot
	}
	return false
}

// testedForElements is X in a test that only tells whether X is missing, null or empty: X != [],
// length(X) > 0, try(length(X), 0) >= 1 or can(length(X)). It is nil for any other, such as length(X) > 1.
func testedForElements(test *config.Node) *config.Node {
	measured := test.Unwrap("can")
	if comparison, ok := test.Expr.(*hclsyntax.BinaryOpExpr); ok {
		limit := test.Kids[1]
		splitsAtOne := comparison.Op == hclsyntax.OpGreaterThanOrEqual || comparison.Op == hclsyntax.OpLessThan
		isNothing := refs.IsEmpty(limit) || isNumber(limit, 0) || limit.Text() == "null"
		if isNothing || splitsAtOne && isNumber(limit, 1) {
			measured = test.Kids[0].Inner()
		}
	}
	for measured != nil && len(measured.Kids) > 0 && slices.Contains([]string{"length", "try", "coalesce", "keys", "values"}, measured.Function()) {
		measured = measured.Kids[0].Inner()
	}
	return measured
}

// searchesForOwnKey reports whether one side of an == or a > 0 reads both the collection of a loop, and the key
// that the loop gives its element.
func searchesForOwnKey(test *config.Node, loop config.Loop) bool {
	comparison, ok := test.Expr.(*hclsyntax.BinaryOpExpr)
	if !ok || loop.Key == nil {
		return false
	}
	if findsAny := comparison.Op == hclsyntax.OpGreaterThan && isNumber(test.Kids[1], 0); !findsAny && comparison.Op != hclsyntax.OpEqual {
		return false
	}
	return slices.ContainsFunc(test.Kids, func(side *config.Node) bool {
		read := map[string]bool{}
		for part := range side.All() {
			read[part.Compact()] = part.IndexKey() == nil
		}
		return read[loop.Coll.Inner().Compact()] && read[loop.Key.Inner().Compact()]
	})
}

package patterns

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// ComputedCount is a block whose instances are positions in a list, but not one for each of its elements:
//
//	count      = max(length(var.cidrs), length(var.ipv6_prefixes))
//	cidr_block = element(concat(var.cidrs, [""]), count.index)
type ComputedCount struct {
	Site
	Block *config.Block
	Pick  *config.Node // the expression that reads an element
}

// findComputedCounts looks at the blocks that no CountedList holds.
func findComputedCounts(a *Analysis, taken map[*config.Block]bool) (matches []ComputedCount) {
	for _, b := range a.Module.Blocks {
		count := b.Attr("count")
		if count == nil || !count.Repeats() || !b.HasState() || taken[b] || a.Module.Block(b.Address()) != b {
			continue
		}
		if a.RequestedKey != nil && a.RequestedKey(b) != "" {
			continue // requested-key can fix it
		}
		if list, pick := pickedCountedList(a, b); list != nil {
			matches = append(matches, ComputedCount{countSite(b, list), b, pick})
		}
	}
	return slices.DeleteFunc(slices.Clone(matches), func(m ComputedCount) bool {
		return slices.ContainsFunc(matches, func(other ComputedCount) bool { return isCountedAlongside(a, m.Block, other.Block) })
	})
}

// pickedCountedList finds the first list whose length goes into a block's count, and whose elements the block reads by position.
func pickedCountedList(a *Analysis, b *config.Block) (list, pick *config.Node) {
	for _, list := range listsInCount(b.Attr("count").Root(), map[*config.Node]bool{}) {
		for _, use := range b.Uses(config.CountIndex) {
			pick, picked := pickAround(use)
			if pick == nil || !shareCollection(a, picked, list) {
				continue
			}
			if !isSequence(list) && !isSequence(picked) && !hasApplyTimeElements(a, list) {
				return list, pick
			}
		}
	}
	return nil, nil
}

// listsInCount lists each X whose length(X) goes into a number. A length that is only tested does not.
func listsInCount(n *config.Node, seen map[*config.Node]bool) (lists []*config.Node) {
	if n = refs.Inline(n); seen[n] {
		return nil
	}
	seen[n] = true
	if list := n.Unwrap("length"); list != nil {
		return []*config.Node{list}
	}
	operands := operandsOf(n)
	if choice, ok := n.Conditional(); ok {
		operands = []*config.Node{choice.True, choice.False}
	}
	isSwitch := n.Function() == "min" && slices.ContainsFunc(n.Kids, func(arg *config.Node) bool { return isNumber(arg, 1) })
	if isSwitch {
		return nil
	}
	for _, operand := range operands {
		lists = append(lists, listsInCount(operand, seen)...)
	}
	return lists
}

// operandsOf lists the numbers from which n computes a number, as a + b and max(a, b) do.
func operandsOf(n *config.Node) []*config.Node {
	if e, ok := n.Expr.(*hclsyntax.BinaryOpExpr); ok && slices.Contains(arithmetic, e.Op) {
		return n.Kids
	}
	if !refs.PassesNumber.Has(n.Function()) {
		return nil
	}
	if n.Expands() { // max([length(a), length(b)]...)
		return refs.Parts(n.Kids[len(n.Kids)-1], refs.AnyField)
	}
	return n.Kids
}

var arithmetic = []*hclsyntax.Operation{hclsyntax.OpAdd, hclsyntax.OpSubtract, hclsyntax.OpMultiply, hclsyntax.OpDivide, hclsyntax.OpModulo}

// pickAround is refs.PickedBy for an index that may be computed, as in LIST[count.index % 2].
func pickAround(index *config.Node) (whole, list *config.Node) {
	for index.Outer().Parent != nil && operandsOf(index.Outer().Parent) != nil {
		index = index.Outer().Parent
	}
	if whole, list = refs.PickedBy(index); whole == nil {
		return refs.PickedBy(index.Outer())
	}
	return whole, list
}

// shareCollection reports whether the elements of two lists come from one collection, as those of
// compact(var.names) and concat(var.names, [""]) do.
func shareCollection(a *Analysis, x, y *config.Node) bool {
	others := withSources(y)
	return slices.ContainsFunc(withSources(x), func(source *config.Node) bool {
		return slices.ContainsFunc(others, func(other *config.Node) bool { return a.Solver.Same(source, other) })
	})
}

// maxSources keeps the comparison of two lists' sources cheap.
const maxSources = 50

// withSources lists a collection and those that its elements come from, nearest first.
func withSources(list *config.Node) []*config.Node {
	sources := []*config.Node{list.Inner()}
	for i := 0; i < len(sources); i++ {
		for _, n := range collectionsOf(sources[i]) {
			n = n.Inner()
			_, isLiteral := n.Literal()
			if !isLiteral && !refs.IsEmpty(n) && !n.IsTemplate() && !slices.Contains(sources, n) && len(sources) < maxSources {
				sources = append(sources, n)
			}
		}
	}
	return sources
}

// isCountedAlongside reports whether b has the count of another block, and reads its instances by position.
func isCountedAlongside(a *Analysis, b, other *config.Block) bool {
	return b != other && a.Solver.Same(b.Attr("count").Root(), other.Attr("count").Root()) &&
		slices.ContainsFunc(picksOf(b), func(p pick) bool {
			ref, _ := refs.CountedInstances(p.list)
			return ref != nil && ref.Target() == other
		})
}

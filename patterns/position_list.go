package patterns

import (
	"cmp"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// repetition is the block's for_each or count.
func (t positionTrace) repetition() *config.Node {
	return cmp.Or(t.block.Attr("for_each"), t.block.Attr("count")).Root()
}

// isOwnList reports whether a list and the block's instances are made from one collection, so that to
// remove an instance is to remove an element.
func (t positionTrace) isOwnList(list *config.Node) bool {
	own, other := map[string]bool{}, map[string]bool{}
	addCollections(own, t.repetition())
	addCollections(other, list)
	for text := range other {
		if own[text] {
			return true
		}
	}
	return false
}

// addCollections adds the text of n, and of all that its elements come from.
func addCollections(texts map[string]bool, n *config.Node) {
	n = n.Inner()
	if _, isLiteral := n.Literal(); isLiteral || refs.IsEmpty(n) || n.IsTemplate() || texts[n.Text()] {
		return
	}
	texts[n.Text()] = true
	for _, source := range collectionsOf(n) {
		addCollections(texts, source)
	}
}

func collectionsOf(n *config.Node) []*config.Node {
	if loop, ok := n.Loop(); ok {
		return []*config.Node{loop.Coll}
	}
	if loop, ok := n.Ref().Loop.Loop(); ok {
		return []*config.Node{loop.Coll}
	}
	if choice, ok := n.Conditional(); ok {
		return []*config.Node{choice.True, choice.False}
	}
	if splat, ok := n.Splat(); ok {
		return []*config.Node{splat.Source}
	}
	if collection, _ := picked(n); collection != nil {
		return []*config.Node{collection}
	}
	if forEach := n.Target().Attr("for_each"); forEach != nil {
		return []*config.Node{forEach.Root()}
	}
	if n.Function() != "" {
		return n.Kids
	}
	return []*config.Node{refs.Inline(n)}
}

// lengthPair is the lengths of the block's own list and of another, for one use of the module.
type lengthPair struct{ own, other int }

// knownLengths lists the lengths of two lists wherever both are written out. A nil own is the list that count counts.
func (t positionTrace) knownLengths(own, other *config.Node) (pairs []lengthPair) {
	if own == nil {
		_, _, count := refs.Switch(t.repetition())
		if own = count.Unwrap("length"); own == nil {
			return nil
		}
	}
	calls := []*config.Block{nil}
	if refs.Inline(own).Ref().Kind == config.Variable || refs.Inline(other).Ref().Kind == config.Variable {
		if callers, _ := t.View.Callers(t.Module); len(callers) > 0 {
			calls = callers
		}
	}
	for _, call := range calls {
		if pair := (lengthPair{t.writtenLength(own, call), t.writtenLength(other, call)}); pair.own > 0 && pair.other > 0 {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// writtenLength is 0 unless a list is written out: in a local, in an argument of the call, in the
// root's only tfvars, or as a default.
func (t positionTrace) writtenLength(list *config.Node, call *config.Block) int {
	list = refs.Inline(list)
	if ref := list.Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 {
		if call == nil && t.Flow.SoleValues != nil {
			if v, isSet := t.Flow.SoleValues(t.Module.Dir)[ref.Name]; isSet {
				if !v.Type().IsTupleType() {
					return 0
				}
				return v.Type().Length()
			}
		}
		if given := cmp.Or(call.Attr(ref.Name), list.Target().Attr("default")); given != nil {
			list = refs.Inline(given.Root())
		}
	}
	if !list.IsTuple() {
		return 0
	}
	return len(list.Kids)
}

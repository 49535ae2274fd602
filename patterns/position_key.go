package patterns

import (
	"fmt"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
)

// FindPositionKeys matches position-key:
//
//	for_each = { for i, rule in var.rules : i => rule }
//
// Over elements that are not known until apply, positions are the cure, and no finding.
func FindPositionKeys(origins []*KeyOrigin, solver *keys.Solver, analysis *flow.Analysis) []FragileKey {
	isPosition := func(n *config.Node) bool {
		ref := n.Ref()
		if ref.Kind != config.LoopKey {
			return false
		}
		list := ref.Loop.Kids[0]
		return isList(solver, list) && !isSequence(list) && !analysis.ElementsApplyTime(list)
	}
	var matches []FragileKey
	for _, o := range origins {
		if parts, position := o.parts(isPosition); position != nil && !feedsOnlyData(o) {
			address := o.Blocks[0].Address()
			matches = append(matches, FragileKey{Site{
				Rule: PositionKey, Severity: edit.Note, At: o.Key.Span(), Address: address,
				Message: fmt.Sprintf("the instance keys of %s hold positions in %s", address, excerpt(position.Ref().Loop.Kids[0])),
				Notes:   []string{shiftNote},
			}, o, parts})
		}
	}
	return matches
}

const shiftNote = "adding or removing an element shifts the ones after it, so the plan changes or replaces them all"

// isSequence recognises a list whose elements are known by their positions alone: a range, or the
// instances of a block with count.
func isSequence(list *config.Node) bool {
	list = inlined(list)
	counted, _ := rekey.Instances(list)
	return counted != nil || list.Function() == "range"
}

// feedsOnlyData reports whether the keys reach no object: a data source is merely read again.
func feedsOnlyData(o *KeyOrigin) bool {
	for _, b := range o.Blocks {
		if b.Type != "data" {
			return false
		}
		for _, ref := range b.Module.References(b.Address()) {
			if ref.Attr.Repeats() {
				return false
			}
		}
	}
	return true
}

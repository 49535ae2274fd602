package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// PositionKey finds instance keys that hold a position in a list:
//
//	for_each = { for i, rule in var.rules : i => rule }
//
// Elements that are not known until apply can have no better key, so they are no finding.
const PositionKey Rule = "position-key"

var positionKey = Definition{
	Name: PositionKey, Needs: config.ForEach | config.ModuleCalls, Rekeys: true,
	Find: withPositionArguments(PositionKey, matcher(findPositionKeys)),
}

func findPositionKeys(a *Analysis) []FragileKey {
	isPosition := func(n *config.Node) bool {
		list := positionIn(a.Solver, n)
		return list != nil && !isSequence(list) && !hasApplyTimeElements(a, list)
	}
	var matches []FragileKey
	for _, o := range slices.Concat(a.origins(), positionsForCalls(a, isPosition)) {
		m, position := o.match(isPosition)
		if position == nil || feedsOnlyData(o) {
			continue
		}
		address, list := o.Blocks[0].Address(), positionIn(a.Solver, position)
		m.Site = Site{
			Rule: PositionKey, Severity: edit.Note, At: o.Key.Span(), Address: address, Notes: []string{shiftNote},
			Message: fmt.Sprintf("the instance keys of %s hold positions in %s", o.subject(), excerpt(list)),
		}
		if ref := position.Ref(); ref.Kind == config.LoopValue && ref.Loop == o.Loop.Node {
			m.Identities = withNames(hclgen.Operand(list) + "[" + ref.Name + "]")
		}
		matches = append(matches, m)
	}
	return matches
}

// positionsForCalls looks into the calls only if some loop has a position in its key, which few have.
func positionsForCalls(a *Analysis, isPosition func(*config.Node) bool) []*KeyOrigin {
	for _, loop := range a.Module.LoopsWithKeys() {
		isOwn := func(o *KeyOrigin) bool { return o.makes(loop.Key) }
		if refs.FindInText(loop.Key, isPosition) != nil && !slices.ContainsFunc(a.origins(), isOwn) {
			isOwnPosition := func(n *config.Node) bool { return n.Module() == a.Module && isPosition(n) }
			return slices.DeleteFunc(originsAcrossModules(a, isOwnPosition, true), func(o *KeyOrigin) bool { return !o.IntoCall })
		}
	}
	return nil
}

// positionIn returns the list that n is a position in, or nil. It knows i in "for i, x in LIST" and
// in "for i in range(length(LIST))" where LIST[i] is read, and index(LIST, x).
func positionIn(solver *keys.Solver, n *config.Node) *config.Node {
	if n.Function() == "index" && len(n.Kids) == 2 {
		if list, element := n.Kids[0], n.Kids[1]; !element.IsClosed() {
			return list
		}
	}
	ref := n.Ref()
	loop, ok := ref.Loop.Loop()
	if !ok || len(ref.Rest) > 0 {
		return nil
	}
	if ref.Kind == config.LoopKey && isList(solver, loop.Coll) {
		return loop.Coll
	}
	if length := loop.Coll.Unwrap("range"); length != nil && length.Unwrap("length") != nil {
		for _, use := range loop.Uses(ref.Kind) {
			if _, list := refs.PickedBy(use); list != nil && solver.Same(list, length.Unwrap("length")) {
				return list
			}
		}
	}
	return nil
}

const shiftNote = "adding or removing an element shifts the ones after it, so the plan changes or replaces them all"

// isSequence recognises a list whose elements are known by their positions alone: a range, or the
// instances of a block with count.
func isSequence(list *config.Node) bool {
	list = refs.Inline(list)
	counted, _ := refs.CountedInstances(list)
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

package rewrite

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/patterns"
)

// replacingArguments are those whose change is known, without a schema, to replace the object.
var replacingArguments = []string{"triggers_replace", "triggers", "keepers"}

// positionAloneReplaces finds triggers_replace = 100 + count.index, where the element is not read too.
// A key such as "${i}-${name}" has replaced the objects after a removed element all along.
func positionAloneReplaces(match patterns.Match, kept patterns.KeptPosition) *config.Attr {
	m, isKeyed := match.(patterns.FragileKey)
	if isKeyed && (m.Rule != patterns.PositionKey || hasExpression(withoutFragile(m.Parts))) {
		return nil
	}
	for _, name := range replacingArguments {
		if trigger := kept.Block.Attr(name); trigger != nil && readsOnlyPosition(trigger, slices.Contains(kept.Arguments, name)) {
			return trigger
		}
	}
	return nil
}

// readsOnlyPosition reports whether the position is all that an argument reads of its instance. It may
// pick from a list that is written out there, but not from an input, which is edited with the elements.
func readsOnlyPosition(a *config.Attr, isFedByPosition bool) bool {
	variables := map[string]bool{}
	for n := range a.Root().All() {
		kind := n.Ref().Kind
		if kind != config.CountIndex && kind != config.EachKey && kind != config.EachValue {
			continue
		}
		if n.Outer().Parent.Function() == "tonumber" {
			n = n.Outer().Parent
		}
		if _, list := refs.PickedBy(n); list != nil && !list.IsTuple() {
			return false
		}
		variables[n.Text()], isFedByPosition = true, isFedByPosition || kind != config.EachValue
	}
	return len(variables) == 1 && isFedByPosition
}

package rewrite

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// showPinnedPositions never fixes: the numbers must become an input, and where that lives is the user's choice.
func showPinnedPositions(in module, m patterns.PositionArgument) edit.Fix {
	pinned := rekey.PinnedPositions(in.View, m.Block, m.Position, in.options)
	return edit.Refuse(reason.New(reason.PositionFeedsArgument, "no key can keep %s from shifting", strings.Join(m.Arguments, ", ")).
		Then("pin today's positions in a map, and read MAP[each.key] in their place: %s", pinned))
}

// admitKeptPositions adds to the reason of a re-key what it leaves as fragile as it was.
func admitKeptPositions(in module, match patterns.Match, fix edit.Fix) edit.Fix {
	if fix.Class == edit.None {
		return fix
	}
	var names []string
	for _, kept := range patterns.KeptPositions(in.Analysis, match) {
		if trigger := positionAloneReplaces(kept); trigger != nil {
			return edit.Refuse(reason.New(reason.PositionFeedsArgument, "the position is all that %s at %s follows: removing an element now "+
				"destroys only the last object, and with new keys it would replace all after it", trigger.Name, reason.At(trigger.Root())).
				Then("pin the positions in a map first"))
		}
		names = append(names, strings.Join(kept.Arguments, ", ")+" of "+kept.Block.Address())
	}
	if len(names) > 0 {
		fix.Reason = *fix.Reason.With("a position still feeds %s, so adding or removing an element still changes the ones after it "+
			"until you pin the positions in a map", strings.Join(names, " and "))
	}
	return fix
}

// replacingArguments are those whose change is known, without a schema, to replace the object.
var replacingArguments = []string{"triggers_replace", "triggers", "keepers"}

// positionAloneReplaces finds triggers_replace = 100 + count.index, where the element is not read too.
func positionAloneReplaces(kept patterns.KeptPosition) *config.Attr {
	for _, name := range replacingArguments {
		if trigger := kept.Block.Attr(name); slices.Contains(kept.Arguments, name) && trigger != nil && !readsElement(trigger) {
			return trigger
		}
	}
	return nil
}

// readsElement reports whether an argument with a position in it also picks by that position, or reads
// something else of its instance.
func readsElement(a *config.Attr) bool {
	variables := map[string]bool{}
	for n := range a.Root().All() {
		switch pick, _ := refs.PickedBy(n); n.Ref().Kind {
		case config.CountIndex, config.EachKey, config.EachValue:
			if variables[n.Text()] = true; pick != nil {
				return true
			}
		}
	}
	return len(variables) > 1
}

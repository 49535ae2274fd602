package rewrite

import (
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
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
		if trigger := positionAloneReplaces(match, kept); trigger != nil {
			return edit.Refuse(reason.New(reason.PositionFeedsArgument, "the position is all that %s at %s follows: removing an element now "+
				"destroys only the last object, and with new keys it would replace all after it", trigger.Name, reason.At(trigger.Root())).
				Then("pin the positions in a map first"))
		}
		if len(kept.Arguments) > 0 {
			names = append(names, strings.Join(kept.Arguments, ", ")+" of "+kept.Block.Address())
		}
	}
	if len(names) > 0 {
		fix.Reason = *fix.Reason.With("a position still feeds %s, so adding or removing an element still changes the ones after it "+
			"until you pin the positions in a map", strings.Join(names, " and "))
	}
	return fix
}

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
	return edit.Refuse(reason.New(reason.PositionFeedsArgument, "new keys would not help, since %s would still depend on the position", strings.Join(m.Arguments, ", ")).
		Then("write today's positions in a map, and use MAP[each.key] in place of the position: %s", pinned))
}

// admitKeptPositions adds to the reason of a re-key what it leaves as fragile as it was.
func admitKeptPositions(in module, match patterns.Match, fix edit.Fix) edit.Fix {
	if fix.Class == edit.None {
		return fix
	}
	var names []string
	for _, kept := range patterns.KeptPositions(in.Analysis, match) {
		if trigger := positionAloneReplaces(match, kept); trigger != nil {
			return edit.Refuse(reason.New(reason.PositionFeedsArgument, "%s at %s depends only on the position", trigger.Name, reason.At(trigger.Root())).
				With("today, removing an element destroys only the last object, but with new keys it would replace all the later ones").
				Then("write today's positions in a map, use that in place of the position, then run tf-fixkeys again"))
		}
		if len(kept.Arguments) > 0 {
			names = append(names, strings.Join(kept.Arguments, ", ")+" of "+kept.Block.Address())
		}
	}
	if len(names) > 0 {
		fix.Reason = *fix.Reason.With("%s will still depend on a position, so adding or removing an element still changes the later ones, "+
			"until you write the positions in a map", strings.Join(names, " and "))
	}
	return fix
}

package rewrite

import (
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.CountIndex, fixCount) }

func fixCount(in module, match patterns.Match) edit.Fix {
	if m, ok := match.(patterns.ComputedCount); ok {
		return refuseComputedCount(m)
	}
	return countToForEach(in, match.(patterns.CountedList))
}

// countToForEach offers the element itself, or one of its attributes:
//
//	count = length(var.zones)       for_each = toset(var.zones)
//	zone  = var.zones[count.index]  zone     = each.key
func countToForEach(in module, m patterns.CountedList) edit.Fix {
	request := rekey.Request{
		Block: m.Blocks[0], Counted: &m.Counted, Positional: true, StringElements: in.Solver.ElementKind(m.List) == keys.String,
	}
	if m.ByMapKeys {
		request.Candidates, request.StringElements = []rekey.Candidate{{Key: m.Element, Unique: true}}, true
	}
	return rekey.Fix(in.View, request, in.options)
}

// refuseComputedCount leaves the key to the user: with max(length(a), length(b)), an instance may have no element of a.
func refuseComputedCount(m patterns.ComputedCount) edit.Fix {
	pick := strings.Join(strings.Fields(m.Pick.Text()), " ")
	return edit.Refuse(reason.New(reason.CountHasNoList, "count is not simply the length of the list that the block reads").
		With("so an instance may have no element of its own to take its key from").
		Then("count and index one list, with an element for each instance, and run tf-fixkeys again; "+
			"or choose the key, as in --rekey --key '%s=%s'", m.Block.Address(), pick))
}

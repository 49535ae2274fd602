package rewrite

import (
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// countToForEach offers the element itself, or one of its attributes:
//
//	count = length(var.zones)       for_each = toset(var.zones)
//	zone  = var.zones[count.index]  zone     = each.key
func countToForEach(solver *keys.Solver, m patterns.CountedList) rekey.Request {
	return rekey.Request{
		Block: m.Blocks[0], Counted: &m.Counted, Positional: true, StringElements: solver.ElementKind(m.List) == keys.String,
		ByIdentity: func(identity string) rekey.Candidate { return rekey.Candidate{Key: identity} },
	}
}

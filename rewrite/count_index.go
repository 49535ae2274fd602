package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.CountIndex, countToForEach) }

// countToForEach offers the element itself, or one of its attributes:
//
//	count = length(var.zones)       for_each = toset(var.zones)
//	zone  = var.zones[count.index]  zone     = each.key
func countToForEach(in module, m patterns.CountedList) edit.Fix {
	return rekey.Fix(in.View, rekey.Request{
		Block: m.Blocks[0], Counted: &m.Counted, Positional: true, StringElements: in.Solver.ElementKind(m.List) == keys.String,
	}, in.options)
}

package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.PositionKey, dropPosition) }

// dropPosition puts each element's identity in place of its position, unless the rest of the key holds one:
//
//	{ for i, rule in var.rules : i => rule }
//	{ for rule in var.rules : rule.name => rule }
func dropPosition(in module, m patterns.FragileKey) edit.Fix {
	if m.Refusal != nil {
		return edit.Refuse(m.Refusal)
	}
	r := request(in.Solver, m)
	r.Positional = true
	if len(r.Candidates) > 0 {
		r.Candidates[0].Pattern = "" // state cannot tell which position an element had
	}
	return rekey.Fix(in.View, r, in.options)
}

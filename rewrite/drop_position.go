package rewrite

import (
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// dropPosition offers the rest of the key, and then each element's identity, in place of its position:
//
//	{ for i, rule in var.rules : i => rule }
//	{ for rule in var.rules : rule.name => rule }
func dropPosition(solver *keys.Solver, m patterns.FragileKey) rekey.Request {
	r := request(solver, m)
	r.Positional = true
	if len(r.Candidates) == 0 {
		return r
	}
	// State cannot tell which position an element had.
	r.Candidates[0].Pattern = ""
	// What only names the outer loop's round is unique by luck, while each round has one element.
	for _, p := range m.Parts {
		if !p.Fragile && p.Node != nil && usesElement(m, p) {
			return r
		}
	}
	r.Candidates = nil
	return r
}

func usesElement(m patterns.FragileKey, kept patterns.Part) bool {
	for _, p := range m.Parts {
		if !p.Fragile {
			continue
		}
		for position := range p.Node.All() {
			for n := range kept.Node.All() {
				if loop := position.Ref().Loop; loop != nil && n.Ref().Loop == loop {
					return true
				}
			}
		}
	}
	return false
}

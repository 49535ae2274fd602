package rewrite

import (
	"slices"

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
	// A rest that only names the outer loop's round is unique by luck, while each round has one element.
	if len(r.Candidates) > 0 && slices.ContainsFunc(m.Parts, func(p patterns.Part) bool { return !p.Fragile && p.Node != nil && usesElement(m, p) }) {
		r.Candidates[0].Pattern = "" // state cannot tell which position an element had
	} else {
		r.Candidates = nil
	}
	r.Candidates = append(r.Candidates, otherIdentities(m)...)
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

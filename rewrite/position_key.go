package rewrite

import (
	"slices"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.PositionKey, dropPosition) }

// dropPosition offers the rest of the key, and then each element's identity, in place of its position:
//
//	{ for i, rule in var.rules : i => rule }
//	{ for rule in var.rules : rule.name => rule }
func dropPosition(in module, m patterns.FragileKey) edit.Fix {
	if m.Refusal != nil {
		return edit.Refuse(m.Refusal)
	}
	r := request(in.Solver, m)
	r.Positional = true
	// The rest of the key must come from the element: "${app}-${i}" without i is app, which is
	// unique only while each app has one rule.
	if len(r.Candidates) > 0 && slices.ContainsFunc(m.Parts, func(p patterns.Part) bool { return !p.Fragile && p.Node != nil && usesElement(m, p) }) {
		r.Candidates[0].Pattern = "" // state cannot tell which position an element had
	} else {
		r.Candidates = nil
	}
	r.Candidates = append(r.Candidates, otherIdentities(m)...)
	return rekey.Fix(in.View, r, in.options)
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

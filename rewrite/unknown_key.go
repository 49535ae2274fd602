package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.UnknownKey, staticKeys) }

// staticKeys offers the known part of the key, or the keys of the resource that it is read from:
//
//	toset([for d in aws_ebs_volume.this : d.id])
//	{ for key, d in aws_ebs_volume.this : key => d.id }
//
// The old keys come from state.
func staticKeys(in module, m patterns.UnknownKeys) edit.Fix {
	advice := edit.Refuse(reason.New(reason.NoStaticKey, "%s", m.Advice))
	key, analysis, ok := m.Origin(in.Analysis)
	if !ok {
		return advice
	}
	r := request(analysis.Solver, key)
	r.Block, r.Replaces = m.Broken[0], true
	r.Candidates = append(r.Candidates, ownKey(analysis.Solver, key)...)
	fix := rekey.Fix(in.View, r, in.options)
	if fix.Class == edit.None && len(r.Candidates) == 0 && in.options.Key(r.Block) == "" {
		return advice // it says more than why a guess at an attribute failed
	}
	return fix
}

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
	if m.Broken[0].Module.IsInstalled() {
		return advice // its loop cannot be edited, so only what the call passes can change
	}
	key, analysis, ok := m.Origin(in.Analysis)
	if !ok {
		return advice
	}
	r, _ := replacingRequest(analysis, key)
	r.Block = m.Broken[0]
	fix := rekey.Fix(in.View, r, in.options)
	hasKeys := len(r.Candidates) > 0 || r.MapKey.Key != "" || fix.Key != nil && len(fix.Key.Candidates) > 0
	if fix.Class == edit.None && !hasKeys && in.options.Key(r.Block) == "" {
		advice.Key = fix.Key
		return advice // it says more than why a guess at an attribute failed
	}
	return fix
}

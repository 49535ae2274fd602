package rewrite

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// staticKeys offers the known part of the key, or the keys of the resource that it is read from:
//
//	toset([for d in aws_ebs_volume.this : d.id])
//	{ for key, d in aws_ebs_volume.this : key => d.id }
//
// The old keys come from state.
func (r *run) staticKeys(m patterns.UnknownKeys) edit.Fix {
	if len(m.Broken) == 0 {
		return edit.Refuse(m.Advice)
	}
	solver, origins := r.solver, r.origins
	inChild := m.Broken[0].Module != r.module
	if inChild {
		solver = keys.New(m.Broken[0].Module)
		origins = patterns.FindOrigins(m.Broken[0].Module, solver)
	}
	key, ok := patterns.ApplyTimeKey(m, origins, r.flow, inChild)
	if !ok {
		return edit.Refuse(m.Advice)
	}
	request := request(solver, key)
	request.Block, request.Replaces = m.Broken[0], true
	request.Candidates = append(request.Candidates, ownKey(solver, key)...)
	fix := rekey.Fix(r.view, request, r.Rekey)
	if fix.Class == edit.None && len(request.Candidates) == 0 && r.Rekey.Key(m.Broken[0]) == "" {
		return edit.Refuse(m.Advice)
	}
	return fix
}

package rekey

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// isPublished reports whether the keys depend on what callers pass, and nothing shows a real caller.
func (old oldKeys) isPublished() bool {
	return old.perRoot && old.signs == nil && old.deployments.MayBeOnlyPublished()
}

// upgradeOf is nil unless the module is published.
func upgradeOf(s subject, p *pairing) *edit.Upgrade {
	if !s.isPublished {
		return nil
	}
	u := &edit.Upgrade{Key: p.candidate.Key, Element: s.element(), Positional: s.Positional, WasCounted: s.Counted != nil}
	for n := range (refs.Tracer{}).Dependencies(s.collectionNode()) {
		if ref := n.Ref(); ref.Kind == config.Variable && !slices.Contains(u.Variables, ref.Name) {
			u.Variables = append(u.Variables, ref.Name)
		}
	}
	slices.Sort(u.Variables)
	return u
}

// refuseGuess keeps a guess out of a release: every user would have to move their objects twice.
func refuseGuess() *reason.Reason {
	return reason.New(reason.NoIdentity, "the elements have no required name, and the key of a published module must not be a guess")
}

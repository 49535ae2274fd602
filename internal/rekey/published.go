package rekey

import (
	"regexp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// isPublished reports whether the keys depend on what callers pass, and nothing shows a real caller.
func (old oldKeys) isPublished() bool {
	return old.perRoot && old.signs == nil && old.deployments.MayBeOnlyPublished() &&
		!slices.ContainsFunc(old.deployments.Known, old.looksDeployed)
}

var (
	libraryPath     = regexp.MustCompile(`(?i)(^|/)(modules|wrappers|examples?|samples?|fixtures?|testdata|e2e|tests?)(/|$)`)
	environmentPath = regexp.MustCompile(`(?i)(^|/)(live|envs?|environments?|stages|stacks|dev|development|qa|uat|stage|staging|prod|production)(/|$)`)
)

// looksDeployed recognises a root that has no backend, provider or values of its own, as when a
// pipeline gives it those. Taken for a published module, it would get neither moves nor protection.
func (old oldKeys) looksDeployed(d *deploy.Deployment) bool {
	dir := d.Top.Relative(d.Top.Dir)
	if libraryPath.MatchString(dir) {
		return false
	}
	if environmentPath.MatchString(dir) || len(d.Top.OfType("import")) > 0 {
		return true
	}
	// It gives a call some elements with no help from a caller.
	hasElements := slices.ContainsFunc(old.sites, func(at site) bool { return at.Deployment == d && len(at.old) > 0 })
	return len(d.Calls) > 0 && (hasElements || len(d.Top.References("terraform.workspace")) > 0)
}

// upgradeOf is nil unless the module is published. A root in the tree may be one of its users.
func upgradeOf(s subject, p *pairing, opts Options) *edit.Upgrade {
	hasOtherUsers := opts.Publish && !opts.NoState && !opts.NoMoves && p.keysComeFromCallers()
	if !s.isPublished && !hasOtherUsers {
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
	return reason.New(reason.NoIdentity, "the elements have no required attribute, such as name, to use as the key").
		With("tf-fixkeys does not guess the key of a published module")
}

package rekey

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// manyMoves is where planning, which is quadratic in the number of moved blocks, gets slow.
const manyMoves = 1000

// describe says what a re-key does and costs. It refuses if required_version rules out what it adds.
func describe(s subject, p *pairing, ch change, plan movePlan, opts Options) (what, refusal *reason.Reason) {
	what = reason.New(reason.NewKeys, "key %s by %s, %s", strings.Join(ch.allAddresses(), ", "), keyName(s, p.candidate), coverage(s, p, ch, plan, opts))
	if p.perRoot && !opts.NoState {
		if !slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return s.HasInputs() }) {
			// A user who reads no further must still see this.
			what.Summary = "the old keys come from variable defaults alone, so check that no deployment sets other values; " + what.Summary
		}
		if len(p.deployments.Paths) > 1 {
			what = what.With("callers outside this tree are not covered")
		}
	}
	if ch.scripted {
		what = what.With("the environments need different moves, so run each one's script before its next plan")
	}
	what = withEvidence(what, s, p.candidate)
	if p.stateDisagrees {
		what = what.With("the state has other old keys than the known values give, and the moves cover both, " +
			"so a replacement that is pending now becomes an update")
	}
	minor, feature := 1, "moved blocks need"
	if len(ch.fix.Triggers) > 0 {
		minor, feature, what = 4, "a terraform_data trigger needs (--on-change update needs none)", what.With(triggerLimits)
	} else if s.Replaces && opts.Update && !p.candidate.Tracks {
		what = what.With("an edit now updates the object in place")
	}
	if awaited := awaitedByOldKey(s, ch); awaited != nil {
		what = what.With("only the old key made the apply wait for %s, so add a depends_on if that order matters", awaited.Ref().Address)
	}
	what = withProtection(what, ch)
	if len(ch.guards) > 0 && minor < 4 {
		minor, feature = 4, "the terraform_data guard of a module call needs (--no-protect needs none)"
	}
	most := 0
	for _, blocks := range plan.blocks {
		most = max(most, len(blocks))
	}
	if most > manyMoves {
		what = what.With("warning: more than 1,000 moves (%d) make every plan slow, so remove them once they are applied everywhere", most)
	}
	if most == 0 && len(ch.fix.Triggers)+len(ch.guards) == 0 {
		return what, nil
	}
	caution, refusal := CheckVersion(s.Block.Module, withCallers(s.Block.Module, p.deployments), minor, feature)
	if caution != "" {
		what = what.With("%s", caution)
	}
	return what, refusal
}

// keyName spares the user the variables of a loop that is written nowhere.
func keyName(s subject, c Candidate) string {
	switch {
	case s.Counted != nil || !s.Origins[0].IsTable || c.Key != s.Origins[0].KeyVar:
		return "`" + c.Key + "`"
	case c.Shown:
		return "what its keys have besides the hash"
	}
	return "names or positions that are known at plan time"
}

// withEvidence says what the next edit costs, if the key is no evident identity.
func withEvidence(what *reason.Reason, s subject, c Candidate) *reason.Reason {
	switch c.evidence {
	case guessed:
		return what.With("the key is a guess, as no required name tells the elements apart: an edit of anything in it will replace "+
			"the object, and two elements that agree in it will collide").
			With("it needs both --rekey and --unsafe, or choose an identity with --key '%s=EXPR', in terms of %s", s.Block.Address(), s.variables())
	case standIn:
		return what.With("a better name differs between the environments; with this key, no two elements can share its value")
	}
	return what
}

// withProtection says what stops a deployment that gets no moves, and what else that stops.
func withProtection(what *reason.Reason, ch change) *reason.Reason {
	if !ch.protected {
		return what
	}
	if slices.ContainsFunc(ch.members, func(m member) bool { return m.block.Type == "resource" }) || ch.scripted ||
		slices.ContainsFunc(ch.inner, func(b innerBlock) bool { return !b.needsGuard() }) {
		stopped := "any removal or replacement"
		if len(ch.fix.Triggers) > 0 {
			stopped += ", even by the trigger"
		}
		what = what.With("prevent_destroy protects a deployment that gets no moves, and stops %s, "+
			"until you have applied the moves everywhere and run tf-fixkeys --finish", stopped)
	}
	if len(ch.guards) > 0 {
		what = what.With("a guard (%s) protects a deployment that gets no moves, and stops any new or changed element, "+
			"until you have applied the moves everywhere and run tf-fixkeys --finish", strings.Join(ch.guards, ", "))
	}
	return what
}

func coverage(s subject, p *pairing, ch change, plan movePlan, opts Options) string {
	switch {
	case s.isPublished:
		return "with no moves and no protection: this is a breaking change, and UPGRADE.md tells each user how to write their own moves"
	case opts.NoMoves:
		return "with moves from the positions that the instances had before"
	case opts.NoState:
		return "with no moves, as nothing is deployed"
	case !slices.ContainsFunc(plan.migrations, func(m edit.Migration) bool { return len(m.Moves) > 0 }):
		return "which needs no moves"
	case !p.perRoot && ch.protected:
		return "with moves that hold wherever the files that it reads are as they are here"
	case !p.perRoot:
		return "with moves that hold in every environment"
	}
	var labels []string
	for _, at := range p.sites {
		if !slices.Contains(labels, at.Deployment.Label) {
			labels = append(labels, at.Deployment.Label)
		}
	}
	return "with moves for " + strings.Join(labels, ", ")
}

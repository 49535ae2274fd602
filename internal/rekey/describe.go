package rekey

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// manyMoves is where planning, which is quadratic in the number of moved blocks, gets slow.
const manyMoves = 1000

// describe says what a re-key does and costs. It refuses if required_version rules out what it adds.
func describe(s subject, p *pairing, ch change, plan movePlan, opts Options) (what, refusal *reason.Reason) {
	covered, caveats := coverage(s, p, ch, plan, opts)
	what = reason.New(reason.NewKeys, "key %s by %s, %s", strings.Join(ch.allAddresses(), ", "), keyName(s, p.candidate), covered)
	what.Details = caveats
	if p.perRoot && !opts.NoState {
		if usesOnlyDefaults(p) {
			what = what.With("the old keys come from variable defaults alone, so check that no environment sets other values")
		}
		if len(p.deployments.Paths) > 1 {
			what = what.With("callers outside this repository get no moved blocks")
		}
	}
	if ch.scripted {
		what = what.With("the environments need different moves, so run each one's script before its next plan")
	}
	what = withEvidence(what, s, p.candidate)
	if p.stateDisagrees {
		what = what.With("the state has other old keys than the variable values give, so both get moved blocks").
			With("a replacement that is pending now becomes an update in place")
	}
	minor, feature := 1, "moved blocks need"
	if len(ch.fix.Triggers) > 0 {
		minor, feature, what = 4, "a terraform_data trigger needs (--on-change update adds none)", withTriggerLimits(what)
	} else if s.Replaces && opts.Update && !p.candidate.Tracks {
		what = what.With("an edit that used to replace the object now updates it in place")
	}
	if awaited := awaitedByOldKey(s, ch); awaited != nil {
		what = what.With("the block no longer waits for %s, which only its old key read: add a depends_on if that order matters", awaited.Ref().Address)
	}
	what = withProtection(what, ch)
	if len(ch.guards) > 0 && minor < 4 {
		minor, feature = 4, "the terraform_data guard of a module call needs (--no-protect adds none)"
	}
	most := 0
	for _, blocks := range plan.blocks {
		most = max(most, len(blocks))
	}
	if most > manyMoves {
		what = what.With("warning: more than 1,000 moved blocks (%d) make every plan slow, so remove them once they are applied everywhere", most)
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
		return "its old keys without the hash"
	}
	return "names or positions that are known at plan time"
}

// withEvidence says what the next edit costs, if the key is no evident identity.
func withEvidence(what *reason.Reason, s subject, c Candidate) *reason.Reason {
	switch c.evidence {
	case guessed:
		return what.With("the key is a guess, since the elements have no required attribute such as name").
			With("editing any part of the key will replace the object, and two elements with the same key will collide").
			With("accept it with both --rekey and --unsafe, or choose the key with --key '%s=EXPR', where EXPR may use %s", s.Block.Address(), s.variables())
	case standIn:
		return what.With("the elements' names differ between the environments, so they are not used").
			With("from now on, no two elements can have the same `%s`", c.Key)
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
		stopped := "destroy or replace an instance"
		if len(ch.fix.Triggers) > 0 {
			stopped += ", even through the trigger"
		}
		what = what.With("sets prevent_destroy in case an environment was missed: until --finish, no plan can %s", stopped)
	}
	if len(ch.guards) > 0 {
		what = what.With("adds a guard (%s) in case an environment was missed: until --finish, its precondition fails on any new or changed element",
			strings.Join(ch.guards, ", "))
	}
	return what.Then("apply the change in every environment, then run tf-fixkeys --finish")
}

// usesOnlyDefaults reports whether no known environment sets a variable.
func usesOnlyDefaults(p *pairing) bool {
	return !slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return s.HasInputs() })
}

// maxLabelsInSummary is how many environments a summary names. More go into a detail.
const maxLabelsInSummary = 2

// coverage says which environments get moves: the end of the summary, and the details that qualify it.
func coverage(s subject, p *pairing, ch change, plan movePlan, opts Options) (summary string, details []string) {
	switch {
	case s.isPublished:
		return "as a breaking change", []string{"no moved blocks and no prevent_destroy are added: UPGRADE.md tells each user how to write their own moves"}
	case opts.NoMoves:
		return "with moves from the earlier positions", nil
	case opts.NoState:
		return "with no moves, as nothing is deployed", nil
	case !slices.ContainsFunc(plan.migrations, func(m edit.Migration) bool { return len(m.Moves) > 0 }):
		return "which needs no moves", nil
	case !p.perRoot && ch.protected:
		return "with moved blocks", []string{"they are right for every environment in which the files that the keys read are the same as here"}
	case !p.perRoot:
		return "with moves for every environment", nil
	}
	var labels []string
	for _, at := range p.sites {
		if !slices.Contains(labels, at.Deployment.Label) {
			labels = append(labels, at.Deployment.Label)
		}
	}
	if len(labels) > 1 {
		details = []string{"the moves are for " + strings.Join(labels, ", ")}
	}
	switch {
	case usesOnlyDefaults(p): // a user who reads no further must still see this
		return "with moves for the default values only", details
	case len(labels) > maxLabelsInSummary:
		return fmt.Sprintf("with moves for %d environments", len(labels)), details
	}
	return "with moves for " + strings.Join(labels, " and "), nil
}

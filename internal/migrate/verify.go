package migrate

import (
	"context"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/verify"
)

// writeVerified keeps the changes only if no plan is the worse for them.
func writeVerified(ctx context.Context, p *project, d *pendingTree, groups []group) []group {
	targets, err := planTargets(p, d, groups)
	var before *verify.Plans
	if err == nil {
		p.Say("Planning before the change.")
		before, err = verify.Before(ctx, p.Engine, targets)
	}
	if err != nil {
		p.problems.addError("nothing was written, because --verify could not plan: ", err)
		return nil
	}
	written := write(ctx, groups, p.problems)
	if len(written) == 0 {
		return nil
	}
	p.Say("Planning after the change.")
	outcomes := before.After(ctx, d.triggers())
	if ctx.Err() != nil {
		p.problems.add(config.Problem{Message: "interrupted before --verify had finished, so the files were put back"})
		return putBack(written, p.problems)
	}
	failed := slices.ContainsFunc(outcomes, verify.Outcome.Fails)
	for _, o := range outcomes {
		if o.Fails() || !failed { // the others speak of files that will be gone
			tell(p, o)
		}
	}
	if failed {
		return putBack(written, p.problems)
	}
	return written
}

func (d *pendingTree) triggers() (triggers []string) {
	for _, rec := range d.records {
		if rec.taken {
			triggers = append(triggers, rec.finding.Fix.Triggers...)
		}
	}
	return triggers
}

func tell(p *project, o verify.Outcome) {
	name := o.Target.Name
	switch o.Status {
	case verify.Differs, verify.Broken:
		what := "the plan of " + name + " shows that the change is not safe"
		if o.Status == verify.Broken {
			what = name + " cannot be planned after the change"
		}
		lines := append([]string{what + ", so the files were put back"}, o.Details...)
		if o.Target.Baseline {
			lines = append(lines, "these values planned no change before, so they are what is deployed: make the fix with them")
		}
		p.problems.add(config.Problem{Path: o.Target.Root, Message: strings.Join(lines, "\n")})
		return
	case verify.Skipped:
		if o.Target.Baseline || o.Target.Optional && len(o.Details) == 0 {
			return
		}
		p.Say("Not verified: " + name + ".")
	case verify.Fixed:
		p.Say("Verified: " + name + " is fixed: its plan failed before, and works now.")
	case verify.Same:
		p.Say("Verified: " + name + " plans no new change.")
	}
	for _, detail := range o.Details {
		p.Say("  " + detail)
	}
}

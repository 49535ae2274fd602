package migrate

import (
	"context"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/verify"
)

// writeVerified keeps the changes only if no plan is the worse for them.
func (r *run) writeVerified(ctx context.Context, d *draft, groups []group) []group {
	targets, err := r.targets(d, groups)
	var baseline *verify.Baseline
	if err == nil {
		r.Say("Planning before the change.")
		baseline, err = verify.Before(ctx, r.Engine, targets)
	}
	if err != nil {
		problem, _ := asProblem(err)
		problem.Message = "nothing was written, because --verify could not plan: " + problem.Message
		r.fail(problem)
		return nil
	}
	written := r.commit(ctx, groups)
	if len(written) == 0 {
		return nil
	}
	r.Say("Planning after the change.")
	outcomes := baseline.After(ctx, d.triggers())
	if ctx.Err() != nil {
		r.fail(config.Problem{Message: "interrupted before --verify had finished, so the files were put back"})
		return r.putBack(written)
	}
	failed := slices.ContainsFunc(outcomes, verify.Outcome.Fails)
	for _, o := range outcomes {
		if o.Fails() || !failed { // the others speak of files that will be gone
			r.tell(o)
		}
	}
	if failed {
		return r.putBack(written)
	}
	return written
}

func (d *draft) triggers() (triggers []string) {
	for _, rec := range d.records {
		if rec.taken {
			triggers = append(triggers, rec.finding.Fix.Triggers...)
		}
	}
	return triggers
}

func (r *run) tell(o verify.Outcome) {
	name := o.Target.Name
	switch o.Status {
	case verify.Differs, verify.Broken:
		what := "the plan of " + name + " shows that the change is not safe"
		if o.Status == verify.Broken {
			what = name + " cannot be planned after the change"
		}
		lines := append([]string{what + ", so the files were put back"}, o.Details...)
		if o.Target.Witness {
			lines = append(lines, "these values planned no change before, so they are what is deployed: make the fix with them")
		}
		r.fail(config.Problem{Path: o.Target.Root, Message: strings.Join(lines, "\n")})
		return
	case verify.Skipped:
		if o.Target.Witness || o.Target.Optional && len(o.Details) == 0 {
			return
		}
		r.Say("Not verified: " + name + ".")
	case verify.Cured:
		r.Say("Verified: " + name + " is cured: its plan failed before, and works now.")
	case verify.Same:
		r.Say("Verified: " + name + " plans no new change.")
	}
	for _, detail := range o.Details {
		r.Say("  " + detail)
	}
}

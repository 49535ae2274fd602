package migrate

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/verify"
)

// writeVerified keeps the changes only if no plan is the worse for them.
func writeVerified(ctx context.Context, p *project, d *pendingTree, groups []group) []group {
	targets, err := planTargets(p, d, groups)
	var before *verify.Plans
	if err == nil {
		p.Say("Planning before the change.")
		before, err = verify.Before(ctx, p.Environment.Live.Runner, targets)
	}
	if err != nil {
		p.problems.addError("nothing was written, because --verify could not plan: ", err)
		return nil
	}
	var recorded []group
	for _, g := range d.stillCurrent(ctx, groups) {
		recorded = append(recorded, commit.WithRecords(g))
	}
	written := write(ctx, recorded, p.problems)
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
	return keep(written, p.problems)
}

// split separates the fixes' changes from the records that commit.WithRecords added.
func (g group) split() (fixes, records group) {
	for _, c := range g {
		if commit.IsRecord(filepath.Base(c.Path)) {
			records = append(records, c)
		} else {
			fixes = append(fixes, c)
		}
	}
	return fixes, records
}

// keep removes the records, so that no later run puts the groups back.
func keep(groups []group, log *problems) (kept []group) {
	for _, g := range groups {
		fixes, records := g.split()
		if err := commit.Write(commit.Undo(records)); err != nil {
			log.addError("the change is verified, so delete its tf-fixkeys-unverified files, or the next run puts it back\n", err)
		}
		kept = append(kept, fixes)
	}
	return kept
}

// putBack returns the groups that it could not undo.
func putBack(groups []group, log *problems) (left []group) {
	for _, g := range groups {
		if err := commit.Write(commit.Undo(g)); err != nil {
			log.addError("the change could not be taken back, so restore its files from version control\n", err)
			fixes, _ := g.split()
			left = append(left, fixes)
		}
	}
	return left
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
		p.problems.add(config.Problem{Path: o.Target.Dir, Message: strings.Join(lines, "\n")})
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

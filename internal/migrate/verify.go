package migrate

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/env"
	"tf-fixkeys/internal/verify"
)

// writeVerified keeps the changes only if no plan is the worse for them.
func (r *run) writeVerified(ctx context.Context, d *draft, groups []group) []group {
	targets, err := r.targets(groups)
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
	for _, o := range outcomes {
		r.tell(o)
	}
	if slices.ContainsFunc(outcomes, verify.Outcome.Fails) {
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

func (r *run) targets(groups []group) (targets []verify.Target, err error) {
	for _, dir := range r.graph.above(changedModules(groups)) {
		units := r.finder(dir).Units(dir)
		for _, unit := range units {
			r.Say("Not verified: " + r.relative(filepath.Dir(unit.Path)) + " is a Terragrunt unit; run terragrunt plan there.")
		}
		if !r.graph.isRoot(dir) {
			continue
		}
		more, err := r.targetsOf(dir, len(units) > 0)
		if err != nil {
			return nil, err
		}
		targets = append(targets, more...)
	}
	return targets, nil
}

// targetsOf lists a root's environments. Plans made with the wrong values are wrong alike before
// and after, so the values that flags or settings have displaced are tried too, as witnesses.
func (r *run) targetsOf(root string, hasUnits bool) (targets []verify.Target, err error) {
	described, err := r.finder(root).Of(root)
	if err != nil {
		return nil, err
	}
	for _, e := range described {
		t := r.target(e)
		t.Optional = e.Optional || hasUnits
		targets = append(targets, t)
	}
	discovered, _ := env.NewFinder(r.tree, env.Flags{}, nil).Of(root) // files that the user did not name need not be readable
	for _, planned := range slices.Clone(targets) {
		for _, e := range discovered {
			witness := r.target(e)
			witness.Workspace, witness.State, witness.Witness = planned.Workspace, planned.State, true
			if !slices.ContainsFunc(targets, func(t verify.Target) bool { return samePlan(t, witness) }) {
				targets = append(targets, witness)
			}
		}
	}
	return targets, nil
}

func (r *run) target(e env.Environment) verify.Target {
	return verify.Target{
		Root: e.Root, Name: fmt.Sprintf("root %s (%s)", r.relative(e.Root), e.Name),
		VarFiles: e.VarFiles, Vars: e.Vars, Workspace: e.Inputs.Workspace, State: e.StatePath,
	}
}

func samePlan(a, b verify.Target) bool {
	return a.Workspace == b.Workspace && a.State == b.State && slices.Equal(a.VarFiles, b.VarFiles) && slices.Equal(a.Vars, b.Vars)
}

func (r *run) tell(o verify.Outcome) {
	name := o.Target.Name
	switch o.Status {
	case verify.Differs, verify.Broken:
		what := "the plan of " + name + " has new changes"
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

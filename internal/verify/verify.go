// Package verify asks the user's engine whether a change to the files changes the plan.
package verify

import (
	"context"
	"fmt"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/engine"

	"golang.org/x/sync/errgroup"
)

// Target is one environment of one root or Terragrunt unit. Relative paths start from its directory.
type Target struct {
	engine.Root
	Name     string // for messages
	State    string // a state file to use if the backend is local; "" is the root's own
	IsListed bool   // the engine has listed its workspace
	Skip     string // why it is not to be planned, or ""

	// OnlyTofuFiles says that the change reaches it through no file that Terraform reads.
	OnlyTofuFiles bool
	// Doubt says why the state may not be that of these values. It then counts only as a Baseline does.
	Doubt string
	// Rekeyed is the blocks that get new keys and moves. Only a state with their objects puts those to the test.
	Rekeyed []addrs.Block
	// ChangedCalls is the module calls through which alone the change reaches it, or nil.
	ChangedCalls []addrs.Block
	// Optional values may be incomplete: a plan that fails both before and after is skipped.
	Optional bool
	// A Baseline counts only if it planned no change before, which shows that its values are deployed.
	Baseline bool
	// Moved is the blocks whose instances the change moves. They must lose no object, even if that
	// was pending: values that leave an object out are the wrong ones to make its move with.
	Moved []addrs.Block
	// Rescues says that the change has moved blocks for objects that the plan before it destroys.
	Rescues bool
}

// Status is the verdict on one target.
type Status int

// The verdicts, from best to worst.
const (
	Same    Status = iota // no change that was not pending before
	Fixed                 // the plan failed before and works now
	Skipped               // there was no plan, or one that proves nothing
	Differs               // the plan has a new change
	Broken                // the plan fails now
)

// Outcome is what was found for one target.
type Outcome struct {
	Target  Target
	Status  Status
	Details []string // addresses, actions and attribute names, never values
}

// Fails reports whether the files must be put back.
func (o Outcome) Fails() bool { return o.Status == Differs || o.Status == Broken }

// Plans is the plans from before the change. It holds digests of values, and no files.
type Plans struct {
	runner  *engine.Runner
	targets []Target
	results []result
}

// Before plans each target. A plan that fails is part of the baseline: the error is for
// cancellation, or for an engine that cannot be run at all.
func Before(ctx context.Context, runner *engine.Runner, targets []Target) (*Plans, error) {
	p := &Plans{runner: runner, targets: targets, results: make([]result, len(targets))}
	errs := make([]error, len(targets))
	p.each(func(i int) { p.results[i], errs[i] = run(ctx, runner, targets[i]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("cannot verify %s: %w", targets[i].Name, err)
		}
	}
	return p, nil
}

// After plans each target again and compares, in the order of the targets. triggers are the
// "terraform_data.NAME" resources that the change adds. What cancellation leaves unplanned is Broken.
func (p *Plans) After(ctx context.Context, triggers []string) []Outcome {
	outcomes := make([]Outcome, len(p.targets))
	p.each(func(i int) {
		status, details := p.judge(ctx, i, triggers)
		outcomes[i] = Outcome{p.targets[i], status, details}
	})
	return outcomes
}

func (p *Plans) judge(ctx context.Context, i int, triggers []string) (Status, []string) {
	before, target := p.results[i], p.targets[i]
	if target.Baseline && (before.plan == nil || len(before.plan.pending()) > 0) {
		return Skipped, nil
	}
	if before.skipped != "" {
		return Skipped, []string{before.skipped}
	}
	if target.Doubt != "" && (before.plan == nil || len(before.plan.pending()) > 0) {
		return Skipped, []string{target.Doubt}
	}
	after, err := run(ctx, p.runner, target)
	switch {
	case err != nil:
		return Broken, []string{"the plan did not finish: " + err.Error()}
	case after.skipped != "" && before.plan == nil:
		return Skipped, []string{after.skipped}
	case after.skipped != "":
		return Broken, []string{after.skipped}
	case after.plan == nil && before.plan == nil && target.Optional:
		return Skipped, nil
	case after.plan == nil && before.plan == nil:
		return Broken, append(after.errors, "the plan failed before the change too: run it yourself to see why")
	case after.plan == nil:
		return Broken, after.errors
	}
	status, details := Fixed, after.plan.pending()
	if before.plan != nil && target.Rescues {
		status, details = compareRescue(before.plan, after.plan, triggers)
	} else if before.plan != nil {
		status, details = compare(before.plan, after.plan, triggers)
	}
	if status == Differs {
		return status, details
	}
	if lost := after.plan.lossesIn(target.Moved); lost != nil {
		return Differs, lost
	}
	if why := after.plan.whyNoProof(status, target); why != nil {
		return Skipped, why
	}
	return status, details
}

// each visits the targets of one root in turn, since they share its directory.
func (p *Plans) each(visit func(i int)) {
	byRoot := map[string][]int{}
	for i, t := range p.targets {
		byRoot[t.Dir] = append(byRoot[t.Dir], i)
	}
	var workers errgroup.Group
	workers.SetLimit(engine.ParallelRoots)
	for _, indexes := range byRoot {
		workers.Go(func() error {
			for _, i := range indexes {
				visit(i)
			}
			return nil
		})
	}
	_ = workers.Wait()
}

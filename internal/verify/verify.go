// Package verify asks the user's engine whether a change to the files changes the plan.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"tf-fixkeys/internal/addrs"

	"golang.org/x/sync/errgroup"
)

// parallelRoots is small because each plan starts providers, which are large and rate-limited.
const parallelRoots = 4

// Target is one environment of one root. Relative paths start from Root.
type Target struct {
	Root           string // absolute
	Name           string // for messages
	VarFiles, Vars []string
	Workspace      string // "" is the one that is selected
	State          string // a state file to use if the backend is local; "" is the root's own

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
	Skipped               // there was nothing to plan against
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

// FindEngine returns the absolute path of the engine that flag names, else of terraform or tofu on PATH.
func FindEngine(flag string) (string, error) {
	if flag != "" {
		path, err := exec.LookPath(flag)
		if err != nil {
			return "", fmt.Errorf("--engine must name a terraform or tofu program: %w", err)
		}
		return filepath.Abs(path)
	}
	for _, name := range []string{"terraform", "tofu"} {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", errors.New("--verify needs terraform or tofu on PATH: install one, or name it with --engine")
}

// Plans is the plans from before the change. It holds digests of values, and no files.
type Plans struct {
	engine  string
	targets []Target
	results []result
}

// Before plans each target. A plan that fails is part of the baseline: the error is for
// cancellation, or for an engine that cannot be run at all.
func Before(ctx context.Context, engine string, targets []Target) (*Plans, error) {
	p := &Plans{engine: engine, targets: targets, results: make([]result, len(targets))}
	errs := make([]error, len(targets))
	p.each(func(i int) { p.results[i], errs[i] = run(ctx, engine, targets[i]) })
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
	after, err := run(ctx, p.engine, target)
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
	if lost := after.plan.deletionsIn(target.Moved); status != Differs && len(lost) > 0 {
		return Differs, append(lost, "these objects have no move, and would be destroyed: make the fix with the values that they were deployed with")
	}
	return status, details
}

// each visits the targets of one root in turn, since they share its directory.
func (p *Plans) each(visit func(i int)) {
	byRoot := map[string][]int{}
	for i, t := range p.targets {
		byRoot[t.Root] = append(byRoot[t.Root], i)
	}
	var workers errgroup.Group
	workers.SetLimit(parallelRoots)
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

package migrate

import (
	"fmt"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/env"
	"tf-fixkeys/internal/verify"
)

// targets lists the plans that --verify compares.
func (r *run) targets(d *draft, groups []group) (targets []verify.Target, err error) {
	moved := d.movedByRoot()
	for _, dir := range r.graph.above(changedModules(groups)) {
		units := r.finder(dir).Units(dir)
		for _, unit := range units {
			r.Say("Not verified: " + r.relative(filepath.Dir(unit.Path)) + " is a Terragrunt unit; run terragrunt plan there.")
		}
		if !r.graph.isRoot(dir) {
			continue
		}
		environments, err := r.finder(dir).Of(dir)
		if err != nil {
			return nil, err
		}
		var own []verify.Target
		for _, e := range environments {
			t := r.target(e)
			t.Optional = e.Optional || len(units) > 0
			// Several environments may be planned against one state, of which only one is theirs.
			if !slices.ContainsFunc(environments, func(other env.Environment) bool {
				return other.Name != e.Name && !other.Optional && sameState(r.target(other), t)
			}) {
				t.Moved = moved[dir]
			}
			own = append(own, t)
		}
		targets = append(targets, r.withWitnesses(dir, own)...)
	}
	return targets, nil
}

func (d *draft) movedByRoot() map[string][]addrs.Block {
	moved := map[string][]addrs.Block{}
	for _, rec := range d.records {
		for _, m := range rec.finding.Fix.Migrations {
			for _, move := range m.Moves {
				if rec.taken {
					moved[m.Root] = append(moved[m.Root], move.From.Block)
				}
			}
		}
	}
	return moved
}

// withWitnesses adds the values that flags or settings have displaced. With the wrong values, the
// plans before and after are wrong alike: only the deployed ones show what a re-key destroys.
func (r *run) withWitnesses(root string, targets []verify.Target) []verify.Target {
	described := slices.Clone(targets)
	discovered, _ := env.NewFinder(r.tree, env.Flags{}, nil).Of(root) // files that the user did not name need not be readable
	for _, e := range discovered {
		witness := r.target(e)
		witness.Witness = true
		witnesses := []verify.Target{witness}
		if len(described) == 1 {
			witnesses[0].Workspace, witnesses[0].State = described[0].Workspace, described[0].State
			witnesses = append(witnesses, witness)
		}
		for _, w := range witnesses {
			if !slices.ContainsFunc(targets, func(t verify.Target) bool {
				return sameState(t, w) && slices.Equal(t.VarFiles, w.VarFiles) && slices.Equal(t.Vars, w.Vars)
			}) {
				targets = append(targets, w)
			}
		}
	}
	return targets
}

func (r *run) target(e env.Environment) verify.Target {
	t := verify.Target{
		Root: e.Root, Name: fmt.Sprintf("root %s (%s)", r.relative(e.Root), e.Name),
		VarFiles: e.VarFiles, Vars: e.Vars, Workspace: e.Inputs.Workspace, State: e.StatePath,
	}
	// With nothing said about it, the real state is that of the workspace which the user has selected.
	if e.Root == r.Environment.Root && r.Environment.Workspace == "" && e.StatePath == "" {
		t.Workspace = ""
	}
	return t
}

func sameState(a, b verify.Target) bool { return a.Workspace == b.Workspace && a.State == b.State }

package migrate

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/verify"
)

// planTargets lists the plans that --verify compares.
func planTargets(p *project, d *pendingTree, groups []group) (targets []verify.Target, err error) {
	moved, rescued := d.movedByRoot(), p.finder.Above(d.rescuedModules())
	for _, dir := range p.finder.Above(changedModules(groups)) {
		units := p.finder.Units(dir)
		for _, unit := range units {
			p.Say("Not verified: " + p.relative(unit.Environment.Unit) + " is a Terragrunt unit; run terragrunt plan there.")
		}
		if !p.finder.IsRoot(dir) {
			continue
		}
		environments, err := p.finder.Of(dir)
		if err != nil {
			return nil, err
		}
		var own []verify.Target
		for _, e := range environments {
			t := targetOf(p, e)
			t.Optional, t.Rescues = e.Optional || len(units) > 0, slices.Contains(rescued, dir)
			// Several environments may be planned against one state, of which only one is theirs.
			if !slices.ContainsFunc(environments, func(other deploy.Environment) bool {
				return other.Name != e.Name && !other.Optional && sameState(targetOf(p, other), t)
			}) {
				t.Moved = moved[dir]
			}
			own = append(own, t)
		}
		targets = append(targets, withBaselines(p, dir, own)...)
	}
	return targets, nil
}

func (d *pendingTree) movedByRoot() map[string][]addrs.Block {
	moved := map[string][]addrs.Block{}
	for _, rec := range d.records {
		for _, m := range rec.finding.Fix.Migrations {
			for _, move := range m.Moves {
				if rec.taken && rec.finding.Fix.MovedBlocks == nil { // beside a move of their own, the user may remove an instance
					moved[m.Root] = append(moved[m.Root], move.From.Block)
				}
			}
		}
	}
	return moved
}

// rescuedModules lists those that get moved blocks from missing-move.
func (d *pendingTree) rescuedModules() (dirs []string) {
	for _, rec := range d.records {
		for _, blocks := range rec.made.MovedBlocks {
			dirs = append(dirs, d.analyser.tree.Holders(blocks.Path)...)
		}
	}
	return dirs
}

// withBaselines adds the values that flags or settings have displaced. With the wrong values, the
// plans before and after are wrong alike: only the deployed ones show what a re-key destroys.
func withBaselines(p *project, root string, targets []verify.Target) []verify.Target {
	described := slices.Clone(targets)
	discovered, _ := p.finder.Discovered(root) // files that the user did not name need not be readable
	for _, e := range discovered {
		baseline := targetOf(p, e)
		baseline.Baseline = true
		baselines := []verify.Target{baseline}
		if len(described) == 1 {
			baselines[0].Workspace, baselines[0].State = described[0].Workspace, described[0].State
			baselines = append(baselines, baseline)
		}
		for _, w := range baselines {
			if !slices.ContainsFunc(targets, func(t verify.Target) bool {
				return sameState(t, w) && slices.Equal(t.VarFiles, w.VarFiles) && slices.Equal(t.Vars, w.Vars)
			}) {
				targets = append(targets, w)
			}
		}
	}
	return targets
}

func targetOf(p *project, e deploy.Environment) verify.Target {
	t := verify.Target{
		Root: e.Root, Name: fmt.Sprintf("root %s (%s)", p.relative(e.Root), e.Name),
		VarFiles: e.VarFiles, Vars: e.Vars, Workspace: e.Inputs.Workspace, State: e.StatePath,
	}
	// With nothing said about it, the real state is that of the workspace which the user has selected.
	if e.Root == p.flags.Root && p.flags.Workspace == "" && e.StatePath == "" {
		t.Workspace = ""
	}
	return t
}

func sameState(a, b verify.Target) bool { return a.Workspace == b.Workspace && a.State == b.State }

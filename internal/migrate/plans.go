package migrate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/script"
	"tf-fixkeys/internal/verify"
)

// planTargets lists the plans that --verify compares. It asks the engine which state is each environment's.
func planTargets(p *project, d *pendingTree, groups []group) (targets []verify.Target, err error) {
	changed := changedModules(groups)
	finder, err := p.finder.Ask(deploy.Question{Modules: changed, ForPlans: true, Done: func(deploy.Answer) {}})
	if err != nil {
		return nil, err
	}
	moved, rescued, rekeyed := d.movedByRoot(), finder.Above(d.rescuedModules()), d.rekeyedByRoot()
	calls := d.changedCallsByRoot(changed)
	readByTerraform := finder.Above(modulesChangedForTerraform(groups))
	for _, dir := range finder.Above(changed) {
		own, err := rootTargets(p, finder, dir, moved[dir])
		if err != nil {
			return nil, err
		}
		for _, t := range slices.Concat(unitTargets(p, finder.Units(dir), moved[dir]), own) {
			t.Rescues, t.Rekeyed, t.ChangedCalls = slices.Contains(rescued, dir), rekeyed[dir], calls[dir]
			t.OnlyTofuFiles = !t.IsUnit && !slices.Contains(readByTerraform, dir)
			if !t.Baseline && d.awaitsScript(dir, t.environment, t.Root) {
				t.Skip = "its script must move some instances first, and --verify changes no state: run the script, and then plan"
			}
			targets = append(targets, t.Target)
		}
	}
	return targets, nil
}

// planTarget has the name of its environment.
type planTarget struct {
	verify.Target
	environment string
}

func rootTargets(p *project, finder *deploy.Finder, dir string, moved []addrs.Block) (targets []planTarget, err error) {
	if !finder.IsRoot(dir) {
		return nil, nil
	}
	environments, err := finder.Of(dir)
	if err != nil {
		return nil, err
	}
	isUnderTerragrunt := len(finder.Units(dir)) > 0
	for _, e := range environments {
		t := targetOf(p, e)
		t.Optional = e.Optional || isUnderTerragrunt
		// Several environments may be planned against one state, of which only one is theirs.
		if t.Doubt == "" && !slices.ContainsFunc(environments, func(other deploy.Environment) bool {
			return other.Name != e.Name && !other.Optional && other.Doubt() == "" && sameState(targetOf(p, other), t)
		}) {
			t.Moved = moved
		}
		isBare := e.VarFiles == nil && e.Vars == nil && e.Inputs.State == nil
		if isUnused := isBare && (isUnderTerragrunt || e.Optional && e.IsAsked()); !isUnused && (!e.Optional || t.Doubt == "") {
			targets = append(targets, t)
		}
	}
	return withBaselines(p, finder, dir, targets), nil
}

func unitTargets(p *project, units []deploy.Unit, moved []addrs.Block) (targets []planTarget) {
	for _, unit := range units {
		t := targetOf(p, unit.Environment)
		t.Name, t.Moved = "unit "+p.relative(t.Dir), moved
		if t.Workspace != "" && t.Workspace != engine.DefaultWorkspace {
			t.Name += " (workspace " + t.Workspace + ")"
		}
		if unit.Environment.IsPinned {
			t.Skip = "it takes the module from a git ref, so its plan does not show the change"
		}
		targets = append(targets, t)
	}
	return targets
}

// modulesChangedForTerraform leaves out the groups that change a .tofu file and no .tf file but a new one.
func modulesChangedForTerraform(groups []group) []string {
	isTofu := func(c commit.Change) bool {
		return config.IsConfigFile(filepath.Base(c.Path)) && config.IsTofuFile(filepath.Base(c.Path))
	}
	return changedModules(slices.DeleteFunc(slices.Clone(groups), func(g group) bool {
		return slices.ContainsFunc(g, isTofu) && !slices.ContainsFunc(g, func(c commit.Change) bool { return c.Old != nil && !isTofu(c) })
	}))
}

// awaitsScript goes by the place of the state too: without --live, the fix may know an environment by another name.
func (d *pendingTree) awaitsScript(dir, environment string, root engine.Root) bool {
	return slices.ContainsFunc(d.scripts, func(s script.Script) bool {
		isInStack := s.IsUnit && config.Under(root.Dir, cmp.Or(s.Dir, s.Home)) && s.Workspace == ""
		hasSameFiles := !s.IsUnit && s.VarFiles != nil && slices.Equal(s.VarFiles, root.VarFiles) && s.Workspace == ""
		return s.Root == dir && (s.Environment == environment || isInStack || hasSameFiles)
	})
}

// rekeyedByRoot lists the blocks that get new keys and moves, by their addresses in each root.
func (d *pendingTree) rekeyedByRoot() map[string][]addrs.Block {
	rekeyed, view := map[string][]addrs.Block{}, d.analyser.snapshot.View(config.OpenTofu)
	for _, rec := range d.records {
		for _, m := range rec.made.Migrations {
			for _, path := range d.analyser.finder.Deployments(view, view.Module(m.Root)).Paths {
				for _, move := range m.Moves {
					b := path.Address()
					for _, call := range move.To.Module.Calls() {
						b = b.Block(call.Name).Instance(addrs.NoKey).Child()
					}
					if block := b.Block(move.To.Name); !slices.Contains(rekeyed[path.Top.Dir], block) {
						rekeyed[path.Top.Dir] = append(rekeyed[path.Top.Dir], block)
					}
				}
			}
		}
	}
	return rekeyed
}

// changedCallsByRoot lists the calls of some modules in each root. It leaves out a root that is one of
// them, or that calls one with no resource, since the plan shows those by other means.
func (d *pendingTree) changedCallsByRoot(modules []string) map[string][]addrs.Block {
	calls, view := map[string][]addrs.Block{}, d.analyser.snapshot.View(config.OpenTofu)
	var leftOut []string
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(modules))) {
		m := view.Module(dir)
		for _, path := range d.analyser.finder.Deployments(view, m).Paths {
			if above := path.Address().Calls(); len(above) > 0 && len(m.OfType("resource")) > 0 {
				calls[path.Top.Dir] = append(calls[path.Top.Dir], above[len(above)-1].Block)
			} else {
				leftOut = append(leftOut, path.Top.Dir)
			}
		}
	}
	for _, root := range leftOut {
		delete(calls, root)
	}
	return calls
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
func withBaselines(p *project, finder *deploy.Finder, root string, targets []planTarget) []planTarget {
	described := slices.Clone(targets)
	discovered, _ := finder.Discovered(root) // files that the user did not name need not be readable
	for _, e := range discovered {
		baseline := targetOf(p, e)
		baseline.Baseline = true
		var baselines []planTarget
		if len(described) == 1 && !described[0].IsUnit {
			other := baseline
			other.Workspace, other.State, other.BackendConfig = described[0].Workspace, described[0].State, described[0].BackendConfig
			baselines = append(baselines, other)
		}
		if !e.IsAsked() || e.IsPulled() {
			baselines = append(baselines, baseline)
		}
		for _, b := range baselines {
			if described != nil && !slices.ContainsFunc(targets, func(t planTarget) bool { return sameState(t, b) && sameValues(t, b) }) {
				targets = append(targets, b)
			}
		}
	}
	return targets
}

func targetOf(p *project, e deploy.Environment) planTarget {
	t := verify.Target{Root: e.EngineRoot(), Name: fmt.Sprintf("root %s (%s)", p.relative(e.Root), e.Name), State: e.StatePath}
	t.Skip, t.Doubt = e.Unreached(), e.Doubt()
	if e.IsPulled() {
		t.State, t.IsListed = "", true
	}
	switch {
	case !e.IsFromFlags() && e.Unit == "":
		// The selected workspace is another environment's, or may not exist.
		t.Workspace = cmp.Or(t.Workspace, engine.DefaultWorkspace)
	case e.IsFromFlags() && p.flags.Workspace == "" && e.StatePath == "" && !e.IsAsked():
		t.Workspace = "" // with nothing said about it, the real state is that of the selected workspace
	}
	return planTarget{t, e.Name}
}

func sameState(a, b planTarget) bool {
	return a.Workspace == b.Workspace && a.State == b.State && slices.Equal(a.BackendConfig, b.BackendConfig)
}

func sameValues(a, b planTarget) bool {
	return slices.Equal(a.VarFiles, b.VarFiles) && slices.Equal(a.Vars, b.Vars) && len(a.Values)+len(b.Values) == 0
}

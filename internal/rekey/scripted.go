package rekey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/script"
)

// planWithScripts leaves to each environment's script the instances on which the environments of a
// root disagree. The others get moved blocks.
func planWithScripts(outcomes []outcome, p *pairing, existing existingMoves, opts Options) (movePlan, *reason.Reason) {
	type target struct {
		root    *config.Module
		address addrs.Block
	}
	targetOf := func(o outcome, b renamedBlock) target {
		return target{o.site.Path().Top, b.under(o.site.Instance.Address)}
	}
	renamings, deployed := map[target][]moves.Renaming{}, map[target][]deployedBlock{}
	for _, o := range outcomes {
		for _, b := range o.blocks {
			renamings[targetOf(o, b)] = append(renamings[targetOf(o, b)], b.Renaming)
			deployed[targetOf(o, b)] = append(deployed[targetOf(o, b)], readDeployedBlock(o.site, b))
		}
	}
	disputed := map[target]map[addrs.Key]bool{}
	for t, all := range renamings {
		disputed[t] = moves.Disputed(all)
	}
	agreed, scripted := slices.Clone(outcomes), make([][]edit.ScriptedMove, len(outcomes))
	for i, o := range outcomes {
		agreed[i].blocks = slices.Clone(o.blocks)
		for j, b := range o.blocks {
			t := targetOf(o, b)
			own, rest := b.Split(disputed[t])
			agreed[i].blocks[j].Renaming = rest
			// What an existing moved block, or an old key that is also a new one, rules out is wrong for a script too.
			if _, refusal := moves.Plan(existing.historyOf(o.site.Path(), b, o.site.Instance.Address), []moves.Renaming{own}); refusal != nil {
				return movePlan{}, refusal
			}
			self := deployed[t][slices.IndexFunc(deployed[t], func(d deployedBlock) bool { return d.site == o.site })]
			for _, move := range own.Moves(t.address) {
				scripted[i] = append(scripted[i], self.withEvidence(move, deployed[t]))
			}
		}
	}
	plan, refusal := placeMoves(agreed, false, p.deployments, existing, opts)
	for i, o := range outcomes {
		if len(scripted[i]) == 0 {
			continue
		}
		migration := plan.migrationOf(o.site.Site)
		migration.Target = scriptTarget(o.site.Deployment.Environment)
		if home := migration.Target.Home; refusal == nil && opts.MayEdit != nil && !opts.MayEdit(filepath.Join(home, script.FileName(migration.Target.Name, 1))) {
			refusal = reason.New(reason.LeftOut, "the script for %s cannot be written", o.site).
				With("it belongs in %s, which is outside PATH, excluded or ignored by git", o.site.Instance.Module.Relative(home)).
				Then("add that directory to the command line")
		}
		migration.Scripted = append(migration.Scripted, scripted[i]...)
		for _, move := range scripted[i] {
			migration.Moves = append(migration.Moves, move.Move)
		}
	}
	return plan, refusal
}

// scriptTarget says how a script reaches the state of an environment.
func scriptTarget(e deploy.Environment) edit.ScriptTarget {
	t := edit.ScriptTarget{Home: e.Root, Dir: e.Root, Workspace: e.Inputs.Workspace, VarFiles: e.VarFiles, BackendConfig: e.BackendConfig}
	if !e.SharedState {
		t.StatePath = e.StatePath
	} else if t.Workspace == "default" {
		t.Workspace = "" // it only comes from a local state, which may be another environment's
	}
	t.Name = script.Name(e.Name, t.Workspace)
	if e.Unit == "" {
		return t
	}
	t.IsUnit, t.Dir, t.VarFiles = true, e.Unit, nil
	// What a stack generates is deleted and made anew, so the script goes beside the stack.
	t.Home, _, _ = strings.Cut(e.Unit, string(filepath.Separator)+".terragrunt-stack")
	has := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	for !has(t.Home, ".") {
		t.Home = filepath.Dir(t.Home)
	}
	if has(e.Unit, "terragrunt.stack.hcl") && !has(e.Unit, "terragrunt.hcl") {
		t.Dir = ""
	}
	return t
}

// CheckCallsApplied fails if a state holds an old key of a module call for which protectInsideCalls has
// protected some blocks of a module. Any other protected block has for_each.
func CheckCallsApplied(view *config.View, protected []*config.Block, deployments deploy.Deployments, finder *deploy.Finder) error {
	if !slices.ContainsFunc(protected, func(b *config.Block) bool { return b.Attr("for_each") == nil }) {
		return nil
	}
	for _, path := range deployments.Paths[min(1, len(deployments.Paths)):] {
		call := path.Calls[0]
		above, _ := finder.WithState(view, call.Module) // it has been read for the module below
		if err := CheckApplied(view, []*config.Block{call}, above); err != nil {
			return err
		}
	}
	return nil
}

// protectInsideCalls stops the plan of an environment whose script has not run. A guard cannot see
// that, but prevent_destroy in a module stops the removal of an instance of its call.
func protectInsideCalls(view *config.View, ch change, opts Options) *reason.Reason {
	isProtected := map[*config.Block]bool{}
	for _, m := range ch.members {
		if !m.block.IsCall() {
			continue
		}
		resources := resourcesIn(view, m.block)
		isFixed := func(b *config.Block) bool {
			return b.Module.IsInstalled() || b.File.JSON() || !opts.Writable(b.Module.Dir)
		}
		if resources == nil || slices.ContainsFunc(resources, isFixed) {
			return reason.New(reason.CannotProtect, "prevent_destroy cannot be added to the resources in %s", m.block.Address()).
				With("without it, a plan that is made before the script has run would destroy them").
				Then("put the lists in the same order in every environment, or copy the module to a local directory under PATH")
		}
		for _, b := range resources {
			if isProtected[b] {
				continue
			}
			isProtected[b] = true
			ch.fix.Claim(b.Span())
			if refusal := editLifecycle(ch.fix, member{block: b}, true); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

// resourcesIn lists the managed resources under a call. One would not do, since an environment that is
// behind the code may lack it. It is nil if a module cannot be read, unless every instance of the call
// has a resource of its own: then what is never edited is left out.
func resourcesIn(view *config.View, call *config.Block) []*config.Block {
	callee := view.Callee(call)
	if callee == nil {
		return nil
	}
	isNeverEdited := func(b *config.Block) bool { return b.Module.IsInstalled() || b.File.JSON() }
	all := slices.DeleteFunc(slices.Clone(callee.OfType("resource")), isTrigger)
	hasOwn := slices.ContainsFunc(all, func(b *config.Block) bool {
		return !b.IsRepeated() && b.Nested("lifecycle").Attr("enabled") == nil && !isNeverEdited(b)
	})
	for _, inner := range callee.OfType("module") {
		below := resourcesIn(view, inner)
		if below == nil && !hasOwn {
			return nil
		}
		all = append(all, below...)
	}
	if hasOwn {
		return slices.DeleteFunc(all, isNeverEdited)
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

package rekey

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// existingMoves is the moved blocks of the module, and of every module above it.
type existingMoves map[*config.Module]*moves.Existing

func readExistingMoves(own *config.Module, deployments deploy.Deployments, inner ...innerBlock) existingMoves {
	modules := withCallers(own, deployments)
	for _, b := range inner {
		modules = append(append(modules, deploy.CallPath{Calls: b.calls}.Callers()...), b.block.Module)
	}
	existing := existingMoves{}
	for _, m := range modules {
		existing[m] = moves.In(m).Existing
	}
	return existing
}

// withCallers lists a module and each one above it.
func withCallers(own *config.Module, deployments deploy.Deployments) []*config.Module {
	modules, seen := []*config.Module{own}, map[*config.Module]bool{own: true}
	for _, path := range deployments.Paths {
		if !seen[path.Top] {
			modules, seen[path.Top] = append(modules, path.Top), true
		}
	}
	return modules
}

func (existing existingMoves) history(path deploy.CallPath, b *config.Block, module addrs.Module) moves.History {
	var modules []*moves.Existing
	for _, call := range path.Calls {
		modules = append(modules, existing[call.Module])
	}
	return moves.Of(module.Block(b.Address()), append(modules, existing[b.Module]))
}

// historyOf is history for a block that may lie in a called module, under an instance of the origin's.
func (existing existingMoves) historyOf(path deploy.CallPath, b renamedBlock, module addrs.Module) moves.History {
	path.Calls = slices.Concat(path.Calls, b.calls)
	return existing.history(path, b.Block, b.under(module).Module)
}

// moveACall reports whether a moved block leads to a call on a path, so that state may have another name for it.
func (existing existingMoves) moveACall(path deploy.CallPath) bool {
	return slices.ContainsFunc(path.Calls, func(call *config.Block) bool { return existing[call.Module].LeadsTo(call.Address()) })
}

// movePlan is the moved blocks to add to each module, and what each environment's plan will then show.
type movePlan struct {
	blocks     map[*config.Module][]addrs.Move
	migrations []edit.Migration
	inModule   bool // the blocks serve every caller
}

// planMoves puts the moves in the module itself if they hold everywhere, and else in each root.
// A guard lets through every caller with the elements that it lists, so its moves must reach them all.
func planMoves(outcomes []outcome, p *pairing, ch change, existing existingMoves, opts Options) (movePlan, *reason.Reason) {
	if ch.scripted {
		return planWithScripts(outcomes, p, existing, opts)
	}
	plan, refusal := placeMoves(outcomes, !p.perRoot, p.deployments, existing, opts)
	if len(ch.guards) == 0 {
		return plan, refusal
	}
	shared, conflict := placeMoves(outcomes, true, p.deployments, existing, opts)
	switch {
	case conflict == nil:
		return shared, nil
	case refusal != nil:
		return plan, refusal
	}
	return plan, cannotProtect("the callers need different moves, and a precondition in this module cannot tell them apart")
}

func placeMoves(outcomes []outcome, inModule bool, deployments deploy.Deployments, existing existingMoves, opts Options) (movePlan, *reason.Reason) {
	type target struct {
		home    *config.Module
		address addrs.Block
	}
	plan := movePlan{blocks: map[*config.Module][]addrs.Move{}, inModule: inModule}
	var targets []target
	histories, renamings := map[target]moves.History{}, map[target][]moves.Renaming{}
	for _, o := range outcomes {
		migration := plan.migrationOf(o.site.Site)
		migration.Triggers += o.triggers
		if opts.NoState || opts.NoMoves {
			continue
		}
		for _, b := range o.blocks {
			path, module := o.site.Path(), o.site.Instance.Address
			migration.Moves = append(migration.Moves, b.Moves(b.under(module))...)
			if inModule {
				if len(deployments.Paths) == 0 {
					return plan, deployments.CheckKnown() // a caller that cannot be read may move it too
				}
				if refusal := checkCallers(b, deployments, existing); refusal != nil {
					return plan, refusal
				}
				path, module = deployments.Paths[0], addrs.Root
			}
			t := target{path.Top, b.under(module)}
			if renamings[t] == nil {
				targets, histories[t] = append(targets, t), existing.historyOf(path, b, module)
			}
			renamings[t] = append(renamings[t], b.Renaming)
		}
	}
	slices.SortStableFunc(targets, func(a, b target) int { return cmp.Compare(a.address.String(), b.address.String()) })
	for _, t := range targets {
		blocks, refusal := moves.Plan(histories[t], renamings[t])
		if refusal != nil {
			return plan, refusal
		}
		plan.blocks[t.home] = append(plan.blocks[t.home], blocks...)
	}
	return plan, nil
}

// checkCallers compares moves in the module with those of every caller, deployed or not.
func checkCallers(b renamedBlock, deployments deploy.Deployments, existing existingMoves) (refusal *reason.Reason) {
	for _, path := range deployments.Paths {
		if len(path.Calls) > 0 {
			refusal = cmp.Or(refusal, b.CheckCaller(existing[path.Top], b.Module.Relative(path.Top.Dir), b.under(path.Address()).WithoutKeys()))
		}
	}
	return refusal
}

func (plan *movePlan) migrationOf(at deploy.Site) *edit.Migration {
	root, name := at.Path().Top.Dir, edit.AnyEnvironment
	if at.Deployment != nil {
		name = at.Deployment.Environment.Name
	}
	i := slices.IndexFunc(plan.migrations, func(m edit.Migration) bool { return m.Root == root && m.Environment == name })
	if i < 0 {
		i, plan.migrations = len(plan.migrations), append(plan.migrations, edit.Migration{Root: root, Environment: name})
	}
	return &plan.migrations[i]
}

// addTo appends the moves to each moved.tf, under a comment that names the block.
func (plan movePlan) addTo(fix edit.Fix, b *config.Block) edit.Fix {
	for _, home := range slices.SortedFunc(maps.Keys(plan.blocks), func(a, b *config.Module) int { return cmp.Compare(a.Dir, b.Dir) }) {
		if blocks := plan.blocks[home]; len(blocks) > 0 {
			path, base := home.MovedFile()
			fix.Append(path, base, hclgen.Comment("New instance keys for %s. Environments: %s.", b.Address(), plan.environmentsOf(home))+hclgen.Moved(blocks))
		}
	}
	fix.Migrations = slices.DeleteFunc(slices.Clone(plan.migrations), func(m edit.Migration) bool { return len(m.Moves) == 0 && m.Triggers == 0 })
	return fix
}

// environmentsOf is on one line, since it goes in a comment.
func (plan movePlan) environmentsOf(home *config.Module) string {
	var names []string
	for _, m := range plan.migrations {
		if m.Root == home.Dir {
			names = append(names, m.Environment)
		} else if plan.inModule {
			names = append(names, home.Relative(m.Root)+" with "+m.Environment)
		}
	}
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(strings.Join(names, ", "))
}

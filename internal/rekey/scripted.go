package rekey

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/secrets"
)

// planWithScripts leaves to each environment's script the instances on which the environments of a
// root disagree. The others get moved blocks.
func planWithScripts(outcomes []outcome, p *pairing, existing existingMoves, opts Options) (movePlan, *reason.Reason) {
	type target struct {
		root    *config.Module
		address addrs.Block
	}
	targetOf := func(o outcome, b renamedBlock) target {
		return target{o.site.Path().Top, o.site.Instance.Address.Block(b.Address())}
	}
	renamings := map[target][]moves.Renaming{}
	for _, o := range outcomes {
		for _, b := range o.blocks {
			renamings[targetOf(o, b)] = append(renamings[targetOf(o, b)], b.Renaming)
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
			if _, refusal := moves.Plan(existing.history(o.site.Path(), b.Block, o.site.Instance.Address), []moves.Renaming{own}); refusal != nil {
				return movePlan{}, refusal
			}
			for _, move := range own.Moves(t.address) {
				scripted[i] = append(scripted[i], withEvidenceOf(o.site.Instance, b.Block, move))
			}
		}
	}
	plan, refusal := placeMoves(agreed, false, p.deployments, existing, opts)
	for i, o := range outcomes {
		migration := plan.migrationOf(o.site.Site)
		migration.Scripted = append(migration.Scripted, scripted[i]...)
		for _, move := range scripted[i] {
			migration.Moves = append(migration.Moves, move.Move)
		}
	}
	return plan, refusal
}

// maxEvidence is the longest argument that a script compares.
const maxEvidence = 200

// withEvidenceOf finds an argument of a resource that holds its new key, and that may be written down.
func withEvidenceOf(in *eval.Instance, b *config.Block, move addrs.Move) edit.ScriptedMove {
	for _, a := range b.Attrs {
		if b.IsCall() || a.Repeats() || secrets.InName(a.Name) {
			continue
		}
		value, _ := in.Value(parse(addrs.Root.Block(b.Address()).Instance(move.From.Key).String() + "." + a.Name))
		held, isText := addrs.ToStringKey(value)
		text := held.Text()
		isPlain := isText && !value.IsMarked() && len(text) <= maxEvidence && !strings.Contains(text, "\n") && !secrets.InText(text) && !secrets.IsKeyMaterial(text)
		if isPlain && strings.Contains(text, move.To.Key.Text()) {
			return edit.ScriptedMove{Move: move, Attribute: a.Name, Value: text}
		}
	}
	return edit.ScriptedMove{Move: move}
}

// protectInsideCalls stops the plan of an environment whose script has not run. A guard cannot see
// that, but one prevent_destroy in a module stops the removal of an instance of its call.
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
			return reason.New(reason.CannotProtect, "a plan before the script has run would destroy the objects of %s, whose resources cannot be given prevent_destroy",
				m.block.Address()).Then("give the lists one order, or copy the module to a local directory under PATH")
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

// resourcesIn lists managed resources of which each instance of a call that has any object has one. That
// is one with no count or for_each if there is such, and else all. It is nil if a module cannot be read.
func resourcesIn(view *config.View, call *config.Block) (all []*config.Block) {
	callee := view.Callee(call)
	if callee == nil {
		return nil
	}
	for _, b := range callee.OfType("resource") {
		if !b.IsRepeated() && b.Nested("lifecycle").Attr("enabled") == nil {
			return []*config.Block{b}
		}
		all = append(all, b)
	}
	for _, inner := range callee.OfType("module") {
		below := resourcesIn(view, inner)
		if below == nil {
			return nil
		}
		all = append(all, below...)
	}
	return all
}

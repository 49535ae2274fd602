package rekey

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// The steps of a re-key, as they are for blocks in called modules.

// instancesIn lists those of the block's module under an instance of the origin's module, which may be edited.
func (b innerBlock) instancesIn(in *eval.Instance) ([]*eval.Instance, *eval.Failure) {
	return deploy.CallPath{Calls: b.calls}.Instances(in)
}

// listInnerModules says why the instances of a call that the keys enter cannot be listed, or is nil.
func listInnerModules(s subject, in *eval.Instance) *eval.Failure {
	for _, b := range s.inner {
		if _, failure := b.instancesIn(in); failure != nil {
			return failure
		}
	}
	return nil
}

// tryInner gives what becomes of the keys of a block, in each instance of its module.
func tryInner(at *pairedSite, edited *eval.Instance, b innerBlock, pairs []moves.Pair) (renamed []renamedBlock, refusal *reason.Reason) {
	before, _ := b.instancesIn(at.Instance)
	after, _ := b.instancesIn(edited)
	isSame := func(x, y *eval.Instance) bool { return x.Address == y.Address }
	if !slices.EqualFunc(before, after, isSame) {
		return nil, reason.New(reason.KeysCrossModules, "the same keys are used by a module call and by %s inside it", b.address()).
			Then("give that call a for_each of its own, then run tf-fixkeys again")
	}
	for i, in := range before {
		inside := *at
		inside.Instance = in
		keys, refusal := keysAfter(&inside, after[i], b.block)
		if refusal != nil {
			return nil, refusal
		}
		within := in.Address.Block(b.block.Address()).From(len(at.Instance.Address.Calls())).Module
		if b.block.HasState() {
			renamed = append(renamed, renamedBlock{b.block, moves.Renaming{Where: at.String(), Pairs: pairs, Keys: keys}, b.calls, within})
		}
	}
	return renamed, nil
}

// heldInside is findHeldKeys for the inner blocks under one instance of the origin's module.
func heldInside(s subject, d *deploy.Deployment, at *pairedSite, module addrs.Module, existing existingMoves) (held []heldKeys) {
	for _, b := range s.inner {
		path := deploy.CallPath{Top: d.Top, Calls: slices.Concat(d.Calls, b.calls)}
		for _, inside := range d.State().Modules(path.Address()) {
			depth := len(module.Calls())
			if b.block.HasState() && slices.Equal(inside.Calls()[:depth], module.Calls()) {
				held = append(held, heldKeys{d, at, inside.Block(b.block.Address()), settledKeys(d.State(), existing.history(path, b.block, inside))})
			}
		}
	}
	return held
}

// checkInner refuses what only an edit of the called module could see to.
func checkInner(p *pairing, ch change, needsTrigger bool) *reason.Reason {
	for _, b := range ch.inner {
		ch.fix.Claim(b.block.Span())
		for _, call := range b.calls {
			ch.fix.Claim(call.Header()) // a re-key of the call must not be made in the same round
		}
		if needsTrigger && b.block.HasState() {
			return reason.New(reason.TriggerOnModule, "with the new key, an edit would no longer replace %s", b.address()).
				With("keeping that needs replace_triggered_by in the called module, which would affect all its callers").
				Then("pass --on-change update to accept updates in place")
		}
		for _, path := range p.deployments.Paths {
			if to := importInto(path.Top, b.address().Under(path.Address())); to != nil {
				return reason.New(reason.AddressHasNoNewKey, "the import block at %s names an instance of %s by its old key", reason.AtPath(to), b.address()).
					Then("apply the import and remove its block, then run tf-fixkeys again")
			}
		}
	}
	return nil
}

// importInto finds an import block whose target is an instance of a block, or lies in one.
func importInto(root *config.Module, block addrs.Block) *config.Node {
	for _, b := range root.OfType("import") {
		if b.Attr("to") == nil {
			continue
		}
		address, _ := addrs.FromTraversal(b.Attr("to").Root().Steps())
		if slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool { return step.WithoutKeys() == block }) {
			return b.Attr("to").Root()
		}
	}
	return nil
}

// protectInner gives prevent_destroy to the blocks in local modules. One in an installed module is left
// to a guard in the caller.
func protectInner(s subject, ch change, opts Options) *reason.Reason {
	var resources []*config.Block
	for _, b := range ch.inner {
		switch {
		case b.needsGuard():
			if ch.scripted || s.foreign != nil || slices.ContainsFunc(b.calls, (*config.Block).IsRepeated) {
				return cannotProtect("%s is in a remote module, and a precondition outside it cannot check its instances", b.address())
			}
		case b.block.IsCall() && resourcesIn(s.view, b.block) == nil:
			return cannotProtect("%s calls a module that cannot be read", b.address())
		case b.block.IsCall():
			resources = append(resources, resourcesIn(s.view, b.block)...)
		case b.block.HasState() && !isTrigger(b.block):
			resources = append(resources, b.block)
		}
	}
	for i, b := range resources {
		if b.Module.IsInstalled() || b.File.JSON() || !opts.Writable(b.Module.Dir) {
			return cannotProtect("%s is declared in %s, which may not be edited", b.Address(), b.Module.Relative(b.File.Path))
		}
		if slices.Contains(resources[:i], b) {
			continue
		}
		if refusal := editLifecycle(ch.fix, member{block: b}, true); refusal != nil {
			return refusal
		}
	}
	return nil
}

func (b innerBlock) needsGuard() bool { return b.block.HasState() && b.block.Module.IsInstalled() }

package verify

import (
	"slices"

	"tf-fixkeys/internal/addrs"
)

// in lists the changes in some blocks, and in the modules that those call.
func (p *plan) in(blocks ...addrs.Block) []change {
	listed := map[addrs.Block]bool{}
	for _, b := range blocks {
		listed[b.WithoutKeys()] = true
	}
	return slices.DeleteFunc(slices.Clone(p.changes), func(c change) bool {
		return !listed[c.block] && !slices.ContainsFunc(c.block.Module.Calls(), func(call addrs.Instance) bool { return listed[call.Block] })
	})
}

func (c change) exists() bool { return c.object != "" }

// lossesIn lists the objects in some re-keyed blocks that the plan destroys, even if that was pending.
// With the wrong values, the plans before and after are wrong alike.
func (p *plan) lossesIn(blocks []addrs.Block) []string {
	var deleted, replaced []string
	for _, c := range p.in(blocks...) {
		// An object that was moved, or is deposed, is not lost for want of a move.
		if c.action == "delete" && c.object == c.address {
			deleted = append(deleted, c.String())
		}
		if c.action == "replace" && c.object != c.address {
			replaced = append(replaced, c.String())
		}
	}
	switch {
	case deleted != nil:
		return append(deleted, "these objects have no moved block, and would be destroyed: run again with the variable values that they were applied with")
	case replaced != nil:
		return append(replaced, "these objects would be moved and then replaced: run again with the variable values that they were applied with, or apply the pending changes first")
	}
	return nil
}

// whyNoProof says why a plan would look the same if the change were wrong, or is nil.
func (p *plan) whyNoProof(status Status, t Target) []string {
	rekeyed := t.Rekeyed
	if p.isPartial {
		return []string{"its plan leaves out some objects, as with -target, so those are not checked"}
	}
	if status == Fixed && rekeyed == nil {
		return nil // all that is claimed is that the plan works
	}
	if !slices.ContainsFunc(p.changes, change.exists) {
		return []string{"its state is empty, so a plan cannot check the change"}
	}
	for _, b := range rekeyed {
		if changes := p.in(b); len(changes) > 0 && !slices.ContainsFunc(changes, change.exists) {
			return []string{"its state has no instance of " + b.String() + ", so a plan cannot check the moves"}
		}
	}
	if rekeyed != nil && len(p.in(rekeyed...)) == 0 {
		return []string{"it has no instance of the blocks that get new keys"}
	}
	if t.ChangedCalls != nil && len(p.in(t.ChangedCalls...)) == 0 {
		return []string{"it has no instance in the modules that change"}
	}
	var updated []string
	for _, c := range p.in(rekeyed...) {
		if c.exists() && c.object != c.address && c.action != noOp {
			updated = append(updated, c.String())
		}
	}
	if updated != nil {
		return append(updated, "these moved objects have pending changes, which may mean that the variable values are wrong: apply those changes first, or read the plan")
	}
	return nil
}

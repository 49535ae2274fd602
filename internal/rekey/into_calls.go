package rekey

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// innerBlock is a block in a called module that takes its keys from an argument of the call:
//
//	module "wall" { rules = { for r in local.rules : md5(r.port) => r } }   in the caller
//	resource "terraform_data" "rule" { for_each = var.rules }               in ./wall
//
// That module may have other callers, or be an installed one. So its code stays, and must make nothing of the keys.
type innerBlock struct {
	calls []*config.Block // from the origin's module, outermost first
	block *config.Block
}

// address has no instance keys, and is as the origin's module writes it.
func (b innerBlock) address() addrs.Block {
	in := addrs.Root
	for _, call := range b.calls {
		in = in.Block(call.Address()).Instance(addrs.NoKey).Child()
	}
	return in.Block(b.block.Address())
}

// enter follows a keyed value that is an argument of a call. It is false, and records nothing, unless
// the value leads to a block in there and the module is indifferent to its keys.
func (f *keyUsers) enter(c keyedValue) bool {
	input, call := c.node.Attr, c.node.Attr.Block
	callee := f.view.Callee(call)
	isCycle := slices.ContainsFunc(f.calls, func(b *config.Block) bool { return b.Module == callee })
	if callee == nil || isCycle || callee.Validate() != nil || c.form != keyedMap {
		return false
	}
	inside := &keyUsers{module: callee, calls: append(slices.Clip(f.calls), call), seen: map[*config.Node]bool{}}
	inside.followOptions = followOptions{orderKept: f.orderKept, view: f.view}
	for _, reference := range refs.References(callee, "var."+input.Name) {
		inside.follow(keyedValue{converted: true, mixed: c.mixed}, reference)
	}
	why := inside.findDependence()
	if why == nil && len(inside.members)+len(inside.inner) > 0 {
		why = inside.checkExports(call)
	}
	if why != nil || len(inside.members)+len(inside.inner) == 0 {
		f.obstacle = cmp.Or(f.obstacle, why, inside.obstacle)
		return false
	}
	for _, m := range inside.members {
		f.inner = append(f.inner, innerBlock{inside.calls, m.block})
	}
	f.inner, f.inputs = append(f.inner, inside.inner...), slices.Concat(f.inputs, inside.inputs, []*config.Attr{input})
	for _, export := range inside.exports {
		export.keyOfValue = ""
		for _, reference := range refs.OutputReferences(call, export.node.Attr.Block.Name()) {
			f.follow(export, reference)
		}
	}
	return true
}

// findDependence finds a place in a called module whose value would change with the keys.
func (f *keyUsers) findDependence() *reason.Reason {
	isKey, passes := map[*config.Node]bool{}, map[*config.Node]bool{}
	for _, use := range f.keyUses {
		isKey[use.node] = len(use.node.Ref().Rest) == 0
	}
	for _, n := range f.passing {
		passes[n] = true
	}
	var dependent []*config.Node
	for _, l := range f.lookups {
		if l.key != nil && isKey[l.key.Inner()] {
			passes[l.key.Inner()] = true
		} else {
			dependent = append(dependent, l.of.node)
		}
	}
	for _, use := range f.keyUses {
		if !passes[use.node] {
			dependent = append(dependent, use.node)
		}
	}
	for _, c := range f.observers {
		dependent = append(dependent, c.node)
	}
	for _, n := range append(dependent, f.foreign...) {
		if f.matters(n) {
			return cmp.Or(f.obstacle, refuseDependence(n))
		}
	}
	return nil
}

// matters is false for an output that the caller does not read, and for the test of a variable,
// which the offline plan evaluates with the new keys.
func (f *keyUsers) matters(n *config.Node) bool {
	b := n.Attr.Block.Top()
	return b.Type != "variable" && (b.Type != "output" || len(refs.OutputReferences(f.calls[len(f.calls)-1], b.Name())) > 0)
}

// checkExports refuses unless the caller reads each output with the new keys by its name, where the
// old keys can be put back.
func (f *keyUsers) checkExports(call *config.Block) *reason.Reason {
	for _, export := range f.exports {
		for _, reference := range refs.OutputReferences(call, export.node.Attr.Block.Name()) {
			if call.IsRepeated() || len(reference.Path) > 0 {
				return refuseDependence(export.node)
			}
		}
	}
	return nil
}

func refuseDependence(n *config.Node) *reason.Reason {
	why := reason.New(reason.KeysCrossModules, "new keys would change the value at %s", reason.AtPath(n)).
		With("that code uses the keys which this module passes to it as data, or depends on their order")
	if n.Module().IsInstalled() {
		return why.Then("that module is remote and cannot be edited, so keep the keys and add a # tf-fixkeys:ignore comment")
	}
	return why.Then("put what it needs into the map's values, read that from each.value, then run tf-fixkeys again")
}

func (f *keyUsers) whyNotEntered(call *config.Block) *reason.Reason {
	return cmp.Or(f.obstacle, reason.New(reason.KeysCrossModules, "the keys reach %s through an expression that tf-fixkeys cannot follow", call.Address()).
		Then("write the for expression directly in the call's argument, then run tf-fixkeys again"))
}

package plan

import (
	"cmp"
	"slices"
	"strings"

	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// rewired is a block or a local with the nodes that it refers to, before and after a change.
type rewired struct {
	node
	before, after []node
}

// checkOrder compares the graphs: an apply must wait for all that it did, and a plan must neither
// have a cycle nor put off the reading of a data source.
func (c *Checker) checkOrder(ch *change) (refusal *reason.Reason) {
	before, after := graph{view: c.view}, graph{view: c.view, edited: ch.edited}
	var all []rewired
	for _, name := range ch.locals {
		if r, ok := ch.rewiredPieces(node{in: c.top, address: "local." + name}, before, after); ok {
			all = append(all, r)
			continue
		}
		r := rewired{node: node{in: c.top, address: "local." + name}, after: after.named(c.top, ch.after().Local(name).Root())}
		if a := c.module.Local(name); a != nil {
			r.before = before.named(c.top, a.Root())
		}
		all = append(all, r)
	}
	for _, v := range ch.blocks {
		r, byPieces := ch.rewiredPieces(node{in: c.top, address: v.after.Address()}, before, after)
		if !byPieces {
			r.after = after.named(c.top, refs.Arguments(v.after)...)
		}
		if !byPieces && v.before != nil {
			r.before = before.named(c.top, refs.Arguments(v.before)...)
		}
		if all = append(all, r); v.before != nil && v.before.IsCall() { // all that is in it waits for count, but not for each argument
			whole := node{c.top, r.address, expansion}
			all = append(all, rewired{whole, before.named(c.top, repeaters(v.before)...), after.named(c.top, repeaters(v.after)...)})
		}
	}
	var waitsLonger []string
	for _, r := range all {
		if r.waitsForWholeCall(before) {
			waitsLonger = append(waitsLonger, r.address)
		}
		if refusal == nil && !ch.DropsWaits {
			refusal = r.checkReaders(before, after)
		}
		refusal = cmp.Or(refusal, r.checkCycles(before, after), r.checkRead(after))
	}
	if refusal != nil {
		return refusal
	}
	if b := c.findDeferred(after, ch.fix.Triggers); b != nil {
		return reason.New(reason.TriggerDefersRead, "the fix would defer data sources until apply (%s, at %s)", b.Address(), placeOf(b, c.module)).
			With("they would wait for the terraform_data trigger that it adds, so the plan would change whatever reads them").
			Then("pass --on-change update, which adds no trigger, or remove that dependency for one apply")
	}
	if b := c.findDeferred(after, waitsLonger); b != nil {
		return differs("%s at %s would wait for all of a module rather than for one output, which can defer a data source until apply",
			b.Address(), placeOf(b, c.module))
	}
	return nil
}

// waitsForWholeCall recognises module.m[0].id that has become module.m[var.names[0]].id.
func (r rewired) waitsForWholeCall(before graph) bool {
	before.inside = true
	return before.has(r.node) && slices.ContainsFunc(without(r.after, r.before), func(n node) bool {
		return n.part == "" && before.block(n) != nil && before.block(n).IsCall() && !before.reaches(r.before, n)
	})
}

func without(nodes, others []node) []node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n node) bool { return slices.Contains(others, n) })
}

// checkReaders lets a local stop waiting for something, if the blocks that read it still do.
func (r rewired) checkReaders(before, after graph) *reason.Reason {
	refusal := r.checkWaits(before, after)
	if refusal == nil || before.block(r.node) != nil || !before.has(r.node) {
		return refusal
	}
	for _, n := range refs.Dependents(r.in.module, r.address) {
		b := n.Attr.Block.Top()
		if n.Attr.IsLocal() || b.Type == "moved" {
			continue
		}
		reader := node{in: r.in, address: b.Address()}
		if !before.has(reader) || findLostWait(before, after, before.edges(reader), after.edges(reader)) != (node{}) {
			return refusal
		}
	}
	return nil
}

// checkWaits compares what a node waits for. A loop over module.writer waits for all that is in that
// module, even if it reads only the keys.
func (r rewired) checkWaits(before, after graph) *reason.Reason {
	inside := after
	inside.inside = true
	dropped := slices.DeleteFunc(without(r.before, r.after), func(n node) bool { return inside.reaches(r.after, n) })
	if len(dropped) == 0 {
		return nil
	}
	if lost := findLostWait(before, after, r.before, r.after); lost != (node{}) {
		return differs("%s would no longer wait for %s", r.address, lost.name(r.in))
	}
	return nil
}

// findLostWait finds a managed resource or an unread module that some nodes wait for before a change,
// and others do not after it. It is the zero node if there is none.
func findLostWait(before, after graph, was, is []node) node {
	kept := map[node]bool{}
	for n := range after.awaited(map[node]bool{}, is...) {
		kept[n] = true
	}
	for n := range before.awaited(map[node]bool{}, was...) {
		b := before.block(n)
		isUnread := b != nil && b.IsCall() && n.part != expansion && before.child(n.in, n.address) == nil
		if !kept[n] && (b != nil && b.Type == "resource" || isUnread && !kept[node{in: n.in, address: n.address}]) {
			return n
		}
	}
	return node{}
}

// name is the node's address as a module above it has it.
func (n node) name(from *frame) string {
	name := n.address
	for f := n.in; f != from && f.below == nil && len(f.callers) == 1; f = f.callers[0].frame {
		name = f.callers[0].address + "." + name
	}
	return name
}

// checkCycles follows each new reference, also out through the module's outputs and back in.
func (r rewired) checkCycles(before, after graph) *reason.Reason {
	if !before.has(r.node) {
		return nil // it is new, and so any cycle through it passes through what refers to it
	}
	before.inside = true
	inside := after
	inside.inside = true
	added := without(r.after, r.before)
	for i := 0; i < len(added); i++ {
		switch n := added[i]; {
		case slices.Contains(r.before, n):
		case n.in == r.in && !before.has(n) && after.has(n):
			added = append(added, without(inside.edges(n), added)...)
		case n.in != r.in && after.block(r.node) != nil && after.block(r.node).IsCall(): // an argument may read the call's own output
		case !before.reaches(r.before, n) && after.reaches([]node{n}, r.node) && !before.reaches(r.before, r.node):
			return differs("%s would wait for %s, which waits for it, in a cycle", r.address, n.name(r.in))
		}
	}
	return nil
}

// checkRead compares the managed resources that a data source names itself. It is read only during
// the apply while one of those has changes.
func (r rewired) checkRead(after graph) *reason.Reason {
	if !strings.HasPrefix(r.address, "data.") {
		return nil
	}
	for _, n := range slices.Concat(without(r.before, r.after), without(r.after, r.before)) {
		if b := after.block(n); b != nil && b.Type == "resource" {
			return differs("a change of %s would have another effect on when %s is read", n.address, r.address)
		}
	}
	return nil
}

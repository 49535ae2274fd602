package plan

import (
	"iter"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// frame is a module as one chain of calls reaches it. The module of a fix has a frame with a caller for
// each call in the tree, and so has each of those. A frame below any of them has one caller.
type frame struct {
	module       *config.Module
	callers      []caller
	knowsCallers bool
	children     map[string]*frame // by the address of the call; nil for a module that is not read
	below        *frame            // the frame from which this one was found as a caller
}

type caller struct {
	*frame
	address string // of the call
}

// node is a vertex of the engine's graph. It has no instance key, as the engine's has none.
type node struct {
	in      *frame
	address string // local.x, var.x, output.x, a resource or a module call
	part    string // of a module call: an output of an unread one, or its expansion. "" is all of it
}

// expansion is the part of a call for which everything in it waits: its for_each, count and depends_on.
const expansion = " expansion"

// graph is what waits for what, with or without the edits of a fix.
type graph struct {
	view   *config.View
	edited *config.Module
	// inside keeps to the module and those that it calls.
	inside bool
}

func (g graph) block(n node) *config.Block { return n.in.module.Under(g.edited).Block(n.address) }

func (g graph) has(n node) bool {
	return g.block(n) != nil || n.in.module.Under(g.edited).LocalAt(n.address) != nil
}

func (g graph) callersOf(f *frame) []caller {
	if f.knowsCallers || g.inside {
		return slices.DeleteFunc(slices.Clone(f.callers), func(c caller) bool { return g.inside && c.below != nil })
	}
	f.knowsCallers = true
	calls, _ := g.view.Callers(f.module)
	for _, call := range calls {
		above := &frame{module: call.Module, below: f, children: map[string]*frame{call.Address(): f}}
		isCycle := false
		for at := f; at != nil; at = at.below {
			isCycle = isCycle || at.module == call.Module
		}
		if !isCycle {
			f.callers = append(f.callers, caller{above, call.Address()})
		}
	}
	return f.callers
}

// child is nil for a module that cannot be read, or that calls itself.
func (g graph) child(f *frame, address string) *frame {
	if child, known := f.children[address]; known {
		return child
	}
	var child *frame
	if call := f.module.Block(address); call != nil && g.view.Callee(call) != nil && !f.liesIn(g.view.Callee(call)) {
		child = &frame{module: g.view.Callee(call), callers: []caller{{f, address}}, knowsCallers: true}
	}
	if f.children == nil {
		f.children = map[string]*frame{}
	}
	f.children[address] = child
	return child
}

func (f *frame) liesIn(m *config.Module) bool {
	return f.module == m || len(f.callers) == 1 && f.callers[0].liesIn(m)
}

// named lists the nodes that some expressions refer to.
func (g graph) named(f *frame, expressions ...*config.Node) (nodes []node) {
	for _, expression := range expressions {
		for n := range expression.All() {
			switch ref := n.Ref(); ref.Kind {
			case config.Variable, config.Local, config.Resource:
				nodes = append(nodes, node{in: f, address: ref.Address})
			case config.Call:
				nodes = append(nodes, g.partOfCall(f, ref))
			}
		}
	}
	return nodes
}

// partOfCall is one output for module.m.id and module.m["a"].id, but the whole call for module.m[k].id.
func (g graph) partOfCall(f *frame, ref config.Ref) node {
	whole, steps := node{in: f, address: ref.Address}, ref.Rest
	if g.block(whole).IsRepeated() && len(steps) > 0 {
		steps = steps[1:]
	}
	if len(steps) == 0 {
		return whole
	}
	if child := g.child(f, ref.Address); child != nil {
		return node{in: child, address: "output." + addrs.StepName(steps[0])}
	}
	return node{f, ref.Address, addrs.StepName(steps[0])}
}

func expressionsOf(b *config.Block, names ...string) (expressions []*config.Node) {
	for _, name := range names {
		if a := b.Attr(name); a != nil {
			expressions = append(expressions, a.Root())
		}
	}
	return expressions
}

// repeaters are the expressions of a call's expansion.
func repeaters(call *config.Block) []*config.Node {
	return expressionsOf(call, "for_each", "count", "depends_on")
}

// edges lists what a node waits for directly.
func (g graph) edges(n node) (next []node) {
	for _, c := range g.callersOf(n.in) {
		next = append(next, node{c.frame, c.address, expansion})
	}
	b := g.block(n)
	switch local := n.in.module.Under(g.edited).LocalAt(n.address); {
	case local != nil:
		return append(next, g.named(n.in, local.Root())...)
	case b == nil:
		return next
	case b.Type == "variable":
		for _, c := range g.callersOf(n.in) {
			next = append(next, g.named(c.frame, expressionsOf(g.block(node{in: c.frame, address: c.address}), b.Name())...)...)
		}
		return next
	case n.part == expansion:
		return append(next, g.named(n.in, repeaters(b)...)...)
	case b.IsCall() && n.part == "":
		next = append(next, g.contents(g.child(n.in, n.address))...)
	}
	return append(next, g.named(n.in, refs.Arguments(b)...)...)
}

// contents lists the resources, calls and outputs of a module. A nil frame has none.
func (g graph) contents(f *frame) (nodes []node) {
	if f == nil {
		return nil
	}
	blocks := f.module.Blocks
	if g.edited != nil && g.edited.Dir == f.module.Dir {
		blocks = slices.Concat(blocks, g.edited.Blocks)
	}
	for _, b := range blocks {
		if b.IsResource() || b.IsCall() || b.Type == "output" {
			nodes = append(nodes, node{in: f, address: b.Address()})
		}
	}
	return nodes
}

// maxNodes ends a search in a tree whose calls double at each level.
const maxNodes = 200_000

// awaited yields some nodes and all that they wait for, nearest first. It skips those in seen, and adds the others.
func (g graph) awaited(seen map[node]bool, start ...node) iter.Seq[node] {
	return func(yield func(node) bool) {
		for pending := slices.Clone(start); len(pending) > 0 && len(seen) < maxNodes; pending = pending[1:] {
			if n := pending[0]; !seen[n] {
				if seen[n] = true; !yield(n) {
					return
				}
				pending = append(pending, g.edges(n)...)
			}
		}
	}
}

// reaches reports whether any of some nodes is the target, or waits for it.
func (g graph) reaches(start []node, target node) bool {
	for n := range g.awaited(map[node]bool{}, start...) {
		if n == target {
			return true
		}
	}
	return false
}

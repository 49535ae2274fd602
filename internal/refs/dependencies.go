package refs

import (
	"iter"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// Dependencies yields the references in some expressions, and then those in the locals and blocks
// that they name, nearest first. With a View, a variable leads on to what every caller passes.
func (t Tracer) Dependencies(start ...*config.Node) iter.Seq[*config.Node] {
	return func(yield func(*config.Node) bool) {
		seen := map[*config.Attr]bool{}
		for pending := slices.Clone(start); len(pending) > 0; pending = pending[1:] {
			for n := range pending[0].All() {
				if n.Ref().Kind != config.NoRef && !yield(n) {
					return
				}
				for _, a := range t.named(n) {
					if a != nil && !seen[a] {
						seen[a] = true
						pending = append(pending, a.Root())
					}
				}
			}
		}
	}
}

// named lists the definition of the local, or the arguments of the block, that n refers to.
func (t Tracer) named(n *config.Node) (attrs []*config.Attr) {
	ref := n.Ref()
	if ref.Kind == config.Local {
		return []*config.Attr{n.Module().Local(ref.Name)}
	}
	if ref.Kind == config.Variable && t.View != nil {
		calls, _ := t.View.Callers(n.Module())
		for _, call := range calls {
			attrs = append(attrs, call.Attr(ref.Name))
		}
	}
	if block := n.Target(); block != nil {
		attrs = slices.AppendSeq(attrs, block.AllAttrs())
	}
	return attrs
}

// Arguments lists the expressions of a block and of the blocks in it.
func Arguments(b *config.Block) (roots []*config.Node) {
	for a := range b.AllAttrs() {
		roots = append(roots, a.Root())
	}
	return roots
}

// Dependents lists every reference in a module to some addresses, or to what depends on them.
func Dependents(m *config.Module, addresses ...string) (found []*config.Node) {
	config.Reachable(addresses, func(address string) (next []string) {
		for _, n := range m.References(address) {
			found = append(found, n)
			if top := n.Attr.Block.Top(); n.Attr.IsLocal() || top.IsResource() || top.IsCall() {
				next = append(next, n.Attr.Address())
			}
		}
		return next
	})
	return found
}

// OnlyAwaitedBy finds a managed resource or a module call that some expressions wait for, and that
// others do not. It is nil if there is none. One output of a call is less to wait for than the call.
func (t Tracer) OnlyAwaitedBy(expressions []*config.Node, others ...*config.Node) *config.Node {
	var unshared []*config.Node
	for _, expression := range expressions {
		for n := range expression.All() {
			if n.Target() != nil || n.Ref().Kind == config.Local {
				unshared = append(unshared, n)
			}
		}
	}
	// Nearly always, the others soon name all the same things.
	for n := range (Tracer{}).Dependencies(others...) {
		if unshared = slices.DeleteFunc(unshared, func(own *config.Node) bool { return awaitedBy(own) == awaitedBy(n) }); len(unshared) == 0 {
			return nil
		}
	}
	shared := map[awaited]bool{}
	for n := range t.Dependencies(others...) {
		shared[awaitedBy(n)] = true
	}
	for n := range t.Dependencies(unshared...) {
		isWhollyShared := shared[awaited{module: n.Module(), address: n.Ref().Address}]
		if b := n.Target(); b != nil && (b.IsCall() || b.Type == "resource") && !shared[awaitedBy(n)] && !isWhollyShared {
			return n
		}
	}
	return nil
}

// awaited is what a reference waits for.
type awaited struct {
	module  *config.Module
	address string
	output  string // of a module call, unless it waits for all of it
}

func awaitedBy(n *config.Node) awaited {
	ref := n.Ref()
	a, steps := awaited{module: n.Module(), address: ref.Address}, ref.Rest
	if n.Target().IsRepeated() && len(steps) > 0 {
		steps = steps[1:]
	}
	if ref.Kind == config.Call && len(steps) > 0 {
		a.output = addrs.StepName(steps[0])
	}
	return a
}

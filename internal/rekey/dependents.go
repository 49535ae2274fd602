package rekey

import (
	"slices"

	"tf-fixkeys/internal/config"
)

// dependents lists every reference in a module to some addresses, or to what depends on them.
func dependents(m *config.Module, addresses ...string) []*config.Node {
	var found []*config.Node
	seen := map[string]bool{}
	for i := 0; i < len(addresses); i++ {
		if seen[addresses[i]] {
			continue
		}
		seen[addresses[i]] = true
		for _, n := range m.References(addresses[i]) {
			found = append(found, n)
			if top := n.Attr.Block.Top(); n.Attr.IsLocal() || top.IsResource() || top.IsCall() {
				addresses = append(addresses, n.Attr.Address())
			}
		}
	}
	return found
}

// checkWholeRead says whether module.m["a"].x may get a computed key. It then waits for the whole
// module rather than for one output, which is a cycle if the call also waits for it.
func checkWholeRead(n *config.Node) error {
	call := n.Target()
	if call == nil || !call.IsCall() || len(n.Ref().Rest) < 2 || n.Attr.Block.Top().Type == "output" {
		return nil
	}
	if !slices.ContainsFunc(dependents(n.Module(), n.Attr.Address()), func(d *config.Node) bool { return d.Attr.Block.Top() == call }) {
		return nil
	}
	return refusef("%s reads an output of %s and feeds one of its arguments, so a computed key there would close a dependency cycle; "+
		"re-key it by hand", place(n), call.Address())
}

// checkDeferredReads looks for a data source that the creation of a trigger would put off until
// apply. The plan would then update or replace whatever reads it.
func (j *job) checkDeferredReads(members []member) error {
	var addresses []string
	for _, m := range members {
		addresses = append(addresses, m.block.Address())
	}
	waiting := dependents(j.module, addresses...)
	routes, _ := j.routes()
	for _, route := range routes {
		if len(route) > 0 {
			waiting = append(waiting, dependents(route[0].Module, route[0].Address())...)
		}
	}
	for _, n := range waiting {
		// Waiting for a module includes all that it waits for, and so does a data source's condition.
		b, onModule := n.Attr.Block.Top(), n.Attr.Name == "depends_on" && n.Ref().Kind == config.Call
		if b.Type == "data" && (onModule || b.Nested("lifecycle") != nil) || b.IsCall() && onModule && j.mayRead(b, map[*config.Module]bool{}) {
			return refusef("creating a trigger would put off the data sources that wait for it (%s, at %s:%d) until apply, and the plan would "+
				"change what reads them; pass --on-change update to do without a trigger, or drop that dependency for one apply",
				b.Address(), j.relative(b.File.Path), line(n))
		}
	}
	return nil
}

// mayRead reports whether a call has a data source in it, or cannot be looked into.
func (j *job) mayRead(call *config.Block, seen map[*config.Module]bool) bool {
	callee := j.view.Callee(call)
	if callee == nil || seen[callee] {
		return callee == nil
	}
	seen[callee] = true
	return slices.ContainsFunc(callee.Blocks, func(b *config.Block) bool { return b.Type == "data" || b.IsCall() && j.mayRead(b, seen) })
}

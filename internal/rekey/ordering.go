package rekey

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// checkWholeRead says whether module.m["a"].x may get a computed key. It then waits for the whole
// module rather than for one output, which is a cycle if the call also waits for it.
func checkWholeRead(n *config.Node) *reason.Reason {
	call := n.Target()
	if call == nil || !call.IsCall() || len(n.Ref().Rest) < 2 || n.Attr.Block.Top().Type == "output" {
		return nil
	}
	if !slices.ContainsFunc(refs.Dependents(n.Module(), n.Attr.Address()), func(d *config.Node) bool { return d.Attr.Block.Top() == call }) {
		return nil
	}
	return reason.New(reason.DependencyCycle, "%s reads an output of %s and feeds one of its arguments, so a computed key there would close a dependency cycle",
		reason.At(n), call.Address()).
		Then("re-key it by hand")
}

// checkDeferredReads looks for a data source that the creation of a trigger would defer until
// apply. The plan would then update or replace whatever reads it.
func checkDeferredReads(s subject, ch change, deployments deploy.Deployments) *reason.Reason {
	if len(ch.fix.Triggers) == 0 {
		return nil
	}
	waiting := refs.Dependents(s.Block.Module, ch.addresses()...)
	for _, path := range deployments.Paths {
		if len(path.Calls) > 0 {
			waiting = append(waiting, refs.Dependents(path.Top, path.Calls[0].Address())...)
		}
	}
	for _, n := range waiting {
		// Waiting for a module includes all that it waits for, and so does a data source's condition.
		b, onModule := n.Attr.Block.Top(), n.Attr.Name == "depends_on" && n.Ref().Kind == config.Call
		isDeferredRead := b.Type == "data" && (onModule || b.Nested("lifecycle") != nil)
		if isDeferredRead || b.IsCall() && onModule && mayRead(s.view, b, map[*config.Module]bool{}) {
			return reason.New(reason.TriggerDefersRead, "creating a trigger would defer the data sources that wait for it (%s, at %s) until apply, "+
				"and the plan would change what reads them", b.Address(), reason.AtPath(n)).
				Then("pass --on-change update to do without a trigger, or drop that dependency for one apply")
		}
	}
	return nil
}

// mayRead reports whether a call has a data source in it, or cannot be looked into.
func mayRead(view *config.View, call *config.Block, seen map[*config.Module]bool) bool {
	callee := view.Callee(call)
	if callee == nil || seen[callee] {
		return callee == nil
	}
	seen[callee] = true
	return slices.ContainsFunc(callee.Blocks, func(b *config.Block) bool { return b.Type == "data" || b.IsCall() && mayRead(view, b, seen) })
}

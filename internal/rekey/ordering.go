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
func (p *pairing) checkWholeRead(n *config.Node) *reason.Reason {
	call := n.Target()
	if call == nil || !call.IsCall() || len(n.Ref().Rest) < 2 {
		return nil
	}
	how := "feeds one of that module's arguments"
	dependents := append(refs.Dependents(n.Module(), n.Attr.Address()), n)
	if !isAnyIn(dependents, call) {
		isOutput := func(d *config.Node) bool { return d.Attr.Block.Top().Type == "output" }
		if !slices.ContainsFunc(dependents, isOutput) || !p.isFedBack(call) {
			return nil
		}
		how = "a caller passes the result back to that module's arguments"
	}
	return reason.New(reason.DependencyCycle, "the new key would make a dependency cycle at %s", reason.At(n)).
		With("that line reads an output of %s, and %s", call.Address(), how).
		With("with a computed key, it would wait for the whole module and not for one output").
		Then(editAndAskForMoves)
}

// isFedBack reports whether a call may wait for an output of its own module: it reads a variable, and
// a caller at some level passes it what depends on that module.
func (p *pairing) isFedBack(call *config.Block) bool {
	read := slices.Collect((refs.Tracer{}).Dependencies(refs.Arguments(call)...))
	if !slices.ContainsFunc(read, func(n *config.Node) bool { return n.Ref().Kind == config.Variable }) {
		return false
	}
	return slices.ContainsFunc(p.deployments.Paths, func(path deploy.CallPath) bool {
		return len(path.Calls) > 0 && isAnyIn(refs.Dependents(path.Top, path.Calls[0].Address()), path.Calls[0])
	})
}

func isAnyIn(nodes []*config.Node, b *config.Block) bool {
	return slices.ContainsFunc(nodes, func(n *config.Node) bool { return n.Attr.Block.Top() == b })
}

// checkCallWaits refuses count = length(aws_subnet.this) on a module call. All that is in the module
// waits for the subnets then, and with a loop over the list only what reads them would.
func (e *countedEdit) checkCallWaits(b *config.Block) *reason.Reason {
	count, kept := b.Attr("count").Root(), []*config.Node{e.List}
	if dependsOn := b.Attr("depends_on"); dependsOn != nil {
		kept = append(kept, dependsOn.Root())
	}
	_, _, length := refs.Switch(count)
	if lost := (refs.Tracer{}).OnlyAwaitedBy([]*config.Node{length}, kept...); b.IsCall() && lost != nil {
		return reason.New(reason.DependencyWouldBeLost, "with for_each, %s would no longer wait for %s", b.Address(), lost.Ref().Address).
			With("only its count makes it wait now").
			Then("write count = length(%s), with a depends_on if that order matters", e.List.Text())
	}
	return nil
}

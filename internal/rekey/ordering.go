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
	how := "feeds one of its arguments"
	dependents := append(refs.Dependents(n.Module(), n.Attr.Address()), n)
	if !isAnyIn(dependents, call) {
		isOutput := func(d *config.Node) bool { return d.Attr.Block.Top().Type == "output" }
		if !slices.ContainsFunc(dependents, isOutput) || !p.isFedBack(call) {
			return nil
		}
		how = "a caller feeds this module's outputs back to its arguments"
	}
	return reason.New(reason.DependencyCycle, "%s reads an output of %s and %s, so a computed key there would close a dependency cycle",
		reason.At(n), call.Address(), how).
		Then("re-key it by hand")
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

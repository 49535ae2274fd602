package rekey

import (
	"slices"

	"tf-fixkeys/internal/config"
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

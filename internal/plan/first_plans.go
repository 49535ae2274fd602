package plan

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/reason"
)

// checkFirstPlans looks for a caller that passes apply-time values into the new keys. Symbols do not
// show that: count takes a list of IDs that do not exist yet, and for_each does not.
func (c *Checker) checkFirstPlans(ch *change) *reason.Reason {
	var edited *config.View
	var tops []*config.Module
	for _, path := range c.deployments().Paths {
		if len(path.Calls) == 0 && ch.Inner == nil || slices.Contains(tops, path.Top) {
			continue
		}
		if tops = append(tops, path.Top); edited == nil {
			edited = ch.wholeView(c.view)
		}
		var known map[string]bool
		for _, failure := range flow.New(edited, edited.Module(path.Top.Dir)).Failures() {
			if known == nil {
				known = brokenAddresses(flow.New(c.view, path.Top))
			}
			for _, broken := range failure.Broken {
				if !known[broken.Address] && ch.mayRekey(broken.Block) {
					return reason.New(reason.ElementsUnknown, "the new keys would depend on a value from %s that is not known until apply", reason.AtPath(failure.At.Root())).
						With("that value is %s", failure.Sources[0].Name).
						Then("pass a map whose keys are written in the configuration")
				}
			}
		}
	}
	return nil
}

func brokenAddresses(a *flow.Analysis) map[string]bool {
	addresses := map[string]bool{}
	for _, failure := range a.Failures() {
		for _, broken := range failure.Broken {
			addresses[broken.Address] = true
		}
	}
	return addresses
}

// mayRekey goes by the address alone, since the block is of the edited tree.
func (ch *change) mayRekey(b *config.Block) bool {
	return slices.Contains(ch.Rekeyed, b.Address()) || slices.ContainsFunc(ch.Inner, func(inner Inner) bool { return inner.Block.Address() == b.Address() })
}

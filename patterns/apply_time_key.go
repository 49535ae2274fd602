package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/flow"
)

// ApplyTimeKey finds, among a module's origins, one that gives a broken block apply-time keys. In
// a child module, whose inputs the analysis of its caller does not expose, any variable is suspect.
func ApplyTimeKey(m UnknownKeys, origins []*KeyOrigin, analysis *flow.Analysis, inChild bool) (FragileKey, bool) {
	for _, o := range origins {
		if o.Obstacle != "" || !slices.Contains(o.Blocks, m.Broken[0]) {
			continue
		}
		if o.Key == nil {
			return FragileKey{Site: m.Site, KeyOrigin: o}, true
		}
		key, found := o.match(func(n *config.Node) bool {
			if inChild {
				ref := n.Ref()
				return ref.Kind == config.Variable || ref.Kind == config.LoopValue && n == o.Key.Inner()
			}
			return analysis.ApplyTime(n)
		})
		if found != nil {
			key.Site = m.Site
			return key, true
		}
	}
	return FragileKey{}, false
}

package patterns

import (
	"fmt"
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
)

// Mismatch is an index by keys that the resource's own filter can drop.
type Mismatch struct {
	Site
	Filter string
}

// FindMismatches matches key-mismatch. It stays silent under any condition that might be a guard.
func FindMismatches(solver *keys.Solver, indexes []Index) []Mismatch {
	var matches []Mismatch
	for _, group := range byBinder(indexes) {
		reported := map[string]bool{}
		for _, x := range group {
			if x.isLocal() || reported[x.Address] || afterShortCircuit(x.Node) {
				continue
			}
			rel := solver.Compare(x.question())
			if rel.Subset || rel.FromState || len(rel.Dropped) == 0 {
				continue
			}
			reported[x.Address] = true
			var filters []string
			for _, filter := range rel.Dropped {
				filters = append(filters, excerpt(filter))
			}
			filter := strings.Join(filters, " and ")
			matches = append(matches, Mismatch{Site{
				Rule: KeyMismatch, Severity: edit.Warning, At: x.Node.Span(), Address: x.Node.Attr.Address(),
				Message: fmt.Sprintf("%s is indexed by keys that its own condition, %s, can drop", x.Address, filter),
				Notes:   []string{`the plan fails with "Invalid index" as soon as the condition drops a key`},
			}, filter})
		}
	}
	return matches
}

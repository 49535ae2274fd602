package patterns

import (
	"fmt"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// KeyMismatch finds an index by keys that the resource may not have.
const KeyMismatch Rule = "key-mismatch"

var keyMismatch = Definition{Name: KeyMismatch, Needs: config.ForEach, Find: matcher(findMismatches)}

// Mismatch is an index by keys that the resource's own filter can drop.
type Mismatch struct {
	Site
	Filter string
}

// findMismatches stays silent under any condition that might be a guard.
func findMismatches(a *Analysis) []Mismatch {
	var matches []Mismatch
	for _, group := range byBinder(a.indexes()) {
		reported := map[string]bool{}
		for _, x := range group {
			if x.isLocal() || reported[x.Address] || afterShortCircuit(x.Node) {
				continue
			}
			rel := a.Solver.Compare(x.question())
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

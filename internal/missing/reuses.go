package missing

import (
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// reportReuses gives a finding for each block with an object whose earlier address another has taken.
func reportReuses(roots []*root) (findings []Finding) {
	for _, r := range roots {
		isDone := map[string]bool{}
		for _, w := range r.worlds {
			for _, move := range w.reuses {
				first := move.To.Steps()[0]
				if isDone[first.Name] {
					continue
				}
				isDone[first.Name] = true
				fix := edit.Refuse(reason.New(reason.KeysShifted, "another object now has the old address, so Terraform rejects a move from it").
					Then("give the other object a new address, or correct the moved blocks that lead there"))
				f := newFinding(placeOf(r.module().Block(first.Name), first.Key), first.Name, fix, "the object at %s is now declared at %s", shown(move.From), shown(move.To))
				f.Notes = []string{"the next apply changes or replaces it, to turn it into the object that took its address"}
				findings = append(findings, f)
			}
		}
	}
	return findings
}

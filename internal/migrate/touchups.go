package migrate

import "tf-fixkeys/internal/edit"

// roundsOf lists the edits of a changed file, and then each touchup as a round of its own.
func roundsOf(edits []edit.Edit, c edit.Change) [][]splice {
	rounds := [][]splice{splicesOf(edits)}
	for _, t := range c.Touchups {
		rounds = append(rounds, []splice{{t.At, t.At + t.Removed, t.At, t.At + t.Added}})
	}
	return rounds
}

package missing

import (
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/pairing"
	"tf-fixkeys/internal/plan"
)

// maxTemplates is how many made-up instances of a type each object that goes is tried against.
const maxTemplates = 200

// solveKeys adds the instances that objects which go would be, in new blocks over keys that are not
// known offline. That is how several blocks are folded into one for_each over a data source.
func (w *world) solveKeys(v *pairing.Versions) {
	w.solved = map[addrs.Instance]bool{}
	templates := map[string][]*plan.Object{}
	for _, o := range v.Come {
		if eval.HoldsSymbol(o.Address.Key.Text()) && len(madeUpKeys(w.after, o.Address)) == 1 && len(templates[o.Type]) < maxTemplates {
			templates[o.Type] = append(templates[o.Type], o)
		}
	}
	known, hasArrived := map[string]string{}, map[*plan.Object]bool{}
	solve := func(gone *plan.Object, with map[string]string) {
		for _, template := range templates[gone.Type] {
			solved, values := template.Solve(gone, with)
			if solved == nil || w.after.Declared.Has(solved.Address) {
				continue
			}
			maps.Copy(known, values)
			if solved.Address == w.settled[gone.Address] {
				hasArrived[gone] = true
			} else if !w.solved[solved.Address] {
				w.solved[solved.Address], v.After, v.Come = true, append(v.After, solved), append(v.Come, solved)
			}
		}
	}
	gone := slices.DeleteFunc(slices.Clone(v.Gone), func(o *plan.Object) bool { return templates[o.Type] == nil || madeUpKeys(w.before, o.Address) != nil })
	for _, o := range gone {
		solve(o, nil)
	}
	// A block that has the same keys, and does not show them in its arguments, takes the same values.
	for i := 0; i < len(gone) && len(known) > 0; i++ {
		solve(gone[i], maps.Clone(known))
	}
	v.Gone = slices.DeleteFunc(slices.Clone(v.Gone), func(o *plan.Object) bool { return hasArrived[o] })
}

// isSolved reports whether the statement leads only to keys that solveKeys has guessed.
func (s *statement) isSolved() bool {
	return len(s.pairs) > 0 && !slices.ContainsFunc(s.pairs, func(p *pair) bool { return !p.world.solved[p.To] })
}

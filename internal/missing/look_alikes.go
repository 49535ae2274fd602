package missing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// reportLookAlikes gives one finding for each block of a root that look-alikes come to. It leaves out
// those that a statement for other objects, or for another environment, moves too.
func reportLookAlikes(roots []*root, wanted filter) (findings []Finding) {
	for _, r := range roots {
		covered := moves.NewFollower(nil)
		for _, s := range r.statements {
			covered.Add(moves.Statement{Move: s.Move})
		}
		var order []addrs.Instance
		gone, come := map[string][]string{}, map[string][]string{}
		for _, w := range r.worlds {
			for _, group := range w.lookAlikes {
				left := slices.DeleteFunc(slices.Clone(group.From), func(address addrs.Instance) bool {
					end, _ := covered.Follow(address)
					return w.after.Declared.Has(end)
				})
				if len(left) == 0 || !wanted(r, group.To[0]) {
					continue
				}
				first := group.To[0].Steps()[0]
				if gone[first.Name] == nil {
					order = append(order, first)
				}
				gone[first.Name], come[first.Name] = withAddresses(gone[first.Name], left), withAddresses(come[first.Name], group.To)
			}
		}
		for _, first := range order {
			from, to := listed(gone[first.Name]), listed(come[first.Name])
			fix := edit.Refuse(reason.New(reason.LookAlikes, "their arguments are the same, so tf-fixkeys cannot tell which became which").
				Then("write a moved block for each object that must stay, or add # tf-fixkeys:ignore missing-move if they are meant to be replaced"))
			f := newFinding(placeOf(r.module().Block(first.Name), first.Key), first.Name, fix, "%s may now be %s, and no moved block says so", from, to)
			f.Notes = []string{"the next apply destroys the objects at the old addresses, and creates new ones"}
			findings = append(findings, f)
		}
	}
	return findings
}

func withAddresses(names []string, addresses []addrs.Instance) []string {
	for _, address := range addresses {
		names = append(names, shown(address))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

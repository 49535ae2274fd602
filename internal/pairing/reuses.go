package pairing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/plan"
)

// Reuses finds the objects that are in another block now, while another object takes their address:
// db has become db_old, and a new db has come. It looks only at the types of which some come or move.
func Reuses(v Versions) (reuses []addrs.Move) {
	isAffected := map[string]bool{}
	for _, o := range v.Come {
		isAffected[o.Type] = true
	}
	for _, o := range v.Before {
		isAffected[o.Type] = isAffected[o.Type] || v.Settled(o.Address) != o.Address
	}
	nameOf := func(o *plan.Object) string {
		return shapeOf(o, func(f plan.Fact) bool { return f.IsOwnName() && f.Literal != "" && !f.IsScalar })
	}
	was, is, nameAt := map[string]int{}, map[string][]addrs.Instance{}, map[addrs.Instance]string{}
	before := slices.DeleteFunc(slices.Clone(v.Before), func(o *plan.Object) bool { return !isAffected[o.Type] })
	for _, o := range before {
		was[o.Type+nameOf(o)]++
	}
	for _, o := range v.After {
		if isAffected[o.Type] {
			nameAt[o.Address] = nameOf(o)
			is[o.Type+nameAt[o.Address]] = append(is[o.Type+nameAt[o.Address]], o.Address)
		}
	}
	for _, o := range before {
		name, at := nameOf(o), v.Settled(o.Address)
		if now := is[o.Type+name]; name != "" && nameAt[at] != "" && was[o.Type+name] == 1 && len(now) == 1 && now[0].WithoutKeys() != at.WithoutKeys() {
			reuses = append(reuses, addrs.Move{From: at, To: now[0]})
		}
	}
	return reuses
}

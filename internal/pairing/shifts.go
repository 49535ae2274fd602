package pairing

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// Shifts finds the objects that keep their arguments under another key of the same block, while
// another object takes the key that they had or leaves the one that they get:
//
//	[0] ada  [1] bob  [2] cy
//	[0] ada  [1] cy
//
// No moved block can say that. It gives the instances of the block or the call whose keys shift.
func Shifts(v Versions) (shifts []addrs.Move) {
	before, after := siblings(v.Before, v.Settled), siblings(v.After, func(address addrs.Instance) addrs.Instance { return address })
	seen := map[addrs.Move]bool{}
	for _, o := range v.Before {
		block := v.Settled(o.Address).WithoutKeys()
		if was, is := before[block], after[block]; was[0].Object == o && mayShift(was, is) {
			for _, move := range slices.Concat(shiftsAmong(was, is, v.FromState), companionShifts(was, is, v.Before)) {
				if !seen[move] {
					seen[move], shifts = true, append(shifts, move)
				}
			}
		}
	}
	if v.FromState {
		shifts = append(shifts, recordedCompanions(shifts, v, before, after)...)
	}
	return shifts
}

// siblings groups objects by their address without keys.
func siblings(objects []*plan.Object, settled func(addrs.Instance) addrs.Instance) map[addrs.Block][]*object {
	byBlock := map[addrs.Block][]*object{}
	for _, o := range objects {
		address := settled(o.Address)
		byBlock[address.WithoutKeys()] = append(byBlock[address.WithoutKeys()], &object{Object: o, address: address})
	}
	return byBlock
}

func mayShift(before, after []*object) bool { return len(after) > 0 && len(before)+len(after) > 2 }

func shiftsAmong(before, after []*object, fromState bool) []addrs.Move {
	var compared layout
	if fromState {
		compared = layoutOf(after[0].Object)
	}
	shape := func(o *object) string { return shapeOf(o.Object, compared, !hasIndex(o)) }
	return shiftsBy(shape, before, after)
}

func shiftsBy(shape func(*object) string, before, after []*object) (shifts []addrs.Move) {
	was, is := shapes(before, shape), shapes(after, shape)
	for _, o := range before {
		shape := was.at[o.address]
		if shape == "" || len(was.holders[shape]) != 1 || len(is.holders[shape]) != 1 || is.holders[shape][0] == o.address {
			continue
		}
		now := is.holders[shape][0]
		_, keyIsTaken := is.at[o.address]
		_, keyWasTaken := was.at[now]
		if move, ok := shiftedStep(o.address, now); ok && (keyIsTaken || keyWasTaken) {
			shifts = append(shifts, move)
		}
	}
	return shifts
}

// shiftedStep is false unless the addresses differ at just one step, in keys that are known.
func shiftedStep(from, to addrs.Instance) (addrs.Move, bool) {
	a, b := from.Steps(), to.Steps()
	i := 0
	for a[i] == b[i] {
		i++
	}
	isKnown := !eval.HoldsSymbol(a[i].Key.Text() + b[i].Key.Text())
	return addrs.Move{From: a[i], To: b[i]}, isKnown && from.Below(b[i], i+1) == to
}

type shapeIndex struct {
	at      map[addrs.Instance]string
	holders map[string][]addrs.Instance
}

func shapes(objects []*object, shape func(*object) string) shapeIndex {
	index := shapeIndex{map[addrs.Instance]string{}, map[string][]addrs.Instance{}}
	for _, o := range objects {
		own := shape(o)
		index.at[o.address], index.holders[own] = own, append(index.holders[own], o.address)
	}
	return index
}

// shapeOf is an object's arguments without what they read, which shifts with them. Under keys that are
// names, only its identity counts: { blue = 100, green = 0 } may well become { blue = 0, green = 100 }.
func shapeOf(o *plan.Object, compared layout, onlyIdentity bool) string {
	var lines []string
	for _, f := range o.Facts() {
		if compared.has(f) && (!onlyIdentity || f.Role != plan.Setting && !f.IsScalar) {
			lines = append(lines, f.Path+"="+f.Text)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\x00")
}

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
			for _, move := range shiftsAmong(was, is, v.FromState) {
				if !seen[move] {
					seen[move], shifts = true, append(shifts, move)
				}
			}
		}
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

// mayShift spares most blocks the evaluation of their arguments. Their keys are the same, and hold no position.
func mayShift(before, after []*object) bool {
	if len(after) == 0 || len(before)+len(after) < 3 {
		return false
	}
	hasPosition := func(o *object) bool { return strings.ContainsAny(keysOf(o.address), "123456789") }
	return slices.ContainsFunc(before, hasPosition) || !slices.EqualFunc(before, after, func(a, b *object) bool { return a.address == b.address })
}

func shiftsAmong(before, after []*object, fromState bool) (shifts []addrs.Move) {
	var compared map[string]bool
	if fromState {
		var objects []*plan.Object
		for _, o := range after {
			objects = append(objects, o.Object)
		}
		compared = slotsSetByAll(objects)[after[0].Type]
	}
	was, is := shapes(before, compared), shapes(after, compared)
	for _, o := range before {
		shape := was.at[o.address]
		if len(was.holders[shape]) != 1 || len(is.holders[shape]) != 1 || is.holders[shape][0] == o.address {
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

// shapeIndex has the arguments of some objects without what they read, which shifts with them.
type shapeIndex struct {
	at      map[addrs.Instance]string
	holders map[string][]addrs.Instance
}

// shapes takes only some slots, or all if that is nil.
func shapes(objects []*object, slots map[string]bool) shapeIndex {
	index := shapeIndex{map[addrs.Instance]string{}, map[string][]addrs.Instance{}}
	for _, o := range objects {
		var lines []string
		for _, f := range o.Facts() {
			if slots == nil || slots[f.Slot] {
				lines = append(lines, f.Path+"="+f.Text)
			}
		}
		slices.Sort(lines)
		shape := strings.Join(lines, "\x00")
		index.at[o.address], index.holders[shape] = shape, append(index.holders[shape], o.address)
	}
	return index
}

package pairing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/plan"
)

// companionShifts is for objects that do not differ, such as a token for each user. They shift with the
// elements of their list if another block tells those apart.
func companionShifts(before, after []*object, all []*plan.Object) []addrs.Move {
	if !areAlike(slices.Concat(before, after)) {
		return nil
	}
	first := before[0].counted()
	hasOwner := slices.ContainsFunc(all, func(o *plan.Object) bool {
		other := &object{Object: o, address: o.Address}
		picks := func(f plan.Fact) bool { return f.Varies || !o.Address.Key.IsIndex() && !f.IsScalar }
		return other.address.WithoutKeys() != before[0].Address.WithoutKeys() && other.counted() == first && slices.ContainsFunc(o.Facts(), picks)
	})
	if !hasOwner {
		return nil
	}
	return shiftsBy(func(o *object) string { return o.counted().in.String() + o.counted().element }, before, after)
}

// recordedCompanions is companionShifts for a state, which does not record the elements. Objects with
// no arguments shift as the others do that are now made from the same element.
func recordedCompanions(shifts []addrs.Move, v Versions, before, after map[addrs.Block][]*object) (more []addrs.Move) {
	oldIndex, oldAt := map[oldKey]addrs.Key{}, map[addrs.Instance]addrs.Key{}
	for _, move := range shifts {
		oldAt[move.To] = move.From.Key
	}
	for _, o := range v.After {
		now := &object{Object: o, address: o.Address}
		if old, hasShifted := oldAt[now.countedStep()]; hasShifted {
			oldIndex[now.counted()] = old
		}
	}
	for _, o := range v.After {
		now, block := &object{Object: o, address: o.Address}, o.Address.WithoutKeys()
		if old, hasShifted := oldIndex[now.counted()]; hasShifted && len(before[block]) > 0 && areAlike(after[block]) {
			more = append(more, addrs.Move{From: now.countedStep().Block.Instance(old), To: now.countedStep()})
		}
	}
	return more
}

// areAlike reports whether some objects have an index, and no argument of their own.
func areAlike(objects []*object) bool {
	first := shapeOf(objects[0].Object, layout{}, false)
	return !slices.ContainsFunc(objects, func(o *object) bool {
		return !hasIndex(o) || shapeOf(o.Object, layout{}, false) != first || slices.ContainsFunc(o.Facts(), func(f plan.Fact) bool { return f.Varies && f.Reads == nil })
	})
}

// countedStep is the last step of an object's address that has an index, or the zero instance.
func (o *object) countedStep() addrs.Instance {
	for _, step := range slices.Backward(o.address.Steps()) {
		if step.Key.IsIndex() {
			return step
		}
	}
	return addrs.Instance{}
}

func (o *object) counted() oldKey { return o.oldKeys(o.countedStep())[0] }

func hasIndex(o *object) bool { return o.countedStep().Key.IsIndex() }

package pairing

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// Shifts finds the objects that keep their identity under another key of the same block, while
// another object takes the key that they had or leaves the one that they get:
//
//	[0] ada  [1] bob  [2] cy
//	[0] ada  [1] cy
//
// No moved block can say that. It gives the instances of the block or the call whose keys shift.
func Shifts(v Versions) (shifts []addrs.Move) {
	all := seriesOf(v)
	// Objects that do not differ, such as a token for each user, shift as the others of their element do.
	oldIndex, seen := map[oldKey]addrs.Key{}, map[addrs.Move]bool{}
	add := func(s *series, from addrs.Key, now *object) {
		step := s.step(now)
		if move := (addrs.Move{From: step.Instance(from), To: step}); !seen[move] {
			seen[move], shifts = true, append(shifts, move)
		}
	}
	mayDiffer := func(o *object) bool { return v.mayDiffer(o.Object) }
	for _, s := range all {
		if !slices.ContainsFunc(s.before, mayDiffer) && !slices.ContainsFunc(s.after, mayDiffer) {
			continue
		}
		for _, found := range s.shifts(v) {
			if add(s, found.from, found.now); found.from.IsIndex() {
				oldIndex[found.now.oldKeys(s.step(found.now))[0]] = found.from
			}
		}
	}
	for _, s := range all {
		if len(oldIndex) == 0 || !s.isCounted() || !s.isUniform() {
			continue
		}
		for _, now := range s.after {
			if from, hasShifted := oldIndex[now.oldKeys(s.step(now))[0]]; hasShifted {
				add(s, from, now)
			}
		}
	}
	return shifts
}

// series is the objects whose addresses differ only in the key of one step.
type series struct {
	depth         int
	before, after []*object
}

func (s *series) step(o *object) addrs.Instance { return o.address.Steps()[s.depth] }

func seriesOf(v Versions) (all []*series) {
	byAddress := map[addrs.Instance]*series{}
	for i, o := range slices.Concat(v.Before, v.After) {
		own := &object{Object: o, address: o.Address, isEarlier: i < len(v.Before)}
		if own.isEarlier {
			own.address = v.Settled(o.Address)
		}
		for depth, step := range own.address.Steps() {
			if step.Key == addrs.NoKey || step.Key == addrs.ComputedKey || eval.HoldsSymbol(step.Key.Text()) {
				continue
			}
			pattern := own.address.Below(step.Instance(addrs.ComputedKey), depth+1)
			if byAddress[pattern] == nil {
				byAddress[pattern] = &series{depth: depth}
				all = append(all, byAddress[pattern])
			}
			if s := byAddress[pattern]; own.isEarlier {
				s.before = append(s.before, own)
			} else {
				s.after = append(s.after, own)
			}
		}
	}
	return slices.DeleteFunc(all, func(s *series) bool {
		return len(s.before) == 0 || len(s.after) == 0 || len(s.before)+len(s.after) == 2
	})
}

func (s *series) isCounted() bool {
	return s.step(s.before[0]).Key.IsIndex() && s.step(s.after[0]).Key.IsIndex()
}

// isUniform reports whether the present objects have no argument of their own.
func (s *series) isUniform() bool {
	first := shapeOf(s.after[0].Object, anyFact)
	return !slices.ContainsFunc(s.after, func(o *object) bool {
		return shapeOf(o.Object, anyFact) != first || slices.ContainsFunc(o.Facts(), func(f plan.Fact) bool { return f.Varies && f.Reads == nil })
	})
}

// shift is the key that a present object had.
type shift struct {
	from addrs.Key
	now  *object
}

// shifts goes by the identity of the objects: sizes = ["small", "large"] may well be meant to change
// places. Only where a list has grown or shrunk do the other arguments count, and then the elements.
func (s *series) shifts(v Versions) []shift {
	var compared layout
	if v.FromState {
		compared = layoutOf(s.after[0].Object)
	}
	byRole := func(least plan.Role) []shift {
		identifies := func(f plan.Fact) bool { return compared.has(f) && !f.IsScalar && f.Role >= least }
		return s.shiftsBy(func(o *object) string { return shapeOf(o.Object, identifies) })
	}
	found := byRole(plan.Identity)
	if found == nil && s.isCounted() {
		found = byRole(plan.Label)
	}
	if found != nil || !s.isCounted() || len(s.before) == len(s.after) {
		return found
	}
	if found = s.shiftsBy(func(o *object) string { return shapeOf(o.Object, compared.has) }); found != nil || !s.isUniform() {
		return found
	}
	found = s.shiftsBy(func(o *object) string { return o.element(s.step(o).Key).Whole })
	isRead := func(reader *plan.Object) bool {
		return slices.ContainsFunc(reader.Facts(), func(f plan.Fact) bool { return slices.Contains(f.Reads, found[0].now.address) })
	}
	if found == nil || !slices.ContainsFunc(v.After, isRead) {
		return nil
	}
	return found
}

func (s *series) shiftsBy(shape func(*object) string) (found []shift) {
	index := func(objects []*object) (map[string][]*object, map[addrs.Instance]bool) {
		holders, has := map[string][]*object{}, map[addrs.Instance]bool{}
		for _, o := range objects {
			own := shape(o)
			holders[own], has[o.address] = append(holders[own], o), true
		}
		return holders, has
	}
	was, wasThere := index(s.before)
	is, isThere := index(s.after)
	for _, o := range s.before {
		own := shape(o)
		if own == "" || len(was[own]) != 1 || len(is[own]) != 1 {
			continue
		}
		if now := is[own][0]; now.address != o.address && (isThere[o.address] || wasThere[now.address]) {
			found = append(found, shift{s.step(o).Key, now})
		}
	}
	return found
}

func anyFact(plan.Fact) bool { return true }

// shapeOf is some of an object's facts without what they read, which shifts with them.
func shapeOf(o *plan.Object, counts func(plan.Fact) bool) string {
	var lines []string
	for _, f := range o.Facts() {
		if counts(f) {
			lines = append(lines, f.Path+"="+f.Text)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\x00")
}

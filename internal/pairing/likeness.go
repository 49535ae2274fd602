package pairing

import (
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/plan"
)

// likeness is how two objects of one type compare.
type likeness struct {
	weights
	arguments []string // that differ

	isReplaced           bool // it would be replaced even if it moved
	hasOtherIdentity     bool
	mayHaveOtherIdentity bool // that depends on a value which is not known offline
	isRenamed            bool // its name has changed as its key has
}

type weights struct {
	common  float64 // of the facts that both have
	telling float64 // the same, but less for a fact that other objects have too
	changed float64
}

// maxArgumentWeight keeps a long policy from outweighing all other arguments.
const maxArgumentWeight = 4

func weightOf(f plan.Fact) float64 {
	switch {
	case f.IsScalar || f.Text == "":
		return 0.5
	case f.Role == plan.Identity || f.Role == plan.Replaces:
		return 3
	case f.Role == plan.Label:
		return 2
	case f.Argument() == "tags" || f.Argument() == "labels":
		return 0.25
	}
	return 1
}

func (p *pairer) compare(gone, come *object) (l likeness) {
	var compared layout
	if p.FromState {
		compared = layoutOf(come.Object)
	}
	before, after := bySlot(gone, compared), bySlot(come, compared)
	slots := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(slots)
	byArgument, order := map[string]*weights{}, []string(nil)
	for _, slot := range slices.Compact(slots) {
		argument := plan.Fact{Slot: slot}.Argument()
		if byArgument[argument] == nil {
			byArgument[argument], order = &weights{}, append(order, argument)
		}
		if !p.compareSlot(&l, byArgument[argument], side{gone, before[slot]}, side{come, after[slot]}) && !slices.Contains(l.arguments, argument) {
			l.arguments = append(l.arguments, argument)
		}
	}
	l.isReplaced = l.isReplaced || p.FromState && contradicts(gone, come)
	for _, argument := range order {
		w := byArgument[argument]
		scale := min(1, maxArgumentWeight/(w.common+w.changed))
		l.common, l.telling, l.changed = l.common+w.common*scale, l.telling+w.telling*scale, l.changed+w.changed*scale
	}
	return l
}

func bySlot(o *object, compared layout) map[string][]plan.Fact {
	facts := map[string][]plan.Fact{}
	for _, f := range o.Facts() {
		if compared.has(f) {
			facts[f.Slot] = append(facts[f.Slot], f)
		}
	}
	return facts
}

// side is the facts that one object has in one slot.
type side struct {
	*object
	facts []plan.Fact
}

// compareSlot adds to the weights, and reports whether the slot is the same, in the same order.
func (p *pairer) compareSlot(l *likeness, w *weights, before, after side) (isSame bool) {
	unmatched, placed := map[string][]plan.Fact{}, map[string]int{}
	for _, f := range after.facts {
		value := p.value(after.object, f)
		unmatched[value] = append(unmatched[value], f)
		placed[f.Path+value]++
	}
	var dropped []plan.Fact
	share := 1 / float64(max(len(before.facts), len(after.facts)))
	isSame = len(before.facts) == len(after.facts)
	for _, f := range before.facts {
		value := p.value(before.object, f)
		if placed[f.Path+value]--; placed[f.Path+value] < 0 {
			isSame = false
		}
		if len(unmatched[value]) == 0 {
			dropped = append(dropped, f)
			continue
		}
		if isTelling(before.object, after.object, unmatched[value][0]) && !p.readsUnpaired(f) {
			w.telling += share * weightOf(f) / float64(max(1, p.holders[before.Type][asHeld(f)]))
		}
		w.common, unmatched[value] = w.common+share*weightOf(f), unmatched[value][1:]
	}
	var added []plan.Fact
	for _, f := range after.facts {
		value := p.value(after.object, f)
		added, unmatched[value] = append(added, unmatched[value]...), nil
	}
	longer := dropped
	if len(added) > len(dropped) {
		longer = added
	}
	for i := range longer {
		if i < len(dropped) && i < len(added) {
			l.noteChange(w, share, change{before.object, after.object, dropped[i], added[i]})
			continue
		}
		f := longer[i]
		l.isReplaced = l.isReplaced || f.Role == plan.Replaces && !namesRegion(f, after.object)
		w.changed += share * min(weightOf(f), 1) / 2
	}
	return isSame
}

// readsUnpaired reports whether an earlier fact reads an object that only looks like the one that is read now.
func (p *pairer) readsUnpaired(f plan.Fact) bool {
	return slices.ContainsFunc(f.Reads, func(address addrs.Instance) bool { return p.earlier[address] != nil && p.earlier[address].isFree })
}

// maxElementTexts bounds the search for an element's texts in a fact.
const maxElementTexts = 64

// isTelling is false for a fact that two instances of one block have in common just because of that.
// It must then come from the instance's own element.
func isTelling(gone, come *object, f plan.Fact) bool {
	if gone.address.WithoutKeys() != come.address.WithoutKeys() {
		return true
	}
	if gone.address.Module == come.address.Module {
		return f.Varies
	}
	for _, element := range come.Elements {
		texts := element().Texts
		isIn := func(text string) bool { return text == f.Text || len(text) > 2 && strings.Contains(f.Text, text) }
		if !slices.Contains(gone.address.Steps(), stepWith(come.address, element().Key)) && slices.ContainsFunc(texts[:min(len(texts), maxElementTexts)], isIn) {
			return true
		}
	}
	return false
}

func stepWith(address addrs.Instance, key addrs.Key) addrs.Instance {
	steps := address.Steps()
	return steps[max(0, slices.IndexFunc(steps, func(step addrs.Instance) bool { return step.Key == key }))]
}

package verify

import (
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
)

// comparison collects how two plans differ.
type comparison struct {
	differences []string
	notes       []string            // pending changes that are no longer needed, which harms nothing
	spared      map[addrs.Block]int // by block: objects that were to be deleted and now stay as they are
}

func compare(before, after *plan, triggers []string) (Status, []string) {
	c := comparison{spared: map[addrs.Block]int{}}
	c.objects(before.changes, after.changes)
	c.newcomers(newcomers(before, triggers), newcomers(after, triggers))
	for _, name := range names(before.outputs, after.outputs) {
		if before.outputs[name] != after.outputs[name] {
			c.differences = append(c.differences, "output."+name+": changes")
		}
	}
	slices.Sort(c.differences)
	slices.Sort(c.notes)
	if len(c.differences) > 0 {
		return Differs, append(c.differences, c.notes...)
	}
	return Same, c.notes
}

// objects pairs what exists by its address in state, which also sees through moves that were already pending.
func (c *comparison) objects(before, after []change) {
	pending := map[string]change{}
	for _, was := range before {
		if was.object != "" && was.action != noOp {
			pending[was.object] = was
		}
	}
	for _, now := range after {
		was, wasPending := pending[now.object]
		switch {
		case now.object == "", now.action == noOp && !wasPending:
		case now.action == noOp:
			c.notes = append(c.notes, was.String()+" is no longer pending")
			if was.action == "delete" {
				c.spared[was.block]++
			}
		case now.action != was.action:
			c.differences = append(c.differences, now.String())
		case !maps.Equal(was.values, now.values):
			c.differences = append(c.differences, otherValues(was, now))
		}
	}
}

// newcomers is the instances to be created or imported, our triggers aside.
func newcomers(p *plan, triggers []string) []change {
	return slices.DeleteFunc(slices.Clone(p.changes), func(c change) bool {
		return c.object != "" || c.action == create && slices.Contains(triggers, c.resource)
	})
}

// newcomers pairs what does not exist yet. No move ties its old key to its new one,
// so an instance at a new address is paired with one of its block that had the same values.
func (c *comparison) newcomers(before, after []change) {
	before, after = unpaired(before, after, func(x change) sum { return hash(x.address, x.action, x.values) })
	before, after = unpaired(before, after, func(x change) sum { return hash(x.block, x.action, x.values) })
	left := map[string]change{}
	for _, was := range before {
		left[was.address] = was
	}
	for _, now := range after {
		if was := left[now.address]; was.action == now.action {
			c.differences = append(c.differences, otherValues(was, now))
			delete(left, now.address)
		} else {
			c.differences = append(c.differences, now.String())
		}
	}
	for _, address := range names(left, nil) {
		was, list := left[address], &c.differences
		// A create may go when the object that it stood in for stays. Otherwise an instance is lost.
		if c.spared[was.block] > 0 {
			c.spared[was.block]--
			list = &c.notes
		}
		*list = append(*list, was.String()+" is no longer pending")
	}
}

// unpaired cancels changes with equal keys one for one, and returns the rest.
func unpaired(a, b []change, key func(change) sum) (onlyA, onlyB []change) {
	waiting := map[sum][]change{}
	for _, x := range a {
		k := key(x)
		waiting[k] = append(waiting[k], x)
	}
	for _, x := range b {
		if k := key(x); len(waiting[k]) > 0 {
			waiting[k] = waiting[k][1:]
		} else {
			onlyB = append(onlyB, x)
		}
	}
	for _, rest := range waiting {
		onlyA = append(onlyA, rest...)
	}
	slices.SortFunc(onlyA, func(x, y change) int { return strings.Compare(x.address, y.address) })
	return onlyA, onlyB
}

func otherValues(was, now change) string {
	attrs := slices.DeleteFunc(names(was.values, now.values), func(name string) bool { return was.values[name] == now.values[name] })
	return now.address + ": the pending " + now.action + " has other values (" + strings.Join(attrs, ", ") + ")"
}

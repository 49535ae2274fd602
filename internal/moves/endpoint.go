package moves

import (
	"slices"

	"tf-fixkeys/internal/addrs"
)

// anyKey stands for every instance of a block.
var anyKey = addrs.ComputedKey

type step struct {
	name string
	key  addrs.Key
}

// endpoint is one side of a moved block, as a path from the root. A block that is written in a module
// holds for all its instances: in module.app, queue[0] is module.app[any].queue[0].
type endpoint struct {
	steps  []step
	whole  bool // it names a block with all its instances
	isCall bool
}

// link is a statement with both its sides worked out.
type link struct {
	Statement
	from, to endpoint
	depth    int // of the module that it is written in
}

func newLink(s Statement) link {
	var home []step
	for _, call := range s.In.Calls() {
		home = append(home, step{call.Name, anyKey})
	}
	whole := s.From.Key == addrs.NoKey && s.To.Key == addrs.NoKey
	side := func(address addrs.Instance) endpoint {
		steps := slices.Clone(home)
		for _, part := range append(address.Module.Calls(), address) {
			steps = append(steps, step{part.Name, part.Key})
		}
		if whole {
			steps[len(steps)-1].key = anyKey
		}
		return endpoint{steps, whole, address.IsCall()}
	}
	return link{s, side(s.From), side(s.To), len(home)}
}

// startsWith reports whether some instance could have both e's path and, at its start, the other.
func (e endpoint) startsWith(other endpoint) bool {
	return len(other.steps) <= len(e.steps) && slices.EqualFunc(e.steps[:len(other.steps)], other.steps, func(a, b step) bool {
		return a.name == b.name && (a.key == b.key || a.key == anyKey || b.key == anyKey)
	})
}

func (e endpoint) matches(other endpoint) bool {
	return len(e.steps) == len(other.steps) && e.startsWith(other)
}

// continues reports whether a move from e takes on what a move to the other has brought.
func (e endpoint) continues(other endpoint) bool {
	return e.matches(other) && (e.isCall || e.whole == other.whole)
}

// within reports whether e is in a module instance, or is one instance of a whole block.
func (e endpoint) within(other endpoint) bool {
	return e.startsWith(other) && (len(e.steps) > len(other.steps) || other.whole && !e.whole)
}

// in gives the module that e is written in the keys of one of its instances.
func (e endpoint) in(instance []step) endpoint {
	e.steps = slices.Concat(instance, e.steps[len(instance):])
	return e
}

// changesOnlyKeys recognises module.app[0] → module.app["web"].
func (l link) changesOnlyKeys() bool {
	return l.from.isCall && !l.from.whole && l.From.WithoutKeys() == l.To.WithoutKeys()
}

// endpoints finds links by the paths of their sides, so that thousands need not be compared pair by pair.
type endpoints struct {
	links []int // that have a side which ends here
	next  map[string]map[addrs.Key]*endpoints
}

func (t *endpoints) add(path []step, link int) {
	for _, s := range path {
		if t.next == nil {
			t.next = map[string]map[addrs.Key]*endpoints{}
		}
		if t.next[s.name] == nil {
			t.next[s.name] = map[addrs.Key]*endpoints{}
		}
		if t.next[s.name][s.key] == nil {
			t.next[s.name][s.key] = &endpoints{}
		}
		t = t.next[s.name][s.key]
	}
	t.links = append(t.links, link)
}

// along lists the links with a side that a path starts with.
func (t *endpoints) along(path []step) []int {
	if t == nil {
		return nil
	}
	found := slices.Clone(t.links)
	if len(path) == 0 {
		return found
	}
	byKey := t.next[path[0].name]
	if path[0].key != anyKey {
		return slices.Concat(found, byKey[path[0].key].along(path[1:]), byKey[anyKey].along(path[1:]))
	}
	for _, child := range byKey {
		found = append(found, child.along(path[1:])...)
	}
	return found
}

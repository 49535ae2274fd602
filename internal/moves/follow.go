package moves

import (
	"slices"

	"tf-fixkeys/internal/addrs"
)

// Follower takes addresses through the moved blocks of a root and of the modules under it.
type Follower struct {
	links    []link
	from, to endpoints
}

// NewFollower takes the statements of a module once for each call path.
func NewFollower(statements []Statement) *Follower {
	f := &Follower{}
	for _, s := range statements {
		f.Add(s)
	}
	return f
}

// Add adds a statement.
func (f *Follower) Add(s Statement) {
	l := newLink(s)
	f.from.add(l.from.steps, len(f.links))
	f.to.add(l.to.steps, len(f.links))
	f.links = append(f.links, l)
}

func stepsOf(address addrs.Instance) (steps []step) {
	for _, part := range address.Steps() {
		steps = append(steps, step{part.Name, part.Key})
	}
	return steps
}

func addressOf(steps []step) (address addrs.Instance) {
	module := addrs.Root
	for _, s := range steps {
		address = module.Block(s.name).Instance(s.key)
		module = address.Child()
	}
	return address
}

// Follow gives the address at which an instance ends, and the statements that take it there. As in
// the engine, each applies once, and what lies in a block is moved before the block is.
func (f *Follower) Follow(address addrs.Instance) (end addrs.Instance, used []Statement) {
	if len(f.links) == 0 {
		return address, nil
	}
	var done []int
	for path := stepsOf(address); ; {
		next := -1
		for _, i := range f.from.along(path) {
			if !slices.Contains(done, i) && f.links[i].from.selects(path) && (next < 0 || f.links[i].from.within(f.links[next].from)) {
				next = i
			}
		}
		if next < 0 {
			return addressOf(path), used
		}
		l := f.links[next]
		path, done, used = l.carry(l.from, l.to, path), append(done, next), append(used, l.Statement)
	}
}

// selects is false for a path with a key that is not known, where the endpoint names one.
func (e endpoint) selects(path []step) bool {
	return slices.EqualFunc(e.steps, path[:len(e.steps)], func(a, b step) bool { return a.key == b.key || a.key == anyKey })
}

// carry puts one side of the link in the place of the other, at the start of a path.
func (l link) carry(old, now endpoint, path []step) []step {
	carried := slices.Concat(path[:l.depth], now.steps[l.depth:], path[len(old.steps):])
	if old.whole {
		carried[len(now.steps)-1].key = path[len(old.steps)-1].key
	}
	return carried
}

// Names reports whether a side of a statement is a block, or an instance of it. The engine then
// implies no move between no key and [0].
func (f *Follower) Names(block addrs.Block) bool {
	path := stepsOf(block.Instance(anyKey))
	return slices.ContainsFunc(f.from.along(path), func(i int) bool { return len(f.links[i].from.steps) == len(path) }) ||
		slices.ContainsFunc(f.to.along(path), func(i int) bool { return len(f.links[i].to.steps) == len(path) })
}

// Start gives the destination for a new move. No two statements may have the same one, so if a chain
// of them ends there, it is the start of that chain.
func (f *Follower) Start(move addrs.Move) (to addrs.Instance, chain []Statement) {
	to = move.To
	for len(chain) < maxChain {
		end := newLink(Statement{Move: addrs.Move{From: move.From, To: to}}).to
		found := f.to.along(end.steps)
		i := slices.IndexFunc(found, func(i int) bool {
			other := f.links[i].to
			return len(other.steps) == len(end.steps) && other.whole == end.whole && other.selects(end.steps)
		})
		if i < 0 || slices.Contains(chain, f.links[found[i]].Statement) {
			break
		}
		l := f.links[found[i]]
		path := l.carry(l.to, l.from, stepsOf(to))
		to, chain = addressOf(path), append(chain, l.Statement)
	}
	return to, chain
}

// Package moves works out the moved blocks that take instances from old keys to new ones, given
// those that exist already. It reads no file and evaluates nothing.
package moves

import "tf-fixkeys/internal/addrs"

// maxChain ends a cycle of moved blocks, which the engine rejects.
const maxChain = 10_000

// Existing is the moved blocks of one module, with addresses as that module writes them.
type Existing struct {
	next, previous map[addrs.Instance]addrs.Instance
	destinations   map[addrs.Block]bool
	named          map[addrs.Block][]addrs.Key // on either side, by the block's address without keys
}

// Index reads a module's moved blocks.
func Index(blocks []addrs.Move) *Existing {
	e := &Existing{
		next: map[addrs.Instance]addrs.Instance{}, previous: map[addrs.Instance]addrs.Instance{},
		destinations: map[addrs.Block]bool{}, named: map[addrs.Block][]addrs.Key{},
	}
	for _, move := range blocks {
		e.next[move.From], e.previous[move.To], e.destinations[move.To.Block] = move.To, move.From, true
		for _, side := range []addrs.Instance{move.From, move.To} {
			bare := side.WithoutKeys()
			e.named[bare] = append(e.named[bare], side.Key)
		}
	}
	return e
}

// LeadsTo reports whether a move ends in the block of a name, or in an instance of it.
func (e *Existing) LeadsTo(name string) bool { return e.destinations[addrs.Root.Block(name)] }

// History is the existing moves that concern one block in one instance of a module.
type History struct {
	block  addrs.Block
	levels []level
}

// level is the block's own module, or one above it.
type level struct {
	*Existing
	block addrs.Block // as that module writes it
}

// Of takes the moved blocks of the root, and then of each module on the way down to the block's own.
func Of(block addrs.Block, modules []*Existing) History {
	h := History{block: block}
	for depth, existing := range modules {
		h.levels = append(h.levels, level{existing, block.From(depth)})
	}
	return h
}

// Addresses lists where state may have the block: its address, and those from which its own
// module moves the whole of it.
func (h History) Addresses() []addrs.Block {
	own, found := h.levels[len(h.levels)-1], []addrs.Block{h.block}
	former, moved := own.previous[own.block.Instance(addrs.NoKey)]
	for moved && former.Key == addrs.NoKey && len(found) < maxChain {
		found = append(found, former.Under(h.block.Module))
		former, moved = own.previous[former]
	}
	return found
}

// Settle follows a key through the existing moves. It is false if they take it out of the block.
func (h History) Settle(key addrs.Key) (addrs.Key, bool) {
	return h.follow(key, func(e *Existing) map[addrs.Instance]addrs.Instance { return e.next })
}

// LeadsTo reports whether an existing move ends in a key.
func (h History) LeadsTo(key addrs.Key) bool {
	first, _ := h.start(key)
	return first != key
}

// start is the first key of the existing chain of moves that ends in a key. It is false if the
// chain starts anywhere but at an instance of the block.
func (h History) start(key addrs.Key) (addrs.Key, bool) {
	first, inside := h.follow(key, func(e *Existing) map[addrs.Instance]addrs.Instance { return e.previous })
	return first, inside && first != addrs.NoKey
}

func (h History) follow(key addrs.Key, direction func(*Existing) map[addrs.Instance]addrs.Instance) (addrs.Key, bool) {
chain:
	for range maxChain {
		for _, l := range h.levels {
			other, moved := direction(l.Existing)[l.block.Instance(key)]
			if moved && other.Block != l.block {
				return key, false
			}
			if moved {
				key = other.Key
				continue chain
			}
		}
		return key, true
	}
	return key, false
}

// stays reports whether no existing move takes an instance away from a key.
func (h History) stays(key addrs.Key) bool {
	end, inside := h.Settle(key)
	return inside && end == key
}

package moves

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/reason"
)

const (
	removeWhenApplied = "remove that moved block once it is applied everywhere"
	conflictSummary   = "the environments conflict: they need different moves, and share their moved blocks"
)

// Pair is the old and the new key of one instance.
type Pair struct{ Old, New addrs.Key }

// Renaming is what becomes of a block's keys in one environment.
type Renaming struct {
	Where string      // names the environment in a message
	Pairs []Pair      // Old is NoKey for an instance that is not deployed yet
	Keys  []addrs.Key // all that the block has afterwards. A filter may drop some pairs, and a merge may add keys
}

// Moves lists what a plan of that environment moves.
func (r Renaming) Moves(block addrs.Block) (moves []addrs.Move) {
	for _, p := range r.kept() {
		if p.Old != p.New {
			moves = append(moves, addrs.Move{From: block.Instance(p.Old), To: block.Instance(p.New)})
		}
	}
	return moves
}

// kept lists the pairs that are instances both before and after, by old key.
func (r Renaming) kept() []Pair {
	has := map[addrs.Key]bool{}
	for _, key := range r.Keys {
		has[key] = true
	}
	pairs := slices.DeleteFunc(slices.Clone(r.Pairs), func(p Pair) bool { return p.Old == addrs.NoKey || !has[p.New] })
	slices.SortFunc(pairs, func(a, b Pair) int { return a.Old.Compare(b.Old) })
	return pairs
}

// Plan gives the moved blocks to add for a block, which serve all the environments at once.
//
// No two moved blocks may have one destination. So if "a-1" in dev and "a-2" in prod both become
// "a", they form a chain: "a-1" → "a-2" → "a". A move to the end of an existing chain joins its start.
func Plan(h History, renamings []Renaming) ([]addrs.Move, *reason.Reason) {
	pairs, refusal := merge(h.block, renamings)
	if refusal != nil {
		return nil, refusal
	}
	var newKeys []addrs.Key
	oldKeys := map[addrs.Key][]addrs.Key{}
	for _, p := range pairs {
		if !h.stays(p.New) {
			return nil, reason.New(reason.KeyNamedByMove, "an existing moved block would move %s on to another address", h.block.Instance(p.New)).Then(removeWhenApplied)
		}
		if end, inside := h.Settle(p.Old); inside && end == p.New {
			continue
		}
		if !h.stays(p.Old) {
			return nil, reason.New(reason.ExistingMoveConflicts, "an existing moved block already moves %s elsewhere", h.block.Instance(p.Old)).
				Then(removeWhenApplied)
		}
		if oldKeys[p.New] == nil {
			newKeys = append(newKeys, p.New)
		}
		oldKeys[p.New] = append(oldKeys[p.New], p.Old)
	}
	var blocks []addrs.Move
	for _, last := range newKeys {
		chain := slices.Concat(oldKeys[last], []addrs.Key{last})
		for i, next := range chain[1:] {
			to, ok := h.start(next)
			if !ok {
				return nil, reason.New(reason.ExistingMoveConflicts, "an existing moved block already moves another object to %s", h.block.Instance(next)).
					Then(removeWhenApplied)
			}
			blocks = append(blocks, addrs.Move{From: h.block.Instance(chain[i]), To: h.block.Instance(to)})
		}
	}
	return blocks, nil
}

// merge lists the pairs of all the environments by old key, unless one's move would be wrong in another.
func merge(block addrs.Block, renamings []Renaming) ([]Pair, *reason.Reason) {
	var pairs []Pair
	newOf, oldIn, newIn := map[addrs.Key]addrs.Key{}, map[addrs.Key]string{}, map[addrs.Key]string{}
	for _, r := range renamings {
		for _, key := range r.Keys {
			newIn[key] = cmp.Or(newIn[key], r.Where)
		}
		for _, p := range r.kept() {
			if other, seen := newOf[p.Old]; !seen {
				pairs, newOf[p.Old], oldIn[p.Old] = append(pairs, p), p.New, r.Where
			} else if other != p.New {
				return nil, reason.New(reason.EnvironmentsConflict, conflictSummary).
					With("%s would move to %s for %s, but to %s for %s", block.Instance(p.Old), other, oldIn[p.Old], p.New, r.Where).
					Then("pass --script to write a terraform state mv script for each environment, or put the lists in the same order")
			}
		}
	}
	slices.SortFunc(pairs, func(a, b Pair) int { return a.Old.Compare(b.Old) })
	for _, p := range pairs {
		if where, inUse := newIn[p.Old]; inUse && p.Old != p.New {
			return nil, reason.New(reason.KeyWasOldKey, "%s would be both an old key and a new key", p.Old).
				With("it is old in %s and new in %s", oldIn[p.Old], where).
				With("a moved block still applies after the first apply, so its old key cannot be used again")
		}
	}
	return pairs, nil
}

// CheckCaller refuses if a moved block of the caller in dir names a new key. It is for moves that
// are written in the module itself, and so hold for every caller. The block's address is as the
// caller writes it, without keys.
func (r Renaming) CheckCaller(caller *Existing, dir string, block addrs.Block) *reason.Reason {
	for _, key := range caller.named[block] {
		if slices.ContainsFunc(r.Pairs, func(p Pair) bool { return p.New == key && p.Old != key }) {
			return reason.New(reason.KeyNamedByMove, "a moved block in %s/ already names %s", dir, block.Instance(key)).Then(removeWhenApplied)
		}
	}
	return nil
}

// Disputed lists the old keys that need different new keys in two environments. No moved block can move them.
func Disputed(renamings []Renaming) map[addrs.Key]bool {
	newOf, disputed := map[addrs.Key]addrs.Key{}, map[addrs.Key]bool{}
	for _, r := range renamings {
		for _, p := range r.kept() {
			if other, seen := newOf[p.Old]; seen && other != p.New {
				disputed[p.Old] = true
			}
			newOf[p.Old] = p.New
		}
	}
	return disputed
}

// Split parts a renaming into the pairs with some old keys, and the rest.
func (r Renaming) Split(old map[addrs.Key]bool) (with, rest Renaming) {
	with, rest = Renaming{Where: r.Where, Keys: r.Keys}, Renaming{Where: r.Where, Keys: r.Keys}
	for _, p := range r.Pairs {
		if old[p.Old] {
			with.Pairs = append(with.Pairs, p)
		} else {
			rest.Pairs = append(rest.Pairs, p)
		}
	}
	return with, rest
}

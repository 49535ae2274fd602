package missing

import (
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/pairing"
	"tf-fixkeys/internal/plan"
)

// world is one environment before and after, with one choice of all that is not known offline.
type world struct {
	name          string
	before, after *plan.Inventory
	reads         *eval.Reads // what the instances depend on
	hasGuessed    bool        // it takes a value that is not known offline to be one that the code names
	vars          eval.Vars   // if fromState
	lacksState    bool        // other environments are compared with their states, and this one is not
	fromState     bool
	isExtra       bool // it stands for values that no known deployment has, and only adds moves that hold for any

	settled      map[addrs.Instance]addrs.Instance // where existing moves take the earlier objects
	change       moves.Change
	pairs        []*pair // those of change
	lookAlikes   []pairing.LookAlikes
	shifts       []addrs.Move
	reuses       []addrs.Move
	gone         []*plan.Object
	solved       map[addrs.Instance]bool // see solveKeys
	mayBeImplied []addrs.Move            // between no key and [0], where there are other indexes too
	unsettled    []addrs.Instance        // where the change moves or removes an object, as far as it says so itself
}

type pair struct {
	*pairing.Pair
	world    *world
	original addrs.Instance // From, before the existing moves
	madeUp   []addrs.Key    // the keys of either side that are not known offline
}

func (w *world) compare(existing *existing, change *spread) {
	listed := w.reads
	w.reads = &eval.Reads{Variables: maps.Clone(listed.Variables), Workspace: listed.Workspace}
	w.change = moves.Change{Where: w.name, Declared: w.after.Declared}
	w.settle(existing)
	v := pairing.Versions{
		Before: slices.Concat(w.before.Objects, w.before.Outputs), After: slices.Concat(w.after.Objects, w.after.Outputs), FromState: w.fromState,
		Settled: func(address addrs.Instance) addrs.Instance {
			if settled, ok := w.settled[address]; ok {
				return settled
			}
			return address
		},
	}
	v.IsLeftAlone = func(o *plan.Object) bool {
		stays := v.Settled(o.Address) == o.Address && w.before.Declared.Has(o.Address) && w.after.Declared.Has(o.Address)
		return stays && change.leavesAlone(o.Block)
	}
	w.shifts = slices.DeleteFunc(pairing.Shifts(v), func(m addrs.Move) bool { return w.before.IsMadeUp(m.From) || w.after.IsMadeUp(m.To) })
	v.Gone, v.Come = w.goneAndCome(existing)
	for _, o := range w.before.Objects {
		if settled := w.settled[o.Address]; !w.fromState && (settled != o.Address || !w.after.Declared.Has(settled)) {
			w.unsettled = append(w.unsettled, settled)
		}
	}
	w.reuses, w.gone = pairing.Reuses(v), v.Gone
	v.Come = slices.DeleteFunc(v.Come, func(o *plan.Object) bool {
		return slices.ContainsFunc(w.reuses, func(move addrs.Move) bool { return move.To == o.Address })
	})
	w.solveKeys(&v)
	pairs, lookAlikes := pairing.Find(v)
	pairs, lookAlikes = w.leaveImplied(pairs, lookAlikes)
	original := map[addrs.Instance]addrs.Instance{}
	for _, o := range v.Gone {
		original[w.settled[o.Address]] = o.Address
	}
	for _, found := range pairs {
		if p := w.newPair(found, original[found.From]); p.From != p.To {
			w.pairs, w.change.Pairs = append(w.pairs, p), append(w.change.Pairs, addrs.Move{From: p.From, To: p.To})
		}
	}
	w.lookAlikes = slices.DeleteFunc(lookAlikes, func(l pairing.LookAlikes) bool {
		return w.solved[l.To[0]] || len(madeUpKeys(w.before, original[l.From[0]]))+len(madeUpKeys(w.after, l.To[0])) > 0
	})
}

// settle takes the earlier objects through the moved blocks that exist, and those that the engine implies.
func (w *world) settle(existing *existing) {
	w.settled = map[addrs.Instance]addrs.Instance{}
	for _, o := range w.before.Objects {
		settled, used := existing.Follow(o.Address)
		other := o.Address.Instance(addrs.NoKey)
		if o.Address.Key == addrs.NoKey {
			other.Key = addrs.IntKey(0)
		}
		mayBeImplied := len(used) == 0 && !o.Address.IsCall() && (o.Address.Key == addrs.NoKey || o.Address.Key == addrs.IntKey(0))
		w.change.Held = append(w.change.Held, settled)
		switch implied := (addrs.Move{From: o.Address, To: other}); {
		case !mayBeImplied || !w.after.Declared.Has(other) || existing.Names(other.Block):
		case w.before.Declared.Count(other.Block)+w.after.Declared.Count(other.Block) > 2:
			w.mayBeImplied = append(w.mayBeImplied, implied)
		default:
			w.change.Implied, settled = append(w.change.Implied, implied), other
		}
		w.settled[o.Address] = settled
	}
}

// leaveImplied leaves to the engine each move between no key and [0], unless the object has another index.
func (w *world) leaveImplied(pairs []*pairing.Pair, lookAlikes []pairing.LookAlikes) ([]*pairing.Pair, []pairing.LookAlikes) {
	for _, implied := range w.mayBeImplied {
		pairs = slices.DeleteFunc(pairs, func(p *pairing.Pair) bool {
			return p.From == implied.From && p.To == implied.To || !p.IsNamed && (p.From == implied.From || p.To == implied.To)
		})
		if !slices.ContainsFunc(pairs, func(p *pairing.Pair) bool { return p.From == implied.From || p.To == implied.To }) {
			w.change.Implied, w.unsettled = append(w.change.Implied, implied), append(w.unsettled, implied.To)
			lookAlikes = slices.DeleteFunc(lookAlikes, func(l pairing.LookAlikes) bool { return slices.Contains(l.From, implied.From) })
		}
	}
	return pairs, lookAlikes
}

// movesPositions reports whether a pair leaves or takes an index into more than one instance.
func (w *world) movesPositions() bool {
	return slices.ContainsFunc(w.pairs, func(p *pair) bool {
		return !slices.Equal(keysIn(addrs.Move{From: p.From}), keysIn(addrs.Move{To: p.To})) &&
			(hasPositions(w.before, p.original) || hasPositions(w.after, p.To))
	})
}

// goneAndCome lists the objects that a plan surely destroys, and those that it surely creates.
func (w *world) goneAndCome(existing *existing) (gone, come []*plan.Object) {
	held := sight{addrs.NewSet(), map[addrs.Block]bool{}, map[addrs.Instance]bool{}}
	for _, settled := range w.settled {
		held.declared.Add(settled)
	}
	for block := range w.before.Unlisted {
		settled, _ := existing.Follow(block.Instance(addrs.ComputedKey))
		held.unlisted[settled.Block] = true
	}
	for call := range w.before.Unread {
		settled, _ := existing.Follow(call)
		held.unread[settled] = true
	}
	now := sight{w.after.Declared, w.after.Unlisted, w.after.Unread}
	shifted := map[addrs.Block]bool{}
	for _, move := range w.shifts {
		shifted[move.From.Block] = true
	}
	isShifted := func(address addrs.Instance) bool {
		return slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool { return shifted[step.Block] })
	}
	for _, o := range w.before.Objects {
		if settled := w.settled[o.Address]; now.lacks(settled) && !isShifted(settled) && !existing.removes(settled) {
			gone = append(gone, o)
		}
	}
	for _, o := range w.after.Objects {
		if held.lacks(o.Address) && !isShifted(o.Address) && !existing.imports(o.Address) {
			come = append(come, o)
		}
	}
	return gone, come
}

// sight is what can be told of the objects of one version.
type sight struct {
	declared addrs.Set
	unlisted map[addrs.Block]bool
	unread   map[addrs.Instance]bool
}

// lacks is false for an address that may be in a module which cannot be read, or among instances
// which cannot be listed.
func (s sight) lacks(address addrs.Instance) bool {
	return !s.declared.Has(address) && !slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool {
		if step.Key == addrs.ComputedKey {
			return !s.unlisted[step.Block] && s.declared.HasBlock(step.Block) || s.unread[step]
		}
		return s.unlisted[step.Block] || s.unread[step]
	})
}

func madeUpKeys(v *plan.Inventory, address addrs.Instance) (keys []addrs.Key) {
	for _, step := range address.Steps() {
		if v.IsMadeUp(step) {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// newPair takes two made-up keys for the same, unless the arguments show that the key itself has been
// edited. They also differ where just the variable that they come from has another name.
func (w *world) newPair(found *pairing.Pair, original addrs.Instance) *pair {
	before, after := madeUpKeys(w.before, original), madeUpKeys(w.after, found.To)
	found.IsGuess = found.IsGuess || w.solved[found.To]
	p := &pair{found, w, original, slices.Concat(before, after)}
	from, to := p.From.Steps(), p.To.Steps()
	for i, j := len(from)-1, len(to)-1; i >= 0 && j >= 0 && !p.IsNamed; i, j = i-1, j-1 {
		if from[i].Key != to[j].Key && slices.Contains(before, from[i].Key) && slices.Contains(after, to[j].Key) {
			p.To, p.IsGuess = p.To.Below(to[j].Instance(from[i].Key), j+1), true
		}
	}
	return p
}

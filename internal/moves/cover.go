package moves

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/reason"
)

// Change is what becomes of the objects of a root in one environment. Its addresses are those that
// the existing moved blocks lead to.
type Change struct {
	Where    string // names the environment in a message
	Pairs    []addrs.Move
	Implied  []addrs.Move     // between no key and [0], which the engine does unless a statement names the block
	Held     []addrs.Instance // all the objects that are deployed
	Declared addrs.Set        // what the configuration has now
}

// Covering is a statement for the root, with the pairs that it moves.
type Covering struct {
	addrs.Move
	Pairs   []PairID
	Refusal *reason.Reason // why it cannot be written
}

// PairID is Pairs[Pair] of the change with the index Change.
type PairID struct{ Change, Pair int }

// traveller is a pair on its way: the statements so far have taken it to From.
type traveller struct {
	addrs.Move
	id        PairID
	isImplied bool
}

// maxPasses is more than the statements that any one object needs.
const maxPasses = 16

// Cover gives few statements that make all the pairs of a root, and that hold in each of its
// environments. It prefers a whole call to what is in it, and a whole block to its instances:
//
//	module.a → module.b                  moves module.a["x"].queue.old to module.b["x"].queue.old
//	module.b["x"].queue.old → module.b["x"].queue.new
func Cover(changes []Change) (statements []Covering) {
	c := &coverer{changes: changes, added: NewFollower(nil)}
	for i, change := range changes {
		for j, pair := range change.Pairs {
			c.travellers = append(c.travellers, &traveller{Move: pair, id: PairID{i, j}})
		}
	}
	c.travel()
	// Such a move is listed with no pairs of its own.
	for i, change := range changes {
		for _, implied := range change.Implied {
			if from, _ := c.added.Follow(implied.From); from == implied.From && c.added.Names(from.Block) {
				c.travellers = append(c.travellers, &traveller{Move: implied, id: PairID{Change: i}, isImplied: true})
			}
		}
	}
	c.travel()
	return c.statements
}

type coverer struct {
	changes    []Change
	travellers []*traveller
	statements []Covering
	added      *Follower

	// In this pass:
	held              []addrs.Set
	leaving, arriving map[extent][]*traveller
}

// extent is an instance with all that is in it, or all the instances of a block.
type extent struct {
	addrs.Instance
	whole bool
}

func extentsOf(move addrs.Move) (from, to extent) {
	whole := move.From.Key == addrs.NoKey && move.To.Key == addrs.NoKey
	return extent{move.From, whole}, extent{move.To, whole}
}

func extentsAround(address addrs.Instance) (extents []extent) {
	for _, step := range address.Steps() {
		extents = append(extents, extent{step, false}, extent{step.Instance(addrs.NoKey), true})
	}
	return extents
}

func (e extent) isIn(set addrs.Set) bool {
	if e.whole {
		return set.HasBlock(e.Block)
	}
	return set.Has(e.Instance)
}

func (e extent) holds(address addrs.Instance) bool { return slices.Contains(extentsAround(address), e) }

// through is where a move takes an address that lies at its From.
func through(move addrs.Move, address addrs.Instance) addrs.Instance {
	l := newLink(Statement{Move: move})
	return addressOf(l.carry(l.from, l.to, stepsOf(address)))
}

// candidates lists the statements that make a pair, the most general first.
func candidates(pair addrs.Move) (moves []addrs.Move) {
	from, to := pair.From.Steps(), pair.To.Steps()
	for i, j := len(from)-1, len(to)-1; i >= 0 && j >= 0; i, j = i-1, j-1 {
		a, b := from[i], to[j]
		moves = append(moves, addrs.Move{From: a, To: b})
		if a.Key == b.Key && a.Key != addrs.NoKey {
			moves = append(moves, addrs.Move{From: a.Instance(addrs.NoKey), To: b.Instance(addrs.NoKey)})
		}
		if a.Name != b.Name || a.Key != b.Key {
			break
		}
	}
	slices.Reverse(moves)
	return moves
}

func (c *coverer) travel() {
	for pass := 0; pass < maxPasses && len(c.travellers) > 0; pass++ {
		c.index()
		rank := map[*traveller]int{}
		for _, t := range c.travellers {
			from, _ := extentsOf(candidates(t.Move)[0])
			if rank[t] = 2 * len(from.Steps()); !from.whole {
				rank[t]++
			}
		}
		slices.SortStableFunc(c.travellers, func(a, b *traveller) int { return cmp.Compare(rank[a], rank[b]) })
		moved := map[*traveller]bool{}
		for _, t := range c.travellers {
			if !moved[t] {
				c.add(t, moved)
			}
		}
		c.travellers = slices.DeleteFunc(c.travellers, func(t *traveller) bool { return t.From == t.To })
	}
}

func (c *coverer) index() {
	c.held, c.leaving, c.arriving = nil, map[extent][]*traveller{}, map[extent][]*traveller{}
	for _, change := range c.changes {
		held := addrs.NewSet()
		for _, address := range change.Held {
			now, _ := c.added.Follow(address)
			held.Add(now)
		}
		c.held = append(c.held, held)
	}
	for _, t := range c.travellers {
		for _, e := range extentsAround(t.From) {
			c.leaving[e] = append(c.leaving[e], t)
		}
		for _, e := range extentsAround(t.To) {
			c.arriving[e] = append(c.arriving[e], t)
		}
	}
}

// add writes the most general statement for a pair that holds, and moves all that this takes along.
func (c *coverer) add(t *traveller, moved map[*traveller]bool) {
	var s Covering
	for _, move := range candidates(t.Move) {
		if s = (Covering{Move: move, Refusal: c.check(move, t, moved)}); s.Refusal == nil {
			break
		}
	}
	from, _ := extentsOf(s.Move)
	for _, other := range c.leaving[from] {
		if moved[other] {
			continue
		}
		if !other.isImplied {
			s.Pairs = append(s.Pairs, other.id)
		}
		if moved[other] = true; s.Refusal != nil {
			other.From = other.To // nothing will take it there
			continue
		}
		other.From = through(s.Move, other.From)
		c.held[other.id.Change].Add(other.From)
	}
	if c.statements = append(c.statements, s); s.Refusal == nil {
		c.added.Add(Statement{Move: s.Move})
	}
}

// check says why a statement that makes one pair would be wrong for another, or in another environment.
func (c *coverer) check(move addrs.Move, own *traveller, moved map[*traveller]bool) *reason.Reason {
	from, to := extentsOf(move)
	where := c.changes[own.id.Change].Where
	conflict := func(other Change, format string, args ...any) *reason.Reason {
		if other.Where != where {
			format, args = "for %s, but for %s "+format, append([]any{where, other.Where}, args...)
		} else {
			format = "for some values, but " + format + " for others"
		}
		return reason.New(reason.EnvironmentsConflict, conflictSummary).
			With("%s would move to %s "+format, append([]any{move.From, move.To}, args...)...).
			Then("move the instances with terraform state mv in each environment, or keep their addresses")
	}
	isPaired := map[string]bool{}
	for i, change := range c.changes {
		switch {
		case from.isIn(change.Declared):
			return conflict(change, "it is still declared")
		case from.isIn(c.held[i]) && to.isIn(c.held[i]):
			return conflict(change, "another object is there")
		}
	}
	for _, t := range c.leaving[from] {
		if isPaired[c.changes[t.id.Change].Where] = true; moved[t] || !to.holds(t.To) {
			return conflict(c.changes[t.id.Change], "it would move to %s", t.To)
		}
	}
	back := addrs.Move{From: move.To, To: move.From}
	for _, t := range c.arriving[to] {
		if t.From != t.To && !from.holds(t.From) && c.held[t.id.Change].Has(through(back, t.To)) {
			return conflict(c.changes[t.id.Change], "%s would move there", t.From)
		}
	}
	for i, change := range c.changes {
		if move.From.Key != move.To.Key && !isPaired[change.Where] && from.isIn(c.held[i]) && to.isIn(change.Declared) && namesAnElement(move) {
			return conflict(change, "those are two different objects")
		}
	}
	return nil
}

// namesAnElement is false for the key of a block that is only switched on or off.
func namesAnElement(move addrs.Move) bool {
	return move.From.Key != addrs.NoKey && move.To.Key != addrs.NoKey
}

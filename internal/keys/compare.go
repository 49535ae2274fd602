package keys

import (
	"slices"

	"tf-fixkeys/internal/config"
)

// Question asks how the keys that an expression takes relate to the keys of a collection.
type Question struct {
	// Target refers to the collection. Steps after its address are ignored.
	Target *config.Node
	// Key is the expression. If nil, it is the key of Upto, which must enclose Target.
	Key *config.Node
	// Upto, if set, leaves out the loops and conditions that lie within that binder.
	Upto Binder
	// Unfiltered also leaves out Upto's own filter.
	Unfiltered bool
	// Without, if set, is the test of a conditional around Target, which is left out.
	Without *config.Node
}

// Relation is what could be proved. Its zero value is "don't know".
type Relation struct {
	Subset    bool // each key taken is a key of the target
	Equal     bool // and Upto alone takes every key of the target
	SameOrder bool // once each, in the target's order

	// FromState says that the keys are read off the target, or are tested against it.
	FromState bool
	// Chained says that they come from the instances of some resource.
	Chained bool
	// Dropped holds the target's filters, if they are all that keeps this from being a subset.
	Dropped []*config.Node
	// Surplus holds, for a subset, the conditions on the way that test more than the target's filters do.
	Surplus []*config.Node
}

// Compare answers a question.
func (s *Solver) Compare(q Question) Relation {
	s.steps = maxSteps
	path, ok := q.path()
	if !ok {
		return Relation{}
	}
	target := s.reference(q.Target.Ref(), nil)
	s.expand(target, expansion{}) // first, as it can teach that a source has string keys
	rel := s.relateWithSplits(q, path, target, expansion{})
	if rel.Subset || rel.FromState || !s.hasReplacedValues {
		return rel
	}
	// Whichever map of a merge() wins, its value is one of those written. But it need not be each of them.
	wider := s.relateWithSplits(q, path, target, expansion{keepReplaced: true})
	wider.Equal, wider.SameOrder = false, false
	if wider.Subset || len(rel.Dropped) == 0 && len(wider.Dropped) > 0 {
		return wider
	}
	return rel
}

// relateWithSplits takes unions apart, first in the target and then on the path too, until it has a proof.
func (s *Solver) relateWithSplits(q Question, path []step, target *term, onPath expansion) Relation {
	rel := s.relate(q, path, target, onPath, false)
	for _, onPath.split = range []bool{false, true} {
		if !rel.Subset && !rel.FromState {
			if split := s.relate(q, path, target, onPath, true); split.Subset {
				rel = split
			}
		}
	}
	return rel
}

func (q Question) path() ([]step, bool) {
	path := slices.DeleteFunc(pathTo(q.Target), func(st step) bool { return q.Without != nil && st.test == q.Without })
	if q.Upto == (Binder{}) {
		return path, true
	}
	end := slices.IndexFunc(path, func(st step) bool { return st.Binder == q.Upto }) + 1
	if end > 0 && !q.Unfiltered && q.Upto.Loop != nil {
		if loop, _ := q.Upto.Loop.Loop(); loop.Cond != nil {
			return append(path[:end], step{q.Upto, loop.Cond, true}), true
		}
	}
	return path[:end], end > 0
}

func (s *Solver) relate(q Question, path []step, target *term, onPath expansion, splitTarget bool) Relation {
	contexts := s.contexts(path, onPath)
	if len(contexts) == 0 {
		return Relation{}
	}
	rel := Relation{Subset: true, SameOrder: true, FromState: true}
	var visited []bool // the target's rows that some context takes whole
	for _, c := range contexts {
		key := c.own.key
		if q.Key != nil {
			key = s.term(q.Key, c.env)
		}
		covered, dropped, surplus := s.covers(c.all, key, target, splitTarget)
		rel.Subset, rel.Dropped, rel.Surplus = rel.Subset && covered, dropped, append(rel.Surplus, surplus...)
		rel.FromState = rel.FromState && s.readsState(c.all, target)
		rel.Chained = rel.Chained || len(c.own.state) > 0
		order := c.own.sortedBy
		rel.SameOrder = rel.SameOrder && order != nil && order.asKey() == key.asKey() && s.isString(order)

		rows := s.expand(target, expansion{busy: c.outer.elements, split: splitTarget})
		visited = append(visited, make([]bool, max(0, len(rows)-len(visited)))...)
		for i, r := range rows {
			visited[i] = visited[i] || s.exhausts(c, key, r)
		}
	}
	rel.Equal = rel.Subset && !slices.Contains(visited, false)
	rel.SameOrder = rel.SameOrder && rel.Equal
	return rel
}

// covers reports whether key is always a key of target, and otherwise which filters are to blame.
func (s *Solver) covers(at row, key, target *term, split bool) (covered bool, dropped, surplus []*config.Node) {
	// With nested loops over one collection, the target's element may be that of any of them. The
	// first loop over a collection has the element numbered "0", and is tried with skip 0.
	for skip := range len(at.elements) + 1 {
		if skip > 0 && (skip == len(at.elements) || at.elements[skip].text == "0") {
			continue
		}
		for _, r := range s.expand(target, expansion{busy: at.elements[:skip], split: split}) {
			missing, same := s.lacks(at, key, r)
			if same && len(missing) == 0 {
				return true, nil, filtersOf(r.unimplied(at.conds))
			}
			// A condition or an inner loop that we cannot relate to the filters may imply them.
			if same && len(r.unimplied(at.conds)) == 0 && isSubset(at.elements, r.elements) {
				dropped = filtersOf(slices.DeleteFunc(missing, func(c condition) bool { return at.failsBefore(c, key) }))
			}
		}
	}
	return false, dropped, nil
}

// lacks reports whether at takes key from the same elements as r does. If so, missing is those of
// r's conditions that at does not imply.
func (s *Solver) lacks(at row, key *term, r row) (missing []condition, same bool) {
	if key.asKey() == r.key.asKey() && isSubset(r.elements, at.elements) {
		return at.unimplied(r.conds), true
	}
	taken, has := literalKeys(key), literalKeys(r.key)
	return nil, taken != nil && len(r.conds) == 0 && len(r.elements) == 1 && isSubset(taken, has)
}

// exhausts reports whether the context's last binder takes every key of r.
func (s *Solver) exhausts(c context, key *term, r row) bool {
	if len(c.outer.then(r).unimplied(c.own.conds)) > 0 {
		return false
	}
	if key.asKey() == r.key.asKey() {
		return isSubset(c.own.elements, r.elements) && isSubset(r.elements, c.own.elements)
	}
	taken, has := literalKeys(key), literalKeys(r.key)
	return has != nil && isSubset(has, taken) && slices.Equal(c.own.elements, key.asKey().args)
}

func isSubset[T comparable](part, whole []T) bool {
	has := make(map[T]bool, len(whole))
	for _, item := range whole {
		has[item] = true
	}
	return !slices.ContainsFunc(part, func(item T) bool { return !has[item] })
}

// literalKeys lists the values of a key that ranges over a literal list or a literal map's keys.
func literalKeys(key *term) []string {
	var items []*term
	switch key = key.asKey(); {
	case key.op == opKey && key.collection().op == opObject:
		for _, f := range key.collection().fields {
			items = append(items, f.key)
		}
	case key.op == opValue && key.collection().op == opTuple:
		items = key.collection().args
	}
	var keys []string
	for _, item := range items {
		text, ok := item.stringLiteral()
		if !ok {
			return nil
		}
		keys = append(keys, text)
	}
	return keys
}

// readsState reports whether at has only keys that the target has in state: it tests the target, or it
// ranges over the instances of each resource that limits the target.
func (s *Solver) readsState(at row, target *term) bool {
	if slices.ContainsFunc(at.conds, func(c condition) bool { return c.tests(target) }) {
		return true
	}
	needed := s.expand(target, expansion{})[0].state
	// With for_each = aws_vpc.this, an instance of a block stands for one of aws_vpc.this too.
	seen := map[*config.Block]bool{}
	for queue := slices.Clone(at.state); len(queue) > 0 && len(needed) > 0; queue = queue[1:] {
		if b := queue[0]; !seen[b] {
			seen[b] = true
			needed = slices.DeleteFunc(slices.Clone(needed), func(n *config.Block) bool { return n == b })
			queue = append(queue, s.repetition(b, expansion{})[0].state...)
		}
	}
	return len(needed) == 0
}

// tests reports whether the condition looks at target other than by indexing it.
func (c condition) tests(target *term) bool {
	seen := map[*term]bool{}
	var visit func(t *term) bool
	visit = func(t *term) bool {
		if t.id <= target.id || seen[t] || t.op == opElement {
			return false
		}
		seen[t] = true
		if t.toleratesMissingKey() {
			return t.args[0].mentions(target, map[*term]bool{})
		}
		return slices.ContainsFunc(t.args, visit)
	}
	return visit(c.term)
}

// toleratesMissingKey reports whether t is a call that can tell, without failing, whether its first
// argument has a key.
func (t *term) toleratesMissingKey() bool {
	return t.calls("can", 1) || t.calls("keys", 1) || t.calls("lookup", 3) || t.op == opCall && t.text == "try"
}

// InState returns a resource whose instances in state limit the keys of what ref names, or nil.
func (s *Solver) InState(ref *config.Node) *config.Block {
	s.steps = maxSteps
	if state := s.expand(s.reference(ref.Ref(), nil), expansion{})[0].state; len(state) > 0 {
		return state[0]
	}
	return nil
}

// LiteralKeys lists the keys that a block may have, if its source spells them out.
func (s *Solver) LiteralKeys(b *config.Block) []string {
	s.steps = maxSteps
	var keys []string
	for _, r := range s.repetition(b, expansion{split: true}) {
		keys = append(keys, literalKeys(r.key)...)
	}
	return keys
}

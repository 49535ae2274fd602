package keys

import (
	"slices"
	"strconv"

	"tf-fixkeys/internal/config"
)

// row describes a collection, or one part of a union: for every choice of elements that meets the
// conditions, it has this key and this value. The row of
//
//	{ for k, v in var.users : v.name => k if v.active }
//
// has one element of var.users, the condition v.active, the key v.name and the value k.
type row struct {
	elements []*term
	conds    []condition
	key, val *term
	sortedBy *term           // if it is a string, iteration strictly ascends by it
	state    []*config.Block // the resources whose instances in state limit the row
	plain    bool            // it is one collection with its own keys and values, or else empty
}

// expansion is the options for turning a collection into rows.
type expansion struct {
	busy  []*term // the elements that outer loops are at
	split bool    // take a union apart, rather than as one source
	// keepReplaced keeps the values in a merge() that a later map may replace. The rows then describe all that
	// the collection has, and perhaps more: they suit the keys that a loop takes, and never those of a target.
	keepReplaced bool
}

type rowsKey struct {
	*term
	split, keepReplaced bool
}

// Beyond these limits a collection is one opaque source.
const (
	maxRows  = 64
	maxSteps = 20000
)

func (r expansion) inside(outer row) expansion {
	r.busy = slices.Concat(r.busy, outer.elements)
	return r
}

// expand returns one row unless r.split is set. The caller may change the slice, but not the
// slices in a row.
func (s *Solver) expand(t *term, r expansion) []row {
	key, shared := rowsKey{t, r.split, r.keepReplaced}, len(r.busy) == 0
	if rows, ok := s.rows[key]; ok && shared {
		return slices.Clone(rows)
	}
	rows := []row{s.source(t, r)}
	if shared {
		s.rows[key] = rows // a cycle ends here
	} else {
		s.steps--
		if s.steps < 0 {
			return rows
		}
	}
	if known := s.reduce(t, r); known != nil && len(known) <= maxRows {
		rows = known
	}
	if shared {
		s.rows[key] = rows
	}
	return slices.Clone(rows)
}

// source is the row of a collection that is not looked into. Nested loops over one collection get
// different elements of it.
func (s *Solver) source(t *term, r expansion) row {
	nth := 0
	for _, element := range r.busy {
		if element.args[0] == t {
			nth++
		}
	}
	element := s.make(opElement, strconv.Itoa(nth), t)
	key, val := s.make(opKey, "", element), s.make(opValue, "", element)
	if s.shapeOf(t).kind == Set {
		key = val
	}
	return row{elements: []*term{element}, key: key, val: val, sortedBy: key, plain: true}
}

// reduce returns nil for what it cannot see through. That includes nonsensitive(x) on purpose: a loop
// over a sensitive x has a sensitive result, and a loop over a resource made from it has not.
func (s *Solver) reduce(t *term, r expansion) []row {
	switch t.op {
	case opRef:
		if b := s.module.Block(t.text); b != nil && b.Attr("for_each") != nil {
			return s.instances(b, r)
		}
	case opCond:
		return s.branches(t, r)
	case opFor:
		return s.comprehension(t, r)
	case opCall:
		if len(t.args) == 1 {
			return s.unary(t, r)
		}
		if r.split && (t.text == "merge" || t.text == "concat" || t.text == "setunion") {
			return s.union(t, r)
		}
	}
	return nil
}

// repetition is what each.key and each.value range over in a block with for_each.
func (s *Solver) repetition(b *config.Block, r expansion) []row {
	rows := s.expand(s.root(b.Attr("for_each")), r)
	if b.Type == "import" {
		return rows // its for_each may be a list, and each.key a number
	}
	for i, row := range rows {
		if row.plain && len(row.conds) == 0 {
			row.elements[0].args[0].keyed = true
		}
		rows[i].key = s.text(row.key)
		rows[i].sortedBy = rows[i].key
	}
	return rows
}

func (s *Solver) instances(b *config.Block, r expansion) []row {
	rows := s.repetition(b, r)
	for i := range rows {
		rows[i].val, rows[i].plain, rows[i].state = s.index(s.make(opRef, b.Address()), rows[i].key), false, nil
		if b.IsResource() {
			rows[i].state = []*config.Block{b}
		}
	}
	return rows
}

// text is t as a string.
func (s *Solver) text(t *term) *term {
	if s.isString(t) {
		return t
	}
	return s.make(opString, "", t)
}

// unify marks the values of a collection whose elements were converted to one type.
func (s *Solver) unify(rows []row, of *term) []row {
	for i := range rows {
		if !s.shapeOf(of).uniform() && !s.isString(rows[i].val) {
			rows[i].val = s.make(opConverted, "", rows[i].val)
		}
	}
	return rows
}

// branches expands var.on ? x : {} to x under the condition var.on. One branch must be empty.
func (s *Solver) branches(t *term, r expansion) []row {
	test, yes, no := t.args[0], t.args[1], t.args[2]
	branch, taken := yes, true
	if !no.empty() {
		if !yes.empty() {
			return nil
		}
		branch, taken = no, false
	}
	written, _ := t.node.Conditional()
	rows := s.unify(s.expand(branch, r), branch)
	for i := range rows {
		rows[i].conds = slices.Concat(rows[i].conds, s.conditions(test, taken, written.Test))
	}
	return rows
}

func (s *Solver) comprehension(t *term, r expansion) []row {
	loop, _ := t.node.Loop()
	splat, isSplat := t.node.Splat()
	if sequence := s.shapeOf(t.args[0]).isSequence(); isSplat && !sequence {
		return nil
	}
	rows := s.expand(t.args[0], r)
	for i := range rows {
		row := &rows[i]
		e := t.env.bind(Binder{Loop: t.node}, row.key, row.val)
		row.key, row.plain = s.unique(), false
		if isSplat {
			row.val = s.term(splat.Each, e)
			continue
		}
		row.val = s.term(loop.Value, e)
		if loop.Cond != nil {
			s.filter(row, s.conditions(s.term(loop.Cond, e), true, loop.Cond))
		}
		if loop.Key != nil {
			row.key = s.text(s.term(loop.Key, e))
			row.sortedBy = row.key
		}
		if loop.For.Group {
			row.val = s.unique()
		}
	}
	return rows
}

// filter adds conditions to a row. A guard such as contains(keys(aws_vpc.this), k), where k is known
// to be a key of that resource, drops no key in a normal plan. It only ties the row to state.
func (s *Solver) filter(r *row, conds []condition) {
	for _, c := range conds {
		if c.calls("contains", 2) && c.args[0].calls("keys", 1) && s.isString(c.args[1]) {
			guarded := s.expand(c.args[0].args[0], expansion{})[0]
			if missing, same := s.lacks(*r, c.args[1], guarded); same && len(missing) == 0 {
				r.state = slices.Concat(r.state, guarded.state)
				continue
			}
		}
		r.conds = append(slices.Clip(r.conds), c)
	}
}

// descend replaces each row by the rows of its value.
func (s *Solver) descend(outers []row, r expansion) []row {
	var rows []row
	for _, outer := range outers {
		for _, inner := range s.expand(outer.val, r.inside(outer)) {
			rows = append(rows, outer.then(inner))
		}
	}
	return rows
}

// then is the row of a loop over inner within a loop over r.
func (r row) then(inner row) row {
	return row{
		elements: slices.Concat(r.elements, inner.elements), conds: slices.Concat(r.conds, inner.conds),
		state: slices.Concat(r.state, inner.state), key: inner.key, val: inner.val,
	}
}

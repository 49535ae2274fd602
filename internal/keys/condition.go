package keys

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// condition is a term that must be true, and the filter that it is a part of.
type condition struct {
	*term
	from   *config.Node
	wanted bool // the value that the filter must have
}

func (c condition) test() Test { return Test{c.from, c.wanted} }

// conditions splits "t is want" into conditions that must all hold, in one spelling: !(a || b) gives
// !a and !b, and x == true gives x.
func (s *Solver) conditions(t *term, wanted bool, from *config.Node) []condition {
	var conds []condition
	seen := map[claim]bool{}
	var add func(t *term, want bool)
	add = func(t *term, want bool) {
		t = t.asKey()
		if seen[claim{t, want}] {
			return
		}
		seen[claim{t, want}] = true
		switch operand, equals := s.comparedBool(t); {
		case t.is(cty.BoolVal(want)):
		case t.calls("!", 1):
			add(t.args[0], !want)
		case want && t.calls("&&", 2), !want && t.calls("||", 2):
			add(t.args[0], want)
			add(t.args[1], want)
		case t.op == opCond && t.args[2].is(cty.BoolVal(!want)):
			add(t.args[0], true)
			add(t.args[1], want)
		case t.op == opCond && t.args[1].is(cty.BoolVal(!want)):
			add(t.args[0], false)
			add(t.args[2], want)
		case want && operand != nil: // not when negated: x != true and x == false differ on null
			add(operand, equals)
		case want:
			conds = append(conds, condition{t, from, wanted})
		default:
			conds = append(conds, condition{s.make(opCall, "!", t), from, wanted})
		}
	}
	add(t, wanted)
	return conds
}

// comparedBool reads x == true and x == false, but only for a bool: "true" == true is false.
func (s *Solver) comparedBool(t *term) (operand *term, equals bool) {
	if t.calls("==", 2) {
		for i, side := range t.args {
			if other := t.args[1-i]; (side.is(cty.True) || side.is(cty.False)) && s.shapeOf(other).kind == Bool {
				return other, side.is(cty.True)
			}
		}
	}
	return nil, false
}

// implies reports whether c holds for every element of r.
func (r row) implies(c condition) bool {
	if slices.ContainsFunc(r.conds, func(held condition) bool { return held.term == c.term }) {
		return true
	}
	filled := c.testsFilled()
	return slices.ContainsFunc(r.elements, func(element *term) bool { return element.args[0] == filled })
}

// testsFilled returns x for x != null, length(x) > 0 and the like, which hold if x has an element.
func (c condition) testsFilled() *term {
	measured := func(length, zero *term) *term {
		if length.calls("length", 1) && zero.is(cty.Zero) {
			return length.args[0]
		}
		return nil
	}
	switch {
	case c.calls("can", 1):
		return c.args[0]
	case c.calls(">", 2):
		return measured(c.args[0], c.args[1])
	case c.calls("!", 1) && c.args[0].calls("==", 2):
		sides := c.args[0].args
		for i, side := range sides {
			if side.op == opLiteral && side.value.IsNull() {
				return sides[1-i]
			}
			if x := measured(sides[1-i], side); x != nil {
				return x
			}
		}
	}
	return nil
}

// unimplied lists the conditions that r does not imply.
func (r row) unimplied(conds []condition) []condition {
	return slices.DeleteFunc(slices.Clone(conds), r.implies)
}

// filtersOf lists the filters that the conditions are parts of.
func filtersOf(conds []condition) []*config.Node {
	var filters []*config.Node
	for _, c := range conds {
		filters = append(filters, c.from)
	}
	return slices.Compact(filters)
}

// failsBefore reports whether c is v != null, and r or the key reads v.name, which a null would fail first.
func (r row) failsBefore(c condition, key *term) bool {
	if !c.calls("!", 1) || !c.args[0].calls("==", 2) {
		return false
	}
	sides := c.args[0].args
	i := slices.IndexFunc(sides, func(side *term) bool { return side.op == opLiteral && side.value.IsNull() })
	if i < 0 {
		return false
	}
	readsAttribute := func(t *term) bool { return t.op == opAttr && t.args[0] == sides[1-i] }
	loopsOverAttribute := slices.ContainsFunc(r.elements, func(element *term) bool { return readsAttribute(element.args[0]) })
	return readsAttribute(key.asKey()) || loopsOverAttribute || slices.ContainsFunc(r.conds, func(held condition) bool {
		return readsAttribute(held.term) || held.op == opCall && slices.ContainsFunc(held.args, readsAttribute) && !held.toleratesMissingKey()
	})
}

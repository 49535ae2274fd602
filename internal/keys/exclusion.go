package keys

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// facts decides what follows from some conditions that all hold.
type facts struct {
	solver *Solver
	conds  []condition
	proved map[claim]bool
}

// claim says that a term is true, or that it is false.
type claim struct {
	*term
	want bool
}

// excludedBy lists the conditions that cannot hold while some others all do.
func (s *Solver) excludedBy(conds, others []condition) []condition {
	f := facts{s, others, map[claim]bool{}}
	return slices.DeleteFunc(slices.Clone(conds), func(c condition) bool { return !f.prove(c.term, false) })
}

// prove reports whether t must have the value want.
func (f facts) prove(t *term, want bool) bool {
	c := claim{t.asKey(), want}
	if _, tried := f.proved[c]; !tried {
		f.proved[c] = slices.ContainsFunc(f.conds, func(held condition) bool { return f.gives(held, c) }) || f.proveByParts(c)
	}
	return f.proved[c]
}

func (f facts) proveByParts(c claim) bool {
	switch {
	case c.calls("!", 1):
		return f.prove(c.args[0], !c.want)
	case c.want && c.calls("&&", 2), !c.want && c.calls("||", 2):
		return f.prove(c.args[0], c.want) && f.prove(c.args[1], c.want)
	case c.calls("&&", 2), c.calls("||", 2):
		return f.prove(c.args[0], c.want) || f.prove(c.args[1], c.want)
	case c.op == opCond:
		return f.prove(c.args[0], true) && f.prove(c.args[1], c.want) || f.prove(c.args[0], false) && f.prove(c.args[2], c.want)
	}
	if operand, equals := f.solver.comparedBool(c.term); operand != nil {
		return f.prove(operand, equals == c.want)
	}
	return c.is(cty.BoolVal(c.want))
}

// gives reports whether one condition is enough for a claim.
func (f facts) gives(held condition, c claim) bool {
	known := claim{held.term, true}
	if held.calls("!", 1) {
		known = claim{held.args[0], false}
	}
	if known.term == c.term {
		return known.want == c.want
	}
	if c.want {
		subject, value := known.comparedLiteral()
		return known.want && subject == c.term && value.is(cty.True)
	}
	return known.rulesOut(c.term) || known.want && claim{c.term, true}.rulesOut(known.term)
}

// rulesOut reports whether t is false while the claim holds.
func (c claim) rulesOut(t *term) bool {
	subject, value := t.comparedLiteral()
	switch {
	case subject == c.term: // x, and x == false
		return value.is(cty.BoolVal(!c.want))
	case !c.want:
		return false
	case c.calls(">", 2) && t.calls(">=", 2): // a > b, and a <= b
		return c.args[0] == t.args[1] && c.args[1] == t.args[0]
	case c.calls(">", 2): // n > 0, and n == 0
		return subject == c.args[0] && value == c.args[1]
	}
	own, ownValue := c.comparedLiteral() // x == "a", and x == "b"
	return own != nil && own == subject && ownValue.value.Equals(value.value).False()
}

// comparedLiteral reads x == LITERAL. Both results are nil for anything else.
func (t *term) comparedLiteral() (subject, value *term) {
	if t.calls("==", 2) {
		for i, side := range t.args {
			if side.op == opLiteral {
				return t.args[1-i], side
			}
		}
	}
	return nil, nil
}

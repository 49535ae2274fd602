package flow

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxPremises is how many a route keeps. With fewer, a cause is only less likely to be ruled out.
const maxPremises = 16

// premise is something that holds wherever a branch is taken: a value that is not known offline equals
// a literal, or does not. A cause whose route has two that contradict each other never arrives:
//
//	id    = var.pooled ? aws_eip.this[0].id : ""  // var.pooled is true
//	count = !var.pooled && local.id != "" ? 1 : 0 // var.pooled is not true
type premise struct {
	symbol  string // var.pooled, or length(var.names)
	literal string
	equal   bool
}

func (p premise) contradicts(other premise) bool {
	if p.symbol != other.symbol {
		return false
	}
	if p.literal == other.literal {
		return p.equal != other.equal
	}
	// What passes as true need not be the bool: "true" does, and anything but false passes x != false.
	return p.equal && other.equal && p.literal != "true" && other.literal != "true"
}

type premises []premise

// and is the union of two lists. It changes neither.
func (ps premises) and(more premises) premises {
	if len(ps) == 0 {
		return more
	}
	ps = slices.Clip(ps)
	for _, p := range more {
		if len(ps) < maxPremises && !slices.Contains(ps, p) {
			ps = append(ps, p)
		}
	}
	return ps
}

func (ps premises) contradict(others premises) bool {
	return slices.ContainsFunc(ps, func(p premise) bool { return slices.ContainsFunc(others, p.contradicts) })
}

func (ps premises) include(others premises) bool {
	return !slices.ContainsFunc(others, func(p premise) bool { return !slices.Contains(ps, p) })
}

// identity tells a value that is not known offline from others. The zero one says nothing.
type identity struct {
	symbol          string
	ifTrue, ifFalse premises // what else follows, if the value is a bool
}

// implies lists what holds if v has a truth value.
func (v value) implies(truth bool) premises {
	if v.identity == nil {
		return nil
	}
	follows := v.identity.ifFalse
	if truth {
		follows = v.identity.ifTrue
	}
	if v.identity.symbol == "" {
		return follows
	}
	return follows.and(premises{{v.identity.symbol, "true", truth}})
}

func (v value) symbol() string {
	if v.identity == nil {
		return ""
	}
	return v.identity.symbol
}

// called gives v a symbol, unless it has one or needs none.
func (v value) called(symbol string) value {
	if v.literal != nil || v.symbol() != "" || len(symbol) > maxText {
		return v
	}
	v.identity = &identity{symbol, v.implies(true), v.implies(false)}
	return v
}

// anonymous is v as the result of an operation that may change it.
func (v value) anonymous() value {
	v.identity = nil
	return v
}

// calledAfter names the result of a function or an index by its operands, if they all have names.
func (v value) calledAfter(operation string, operands ...value) value {
	names := make([]string, len(operands))
	for i, operand := range operands {
		if names[i] = operand.symbol(); operand.literal != nil {
			names[i] = spelling(*operand.literal)
		} else if names[i] == "" {
			return v
		}
	}
	return v.called(operation + "(" + strings.Join(names, ", ") + ")")
}

// spelling tells apart the literals that == does.
func spelling(literal cty.Value) string {
	switch {
	case literal.IsNull():
		return "null"
	case literal.RawEquals(cty.True):
		return "true"
	case literal.Type() == cty.Number:
		return literal.AsBigFloat().String()
	}
	return literal.GoString()
}

// given is v in a branch that is taken only under some premises.
func (v value) given(ps premises) value {
	if len(ps) == 0 {
		return v
	}
	return v.through(&route{premises: ps})
}

// testing makes v the result of a test, with what follows from each outcome.
func (v value) testing(ifTrue, ifFalse premises) value {
	v.identity = nil
	if v.literal == nil && len(ifTrue)+len(ifFalse) > 0 {
		v.identity = &identity{ifTrue: ifTrue, ifFalse: ifFalse}
	}
	return v
}

// comparison gives the premises of x == "a", x != null, length(x) > 0 and their like.
func comparison(op *hclsyntax.Operation, left, right value) (ifTrue, ifFalse premises) {
	if left.literal != nil && (op == hclsyntax.OpEqual || op == hclsyntax.OpNotEqual) {
		left, right = right, left
	}
	if right.literal == nil {
		return nil, nil
	}
	equals := func(literal cty.Value) (equal, differs premises) {
		switch {
		case literal.RawEquals(cty.True):
			return left.implies(true), left.implies(false)
		case literal.RawEquals(cty.False):
			return left.implies(false), left.implies(true)
		case left.symbol() == "":
			return nil, nil
		}
		return premises{{left.symbol(), spelling(literal), true}}, premises{{left.symbol(), spelling(literal), false}}
	}
	isZero, isOne := right.literal.RawEquals(cty.Zero), right.literal.RawEquals(cty.NumberIntVal(1))
	switch {
	case op == hclsyntax.OpEqual:
		ifTrue, ifFalse = equals(*right.literal)
	case op == hclsyntax.OpNotEqual:
		ifFalse, ifTrue = equals(*right.literal)
	// A number that is compared so is a length or a count, and never negative.
	case op == hclsyntax.OpGreaterThan && isZero, op == hclsyntax.OpGreaterThanOrEqual && isOne:
		ifFalse, ifTrue = equals(cty.Zero)
	case op == hclsyntax.OpLessThan && isOne, op == hclsyntax.OpLessThanOrEqual && isZero:
		ifTrue, ifFalse = equals(cty.Zero)
	}
	return ifTrue, ifFalse
}

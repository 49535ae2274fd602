// Package keys compares key sets without knowing any value. It reduces an expression to a term in
// which locals are inlined and loop variables have no names, and a collection to rows: sources, a
// key and a set of conditions. Every answer that is not a proof is "don't know".
package keys

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

type op byte

const (
	opUnique    op = iota // equal to nothing else
	opLiteral             // value
	opRef                 // text is the address
	opAttr                // args[0].text
	opIndex               // args[0][args[1]]
	opCall                // text(args...); an operator counts as a function
	opCond                // args[0] ? args[1] : args[2]
	opTemplate            // args joined
	opTuple               // [args...]
	opObject              // { args[0] = args[1], ... }
	opFor                 // a loop or a splat over args[0]; node and env expand it
	opBound               // a variable of an opFor that is not being expanded
	opElement             // the element of args[0] that a loop is at; text tells nested loops apart
	opKey                 // the key of the element args[0]
	opValue               // its value
	opString              // args[0] converted to a string
	opConverted           // args[0] after a conversion that may have changed its type
)

// term is an expression's meaning. Equal terms are one pointer.
type term struct {
	op     op
	text   string
	args   []*term
	id     int // greater than the ids of its args
	value  cty.Value
	fields []field      // of an opObject
	node   *config.Node // where it was first met
	env    *env

	shape *shape
	keyed bool // some for_each takes it as it is, so it is a map or a set of strings
}

type field struct{ key, value *term }

// env binds the variables of a loop, of a repeated block or of a splat.
type env struct {
	Binder   // its Loop may also be a splat
	outer    *env
	key, val *term
	depth    int
}

func (e *env) bind(b Binder, key, val *term) *env { return &env{b, e, key, val, e.level() + 1} }

// find returns the innermost binding by b, or nil.
func (e *env) find(b Binder) *env {
	for e != nil && e.Binder != b {
		e = e.outer
	}
	return e
}

func (e *env) level() int {
	if e == nil {
		return 0
	}
	return e.depth
}

// Solver answers questions about one module, for one goroutine.
type Solver struct {
	module *config.Module
	terms  map[string]*term
	roots  map[*config.Attr]*term
	rows   map[rowsKey][]row
	steps  int // left for the current question

	hasReplacedValues bool // some rows have left out the values of a merge()
}

// New starts a solver.
func New(m *config.Module) *Solver {
	return &Solver{module: m, terms: map[string]*term{}, roots: map[*config.Attr]*term{}, rows: map[rowsKey][]row{}}
}

func (s *Solver) make(op op, text string, args ...*term) *term {
	id := append(make([]byte, 0, 64), byte(op))
	for _, arg := range args {
		id = append(strconv.AppendInt(id, int64(arg.id), 36), ',')
	}
	id = append(append(id, ';'), text...)
	t := s.terms[string(id)]
	if t == nil {
		t = &term{op: op, text: text, args: args, id: len(s.terms)}
		s.terms[string(id)] = t
	}
	return t
}

func (s *Solver) unique() *term { return s.make(opUnique, strconv.Itoa(len(s.terms))) }

func (s *Solver) literal(v cty.Value) *term {
	t := s.make(opLiteral, v.GoString())
	t.value = v
	return t
}

func (t *term) calls(function string, args int) bool {
	return t.op == opCall && t.text == function && len(t.args) == args
}

// collection is what the opKey or opValue t is taken from.
func (t *term) collection() *term { return t.args[0].args[0] }

func (t *term) is(v cty.Value) bool { return t.op == opLiteral && t.value.RawEquals(v) }

func (t *term) stringLiteral() (string, bool) {
	if t.op == opLiteral && t.value.Type() == cty.String && !t.value.IsNull() {
		return t.value.AsString(), true
	}
	return "", false
}

func (t *term) empty() bool {
	if t.op == opCall && len(t.args) == 1 && refs.Converts.Has(t.text) {
		return t.args[0].empty()
	}
	return (t.op == opTuple || t.op == opObject) && len(t.args) == 0
}

// asKey drops the conversions that make no difference to an instance key.
func (t *term) asKey() *term {
	for t.op == opString || t.op == opConverted {
		t = t.args[0]
	}
	return t
}

// root is the term of a whole attribute that uses no loop variable. A reference that leads back to
// the attribute equals nothing else.
func (s *Solver) root(a *config.Attr) *term {
	if s.roots[a] == nil {
		s.roots[a] = s.unique()
		s.roots[a] = s.term(a.Root(), nil)
	}
	return s.roots[a]
}

func (s *Solver) term(n *config.Node, e *env) *term {
	n = n.Inner()
	if v, ok := n.Literal(); ok {
		return s.literal(v)
	}
	switch expr := n.Expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		ref := n.Ref()
		return s.traverse(s.reference(ref, e), ref.Rest)
	case *hclsyntax.RelativeTraversalExpr:
		return s.traverse(s.term(n.Kid(expr.Source), e), expr.Traversal)
	case *hclsyntax.ForExpr, *hclsyntax.SplatExpr:
		return s.loop(n, e)
	case *hclsyntax.AnonSymbolExpr:
		for ; e != nil; e = e.outer {
			if splat, ok := e.Loop.Splat(); ok && splat.Expr.(*hclsyntax.SplatExpr).Item == expr {
				return e.val
			}
		}
		return s.unique()
	}
	args := make([]*term, len(n.Kids))
	for i, kid := range n.Kids {
		args[i] = s.term(kid, e)
	}
	t := s.compound(n, args)
	if t.node == nil {
		t.node = n
	}
	return t
}

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=", hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
	hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=", hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-",
	hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%", hclsyntax.OpNegate: "-",
}

func (s *Solver) compound(n *config.Node, args []*term) *term {
	switch expr := n.Expr.(type) {
	case *hclsyntax.IndexExpr:
		return s.index(args[0], args[1])
	case *hclsyntax.ConditionalExpr:
		return s.make(opCond, "", args...)
	case *hclsyntax.TupleConsExpr:
		return s.make(opTuple, "", args...)
	case *hclsyntax.ObjectConsExpr:
		return s.object(args)
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateJoinExpr:
		for i, part := range args {
			args[i] = part.asKey()
		}
		return s.make(opTemplate, "", args...)
	case *hclsyntax.UnaryOpExpr:
		return s.make(opCall, operators[expr.Op], args...)
	case *hclsyntax.BinaryOpExpr:
		return s.binary(operators[expr.Op], args[0], args[1])
	case *hclsyntax.FunctionCallExpr:
		if expr.ExpandFinal {
			return s.make(opCall, n.Function()+"...", args...)
		}
		return s.call(n.Function(), args)
	}
	return s.unique()
}

// object takes keys and values in turn.
func (s *Solver) object(args []*term) *term {
	t := s.make(opObject, "", args...)
	if t.fields == nil {
		for pair := range slices.Chunk(args, 2) {
			t.fields = append(t.fields, field{pair[0], pair[1]})
		}
	}
	return t
}

// binary gives comparisons one spelling: a < b is b > a, and a == b is b == a.
func (s *Solver) binary(operator string, a, b *term) *term {
	switch operator {
	case "!=":
		return s.make(opCall, "!", s.binary("==", a, b))
	case "<":
		return s.binary(">", b, a)
	case "<=":
		return s.binary(">=", b, a)
	case "==", "||":
		if a.id > b.id {
			a, b = b, a
		}
	}
	return s.make(opCall, operator, a, b)
}

func (s *Solver) reference(ref config.Ref, e *env) *term {
	switch ref.Kind {
	case config.Local:
		if a := s.module.Local(ref.Name); a != nil {
			return s.root(a)
		}
	case config.Variable, config.Resource, config.Call:
		return s.make(opRef, ref.Address)
	case config.Context:
		if ref.Block == nil && ref.Address != "self" {
			return s.make(opRef, ref.Address)
		}
	case config.LoopKey, config.EachKey:
		if bound := e.find(Binder{ref.Loop, ref.Block}); bound != nil {
			return bound.key
		}
	case config.LoopValue, config.EachValue:
		if bound := e.find(Binder{ref.Loop, ref.Block}); bound != nil {
			return bound.val
		}
	}
	return s.unique()
}

func (s *Solver) traverse(t *term, steps hcl.Traversal) *term {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			t = s.attr(t, step.Name)
		case hcl.TraverseIndex:
			t = s.index(t, s.literal(step.Key))
		default:
			return s.unique()
		}
	}
	return t
}

func (s *Solver) attr(of *term, name string) *term {
	if of.op == opConverted {
		return s.make(opConverted, of.text, s.attr(of.args[0], name))
	}
	if value, _ := of.field(name); value != nil {
		return value
	}
	// merge(v, { size = 1 }).name is v.name.
	if of.calls("merge", 2) {
		if value, isAbsent := of.args[1].field(name); value != nil {
			return value
		} else if isAbsent {
			return s.attr(of.args[0], name)
		}
	}
	return s.make(opAttr, name, of)
}

// field looks in an object that is written out. The last of two equal keys wins, and a computed key may be any.
func (t *term) field(name string) (value *term, isAbsent bool) {
	for _, f := range slices.Backward(t.fields) {
		key, literal := f.key.stringLiteral()
		if !literal {
			return nil, false
		}
		if key == name {
			return f.value, false
		}
	}
	return nil, t.op == opObject
}

func (s *Solver) index(of, key *term) *term {
	if name, ok := key.stringLiteral(); ok {
		return s.attr(of, name)
	}
	if k := key.asKey(); k.op == opKey && k.collection() == of {
		return s.make(opValue, "", k.args[0]) // m[k] in a loop over m is the loop's value
	}
	return s.make(opIndex, "", of, key.asKey())
}

// loop names the variables of a loop or splat by their depth, so that [for a in x : a] and
// [for b in x : b] are one term.
func (s *Solver) loop(n *config.Node, e *env) *term {
	depth := strconv.Itoa(e.level())
	args := []*term{s.term(n.Kids[0], e)}
	inner := e.bind(Binder{Loop: n}, s.make(opBound, "k"+depth, args[0]), s.make(opBound, "v"+depth, args[0]))
	for _, kid := range n.Kids[1:] {
		args = append(args, s.term(kid, inner))
	}
	form := "splat"
	if l, ok := n.Loop(); ok {
		form = strconv.FormatBool(l.Key != nil) + strconv.FormatBool(l.For.Group)
	}
	t := s.make(opFor, form+depth, args...)
	if t.node == nil {
		t.node, t.env = n, e
	}
	return t
}

// mentions reports whether part occurs in t.
func (t *term) mentions(part *term, seen map[*term]bool) bool {
	if t.id <= part.id || seen[t] {
		return t == part
	}
	seen[t] = true
	return slices.ContainsFunc(t.args, func(arg *term) bool { return arg.mentions(part, seen) })
}

package keys

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Kind is what a value provably is, unless it is null or the empty fallback of a try.
type Kind int

// The kinds.
const (
	Unknown Kind = iota
	String
	Number
	Bool
	List // or tuple
	Set
	Map     // or object
	nothing // null, or an element of an empty collection
)

// shape is an inferred type.
type shape struct {
	kind     Kind
	elem     *shape
	attrs    map[string]*shape // if set, the only attributes that it can have
	declared bool              // a type constraint made it uniform, so a conversion leaves it alone
}

// maxShapeDepth keeps the shapes of locals that double at each step small.
const maxShapeDepth = 4

var (
	unknownShape = &shape{}
	nothingShape = &shape{kind: nothing}
	stringShape  = &shape{kind: String, declared: true}
	numberShape  = &shape{kind: Number, declared: true}
	boolShape    = &shape{kind: Bool, declared: true}
)

func declaredShape(t cty.Type) *shape {
	s := &shape{declared: !t.HasDynamicTypes()}
	switch {
	case t == cty.String:
		return stringShape
	case t == cty.Number:
		return numberShape
	case t == cty.Bool:
		return boolShape
	case t.IsListType():
		s.kind, s.elem = List, declaredShape(t.ElementType())
	case t.IsSetType():
		s.kind, s.elem = Set, declaredShape(t.ElementType())
	case t.IsMapType():
		s.kind, s.elem = Map, declaredShape(t.ElementType())
	case t.IsTupleType():
		s.kind, s.elem, s.declared = List, unknownShape, false
	case t.IsObjectType():
		s.kind, s.attrs = Map, map[string]*shape{}
		for name, attr := range t.AttributeTypes() {
			s.attrs[name] = declaredShape(attr)
		}
	}
	return s
}

func (s *shape) element() *shape {
	switch {
	case s.kind == nothing:
		return s
	case s.elem == nil && s.attrs != nil:
		s.elem = nothingShape
		for _, name := range slices.Sorted(maps.Keys(s.attrs)) {
			s.elem = join(s.elem, s.attrs[name], 0)
		}
	case s.elem == nil:
		return unknownShape
	}
	return s.elem
}

// attr is the shape of an attribute where reading it succeeds.
func (s *shape) attr(name string) *shape {
	if s.attrs == nil {
		return s.element()
	}
	if attr := s.attrs[name]; attr != nil {
		return attr
	}
	return nothingShape
}

// join is the shape of a value that is a or b.
func join(a, b *shape, depth int) *shape {
	switch {
	case a == b || b.kind == nothing:
		return a
	case a.kind == nothing:
		return b
	case a.kind != b.kind || a.kind == Unknown:
		return unknownShape
	case depth >= maxShapeDepth:
		return &shape{kind: a.kind}
	case a.attrs != nil && b.attrs != nil && len(a.attrs)+len(b.attrs) < 200:
		attrs := maps.Clone(a.attrs)
		for name, attr := range b.attrs {
			attrs[name] = join(a.attr(name), attr, depth+1)
		}
		return &shape{kind: Map, attrs: attrs}
	}
	return &shape{kind: a.kind, elem: join(a.element(), b.element(), depth+1)}
}

// converted is a collection after its elements were unified, which can turn a bool or a number
// anywhere in it into a string.
func (s *shape) converted() *shape {
	if s.uniform() {
		return s
	}
	return &shape{kind: s.kind}
}

// uniform reports whether the elements already have one type, so that a conversion leaves them alone.
func (s *shape) uniform() bool {
	return s.kind == nothing || s.element().declared || s.element().kind == nothing
}

// makesSet reports whether toset cannot fail, as it does on a map or on [1, true].
func (s *shape) makesSet() bool { return s.isSequence() && s.uniform() }

func (s *shape) isSequence() bool { return s.kind == List || s.kind == Set }

func (s *Solver) shapeOf(t *term) *shape {
	if t.op == opKey && t.collection().keyed {
		return stringShape
	}
	if t.shape == nil {
		t.shape = s.infer(t)
	}
	return t.shape
}

func (s *Solver) isString(t *term) bool { return s.shapeOf(t).kind == String }

func (s *Solver) joinAll(terms []*term) *shape {
	joined := nothingShape
	for _, t := range terms {
		joined = join(joined, s.shapeOf(t), 0)
	}
	return joined
}

func (s *Solver) infer(t *term) *shape {
	switch t.op {
	case opLiteral:
		if t.value.IsNull() {
			return nothingShape
		}
		return declaredShape(t.value.Type())
	case opString, opTemplate:
		return stringShape
	case opRef:
		return s.inferReference(t.text)
	case opAttr:
		return s.shapeOf(t.args[0]).attr(t.text)
	case opIndex:
		return s.shapeOf(t.args[0]).element()
	case opValue:
		return s.shapeOf(t.collection()).element()
	case opKey:
		return s.shapeOf(t.collection()).key()
	case opBound:
		if t.text[0] == 'k' {
			return s.shapeOf(t.args[0]).key()
		}
		return s.shapeOf(t.args[0]).element()
	case opConverted:
		if s.isString(t.args[0]) {
			return stringShape
		}
	case opCond:
		return s.unified(t.args[1:])
	case opTuple:
		return &shape{kind: List, elem: s.joinAll(t.args)}
	case opObject:
		return s.inferObject(t)
	case opFor:
		return s.inferLoop(t)
	case opCall:
		return s.inferCall(t)
	}
	return unknownShape
}

func (s *shape) key() *shape {
	switch s.kind {
	case Map:
		return stringShape
	case List:
		return numberShape
	case Set:
		return s.element()
	}
	return unknownShape
}

// unified is the shape of whichever of the terms is chosen, after all are converted to one type.
func (s *Solver) unified(terms []*term) *shape {
	filled := slices.DeleteFunc(slices.Clone(terms), (*term).empty)
	if len(filled) == 0 {
		filled = terms
	}
	joined := s.joinAll(filled)
	if joined.kind >= List {
		return joined.converted()
	}
	return joined
}

func (s *Solver) inferReference(address string) *shape {
	b := s.module.Block(address)
	switch {
	case b == nil:
	case b.Type == "variable":
		t, _, _ := b.ValueType()
		return declaredShape(t)
	case b.Attr("for_each") != nil:
		return &shape{kind: Map}
	case b.Attr("count") != nil:
		return &shape{kind: List}
	}
	return unknownShape
}

func (s *Solver) inferObject(t *term) *shape {
	object, computed := &shape{kind: Map, attrs: map[string]*shape{}}, false
	var values []*term
	for _, f := range t.fields {
		name, literal := f.key.stringLiteral()
		object.attrs[name], computed = s.shapeOf(f.value), computed || !literal
		values = append(values, f.value)
	}
	if computed {
		return &shape{kind: Map, elem: s.joinAll(values)}
	}
	return object
}

func (s *Solver) inferLoop(t *term) *shape {
	l, ok := t.node.Loop()
	switch {
	case !ok:
		if !s.shapeOf(t.args[0]).isSequence() {
			return &shape{kind: List} // a splat wraps anything else in a list
		}
		return &shape{kind: List, elem: s.shapeOf(t.args[1])}
	case l.Key == nil:
		return &shape{kind: List, elem: s.shapeOf(t.args[1])}
	case l.For.Group:
		return &shape{kind: Map, elem: &shape{kind: List, elem: s.shapeOf(t.args[2])}}
	}
	return &shape{kind: Map, elem: s.shapeOf(t.args[2])}
}

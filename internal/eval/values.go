package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

// untyped marks a collection whose elements and order are right, while the engine may hold it, or
// a part of it, as another kind: a tuple as a list or a set, an object as a map.
type untyped struct{}

// maybeSet reports whether the engine may hold a tuple as a set, which has no positions.
func maybeSet(v cty.Value) bool { return v.Type().IsTupleType() && v.HasMark(untyped{}) }

var errSchema = fail(OutOfSight, "the type of a collection", "depends on a provider's schema or on a value that only the engine knows")

func isMapping(ty cty.Type) bool { return ty.IsObjectType() || ty.IsMapType() }

func isSequence(ty cty.Type) bool { return ty.IsTupleType() || ty.IsListType() || ty.IsSetType() }

// hasParts reports whether v is a collection or structure that is known and not null.
func hasParts(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && (isMapping(v.Type()) || isSequence(v.Type()))
}

func bare(v cty.Value) cty.Value {
	v, _ = v.Unmark()
	return v
}

func knownString(v cty.Value) (string, bool) {
	if v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	return bare(v).AsString(), true
}

// naturalNumber reads a known whole number of zero or more.
func naturalNumber(v cty.Value) (n int, ok bool) {
	ok = v.Type() == cty.Number && gocty.FromCtyValue(bare(v), &n) == nil
	return n, ok && n >= 0
}

func partTypes(ty cty.Type) []cty.Type {
	switch {
	case ty.IsCollectionType():
		return []cty.Type{ty.ElementType()}
	case ty.IsTupleType():
		return ty.TupleElementTypes()
	case ty.IsObjectType():
		return slices.Collect(maps.Values(ty.AttributeTypes()))
	}
	return nil
}

// parts are the elements of a collection or structure, in order.
type parts struct {
	names  []string // nil for a sequence
	values []cty.Value
}

func partsOf(v cty.Value) parts {
	v = bare(v)
	p := parts{values: make([]cty.Value, 0, v.LengthInt())}
	if isMapping(v.Type()) {
		p.names = make([]string, 0, v.LengthInt())
	}
	for key, element := range v.Elements() {
		p.values = append(p.values, element)
		if p.names != nil {
			p.names = append(p.names, key.AsString())
		}
	}
	return p
}

func (p parts) byName() map[string]cty.Value {
	elements := make(map[string]cty.Value, len(p.names))
	for i, name := range p.names {
		elements[name] = p.values[i]
	}
	return elements
}

// structure is an object or a tuple.
func (p parts) structure() cty.Value {
	if p.names != nil {
		return cty.ObjectVal(p.byName())
	}
	return cty.TupleVal(p.values)
}

func (p parts) uniform() bool {
	return !slices.ContainsFunc(p.values, func(v cty.Value) bool { return !v.Type().Equals(p.values[0].Type()) })
}

// as builds a value of the same kind as ty, or a structure if the elements differ in type.
func (p parts) as(ty cty.Type) cty.Value {
	switch empty := len(p.values) == 0; {
	case !ty.IsCollectionType() || !p.uniform():
		return p.structure()
	case empty && ty.IsMapType():
		return cty.MapValEmpty(ty.ElementType())
	case empty && ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	case empty:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsMapType():
		return cty.MapVal(p.byName())
	case ty.IsSetType():
		return cty.SetVal(p.values)
	}
	return cty.ListVal(p.values)
}

// mapParts rebuilds a value that has parts, and keeps its own marks.
func mapParts(v cty.Value, f func(cty.Value) cty.Value) cty.Value {
	p := partsOf(v)
	for i, element := range p.values {
		p.values[i] = f(element)
	}
	return p.as(v.Type()).WithSameMarks(v)
}

// settle repairs the marks after a library call, which may move or drop them. Each unknown value gets
// one Failure and a known value none, except a set with unknown elements: those cannot hold marks.
func settle(v cty.Value, cause *Failure) cty.Value {
	cause = cmp.Or(causeOf(v), cause)
	clean := bare(v)
	switch {
	case !v.IsKnown():
		clean = clean.Mark(*cmp.Or(cause, errUntraced))
	case !hasParts(v):
	case v.Type().IsSetType():
		if !clean.IsWhollyKnown() {
			clean = clean.Mark(*cmp.Or(cause, errUntraced))
		}
	default:
		clean = mapParts(clean, func(part cty.Value) cty.Value { return settle(part, cause) })
	}
	return inherit(clean, v)
}

// inherit gives a part of a value the marks of the whole that bear on it.
func inherit(part, whole cty.Value) cty.Value {
	if !whole.IsMarked() {
		return part
	}
	return withSecrecy(looseIn(whole, part), whole)
}

// looseIn marks a collection as untyped if it is a part of one that is.
func looseIn(whole, part cty.Value) cty.Value {
	if whole.HasMark(untyped{}) && hasParts(part) {
		return part.Mark(untyped{})
	}
	return part
}

// unordered reports whether v is a set with an unknown element, so that its order and size are unknown.
func unordered(v cty.Value) bool { return v.Type().IsSetType() && v.IsKnown() && causeOf(v) != nil }

// export leaves only the marks that other packages know of.
func (ev *evaluator) export(v cty.Value) cty.Value {
	v, s := ev.reveal(v)
	if s.exact() {
		return v
	}
	return exported(settle(v, s.cause))
}

func exported(v cty.Value) cty.Value {
	switch {
	case unordered(v):
		return typed(dependent(v), v.Type())
	case hasParts(v):
		return withSecrecy(mapParts(bare(v), exported), v)
	}
	return v
}

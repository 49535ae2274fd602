package infer

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// KindOf is the kind of a type.
func KindOf(ty cty.Type) Kind {
	switch {
	case ty == cty.String:
		return String
	case ty == cty.Number:
		return Number
	case ty == cty.Bool:
		return Bool
	case ty.IsTupleType():
		return Tuple
	case ty.IsListType():
		return List
	case ty.IsSetType():
		return Set
	case ty.IsMapType() || ty.IsObjectType():
		return Map
	}
	return Unknown
}

// converted is a value as a variable of some type receives it.
func (a *Analysis) converted(v *Value, ty cty.Type) *Value {
	if ty == cty.DynamicPseudoType {
		return v
	}
	if v.Kind == nothing {
		v = unknown.marked(v.Marks) // an optional attribute may have a default
	}
	result := &Value{Kind: KindOf(ty), Marks: v.Marks, Sources: v.Sources, secret: v.secret, secretKeys: v.secretKeys, isInput: v.isInput}
	switch {
	case ty.IsObjectType():
		result.byName = func(name string) *Value {
			if !ty.HasAttribute(name) {
				return absent
			}
			return a.converted(v.field(name), ty.AttributeType(name))
		}
		result.parts = lazyParts(func() (parts []part) {
			for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
				parts = append(parts, part{name: name, value: lazyValue(func() *Value { return result.byName(name) })})
			}
			return parts
		})
	case ty.IsCollectionType():
		result.parts = lazyParts(func() []part {
			parts := mapParts(v.elements(), func(element *Value) *Value { return a.converted(element, ty.ElementType()) })
			if ty.HasDynamicTypes() {
				return unifiedParts(parts)
			}
			return parts
		})
	}
	if ty.IsSetType() { // its elements cannot hold marks
		marks, _ := a.deep(result, 0)
		return result.marked(marks)
	}
	return result
}

// unifiedKind is the kind that some values are converted to when they must have one type.
func unifiedKind(values []*Value) Kind {
	kind := nothing
	for _, v := range values {
		switch {
		case v.Kind == kind || v.Kind == nothing:
		case kind == nothing:
			kind = v.Kind
		default:
			kind = unifiedPair(min(kind, v.Kind), max(kind, v.Kind))
		}
	}
	return kind
}

// unifiedPair takes two kinds in the order of their declaration.
func unifiedPair(a, b Kind) Kind {
	switch {
	case a == String && b.IsPrimitive():
		return String
	case a == Tuple && b == Set:
		return Set
	case a == Tuple && b == List, a == List && b == Set:
		return List
	}
	return Unknown
}

// unified is a collection whose elements have been converted to one type.
func (v *Value) unified(kind Kind) *Value {
	result := *v
	result.Kind, result.byName = kind, nil
	result.parts = lazyParts(func() []part { return unifiedParts(v.elements()) })
	return &result
}

func unifiedParts(parts []part) []part {
	if len(parts) < 2 {
		return parts
	}
	kind := lazy(Unknown, func() Kind { return unifiedKind(valuesOf(parts)) })
	return mapParts(parts, func(element *Value) *Value {
		if element.Kind == String || element.Kind == Map {
			return element.loosened()
		}
		return element.loosened().ofKind(kind())
	})
}

// loosened forgets the kinds that a conversion can change: a number or a bool to a string, and a tuple or a set to another sequence.
func (v *Value) loosened() *Value {
	result := *v
	if v.Kind != String && v.Kind != Map && v.Kind != List && v.Kind != nothing {
		result.Kind = Unknown
	}
	if v.parts != nil {
		result.parts = lazyParts(func() []part { return mapParts(v.parts(), (*Value).loosened) })
	}
	if v.byName != nil {
		result.byName = func(name string) *Value { return v.byName(name).loosened() }
	}
	return &result
}

// CommonKind is the kind that values of some types are converted to when they must have one type.
func CommonKind(types []cty.Type) Kind {
	values := make([]*Value, len(types))
	for i, ty := range types {
		values[i] = &Value{Kind: KindOf(ty)}
	}
	if len(values) == 0 {
		return Unknown
	}
	return unifiedKind(values)
}

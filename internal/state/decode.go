package state

import (
	"encoding/json"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// decoder turns decoded JSON into values. The dynamic type stands for a type that is not recorded.
type decoder struct {
	marks   Marks
	wrapped bool
}

func (d decoder) value(raw any, ty cty.Type, s *secrets) cty.Value {
	v := d.bare(raw, ty, s)
	// A path into a set names the element by its value, so it says only that some element is secret.
	if s != nil && (s.whole || d.wrapped && ty.IsSetType()) {
		return v.WithMarks(d.marks.Sensitive)
	}
	return v
}

func (d decoder) bare(raw any, ty cty.Type, s *secrets) cty.Value {
	switch raw := raw.(type) {
	case string:
		return cty.StringVal(raw)
	case bool:
		return cty.BoolVal(raw)
	case json.Number:
		if n, err := cty.ParseNumberVal(raw.String()); err == nil {
			return n
		}
		return cty.DynamicVal
	case []any:
		return d.sequence(raw, ty, s)
	case map[string]any:
		if d.wrapped && ty == cty.DynamicPseudoType {
			switch inner, ty, ok := unwrap(raw); {
			case ok && ty.IsPrimitiveType():
				return cty.DynamicVal // a wrapper, or a block with these two arguments
			case ok:
				return d.bare(inner, ty, s)
			}
		}
		return d.mapping(raw, ty, s)
	}
	return cty.NullVal(ty.WithoutOptionalAttributesDeep())
}

func (d decoder) sequence(raw []any, ty cty.Type, s *secrets) cty.Value {
	elements := make([]cty.Value, len(raw))
	for i := range raw {
		element := cty.DynamicPseudoType
		if ty.IsCollectionType() {
			element = ty.ElementType()
		} else if ty.IsTupleType() && i < ty.Length() {
			element = ty.TupleElementType(i)
		}
		elements[i] = d.value(raw[i], element, s.at(strconv.Itoa(i)))
	}
	switch {
	case ty.IsTupleType():
		return cty.TupleVal(elements)
	case ty.IsListType() && len(raw) == 0:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType() && len(raw) == 0:
		return cty.SetValEmpty(ty.ElementType())
	case ty.IsListType() && cty.CanListVal(elements):
		return cty.ListVal(elements)
	case ty.IsSetType() && cty.CanSetVal(elements):
		return cty.SetVal(elements)
	}
	return cty.TupleVal(elements).WithMarks(d.marks.Untyped)
}

func (d decoder) mapping(raw map[string]any, ty cty.Type, s *secrets) cty.Value {
	elements := make(map[string]cty.Value, len(raw))
	for name := range raw {
		element := cty.DynamicPseudoType
		if ty.IsMapType() {
			element = ty.ElementType()
		} else if ty.IsObjectType() && ty.HasAttribute(name) {
			element = ty.AttributeType(name)
		}
		elements[name] = d.value(raw[name], element, s.at(name))
	}
	switch {
	case ty.IsObjectType():
		return cty.ObjectVal(elements)
	case ty.IsMapType() && len(raw) == 0:
		return cty.MapValEmpty(ty.ElementType())
	case ty.IsMapType() && cty.CanMapVal(elements):
		return cty.MapVal(elements)
	}
	return cty.ObjectVal(elements).WithMarks(d.marks.Untyped)
}

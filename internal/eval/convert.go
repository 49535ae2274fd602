package eval

import (
	"strconv"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// smallCollection is the size up to which cty is left to compare every pair of element types.
const smallCollection = 64

// convert is cty's conversion with optional() defaults, which may be nil. Unlike cty's, it takes linear
// time, reads the attributes of instances, and guesses no element type that an unknown element could change.
func (ev *evaluator) convert(v cty.Value, ty cty.Type, defaults *typeexpr.Defaults) (cty.Value, bool) {
	if ty == cty.DynamicPseudoType {
		return v, true
	}
	if o := opaqueOf(v); o != nil && ty.IsObjectType() {
		return ev.convertObject(v, o.attribute, ty, defaults)
	}
	if opaqueOf(v) != nil && ty.IsPrimitiveType() && ev.Sample != nil {
		return cty.DynamicVal, false
	}
	switch v = ev.as(opened(v), ty); {
	case !ev.spend(1):
		return errSteps.Value(), true
	case unordered(v) && !ty.IsSetType(), !v.IsKnown() && ty != cty.String:
		return typed(dependent(v), ty.WithoutOptionalAttributesDeep()), true
	case !hasParts(v):
	case ty.IsObjectType() && isMapping(v.Type()):
		fields := bare(v).AsValueMap()
		return ev.convertObject(v, func(name string) (cty.Value, bool) {
			field, ok := fields[name]
			return field, ok
		}, ty, defaults)
	case ty.IsMapType() && isMapping(v.Type()), (ty.IsListType() || ty.IsSetType()) && isSequence(v.Type()):
		return ev.convertCollection(v, ty, defaults)
	case ty.IsTupleType() && v.Type().IsTupleType() && ty.Length() == v.Type().Length():
		p, ok := ev.convertParts(v, func(i int) (cty.Type, *typeexpr.Defaults) {
			return ty.TupleElementType(i), inner(defaults, strconv.Itoa(i))
		})
		return withSecrecy(p.structure(), v), ok
	}
	return ctyConvert(v, ty)
}

func ctyConvert(v cty.Value, ty cty.Type) (cty.Value, bool) {
	converted, err := convert.Convert(v, ty)
	if err != nil {
		return cty.DynamicVal, false
	}
	return converted, true
}

func inner(defaults *typeexpr.Defaults, step string) *typeexpr.Defaults {
	if defaults == nil {
		return nil
	}
	return defaults.Children[step]
}

func (ev *evaluator) convertObject(v cty.Value, field func(string) (cty.Value, bool), ty cty.Type, defaults *typeexpr.Defaults) (cty.Value, bool) {
	fields := make(map[string]cty.Value, len(ty.AttributeTypes()))
	for name, fieldType := range ty.AttributeTypes() {
		part, ok := field(name)
		if !ok && !ty.AttributeOptional(name) {
			return cty.DynamicVal, false
		}
		if !ok {
			part = cty.NullVal(cty.DynamicPseudoType)
		}
		if defaults != nil && part.IsNull() {
			if fallback, ok := defaults.DefaultValues[name]; ok {
				part = withSecrecy(fallback, part)
			}
		}
		fields[name], ok = ev.convert(looseIn(v, part), fieldType, inner(defaults, name))
		if !ok {
			return cty.DynamicVal, false
		}
	}
	return withSecrecy(cty.ObjectVal(fields), v), true
}

func (ev *evaluator) convertParts(v cty.Value, target func(int) (cty.Type, *typeexpr.Defaults)) (parts, bool) {
	p := partsOf(v)
	for i, part := range p.values {
		if unordered(v) {
			part = settle(part, causeOf(v))
		}
		ty, defaults := target(i)
		converted, ok := ev.convert(looseIn(v, part), ty, defaults)
		if !ok {
			return p, false
		}
		p.values[i] = converted
	}
	return p, true
}

func (ev *evaluator) convertCollection(v cty.Value, ty cty.Type, defaults *typeexpr.Defaults) (cty.Value, bool) {
	p, ok := ev.convertParts(v, func(int) (cty.Type, *typeexpr.Defaults) { return ty.ElementType(), inner(defaults, "") })
	if !ok {
		return cty.DynamicVal, false
	}
	ty = ty.WithoutOptionalAttributesDeep()
	if len(p.values) == 0 && ty.ElementType() == cty.DynamicPseudoType && v.Type().IsCollectionType() {
		ty = collectionLike(ty, v.Type().ElementType())
	}
	if ty.IsSetType() && ty.HasDynamicTypes() {
		revealed, _ := ev.reveal(p.structure())
		if !revealed.IsKnown() {
			return withSecrecy(revealed, v), true
		}
		p = partsOf(revealed)
	}
	if p.uniform() {
		return withSecrecy(p.as(ty), v), true
	}
	mixed, ok := ev.unifyParts(p, ty)
	return withSecrecy(mixed, v), ok
}

// unifyParts makes a collection of elements that differ in type.
func (ev *evaluator) unifyParts(p parts, ty cty.Type) (cty.Value, bool) {
	v := p.structure()
	switch found := ev.survey(v); {
	case found.limit != nil:
		return found.limit.Value(), true
	case !found.exact() && ty.IsSetType():
		return typed(unknown(found.doubt()), ty), true
	case !found.exact():
		return blurParts(v, []cty.Type{cty.List(p.values[0].Type())}, found.doubt()).as(ty).Mark(untyped{}), true
	}
	if len(p.values) > smallCollection {
		if element := ev.unify(distinct(partTypes(v.Type()))...); element != cty.NilType && !element.HasDynamicTypes() {
			return ev.convert(v, collectionLike(ty, element), nil)
		}
	}
	if !ev.spend(unifySteps(partTypes(v.Type()), 0)) {
		return errSteps.Value(), true
	}
	return ctyConvert(v, ty)
}

func collectionLike(ty, element cty.Type) cty.Type {
	switch {
	case ty.IsMapType():
		return cty.Map(element)
	case ty.IsSetType():
		return cty.Set(element)
	}
	return cty.List(element)
}

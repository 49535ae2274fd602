package flow

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

func name(s string) value { return constant(cty.StringVal(s)) }

// declared converts v to the type of a variable.
func declared(v value, variable *config.Block) value {
	if v.isBlank() {
		return v.withoutDeclaredType()
	}
	t, defaults, _ := variable.ValueType()
	return converted(v, t, defaults)
}

// convert is Terraform's convert(value, type).
func (s *scope) convert(argument, constraint *config.Node) value {
	t, defaults, diags := typeexpr.TypeConstraintWithDefaults(constraint.Expr)
	if diags.HasErrors() {
		return value{}
	}
	return found(converted(s.eval(argument), t, defaults), false)
}

func converted(v value, t cty.Type, defaults *typeexpr.Defaults) value {
	k := kindOf(t)
	v.declared = nil // t may have optional attributes that the old type lacks
	switch {
	case k == unsure, v.failed, v.isNull(), t.IsTupleType():
		return v
	case k == scalar:
		if literal, ok := v.as(t); ok {
			return constant(literal)
		}
		v.body, v.via = nil, nil
	case v.body == nil:
	case t.IsObjectType():
		return convertedObject(v, t, defaults)
	default:
		if k == list {
			v = v.hiddenBy(v.size())
		}
		return v.mapped(k, func(element value) value { return converted(element, t.ElementType(), nested(defaults, "")) })
	}
	v.kind, v.untyped = k, false
	v.sized = v.sized && t.IsObjectType()
	return v
}

// convertedObject drops the attributes that the type lacks, and fills in the optional ones.
func convertedObject(v value, t cty.Type, defaults *typeexpr.Defaults) value {
	var entries []entry
	for _, attr := range slices.Sorted(maps.Keys(t.AttributeTypes())) {
		entries = append(entries, entry{name(attr), later(func() value {
			fallback := null
			if defaults != nil {
				if d, ok := defaults.DefaultValues[attr]; ok {
					fallback = constant(d)
				}
			}
			given := v.held(attr)
			switch {
			case given.failed, given.isNull():
				given = fallback
			case !given.present && t.AttributeOptional(attr):
				given = either(given, fallback)
			}
			return converted(given, t.AttributeType(attr), nested(defaults, attr))
		}), true})
	}
	object := collection(mapping, entries).hiddenBy(v.unknown)
	object.notNull = v.notNull
	return object
}

func nested(defaults *typeexpr.Defaults, name string) *typeexpr.Defaults {
	if defaults == nil {
		return nil
	}
	return defaults.Children[name]
}

package flow

import (
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// withoutValue is a variable of the top module. Its type is read only if an attribute of it is.
func withoutValue(variable *config.Block) value {
	if variable == nil {
		return value{}
	}
	return value{declared: later(func() cty.Type {
		t, _, _ := variable.ValueType()
		return t
	})}
}

// declaredElement is any element of a value whose contents are not known.
func (v value) declaredElement() value {
	if v.declared == nil {
		return value{}
	}
	return value{declared: later(func() cty.Type {
		if t := v.declared.get(); t.IsCollectionType() {
			return t.ElementType()
		}
		return cty.DynamicPseudoType
	})}
}

// declaredMember fails for an attribute that the type lacks, so that try(ids[each.value.typo], null) is null.
func (v value) declaredMember(name string) value {
	if v.declared == nil || !v.declared.get().IsObjectType() {
		return v.declaredElement()
	}
	t := v.declared.get()
	if !t.HasAttribute(name) {
		return failure
	}
	return value{declared: &lazy[cty.Type]{result: t.AttributeType(name)}}
}

func (v value) isDeclaredAsList() bool {
	return v.declared != nil && (kindOf(v.declared.get()) == list || kindOf(v.declared.get()) == set)
}

func (v value) withoutDeclaredType() value {
	v.declared = nil
	return v
}

package eval

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// Sample is one choice of all that a symbol leaves open: how many elements it has, whether it is
// true, and whether an optional attribute is given. It is for one goroutine.
type Sample struct {
	Seed     int
	Size     int // the elements of a collection; nested ones have fewer
	Switches Switches
	Defaults Defaults
	// Lists makes a symbol of no known type a list where a loop goes over it, and not a map. It must be
	// set if the first variable of a loop is to equal count.index.
	Lists bool
	// Literals lists by name what a variable or an attribute is compared with. Under Mixed it often is
	// one of them, since a filter such as v.kind == "public" would otherwise drop every element.
	Literals map[string][]cty.Value

	variables map[*config.Block]cty.Value
}

// Switches says which bools are true, and which optional attributes are given.
type Switches int

// The choices of switches.
const (
	Mixed Switches = iota
	AllOn
	AllOff
)

// Defaults says which variables of the root keep their default.
type Defaults int

// The choices of defaults.
const (
	AllDefaults    Defaults = iota
	ScalarDefaults          // a string, number or bool does; a collection, which is often empty, does not
	NoDefaults
)

func (s *Sample) root() symbol { return symbol(strconv.Itoa(s.Seed)) }

func (s *Sample) replacesDefault(v cty.Value) bool {
	return s.Defaults == NoDefaults || s.Defaults == ScalarDefaults && (v.IsNull() || !v.Type().IsPrimitiveType())
}

func (s *Sample) variable(b *config.Block, ty cty.Type) cty.Value {
	if _, made := s.variables[b]; !made {
		put(&s.variables, b, s.named(s.root().step("var"), b.Name(), ty, 0))
	}
	return s.variables[b]
}

// attribute is an attribute of a symbol of no known type.
func (s *Sample) attribute(of symbol, name string) cty.Value {
	return s.named(of, name, cty.DynamicPseudoType, 0)
}

func (s *Sample) named(of symbol, name string, ty cty.Type, depth int) cty.Value {
	own, literals := of.step(name), s.Literals[name]
	if s.Switches == Mixed && len(literals) > 0 && own.choose("is a literal", 3) > 0 {
		if v := literals[own.choose("literal", len(literals))]; ty == cty.DynamicPseudoType || v.Type().Equals(ty) {
			return v
		}
	}
	return s.typed(own, ty, depth)
}

func (s symbol) choose(what string, choices int) int {
	return int(digestOf(string(s), what)[0]) % choices
}

func (s *Sample) isOn(of symbol, what string) bool {
	return s.Switches == AllOn || s.Switches == Mixed && of.choose(what, 3) > 0
}

// typed gives a symbol a type. The depth counts the collections around it.
func (s *Sample) typed(of symbol, ty cty.Type, depth int) cty.Value {
	switch {
	case ty == cty.String:
		return cty.StringVal(of.text())
	case ty == cty.Bool:
		return cty.BoolVal(s.isOn(of, "true"))
	case ty == cty.Number && depth == 0:
		return cty.NumberIntVal(int64(s.Size)) // it may be a count
	case ty == cty.Number:
		return cty.NumberIntVal(int64(2 + of.choose("number", 16))) // 9 and 10 sort the other way as text
	case ty.IsObjectType():
		return s.object(of, ty, depth)
	case ty.IsTupleType():
		var p parts
		for i, element := range ty.TupleElementTypes() {
			p.values = append(p.values, s.typed(of.step(strconv.Itoa(i)), element, depth))
		}
		return p.structure()
	case ty.IsCollectionType():
		return s.collection(of, ty, depth)
	}
	return of.value()
}

func (s *Sample) object(of symbol, ty cty.Type, depth int) cty.Value {
	fields := map[string]cty.Value{}
	for name, fieldType := range ty.AttributeTypes() {
		fields[name] = cty.NullVal(fieldType.WithoutOptionalAttributesDeep())
		if !ty.AttributeOptional(name) || s.isOn(of, name) {
			fields[name] = s.named(of, name, fieldType, depth)
		}
	}
	return cty.ObjectVal(fields)
}

func (s *Sample) collection(of symbol, ty cty.Type, depth int) cty.Value {
	var p parts
	keys := of.keys(max(s.Size-depth, min(s.Size, 1)))
	for _, key := range keys {
		p.values = append(p.values, s.typed(of.step(key), ty.ElementType(), depth+1))
	}
	if ty.IsMapType() {
		p.names = keys
	}
	if ty.ElementType() == cty.DynamicPseudoType && !ty.IsSetType() {
		return p.structure() // a map of strings would take only a string as the default of lookup()
	}
	return p.as(ty.WithoutOptionalAttributesDeep())
}

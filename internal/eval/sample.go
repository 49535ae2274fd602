package eval

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// Sample is one choice of all that a symbol leaves open: how many elements it has, whether it is
// true, and whether an optional attribute is given. It is for one goroutine.
type Sample struct {
	Seed     int
	Size     int      // the elements of a collection; nested ones have fewer
	Switches Switches // which bools are true, and which optional attributes are given
	Defaults Defaults
	// Lists makes a symbol of no known type a list where a loop goes over it, and not a map. It must be
	// set if the first variable of a loop is to equal count.index.
	Lists bool
	// Matches says which symbols equal the literal that they are compared with. If none did, a filter
	// such as v.kind == "public" would drop every element, and leave nothing to compare.
	Matches Switches
	// Fixed, which the samples of one module may share, keeps the locals that read only literals and files.
	// Decoding data files can be most of the work.
	Fixed map[*config.Attr]cty.Value

	// Trace, if set, remembers how each symbol was reached. Its guesses take the place of Matches, and
	// a nested collection has Size elements too.
	Trace *Trace

	// Flipped, with a Trace, is one of its Switches that goes the other way.
	Flipped string
	// FillsBlocks, with a Trace, gives each block that would have no instance one all the same.
	FillsBlocks bool

	// HasChosen is set once any of these choices has decided a value, and HasMatched once Matches has.
	HasChosen, HasMatched bool

	variables map[*config.Block]cty.Value
}

// Switches says which of many choices are yes.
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
	s.HasChosen = true
	if _, made := s.variables[b]; !made {
		put(&s.variables, b, s.typed(s.step(s.step(s.root(), "var"), b.Name()), ty, 0))
	}
	return s.variables[b]
}

func (s symbol) choose(what string, choices int) int {
	return int(digestOf(string(s), what)[0]) % choices
}

func (s Switches) isOn(of symbol, what string) bool {
	return s == AllOn || s == Mixed && of.choose(what, 3) > 0
}

func (s *Sample) isOn(of symbol, what string) bool {
	if s.Trace == nil {
		return s.Switches.isOn(of, what)
	}
	id := s.Trace.Describe(string(of)).Pattern + " " + what
	s.Trace.Switches[id] = true
	return s.Switches.isOn(of, what) != (id == s.Flipped)
}

func (s *Sample) noteMadeUp() {
	if s.Trace != nil {
		s.Trace.HasMadeUp = true
	}
}

func (s *Sample) number(of symbol, depth int) int {
	s.noteMadeUp()
	if depth == 0 || s.Trace != nil {
		return s.Size // it may be a count
	}
	return 2 + of.choose("number", 16) // 9 and 10 sort the other way as text
}

// typed gives a symbol a type. The depth counts the collections around it.
func (s *Sample) typed(of symbol, ty cty.Type, depth int) cty.Value {
	switch {
	case ty == cty.String:
		return cty.StringVal(of.text())
	case ty == cty.Bool:
		return cty.BoolVal(s.isOn(of, "true"))
	case ty == cty.Number:
		return cty.NumberIntVal(int64(s.number(of, depth)))
	case ty.IsObjectType():
		return s.object(of, ty, depth)
	case ty.IsTupleType():
		var p parts
		for i, element := range ty.TupleElementTypes() {
			p.values = append(p.values, s.typed(s.step(of, strconv.Itoa(i)), element, depth))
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
			fields[name] = s.typed(s.step(of, name), fieldType, depth)
		}
	}
	return cty.ObjectVal(fields)
}

func (s *Sample) collection(of symbol, ty cty.Type, depth int) cty.Value {
	var p parts
	size := max(s.Size-depth, min(s.Size, 1))
	if s.Trace != nil {
		size = s.Size
	}
	keys := s.keys(of, size)
	for _, key := range keys {
		p.values = append(p.values, s.typed(s.step(of, key), ty.ElementType(), depth+1))
	}
	if ty.IsMapType() {
		p.names = keys
	}
	if ty.ElementType() == cty.DynamicPseudoType && !ty.IsSetType() {
		return p.structure() // a map of strings would take only a string as the default of lookup()
	}
	return p.as(ty.WithoutOptionalAttributesDeep())
}

// matches decides whether text with a symbol in it equals a literal. A symbol is never empty.
func (s *Sample) matches(text, literal string) bool {
	if !HoldsSymbol(text) || HoldsSymbol(literal) || literal == "" {
		return false
	}
	s.HasChosen, s.HasMatched = true, true
	if s.Trace != nil {
		return s.Trace.guesses.guess(s.Trace.Describe(text).Pattern, literal) == literal
	}
	return s.Matches.isOn(symbol(text), literal)
}

// keyFor decides which of the keys that are written out a symbol is, as in local.settings[var.stage].
func (s *Sample) keyFor(text string, keys []string) string {
	if !HoldsSymbol(text) || len(keys) == 0 || slices.ContainsFunc(keys, HoldsSymbol) {
		return text
	}
	s.HasChosen = true
	if s.Trace != nil {
		return cmp.Or(s.Trace.guesses.key(s.Trace.Describe(text).Pattern, keys), text)
	}
	return keys[symbol(text).choose("key", len(keys))]
}

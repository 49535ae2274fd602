package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/refs"
)

// A symbol stands for a value that is not known offline, such as aws_vpc.this.id or an unset variable.
// It is a string that is a digest of how the value is reached. So it passes through templates and
// functions as any text does, and two expressions give the same text if they read the same thing.
//
// A symbol of no known type becomes whatever it is used as. In the same Sample, x.a and x["a"] are
// one symbol, and a loop over x has the same elements as keys(x), toset(x) and x[0].
type symbol string

// A symbol starts with one of these characters, which are for private use and so in no real value.
const (
	ofAnyType = "\uE000"
	ofText    = "\uE001"

	symbolLength = len(ofAnyType) + 2*digestLength
	digestLength = 8
)

// HoldsSymbol reports whether text is made from a value that is not known offline. That cannot be
// told of a hash of one.
func HoldsSymbol(text string) bool { return strings.ContainsAny(text, ofAnyType+ofText) }

func digestOf(parts ...string) []byte {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return sum[:digestLength]
}

func (s symbol) step(name string) symbol {
	return symbol(ofAnyType + hex.EncodeToString(digestOf(string(s), name)))
}

func (s symbol) digest() string { return strings.TrimPrefix(string(s), ofAnyType) }

func (s symbol) text() string { return ofText + s.digest() }

func (s symbol) value() cty.Value { return cty.StringVal(string(s)) }

// keys are those of a symbol as a map, in order.
func (s *Sample) keys(of symbol, size int) []string {
	s.noteMadeUp()
	keys := make([]string, size)
	for i := range keys {
		keys[i] = s.step(of, "key "+strconv.Itoa(i)).text()
	}
	slices.Sort(keys)
	return keys
}

// symbolIn finds a symbol of no known type.
func (ev *evaluator) symbolIn(v cty.Value) (symbol, bool) {
	if ev.Sample == nil {
		return "", false
	}
	text, _ := knownString(v)
	return symbol(text), len(text) == symbolLength && strings.HasPrefix(text, ofAnyType)
}

// orSymbol puts a symbol in the place of an unknown value, if there is a Sample.
func (ev *evaluator) orSymbol(v cty.Value, name string) cty.Value {
	if ev.Sample == nil || v.IsKnown() {
		return v
	}
	return withSecrecy(ev.Sample.step(ev.Sample.root(), name).value(), v)
}

// as gives a symbol a type, and leaves any other value alone.
func (ev *evaluator) as(v cty.Value, ty cty.Type) cty.Value {
	if s, ok := ev.symbolIn(v); ok && ty != cty.String {
		ev.Sample.HasChosen = true
		return withSecrecy(ev.Sample.typed(s, ty, 0), v)
	}
	return v
}

var (
	anyMap  = cty.Map(cty.DynamicPseudoType)
	anyList = cty.List(cty.DynamicPseudoType)
)

// asLooped opens a symbol for a loop.
func (ev *evaluator) asLooped(v cty.Value) cty.Value {
	if ev.Sample != nil && ev.Sample.Lists {
		return ev.as(v, anyList)
	}
	return ev.as(v, anyMap)
}

// pick reads an attribute or an element of a symbol.
func (ev *evaluator) pick(from symbol, key cty.Value) (cty.Value, bool) {
	if name, ok := knownString(key); ok {
		return ev.Sample.step(from, name).value(), true
	}
	ev.Sample.HasChosen = true
	position, ok := naturalNumber(key)
	if keys := ev.Sample.keys(from, ev.Sample.Size); ok && position < len(keys) {
		return ev.Sample.step(from, keys[position]).value(), true
	}
	return cty.DynamicVal, false
}

// openArguments makes collections or numbers of the symbols that a function takes as such.
func (ev *evaluator) openArguments(name string, args []cty.Value) {
	for i, arg := range args {
		switch {
		case refs.TakesMaps.Has(name):
			args[i] = ev.as(arg, anyMap)
		case refs.TakesLists.Has(name), i == 0 && refs.TakesListFirst.Has(name), i > 0 && name == "join":
			args[i] = ev.as(arg, anyList)
		case name == "range":
			args[i] = ev.as(arg, cty.Number)
		}
	}
}

// callWithSymbols gives a symbol for a call that has no result offline: uuid(), a provider's
// function, or cidrsubnet() of a symbol, which is no valid prefix.
func (s *scope) callWithSymbols(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value, isKnown bool) (cty.Value, hcl.Diagnostics) {
	v, diags, doubt := cty.DynamicVal, hcl.Diagnostics(nil), s.doubt
	if isKnown && !s.in.ev.wouldHideSymbol(name, args) {
		v, diags = s.callWith(e, name, slices.Clone(args))
	}
	if s.in.ev.hasMissedSymbol(name, v, args) {
		v = cty.DynamicVal
	}
	if v.IsKnown() && diags == nil {
		return s.in.ev.keepSymbolic(name, v, args), nil
	}
	if v.IsKnown() || refs.MovesValues.Has(name) || name == "index" {
		return v, diags
	}
	all := s.in.ev.comparable(cty.TupleVal(args))
	switch {
	case diags != nil && !slices.ContainsFunc(args, isSymbolic):
		return v, diags
	case !all.IsWhollyKnown() || s.in.ev.steps < 0:
		return unknown(Why(all), v), nil
	}
	s.doubt = doubt
	all, _ = all.UnmarkDeep()
	return s.in.ev.orSymbol(dependent(args...), fmt.Sprintf("%s%#v", name, all)), nil
}

// wouldHideSymbol recognises a hash or an encoding of a symbol, which a Trace could not describe.
func (ev *evaluator) wouldHideSymbol(name string, args []cty.Value) bool {
	return ev.trace() != nil && (refs.HashesText.Has(name) || refs.Encodes.Has(name)) && slices.ContainsFunc(args, isSymbolic)
}

// hasMissedSymbol recognises replace(var.text, "NAME", each.key), which finds nothing in a symbol and may in its value.
func (ev *evaluator) hasMissedSymbol(name string, result cty.Value, args []cty.Value) bool {
	if ev.trace() == nil || name != "replace" || len(args) != 3 || !isSymbolic(args[0]) {
		return false
	}
	text, _ := knownString(result)
	replacement, _ := knownString(args[2])
	return len(replacement) > 1 && !strings.Contains(text, replacement)
}

func isSymbolic(v cty.Value) bool {
	text, _ := knownString(v)
	return HoldsSymbol(text)
}

// keepSymbolic mends a result that takes a symbol for the text that spells it: a part of a symbol is
// no literal, and a list of literals may contain a symbol.
func (ev *evaluator) keepSymbolic(name string, v cty.Value, args []cty.Value) cty.Value {
	switch text, _ := knownString(v); {
	case name == "substr" && isSymbolic(args[0]) && !HoldsSymbol(text):
		return cty.StringVal(ofText + text).WithSameMarks(v)
	case name == "contains" && len(args) == 2 && isSymbolic(args[1]) && hasParts(args[0]) && bare(v).False():
		isMatch := func(element cty.Value) bool { return ev.matchesLiteral(args[1], element) }
		return cty.BoolVal(slices.ContainsFunc(partsOf(args[0]).values, isMatch)).WithSameMarks(v)
	}
	return v
}

// matchesLiteral reports whether the Sample has it that a symbol equals a string, a number or a bool.
func (ev *evaluator) matchesLiteral(v, literal cty.Value) bool {
	text, isText := knownString(v)
	if ev.Sample == nil || !isText || !literal.IsKnown() || literal.IsNull() {
		return false
	}
	if other, isText := knownString(literal); isText {
		return ev.Sample.matches(text, other)
	}
	return literal.Type().IsPrimitiveType() && bare(ev.as(v, literal.Type())).RawEquals(bare(literal))
}

// keyIn puts one of a map's own keys in the place of a symbol that it lacks.
func (ev *evaluator) keyIn(collection, key cty.Value) cty.Value {
	if ev.Sample == nil || !isSymbolic(key) || !hasParts(collection) || !isMapping(collection.Type()) {
		return key
	}
	return cty.StringVal(ev.Sample.keyFor(bare(key).AsString(), partsOf(collection).names)).WithSameMarks(key)
}

// unifiesWithSymbols reports whether the type that two branches share is hidden behind a symbol.
func (ev *evaluator) unifiesWithSymbols(a, b cty.Value) bool {
	found := false
	_ = cty.Walk(cty.TupleVal([]cty.Value{a, b}), func(_ cty.Path, part cty.Value) (bool, error) {
		_, isSymbol := ev.symbolIn(part)
		found = found || isSymbol
		return !found, nil
	})
	return found
}

// comparable replaces each instance in a value by the symbol for its address.
func (ev *evaluator) comparable(v cty.Value) cty.Value {
	switch found := ev.survey(v); {
	case found.limit != nil:
		return found.limit.Value()
	case !found.instances:
		return v
	}
	var replace func(cty.Value) cty.Value
	replace = func(v cty.Value) cty.Value {
		switch o := opaqueOf(v); {
		case o != nil && o.member != nil:
			return withSecrecy(o.member.symbol().value(), v)
		case o != nil:
			return withSecrecy(replace(cty.TupleVal(o.layers)), v)
		case hasParts(v):
			return mapParts(v, replace)
		}
		return v
	}
	return replace(v)
}

package infer

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/secrets"
)

// Kind is the type of a value, as far as the source shows it.
type Kind int

// The kinds.
const (
	Unknown Kind = iota
	String
	Number
	Bool
	Tuple // or a list. Beside a set in a conditional, a tuple becomes a set
	List  // beside a set in a conditional, it stays a list
	Set
	Map     // or object
	nothing // null, or an attribute that is not there
)

// IsList reports whether the kind is a list or a tuple.
func (k Kind) IsList() bool { return k == Tuple || k == List }

// IsPrimitive reports whether the kind is a string, a number or a bool.
func (k Kind) IsPrimitive() bool { return k == String || k == Number || k == Bool }

// Value is what is known of an expression. It never changes, and its parts are worked out on first use.
type Value struct {
	Kind    Kind
	Marks   []Mark   // on the value as a whole, which is where for_each looks
	Sources []Source // what decides which elements it has

	secret     secret // its content
	secretKeys secret // the keys of a map
	isInput    bool   // it is a part of a variable of the top module, so nothing further down is marked
	isDecoded  bool   // it is parsed from text
	name       string // of the variable or the attribute that it was last read as
	isNoSet    bool   // its kind is not known, but it is decoded, or its default is a map

	parts  func() []part            // nil if nothing is known of them
	byName func(name string) *Value // nil if an attribute is to be found among the parts
}

// Source is one thing that decides the elements of a collection. Just one of its pointers is set.
type Source struct {
	Data     *config.Node  // an object or a list that is written out, or a call such as yamldecode() or split()
	Loop     *config.Node  // a loop that could give one key twice
	Variable *config.Block // a variable of the top module
	path     string        // to a part of that variable

	IsSensitive bool // it is within a sensitive value, so its keys must not be shown
	isDefault   bool // it is the default of a called module's variable, which the caller chose by leaving it out
}

// part is an element or an attribute. One without a name stands for any number of elements.
type part struct {
	name       string
	value      func() *Value
	isOptional bool // a filter or a choice may leave it out
}

var (
	unknown = &Value{}
	absent  = &Value{Kind: nothing}
)

// lazy computes a result once. A cycle reads as the placeholder.
func lazy[T any](placeholder T, compute func() T) func() T {
	result := placeholder
	return func() T {
		if first := compute; first != nil {
			compute = nil
			result = first()
		}
		return result
	}
}

func lazyValue(compute func() *Value) func() *Value { return lazy(unknown, compute) }

func lazyParts(compute func() []part) func() []part {
	return lazy(anyOf(unknown), func() []part {
		parts := compute()
		if len(parts) > maxParts {
			return append(parts[:maxParts:maxParts], anyOf(unknown)...)
		}
		return parts
	})
}

func anyOf(element *Value) []part { return []part{{value: func() *Value { return element }}} }

func collectionOf(kind Kind, element *Value) *Value {
	return &Value{Kind: kind, parts: func() []part { return anyOf(element) }}
}

// elements lists the parts as a loop sees them: without the collection's marks, which its result gets.
func (v *Value) elements() []part {
	parts := anyOf(unknown)
	switch {
	case v.Kind == nothing:
		return nil
	case v.parts != nil:
		parts = v.parts()
	case v.isDecoded:
		parts = anyOf(&Value{Sources: v.Sources, isDecoded: true, isNoSet: true})
	}
	if v.secret.source == "" {
		return parts
	}
	inherited := v.secret
	inherited.isName = inherited.isName && v.Kind != Map
	return mapParts(parts, func(element *Value) *Value { return element.holding(inherited) })
}

func mapParts(parts []part, change func(*Value) *Value) []part {
	changed := slices.Clone(parts)
	for i, p := range parts {
		changed[i].value = lazyValue(func() *Value { return change(p.value()) })
	}
	return changed
}

func valuesOf(parts []part) []*Value {
	values := make([]*Value, len(parts))
	for i, p := range parts {
		values[i] = p.value()
	}
	return values
}

func unnamed(parts []part) []part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].name = ""
	}
	return parts
}

func optional(parts []part) []part {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].isOptional = true
	}
	return parts
}

// field is an attribute without what it inherits from the whole.
func (v *Value) field(name string) *Value {
	switch {
	case v.Kind == nothing:
		return absent
	case v.byName != nil:
		return v.byName(name)
	case v.parts == nil:
		return unknown
	}
	var candidates []*Value
	for _, p := range v.parts() {
		if p.name == name || p.name == "" {
			candidates = append(candidates, p.value())
		}
	}
	return oneOf(candidates...)
}

// attribute is v.name or v["name"].
func (v *Value) attribute(name string) *Value {
	inherited := v.secret
	inherited.isName = inherited.source != "" && !secrets.HoldsOnlySecrets(v.name) && isName(name, v.Names())
	field := *v.field(name).marked(v.Marks).holding(inherited)
	field.name = name
	if v.isDecoded {
		field.isDecoded, field.isNoSet, field.Sources = true, true, union(field.Sources, v.Sources)
	}
	return &field
}

// element is v[key], for a key that is not known.
func (v *Value) element() *Value { return oneOf(valuesOf(v.elements())...).marked(v.Marks) }

// Names lists the attributes that an object is known to have.
func (v *Value) Names() (names []string) {
	if v.Kind != Map || v.parts == nil {
		return nil
	}
	for _, p := range v.parts() {
		if p.name != "" {
			names = union(names, []string{p.name})
		}
	}
	return names
}

// ElementNames is Names for the elements of a collection.
func (v *Value) ElementNames() []string { return v.element().Names() }

// ElementKind is what the elements are once they have one type, as in a set: [1, "a"] holds strings.
func (v *Value) ElementKind() Kind {
	if kind := unifiedKind(valuesOf(v.elements())); kind != nothing {
		return kind
	}
	return Unknown
}

// IsEmpty reports whether the collection has no element for any input.
func (v *Value) IsEmpty() bool { return len(v.elements()) == 0 }

// oneOf is a value that is any one of several, unconverted.
func oneOf(values ...*Value) *Value {
	values = slices.DeleteFunc(slices.Clone(values), func(v *Value) bool { return v.Kind == nothing })
	if len(values) == 0 {
		return absent
	}
	if len(values) == 1 {
		return values[0]
	}
	either := &Value{Kind: values[0].Kind, isNoSet: true}
	var marks markSum
	for _, v := range values {
		switch {
		case v.Kind == either.Kind:
		case v.Kind.IsList() && either.Kind.IsList():
			either.Kind = Tuple
		default:
			either.Kind = Unknown
		}
		marks.add(v.Marks, true)
		either.isDecoded, either.isNoSet = either.isDecoded || v.isDecoded, either.isNoSet && v.IsNoSet()
		either.Sources = union(either.Sources, v.Sources)
		either.secret, either.secretKeys = either.secret.or(v.secret), either.secretKeys.or(v.secretKeys)
	}
	either.Marks = marks.total()
	either.parts = lazyParts(func() (parts []part) {
		filled := slices.DeleteFunc(slices.Clone(values), (*Value).IsEmpty)
		if len(filled) == 1 {
			return filled[0].elements()
		}
		for _, v := range filled {
			parts = append(parts, optional(v.elements())...)
		}
		return parts
	})
	fields := map[string]*Value{}
	either.byName = func(name string) *Value {
		if fields[name] == nil {
			fields[name] = unknown
			var candidates []*Value
			for _, v := range values {
				candidates = append(candidates, v.field(name))
			}
			fields[name] = oneOf(candidates...)
		}
		return fields[name]
	}
	return either
}

func mapSources(sources []Source, change func(*Source)) []Source {
	sources = slices.Clone(sources)
	for i := range sources {
		change(&sources[i])
	}
	return sources
}

func (v *Value) ofKind(kind Kind) *Value {
	changed := *v
	changed.Kind = kind
	return &changed
}

// union appends the items that a list lacks, up to a limit, and leaves the list's array alone.
func union[T comparable](list, items []T) []T {
	list = slices.Clip(list)
	for _, item := range items {
		if len(list) < maxParts && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// IsTypedByData reports whether the value, or each element of a set, has the type that a variable of the top
// module or a data file happens to give it.
func (v *Value) IsTypedByData() bool {
	if v.Kind == Set {
		return slices.ContainsFunc(valuesOf(v.elements()), (*Value).IsTypedByData)
	}
	return v.Kind == Unknown && (v.isDecoded || v.ReadsVariable())
}

// ReadsData reports whether elements come from a variable of the top module, from a default, or from data in a
// module other than one.
func (v *Value) ReadsData(outside *config.Module) bool {
	return v.ReadsVariable() || slices.ContainsFunc(v.Sources, func(s Source) bool {
		return s.Data != nil && (s.isDefault || s.Data.Module() != outside)
	})
}

// ReadsVariable reports whether a variable of the top module decides which elements the value has.
func (v *Value) ReadsVariable() bool {
	return slices.ContainsFunc(v.Sources, func(s Source) bool { return s.Variable != nil })
}

// IsNoSet may be true even if the kind is not known, as for the result of jsondecode().
func (v *Value) IsNoSet() bool { return v.isNoSet || v.Kind != Set && v.Kind != Unknown }

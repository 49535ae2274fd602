package flow

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

func (s *scope) function(n *config.Node) value {
	name := n.Function()
	switch {
	case refs.Impure.Has(name):
		source := s.intern(Source{Kind: Impure, Name: name + "()"})
		return derived(scalar, causes{{source: source, trace: step(n.Span(), name+"() has no result until apply")}})
	case len(n.Kids) == 0:
		return value{}
	case name == "try":
		return s.try(n)
	case name == "can":
		return s.can(n)
	case name == "convert" && len(n.Kids) == 2:
		return s.convert(n.Kids[0], n.Kids[1])
	}
	args := s.evalAll(n.Kids)
	if slices.ContainsFunc(args, value.isFailed) {
		return failure
	}
	if n.Expands() {
		return expanded(n, args)
	}
	if last := args[len(args)-1]; name == "split" && last.kind > scalar && last.body != nil { // as in try(split(",", list), [])
		return failure
	}
	return found(apply(n, args), false).anonymous().calledAfter(name, args...)
}

// expanded is a call like merge(maps...), which passes the elements of its last argument as arguments.
func expanded(n *config.Node, args []value) value {
	last := args[len(args)-1]
	args = args[:len(args)-1]
	for _, e := range last.entries() {
		arg := e.value.get()
		if !e.sure {
			arg = either(arg, collection(arg.kind, nil))
		}
		args = append(args, arg)
	}
	if len(args) == 0 {
		args = []value{collection(unsure, nil)}
	}
	return found(apply(n, args), false).anonymous().hiddenBy(last.unknown)
}

// apply is a call with evaluated arguments. A function with no rule of its own is apply-time if any
// part of any argument is.
func apply(n *config.Node, args []value) value {
	function := n.Function()
	if v, ok := rearrange(function, args); ok {
		return v
	}
	if v, ok := inspect(function, args); ok {
		return v
	}
	var whole, inside causes
	for _, arg := range args {
		whole, inside = whole.and(arg.unknown), inside.and(arg.anywhere())
	}
	v := derived(resultKind(function), whole)
	// A provider's function may keep keys known, as a deep merge does.
	if len(inside) > len(whole) && !takesSharedVariables(n) && !strings.HasPrefix(function, "provider::") {
		v.unknown = whole.and(inside.spread(Function, n, function+"() needs the whole of its argument known"))
	}
	switch first := args[0]; function {
	case "format":
		layout, _ := first.text()
		v.nonEmpty = layout != "" && layout[0] != '%'
	case "jsonencode":
		v.nonEmpty = first.kind > scalar && len(first.unknown) == 0 // the engine knows its first bracket
	}
	if refs.Decodes(function) {
		v.untyped, v.notNull = len(v.unknown) > 0 && v.kind == unsure, false
	}
	return v
}

// takesSharedVariables reports whether n is like templatefile(path, local.settings), where the
// variables are not written out for the template. Only those that it uses need be known, and the
// template is not read.
func takesSharedVariables(n *config.Node) bool {
	return refs.Renders.Has(n.Function()) && !n.Kids[len(n.Kids)-1].Inner().IsObject()
}

func resultKind(function string) kind {
	switch {
	case refs.GivesStringList.Has(function), refs.GivesSublist.Has(function), refs.GivesOtherList.Has(function),
		function == "range", function == "matchkeys":
		return list
	case refs.CombinesSets.Has(function), function == "fileset":
		return set
	case refs.GivesMap.Has(function):
		return mapping
	case refs.BuildsString.Has(function), function == "base64decode":
		return scalar
	}
	return unsure
}

// inspect applies the functions that can answer without knowing the whole of their arguments.
func inspect(function string, args []value) (value, bool) {
	first := args[0]
	switch {
	case function == "length":
		return length(first), true
	case function == "coalesce" || function == "coalescelist":
		return coalesce(args), true
	case function == "lookup" && len(args) > 1:
		return lookup(args), true
	case function == "element" && len(args) == 2:
		if v := first.index(args[1]); !v.failed {
			return v, true
		}
		return first.element(), true
	case function == "one":
		if first.hasOneElement() {
			return first.element(), true
		}
		return either(first.element(), null).partOf(first.size()), true
	case function == "contains" && len(args) == 2:
		return contains(first, args[1])
	case function == "alltrue" || function == "anytrue":
		decisive := function == "anytrue"
		return constant(cty.BoolVal(decisive)), holds(first, func(v value) bool { return v.is(decisive) })
	case function == "startswith" && first.nonEmpty, function == "issensitive":
		return derived(scalar, nil), true
	}
	return value{}, false
}

func length(v value) value {
	if v.isNull() {
		return failure
	}
	if s, ok := v.text(); ok && s == "" {
		return number(0)
	}
	n := derived(scalar, v.size())
	entries := v.entries()
	mayCoincide := v.kind != list && len(entries) > 1 // in a set, or under one key
	if len(n.unknown) == 0 && v.body != nil && exact(entries) && !mayCoincide {
		return number(len(entries))
	}
	n.nonEmpty = len(v.unknown) == 0
	return n
}

func coalesce(args []value) value {
	var options []value
	for _, v := range args {
		text, literal := v.text()
		entries := v.entries()
		emptyList := v.kind == list && len(entries) == 0 && len(v.unknown) == 0
		if v.isNull() || literal && text == "" || emptyList {
			continue
		}
		v.notNull = true
		options = append(options, v)
		if literal || slices.ContainsFunc(entries, func(e entry) bool { return e.sure }) {
			break
		}
	}
	return either(options...)
}

func lookup(args []value) value {
	v := args[0].index(args[1])
	if len(args) > 2 && !v.present && !args[0].isNull() {
		v = either(v, args[2]).partOf(args[0].unknown.and(args[1].unknown))
	}
	return v
}

// holds reports whether a known collection surely has an element that passes a test.
func holds(v value, test func(value) bool) bool {
	return len(v.unknown) == 0 && slices.ContainsFunc(v.entries(), func(e entry) bool { return e.sure && test(e.value.get()) })
}

func contains(haystack, needle value) (value, bool) {
	if needle.literal == nil || len(haystack.unknown) > 0 {
		return value{}, false
	}
	equal := func(v value) bool { return v.literal != nil && v.literal.RawEquals(*needle.literal) }
	if holds(haystack, equal) {
		return constant(cty.True), true
	}
	return constant(cty.False), !slices.ContainsFunc(haystack.entries(), func(e entry) bool {
		return e.value.get().literal == nil || equal(e.value.get())
	})
}

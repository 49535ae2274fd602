package flow

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

func (s *scope) function(n *config.Node) value {
	name := n.Function()
	switch {
	case impure(name):
		source := s.origin(Source{Kind: Impure, Name: name + "()"})
		return derived(scalar, causes{{source: source, trace: step(n.Span(), name+"() has no result until apply")}})
	case len(n.Kids) == 0:
		return value{}
	case name == "try":
		return s.try(n)
	case name == "can":
		return s.can(n)
	}
	args := s.evalAll(n.Kids)
	if slices.ContainsFunc(args, func(v value) bool { return v.failed }) {
		return failure
	}
	if n.Expands() {
		return expanded(n, args)
	}
	return found(apply(n, args), false)
}

func impure(function string) bool {
	return function == "uuid" || function == "timestamp" || function == "bcrypt"
}

// expanded passes the elements of the last argument as arguments.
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
	return found(apply(n, args), false).hiddenBy(last.unknown)
}

func apply(n *config.Node, args []value) value {
	if v, ok := rearrange(n.Function(), args); ok {
		return v
	}
	if v, ok := inspect(n.Function(), args); ok {
		return v
	}
	var whole, inside causes
	for _, arg := range args {
		whole, inside = whole.and(arg.unknown), inside.and(arg.anywhere())
	}
	v := derived(resultKind(n.Function()), whole)
	if len(inside) > len(whole) && !takesSharedVariables(n) {
		v.unknown = whole.and(inside.spread(Function, n, n.Function()+"() needs the whole of its argument known"))
	}
	if n.Function() == "format" {
		layout, _ := args[0].text()
		v.nonEmpty = layout != "" && layout[0] != '%'
	}
	v.untyped = len(v.unknown) > 0 && strings.HasSuffix(n.Function(), "decode") && v.kind == unsure
	v.notNull = !strings.HasSuffix(n.Function(), "decode")
	return v
}

// takesSharedVariables reports whether n renders a template with variables that were not written
// for it. Only those that it uses need be known, and the template is out of sight.
func takesSharedVariables(n *config.Node) bool {
	if n.Function() != "templatefile" && n.Function() != "templatestring" {
		return false
	}
	_, written := n.Kids[len(n.Kids)-1].Inner().Expr.(*hclsyntax.ObjectConsExpr)
	return !written
}

func resultKind(function string) kind {
	switch function {
	case "distinct", "compact", "sort", "split", "formatlist", "range", "regexall", "matchkeys", "cidrsubnets":
		return list
	case "setintersection", "setsubtract", "fileset":
		return set
	case "transpose":
		return mapping
	case "format", "join", "replace", "lower", "upper", "jsonencode", "base64decode":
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
		if entries := first.entries(); len(entries) == 1 && entries[0].sure {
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
	if entries := v.entries(); len(n.unknown) == 0 && v.body != nil && exact(entries) && (v.kind == list || len(entries) < 2) {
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
		if v.isNull() || literal && text == "" || v.kind == list && len(entries) == 0 && len(v.unknown) == 0 {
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

package infer

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// call has a case for each function that leaves marks where they are. Any other puts all the marks
// in its arguments on its result.
func (s scope) call(n *config.Node) *Value {
	name := n.Function()
	if name == "can" || name == "issensitive" {
		return &Value{Kind: Bool}
	}
	args := s.arguments(n)
	if len(args) == 0 {
		return unknown
	}
	first := args[0]
	switch name {
	case "sensitive":
		return first.sensitive(Mark{Source: "the result of sensitive()", From: n, IsAlways: true})
	case "nonsensitive":
		v := *first
		v.Marks = nil
		return &v
	case "ephemeralasnull":
		return first
	case "try":
		return firstOf(args)
	case "length":
		return &Value{Kind: Number, Marks: first.Marks}
	case "keys":
		v := collectionOf(Tuple, &Value{Kind: String, secret: first.secretKeys})
		v.Marks, v.Sources = first.Marks, first.Sources
		return v
	case "lookup":
		return lookup(n, args)
	case "element":
		return first.element()
	case "tolist":
		return first.unified(List)
	case "tomap":
		return first.unified(Map)
	case "values":
		return joined(Tuple, first.ofKind(Map))
	case "reverse":
		return joined(Tuple, first)
	case "slice":
		return someOf(joined(Tuple, first))
	case "concat":
		return joined(Tuple, args...).unified(Tuple)
	case "merge":
		v := joined(Map, args...)
		v.Marks = notAlways(v.Marks) // it skips a null, with its marks
		return v
	case "flatten":
		return s.analysis.flattened(first, 0)
	case "zipmap":
		return s.analysis.zipped(first, args[len(args)-1])
	case "chunklist":
		return collectionOf(List, collectionOf(List, first.element())).marked(first.Marks)
	case "setproduct":
		return product(args)
	}
	return s.analysis.computed(n, args)
}

// arguments takes those of f(list...) from the list.
func (s scope) arguments(call *config.Node) []*Value {
	args := s.all(call.Kids)
	if !call.Expands() {
		return args
	}
	list, args := args[len(args)-1], args[:len(args)-1]
	for _, p := range list.elements() {
		arg := *p.value().marked(list.Marks)
		arg.Sources = union(list.Sources, arg.Sources)
		if p.isOptional {
			arg.Marks = union(list.Marks, mapMarks(p.value().Marks, func(m *Mark) { m.IsUnsure = true }))
			arg = *someOf(&arg)
		}
		args = append(args, &arg)
	}
	return args
}

// firstOf is the first value, or if that is missing one of the fallbacks.
func firstOf(values []*Value) *Value {
	v := *oneOf(values...)
	v.Marks = union(notAlways(values[0].Marks), mapMarks(v.Marks, func(m *Mark) { m.IsUnsure, m.IsAlways = true, false }))
	return &v
}

func lookup(call *config.Node, args []*Value) *Value {
	if len(args) < 2 || call.Expands() {
		return unknown
	}
	found := args[0].element()
	if name, isLiteral := call.Kids[1].StringLiteral(); isLiteral {
		found = args[0].attribute(name)
	}
	return firstOf(append([]*Value{found}, args[2:]...)).marked(notAlways(args[1].Marks))
}

// joined has the elements of some collections.
func joined(kind Kind, collections ...*Value) *Value {
	v := &Value{Kind: kind}
	for _, c := range collections {
		v.Marks, v.Sources = union(v.Marks, c.Marks), union(v.Sources, c.Sources)
		if kind == Map {
			v.secretKeys = v.secretKeys.or(c.secretKeys)
		}
	}
	v.parts = lazyParts(func() (parts []part) {
		for _, c := range collections {
			parts = append(parts, c.elements()...)
		}
		if kind == Map {
			return lastOfEachName(parts)
		}
		return unnamed(parts)
	})
	return v
}

func someOf(collection *Value) *Value {
	v := *collection
	v.parts = lazyParts(func() []part { return optional(collection.elements()) })
	return &v
}

func (a *Analysis) flattened(list *Value, depth int) *Value {
	v := &Value{Kind: Tuple, Sources: list.Sources}
	var parts []part
	var inner markSum
	for _, p := range list.elements() {
		element := p.value()
		switch {
		case element.Kind == Unknown || depth >= maxNesting || !a.spend(): // it may be a list or not
			v.Sources = union(v.Sources, element.Sources)
			inner.add(mapMarks(element.Marks, func(m *Mark) { m.IsUnsure = true }), p.isOptional)
			parts = append(parts, anyOf(unknown.holding(element.secret))...)
		case element.Kind.IsList() || element.Kind == Set:
			nested := a.flattened(element, depth+1)
			v.Sources = union(v.Sources, nested.Sources)
			inner.add(nested.Marks, p.isOptional)
			if p.isOptional {
				nested = someOf(nested)
			}
			parts = append(parts, nested.elements()...)
		default:
			parts = append(parts, p)
		}
	}
	v.Marks = union(list.Marks, inner.total())
	v.parts = lazyParts(func() []part { return unnamed(parts) })
	return v
}

func (a *Analysis) zipped(keys, values *Value) *Value {
	v := joined(Tuple, values).ofKind(Map)
	marks, content := a.deep(keys, 0)
	v.Marks, v.secretKeys, v.Sources = union(v.Marks, marks), content, keys.Sources
	return v
}

// product is a set if any argument is one, and otherwise a list.
func product(args []*Value) *Value {
	members := joined(Tuple, args...)
	v := collectionOf(List, collectionOf(Tuple, oneOf(valuesOf(members.elements())...)))
	v.Marks, v.Sources = members.Marks, members.Sources
	for _, arg := range args {
		if arg.Kind == Set {
			return v.ofKind(Set)
		}
		if !arg.Kind.IsList() {
			v.Kind = Unknown
		}
	}
	return v
}

// keepsElements functions give elements of their arguments, each with its own secret.
var keepsElements = slices.Concat(refs.CombinesSets, refs.Functions{"coalesce", "coalescelist", "distinct", "one", "toset"})

// computed is the result of a function that does not keep marks apart.
func (a *Analysis) computed(call *config.Node, args []*Value) *Value {
	name := call.Function()
	v := *resultOf(name, args)
	keepsParts := keepsElements.Has(name)
	// transpose() makes keys from values, and so may a function that is not known.
	mayMakeKeys := !keepsParts && !v.isDecoded && (v.Kind == Map || v.Kind == Unknown)
	if !keepsParts && !v.Kind.IsPrimitive() {
		v.Sources = union(dataAt(call), args[0].Sources)
	}
	for _, arg := range args {
		marks, content := a.deep(arg, 0)
		v.Marks = union(v.Marks, marks)
		if !keepsParts {
			v.secret, v.secretKeys = v.secret.or(content), v.secretKeys.or(arg.secretKeys)
		}
		if mayMakeKeys {
			v.secretKeys = v.secretKeys.or(content)
		}
	}
	return &v
}

func resultOf(name string, args []*Value) *Value {
	switch {
	case name == "toset":
		return joined(Set, args[0]).unified(Set)
	case name == "distinct":
		return joined(List, args[0]).unified(List)
	case name == "setunion":
		return joined(Set, args...).unified(Set)
	case refs.CombinesSets.Has(name):
		return someOf(joined(Set, args...).unified(Set))
	case name == "coalescelist":
		return oneOf(args...).ofKind(Tuple)
	case name == "coalesce":
		return oneOf(args...).unified(unifiedKind(args))
	case name == "one":
		return args[0].element()
	case name == "range":
		return collectionOf(List, &Value{Kind: Number})
	case name == "fileset":
		return collectionOf(Set, &Value{Kind: String})
	case refs.GivesStringList.Has(name):
		return collectionOf(List, &Value{Kind: String})
	case refs.Decodes(name):
		return decoded(name)
	}
	return &Value{Kind: kindOfResult(name)}
}

func decoded(function string) *Value {
	switch function {
	case "csvdecode":
		return collectionOf(List, collectionOf(Map, &Value{Kind: String}))
	case "base64decode", "urldecode":
		return &Value{Kind: String}
	}
	return &Value{isDecoded: true, isNoSet: true}
}

func kindOfResult(function string) Kind {
	switch {
	case refs.GivesString.Has(function) || slices.Contains([]string{"file", "tostring"}, function):
		return String
	case refs.GivesNumber.Has(function):
		return Number
	case refs.GivesBool.Has(function):
		return Bool
	case refs.GivesMap.Has(function):
		return Map
	case refs.GivesOtherList.Has(function) || function == "matchkeys":
		return List
	}
	return Unknown
}

package eval

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// Argument is the value of a local, or of an argument in one instance of a block. It needs a Sample,
// since a whole instance in it is the symbol for that instance's address.
type Argument struct {
	Name  string // with the blocks around it, as in ingress[1].port
	Attr  *config.Attr
	Value cty.Value
	// Failure is an error in this very expression. One in what it reads only makes the value unknown.
	Failure *Failure
	// Source is set under a Trace if the value is not wholly known. It is equal for the same code with the same inputs.
	Source string
}

// Body is one instance of a block.
type Body struct {
	Key       addrs.Key
	Arguments []Argument
}

// IsLooselyTyped reports whether the engine may hold a collection in an Argument as another kind,
// such as a tuple as a list.
func IsLooselyTyped(v cty.Value) bool { return v.HasMark(untyped{}) }

// Local evaluates a local value.
func (i *Instance) Local(a *config.Attr) Argument {
	i.ev.refill()
	return i.scope().argument(a.Name, a)
}

// Expression evaluates part of an argument as if it were a local value.
func (i *Instance) Expression(n *config.Node) Argument {
	i.ev.refill()
	v, diags := i.scope().eval(n.Expr)
	if diags.HasErrors() {
		failure := invalid(n.Attr.Address(), diags)
		return Argument{Attr: n.Attr, Value: failure.Value(), Failure: failure}
	}
	return Argument{Attr: n.Attr, Value: i.ev.comparable(v)}
}

// Bodies evaluates the arguments that pass a test, in each instance of a block of any type. The
// failure says why the instances are not known. It is own if the error is in for_each or count itself.
func (i *Instance) Bodies(b *config.Block, wanted func(*config.Attr) bool) (bodies []Body, failure *Failure, own bool) {
	i.ev.refill()
	if !b.IsResource() && !b.IsCall() && !b.IsAction() {
		return i.otherBodies(b, wanted)
	}
	x := i.expand(b)
	if x.failure != nil {
		return nil, x.failure, x.failure.Kind == Invalid && x.failure.isAbout(b)
	}
	for _, m := range x.members {
		i.ev.refill()
		s := m.scope()
		s.bindings = append(s.bindings, binding{name: "self", value: m.value()})
		bodies = append(bodies, Body{m.key, s.arguments("", b, wanted)})
	}
	return bodies, nil, false
}

// otherBodies is Bodies for an output, an import, a provider and the like. Of those that may have
// for_each, an import block takes a list too.
func (i *Instance) otherBodies(b *config.Block, wanted func(*config.Attr) bool) (bodies []Body, failure *Failure, own bool) {
	s := i.scope()
	if b.Attr("for_each") == nil {
		return []Body{{addrs.NoKey, s.arguments("", b, wanted)}}, nil, false
	}
	forEach := s.forEachElement(b, "each", func() { bodies = append(bodies, Body{addrs.NoKey, s.arguments("", b, wanted)}) })
	if forEach.Failure != nil {
		return nil, forEach.Failure, true
	}
	return bodies, Why(forEach.Value), false
}

func (s *scope) argument(name string, a *config.Attr) Argument {
	failed := func(failure *Failure) Argument {
		return Argument{Name: name, Attr: a, Value: failure.Value(), Failure: failure}
	}
	v, diags := s.eval(a.Root().Expr)
	if diags.HasErrors() {
		return failed(invalid(a.Address(), diags))
	}
	v, ok := s.in.ev.asReceived(a, v)
	if !ok {
		return failed(misuse(a, "is invalid: it does not suit the type of the variable"))
	}
	return Argument{Name: name, Attr: a, Value: s.in.ev.comparable(v)}
}

// asReceived converts an argument of a module call to the type of its variable. A Trace is for
// comparing with a version in which the module may not be readable, so it takes the value as written.
func (ev *evaluator) asReceived(a *config.Attr, v cty.Value) (cty.Value, bool) {
	if !a.Block.IsCall() || ev.trace() != nil || ev.view.Callee(a.Block) == nil || ev.survey(v).limit != nil {
		return v, true
	}
	ty, defaults, _ := ev.view.Callee(a.Block).Block("var." + a.Name).ValueType()
	return ev.convert(v, ty, defaults)
}

// noValues are the arguments that hold keywords, types or addresses of whole blocks.
var noValues = []string{"count", "for_each", "provider", "providers", "depends_on"}

func (s *scope) arguments(prefix string, b *config.Block, wanted func(*config.Attr) bool) (args []Argument) {
	for _, a := range b.Attrs {
		isMeta := (b.Parent == nil || b.Parent.Type == "check") && slices.Contains(noValues, a.Name) || b.Type == "lifecycle" && a.Name == "ignore_changes"
		if !isMeta && wanted(a) {
			args = append(args, s.withSource(s.argument(prefix+a.Name, a)))
		}
	}
	counts := map[string]int{}
	add := func(kind string, body *config.Block) {
		args = append(args, s.arguments(prefix+kind+"["+strconv.Itoa(counts[kind])+"].", body, wanted)...)
		counts[kind]++
	}
	for i, nested := range b.Blocks {
		if nested.Type != "dynamic" || nested.Attr("for_each") == nil || nested.Nested("content") == nil {
			add(nested.Type, nested)
			continue
		}
		// Its own count keeps the blocks after it in their places, even if it has no value.
		kind := nested.Name()
		if slices.ContainsFunc(b.Blocks[:i], func(earlier *config.Block) bool { return earlier.Name() == kind }) {
			kind += "#" + strconv.Itoa(i)
		}
		length := s.forEachElement(nested, nested.Iterator(), func() { add(kind, nested.Nested("content")) })
		length.Name = prefix + kind
		args = append(args, s.withSource(length))
	}
	return args
}

// forEachElement binds an iterator to each element of a block's for_each, and gives their number.
func (s *scope) forEachElement(b *config.Block, iterator string, do func()) Argument {
	a := b.Attr("for_each")
	v, diags := s.eval(a.Root().Expr)
	switch v = s.in.ev.asLooped(opened(v)); {
	case diags == nil && (!v.IsKnown() || unordered(v)):
		return Argument{Attr: a, Value: dependent(v)}
	case diags != nil || !hasParts(v):
		failure := misuse(a, "is invalid, or no collection")
		return Argument{Attr: a, Value: failure.Value(), Failure: failure}
	}
	outer := len(s.bindings)
	for key, element := range elements(v) {
		each := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
		s.bindings = append(s.bindings[:outer], binding{name: iterator, value: withSecrecy(each, v)})
		do()
	}
	s.bindings = s.bindings[:outer]
	return Argument{Attr: a, Value: cty.NumberIntVal(int64(bare(v).LengthInt()))}
}

// isAbout reports whether a failure is that of a block's own for_each or count.
func (f *Failure) isAbout(b *config.Block) bool {
	return slices.Contains([]string{b.Address(), "the for_each of " + b.Address(), "the count of " + b.Address()}, f.Subject)
}

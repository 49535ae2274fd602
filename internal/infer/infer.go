// Package infer works out, with no variable values, the type of an expression and which of its parts
// are sensitive. It follows values field by field, and into the modules that one calls. What the
// source does not show is of unknown type, and not sensitive.
package infer

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/secrets"
)

// Past a limit, a value is unknown.
const (
	maxParts   = 128    // told apart in one collection
	maxNesting = 12     // collections in collections that are searched for marks
	maxSteps   = 50_000 // for one question
)

// Analysis is for one goroutine.
type Analysis struct {
	view  *config.View
	tops  map[*config.Module]*Frame
	types map[*config.Block]cty.Type
	steps int // left
}

// New works out nothing yet.
func New(view *config.View) *Analysis {
	return &Analysis{view: view, tops: map[*config.Module]*Frame{}, types: map[*config.Block]cty.Type{}}
}

func (a *Analysis) spend() bool {
	a.steps--
	return a.steps >= 0
}

func (a *Analysis) typeOf(b *config.Block) cty.Type {
	ty, isKnown := a.types[b]
	if !isKnown {
		ty, _, _ = b.ValueType()
		a.types[b] = ty
	}
	return ty
}

// Frame is a module, with the arguments of the calls that lead to it.
type Frame struct {
	Module *config.Module
	Calls  []*config.Block // outermost first

	analysis *Analysis
	caller   *Frame
	named    map[string]*Value
	children map[*config.Block]*Frame
}

// Top is a module by itself, so what is found in it holds for every caller.
func (a *Analysis) Top(m *config.Module) *Frame {
	if a.tops[m] == nil {
		a.tops[m] = &Frame{Module: m, analysis: a, named: map[string]*Value{}, children: map[*config.Block]*Frame{}}
	}
	return a.tops[m]
}

// Child is the module that a call names. It is nil if that cannot be read, or if the calls form a cycle.
func (f *Frame) Child(call *config.Block) *Frame {
	child, isKnown := f.children[call]
	if isKnown {
		return child
	}
	if m := f.analysis.view.Callee(call); m != nil && !slices.Contains(f.Calls, call) {
		child = &Frame{
			Module: m, Calls: append(slices.Clip(f.Calls), call),
			analysis: f.analysis, caller: f, named: map[string]*Value{}, children: map[*config.Block]*Frame{},
		}
	}
	f.children[call] = child
	return child
}

// Value is that of an expression of the module. A loop variable that is bound outside it is unknown.
func (f *Frame) Value(n *config.Node) *Value {
	f.analysis.steps = maxSteps
	return scope{Frame: f}.eval(n)
}

func (f *Frame) remember(name string, compute func() *Value) *Value {
	if f.named[name] == nil {
		f.named[name] = unknown // in a cycle
		f.named[name] = compute()
	}
	return f.named[name]
}

func (f *Frame) define(a *config.Attr) *Value {
	if a == nil {
		return unknown
	}
	return scope{Frame: f}.eval(a.Root())
}

func (f *Frame) forEach(b *config.Block) *Value {
	return f.remember("for_each "+b.Address(), func() *Value { return f.define(b.Attr("for_each")) })
}

// variable takes the reference, to say where a sensitive one is read.
func (f *Frame) variable(b *config.Block, reference *config.Node) *Value {
	v := f.remember(b.Address(), func() *Value {
		return f.analysis.converted(f.given(b), f.analysis.typeOf(b))
	})
	if !isSensitive(b) {
		return v
	}
	marked := *v.sensitive(Mark{Source: b.Address(), From: reference, IsAlways: true})
	marked.name = b.Name()
	marked.isNoSet = marked.isNoSet || v.Kind == Unknown && b.Attr("default") != nil && b.Attr("default").Root().IsObject()
	return &marked
}

func (f *Frame) given(variable *config.Block) *Value {
	if f.caller == nil {
		return input(Source{Variable: variable})
	}
	if argument := f.Calls[len(f.Calls)-1].Attr(variable.Name()); argument != nil {
		v := *f.caller.define(argument)
		v.Marks = notAlways(v.Marks)
		if v.Kind == nothing { // the default may take its place
			v.Kind = Unknown
		}
		return &v
	}
	v := *f.define(variable.Attr("default"))
	v.Sources = mapSources(v.Sources, func(s *Source) { s.isDefault = true })
	return &v
}

// input is a part of a variable of the top module.
func input(s Source) *Value {
	below := func(name string) *Value {
		return input(Source{Variable: s.Variable, path: s.path + pathSeparator + name})
	}
	return &Value{Sources: []Source{s}, byName: below, parts: func() []part { return anyOf(below(refs.AnyField)) }, isInput: true}
}

const pathSeparator = "\x01"

// Path leads from the value of the Variable to the part that is meant, as refs.Parts takes it.
func (s Source) Path() []string { return strings.Split(s.path, pathSeparator)[1:] }

func isSensitive(b *config.Block) bool {
	if b.Attr("sensitive") == nil {
		return false
	}
	return strings.Trim(b.Attr("sensitive").Root().Inner().Text(), `"`) == "true"
}

// instances is what a reference to a resource or a module call gives.
func (f *Frame) instances(b *config.Block, reference *config.Node) *Value {
	instance := &Value{Kind: Map, byName: func(name string) *Value {
		if b.IsCall() {
			return f.output(b, name, reference)
		}
		return f.resourceAttribute(b, name, reference)
	}}
	switch {
	case b.Attr("for_each") != nil:
		return collectionOf(Map, instance)
	case b.Attr("count") != nil:
		return collectionOf(Tuple, instance)
	}
	return instance
}

func (f *Frame) output(call *config.Block, name string, reference *config.Node) *Value {
	child := f.Child(call)
	if child == nil || child.Module.Block("output."+name) == nil {
		return unknown
	}
	b := child.Module.Block("output." + name)
	v := child.remember(b.Address(), func() *Value {
		return f.analysis.converted(child.define(b.Attr("value")), f.analysis.typeOf(b))
	})
	if !isSensitive(b) {
		return v
	}
	return v.sensitive(Mark{Source: call.Address() + "." + name, From: reference, IsAlways: !call.IsRepeated()})
}

// resourceAttribute keeps the marks of an argument, but of its type only a string: the provider converts the rest.
func (f *Frame) resourceAttribute(b *config.Block, name string, reference *config.Node) *Value {
	if secrets.IsSensitiveAttribute(b.Labels[0], name) {
		v := unknown
		if name == "data" || name == "plaintext" {
			v = collectionOf(Map, &Value{Kind: String})
		}
		return v.sensitive(Mark{Source: b.Address() + "." + name, From: reference})
	}
	return f.remember(b.Address()+"."+name, func() *Value {
		set := f.define(b.Attr(name))
		v := &Value{Marks: notAlways(set.Marks), secret: set.secret, secretKeys: set.secretKeys}
		if set.Kind == String {
			v.Kind = String
		}
		return v
	})
}

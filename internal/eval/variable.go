package eval

import (
	"math"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/secrets"
)

// Vars holds the values of root variables by name. To layer them, assign in the engine's order.
type Vars map[string]Var

// AgreeOn reports whether two sets of values are the same for some variables.
func (vars Vars) AgreeOn(other Vars, names map[string]bool) bool {
	for name := range names {
		a, b := vars[name], other[name]
		if a.text != b.text || (a.value == cty.NilVal) != (b.value == cty.NilVal) || a.value != cty.NilVal && !a.value.RawEquals(b.value) {
			return false
		}
	}
	return true
}

// Var is a value for a root variable.
type Var struct {
	value  cty.Value
	text   string
	isText bool

	File string // the file that gives it, if one does
	// WhyPrivate, if set, says why a string in the value may be a secret, or gives "".
	WhyPrivate func(text string) funcs.Private
}

// ValueVar is a value as a tfvars file gives it.
func ValueVar(v cty.Value) Var { return Var{value: v} }

// TextVar is a value as -var gives it: a string if the variable has a primitive type or none, and
// otherwise an expression.
func TextVar(text string) Var { return Var{text: text, isText: true} }

func (v Var) resolve(b *config.Block, ty cty.Type) cty.Value {
	switch {
	case !v.isText:
		return v.value
	case b.Attr("type") == nil || ty.IsPrimitiveType():
		return cty.StringVal(v.text)
	}
	if expr, err := config.ParseExpression(v.text); err == nil {
		if value, diags := Constant(expr); !diags.HasErrors() {
			return value
		}
	}
	return fail(Invalid, b.Address(), "is given text that is not a constant expression within the limits").Value()
}

func (i *Instance) variable(b *config.Block) cty.Value {
	ty, defaults, ok := b.ValueType()
	if !ok {
		return i.ev.orSymbol(Hidden(b.Address(), "has a type that cannot be read"), i.Address.String()+" "+b.Address())
	}
	v := i.given(b, ty)
	if limit := i.ev.survey(v).limit; limit != nil {
		return limit.Value()
	}
	v, ok = i.ev.convert(v, ty, defaults)
	if file := i.ev.Vars[b.Name()].File; !ok && i.call == nil && file != "" {
		return fail(Invalid, b.Address(), "is given a value in %s that does not suit its type", i.Module.Relative(file)).Value()
	}
	if !ok {
		return fail(Invalid, b.Address(), "is given a value that does not suit its type").Value()
	}
	if secrets.EndsName(b.Name()) {
		v = markText(v, 1, funcs.Private(b.Address()+" is named like one"))
	}
	if file := i.ev.Vars[b.Name()].File; i.call == nil && file != "" && i.ev.Ignored != nil && i.ev.Ignored(file) {
		v = markText(v, anyDepth, funcs.IgnoredByGit(file))
	}
	if why := i.ev.Vars[b.Name()].WhyPrivate; i.call == nil && why != nil {
		v = markEachText(v, why)
	}
	return withDeclaredSecrecy(v, b)
}

// markEachText marks the strings in a value for which there is a reason.
func markEachText(v cty.Value, why func(text string) funcs.Private) cty.Value {
	v, _ = cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if text := bare(part); text.Type() == cty.String && text.IsKnown() && !text.IsNull() && why(text.AsString()) != "" {
			return part.Mark(why(text.AsString())), nil
		}
		return part, nil
	})
	return v
}

// writtenIn marks the value of a local or a default that stands in a file which git ignores, such as secrets.tf.
func (i *Instance) writtenIn(a *config.Attr, v cty.Value) cty.Value {
	if path := a.Span().File.Path; i.ev.Ignored != nil && i.ev.Ignored(path) && !i.ev.Ignored(i.Module.Dir) && i.ev.survey(v).limit == nil {
		return markText(v, anyDepth, funcs.IgnoredByGit(path))
	}
	return v
}

const anyDepth = math.MaxInt

// markText marks the strings in a value, down to a depth. The keys of a map stay unmarked.
func markText(v cty.Value, depth int, mark funcs.Private) cty.Value {
	v, _ = cty.Transform(v, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type() == cty.String && len(path) <= depth {
			return part.Mark(mark), nil
		}
		return part, nil
	})
	return v
}

// withDeclaredSecrecy marks the value of a variable or output that is sensitive or ephemeral.
func withDeclaredSecrecy(v cty.Value, b *config.Block) cty.Value {
	if flag(b, "sensitive", false) || flag(b, "ephemeral", false) {
		return v.Mark(funcs.Sensitive)
	}
	return v
}

// given is the value of a variable before conversion.
func (i *Instance) given(b *config.Block, ty cty.Type) cty.Value {
	if i.call == nil && i.ev.standalone {
		return Hidden(b.Address(), "is up to the module's caller")
	}
	v, ok := i.supply(b, ty)
	i.ev.supplied = i.ev.supplied || ok
	switch fallback := b.Attr("default"); {
	case ok && (!v.IsNull() || flag(b, "nullable", true)):
		return v
	case fallback != nil:
		v, diags := Constant(fallback.Root().Expr)
		if diags.HasErrors() {
			return invalid(b.Address(), diags).Value()
		}
		if sample := i.ev.Sample; sample != nil && i.call == nil && sample.replacesDefault(v) {
			return sample.variable(b, ty)
		}
		return i.writtenIn(fallback, v)
	case ok:
		return fail(Invalid, b.Address(), "is null, and is not nullable").Value()
	case i.call != nil:
		return fail(Invalid, b.Address(), "is not set by %s", i.call.block.Address()).Value()
	case i.ev.Sample != nil:
		return i.ev.Sample.variable(b, ty)
	}
	return fail(Unset, b.Address(), "has no value").Value()
}

func (i *Instance) supply(b *config.Block, ty cty.Type) (cty.Value, bool) {
	if i.call == nil {
		put(&i.ev.Reads.Variables, b.Name(), true)
		if v, ok := i.ev.Vars[b.Name()]; ok {
			return v.resolve(b, ty), true
		}
	} else if a := i.call.block.Attr(b.Name()); a != nil {
		return i.call.scope().define(a), true
	}
	return cty.NilVal, false
}

// flag reads a constant bool argument. One that cannot be read counts as set.
func flag(b *config.Block, name string, fallback bool) bool {
	a := b.Attr(name)
	if a == nil {
		return fallback
	}
	v, _ := Constant(a.Root().Expr)
	return !v.RawEquals(cty.False) && !v.RawEquals(cty.StringVal("false"))
}

func (i *Instance) output(b *config.Block) cty.Value {
	return i.named(b.Address(), func() cty.Value {
		if b.Attr("value") == nil {
			return fail(Invalid, b.Address(), "has no value").Value()
		}
		v := i.scope().define(b.Attr("value"))
		if b.Attr("type") != nil {
			v = i.typedOutput(b, v)
		}
		return withDeclaredSecrecy(v, b)
	})
}

func (i *Instance) typedOutput(b *config.Block, v cty.Value) cty.Value {
	if ty, defaults, ok := b.ValueType(); ok && i.ev.survey(v).limit == nil {
		if v, ok := i.ev.convert(v, ty, defaults); ok {
			return v
		}
	}
	return Hidden(b.Address(), "cannot be converted to its type")
}

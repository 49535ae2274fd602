package funcs

import (
	"errors"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// body computes a function's result.
type body func(args []cty.Value) (cty.Value, error)

// check vets known, unmarked arguments before a function runs.
type check func(args []cty.Value) error

// plain is a parameter whose nulls, marks and top-level unknowns cty deals with.
func plain(ty cty.Type) function.Parameter {
	return function.Parameter{Name: "value", Type: ty}
}

// open is a parameter that lets everything through to the body.
func open(ty cty.Type) function.Parameter {
	return function.Parameter{
		Name: "value", Type: ty,
		AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
	}
}

func spec(result cty.Type, impl body, params ...function.Parameter) *function.Spec {
	return &function.Spec{
		Params: params,
		Type:   function.StaticReturnType(result),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	}
}

// typed defines a function with plain parameters and a fixed result type.
func typed(result cty.Type, impl body, types ...cty.Type) function.Function {
	params := make([]function.Parameter, len(types))
	for i, ty := range types {
		params[i] = plain(ty)
	}
	return function.New(spec(result, impl, params...))
}

// dynamic defines a function whose result type follows from its arguments.
func dynamic(impl body, params ...function.Parameter) function.Function {
	return function.New(spec(cty.DynamicPseudoType, impl, params...))
}

// variadic defines a function that takes any number of rest after its params.
func variadic(result cty.Type, impl body, rest function.Parameter, params ...function.Parameter) function.Function {
	s := spec(result, impl, params...)
	s.VarParam = &rest
	return function.New(s)
}

// guard wraps f so that it stays within the limits, reports our own failures as
// marked unknown values, and loses no mark when its result is unknown.
func guard(name string, f function.Function) function.Function {
	s := spec(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		if err := fits(args...); err != nil {
			return settle(name, cty.DynamicVal, err, args)
		}
		v, err := call(f, checks[name], args)
		if err != nil {
			v = unknownResult(f, args)
		}
		return settle(name, v, err, args)
	})
	for _, p := range f.Params() {
		s.Params = append(s.Params, open(p.Type))
	}
	if p := f.VarParam(); p != nil {
		s.VarParam = new(open(p.Type))
	}
	return function.New(s)
}

func call(f function.Function, vet check, args []cty.Value) (cty.Value, error) {
	if vet != nil {
		if bare, ok := vettable(f, args); ok {
			if err := vet(bare); err != nil {
				return cty.NilVal, err
			}
		}
	}
	v, err := f.Call(args)
	if err != nil {
		return cty.NilVal, err
	}
	return v, fits(v)
}

// vettable unmarks the arguments, unless f will stop early at an unknown or a null.
func vettable(f function.Function, args []cty.Value) ([]cty.Value, bool) {
	params := f.Params()
	bare := make([]cty.Value, len(args))
	for i, arg := range args {
		param := f.VarParam()
		if i < len(params) {
			param = &params[i]
		}
		if !arg.IsKnown() || arg.IsNull() && !param.AllowNull {
			return nil, false
		}
		bare[i], _ = arg.UnmarkDeep()
	}
	return bare, true
}

// unknownResult keeps the result type where it can, since a conditional converts its other arm to it.
func unknownResult(f function.Function, args []cty.Value) cty.Value {
	types := make([]cty.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type()
	}
	if ty, err := f.ReturnType(types); err == nil {
		return cty.UnknownVal(ty)
	}
	return cty.DynamicVal
}

// settle lets through only the errors that the engine has too. With any other, v is unknown and gets the reason.
func settle(name string, v cty.Value, err error, args []cty.Value) (cty.Value, error) {
	if _, ok := errors.AsType[function.PanicError](err); ok {
		err = disputed("these arguments")
	}
	if reason, ok := errors.AsType[OutOfSight](err); ok {
		v = v.Mark(Unanswered{name, reason})
	} else if err != nil {
		return cty.NilVal, err
	}
	if !v.IsKnown() {
		v = withMarksOf(v, args...)
	}
	return v, nil
}

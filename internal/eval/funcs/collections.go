package funcs

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var (
	anyList     = cty.List(cty.DynamicPseudoType)
	stringLists = cty.Map(cty.List(cty.String))

	errNull        = errors.New("a value is null")
	errNotSequence = errors.New("the argument is not a list, set or tuple")
)

func isSequence(ty cty.Type) bool {
	return ty.IsListType() || ty.IsSetType() || ty.IsTupleType()
}

func listOf(element cty.Type, values []cty.Value) cty.Value {
	if len(values) == 0 {
		return cty.ListValEmpty(element)
	}
	return cty.ListVal(values)
}

func conversionFunc(to cty.Type) function.Function {
	return function.New(spec(to, func(args []cty.Value) (cty.Value, error) {
		return convert.Convert(uniformAsList(args[0]), to)
	}, open(cty.DynamicPseudoType)))
}

// uniformAsList spares a tuple of strings cty's unification, which compares every pair of element types.
func uniformAsList(v cty.Value) cty.Value {
	bare, marks := v.Unmark()
	if !v.Type().IsTupleType() || !v.IsKnown() || v.IsNull() || bare.LengthInt() == 0 {
		return v
	}
	if slices.ContainsFunc(v.Type().TupleElementTypes(), func(ty cty.Type) bool { return ty != cty.String }) {
		return v
	}
	return cty.ListVal(bare.AsValueSlice()).WithMarks(marks)
}

func length(args []cty.Value) (cty.Value, error) {
	switch v, ty := args[0], args[0].Type(); {
	case v.IsNull():
		return cty.NilVal, errNull
	case ty == cty.DynamicPseudoType:
		return cty.UnknownVal(cty.Number), nil
	case ty == cty.String:
		return stdlib.Strlen(v)
	case ty.IsObjectType():
		return cty.NumberIntVal(int64(len(ty.AttributeTypes()))).WithSameMarks(v), nil
	case ty.IsCollectionType() || ty.IsTupleType():
		return v.Length(), nil
	}
	return cty.NilVal, errors.New("only a string, collection or structure has a length")
}

func lookup(args []cty.Value) (cty.Value, error) {
	from, key, fallback := args[0], args[1], args[2:]
	ty := from.Type()
	switch {
	case len(fallback) > 1:
		return cty.NilVal, errors.New("there is more than one default")
	case from.IsNull():
		return cty.NilVal, errNull
	case !from.IsKnown():
		return cty.DynamicVal, nil
	case ty.IsObjectType():
		if ty.HasAttribute(key.AsString()) {
			return from.GetAttr(key.AsString()), nil
		}
	case ty.IsMapType():
		return lookupInMap(from, key, fallback)
	default:
		return cty.NilVal, errors.New("the first argument is not a map or object")
	}
	if len(fallback) == 0 {
		return cty.NilVal, errors.New("there is no such attribute and no default")
	}
	return fallback[0].WithSameMarks(from), nil
}

// lookupInMap needs the default to suit the map even when the key is there.
func lookupInMap(from, key cty.Value, fallback []cty.Value) (cty.Value, error) {
	result, err := cty.NilVal, errors.New("there is no such key and no default")
	if len(fallback) == 1 {
		if result, err = convert.Convert(fallback[0], from.Type().ElementType()); err != nil {
			return cty.NilVal, err
		}
		result = result.WithSameMarks(from)
	}
	if bare, _ := from.Unmark(); bare.HasIndex(key).True() {
		return from.Index(key), nil
	}
	return result, err
}

var coalesceFunc = variadic(cty.DynamicPseudoType, coalesce, function.Parameter{
	Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true,
})

func coalesce(args []cty.Value) (cty.Value, error) {
	types := make([]cty.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type()
	}
	ty, _ := convert.UnifyUnsafe(types)
	if ty == cty.NilType {
		return cty.NilVal, errors.New("the arguments have no common type")
	}
	for _, arg := range args {
		v, err := convert.Convert(arg, ty)
		switch {
		case err != nil:
			return cty.NilVal, disputed("arguments that do not convert to their common type")
		case v.IsNull() || ty == cty.String && v.RawEquals(cty.StringVal("")):
			continue
		case awaitsType(v, args):
			return cty.DynamicVal, nil
		}
		return v, nil
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

// awaitsType reports whether an argument of unknown type could still turn v into a string, or have it skipped.
func awaitsType(v cty.Value, args []cty.Value) bool {
	unsettled := v.Type() == cty.Number || v.Type() == cty.Bool || v.RawEquals(cty.StringVal(""))
	return unsettled && slices.ContainsFunc(args, cty.DynamicVal.RawEquals)
}

func index(args []cty.Value) (cty.Value, error) {
	if ty := args[0].Type(); !ty.IsListType() && !ty.IsTupleType() {
		return cty.NilVal, errors.New("the first argument is not a list or tuple")
	}
	for i, element := range args[0].Elements() {
		same := element.Equals(args[1])
		if !same.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		}
		if same.True() {
			return i, nil
		}
	}
	return cty.NilVal, errors.New("the value is not in the list")
}

func one(args []cty.Value) (cty.Value, error) {
	switch v, ty := args[0], args[0].Type(); {
	case !isSequence(ty):
		return cty.NilVal, errNotSequence
	case !v.Length().IsKnown():
		return cty.UnknownVal(ty.ElementType()), nil
	case v.LengthInt() > 1:
		return cty.NilVal, errors.New("there is more than one element")
	case v.LengthInt() == 1:
		return v.AsValueSlice()[0], nil
	case ty.IsTupleType():
		return cty.NullVal(cty.DynamicPseudoType), nil
	default:
		return cty.NullVal(ty.ElementType()), nil
	}
}

func allTrue(args []cty.Value) (cty.Value, error) {
	for _, v := range args[0].Elements() {
		if !v.IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		if !v.RawEquals(cty.True) {
			return cty.False, nil
		}
	}
	return cty.True, nil
}

func anyTrue(args []cty.Value) (cty.Value, error) {
	if slices.ContainsFunc(args[0].AsValueSlice(), cty.True.RawEquals) {
		return cty.True, nil
	}
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.False, nil
}

func sum(args []cty.Value) (cty.Value, error) {
	switch {
	case !isSequence(args[0].Type()):
		return cty.NilVal, errNotSequence
	case args[0].LengthInt() == 0:
		return cty.NilVal, errors.New("there is nothing to add")
	case !args[0].IsWhollyKnown():
		return cty.UnknownVal(cty.Number), nil
	case holdsHugeNumeral(args[0]):
		return cty.NilVal, errNumber
	}
	var total cty.Value
	for i, element := range args[0].AsValueSlice() {
		n, err := convert.Convert(element, cty.Number)
		if err != nil || n.IsNull() {
			return cty.NilVal, errors.New("an element is not a number")
		}
		if i > 0 {
			n = total.Add(n)
		}
		total = n
	}
	return total, nil
}

// distinct hashes strings, since the library compares every pair of elements.
func distinct(args []cty.Value) (cty.Value, error) {
	list := args[0]
	if !list.IsWhollyKnown() {
		return cty.UnknownVal(list.Type()), nil
	}
	if list.Type().ElementType() != cty.String {
		if n := list.LengthInt(); n*n/2 > maxPairs {
			return cty.NilVal, errPairs
		}
		return stdlib.Distinct(list)
	}
	var kept []cty.Value
	seen := cty.NewValueSet(cty.String)
	for _, v := range list.Elements() {
		if !seen.Has(v) {
			seen.Add(v)
			kept = append(kept, v)
		}
	}
	return listOf(cty.String, kept), nil
}

func matchKeys(args []cty.Value) (cty.Value, error) {
	values := args[0]
	ty, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
	switch {
	case ty == cty.NilType:
		return cty.NilVal, errors.New("the keys and the search set have no common type")
	case values.LengthInt() != args[1].LengthInt():
		return cty.NilVal, errors.New("the values and the keys differ in length")
	case values.LengthInt()*args[2].LengthInt() > maxPairs:
		return cty.NilVal, errPairs
	case !cty.TupleVal(args).IsWhollyKnown():
		return cty.UnknownVal(values.Type()), nil
	}
	lists, err := convert.Convert(cty.TupleVal(args[1:]), cty.Tuple([]cty.Type{ty, ty}))
	if err != nil {
		return cty.NilVal, disputed("keys that do not convert to the type of the search set")
	}
	keys, wanted := lists.AsValueSlice()[0], lists.AsValueSlice()[1].AsValueSlice()
	var kept []cty.Value
	for i, key := range keys.Elements() {
		if slices.ContainsFunc(wanted, func(w cty.Value) bool { return w.Equals(key).True() }) {
			kept = append(kept, values.Index(i))
		}
	}
	return listOf(values.Type().ElementType(), kept), nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(stringLists), nil
	}
	owners := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, errNull
		}
		for _, v := range list.Elements() {
			owners[v.AsString()] = append(owners[v.AsString()], key)
		}
	}
	if len(owners) == 0 {
		return cty.MapValEmpty(stringLists.ElementType()), nil
	}
	lists := make(map[string]cty.Value, len(owners))
	for name, keys := range owners {
		lists[name] = cty.ListVal(keys)
	}
	return cty.MapVal(lists), nil
}

package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// flattenFunc is unknown if an element may be a list. The library's counts an unknown value of
// unknown type as one element if it has marks, as all of ours do.
var flattenFunc = function.New(&function.Spec{
	Params: stdlib.FlattenFunc.Params(),
	Type:   function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		flat, err := stdlib.FlattenFunc.Call(args)
		if err != nil || !flat.IsKnown() {
			return flat, err
		}
		elements, marks := flat.Unmark()
		for _, element := range elements.AsValueSlice() {
			if !element.IsKnown() && element.Type() == cty.DynamicPseudoType {
				_, why := element.Unmark()
				return cty.DynamicVal.WithMarks(marks, why), nil
			}
		}
		return flat, nil
	},
})

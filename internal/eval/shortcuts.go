package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/refs"
)

// shortcut does the calls that the function table cannot, and those that it would do slowly, since it
// walks the whole of each argument: length(x) in a loop over x would be quadratic. When it returns
// false it may have replaced an argument by the part that matters.
func (s *scope) shortcut(name string, args []cty.Value) (cty.Value, bool) {
	if len(args) == 0 {
		return cty.NilVal, false
	}
	switch v := args[0]; {
	case name == "length" && len(args) == 1 && hasParts(v) && !unordered(v):
		return withSecrecy(cty.NumberIntVal(int64(bare(v).LengthInt())), v), true
	case name == "element" && len(args) == 2:
		return s.element(v, args[1])
	case name == "lookup" && (len(args) == 2 || len(args) == 3):
		return s.in.ev.lookup(args)
	case name == "merge":
		return mergeInstances(args)
	case name == "format":
		return formatModulePath(args)
	case refs.TakesPath.Has(name):
		return s.in.ev.locate(name, args)
	}
	return cty.NilVal, false
}

func (s *scope) element(list, index cty.Value) (cty.Value, bool) {
	if !hasParts(list) || !list.Type().IsListType() && !list.Type().IsTupleType() || maybeSet(list) {
		return cty.NilVal, false
	}
	index, ok := s.in.ev.toPrimitive(index, cty.Number)
	i, counts := naturalNumber(index)
	n := bare(list).LengthInt()
	if !ok || !counts || n == 0 {
		return cty.NilVal, false
	}
	return withSecrecy(inherit(bare(list).Index(cty.NumberIntVal(int64(i%n))), list), index), true
}

func (ev *evaluator) lookup(args []cty.Value) (cty.Value, bool) {
	from := args[0]
	name, ok := knownString(args[1])
	if !ok {
		return cty.NilVal, false
	}
	if s, ok := ev.symbolIn(from); ok {
		return withSecrecy(ev.Sample.step(s, name).value(), from, args[1]), true
	}
	if element, ok := ev.madeUpElement(from, args[1]); ok {
		return element, true
	}
	if o := opaqueOf(from); o != nil {
		if v, ok := o.attribute(name); ok {
			return withSecrecy(v, from, args[1]), true
		}
	}
	switch key, ty := cty.StringVal(name), from.Type(); {
	case !hasParts(from) || !isMapping(ty):
	case ty.IsMapType() && bare(from).HasIndex(key).True():
		args[0] = cty.MapVal(map[string]cty.Value{name: bare(from).Index(key)}).WithSameMarks(from)
	case ty.IsMapType() && (!ty.HasDynamicTypes() || bare(from).LengthInt() == 0):
		args[0] = cty.MapValEmpty(ty.ElementType()).WithSameMarks(from)
	case ty.IsObjectType() && ty.HasAttribute(name):
		return withSecrecy(inherit(bare(from).GetAttr(name), from), args[1]), true
	case (ty.IsMapType() || from.HasMark(untyped{})) && len(args) == 3:
		// The default takes the type of a map's elements, which is not known offline.
		if limit := ev.survey(args[2]).limit; limit != nil {
			return limit.Value(), true
		}
		return withSecrecy(blur(args[2], []cty.Type{cty.DynamicPseudoType}, errSchema), from, args[1]), true
	default:
		args[0] = cty.EmptyObjectVal.WithSameMarks(from)
	}
	return cty.NilVal, false
}

func isSearch(e *hclsyntax.FunctionCallExpr, name string) bool {
	return (name == "contains" || name == "index") && len(e.Args) == 2 && !e.ExpandFinal
}

// search does contains and index by hashing, when a loop searches one list of strings again and again.
func (s *scope) search(e *hclsyntax.FunctionCallExpr, name string) (cty.Value, hcl.Diagnostics) {
	list, diags, fixed := s.hoisted(e.Args[0])
	wanted, more := s.eval(e.Args[1])
	if diags = first(diags, more); diags != nil {
		return cty.DynamicVal, diags
	}
	if text, ok := knownString(wanted); ok && fixed && (name == "contains" || !list.Type().IsSetType()) {
		positions := s.in.positionsIn(e, list)
		i, found := positions[text]
		switch {
		case positions == nil:
		case name == "contains" && (found || !isSymbolic(wanted)):
			return withSecrecy(cty.BoolVal(found), wanted), nil
		case found:
			return withSecrecy(cty.NumberIntVal(int64(i)), wanted), nil
		}
	}
	if s.in.ev.Sample != nil {
		return s.callWithSymbols(e, name, []cty.Value{list, wanted}, true)
	}
	return s.apply(e, name, []cty.Value{list, wanted})
}

// positionsIn is nil unless the list holds only known strings, with no marks.
func (i *Instance) positionsIn(e hclsyntax.Expression, list cty.Value) map[string]int {
	positions, ok := i.positions[e]
	if ok {
		return positions
	}
	if hasParts(list) && isSequence(list.Type()) && !list.IsMarked() {
		positions = map[string]int{}
		for n, v := range slices.Backward(partsOf(list).values) {
			text, ok := knownString(v)
			if !ok || v.IsMarked() {
				positions = nil
				break
			}
			positions[text] = n
		}
	}
	put(&i.positions, e, positions)
	return positions
}

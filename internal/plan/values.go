package plan

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
)

const (
	otherValue = "get another value"
	otherType  = "get another type"
)

// difference says how two values surely differ, or is "". An unknown part may be anything.
func difference(before, after cty.Value) string {
	if how := differenceOfParts(before, after, false); how != "" {
		return how
	}
	if before.IsWhollyKnown() && after.IsWhollyKnown() && before.HasMarkDeep(funcs.Sensitive) != after.HasMarkDeep(funcs.Sensitive) {
		return "change in whether it is sensitive"
	}
	return ""
}

func differenceOfParts(a, b cty.Value, looselyTyped bool) string {
	looselyTyped = looselyTyped || eval.IsLooselyTyped(a) || eval.IsLooselyTyped(b)
	a, _ = a.Unmark()
	b, _ = b.Unmark()
	switch {
	case !a.IsKnown() || !b.IsKnown() || a.IsNull() && b.IsNull():
		return ""
	case a.IsNull() || b.IsNull():
		return otherValue
	case kindOf(a.Type(), looselyTyped) != kindOf(b.Type(), looselyTyped):
		return otherType
	case a.Type().IsPrimitiveType() && a.RawEquals(b):
		return ""
	case a.Type().IsPrimitiveType():
		return otherValue
	case a.Type().IsSetType() && !a.IsWhollyKnown() || b.Type().IsSetType() && !b.IsWhollyKnown():
		return ""
	case a.LengthInt() != b.LengthInt():
		return otherValue
	}
	isMapping := a.Type().IsMapType() || a.Type().IsObjectType()
	for i, j := a.ElementIterator(), b.ElementIterator(); i.Next() && j.Next(); {
		keyA, partA := i.Element()
		keyB, partB := j.Element()
		if isMapping && !keyA.RawEquals(keyB) {
			return otherValue
		}
		if how := differenceOfParts(partA, partB, looselyTyped); how != "" {
			return how
		}
	}
	return ""
}

// kindOf tells a list from a tuple, since an output or a terraform_data changes if one becomes the other.
func kindOf(ty cty.Type, looselyTyped bool) string {
	switch {
	case ty.IsObjectType() || looselyTyped && ty.IsMapType():
		return "object"
	case ty.IsMapType():
		return "map"
	case ty.IsTupleType() || looselyTyped && ty.IsCollectionType():
		return "tuple"
	case ty.IsListType():
		return "list"
	case ty.IsSetType():
		return "set"
	}
	return ty.FriendlyName()
}

// losesTrigger compares two lists in replace_triggered_by. A fix may add to one, and an entry that
// names a whole block is the same for any keys.
func losesTrigger(before, after cty.Value) bool {
	kept := textsIn(after)
	return after.IsWhollyKnown() && slices.ContainsFunc(textsIn(before), func(text string) bool { return !slices.Contains(kept, text) })
}

// textsIn lists the known strings and numbers in a value, at any depth.
func textsIn(v cty.Value) (texts []string) {
	v, _ = v.UnmarkDeep()
	for _, part := range cty.DeepValues(v) {
		switch {
		case !part.IsKnown() || part.IsNull():
		case part.Type() == cty.String:
			texts = append(texts, part.AsString())
		case part.Type() == cty.Number:
			texts = append(texts, part.AsBigFloat().Text('f', -1))
		}
	}
	return texts
}

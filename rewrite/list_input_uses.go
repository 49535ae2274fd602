package rewrite

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// holdsStrings reports whether a variable is a list or a set of strings, or may be given one.
func holdsStrings(variable *config.Block) bool {
	ty, _, _ := variable.ValueType()
	if ty.IsListType() || ty.IsSetType() {
		return ty.ElementType() == cty.String || ty.ElementType() == cty.DynamicPseudoType
	}
	isMap := func(n *config.Node) bool {
		return n.Parent != nil && refs.TakesMaps.Has(n.Parent.Function()) && n.Parent.Function() != "length"
	}
	return ty == cty.DynamicPseudoType && !slices.ContainsFunc(variable.Module.References(variable.Address()), isMap)
}

func mayHoldAnything(variable *config.Block) bool {
	ty, _, _ := variable.ValueType()
	return ty.HasDynamicTypes()
}

func isSet(variable *config.Block) bool {
	ty, _, _ := variable.ValueType()
	return ty.IsSetType()
}

// takesNull reports whether a caller may pass null, since the variable then has its default or is tested for it.
func takesNull(variable *config.Block) bool {
	return variable.Attr("nullable") != nil || mayBeNullInside(variable)
}

// mayBeNullList is false for a list that is made on the spot.
func mayBeNullList(list *config.Node) bool {
	list = refs.Inline(list)
	_, isLoop := list.Loop()
	_, isSplat := list.Splat()
	return !isLoop && !isSplat && !list.IsTuple() && !list.IsConditional() && list.Text() != "null" && !refs.KeepsElements.Has(list.Function())
}

func isComparedWith(n *config.Node, literal string) bool {
	if n.Parent == nil {
		return false
	}
	operation, ok := n.Parent.Expr.(*hclsyntax.BinaryOpExpr)
	return ok && operation.Op.Type == cty.Bool && slices.ContainsFunc(n.Parent.Kids, func(operand *config.Node) bool { return operand.Text() == literal })
}

// asksIfEmpty recognises length(x) > 0. The length itself may change, as a map holds a repeated element once.
func asksIfEmpty(list *config.Node) bool {
	return list.Parent != nil && list.Parent.Function() == "length" && isComparedWith(list.Parent, "0")
}

func setsVariable(f *config.File, name string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `"?\s*[=:]`).Match(f.Src)
}

// readAsMap keeps the value of a reference to a list that becomes a map. The map has another order.
func readAsMap(fix *edit.Fix, n *config.Node, variable *config.Block) *reason.Reason {
	switch {
	case len(n.Ref().Rest) > 0:
	case takesMapToo(n):
		return nil
	case ignoresOrder(n) || n.Attr.Name == "error_message" && n.Attr.Block.Top() == variable:
		keepEmptySet(fix, n.Parent)
		fix.Replace(n.Span(), "values("+n.Text()+")")
		return nil
	case isSet(variable) && (n.Attr.Repeats() || isUnderTestOf(n) || !mayBeNullInside(variable)):
		keepEmptySet(fix, n)
		fix.Replace(n.Span(), "toset(values("+n.Text()+"))")
		return nil
	}
	return reason.New(reason.KeysCrossModules, "%s needs %s to stay a list", reason.AtPath(n), variable.Address()).
		With("it depends on the list's order, on repeated elements or on null, which a map would not keep").
		Then("give the for_each a variable of its own, then run tf-fixkeys again")
}

// keepEmptySet is for x == null ? [] : toset(x). The [] is a set only while the other branch has a
// value, and values(null) has none.
func keepEmptySet(fix *edit.Fix, set *config.Node) {
	if set == nil || set.Function() != "toset" && set.Ref().Kind != config.Variable {
		return
	}
	if choice, ok := set.Parent.Conditional(); ok && choice.Other(set).Text() == "[]" {
		fix.Replace(choice.Other(set).Span(), "toset([])")
	}
}

// mayBeNullInside reports whether a module's code expects to find a variable null.
func mayBeNullInside(variable *config.Block) bool {
	fallback := variable.Attr("default")
	return fallback != nil && fallback.Root().Text() == "null" || slices.ContainsFunc(variable.Module.References(variable.Address()), expectsNull)
}

func expectsNull(n *config.Node) bool { return isComparedWith(n, "null") || n.Tolerated() }

// isUnderTestOf reports whether a reference is in a branch of a conditional that compares it with null.
func isUnderTestOf(n *config.Node) bool {
	for at := n.Parent; at != nil; at = at.Parent {
		if choice, ok := at.Conditional(); ok && !n.Within(choice.Test) && slices.ContainsFunc(slices.Collect(choice.Test.All()), func(tested *config.Node) bool {
			return tested.Text() == n.Text() && isComparedWith(tested, "null")
		}) {
			return true
		}
	}
	return false
}

// takesMapToo recognises length(x) > 0, x == null, and the loop of a validation.
func takesMapToo(n *config.Node) bool {
	loop, isLoop := n.Parent.Loop()
	return asksIfEmpty(n) || isComparedWith(n, "null") || isLoop && loop.Coll == n && loop.For.KeyVar == "" && isTested(loop.Node)
}

func isTested(list *config.Node) bool {
	return list.Parent != nil && (list.Parent.Function() == "alltrue" || list.Parent.Function() == "anytrue")
}

// ignoresOrder reports whether all that reads a list gives one result for any order of it, with or without repeats.
func ignoresOrder(list *config.Node) bool {
	uses, _ := refs.Uses(refs.At(list))
	for _, use := range uses {
		if use.Step != nil || use.Node.Parent == nil || !parentIgnoresOrder(use.Node) {
			return false
		}
	}
	return true
}

func parentIgnoresOrder(n *config.Node) bool {
	parent := n.Parent
	if loop, ok := parent.Loop(); ok {
		isOrdered := loop.Key == nil && !isTested(parent) && !ignoresOrder(parent)
		return loop.Coll == n && loop.For.KeyVar == "" && !loop.For.Group && !loop.IsDirective() && !isOrdered
	}
	if choice, ok := parent.Conditional(); ok {
		return choice.Test != n && ignoresOrder(parent)
	}
	switch name := parent.Function(); {
	case parent.Expands():
		return false
	case name == "toset" || asksIfEmpty(n) || refs.CombinesSets.Has(name) || name == "contains" && parent.Kids[0] == n:
		return true
	default:
		return refs.KeepsElements.Has(name) && ignoresOrder(parent)
	}
}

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
		ty = ty.ElementType()
	}
	return ty == cty.String || ty == cty.DynamicPseudoType
}

func setsVariable(f *config.File, name string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `"?\s*[=:]`).Match(f.Src)
}

// readAsMap keeps the value of a reference to a list that becomes a map. The map has another order.
func readAsMap(fix *edit.Fix, n *config.Node, variable *config.Block) *reason.Reason {
	ty, _, _ := variable.ValueType()
	switch {
	case len(n.Ref().Rest) > 0:
	case takesMapToo(n):
		return nil
	case ignoresOrder(n):
		fix.Replace(n.Span(), "values("+n.Text()+")")
		return nil
	case ty.IsSetType():
		fix.Replace(n.Span(), "toset(values("+n.Text()+"))")
		return nil
	}
	return reason.New(reason.KeysCrossModules, "%s depends on the order of %s, which a map would not keep", reason.AtPath(n), variable.Address()).
		Then("give the for_each a variable of its own")
}

// takesMapToo recognises length(x), x == null, and the loop of a validation.
func takesMapToo(n *config.Node) bool {
	if n.Parent == nil {
		return false
	}
	if _, isOperation := n.Parent.Expr.(*hclsyntax.BinaryOpExpr); isOperation {
		return slices.ContainsFunc(n.Parent.Kids, func(operand *config.Node) bool { return operand.Text() == "null" })
	}
	loop, isLoop := n.Parent.Loop()
	return n.Parent.Function() == "length" || isLoop && loop.Coll == n && loop.For.KeyVar == "" && isTested(loop.Node)
}

func isTested(list *config.Node) bool {
	return list.Parent != nil && (list.Parent.Function() == "alltrue" || list.Parent.Function() == "anytrue")
}

// ignoresOrder reports whether all that reads a list gives one result for any order of it.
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
	case refs.IgnoresOrder.Has(name) || refs.CombinesSets.Has(name) || name == "sort" || name == "contains" && parent.Kids[0] == n:
		return true
	default:
		return refs.KeepsElements.Has(name) && ignoresOrder(parent)
	}
}

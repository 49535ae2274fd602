package refs

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// PickedBy reads X[i] and element(X, i) from i, and returns the whole and X.
func PickedBy(index *config.Node) (whole, list *config.Node) {
	if list := index.IndexOf(); list != nil {
		return list.Parent, list.Inner()
	}
	if call := index.Outer().Parent; call.Function() == "element" && len(call.Kids) == 2 && call.Kids[0] != index.Outer() {
		return call, call.Kids[0].Inner()
	}
	return nil, nil
}

// SplatSteps is .a.b in X[*].a.b, or "" if the splat does anything else.
func SplatSteps(splat config.Splat) string {
	each, ok := splat.Each.Expr.(*hclsyntax.RelativeTraversalExpr)
	if !ok {
		return ""
	}
	if _, direct := each.Source.(*hclsyntax.AnonSymbolExpr); !direct {
		return ""
	}
	t := each.Traversal
	return splat.Span().Between(t[0].SourceRange().Start.Byte, t[len(t)-1].SourceRange().End.Byte).Text()
}

// CountedInstances reads R, R[*] and R[*].a.b, where R has count. It returns the reference to R and the steps as text.
func CountedInstances(list *config.Node) (ref *config.Node, steps string) {
	if splat, ok := list.Splat(); ok {
		if steps = SplatSteps(splat); steps == "" && len(splat.Each.Kids) > 0 {
			return nil, ""
		}
		list = splat.Source.Inner()
	}
	if list.Target().Attr("count") == nil || len(list.Ref().Rest) > 0 {
		return nil, ""
	}
	return list, steps
}

// Switch reads a count such as var.on ? N : 0. There are N instances if test is want, and else none.
// For any other count, test is nil and N is the count itself.
func Switch(count *config.Node) (test *config.Node, want bool, n *config.Node) {
	count = Inline(count)
	if choice, ok := count.Conditional(); ok {
		for _, branch := range []*config.Node{choice.False, choice.True} {
			if v, ok := branch.Literal(); ok && v.RawEquals(cty.Zero) {
				return choice.Test, branch == choice.False, Inline(choice.Other(branch))
			}
		}
	}
	return nil, false, count
}

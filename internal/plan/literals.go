package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// comparedLiterals finds "public" for kind in x.kind == "public" and contains(["public"], x.kind).
func comparedLiterals(m *config.Module) map[string][]cty.Value {
	literals := map[string][]cty.Value{}
	add := func(subject *config.Node, candidates ...*config.Node) {
		steps := subject.Inner().Steps()
		for _, n := range candidates {
			if v, ok := n.Literal(); ok && len(steps) > 1 && !v.IsNull() {
				name := addrs.StepName(steps[len(steps)-1])
				if !slices.ContainsFunc(literals[name], v.RawEquals) {
					literals[name] = append(literals[name], v)
				}
			}
		}
	}
	for a := range m.AllAttrs() {
		if !a.MayCompare() {
			continue
		}
		for n := range a.Root().All() {
			if e, ok := n.Expr.(*hclsyntax.BinaryOpExpr); ok && (e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual) {
				add(n.Kids[0], n.Kids[1])
				add(n.Kids[1], n.Kids[0])
			} else if n.Function() == "contains" && len(n.Kids) == 2 && n.Kids[0].IsTuple() {
				add(n.Kids[1], n.Kids[0].Kids...)
			}
		}
	}
	return literals
}

package funcs

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// rework is how many times over a template may handle values of the largest size:
// text is counted again in each loop that encloses it.
const rework = 5

// budget bounds the work of one template, whose loops can multiply without calling any function.
type budget struct {
	spent   size
	overrun error
	reasons cty.ValueMarks // the marks of unknown values, which HCL sometimes drops
}

// meter makes the loops and interpolations of a freshly parsed template draw on a budget.
func meter(template hclsyntax.Expression) *budget {
	var slots []*hclsyntax.Expression
	_ = hclsyntax.VisitAll(template, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.ForExpr:
			slots = append(slots, &node.CollExpr, &node.ValExpr)
		case *hclsyntax.TemplateExpr:
			for i := range node.Parts {
				slots = append(slots, &node.Parts[i])
			}
		case *hclsyntax.FunctionCallExpr:
			for i := range node.Args {
				slots = append(slots, &node.Args[i])
			}
		}
		return nil
	})
	b := &budget{reasons: cty.ValueMarks{}}
	for _, slot := range slots {
		*slot = metered{*slot, b}
	}
	return b
}

type metered struct {
	hclsyntax.Expression
	budget *budget
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.exhausted() {
		return cty.DynamicVal, nil
	}
	v, diags := m.Expression.Value(ctx)
	m.budget.charge(v)
	if m.budget.exhausted() {
		return cty.DynamicVal, nil
	}
	return v, diags
}

func (b *budget) exhausted() bool { return b.overrun != nil }

func (b *budget) charge(v cty.Value) {
	if b.exhausted() {
		return
	}
	s, err := measure(v)
	if err != nil {
		b.overrun = err
		return
	}
	b.spent.elements += s.elements
	b.spent.bytes += s.bytes
	b.overrun = size{b.spent.elements / rework, b.spent.bytes / rework}.err()
	if !v.IsKnown() {
		for mark := range v.Marks() {
			b.reasons[mark] = struct{}{}
		}
	}
}

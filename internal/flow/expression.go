package flow

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

func (s *scope) eval(n *config.Node) value {
	if s.analysis.depth >= maxDepth {
		return value{}
	}
	s.analysis.depth++
	v := s.evalInner(n.Inner())
	s.analysis.depth--
	return v
}

func (s *scope) evalInner(n *config.Node) value {
	switch e := n.Expr.(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.ObjectConsKeyExpr:
		literal, _ := n.Literal()
		return constant(literal)
	case *hclsyntax.ScopeTraversalExpr:
		return s.reference(n)
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(s.eval(n.Kid(e.Source)), e.Traversal)
	case *hclsyntax.IndexExpr:
		return s.eval(n.Kid(e.Collection)).index(s.eval(n.Kid(e.Key)))
	case *hclsyntax.TupleConsExpr:
		return s.tuple(n)
	case *hclsyntax.ObjectConsExpr:
		return s.object(n)
	case *hclsyntax.ForExpr:
		return s.loop(n)
	case *hclsyntax.SplatExpr:
		return s.splat(n)
	case *hclsyntax.AnonSymbolExpr:
		return s.splatElement(n)
	case *hclsyntax.ConditionalExpr:
		return s.conditional(n)
	case *hclsyntax.BinaryOpExpr:
		return s.binary(e.Op, n.Kid(e.LHS), n.Kid(e.RHS))
	case *hclsyntax.UnaryOpExpr:
		return s.unary(e.Op, n.Kid(e.Val))
	case *hclsyntax.TemplateExpr:
		return template(s.evalAll(n.Kids))
	case *hclsyntax.TemplateJoinExpr:
		return derived(scalar, s.eval(n.Kid(e.Tuple)).anywhere())
	case *hclsyntax.FunctionCallExpr:
		return s.function(n)
	}
	return value{}
}

func (s *scope) evalAll(nodes []*config.Node) []value {
	values := make([]value, len(nodes))
	for i, n := range nodes {
		values[i] = s.eval(n)
	}
	return values
}

func (s *scope) evalLater(n *config.Node) *lazy[value] {
	return later(func() value { return s.eval(n) })
}

func traverse(v value, steps hcl.Traversal) value {
	for _, step := range steps {
		present := v.present
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = v.member(step.Name)
		case hcl.TraverseIndex:
			v = v.index(constant(step.Key))
		}
		v.present = v.present && present
	}
	return v
}

func (s *scope) tuple(n *config.Node) value {
	entries := make([]entry, len(n.Kids))
	for i, kid := range n.Kids {
		entries[i] = entry{value: s.evalLater(kid), sure: true}
	}
	v := found(collection(list, entries), len(entries) == 0)
	isComputed := func(kid *config.Node) bool {
		_, isLiteral := kid.Literal()
		return !isLiteral
	}
	if slices.ContainsFunc(n.Kids, isComputed) {
		return v
	}
	return v.called(n.Text()) // so that two tests of contains(["a", "b"], var.mode) are one
}

func (s *scope) object(n *config.Node) value {
	var unknown causes
	var entries []entry
	for _, field := range n.Fields() {
		key := s.eval(field.Key)
		unknown = unknown.and(key.unknown.spread(Direct, field.Key, "the value becomes a key"))
		entries = append(entries, entry{key, s.evalLater(field.Value), true})
	}
	return found(collection(mapping, entries), len(entries) == 0).hiddenBy(unknown)
}

func template(parts []value) value {
	var text strings.Builder
	v, literal := derived(scalar, nil), true
	for _, part := range parts {
		if part.failed {
			return failure
		}
		s, ok := part.text()
		text.WriteString(s)
		literal = literal && ok
		v.unknown = v.unknown.and(part.unknown)
	}
	if literal {
		return constant(cty.StringVal(text.String()))
	}
	v.nonEmpty = len(parts[0].unknown) == 0 // the engine keeps a known prefix
	return v
}

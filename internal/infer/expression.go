package infer

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// scope is a frame with the loop variables that are bound in it.
type scope struct {
	*Frame
	innermost *binding
}

// binding is one turn of a loop or a splat.
type binding struct {
	loop  hclsyntax.Expression // for a splat, its item
	key   func() *Value
	value func() *Value
	outer *binding
}

func (s scope) with(loop hclsyntax.Expression, key, value func() *Value) scope {
	return scope{s.Frame, &binding{loop, key, value, s.innermost}}
}

func (s scope) bound(loop hclsyntax.Expression) *binding {
	for b := s.innermost; b != nil; b = b.outer {
		if b.loop == loop {
			return b
		}
	}
	none := func() *Value { return unknown }
	return &binding{key: none, value: none}
}

func (s scope) later(n *config.Node) func() *Value {
	return lazyValue(func() *Value { return s.eval(n) })
}

func (s scope) all(nodes []*config.Node) []*Value {
	values := make([]*Value, len(nodes))
	for i, n := range nodes {
		values[i] = s.eval(n)
	}
	return values
}

func (s scope) eval(n *config.Node) *Value {
	if !s.analysis.spend() {
		return unknown
	}
	n = n.Inner()
	switch e := n.Expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.IsNull() {
			return absent
		}
		return &Value{Kind: KindOf(e.Val.Type())}
	case *hclsyntax.TemplateExpr, *hclsyntax.TemplateJoinExpr:
		return s.analysis.derived(&Value{Kind: String}, s.all(n.Kids)...)
	case *hclsyntax.BinaryOpExpr:
		return s.analysis.derived(&Value{Kind: KindOf(e.Op.Type)}, s.all(n.Kids)...)
	case *hclsyntax.UnaryOpExpr:
		return s.analysis.derived(&Value{Kind: KindOf(e.Op.Type)}, s.all(n.Kids)...)
	case *hclsyntax.ScopeTraversalExpr:
		ref := n.Ref()
		return traverse(s.reference(n, ref), ref.Rest)
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(s.eval(n.Kids[0]), e.Traversal)
	case *hclsyntax.IndexExpr:
		return s.eval(n.Kids[0]).element() // the key's marks are lost
	case *hclsyntax.AnonSymbolExpr:
		return s.bound(e).value()
	case *hclsyntax.SplatExpr:
		return s.splat(n, e)
	case *hclsyntax.TupleConsExpr:
		return s.tuple(n)
	case *hclsyntax.ObjectConsExpr:
		return s.object(n)
	case *hclsyntax.ConditionalExpr:
		return s.conditional(n)
	case *hclsyntax.ForExpr:
		return s.loop(n)
	case *hclsyntax.FunctionCallExpr:
		return s.call(n)
	}
	return unknown
}

func (s scope) reference(n *config.Node, ref config.Ref) *Value {
	switch ref.Kind {
	case config.Local:
		return s.remember(ref.Address, func() *Value { return s.define(s.Module.Local(ref.Name)) })
	case config.LoopKey:
		return s.bound(ref.Loop.Expr).key()
	case config.LoopValue:
		return s.bound(ref.Loop.Expr).value()
	case config.CountIndex:
		return &Value{Kind: Number}
	case config.EachKey:
		return &Value{Kind: String}
	case config.EachValue:
		// The marks of the whole are that block's own finding.
		return s.remember("each "+ref.Block.Address(), func() *Value { return oneOf(valuesOf(s.forEach(ref.Block).elements())...) })
	}
	switch b := s.Module.Block(ref.Address); {
	case ref.Kind == config.Context:
		return &Value{Kind: String}
	case b == nil:
		return unknown
	case ref.Kind == config.Variable:
		return s.variable(b, n)
	case b.IsResource() || b.IsCall():
		return s.instances(b, n)
	}
	return unknown
}

func traverse(v *Value, steps hcl.Traversal) *Value {
	for _, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok && index.Key.Type() != cty.String {
			v = v.element()
		} else {
			v = v.attribute(addrs.StepName(step))
		}
	}
	return v
}

func (s scope) tuple(n *config.Node) *Value {
	return &Value{Kind: Tuple, Sources: dataAt(n), parts: lazyParts(func() (parts []part) {
		for _, kid := range n.Kids {
			parts = append(parts, part{value: s.later(kid)})
		}
		return parts
	})}
}

func dataAt(n *config.Node) []Source {
	if len(n.Kids) == 0 {
		return nil
	}
	return []Source{{Data: n}}
}

// LiteralKey is the name that a field's key spells, as a, "a" or ("a").
func LiteralKey(key *config.Node) (string, bool) {
	if value, isLiteral := key.Literal(); isLiteral {
		name, ok := addrs.ToStringKey(value)
		return name.Text(), ok
	}
	return "", false
}

func (s scope) object(n *config.Node) *Value {
	v := &Value{Kind: Map, Sources: dataAt(n)}
	var parts []part
	for _, field := range n.Fields() {
		name, isLiteral := LiteralKey(field.Key)
		if !isLiteral {
			key := s.eval(field.Key)
			v.Marks, v.secretKeys = union(v.Marks, key.Marks), v.secretKeys.or(key.secret)
		}
		parts = append(parts, part{name: name, value: s.later(field.Value)})
	}
	v.parts = lazyParts(func() []part { return lastOfEachName(parts) })
	return v
}

// lastOfEachName leaves out the parts that a later one overrides.
func lastOfEachName(parts []part) (kept []part) {
	last := map[string]int{}
	for i, p := range parts {
		if !p.isOptional {
			last[p.name] = i
		}
	}
	for i, p := range parts {
		if p.name == "" || i >= last[p.name] {
			kept = append(kept, p)
		}
	}
	return kept
}

// conditional has the marks of both branches, whichever is taken, and the type that they share.
func (s scope) conditional(n *config.Node) *Value {
	choice, _ := n.Conditional()
	yes, no := s.eval(choice.True), s.eval(choice.False)
	v := oneOf(yes, no).unified(unifiedKind([]*Value{yes, no}))
	if v.Kind.IsPrimitive() {
		v.parts = nil
	}
	v.Marks = union(notAlways(union(yes.Marks, no.Marks)), through(choice.Test, s.eval(choice.Test).Marks))
	if test, isLiteral := refs.Inline(choice.Test).Literal(); isLiteral && test.RawEquals(cty.True) {
		v.Sources = yes.Sources
	} else if isLiteral {
		v.Sources = no.Sources
	}
	return v
}

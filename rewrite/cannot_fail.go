package rewrite

import (
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// maxProofSteps bounds a proof, which cyclic or doubling locals would otherwise never end.
const maxProofSteps = 10_000

// failProof shows that an expression raises no error, for any input and any caller.
type failProof struct {
	view  *config.View
	steps int
	read  []*config.Attr // the locals whose attributes it relies on
}

// provenShape is what is certain of an expression. The zero value is certain of nothing.
type provenShape struct {
	sure    bool                     // evaluating it cannot fail
	text    bool                     // a string that is not null
	mapping bool                     // a map or object, perhaps null
	element func() provenShape       // set for a collection that is not null
	member  func(string) provenShape // set if some attributes surely exist
}

var anyShape = provenShape{sure: true}

func (s provenShape) keyed() bool { return s.mapping && s.element != nil }

func anyElement() provenShape { return anyShape }

func (p *failProof) cannotFail(n *config.Node) bool { return p.shapeOf(n).sure }

// claim keeps other fixes off the definitions that the proof has read.
func (p *failProof) claim(fix *edit.Fix) {
	for _, a := range p.read {
		fix.Claim(a.Span())
	}
}

func (p *failProof) shapeOf(n *config.Node) provenShape {
	if p.steps++; p.steps > maxProofSteps {
		return provenShape{}
	}
	n = n.Inner()
	if v, ok := n.Literal(); ok {
		return provenShape{sure: true, text: v.Type() == cty.String}
	}
	switch n.Expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return p.reference(n, len(n.Ref().Rest))
	case *hclsyntax.TupleConsExpr:
		return provenShape{sure: p.each(n.Kids, func(s provenShape) bool { return s.sure }), element: anyElement}
	case *hclsyntax.TemplateExpr:
		sure := p.each(n.Kids, func(s provenShape) bool { return s.sure && s.text })
		return provenShape{sure: sure, text: true}
	case *hclsyntax.ObjectConsExpr:
		return p.object(n)
	case *hclsyntax.ForExpr:
		return p.loop(n)
	case *hclsyntax.SplatExpr:
		return p.splat(n)
	case *hclsyntax.FunctionCallExpr:
		return p.function(n)
	}
	return provenShape{}
}

func (p *failProof) each(nodes []*config.Node, test func(provenShape) bool) bool {
	return !slices.ContainsFunc(nodes, func(n *config.Node) bool { return !test(p.shapeOf(n)) })
}

// reference follows the first steps after the address of a reference.
func (p *failProof) reference(n *config.Node, steps int) provenShape {
	ref := n.Ref()
	loop, _ := ref.Loop.Loop()
	s := anyShape
	switch ref.Kind {
	case config.NoRef, config.Context:
		return provenShape{}
	case config.Local:
		a := n.Module().Local(ref.Name)
		if a == nil {
			return provenShape{}
		}
		// An error in a local is reported at the local, where no try can catch it.
		s = p.shapeOf(a.Root())
		if steps > 0 {
			p.read = appendNew(p.read, a)
		}
		s.sure = true
	case config.Variable, config.Resource, config.Call:
		s = p.declaration(n.Target())
	case config.LoopKey:
		s.text = p.shapeOf(loop.Coll).keyed()
	case config.LoopValue:
		if element := p.shapeOf(loop.Coll).element; element != nil {
			s = element()
		}
	case config.EachKey:
		s.text = ref.Block.Parent == nil
	}
	for _, step := range ref.Rest[:steps] {
		key, ok := stepKey(step)
		if !ok || s.member == nil {
			return provenShape{}
		}
		s = s.member(key)
	}
	return s
}

func (p *failProof) declaration(b *config.Block) provenShape {
	switch {
	case b == nil:
		return provenShape{}
	case b.Type == "variable":
		return variableShape(b)
	}
	instance := provenShape{sure: true, mapping: true, member: func(name string) provenShape { return p.exported(b, name) }}
	if !b.IsRepeated() {
		if lifecycle := b.Nested("lifecycle"); lifecycle.Attr("enabled") != nil {
			return anyShape // null when it is switched off
		}
		return instance
	}
	return provenShape{sure: true, mapping: b.Attr("for_each") != nil, element: func() provenShape { return instance }}
}

// exported is an attribute of one instance. Only a provider knows which others it has.
func (p *failProof) exported(b *config.Block, name string) provenShape {
	if b.IsCall() {
		// A try() may be there for another version of an installed module, which lacks the output.
		callee := p.view.Callee(b)
		return provenShape{sure: callee != nil && !callee.IsInstalled() && callee.Block("output."+name) != nil}
	}
	configured := b.Attr(name) != nil && !slices.Contains([]string{"count", "for_each", "depends_on", "provider"}, name)
	return provenShape{sure: configured || b.IsResource() && b.Labels[0] == "terraform_data" && (name == "id" || name == "output")}
}

func variableShape(b *config.Block) provenShape {
	t, defaults, _ := b.ValueType() // one that cannot be read is any, of which nothing is certain
	notNull := false
	if nullable := b.Attr("nullable"); nullable != nil {
		v, ok := nullable.Root().Literal()
		notNull = ok && v.RawEquals(cty.False)
	}
	return typedShape(t, defaults, notNull)
}

// typedShape relies on a default replacing null. Any other attribute or element may be null.
func typedShape(t cty.Type, defaults *typeexpr.Defaults, notNull bool) provenShape {
	s := provenShape{sure: true, text: notNull && t == cty.String, mapping: t.IsMapType() || t.IsObjectType()}
	if notNull && (t.IsCollectionType() || t.IsObjectType()) {
		s.element = anyElement
	}
	if notNull && t.IsObjectType() {
		s.member = func(name string) provenShape {
			switch {
			case !t.HasAttribute(name):
				return provenShape{}
			case defaults == nil:
				return typedShape(t.AttributeType(name), nil, false)
			}
			fallback, ok := defaults.DefaultValues[name]
			return typedShape(t.AttributeType(name), defaults.Children[name], ok && !fallback.IsNull())
		}
	}
	return s
}

func (p *failProof) object(n *config.Node) provenShape {
	fields := map[string]*config.Node{}
	for _, field := range n.Fields() {
		key, ok := field.Key.StringLiteral()
		if !ok {
			return provenShape{}
		}
		fields[key] = field.Value
	}
	sure := p.each(n.Kids, func(s provenShape) bool { return s.sure })
	return provenShape{sure: sure, mapping: true, element: anyElement, member: func(name string) provenShape {
		if fields[name] == nil {
			return provenShape{}
		}
		// The object has been built by now, so its fields have not failed.
		s := p.shapeOf(fields[name])
		s.sure = true
		return s
	}}
}

// loop takes only keys that cannot collide: those of the map that it goes over.
func (p *failProof) loop(n *config.Node) provenShape {
	l, _ := n.Loop()
	source := p.shapeOf(l.Coll)
	sure := source.sure && source.element != nil && l.Cond == nil && p.cannotFail(l.Value)
	sure = sure && (l.Key == nil || source.mapping && l.KeepsKeys())
	return provenShape{sure: sure, mapping: l.Key != nil, element: anyElement}
}

// splat takes only one attribute of a block's instances. No other collection has elements with
// members, and listing the instances cannot fail.
func (p *failProof) splat(n *config.Node) provenShape {
	splat, _ := n.Splat()
	source := p.shapeOf(splat.Source)
	each, ok := splat.Each.Expr.(*hclsyntax.RelativeTraversalExpr)
	if !ok || len(each.Traversal) != 1 || source.mapping || source.element == nil {
		return provenShape{}
	}
	_, direct := each.Source.(*hclsyntax.AnonSymbolExpr)
	key, ok := stepKey(each.Traversal[0])
	member := source.element().member
	return provenShape{sure: direct && ok && member != nil && member(key).sure, element: anyElement}
}

func (p *failProof) function(n *config.Node) provenShape {
	switch {
	case n.Expands() || len(n.Kids) == 0:
	case n.Function() == "merge":
		sure := p.each(n.Kids, func(s provenShape) bool { return s.sure && s.keyed() })
		if sure {
			return provenShape{sure: true, mapping: true, element: anyElement}
		}
	case n.Function() == "values" && len(n.Kids) == 1:
		if s := p.shapeOf(n.Kids[0]); s.keyed() {
			return provenShape{sure: s.sure, element: s.element}
		}
	case n.Function() == "try":
		return provenShape{sure: slices.ContainsFunc(n.Kids, p.cannotFail)}
	}
	return provenShape{}
}

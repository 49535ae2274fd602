package keys

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// Binder is what gives variables their values: a loop, a dynamic block or a block with for_each.
type Binder struct {
	Loop  *config.Node
	Block *config.Block
}

// step is one thing on the way from a top-level block to an expression.
type step struct {
	Binder
	test *config.Node // if set, the step is this condition; with a Loop, its filter
	want bool
}

// place is what is known where an expression is evaluated.
type place struct {
	env   *env
	all   row // everything so far
	outer row // everything before the last binder
	own   row // the last binder and its filter
}

func pathTo(n *config.Node) []step {
	var path []step
	for kid, p := n, n.Parent; p != nil; kid, p = p, p.Parent {
		if kid == p.Kids[0] {
			continue
		}
		if _, ok := p.Expr.(*hclsyntax.ConditionalExpr); ok {
			path = append(path, step{test: p.Kids[0], want: kid == p.Kids[1]})
		}
		if loop, ok := p.Loop(); ok {
			if loop.Cond != nil && kid != loop.Cond {
				path = append(path, step{Binder{Loop: p}, loop.Cond, true})
			}
			path = append(path, step{Binder: Binder{Loop: p}})
		}
	}
	for _, dynamic := range n.Attr.Dynamics() {
		if dynamic.Attr("for_each") != nil {
			path = append(path, step{Binder: Binder{Block: dynamic}})
		}
	}
	if top := n.Attr.Block.Top(); top.Type != "locals" && (n.Attr.Block != top || n.Attr.Name != "for_each" && n.Attr.Name != "count") {
		path = append(path, repeatStep(top)...)
	}
	slices.Reverse(path)
	return path
}

func repeatStep(b *config.Block) []step {
	if b.Attr("for_each") != nil {
		return []step{{Binder: Binder{Block: b}}}
	}
	if b.Attr("count") == nil {
		return nil
	}
	count := b.Attr("count").Root().Inner()
	if definition := count.Definition(); definition != nil {
		count = definition.Inner()
	}
	if _, ok := count.Expr.(*hclsyntax.ConditionalExpr); ok {
		for i, branch := range count.Kids[1:] {
			if v, ok := branch.Literal(); ok && v.RawEquals(cty.Zero) {
				return []step{{test: count.Kids[0], want: i == 1}}
			}
		}
	}
	if _, fixed := count.Literal(); fixed {
		return nil
	}
	// Any other count may be zero, so it stands as a condition that relates to no filter.
	return []step{{test: count, want: true}}
}

// places follows a path. There is one place unless split is set; nil means too many.
func (s *Solver) places(path []step, split bool) []place {
	places := []place{{}}
	for _, st := range path {
		var next []place
		for _, p := range places {
			next = append(next, s.advance(p, st, split)...)
		}
		if places = next; len(places) > maxRows {
			return nil
		}
	}
	return places
}

func (s *Solver) advance(p place, st step, split bool) []place {
	if st.test != nil {
		conds := s.conditions(s.term(st.test, p.env), st.want, st.test)
		p.all.conds, p.own.conds = slices.Concat(p.all.conds, conds), slices.Concat(p.own.conds, conds)
		return []place{p}
	}
	r := reading{p.all.elements, split}
	var rows []row
	switch {
	case st.Loop != nil:
		rows = s.expand(s.term(st.Loop.Kids[0], p.env), r)
	case st.Block.Parent != nil:
		rows = s.expand(s.term(st.Block.Attr("for_each").Root(), p.env), r)
	default:
		rows = s.repetition(st.Block, r)
	}
	places := make([]place, len(rows))
	for i, own := range rows {
		places[i] = place{p.env.bind(st.Loop, st.Block, own.key, own.val), p.all.then(own), p.all, own}
	}
	return places
}

// at is the term of n in its own place.
func (s *Solver) at(n *config.Node) *term {
	s.steps = maxSteps
	return s.term(n, s.places(pathTo(n), false)[0].env)
}

// Kind is what n provably is.
func (s *Solver) Kind(n *config.Node) Kind {
	// The outermost expression often tells, and a term needs every local in it parsed.
	switch outer := cmp.Or(n.Definition(), n).Inner(); e := outer.Expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		return Map
	case *hclsyntax.TupleConsExpr:
		return List
	case *hclsyntax.TemplateExpr:
		return String
	case *hclsyntax.ForExpr:
		if e.KeyExpr == nil {
			return List
		}
		return Map
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "merge" {
			return Map
		}
	}
	return s.shapeOf(s.at(n)).kind
}

// ElementKind is what each element of the collection n provably is.
func (s *Solver) ElementKind(n *config.Node) Kind { return s.shapeOf(s.at(n)).element().kind }

// Same reports whether two expressions have one value, apart from a conversion to string. If
// they use variables, they must be in the scope of the same binders.
func (s *Solver) Same(a, b *config.Node) bool { return s.at(a).asKey() == s.at(b).asKey() }

// IsKeyOf reports whether n, which lies in the binder, has the value of the binder's key.
func (s *Solver) IsKeyOf(n *config.Node, b Binder) bool {
	s.steps = maxSteps
	e := s.places(pathTo(n), false)[0].env
	t := s.term(n, e)
	for ; e != nil; e = e.outer {
		if e.loop == b.Loop && e.block == b.Block {
			return t.asKey() == e.key.asKey()
		}
	}
	return false
}

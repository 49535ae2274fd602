package keys

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// Binder is what gives variables their values: a loop, a dynamic block or a block with for_each.
type Binder struct {
	Loop  *config.Node
	Block *config.Block
}

// step is one thing that encloses an expression: a binder, or a condition that must hold for the
// expression to be evaluated.
type step struct {
	Binder
	test *config.Node // if set, the step is this condition; with a Loop, its filter
	want bool         // the value that test must have
}

// context is what is known of the loops and conditions around an expression.
type context struct {
	env   *env
	all   row // everything so far
	outer row // everything before the last binder
	own   row // the last binder and its filter
}

// pathTo lists what encloses n, outermost first.
func pathTo(n *config.Node) []step {
	var path []step
	for kid, p := n, n.Parent; p != nil; kid, p = p, p.Parent {
		if c, ok := p.Conditional(); ok && kid != c.Test {
			path = append(path, step{test: c.Test, want: kid == c.True})
		}
		if loop, ok := p.Loop(); ok && kid != loop.Coll {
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
	if isPerInstance(n.Attr) {
		path = append(path, repeatStep(n.Attr.Block.Top())...)
	}
	slices.Reverse(path)
	return path
}

// isPerInstance reports whether a is evaluated once for each instance of its top-level block.
func isPerInstance(a *config.Attr) bool {
	decidesInstances := a.Block.Parent == nil && (a.Name == "for_each" || a.Name == "count")
	return a.Block.Top().Type != "locals" && !decidesInstances
}

// repeatStep is a block's for_each as a binder, or its count as a condition: with
// count = var.on ? 1 : 0, var.on holds inside the block.
func repeatStep(b *config.Block) []step {
	if b.Attr("for_each") != nil {
		return []step{{Binder: Binder{Block: b}}}
	}
	if b.Attr("count") == nil {
		return nil
	}
	test, want, count := refs.Switch(b.Attr("count").Root())
	if test != nil {
		return []step{{test: test, want: want}}
	}
	if _, fixed := count.Literal(); fixed {
		return nil
	}
	// Any other count may be zero, so it stands as a condition that relates to no filter.
	return []step{{test: count, want: true}}
}

// contexts follows a path. It gives one context, or with r.split one for each part of a union that a
// loop ranges over. Nil means too many.
func (s *Solver) contexts(path []step, r expansion) []context {
	contexts := []context{{}}
	for _, st := range path {
		var next []context
		for _, c := range contexts {
			next = append(next, s.advance(c, st, r)...)
		}
		contexts = next
		if len(contexts) > maxRows {
			return nil
		}
	}
	return contexts
}

func (s *Solver) advance(c context, st step, r expansion) []context {
	if st.test != nil {
		conds := s.conditions(s.term(st.test, c.env), st.want, st.test)
		c.all.conds, c.own.conds = slices.Concat(c.all.conds, conds), slices.Concat(c.own.conds, conds)
		return []context{c}
	}
	r.busy = c.all.elements
	var rows []row
	switch loop, isLoop := st.Loop.Loop(); {
	case isLoop:
		rows = s.expand(s.term(loop.Coll, c.env), r)
	case st.Block.Parent != nil:
		rows = s.expand(s.term(st.Block.Attr("for_each").Root(), c.env), r)
	default:
		rows = s.repetition(st.Block, r)
	}
	contexts := make([]context, len(rows))
	for i, own := range rows {
		contexts[i] = context{c.env.bind(st.Binder, own.key, own.val), c.all.then(own), c.all, own}
	}
	return contexts
}

// at is the term of n, with the variables around it bound.
func (s *Solver) at(n *config.Node) *term {
	s.steps = maxSteps
	return s.term(n, s.contexts(pathTo(n), expansion{})[0].env)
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
	e := s.contexts(pathTo(n), expansion{})[0].env
	t := s.term(n, e)
	bound := e.find(b)
	return bound != nil && t.asKey() == bound.key.asKey()
}

package patterns

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// isShifting reports whether n is a position that changes when an element is removed in front of it.
func (a *Analysis) isShifting(n *config.Node) bool {
	list := positionIn(a.Solver, n)
	return list != nil && !isSequence(list) && !hasApplyTimeElements(a, list)
}

func isImpure(n *config.Node) bool { return refs.Impure.Has(n.Function()) }

// WithUnstableParts marks the positions and the impure functions in a key as fragile too, so that one
// re-key takes both i and the hash out of "${p.name}-${i}-${md5(p.text)}".
func (m FragileKey) WithUnstableParts(a *Analysis) (marked FragileKey, hasPosition bool) {
	m.Parts = slices.Clone(m.Parts)
	for i, p := range m.Parts {
		if p.Node == nil {
			continue
		}
		shifts := holds(p.Node, a.isShifting, 0)
		m.Parts[i].Fragile = p.Fragile || shifts || holds(p.Node, isImpure, 0)
		hasPosition = hasPosition || shifts
	}
	if hasPosition {
		m.readElements(a.isShifting)
	}
	return m, hasPosition
}

// Content lists the expressions in the key whose edit should replace the object: all but positions,
// and the results of uuid() and the like. It is nil with isWhole if the key has neither, and ok is
// false if they cannot be told from the rest in the key's own loop.
func (m FragileKey) Content(a *Analysis) (content []string, isWhole, ok bool) {
	unstable := func(n *config.Node) bool { return isImpure(n) || a.isShifting(n) }
	isWhole, ok = true, true
	var add func(n *config.Node)
	add = func(n *config.Node) {
		_, isLiteral := n.Literal()
		switch {
		case isLiteral || unstable(n):
		case !holds(n, unstable, 0):
			content, ok = append(content, n.Text()), ok && n.Within(m.Key)
		case n.Ref().Kind != config.NoRef && refs.Definition(n) != nil && refs.Definition(n).IsClosed():
			before := len(content)
			add(refs.Definition(n))
			ok = ok && len(content) == before
		case combines(n):
			for _, kid := range n.Kids {
				add(kid.Inner())
			}
		default:
			ok = false
		}
	}
	for _, p := range m.Parts {
		switch {
		case p.Node == nil:
		case holds(p.Node, unstable, 0):
			isWhole = false
			add(p.Node)
		case p.Fragile || p.Expr != "":
			content, ok = append(content, p.Expr), ok && p.Expr != ""
		}
	}
	if isWhole {
		return nil, true, true
	}
	return content, false, ok
}

// NeverPlanned reports whether every key holds the result of an impure function, which no plan knows.
func (m FragileKey) NeverPlanned() bool {
	var always func(n *config.Node, depth int) bool
	always = func(n *config.Node, depth int) bool {
		if n = refs.Inline(n); depth > maxKeyDepth || isImpure(n) {
			return isImpure(n)
		}
		return combines(n) && slices.ContainsFunc(n.Kids, func(kid *config.Node) bool { return always(kid, depth+1) })
	}
	return slices.ContainsFunc(m.Parts, func(p Part) bool { return p.Node != nil && always(p.Node, 0) })
}

// combines reports whether n makes its value from all of its operands, where try() or a ? b : c picks one.
func combines(n *config.Node) bool {
	if _, isOperation := n.Expr.(*hclsyntax.BinaryOpExpr); isOperation || n.IsTemplate() || n.IsTuple() || n.IsObject() {
		return true
	}
	name := n.Function()
	return name != "" && name != "coalesce" && !refs.CatchesErrors.Has(name) && !refs.GivesElement.Has(name)
}

// holds reports whether an expression that passes a test goes into n's value, also through a hash.
// The i in var.rules[i] only picks a value.
func holds(n *config.Node, test func(*config.Node) bool, depth int) bool {
	if test(n) {
		return true
	}
	if depth > maxKeyDepth {
		return false
	}
	if n.Ref().Kind != config.NoRef {
		definition := refs.Definition(n)
		return refs.FindInText(n, test) != nil || definition != nil && holds(definition, test, depth+1)
	}
	return slices.ContainsFunc(n.Kids, func(kid *config.Node) bool {
		picked, _ := refs.PickedBy(kid.Inner())
		return picked == nil && holds(kid, test, depth)
	})
}

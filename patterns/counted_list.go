package patterns

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// isAlwaysReadable reports whether a loop can go over a list even while count's condition is false:
// the list is not null then, reading it cannot fail, and it is known.
func isAlwaysReadable(a *Analysis, list *config.Node) bool {
	if ref := list.Ref(); ref.Kind == config.Variable {
		nullable := list.Target().Attr("nullable")
		return len(ref.Rest) == 0 && nullable != nil && nullable.Root().Text() == "false" && a.Solver.Kind(list) == keys.List
	}
	value := refs.Inline(list)
	_, isLoop := value.Loop()
	isBuilt := value.IsTuple() || isLoop || refs.KeepsElements.Has(value.Function()) && value.Function() != "tolist"
	return value != list && isBuilt && !a.Flow.ApplyTime(list)
}

// parallelPicks lists each OTHER[count.index] in some blocks that for_each can work out in their place.
func parallelPicks(a *Analysis, c rekey.Counted) (picks []*config.Node) {
	for _, b := range c.Blocks {
		for _, use := range b.Uses(config.CountIndex) {
			whole, other := refs.PickedBy(use)
			if whole == nil || slices.Contains(c.Elements, whole) || slices.Contains(c.Attributes, whole) || whole.Span().HasComment() {
				continue
			}
			// Under a condition, for_each may convert its values to one type.
			if isAlwaysEvaluated(whole) && isPlainInput(a, other) && (len(c.Conds) == 0 || hasDeclaredElementType(a, other)) {
				picks = append(picks, whole)
			}
		}
	}
	return picks
}

// hasDeclaredElementType reports whether the elements of a list will have one type after any edit of
// its value. Those of [80, 443] have one only until someone adds "any".
func hasDeclaredElementType(a *Analysis, list *config.Node) bool {
	value := refs.Inline(list)
	isDeclared := value.Ref().Kind == config.Variable || value.Function() == "tolist" || refs.GivesStringList.Has(value.Function())
	return isDeclared && a.Solver.IsUniform(list)
}

// isAlwaysEvaluated reports whether an error in n fails the plan of each instance. It does not in
// on ? var.zones[count.index] : null, where the list may be short while on is false.
func isAlwaysEvaluated(n *config.Node) bool {
	for b := n.Attr.Block; b.Parent != nil; b = b.Parent {
		if slices.Contains([]string{"dynamic", "lifecycle", "provisioner", "connection"}, b.Type) {
			return false
		}
	}
	for p := n.Parent; p != nil; p = p.Parent {
		switch e := p.Expr.(type) {
		case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr, *hclsyntax.SplatExpr:
			return false
		case *hclsyntax.BinaryOpExpr:
			if e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr {
				return false
			}
		}
	}
	return !n.Tolerated() && !n.Attr.TakesAddresses()
}

// isPlainInput reports whether a list is a variable or a local that, also in the callers, waits for no
// block and is no secret. All of a module waits for what its for_each reads.
func isPlainInput(a *Analysis, list *config.Node) bool {
	if kind := list.Ref().Kind; kind != config.Variable && kind != config.Local {
		return false
	}
	for n := range (refs.Tracer{View: a.View}).Dependencies(list) {
		switch ref := n.Ref(); ref.Kind {
		case config.Resource, config.Call:
			return false
		case config.Variable:
			if n.Target().Attr("sensitive") != nil || n.Target().Attr("ephemeral") != nil {
				return false
			}
		case config.Local:
			if local := n.Module().Local(ref.Name); local == nil || local.MayName(refs.ChangesSecrecy.Has) && callsSensitive(local.Root()) {
				return false
			}
		}
	}
	return true
}

func callsSensitive(root *config.Node) bool {
	for n := range root.All() {
		if n.Function() == "sensitive" {
			return true
		}
	}
	return false
}

package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
)

// KeyMismatch finds an index by keys that the resource may not have.
const KeyMismatch Rule = "key-mismatch"

var keyMismatch = Definition{Name: KeyMismatch, Needs: config.ForEach | config.Count, Find: matcher(findMismatches)}

// Mismatch is an index by keys that the resource's own condition can drop, or always drops.
type Mismatch struct {
	Site
	Filter     string
	IsOpposite bool // the index is evaluated only where the condition has dropped its key
}

// findMismatches stays silent under any condition that might be a guard.
func findMismatches(a *Analysis) []Mismatch {
	return slices.Concat(findOppositeConditions(a), findDroppedKeys(a))
}

func findDroppedKeys(a *Analysis) []Mismatch {
	var matches []Mismatch
	for _, group := range byBinder(a.indexes()) {
		reported := map[string]bool{}
		for _, x := range group {
			if x.isLocal() || reported[x.Address] || afterShortCircuit(x.Node) {
				continue
			}
			rel := a.Solver.Compare(x.question())
			rel.Dropped = slices.DeleteFunc(rel.Dropped, dropsNoKey)
			if rel.Subset || rel.FromState || len(rel.Dropped) == 0 {
				continue
			}
			reported[x.Address] = true
			var filters []string
			for _, filter := range rel.Dropped {
				filters = append(filters, excerpt(filter))
			}
			filter := strings.Join(filters, " and ")
			matches = append(matches, Mismatch{Filter: filter, Site: Site{
				Rule: KeyMismatch, Severity: edit.Warning, At: x.Node.Span(), Address: x.Node.Attr.Address(),
				Message: fmt.Sprintf("%s may have no instance for this key, because of its condition %s", x.Address, filter),
				Notes:   []string{`the plan fails with "Invalid index" as soon as that condition leaves out a key`},
			}})
		}
	}
	return matches
}

// findOppositeConditions reports each block or local once for each block that it indexes in vain:
//
//	for_each = var.on ? toset(var.names) : []   # aws_route53_zone.this
//
//	for_each = var.on ? [] : toset(var.names)
//	zone_id  = aws_route53_zone.this[each.key].id
func findOppositeConditions(a *Analysis) (matches []Mismatch) {
	for _, b := range a.Module.Blocks {
		isRepeated := b.IsRepeated() && (b.IsResource() || b.IsCall()) && a.Module.Block(b.Address()) == b
		if !isRepeated || !b.MayBeReadUnderOtherCondition() || !a.Solver.IsSwitched(b) {
			continue
		}
		reported := map[string]bool{}
		for _, ref := range a.Module.References(b.Address()) {
			index, key := instanceIndex(ref)
			if index == nil || reported[ref.Attr.Address()] || ref.Attr.TakesAddresses() || ref.Tolerated() || afterShortCircuit(ref) {
				continue
			}
			if opposite, ok := a.Solver.Opposite(ref, key); ok {
				reported[ref.Attr.Address()] = true
				matches = append(matches, oppositeMismatch(b, index, opposite))
			}
		}
	}
	return matches
}

// instanceIndex reads R[KEY], lookup(R, KEY), R["a"] and R[0] from the reference to R. A literal key is nil.
func instanceIndex(ref *config.Node) (index, key *config.Node) {
	if rest := ref.Ref().Rest; len(rest) > 0 {
		if _, isIndex := rest[0].(hcl.TraverseIndex); isIndex {
			return ref, nil
		}
	} else if key = RequiredKey(ref); key != nil {
		return key.Parent, key
	}
	return nil, nil
}

func oppositeMismatch(b *config.Block, index *config.Node, opposite keys.Opposite) Mismatch {
	m := Mismatch{IsOpposite: true, Site: Site{
		Rule: KeyMismatch, Severity: edit.Error, At: index.Span(), Address: index.Attr.Address(),
		Message: fmt.Sprintf("%s is read only when it has no such instance", b.Address()),
		Notes: []string{
			"the instance exists only if " + describeTest(opposite.Block),
			"it is read only if " + describeTest(opposite.Index),
		},
	}}
	effect := `the plan fails with "Invalid index" whenever this is evaluated`
	if !opposite.Always {
		m.Severity, effect = edit.Warning, effect+", unless another element has the same key"
	}
	m.Notes = append(m.Notes, effect)
	return m
}

func describeTest(test keys.Test) string {
	if not, ok := test.Inner().Expr.(*hclsyntax.UnaryOpExpr); ok && not.Op == hclsyntax.OpLogicalNot {
		return describeTest(keys.Test{Node: test.Inner().Kids[0].Inner(), Want: !test.Want})
	}
	return fmt.Sprintf("`%s` is %t", excerpt(test.Node), test.Want)
}

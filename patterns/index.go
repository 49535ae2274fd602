package patterns

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
)

// Index is COLLECTION[KEY], where the collection's keys come from state and the key from a loop
// or a repeated block.
type Index struct {
	Node       *config.Node
	Collection *config.Node
	Key        *config.Node
	Address    string        // of the collection
	Resource   *config.Block // the collection, or the resource that a local takes its keys from
	Binder     keys.Binder   // the innermost one that the key depends on
}

// findIndexes lists the indexes that can fail, in source order. Module calls are no such
// collections: their instances come from the configuration, not from state.
func (a *Analysis) findIndexes() []Index {
	m, solver := a.Module, a.Solver
	var indexes []Index
	seen := map[string]bool{}
	var visit func(address string, resource *config.Block)
	visit = func(address string, resource *config.Block) {
		seen[address] = true
		for _, ref := range m.References(address) {
			if index, ok := indexOf(ref, resource); ok {
				indexes = append(indexes, index)
			} else if local := ref.Attr.Address(); ref.Attr.IsLocal() && !seen[local] && len(ref.Ref().Rest) == 0 {
				if readers := m.References(local); len(readers) > 0 && solver.InState(readers[0]) != nil {
					visit(local, solver.InState(readers[0]))
				}
			}
		}
	}
	for _, b := range withForEach(m) {
		if b.IsResource() {
			visit(b.Address(), b)
		}
	}
	slices.SortStableFunc(indexes, func(a, b Index) int {
		x, y := a.Node.Span(), b.Node.Span()
		return cmp.Or(cmp.Compare(x.File.Name, y.File.Name), cmp.Compare(x.Start, y.Start))
	})
	return indexes
}

func indexOf(ref *config.Node, resource *config.Block) (Index, bool) {
	key := ref.IndexKey()
	if key == nil || len(ref.Ref().Rest) > 0 || ref.Attr.TakesAddresses() || ref.Tolerated() {
		return Index{}, false
	}
	binder := binderOf(key)
	return Index{key.Parent, ref, key, ref.Ref().Address, resource, binder}, binder != keys.Binder{}
}

// binderOf finds the innermost loop or block, around n, whose variables n uses.
func binderOf(n *config.Node) keys.Binder {
	used := map[keys.Binder]bool{}
	for part := range n.All() {
		if ref := part.Ref(); ref.Kind != config.CountIndex {
			used[keys.Binder{Loop: ref.Loop, Block: ref.Block}] = true
		}
	}
	for p := n.Parent; p != nil; p = p.Parent {
		if binder := (keys.Binder{Loop: p}); used[binder] {
			return binder
		}
	}
	for b := n.Attr.Block; b != nil; b = b.Parent {
		if binder := (keys.Binder{Block: b}); used[binder] && b.Attr("for_each") != nil {
			return binder
		}
	}
	return keys.Binder{}
}

func (x Index) isLocal() bool { return x.Address != x.Resource.Address() }

func (x Index) question() keys.Question { return keys.Question{Target: x.Collection, Key: x.Key} }

// byBinder groups indexes, keeping their order.
func byBinder(indexes []Index) [][]Index {
	var groups [][]Index
	at := map[keys.Binder]int{}
	for _, x := range indexes {
		if _, ok := at[x.Binder]; !ok {
			at[x.Binder], groups = len(groups), append(groups, nil)
		}
		groups[at[x.Binder]] = append(groups[at[x.Binder]], x)
	}
	return groups
}

// InManagedBody reports whether n is evaluated only in a plan that has all its resources.
// A resource's conditions are not: -refresh-only checks them.
func InManagedBody(n *config.Node) bool {
	b := n.Attr.Block
	return b.Top().Type == "resource" && !n.Attr.Repeats() && b.Type != "precondition" && b.Type != "postcondition"
}

// afterShortCircuit reports whether n lies to the right of && or ||, which may be its guard.
func afterShortCircuit(n *config.Node) bool {
	for ; n.Parent != nil; n = n.Parent {
		op, ok := n.Parent.Expr.(*hclsyntax.BinaryOpExpr)
		if ok && n.Expr == op.RHS && (op.Op == hclsyntax.OpLogicalAnd || op.Op == hclsyntax.OpLogicalOr) {
			return true
		}
	}
	return false
}

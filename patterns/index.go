package patterns

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
)

// Index is COLLECTION[KEY] or lookup(COLLECTION, KEY), where the collection's keys come from state and the key from a loop
// or a repeated block.
type Index struct {
	Node       *config.Node
	Collection *config.Node
	Key        *config.Node
	Address    string        // of the collection
	Resource   *config.Block // the collection, or the resource that a local takes its keys from
	Binder     keys.Binder   // the innermost one that the key depends on

	// ReadAfresh is set for a data source, which import and -refresh-only read with all its keys.
	ReadAfresh bool
	// InSample is set in an example or a test, whose objects nobody imports.
	InSample bool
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
				index.ReadAfresh, index.InSample = a.isReadAfresh(index), deploy.IsSample(a.View.Tree, m.Dir)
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
	key := RequiredKey(ref)
	if key == nil || len(ref.Ref().Rest) > 0 || ref.Attr.TakesAddresses() || ref.Tolerated() {
		return Index{}, false
	}
	x := Index{Node: key.Parent, Collection: ref, Key: key, Address: ref.Ref().Address, Resource: resource, Binder: binderOf(key)}
	return x, x.Binder != keys.Binder{}
}

// RequiredKey returns K if n fails without the key K: in n[K], in lookup(n, K), and in lookup(n, K, null).id.
func RequiredKey(n *config.Node) *config.Node {
	call := n.Outer().Parent
	if call.Function() != "lookup" || call.Expands() || call.Kids[0] != n.Outer() {
		return n.IndexKey()
	}
	if len(call.Kids) == 2 {
		return call.Kids[1]
	}
	if len(call.Kids) == 3 && hasNoElements(call.Kids[2]) && call.Outer().Parent != nil {
		if _, readsAttribute := call.Outer().Parent.Expr.(*hclsyntax.RelativeTraversalExpr); readsAttribute {
			return call.Kids[1]
		}
	}
	return nil
}

// isReadAfresh is true of a chained data source too if the key comes from the resource that it is chained to.
func (a *Analysis) isReadAfresh(x Index) bool {
	return !a.followsState(x.Collection, 0) || x.Resource.Type == "data" && a.Solver.Compare(x.question()).Chained
}

// maxChain is how many data sources followsState looks through.
const maxChain = 8

// followsState reports whether a collection has the keys that a managed resource has in state.
// A data source does only if it is chained to one, with for_each = aws_sqs_queue.this.
func (a *Analysis) followsState(collection *config.Node, depth int) bool {
	b := a.Solver.InState(collection)
	if b == nil || b.Type == "resource" {
		return b != nil
	}
	for n := range b.Attr("for_each").Root().All() {
		if kind := n.Ref().Kind; depth < maxChain && (kind == config.Resource || kind == config.Local) &&
			len(n.Ref().Rest) == 0 && RequiredKey(n) == nil && a.followsState(n, depth+1) {
			return true
		}
	}
	return false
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

// byFailure splits groups in two: the indexes that fail under import and -refresh-only, and the others.
func byFailure(groups [][]Index) (split [][]Index) {
	for _, group := range groups {
		for _, afresh := range []bool{false, true} {
			if part := slices.DeleteFunc(slices.Clone(group), func(x Index) bool { return x.ReadAfresh != afresh }); len(part) > 0 {
				split = append(split, part)
			}
		}
	}
	return split
}

// whatFails says what an index costs where import and -refresh-only evaluate it.
func (x Index) whatFails() (edit.Severity, []string) {
	if x.ReadAfresh {
		return edit.Note, []string{"console and -target can fail on a key that is not yet in state, but import and -refresh-only read a data source afresh"}
	}
	const effect = "import, console and -refresh-only fail while a key is not yet in state"
	if x.InSample {
		return edit.Note, []string{effect, "those are seldom run on an example or a test"}
	}
	return edit.Warning, []string{effect}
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

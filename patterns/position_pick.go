package patterns

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// inPick finds a position in X[k], element(X, k) or lookup(X, k, d).
func (t positionTrace) inPick(pick, value *config.Node) *config.Node {
	collection, key := picked(pick)
	collection = collection.Inner()
	if pick.Function() == "lookup" && len(pick.Kids) == 3 {
		if found := t.in(pick.Kids[2], value); found != nil {
			return found
		}
	}
	if name, ok := key.StringLiteral(); ok { // lookup(each.value, "name", null) reads one field
		return t.inAny(valuesOf(collection, value, name))
	}
	if found := t.inKey(pick, key.Inner(), value); found != nil || !variesByInstance(key, value) {
		return found
	}
	// In local.numbers[each.key], the map may be built from the positions.
	t.ownListOnly = true
	return t.inAny(elementsOf(collection, fieldsAfter(pick)...))
}

// inKey finds a position in the key of a pick, unless it picks from a parallel list.
func (t positionTrace) inKey(pick, key, value *config.Node) *config.Node {
	if converted := key.Unwrap("tonumber", "tostring"); converted != nil {
		return t.inKey(pick, converted.Inner(), value)
	}
	if t.isPosition(key, value) {
		if t.isParallel(pick, key) {
			return nil
		}
		return key
	}
	for _, source := range valuesOf(key, value) {
		if found := t.inKey(pick, source.Inner(), source); found != nil {
			return found
		}
	}
	// A position in a name, as in R["${app}-${i}"], finds what was named in the same way.
	if key.Ref().Kind != config.NoRef || key.IsTemplate() || refs.BuildsString.Has(key.Function()) {
		return nil
	}
	return t.in(key, value)
}

// isParallel reports whether the user may keep the other instances as they are, by removing the same
// position from the collection that is picked from. It is true when in doubt.
func (t positionTrace) isParallel(pick, position *config.Node) bool {
	collection, _ := picked(pick)
	written := refs.Inline(collection)
	isMap := written.IsObject() || written.Ref().Kind == config.Variable && t.Solver.Kind(written) == keys.Map
	if countsUp(written) || isFixedData(written) || isMap && position.Ref().Kind != config.EachKey {
		return false
	}
	for _, lengths := range t.knownLengths(listOf(t.Solver, position), collection) {
		wraps := pick.Function() == "element" && lengths.other < lengths.own
		isTable := collection.Inner().IsTuple() && lengths.other != lengths.own // ["f", "g", "h"][i]
		if wraps || isTable {
			return false
		}
	}
	if loop, ok := written.Loop(); ok && refs.Inline(loop.Coll).Function() == "range" {
		t.numbered = loop.Node
	}
	return t.inAny(elementsOf(collection, fieldsAfter(pick)...)) == nil
}

// countsUp reports whether each element of a list is computed from its position.
func countsUp(list *config.Node) bool {
	return list.Function() == "range" || list.Function() == "cidrsubnets"
}

// isFixedData recognises data.aws_availability_zones.all.names: no edit of another value changes it.
func isFixedData(list *config.Node) bool {
	b := list.Target()
	if b == nil || b.Type != "data" || b.IsRepeated() {
		return false
	}
	for range (refs.Tracer{}).Dependencies(refs.Arguments(b)...) {
		return false
	}
	return true
}

// variesByInstance reports whether n reads each, count.index, or the variable of a loop around value.
func variesByInstance(n, value *config.Node) bool {
	for part := range n.All() {
		ref := part.Ref()
		if ref.Block != nil && ref.Block.Parent == nil || ref.Loop != nil && !ref.Loop.Within(value) {
			return true
		}
	}
	return false
}

// fieldsAfter is a, b for the pick in X[k].a.b.
func fieldsAfter(pick *config.Node) []string {
	if parent := pick.Outer().Parent; parent != nil {
		if e, ok := parent.Expr.(*hclsyntax.RelativeTraversalExpr); ok {
			return fieldNames(e.Traversal)
		}
	}
	return nil
}

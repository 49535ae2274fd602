package patterns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// oldKeysSuffix ends the name of the local in which a re-key keeps the old keys.
const oldKeysSuffix = "_old_keys"

// positionTrace finds the arguments whose value is computed from an instance's position in a list.
// To pick from a parallel list, as var.zones[i] does, is not: both lists are edited together.
type positionTrace struct {
	*Analysis
	block         *config.Block
	keyIsPosition bool // each.key counts as one
	allowsFirst   bool // the i in i == 0 does not

	ownListOnly bool         // a position in another list than the block's does not
	numbered    *config.Node // a loop over range(), whose variable does
	seen        map[*config.Node]bool
}

// arguments also returns the first position that it finds.
func (t positionTrace) arguments(attrs []*config.Attr) (names []string, first *config.Node) {
	for _, a := range attrs {
		name := argumentName(a)
		if a.Repeats() || a.TakesAddresses() || strings.HasPrefix(name, "lifecycle.") || slices.Contains(names, name) {
			continue
		}
		t.seen = map[*config.Node]bool{}
		if position := t.in(a.Root(), a.Root()); position != nil {
			names, first = append(names, name), cmp.Or(first, position)
		}
	}
	return names, first
}

// argumentName is rule.priority for an argument of a nested block, dynamic or not.
func argumentName(a *config.Attr) string {
	name := a.Name
	for b := a.Block; b.Parent != nil; b = b.Parent {
		if b.Type == "dynamic" {
			name = b.Name() + "." + name
		} else if b.Type != "content" {
			name = b.Type + "." + name
		}
	}
	return name
}

func (t positionTrace) inAny(values []*config.Node) *config.Node {
	for _, value := range values {
		if found := t.in(value, value); found != nil {
			return found
		}
	}
	return nil
}

// in finds a position in n, which is a part of value.
func (t positionTrace) in(n, value *config.Node) *config.Node {
	if t.seen[n] {
		return nil
	}
	t.seen[n] = true
	if t.isPosition(n, value) {
		return n
	}
	if collection, key := picked(n); collection != nil {
		if strings.HasSuffix(collection.Ref().Address, oldKeysSuffix) && key.Ref().Kind == config.EachKey {
			return t.inAny(refs.Parts(collection, refs.AnyField))
		}
		return t.inPick(n, value)
	}
	if found := t.inAny(valuesOf(n, value)); found != nil {
		return found
	}
	for _, kid := range n.Kids {
		if found := t.in(kid, value); found != nil {
			return found
		}
	}
	return nil
}

// isPosition is true only for a position that differs between instances. A loop that lies within
// the value numbers the parts of one.
func (t positionTrace) isPosition(n, value *config.Node) bool {
	ref := n.Ref()
	switch {
	case ref.Kind == config.CountIndex:
		return true
	case ref.Kind == config.EachKey:
		return t.keyIsPosition && ref.Block.Parent == nil
	case t.allowsFirst && testsForFirst(n):
		return false
	case ref.Loop.Within(value) || n.Function() == "index" && !t.findsOwnElement(n, value):
		return false
	case ref.Kind == config.LoopValue && ref.Loop == t.numbered:
		return true
	}
	list := positionIn(t.Solver, n)
	if n == value && zippedWith(n) != nil {
		list = zippedWith(n)
	}
	if list == nil || t.ownListOnly && !t.isOwnList(list) {
		return false
	}
	return !isSequence(list) && !hasApplyTimeElements(t.Analysis, list)
}

// listOf is the list that a position, which the trace has found, is in.
func listOf(solver *keys.Solver, position *config.Node) *config.Node {
	return cmp.Or(positionIn(solver, position), zippedWith(position))
}

// zippedWith is LIST if n is the second argument in zipmap(LIST, range(…)) or zipmap(LIST, cidrsubnets(…)).
func zippedWith(n *config.Node) *config.Node {
	if call := n.Parent; call.Function() == "zipmap" && len(call.Kids) == 2 && call.Kids[1] == n && countsUp(refs.Inline(n)) {
		return call.Kids[0]
	}
	return nil
}

// testsForFirst reports whether a position is the i in i == 0 or i != 0.
func testsForFirst(position *config.Node) bool {
	test := position.Outer().Parent
	if test == nil {
		return false
	}
	e, ok := test.Expr.(*hclsyntax.BinaryOpExpr)
	return ok && (e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual) && test.Kids[1].Text() == "0"
}

// findsOwnElement reports whether index(LIST, x) looks up the instance's own element: each.key or each.value in
// the block's own list, or the variable of a loop over LIST. To look each.value.tier up in a list of tiers, or
// each.key in a list of every name ever used, gives no position of the instance.
func (t positionTrace) findsOwnElement(call, value *config.Node) bool {
	if len(call.Kids) != 2 {
		return false
	}
	ref := call.Kids[1].Inner().Ref()
	if loop, ok := ref.Loop.Loop(); ok {
		return !loop.Within(value) && len(ref.Rest) == 0 && loop.Coll.Text() == call.Kids[0].Text()
	}
	isEach := (ref.Kind == config.EachKey || ref.Kind == config.EachValue) && ref.Block.Parent == nil && len(ref.Rest) == 0
	return isEach && t.isOwnList(call.Kids[0])
}

// picked reads X[k], element(X, k) and lookup(X, k, d).
func picked(n *config.Node) (collection, key *config.Node) {
	if subscript, ok := n.Subscript(); ok {
		return subscript.Collection, subscript.Key
	}
	if refs.GivesElement.Has(n.Function()) && len(n.Kids) > 1 {
		return n.Kids[0], n.Kids[1]
	}
	return nil, nil
}

// valuesOf lists the expressions that give each.value.a, or x.a for the variable of a loop around value.
func valuesOf(n, value *config.Node, fields ...string) []*config.Node {
	ref := n.Ref()
	path := append(fieldNames(ref.Rest), fields...)
	switch {
	case ref.Kind == config.EachValue && ref.Block.Parent == nil && ref.Block.Attr("for_each") != nil:
		return elementsOf(ref.Block.Attr("for_each").Root(), path...)
	case ref.Kind == config.LoopValue && !ref.Loop.Within(value):
		loop, _ := ref.Loop.Loop()
		return elementsOf(loop.Coll, path...)
	}
	return nil
}

// elementsOf lists the expressions that give the elements of a collection, or a field of each.
func elementsOf(collection *config.Node, fields ...string) []*config.Node {
	if call := refs.Inline(collection); call.Function() == "zipmap" && len(call.Kids) == 2 {
		if zippedWith(call.Kids[1]) != nil {
			return call.Kids[1:]
		}
		collection = call.Kids[1]
	}
	return refs.Parts(collection, append([]string{refs.AnyField}, fields...)...)
}

func fieldNames(steps hcl.Traversal) (names []string) {
	for _, step := range steps {
		key, _ := addrs.StepKey(step)
		names = append(names, key.Text())
	}
	return names
}

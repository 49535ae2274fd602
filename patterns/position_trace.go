package patterns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// oldKeysSuffix ends the name of the local in which a re-key keeps the old keys.
const oldKeysSuffix = "_old_keys"

// positionTrace finds the arguments whose value is computed from an instance's position in a list.
// To pick from a parallel list, as var.zones[i] does, is not: both lists are edited together.
type positionTrace struct {
	*Analysis
	keyIsPosition bool // each.key counts as one
	allowsFirst   bool // the i in i == 0 does not

	seen map[*config.Node]bool
}

// mayReadPosition spares the trace the arguments of most blocks.
func mayReadPosition(a *Analysis, b *config.Block) bool {
	for attr := range b.AllAttrs() {
		if attr.MayName(func(name string) bool { return name == "index" || strings.HasSuffix(name, oldKeysSuffix) }) {
			return true
		}
	}
	t := positionTrace{Analysis: a, seen: map[*config.Node]bool{}}
	return t.inAny(refs.Parts(b.Attr("for_each").Root(), refs.AnyField)) != nil
}

// arguments also returns the first position that it finds.
func (t positionTrace) arguments(b *config.Block) (names []string, first *config.Node) {
	for a := range b.AllAttrs() {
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
		return t.inPicked(collection, key, value)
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

// inPicked looks only at the field that lookup(each.value, "name", null) reads.
func (t positionTrace) inPicked(collection, key, value *config.Node) *config.Node {
	if name, ok := key.StringLiteral(); ok {
		return t.inAny(valuesOf(collection.Inner(), value, name))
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
	case ref.Loop.Within(value) || n.Function() == "index" && !readsInstance(n, value):
		return false
	}
	list := positionIn(t.Solver, n)
	return list != nil && !isSequence(list) && !t.Flow.ElementsApplyTime(list)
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

// readsInstance reports whether index(LIST, x) looks up the instance's own element: each.key, each.value, or
// the variable of a loop over LIST. To look each.value.tier up in a list of tiers is no position of the instance.
func readsInstance(call, value *config.Node) bool {
	if len(call.Kids) != 2 {
		return false
	}
	ref := call.Kids[1].Inner().Ref()
	if loop, ok := ref.Loop.Loop(); ok {
		return !loop.Within(value) && len(ref.Rest) == 0 && loop.Coll.Text() == call.Kids[0].Text()
	}
	return (ref.Kind == config.EachKey || ref.Kind == config.EachValue) && ref.Block.Parent == nil && len(ref.Rest) == 0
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
	ref, path := n.Ref(), []string{refs.AnyField}
	for _, step := range ref.Rest {
		key, _ := addrs.StepKey(step)
		path = append(path, key.Text())
	}
	path = append(path, fields...)
	switch {
	case ref.Kind == config.EachValue && ref.Block.Parent == nil && ref.Block.Attr("for_each") != nil:
		return refs.Parts(ref.Block.Attr("for_each").Root(), path...)
	case ref.Kind == config.LoopValue && !ref.Loop.Within(value):
		loop, _ := ref.Loop.Loop()
		return refs.Parts(loop.Coll, path...)
	}
	return nil
}

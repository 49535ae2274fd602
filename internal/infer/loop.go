package infer

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// loop has the marks of its collection, its filter and its keys. Those of its values stay on them.
func (s scope) loop(n *config.Node) *Value {
	loop, _ := n.Loop()
	collection := s.eval(loop.Coll)
	v := &Value{Kind: Tuple, Sources: collection.Sources}
	if loop.Key != nil {
		v.Kind = Map
	}
	if mayRepeatKey(loop, collection) {
		v.Sources = union([]Source{{Loop: n}}, v.Sources)
	}
	var parts []part
	var filters, keys markSum
	keepsKeys := loop.KeepsKeys() && collection.Kind == Map
	for _, element := range collection.elements() {
		turn := s.with(loop.Expr, keyOf(collection, element), element.value)
		result := part{value: turn.later(loop.Value), isOptional: element.isOptional || loop.Cond != nil}
		if loop.Cond != nil {
			filters.add(through(loop.Cond, turn.eval(loop.Cond).Marks), element.isOptional)
		}
		if loop.Key != nil {
			key := turn.eval(loop.Key)
			keys.add(key.Marks, result.isOptional)
			v.secretKeys = v.secretKeys.or(key.secret)
		}
		if keepsKeys {
			result.name = element.name
		}
		parts = append(parts, result)
	}
	if loop.For.Group {
		parts = mapParts(parts, func(member *Value) *Value { return collectionOf(Tuple, member) })
	}
	v.parts = func() []part { return parts }
	v.Marks = union(collection.Marks, union(filters.total(), keys.total()))
	return v
}

// keyOf is the first variable of a loop. That of a set is the element.
func keyOf(collection *Value, element part) func() *Value {
	return lazyValue(func() *Value {
		switch {
		case collection.Kind == Set:
			return element.value()
		case collection.Kind == Map:
			return &Value{Kind: String, secret: collection.secretKeys}
		case collection.Kind.IsList():
			return &Value{Kind: Number}
		case collection.isNoSet:
			return unknown
		}
		return &Value{secret: collection.secretKeys.or(element.value().secret)}
	})
}

// mayRepeatKey is false for a loop that groups or is empty, and for one whose key is that of its collection.
func mayRepeatKey(loop config.Loop, collection *Value) bool {
	if loop.Key == nil || loop.For.Group || loop.KeepsKeys() || collection.IsEmpty() {
		return false
	}
	key := loop.Key.Inner().Ref()
	isElement := key.Kind == config.LoopValue && key.Loop == loop.Node && len(key.Rest) == 0
	return !isElement || collection.Kind != Set
}

func (s scope) splat(n *config.Node, e *hclsyntax.SplatExpr) *Value {
	splat, _ := n.Splat()
	source := s.eval(splat.Source)
	v := &Value{Kind: Tuple, Marks: source.Marks, Sources: source.Sources}
	v.parts = lazyParts(func() []part {
		items := source.elements()
		switch {
		case source.Kind == Unknown: // it is either the list or its one element
			items = anyOf(unknown.holding(source.secret))
		case source.Kind == Map || source.Kind.IsPrimitive():
			items = anyOf(source)
		}
		return mapParts(items, func(item *Value) *Value {
			return s.with(e.Item, nil, func() *Value { return item }).eval(splat.Each)
		})
	})
	return v
}

package flow

import (
	"tf-fixkeys/internal/config"
)

// scope binds the variables of the loops and blocks around an expression, each to one entry.
type scope struct {
	*frame
	outer    *scope
	binder   binder
	pair     entry
	unrolled int // how often the loops around it evaluate the expression
}

// binder is a loop or splat, or else a block with for_each.
type binder struct {
	node  *config.Node
	block *config.Block
}

func (s *scope) bind(b binder, pair entry, of int) *scope {
	return &scope{frame: s.frame, outer: s, binder: b, pair: pair, unrolled: min(s.unrolled*of, maxUnrolled)}
}

func (s *scope) bound(b binder) (entry, bool) {
	for ; s.outer != nil; s = s.outer {
		if s.binder == b {
			return s.pair, true
		}
	}
	return entry{}, false
}

func (s *scope) reference(n *config.Node) value {
	ref := n.Ref()
	var v value
	switch ref.Kind {
	case config.Local:
		v = s.local(ref.Name).called(s.prefix + ref.Address)
	case config.Variable:
		v = s.variable(ref.Name).called(s.prefix + ref.Address)
	case config.Resource, config.Call:
		if b := s.module.Block(ref.Address); b != nil {
			v = s.instances(b).called(s.prefix + ref.Address)
			if ref.Kind == config.Resource {
				v = v.through(step(ref.Span, "refers to "+ref.Address))
			}
		}
	case config.LoopKey, config.LoopValue, config.EachKey, config.EachValue:
		v = s.current(ref)
	}
	return traverse(found(v, true), ref.Rest)
}

// current is the value of a loop variable, each.key or each.value. Where evaluation began inside
// the loop or block, it stands for every element.
func (s *scope) current(ref config.Ref) value {
	b := binder{ref.Loop, ref.Block}
	pair, ok := s.bound(b)
	var unknown causes
	if !ok {
		coll := remember(&s.collections, b, func() value { return s.frame.scope().collectionOf(b) })
		pair, unknown = remember(&s.summaries, b, func() entry { return summary(coll.pairs()) }), coll.unknown
	}
	v := pair.key
	if (ref.Kind == config.LoopValue || ref.Kind == config.EachValue) && pair.value != nil {
		v = pair.value.get()
	}
	return v.partOf(unknown)
}

// collectionOf is what a loop or a block ranges over.
func (s *scope) collectionOf(b binder) value {
	switch loop, isLoop := b.node.Loop(); {
	case isLoop:
		return s.eval(loop.Coll)
	case b.block.Attr("for_each") == nil:
		return value{}
	case b.block.Parent != nil:
		return s.eval(b.block.Attr("for_each").Root())
	}
	return s.repetition(b.block).elements
}

package flow

import (
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// loop evaluates its parts once for each entry that can be told apart, so that a filter on a
// literal key drops exactly what the engine would drop.
func (s *scope) loop(n *config.Node) value {
	l, _ := n.Loop()
	source := s.eval(l.Coll)
	if source.failed || source.isNull() {
		return failure
	}
	unknown := source.unknown
	pairs := limit(source.pairs(), maxUnrolled/s.unrolled)
	var entries []entry
	var enabled premises
	for _, pair := range pairs {
		var kept premises
		inner := s.bind(binder{node: n}, pair, len(pairs))
		e := entry{value: inner.evalLater(l.Value), sure: pair.sure}
		if l.Cond != nil {
			keep := inner.eval(l.Cond)
			if keep.is(false) {
				continue
			}
			e.sure, kept = e.sure && keep.is(true), keep.implies(true)
			if len(kept) > 0 {
				e.value = later(func() value { return inner.eval(l.Value).given(kept) })
			}
			if l.Cond.IsClosed() {
				enabled = kept
			}
			unknown = unknown.and(keep.unknown.spread(Filter, l.Cond, "the filter reads the value"))
		}
		if l.Key != nil {
			e.key = inner.eval(l.Key).given(kept)
			unknown = unknown.and(e.key.unknown.spread(Direct, l.Key, "the value becomes a key"))
		}
		entries = append(entries, e)
	}
	k := list
	if l.Key != nil {
		k = mapping
	}
	if l.For.Group {
		entries = grouped(entries)
	}
	v := collection(k, entries).hiddenBy(unknown)
	v.present, v.untyped, v.enabled = false, len(unknown) > 0, enabled
	if l.KeepsKeys() && source.kind != list && source.kind != set {
		v.body.lookup = func(key string) value { return s.iteration(l, entry{key: name(key), value: ready(source.held(key))}) }
	}
	return v
}

// iteration is the loop's result for one key, which is exact even when the other keys are not known offline.
func (s *scope) iteration(l config.Loop, pair entry) value {
	element, inner := pair.value.get(), s.bind(binder{node: l.Node}, pair, maxEntries)
	keep := constant(cty.True)
	if l.Cond != nil {
		keep = inner.eval(l.Cond)
	}
	if element.failed || keep.is(false) {
		return failure
	}
	return found(inner.eval(l.Value), element.present && keep.is(true))
}

func grouped(entries []entry) []entry {
	for i, e := range entries {
		entries[i] = entry{key: e.key, value: ready(collection(list, []entry{{value: e.value}}))}
	}
	return entries
}

func (s *scope) splat(n *config.Node) value {
	splat, _ := n.Splat()
	source := s.eval(splat.Source)
	if !source.isDeclaredAsList() { // then it is its own one element
		source = source.withoutDeclaredType()
	}
	switch {
	case source.failed:
		return failure
	case source.isNull():
		return collection(list, nil)
	case source.kind == scalar || source.kind == mapping:
		wrapped := collection(list, []entry{{value: ready(source), sure: source.notNull}})
		if !source.notNull {
			wrapped = wrapped.hiddenBy(source.unknown)
		}
		source = wrapped
	}
	return source.mapped(list, func(element value) value {
		return s.bind(binder{node: n}, entry{value: ready(element)}, maxEntries).eval(splat.Each)
	})
}

// splatElement is the value of [*] in a splat. HCL puts a placeholder for it at the start of Each.
func (s *scope) splatElement(n *config.Node) value {
	for n.Parent != nil && n.Parent.Kids[0] == n {
		n = n.Parent
	}
	if pair, ok := s.bound(binder{node: n.Parent}); ok {
		return pair.value.get()
	}
	return value{}
}

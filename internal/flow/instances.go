package flow

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// repetition is the for_each or count of a block.
type repetition struct {
	unknown  causes   // why it fails a plan
	elements value    // one for each instance
	enabled  premises // they hold whenever there is an instance
}

func repeater(b *config.Block) *config.Attr { return cmp.Or(b.Attr("for_each"), b.Attr("count")) }

func (f *frame) repetition(b *config.Block) repetition {
	return remember(&f.repetitions, b, func() repetition {
		a := repeater(b)
		v := f.scope().eval(a.Root())
		r := repetition{unknown: v.unknown, enabled: v.enabled}
		if a.Name == "count" {
			r.elements = counted(v)
		} else {
			r.elements = keyed(v)
			if v.kind == set || v.kind == list {
				r.unknown = v.anywhere()
			}
		}
		if len(r.unknown) > 0 {
			r.unknown = r.unknown.through(step(a.NameSpan(), "the "+a.Name+" of "+f.prefix+b.Address()))
			inherited := slices.Clone(r.unknown)
			for i := range inherited {
				inherited[i].inherited = true
			}
			r.elements = r.elements.hiddenBy(inherited)
		}
		return r
	})
}

func (f *frame) neverExists(b *config.Block) bool {
	if repeater(b) == nil {
		return false
	}
	elements := f.repetition(b).elements
	return len(elements.unknown) == 0 && len(elements.entries()) == 0
}

func counted(count value) value {
	entries := []entry{{value: ready(value{})}}
	if n, ok := count.as(cty.Number); ok {
		if n.RawEquals(cty.Zero) {
			entries = nil
		} else {
			entries[0].sure = n.RawEquals(cty.NumberIntVal(1))
		}
	}
	return collection(list, entries)
}

// keyed is the instances of a for_each. It drops the causes of apply-time keys, which are reported
// once, at the block, and not again wherever each.key is read.
func keyed(forEach value) value {
	entries := slices.Clone(forEach.pairs())
	for i, e := range entries {
		if len(e.key.anywhere()) > 0 {
			entries[i].key = value{}
		}
		if forEach.kind == set {
			entries[i].value = ready(entries[i].key)
		}
	}
	return collection(mapping, entries)
}

// instances is the value of a reference to a resource, data source or module call.
func (f *frame) instances(b *config.Block) value {
	return remember(&f.blocks, b, func() value {
		instance := func(s *scope) value { return s.resource(b) }
		switch {
		case b.IsCall():
			outputs := later(func() value { return f.outputs(b) })
			instance = func(*scope) value { return outputs.get() }
		case !b.IsResource():
			return value{}
		}
		if repeater(b) == nil {
			return instance(f.scope())
		}
		elements, enabled := f.repetition(b).elements, f.repetition(b).enabled
		entries := slices.Clone(elements.entries())
		for i, e := range entries {
			entries[i].value = later(func() value {
				return instance(f.scope().bind(binder{block: b}, e, len(entries))).given(enabled)
			})
		}
		return collection(elements.kind, entries).hiddenBy(elements.unknown)
	})
}

// enabled lists what holds whenever the calls that lead to f have instances.
func (f *frame) enabled() premises {
	switch {
	case f.caller == nil:
		return nil
	case repeater(f.call) == nil:
		return f.caller.enabled()
	}
	return f.caller.enabled().and(f.caller.repetition(f.call).enabled)
}

package flow

import (
	"slices"
	"strconv"
)

// entry is one element of a collection or, unless sure, a stand-in for any number of them, even none.
type entry struct {
	key   value // meaningful in a mapping only
	value *lazy[value]
	sure  bool // it stands for exactly one element
}

// body is the contents of a collection. Values share it, so it caches its answers.
type body struct {
	entries *lazy[[]entry]
	lookup  func(name string) value // nil to search the entries
	inside  func(depth int) causes  // nil to search the entries
	weight  int

	few      []entry            // the entries, summarised if they are many
	byKey    map[string][]entry // those that may have a key, if they are many
	counted  int                // how many entries at the start have a known position
	members  map[string]value
	found    causes
	searched bool
}

func ready(v value) *lazy[value] { return &lazy[value]{result: v} }

func collection(k kind, entries []entry) value {
	return value{kind: k, body: &body{entries: &lazy[[]entry]{result: entries}}, present: true, notNull: true}
}

// assemble makes the body of a collection that is built from parts, as by merge or concat. Past
// maxWeight parts, counted at every level, it keeps their causes and forgets their entries.
func assemble(parts []value, entries func() []entry, lookup func(string) value) *body {
	b := &body{entries: later(func() []entry { return limit(entries(), maxEntries) }), lookup: lookup}
	for _, part := range parts {
		if part.body != nil {
			b.weight += 1 + part.body.weight
		}
	}
	b.inside = func(depth int) (cs causes) {
		for _, part := range parts {
			part.unknown = nil
			cs = cs.and(part.anywhereBelow(depth + 1))
		}
		return cs
	}
	if b.weight > maxWeight {
		return &body{entries: &lazy[[]entry]{result: value{}.entries()}, found: b.causes(0), searched: true}
	}
	return b
}

// alternatives is the body of a collection that may be any one of the options.
func alternatives(options []value) *body {
	entries := func() (all []entry) {
		for _, o := range options {
			for _, e := range o.entries() {
				all = append(all, entry{e.key, e.value, false})
			}
		}
		return all
	}
	return assemble(options, entries, func(name string) value {
		members := make([]value, len(options))
		for i, o := range options {
			members[i] = o.held(name)
		}
		return either(members...)
	})
}

func (b *body) causes(depth int) causes {
	if b.searched {
		return b.found
	}
	b.searched = true
	if b.inside != nil {
		b.found = b.inside(depth)
		return b.found
	}
	b.found = causesIn(b.entries.get(), depth)
	return b.found
}

func causesIn(entries []entry, depth int) (cs causes) {
	for _, e := range entries {
		cs = cs.and(e.value.get().anywhereBelow(depth + 1))
	}
	return cs
}

func (b *body) limited() []entry {
	if b.few == nil {
		b.few = limit(b.entries.get(), maxEntries)
	}
	return b.few
}

// candidates lists the entries whose key may be name. Past maxEntries it does not follow the
// entries with computed keys: a name that only they can have gives the zero value.
func (b *body) candidates(name string) []entry {
	entries := b.entries.get()
	if len(entries) <= maxEntries {
		return entries
	}
	if b.byKey == nil {
		b.byKey = map[string][]entry{}
		for _, e := range entries {
			key, _ := e.key.text()
			b.byKey[key] = append(b.byKey[key], e)
		}
	}
	if b.byKey[name] == nil && b.byKey[""] != nil {
		return value{}.entries()
	}
	return b.byKey[name]
}

// limit summarises entries if there are more than n.
func limit(entries []entry, n int) []entry {
	if len(entries) <= max(n, 1) {
		return entries
	}
	return []entry{summary(entries)}
}

// summary is one entry that stands for all of them.
func summary(entries []entry) entry {
	keys := make([]value, len(entries))
	for i, e := range entries {
		keys[i] = e.key
	}
	return entry{key: either(keys...), value: later(func() value {
		values := make([]value, len(entries))
		for i, e := range entries {
			values[i] = e.value.get()
		}
		return either(values...)
	})}
}

// entries lists what v holds, or would hold if it were known.
func (v value) entries() []entry {
	switch {
	case v.failed, v.literal != nil:
		return nil
	case v.body == nil:
		return []entry{{value: ready(v.declaredElement())}}
	case v.via == nil:
		return v.body.limited()
	}
	entries := slices.Clone(v.body.limited())
	for i, e := range entries {
		entries[i] = entry{e.key.through(v.via), later(func() value { return e.value.get().through(v.via) }), e.sure}
	}
	return entries
}

// pairs is entries with the keys that a loop would see.
func (v value) pairs() []entry {
	entries := v.entries()
	if v.kind != list && v.kind != set {
		return entries
	}
	entries = slices.Clone(entries)
	counted := true
	for i, e := range entries {
		counted = counted && e.sure
		switch {
		case v.kind == set:
			entries[i].key = e.value.get()
		case counted:
			entries[i].key = number(i)
		default:
			entries[i].key = derived(scalar, nil)
		}
	}
	return entries
}

// anyOf is the value of some one of the entries, which may not exist.
func anyOf(entries []entry) value { return found(summary(entries).value.get(), false) }

func (v value) hasOneElement() bool {
	entries := v.entries()
	return len(entries) == 1 && entries[0].sure
}

// exact reports whether each entry is exactly one element.
func exact(entries []entry) bool {
	return !slices.ContainsFunc(entries, func(e entry) bool { return !e.sure })
}

// held is what v holds under a key, or would hold if it were known.
func (v value) held(name string) value {
	switch {
	case v.failed, v.literal != nil:
		return failure
	case v.body == nil:
		return v.declaredMember(name)
	}
	return remember(&v.body.members, name, func() value {
		switch {
		case v.body.lookup != nil:
			return v.body.lookup(name)
		case v.kind == list || v.kind == set:
			return v.body.atPosition(name)
		}
		return underKey(v.body.candidates(name), name)
	}).through(v.via)
}

func (b *body) atPosition(position string) value {
	entries := b.entries.get()
	for b.counted < len(entries) && entries[b.counted].sure {
		b.counted++
	}
	i, err := strconv.Atoi(position)
	switch {
	case err != nil, i < 0, i >= len(entries) && b.counted == len(entries):
		return failure
	case i < b.counted:
		return found(entries[i].value.get(), true)
	}
	return anyOf(b.limited())
}

func underKey(entries []entry, name string) value {
	var options []value
	for _, e := range slices.Backward(entries) {
		key, literal := e.key.text()
		if literal && key != name {
			continue
		}
		options = append(options, e.value.get())
		if literal && e.sure {
			return found(either(options...), true)
		}
	}
	return found(either(options...), false)
}

// found is v as the result of a lookup, which surely succeeds or else may fail.
func found(v value, surely bool) value {
	v.present = surely
	return v
}

// partOf makes v a part of a value that is apply-time for the given causes. If there are any, the
// engine knows nothing of the part, not even that it is not null.
func (v value) partOf(whole causes) value {
	if len(whole) > 0 {
		v.notNull, v.nonEmpty = false, false
	}
	return v.hiddenBy(whole)
}

func (v value) member(name string) value {
	member := v.held(name).partOf(v.unknown)
	if v.symbol() != "" {
		return member.called(v.symbol() + "." + name)
	}
	return member
}

// element is any one of the elements.
func (v value) element() value { return anyOf(v.entries()).partOf(v.unknown) }

func (v value) index(key value) value {
	if key.failed {
		return failure
	}
	if name, ok := key.text(); ok {
		return v.member(name)
	}
	return v.element().partOf(key.unknown)
}

// size lists why the number of elements may be unknown: two in a set may turn out to be equal.
func (v value) size() causes {
	switch {
	case v.kind == set && !v.hasOneElement():
		return v.anywhere()
	case v.kind != set && v.sized:
		return nil
	}
	return v.unknown
}

// mapped is v with a function applied to each element.
func (v value) mapped(k kind, change func(value) value) value {
	entries := slices.Clone(v.entries())
	for i, e := range entries {
		entries[i].value = later(func() value { return change(e.value.get()) })
	}
	result := collection(k, entries).hiddenBy(v.unknown)
	result.notNull, result.present = v.notNull, v.present
	return result
}

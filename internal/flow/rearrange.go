package flow

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/refs"
)

// maxFlatten is how deep flatten looks for lists.
const maxFlatten = 8

// rearrange applies the functions that move elements about without reading them.
func rearrange(function string, args []value) (value, bool) {
	first := args[0]
	if refs.ChangesSecrecy.Has(function) || function == "tomap" {
		return first, true
	}
	switch function {
	case "tostring":
		return converted(first, cty.String, nil), true
	case "tolist":
		return reshaped(first, list).hiddenBy(first.size()), true
	case "toset":
		return reshaped(first, set), true
	case "keys":
		return keys(first), true
	case "values", "reverse":
		return unordered(first), true
	case "slice":
		return sliced(args), true
	case "chunklist":
		return collection(list, []entry{{value: ready(unordered(first))}}).hiddenBy(unknownOf(args)), true
	case "merge":
		return merge(args), true
	case "concat":
		return concat(list, args), true
	case "setunion":
		return concat(set, args), true
	case "flatten":
		entries, unknown := flatten(first, 0)
		return collection(list, entries).hiddenBy(unknown), true
	case "setproduct":
		return product(args), true
	case "zipmap":
		return zip(first, args[len(args)-1]), true
	}
	return value{}, false
}

func unknownOf(args []value) (cs causes) {
	for _, arg := range args {
		cs = cs.and(arg.unknown)
	}
	return cs
}

func reshaped(v value, k kind) value {
	if v.kind == set && k == list {
		return unordered(v)
	}
	v.kind, v.untyped, v.sized = k, false, false
	return v
}

// unordered is a list of the elements of v in an order that is not tracked: any index gives any element.
func unordered(v value) value {
	result := collection(list, v.entries()).hiddenBy(v.unknown)
	result.body.lookup = func(string) value { return anyOf(v.entries()) }
	return result
}

func keys(v value) value {
	entries := slices.Clone(v.entries())
	for i, e := range entries {
		entries[i].value = ready(e.key)
	}
	return unordered(collection(list, entries)).hiddenBy(v.size())
}

func sliced(args []value) value {
	entries := slices.Clone(args[0].entries())
	if from, to, ok := bounds(args[1:]); ok && exact(entries) && to <= len(entries) && args[0].body.lookup == nil {
		return collection(list, entries[from:to]).hiddenBy(args[0].unknown)
	}
	for i := range entries {
		entries[i].sure = false
	}
	return collection(list, entries).hiddenBy(unknownOf(args))
}

func bounds(args []value) (from, to int, ok bool) {
	var ends []int
	for _, arg := range args {
		if n, ok := arg.as(cty.Number); ok {
			end, _ := n.AsBigFloat().Int64()
			ends = append(ends, int(end))
		}
	}
	if len(ends) != 2 {
		return 0, 0, false
	}
	return ends[0], ends[1], 0 <= ends[0] && ends[0] < ends[1]
}

func allEntries(args []value) (all []entry) {
	for _, arg := range args {
		all = append(all, arg.entries()...)
	}
	return all
}

func concat(k kind, args []value) value {
	v := derived(k, unknownOf(args))
	v.body = assemble(args, func() []entry { return allEntries(args) }, nil)
	return v
}

func merge(args []value) value {
	v := derived(mapping, unknownOf(args))
	v.body = assemble(args, func() []entry { return lastOfEachKey(allEntries(args)) }, func(name string) value {
		var options []value
		for _, arg := range slices.Backward(args) {
			member := arg.held(name)
			options = append(options, member)
			if member.present && !member.failed {
				return found(either(options...), true)
			}
		}
		return found(either(options...), false)
	})
	if inAnyArgument := v.body.inside; inAnyArgument != nil {
		v.body.inside = func(depth int) causes {
			cs := inAnyArgument(depth)
			if len(cs) == 0 {
				return nil
			}
			// An apply-time value may be overridden, as the id in merge(queue, { id = "" }) is.
			if all := allEntries(args); len(lastOfEachKey(all)) < len(all) {
				return causesIn(lastOfEachKey(all), depth)
			}
			return cs
		}
	}
	return v
}

func lastOfEachKey(entries []entry) (kept []entry) {
	taken := map[string]bool{}
	for _, e := range slices.Backward(entries) {
		if key, literal := e.key.text(); literal {
			if taken[key] {
				continue
			}
			taken[key] = e.sure
		}
		kept = append(kept, e)
	}
	slices.Reverse(kept)
	return kept
}

// flatten cannot tell how long its result is while an element that may be a list is unknown.
func flatten(v value, depth int) (entries []entry, unknown causes) {
	unknown = v.size()
	if depth > maxFlatten {
		return value{}.entries(), unknown
	}
	for _, e := range limit(v.entries(), maxEntries>>(2*depth)) {
		element := e.value.get()
		if element.kind != list && element.kind != set {
			if element.untyped {
				unknown = unknown.and(element.unknown)
			}
			if element.isDeclaredAsList() { // the entry stands for its elements, at any depth
				e.value = ready(element.withoutDeclaredType())
			}
			e.sure = e.sure && element.kind != unsure
			entries = append(entries, e)
			continue
		}
		inner, more := flatten(element, depth+1)
		for _, each := range inner {
			entries = append(entries, entry{value: each.value, sure: each.sure && e.sure})
		}
		unknown = unknown.and(more)
	}
	return limit(entries, maxEntries), unknown
}

func product(args []value) value {
	k := list
	var unknown causes
	tuple := make([]entry, len(args))
	for i, arg := range args {
		if len(arg.entries()) == 0 {
			return collection(list, nil).hiddenBy(unknownOf(args))
		}
		if arg.kind == set {
			k = set
		}
		unknown = unknown.and(arg.size())
		tuple[i] = entry{value: summary(arg.entries()).value, sure: true}
	}
	return collection(k, []entry{{value: ready(collection(list, tuple))}}).hiddenBy(unknown)
}

func zip(names, values value) value {
	entries := slices.Clone(names.entries())
	element := summary(values.entries()).value
	for i, e := range entries {
		entries[i] = entry{e.value.get(), element, e.sure}
	}
	return collection(mapping, entries).hiddenBy(names.anywhere().and(values.unknown))
}

package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// pick is LIST[count.index] or element(LIST, count.index), where LIST is the same for every instance.
type pick struct{ whole, list *config.Node }

func picksOf(b *config.Block) (picks []pick) {
	for _, use := range b.Uses(config.CountIndex) {
		if whole, list := refs.PickedBy(use); whole != nil && list.IsClosed() {
			picks = append(picks, pick{whole, list})
		}
	}
	return picks
}

// listedCollection is X in keys(X), values(X), tolist(X), sort(X) or reverse(X), at any depth. They all
// have the length of X. It is the list itself for any other.
func listedCollection(list *config.Node) *config.Node {
	for range maxKeyDepth {
		source := refs.Inline(list).Unwrap(refs.KeepsLength...)
		if source == nil {
			break
		}
		list = source
	}
	return list
}

// listBehind finds the list that a block picks from, where its count is the length of a set or a map:
// tolist(SET), sort(SET), keys(MAP) or else values(MAP). It is the counted collection if there is none.
func (f *countFinder) listBehind(b *config.Block, counted *config.Node) *config.Node {
	var lists []*config.Node
	for _, p := range picksOf(b) {
		if f.givesElementsOf(p.list, counted) {
			return counted
		}
		if f.solver.Same(listedCollection(p.list), listedCollection(counted)) && f.canLoopOver(p) {
			lists = append(lists, p.list)
		}
	}
	if i := slices.IndexFunc(lists, func(list *config.Node) bool { return refs.Inline(list).Function() != "values" }); i >= 0 {
		return lists[i]
	}
	return append(lists, counted)[0]
}

// canLoopOver reports whether for_each can read the list of a pick wherever count worked. It cannot read
// that of try(keys(var.x)[count.index], null), since var.x may be a list.
func (f *countFinder) canLoopOver(p pick) bool {
	if isAlwaysEvaluated(p.whole) || p.list.Ref().Kind == config.Local {
		return true
	}
	switch source := p.list.Unwrap(refs.KeepsLength...); p.list.Function() {
	case "keys", "values":
		return f.solver.Kind(source) == keys.Map || !p.whole.Tolerated()
	case "tolist":
		return source != nil && f.solver.Kind(source) == keys.Set
	default:
		return source != nil && f.solver.Kind(source) == keys.Set && slices.Contains([]keys.Kind{keys.String, keys.Number}, f.solver.ElementKind(source))
	}
}

// givesElementsOf reports whether picked[i] is list[i] at every position of the list.
func (f *countFinder) givesElementsOf(picked, list *config.Node) bool {
	if f.solver.Same(picked, list) || looksUp(list, picked) {
		return true
	}
	if start := paddedList(picked); start != nil && f.solver.Same(start, list) {
		return true
	}
	if whole := shortenedList(list); whole != nil && f.solver.Same(picked, whole) {
		return true
	}
	// coalesce() would convert the elements of a tuple to one type.
	if whole := listOrEmpty(list); whole != nil && f.solver.Same(picked, whole) && f.solver.IsUniform(whole) {
		return true
	}
	a, b := f.orderedSet(picked), f.orderedSet(list)
	return a != nil && b != nil && f.solver.Same(a, b)
}

// paddedList is LIST in concat(LIST, [""]) and coalescelist(LIST, [""]), which keep element() from failing
// on an empty list. Beside a tuple, neither function converts an element.
func paddedList(n *config.Node) *config.Node {
	n = refs.Inline(n)
	if n.Function() != "concat" && n.Function() != "coalescelist" || n.Expands() || len(n.Kids) != 2 {
		return nil
	}
	isComputed := func(element *config.Node) bool {
		_, isLiteral := element.Literal()
		return !isLiteral && !refs.IsEmpty(element)
	}
	if padding := n.Kids[1].Inner(); !padding.IsTuple() || slices.ContainsFunc(padding.Kids, isComputed) {
		return nil
	}
	return n.Kids[0]
}

// shortenedList is LIST in slice(LIST, 0, n) and try(LIST, []).
func shortenedList(n *config.Node) *config.Node {
	switch n = refs.Inline(n); {
	case n.Expands():
	case n.Function() == "slice" && len(n.Kids) == 3 && isNumber(n.Kids[1], 0),
		n.Function() == "try" && len(n.Kids) == 2 && refs.IsEmpty(n.Kids[1]):
		return n.Kids[0]
	}
	return nil
}

// looksUp reports whether a list is lookup(var.site, "names", []), and picked is var.site.names.
func looksUp(list, picked *config.Node) bool {
	if list = refs.Inline(list); list.Function() != "lookup" || list.Expands() || len(list.Kids) != 3 || !refs.IsEmpty(list.Kids[2]) {
		return false
	}
	object := list.Kids[0].Compact()
	name, ok := list.Kids[1].StringLiteral()
	return ok && (picked.Compact() == object+"."+name || picked.Compact() == object+"["+config.Quote(name)+"]")
}

// listOrEmpty is LIST in coalesce(LIST, []).
func listOrEmpty(n *config.Node) *config.Node {
	if n = refs.Inline(n); n.Function() == "coalesce" && !n.Expands() && len(n.Kids) == 2 && refs.IsEmpty(n.Kids[1]) {
		return n.Kids[0]
	}
	return nil
}

// orderedSet is SET in tolist(SET) and sort(SET), if it holds strings: both then have the set's own order.
func (f *countFinder) orderedSet(list *config.Node) *config.Node {
	set := refs.Inline(list).Unwrap("tolist", "sort")
	if set == nil || f.solver.Kind(set) != keys.Set || f.solver.ElementKind(set) != keys.String {
		return nil
	}
	return set
}

// listedSet is SET if a list is tolist(SET) or sort(SET), and has the set's own order. It also says
// whether for_each takes SET as it is. That cannot be said of try(var.names, []), which may be a tuple.
func (f *countFinder) listedSet(list *config.Node) (set *config.Node, suitsForEach bool) {
	set, holdsStrings := list.Unwrap("tolist", "sort"), f.orderedSet(list) != nil
	if set == nil || f.solver.Kind(set) != keys.Set || list.Function() == "sort" && !holdsStrings {
		return nil, false
	}
	value := refs.Inline(set)
	isSurelySet := value.Ref().Kind == config.Variable || value.Function() == "toset" || refs.CombinesSets.Has(value.Function())
	return set, holdsStrings && isSurelySet
}

// keyPicks lists each keys(MAP)[count.index] in some blocks.
func (f *countFinder) keyPicks(blocks []*config.Block, m *config.Node) (picks []*config.Node) {
	for _, b := range blocks {
		for _, p := range picksOf(b) {
			if of := refs.Inline(p.list).Unwrap("keys"); of != nil && f.solver.Same(of, m) {
				picks = append(picks, p.whole)
			}
		}
	}
	return picks
}

// isMadeFrom reports whether picked has one element for each of a list's, as LIST[*].name and
// [for x in LIST : x.name] have.
func (f *countFinder) isMadeFrom(picked, list *config.Node) bool {
	var source *config.Node
	if splat, ok := refs.Inline(picked).Splat(); ok {
		source = splat.Source
	} else if loop, ok := refs.Inline(picked).Loop(); ok && loop.Key == nil && loop.Cond == nil {
		source = loop.Coll
	}
	return source != nil && f.solver.Same(source, list) && f.solver.Kind(list) == keys.List
}

// attributePicks lists each element(LIST[*].name, count.index) in some blocks.
func (f *countFinder) attributePicks(blocks []*config.Block, list *config.Node) (picks []*config.Node) {
	for _, b := range blocks {
		for _, p := range picksOf(b) {
			// In a try(), the splat also fails for an element whose neighbour lacks the attribute.
			if splat, ok := p.list.Splat(); ok && refs.SplatSteps(splat) != "" && f.isMadeFrom(p.list, list) && !p.whole.Tolerated() {
				picks = append(picks, p.whole)
			}
		}
	}
	return picks
}

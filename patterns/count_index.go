package patterns

import (
	"fmt"
	"maps"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// CountIndex finds a count over a list.
const CountIndex Rule = "count-index"

var countIndex = Definition{
	Name: CountIndex, Needs: config.Count | config.ForEach, Rekeys: true,
	Find: withPositionArguments(CountIndex, findCounts),
}

// CountedList is a block with an instance for each position in a list, and its companions:
//
//	count = length(var.zones)
//	zone  = var.zones[count.index]
type CountedList struct {
	Site
	rekey.Counted
}

type countFinder struct {
	solver  *keys.Solver
	counted []*config.Block
	lengths map[*config.Block]length
	links   map[*config.Block][]*config.Block // blocks of one length that pick each other's instances
}

func findCounts(a *Analysis) (matches []Match) {
	taken := map[*config.Block]bool{}
	for _, m := range findCountedLists(a, taken) {
		matches = append(matches, m)
	}
	for _, m := range findComputedCounts(a, taken) {
		matches = append(matches, m)
	}
	return matches
}

// findCountedLists adds the blocks of its matches to taken.
func findCountedLists(a *Analysis, taken map[*config.Block]bool) []CountedList {
	f := newCountFinder(a, func(b *config.Block) bool { return !a.IsIgnored(b.Attr("count").Span(), CountIndex) })
	var matches []CountedList
	for _, b := range f.counted {
		l := f.lengths[b]
		if taken[b] || !f.readsElements(b, l.list) || isSequence(l.list) {
			continue
		}
		blocks := f.withCompanions(b)
		byMapKeys := takesMapKeys(a, l.list, blocks)
		if !byMapKeys && hasApplyTimeElements(a, l.list) {
			continue
		}
		for _, b := range blocks {
			taken[b] = true
		}
		// A data source or an action has no state, so it is re-keyed only with an object.
		first := slices.IndexFunc(blocks, (*config.Block).HasState)
		if first < 0 {
			continue
		}
		blocks[0], blocks[first], b = blocks[first], b, blocks[first]
		m := CountedList{Counted: f.describe(a, l, blocks), Site: countSite(b, l.list)}
		if byMapKeys {
			m.ByMapKeys, m.Element, m.Elements = true, hclgen.Fresh(l.list.Names(), "key"), f.keyPicks(blocks, l.list.Unwrap("values"))
		}
		matches = append(matches, m)
	}
	return matches
}

func countSite(b *config.Block, list *config.Node) Site {
	return Site{
		Rule: CountIndex, Severity: edit.Note, At: b.Attr("count").Span(), Address: b.Address(), Notes: []string{shiftNote},
		Message: fmt.Sprintf("the instances of %s are positions in %s", b.Address(), excerpt(list)),
	}
}

// takesMapKeys reports whether a list is values(MAP), whose keys are then the best ones. A key that the
// user has chosen is in terms of the values.
func takesMapKeys(a *Analysis, list *config.Node, blocks []*config.Block) bool {
	m := list.Unwrap("values")
	isChosen := func(b *config.Block) bool { return a.RequestedKey != nil && a.RequestedKey(b) != "" }
	return m != nil && (m.Ref().Kind == config.Variable || m.Ref().Kind == config.Local) && !slices.ContainsFunc(blocks, isChosen)
}

// newCountFinder reads the blocks that count a list and pass a test.
func newCountFinder(a *Analysis, wanted func(*config.Block) bool) *countFinder {
	f := &countFinder{solver: a.Solver, lengths: map[*config.Block]length{}, links: map[*config.Block][]*config.Block{}}
	for _, b := range a.Module.Blocks {
		if l := f.lengthOf(b, 0); l.list != nil && a.Module.Block(b.Address()) == b && wanted(b) {
			f.lengths[b], f.counted = l, append(f.counted, b)
		}
	}
	for _, b := range f.counted {
		f.link(b)
	}
	return f
}

// withCompanions lists a block, and then all that are linked to it.
func (f *countFinder) withCompanions(b *config.Block) []*config.Block {
	blocks, seen := []*config.Block{b}, map[*config.Block]bool{b: true}
	for i := 0; i < len(blocks); i++ {
		for _, companion := range f.links[blocks[i]] {
			if !seen[companion] {
				blocks, seen[companion] = append(blocks, companion), true
			}
		}
	}
	return blocks
}

// describe gathers what a re-key needs to know of some companions.
func (f *countFinder) describe(a *Analysis, l length, blocks []*config.Block) rekey.Counted {
	c := rekey.Counted{List: l.list, Conds: l.conditions(), Blocks: blocks, Attributes: f.attributePicks(blocks, l.list)}
	for _, b := range blocks {
		c.Elements = append(c.Elements, f.elements(b, l.list)...)
	}
	names := blocks[0].Attr("count").Root().Names()
	maps.Copy(names, l.list.Names())
	c.Element, c.Position = hclgen.Fresh(names, hclgen.ElementName(l.list), "item"), positionName(names)
	c.Set, c.IsSetOfStrings = f.listedSet(l.list)
	c.Parallel = parallelPicks(a, c)
	c.AlwaysReadable = l.tried == nil && isAlwaysReadable(a, l.list)
	// The next edit may put another type into a tuple that is written out.
	c.Uniform = a.Solver.IsUniform(l.list) && (!refs.Inline(l.list).IsTuple() || !c.AlwaysReadable)
	return c
}

func (f *countFinder) lengthOf(b *config.Block, depth int) length {
	count := b.Attr("count")
	if count == nil || !count.Repeats() || depth > maxKeyDepth {
		return length{}
	}
	l := readLength(count.Root(), 0)
	if l.list == nil {
		return length{}
	}
	l = l.withoutLengthTest(f.solver)
	// The length of a counted block is that of its list. A condition may only repeat one of that block.
	if ref, _ := refs.CountedInstances(l.list); ref != nil {
		inner := f.lengthOf(ref.Target(), depth+1)
		isNew := func(test keys.Test) bool {
			return !slices.ContainsFunc(inner.tests, func(other keys.Test) bool { return f.sameTest(test, other) })
		}
		if slices.ContainsFunc(l.tests, isNew) {
			return length{}
		}
		return inner
	}
	l.list = f.listBehind(b, l.list)
	if inner := l.withSwitchOutside(); inner.list != nil && !f.readsElements(b, l.list) {
		if inner.list = f.listBehind(b, inner.list); f.readsElements(b, inner.list) {
			return inner
		}
	}
	return l
}

// same reports whether two blocks always have as many instances.
func (f *countFinder) same(a, b length) bool {
	return b.list != nil && f.solver.Same(listedCollection(a.list), listedCollection(b.list)) &&
		(a.tried == nil) == (b.tried == nil) && slices.EqualFunc(a.tests, b.tests, f.sameTest)
}

func (f *countFinder) sameTest(x, y keys.Test) bool {
	return x.Want == y.Want && f.solver.Same(x.Node, y.Node)
}

func (f *countFinder) link(b *config.Block) {
	for _, use := range b.Uses(config.CountIndex) {
		if _, list := refs.PickedBy(use); list != nil {
			if ref, _ := refs.CountedInstances(list); ref != nil && f.same(f.lengths[b], f.lengths[ref.Target()]) {
				f.links[b], f.links[ref.Target()] = append(f.links[b], ref.Target()), append(f.links[ref.Target()], b)
			}
		}
	}
}

// readsElements reports whether a block reads the elements of a list, or what is made from each, by position.
func (f *countFinder) readsElements(b *config.Block, list *config.Node) bool {
	return len(f.elements(b, list)) > 0 || slices.ContainsFunc(picksOf(b), func(p pick) bool { return f.isMadeFrom(p.list, list) })
}

// elements lists each LIST[count.index] in a block.
func (f *countFinder) elements(b *config.Block, list *config.Node) []*config.Node {
	var elements []*config.Node
	for _, p := range picksOf(b) {
		if f.givesElementsOf(p.list, list) {
			elements = append(elements, p.whole)
		}
	}
	if len(elements) > 0 && !f.mayBeList(list) {
		return nil
	}
	return elements
}

func (f *countFinder) mayBeList(n *config.Node) bool {
	return !slices.Contains([]keys.Kind{keys.Map, keys.Set, keys.String}, f.solver.Kind(n))
}

func positionName(taken map[string]bool) string { return hclgen.Fresh(taken, "i", "position") }

package patterns

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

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
	Find: withPositionArguments(CountIndex, matcher(findCountedLists)),
}

// CountedList is a block with an instance for each position in a list, and its companions:
//
//	count = length(var.zones)
//	zone  = var.zones[count.index]
type CountedList struct {
	Site
	rekey.Counted
}

// length is count = length(list), perhaps under a condition.
type length struct {
	list, test *config.Node
	want       bool // the value of test for which there are instances
}

type countFinder struct {
	solver  *keys.Solver
	counted []*config.Block
	lengths map[*config.Block]length
	links   map[*config.Block][]*config.Block // blocks of one length that pick each other's instances
}

func findCountedLists(a *Analysis) []CountedList {
	f := newCountFinder(a, func(b *config.Block) bool { return !a.IsIgnored(b.Attr("count").Span(), CountIndex) })
	var matches []CountedList
	taken := map[*config.Block]bool{}
	for _, b := range f.counted {
		l := f.lengths[b]
		if taken[b] || len(f.elements(b)) == 0 || isSequence(l.list) || a.Flow.ElementsApplyTime(l.list) {
			continue
		}
		blocks := f.withCompanions(b)
		for _, b := range blocks {
			taken[b] = true
		}
		// A data source or an action has no state, so it is re-keyed only with an object.
		first := slices.IndexFunc(blocks, (*config.Block).HasState)
		if first < 0 {
			continue
		}
		blocks[0], blocks[first], b = blocks[first], b, blocks[first]
		matches = append(matches, CountedList{Counted: f.describe(a, l, blocks), Site: Site{
			Rule: CountIndex, Severity: edit.Note, At: b.Attr("count").Span(), Address: b.Address(), Notes: []string{shiftNote},
			Message: fmt.Sprintf("the instances of %s are positions in %s", b.Address(), excerpt(l.list)),
		}})
	}
	return matches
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
	c := rekey.Counted{List: l.list, Cond: l.condition(), Blocks: blocks}
	for _, b := range blocks {
		c.Elements = append(c.Elements, f.elements(b)...)
	}
	names := blocks[0].Attr("count").Root().Names()
	maps.Copy(names, l.list.Names())
	c.Element, c.Position = hclgen.Fresh(names, hclgen.ElementName(l.list), "item"), positionName(names)
	c.Parallel = parallelPicks(a, c)
	c.AlwaysReadable = isAlwaysReadable(a, l.list)
	// The next edit may put another type into a tuple that is written out.
	c.Uniform = a.Solver.IsUniform(l.list) && (!refs.Inline(l.list).IsTuple() || !c.AlwaysReadable)
	return c
}

func (f *countFinder) lengthOf(b *config.Block, depth int) length {
	count := b.Attr("count")
	if count == nil || !count.Repeats() || depth > maxKeyDepth {
		return length{}
	}
	test, want, n := refs.Switch(count.Root())
	l := length{n.Unwrap("length"), test, want}
	if l.list == nil {
		return length{}
	}
	l = l.withoutLengthTest(f.solver)
	// A map is counted to pick from its keys.
	for _, use := range b.Uses(config.CountIndex) {
		if _, picked := refs.PickedBy(use); picked != nil && picked.IsClosed() && picked.Unwrap("keys") != nil &&
			f.solver.Same(picked.Unwrap("keys"), l.list) {
			l.list = picked
		}
	}
	// The length of a counted block is that of its list.
	if ref, _ := refs.CountedInstances(l.list); ref != nil {
		if l.test != nil {
			return length{}
		}
		return f.lengthOf(ref.Target(), depth+1)
	}
	return l
}

func (l length) condition() string {
	switch {
	case l.test == nil:
		return ""
	case l.want && !l.test.IsConditional():
		return l.test.Text()
	case l.want:
		return hclgen.Operand(l.test)
	}
	if not, ok := l.test.Inner().Expr.(*hclsyntax.UnaryOpExpr); ok && not.Op == hclsyntax.OpLogicalNot {
		return length{test: l.test.Inner().Kids[0].Inner(), want: true}.condition()
	}
	return "!" + hclgen.Operand(l.test)
}

func (f *countFinder) same(a, b length) bool {
	return b.list != nil && f.solver.Same(a.list, b.list) && a.want == b.want &&
		(a.test == nil) == (b.test == nil) && (a.test == nil || f.solver.Same(a.test, b.test))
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

// elements lists each LIST[count.index] in a block.
func (f *countFinder) elements(b *config.Block) []*config.Node {
	var elements []*config.Node
	list := f.lengths[b].list
	for _, use := range b.Uses(config.CountIndex) {
		if whole, picked := refs.PickedBy(use); whole != nil && picked.IsClosed() && f.solver.Same(picked, list) {
			elements = append(elements, whole)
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

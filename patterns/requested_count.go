package patterns

import (
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// requestedCount also takes the counts that count-index passes over, such as a range or a number.
func requestedCount(a *Analysis, b *config.Block, key string) (*CountedList, *reason.Reason) {
	f := newCountFinder(a, func(*config.Block) bool { return true })
	l := f.lengths[b]
	if l.list == nil {
		if !strings.Contains(key, "count.index") {
			return nil, reason.New(reason.CountHasNoList, "its count is not the length of a list, so the key can only come from count.index").
				Then("use count.index in --key, or write the for_each by hand and run tf-fixkeys --rekey --since HEAD to write the moved blocks")
		}
		return &CountedList{Counted: f.describeNumber(a, b)}, nil
	}
	if !f.mayBeList(l.list) {
		return nil, reason.New(reason.CountHasNoList, "its count is the length of %s, which is not a list", excerpt(l.list)).
			With("nothing says which element belongs to which instance").
			Then("count a list instead, as in length(keys(MAP)) or length(sort(SET))")
	}
	return &CountedList{Counted: f.describe(a, l, f.withCompanions(b))}, nil
}

// describeNumber is describe for count = 3, which has the instances of a loop over range(3).
func (f *countFinder) describeNumber(a *Analysis, b *config.Block) rekey.Counted {
	numbers := &countFinder{solver: f.solver, lengths: map[*config.Block]length{}, links: map[*config.Block][]*config.Block{}}
	for _, other := range a.Module.Blocks {
		if count := other.Attr("count"); count != nil && count.Repeats() && f.lengths[other].list == nil {
			numbers.lengths[other], numbers.counted = length{list: count.Root()}, append(numbers.counted, other)
		}
	}
	for _, other := range numbers.counted {
		numbers.link(other)
	}
	count := b.Attr("count").Root()
	position := positionName(count.Names())
	return rekey.Counted{Blocks: numbers.withCompanions(b), List: count, IsNumber: true, Element: position, Position: position}
}

// mayShift reports whether an instance can come to have another position under its new key. "node-1"
// stays the second of a range, but var.names[1] becomes the first once a name is removed.
func mayShift(c *CountedList, key string) bool {
	if c.IsNumber {
		return strings.Contains(key, "[count.index") || strings.Contains(key, "element(")
	}
	return refs.Inline(c.List).Function() != "range"
}

package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/refs"
)

// PositionArgument is a block whose keys are sound, while a position still feeds an argument. A re-key
// leaves this behind, since it keeps every value:
//
//	for_each   = { for i, zone in var.zones : zone => i }
//	cidr_block = cidrsubnet(var.cidr, 8, each.value)
//
// It is a finding of count-index if the block was counted, and else of position-key.
type PositionArgument struct {
	Site
	Block     *config.Block
	Arguments []string
	Position  *config.Node // a loop's variable, a call of index, or the numbers in a call of zipmap
}

// withPositionArguments adds a rule's share of those findings to its own.
func withPositionArguments(rule Rule, find func(*Analysis) []Match) func(*Analysis) []Match {
	return func(a *Analysis) []Match {
		matches := find(a)
		for _, m := range a.positionArguments() {
			if m.Rule == rule {
				matches = append(matches, m)
			}
		}
		return matches
	}
}

func (a *Analysis) findPositionArguments() (matches []PositionArgument) {
	filter := newPositionFilter(a)
	for _, b := range withForEach(a.Module) {
		if b.Type == "data" {
			continue
		}
		if m, ok := findPositionArgument(a, b, filter.suspects(b)); ok {
			matches = append(matches, m)
		}
	}
	return matches
}

func findPositionArgument(a *Analysis, b *config.Block, attrs []*config.Attr) (m PositionArgument, ok bool) {
	m.Block = b
	m.Arguments, m.Position = positionTrace{Analysis: a, block: b}.arguments(attrs)
	// Someone who chose sound keys and writes i == 0 means "the first". After a re-key it may be an oversight.
	if m.Position != nil && testsForFirst(m.Position) && len(formerKeys(a.View, b)) == 0 {
		m.Arguments, m.Position = positionTrace{Analysis: a, block: b, allowsFirst: true}.arguments(attrs)
	}
	// A count.index beside for_each is an error that the engine reports.
	if m.Position == nil || m.Position.Ref().Kind == config.CountIndex || hasPositionKeys(a, b) {
		return m, false
	}
	m.Site = Site{
		Rule: PositionKey, Severity: edit.Note, At: b.Attr("for_each").NameSpan(), Address: b.Address(),
		Message: fmt.Sprintf("%s of %s depends on a position in %s", strings.Join(m.Arguments, ", "), b.Address(), excerpt(listOf(a.Solver, m.Position))),
		Notes:   []string{"adding or removing an element shifts the later ones, so the plan changes or replaces them, although their keys stay the same"},
	}
	if wasCounted(a.View, m) {
		m.Rule = CountIndex
	}
	return m, true
}

// hasPositionKeys reports whether the keys themselves are the finding.
func hasPositionKeys(a *Analysis, b *config.Block) bool {
	return slices.ContainsFunc(a.origins(), func(o *KeyOrigin) bool {
		if !slices.Contains(withChained(o.Blocks), b) {
			return false
		}
		_, position := o.match(isPositionIn(a))
		return position != nil
	})
}

// withChained adds the blocks that have for_each = BLOCK for one of the blocks.
func withChained(blocks []*config.Block) []*config.Block {
	blocks = slices.Clone(blocks)
	for i := 0; i < len(blocks); i++ {
		for _, n := range blocks[i].Module.References(blocks[i].Address()) {
			isChain := n.Outer().Parent == nil && n.Attr.Repeats() && len(n.Ref().Rest) == 0
			if isChain && !slices.Contains(blocks, n.Attr.Block) {
				blocks = append(blocks, n.Attr.Block)
			}
		}
	}
	return blocks
}

// wasCounted goes by the moves that lead to the block. With none, as after --no-state, it goes by
// the form that the rewriter of count-index gives the loop.
func wasCounted(view *config.View, m PositionArgument) bool {
	from := formerKeys(view, m.Block)
	if len(from) > 0 {
		return slices.ContainsFunc(from, isCountIndex)
	}
	ref := m.Position.Ref()
	loop, ok := ref.Loop.Loop()
	if !ok || ref.Name != positionName(map[string]bool{}) || loop.Attr != m.Block.Attr("for_each") {
		return false
	}
	if pick, _ := refs.PickedBy(m.Position); pick != nil {
		return pick == loop.Value || pick.Parent == loop.Value && loop.Value.IsObject()
	}
	return m.Position == loop.Value || m.Position.Parent == loop.Value && fieldName(m.Position) == "index"
}

func isCountIndex(key addrs.Key) bool { return key.Value().Type() == cty.Number }

// formerKeys lists the old keys of a block's instances, from the moved blocks of its module or else of one above it.
func formerKeys(view *config.View, b *config.Block) []addrs.Key {
	return movedFrom(view, b.Module, addrs.Root.Block(b.Address()), map[*config.Module]bool{})
}

func movedFrom(view *config.View, m *config.Module, block addrs.Block, below map[*config.Module]bool) (keys []addrs.Key) {
	for _, move := range m.Moves() {
		if move.From.Key != addrs.NoKey && move.To.WithoutKeys() == block {
			keys = append(keys, move.From.Key)
		}
	}
	below[m] = true
	calls, _ := view.Callers(m)
	for _, call := range calls {
		if !below[call.Module] && len(keys) == 0 {
			keys = movedFrom(view, call.Module, block.Under(addrs.Root.Block(call.Address()).Instance(addrs.NoKey).Child()), below)
		}
	}
	delete(below, m)
	return keys
}

// KeptPosition is the arguments of one block that a position still feeds after a re-key.
type KeptPosition struct {
	Block     *config.Block
	Arguments []string
}

// KeptPositions lists them for each block that the re-key of a match moves, also where there are none.
func KeptPositions(a *Analysis, match Match) (kept []KeptPosition) {
	var blocks []*config.Block
	trace := positionTrace{Analysis: a}
	switch m := match.(type) {
	case CountedList:
		blocks = m.Blocks
	case FragileKey:
		blocks, trace.keyIsPosition = withChained(m.Blocks), m.Rule == PositionKey
	}
	for _, b := range blocks {
		trace.block = b
		if arguments, _ := trace.arguments(slices.Collect(b.AllAttrs())); b.Type != "data" {
			kept = append(kept, KeptPosition{b, arguments})
		}
	}
	return kept
}

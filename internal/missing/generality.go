package missing

import (
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// generality plans modules by themselves, with symbols for all their variables.
type generality map[string]*standalone

type standalone struct {
	*sampler
	filled   *world
	hasFlips bool
}

// versions lists the inventories of one side in all the worlds, the filled one last.
func (s *standalone) versions(isEarlier bool) (all []*plan.Inventory) {
	for _, w := range append(slices.Clip(s.worlds), s.filled) {
		if isEarlier {
			all = append(all, w.before)
		} else {
			all = append(all, w.after)
		}
	}
	return all
}

// holds reports whether a module has the statement's From before the change, and its To and never its
// From after it, and whether those are the same objects whatever its variables are.
func (g generality) holds(s *statement, m *config.Module, depth int) bool {
	move := relative(s.Move, depth)
	isWhole := move.From.Key == addrs.NoKey && move.To.Key == addrs.NoKey
	if isWhole && move.From.Module == addrs.Root && move.To.Module == addrs.Root {
		if before := s.root.before.Module(m.Dir); before.Block(move.From.Name) != nil && before.Block(move.To.Name) == nil {
			return m.Block(move.From.Name) == nil
		}
	}
	if g[m.Dir] == nil {
		g[m.Dir] = &standalone{sampler: s.root.sample(m.Dir, s.root.alone(m.Dir, ""), eval.NoDefaults), filled: s.root.filled(m.Dir, "")}
	}
	alone := g[m.Dir]
	if !alone.hasFlips && slices.ContainsFunc(alone.worlds, func(w *world) bool { return hasPositions(w.before, move.From) || hasPositions(w.after, move.To) }) {
		alone.addFlips()
		alone.hasFlips = true
	}
	before, after := alone.versions(true), alone.versions(false)
	has := func(address addrs.Instance) func(*plan.Inventory) bool {
		return func(v *plan.Inventory) bool {
			return (v.Declared.Has(address) || isWhole && v.Declared.HasBlock(address.Block)) && madeUpKeys(v, address) == nil
		}
	}
	from := move.From
	if !slices.ContainsFunc(before, has(from)) && len(s.pairs) > 0 && !s.root.hasDeclared(s.From) && len(s.pairs[0].original.Module.Calls()) >= depth {
		from = s.pairs[0].original.From(depth).Instance(s.pairs[0].original.Key) // another statement has brought the object to From
	}
	// A caller could pass the old key in again. The author of a published module takes that risk.
	mayReturn := !s.root.IsPublished && move.From.Key != addrs.NoKey && slices.ContainsFunc(after, func(v *plan.Inventory) bool { return v.HasMadeUpKeys(move.From.Block) })
	mayArrive := slices.ContainsFunc(after, has(move.To)) || s.root.IsPublished && depth == 0 && s.isSolved()
	was := slices.ContainsFunc(before, has(from)) || from.Key.Text() != "" && hasOnlyOwnKeys(before[:len(before)-1], from.Block)
	return was && mayArrive && !slices.ContainsFunc(after, has(move.From)) &&
		!mayReturn && hasOneElement(before, from) && hasOneElement(after, move.To)
}

// hasOnlyOwnKeys reports whether a block has keys, of which no variable gives any. So a key that it
// has under other values is one that the module spells out too.
func hasOnlyOwnKeys(versions []*plan.Inventory, b addrs.Block) bool {
	return slices.ContainsFunc(versions, func(v *plan.Inventory) bool { return v.Declared.Count(b) > 0 }) &&
		!slices.ContainsFunc(versions, func(v *plan.Inventory) bool { return v.HasMadeUpKeys(b) })
}

// hasPositions reports whether an address has an index into more than one instance.
func hasPositions(v *plan.Inventory, address addrs.Instance) bool {
	return slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool { return step.Key.IsIndex() && v.Declared.Count(step.Block) > 1 })
}

// hasOneElement is false if, under other values, an index in an address stands for another element,
// or its element has another index.
func hasOneElement(versions []*plan.Inventory, address addrs.Instance) bool {
	for _, step := range address.Steps() {
		indexes := map[string]map[addrs.Key]bool{} // by element
		for _, v := range versions {
			for i := 0; step.Key.IsIndex() && v.Declared.Has(step.Instance(addrs.IntKey(i))); i++ {
				element := v.ElementAt(step.Instance(addrs.IntKey(i))).Whole
				if indexes[element] == nil {
					indexes[element] = map[addrs.Key]bool{}
				}
				indexes[element][addrs.IntKey(i)] = true
			}
		}
		maps.DeleteFunc(indexes, func(_ string, at map[addrs.Key]bool) bool { return !at[step.Key] })
		for _, at := range indexes {
			if len(indexes) > 1 || len(at) > 1 {
				return false
			}
		}
	}
	return true
}

// hasDeclared reports whether the earlier version has an address in any environment.
func (r *root) hasDeclared(address addrs.Instance) bool {
	return slices.ContainsFunc(r.worlds, func(w *world) bool { return w.before.Declared.Has(address) })
}

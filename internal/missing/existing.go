package missing

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/moves"
)

// existing is the moved, removed and import blocks of a root and of the modules under it.
type existing struct {
	*moves.Follower // without the dead ones
	moved           []movedBlock
	dead            []*deadBlock
	removed         map[addrs.Block]bool // without keys
	imported        map[addrs.Block][]addrs.Instance

	paths map[string][]addrs.Module // by which the root reaches each module, without keys
}

type movedBlock struct {
	moves.Statement
	block *config.Block
	isNew bool // the earlier version lacks it
}

// maxModules ends the walk of a tree whose calls double at each level.
const maxModules = 20_000

// eachModule visits a module and those under it. It stops at the first that cannot be read.
func eachModule(view *config.View, dir string, visit func(addrs.Module, *config.Module)) (problem *config.Problem) {
	visited := 0
	var walk func(at addrs.Module, stack []*config.Module)
	walk = func(at addrs.Module, stack []*config.Module) {
		m := stack[len(stack)-1]
		visited++
		visit(at, m)
		for _, call := range m.OfType("module") {
			if dir := call.CalleeDir(); dir != "" && !m.IsInstalled() {
				problem = cmp.Or(problem, view.Module(dir).Unread())
			}
			if callee := view.Callee(call); callee != nil && !slices.Contains(stack, callee) && visited < maxModules {
				walk(at.Block(call.Address()).Instance(addrs.NoKey).Child(), append(slices.Clip(stack), callee))
			}
		}
	}
	walk(addrs.Root, []*config.Module{view.Module(dir)})
	return cmp.Or(view.Module(dir).Unread(), problem)
}

// readExisting takes a nil view for an earlier version that is a state.
func readExisting(before, after *config.View, dir string) (*existing, *config.Problem) {
	type written struct {
		dir  string
		move addrs.Move
	}
	earlier, earlierIDs := map[written]bool{}, map[string]bool{}
	if before != nil {
		problem := eachModule(before, dir, func(_ addrs.Module, m *config.Module) {
			for _, move := range m.Moves() {
				earlier[written{m.Dir, move}] = true
			}
			for _, b := range m.OfType("import") {
				earlierIDs[importID(b)] = true
			}
		})
		if problem != nil {
			return nil, problem
		}
	}
	e := &existing{removed: map[addrs.Block]bool{}, imported: map[addrs.Block][]addrs.Instance{}, paths: map[string][]addrs.Module{}}
	problem := eachModule(after, dir, func(at addrs.Module, m *config.Module) {
		e.paths[m.Dir] = append(e.paths[m.Dir], at)
		for _, b := range m.OfType("moved") {
			if move, ok := b.Move(); ok && move.From.Name != "" && move.To.Name != "" {
				e.moved = append(e.moved, movedBlock{moves.Statement{In: at, Move: move}, b, !earlier[written{m.Dir, move}] && !m.IsInstalled()})
			}
		}
		for _, b := range m.OfType("removed") {
			if from, ok := addressIn(b, "from"); ok {
				e.removed[from.Under(at).WithoutKeys()] = true
			}
		}
		// An import that was there before is done. Its object is in state, under the earlier address.
		for _, b := range m.OfType("import") {
			if to, ok := addressIn(b, "to"); ok && at == addrs.Root && !earlierIDs[importID(b)] {
				e.imported[to.WithoutKeys()] = append(e.imported[to.WithoutKeys()], to)
			}
		}
	})
	if before != nil {
		e.findDead(after, func(b movedBlock) bool { return b.isNew })
	}
	return e, problem
}

func addressIn(b *config.Block, name string) (addrs.Instance, bool) {
	if b.Attr(name) == nil {
		return addrs.Instance{}, false
	}
	return addrs.FromTraversal(b.Attr(name).Root().Steps())
}

func importID(b *config.Block) (id string) {
	for a := range b.AllAttrs() {
		if a.Name != "to" {
			id += a.Root().Text() + "\n"
		}
	}
	return id
}

func (e *existing) statements() (statements []moves.Statement) {
	for _, b := range e.moved {
		statements = append(statements, b.Statement)
	}
	return statements
}

func (e *existing) removes(address addrs.Instance) bool {
	return len(e.removed) > 0 && slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool { return e.removed[step.WithoutKeys()] })
}

func (e *existing) imports(address addrs.Instance) bool {
	return len(e.imported) > 0 && slices.ContainsFunc(e.imported[address.WithoutKeys()], func(to addrs.Instance) bool {
		return slices.EqualFunc(to.Steps(), address.Steps(), func(a, b addrs.Instance) bool { return a.Key == b.Key || a.Key == addrs.ComputedKey })
	})
}

package moves

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// InModule is the moved blocks of a module, read once for all of its re-keys.
type InModule struct {
	*Existing
	blocks  []*config.Block
	moves   []addrs.Move     // of blocks
	byName  map[string][]int // by the last name of either side, such as aws_instance.web
	ofCalls []int            // those with a side that is a module call, or lies in one
	isValid bool             // the engine accepts them together
}

// In reads a module's moved blocks. The result is shared, and never changes.
func In(m *config.Module) *InModule { return config.Derive(m, readModule) }

func readModule(m *config.Module) *InModule {
	in := &InModule{Existing: Index(m.Moves()), byName: map[string][]int{}}
	var statements []Statement
	for _, b := range m.OfType("moved") {
		move, ok := b.Move()
		if !ok {
			continue
		}
		i := len(in.moves)
		in.blocks, in.moves = append(in.blocks, b), append(in.moves, move)
		for _, side := range []addrs.Instance{move.From, move.To} {
			in.byName[side.Name] = append(in.byName[side.Name], i)
			if side.IsCall() || side.Module != addrs.Root {
				in.ofCalls = append(in.ofCalls, i)
			}
		}
		if move.From.Name != "" && move.To.Name != "" {
			statements = append(statements, Statement{Move: move})
		}
	}
	in.isValid = Validate(statements) == nil
	return in
}

// Naming lists, in order, the moves with a side whose last name is one of some.
func (in *InModule) Naming(names []string) (moves []addrs.Move) {
	var found []int
	for _, name := range names {
		found = append(found, in.byName[name]...)
	}
	for _, i := range slices.Compact(slices.Sorted(slices.Values(found))) {
		moves = append(moves, in.moves[i])
	}
	return moves
}

// Beside lists, in order, the moved blocks of a root that Validate needs beside some new moves. It leaves
// out those among the root's own resources that no chain links to a new one, since they can meet no other.
func (in *InModule) Beside(added []addrs.Move) (blocks []*config.Block) {
	if !in.isValid {
		return in.blocks
	}
	found := slices.Clone(in.ofCalls)
	var names []string
	for _, move := range added {
		names = append(names, move.From.Name, move.To.Name)
	}
	for _, i := range in.ofCalls {
		names = append(names, in.moves[i].From.Name, in.moves[i].To.Name)
	}
	config.Reachable(names, func(name string) (linked []string) {
		for _, i := range in.byName[name] {
			found, linked = append(found, i), append(linked, in.moves[i].From.Name, in.moves[i].To.Name)
		}
		return linked
	})
	for _, i := range slices.Compact(slices.Sorted(slices.Values(found))) {
		blocks = append(blocks, in.blocks[i])
	}
	return blocks
}

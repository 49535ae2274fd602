package rekey

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// orderMoves sees to it that the engine accepts the new moved blocks beside those that exist. Where
// they would form a cycle, existing ones get the new keys of the calls that they reach into.
func orderMoves(view *config.View, fix *edit.Fix, plan movePlan, deployments deploy.Deployments) *reason.Reason {
	roots := collectMoves(view, plan, deployments)
	rewritten := map[*config.Block]addrs.Move{}
	for _, root := range roots {
		if conflict := root.validate(nil); conflict == nil || !conflict.Cyclic {
			continue
		}
		for i, s := range moves.Forward(root.existing, root.added) {
			if s != root.existing[i] {
				rewritten[root.blocks[i]] = s.Move
			}
		}
	}
	for _, root := range roots {
		if conflict := root.validate(rewritten); conflict != nil {
			return conflict.Reason()
		}
	}
	for _, root := range roots {
		for _, b := range root.blocks {
			if move, ok := rewritten[b]; ok {
				fix.Claim(b.Span())
				fix.Replace(b.Attr("from").Root().Span(), move.From.String())
				fix.Replace(b.Attr("to").Root().Span(), move.To.String())
				delete(rewritten, b)
			}
		}
	}
	claimCalls(fix, plan, deployments)
	if fix.Class == edit.None {
		return &fix.Reason // one is in a JSON file
	}
	return nil
}

// claimCalls keeps a re-key of a call out of the round in which moves reach into its instances:
// neither fix would be checked against the other's moves.
func claimCalls(fix *edit.Fix, plan movePlan, deployments deploy.Deployments) {
	for _, path := range deployments.Paths {
		for _, call := range path.Calls {
			if len(plan.blocks[path.Top]) > 0 && call.IsRepeated() {
				fix.Claim(call.Header())
			}
		}
	}
}

// rootMoves is the moved blocks that a plan of one root reads.
type rootMoves struct {
	existing, added []moves.Statement
	blocks          []*config.Block       // of existing
	wanted          map[addrs.Module]bool // the modules on the way to the re-keyed one, or to a side of a move
	moved           map[addrs.Module]bool // the calls that are a side of a move
}

func collectMoves(view *config.View, plan movePlan, deployments deploy.Deployments) (roots []*rootMoves) {
	if len(plan.blocks) == 0 {
		return nil
	}
	for _, top := range withCallers(deployments.Paths[0].Top, deployments) {
		if callers, _ := view.Callers(top); len(callers) > 0 {
			continue
		}
		root := &rootMoves{wanted: map[addrs.Module]bool{}, moved: map[addrs.Module]bool{}}
		for _, path := range deployments.Paths {
			if path.Top == top {
				root.want(path.Address())
			}
		}
		root.collect(view, plan, []*config.Module{top}, addrs.Root)
		roots = append(roots, root)
	}
	return roots
}

func (r *rootMoves) want(module addrs.Module) {
	for _, call := range module.Calls() {
		r.wanted[call.Child()] = true
	}
}

// collect reads the last of some modules, each called by the one before. It goes on only into those
// whose moves can meet the others, so that a re-key does not load all that its root calls.
func (r *rootMoves) collect(view *config.View, plan movePlan, stack []*config.Module, at addrs.Module) {
	m := stack[len(stack)-1]
	blocks := m.OfType("moved")
	if at == addrs.Root {
		blocks = moves.In(m).Beside(plan.blocks[m])
	}
	for _, b := range blocks {
		if move, ok := b.Move(); ok && move.From.Name != "" && move.To.Name != "" {
			r.existing, r.blocks = append(r.existing, r.statement(at, move)), append(r.blocks, b)
		}
	}
	for _, move := range plan.blocks[m] {
		r.added = append(r.added, r.statement(at, move))
	}
	isMoved := slices.ContainsFunc(at.Calls(), func(call addrs.Instance) bool { return r.moved[call.Child()] })
	for _, call := range m.OfType("module") {
		child := at.Block(call.Address()).Instance(addrs.NoKey).Child()
		if !isMoved && !r.wanted[child] && !r.moved[child] {
			continue
		}
		if callee := view.Callee(call); callee != nil && !slices.Contains(stack, callee) {
			r.collect(view, plan, append(slices.Clip(stack), callee), child)
		}
	}
}

func (r *rootMoves) statement(at addrs.Module, move addrs.Move) moves.Statement {
	for _, side := range []addrs.Instance{move.From, move.To} {
		block := side.Under(at).WithoutKeys()
		r.want(block.Module)
		if block.IsCall() {
			r.moved[block.Instance(addrs.NoKey).Child()] = true
		}
	}
	return moves.Statement{In: at, Move: move}
}

func (r *rootMoves) validate(rewritten map[*config.Block]addrs.Move) *moves.Conflict {
	if len(r.existing) == 0 {
		return nil // moves.Plan has made the added ones fit each other
	}
	all := slices.Concat(r.existing, r.added)
	for i, b := range r.blocks {
		if move, ok := rewritten[b]; ok {
			all[i].Move = move
		}
	}
	return moves.Validate(all)
}

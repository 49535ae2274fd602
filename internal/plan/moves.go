package plan

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// checkMoves reads the moved blocks back from the text of the fix. In each deployment they must
// take every instance to the key under which its arguments were found to be the same.
func (c *Checker) checkMoves(ch *change) *reason.Reason {
	written, appended := map[*config.Module]*moves.Existing{}, ch.appended(c.view.Tree)
	for _, d := range c.deployments().Known {
		var levels []*moves.Existing
		for _, m := range append(d.Callers(), c.module) {
			if written[m] == nil {
				written[m] = moves.Index(ch.movesIn(m, appended[m.Dir]))
			}
			levels = append(levels, written[m])
		}
		sites, _ := d.Sites(c.view)
		for _, at := range sites {
			if refusal := ch.checkMovesAt(at, levels); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

// movesBelow has the moved blocks of each module that the calls of an inner block lead to.
func movesBelow(b Inner) (levels []*moves.Existing) {
	for _, m := range append(deploy.CallPath{Calls: b.Calls}.Callers(), b.Block.Module)[1:] {
		levels = append(levels, moves.In(m).Existing)
	}
	return levels
}

// appended is the text that the fix adds to each file, by the directories that load it.
func (ch *change) appended(tree *config.Tree) map[string]map[string][]byte {
	byDir := map[string]map[string][]byte{}
	for _, e := range ch.fix.Edits {
		if !e.Append {
			continue
		}
		for _, dir := range tree.Holders(e.Path) {
			if byDir[dir] == nil {
				byDir[dir] = map[string][]byte{}
			}
			byDir[dir][e.Path] = append(byDir[dir][e.Path], e.Text...)
		}
	}
	return byDir
}

// movesIn lists the moved blocks that a module has with the fix, and that may concern a re-keyed block.
func (ch *change) movesIn(m *config.Module, appended map[string][]byte) []addrs.Move {
	names := slices.Clone(ch.Rekeyed)
	for _, inner := range ch.Inner {
		names = append(names, inner.Block.Address())
	}
	return slices.Concat(moves.In(m).Naming(names), m.Excerpt(appended).Moves())
}

func (ch *change) checkMovesAt(at deploy.Site, levels []*moves.Existing) *reason.Reason {
	scripted := ch.scriptedIn(at.Deployment)
	for _, in := range []*eval.Instance{at.Instance, at.Applied} {
		if in == nil {
			continue
		}
		newKeys, applies := ch.NewKeys(in)
		if !applies {
			continue // the old keys may be in state
		}
		for _, rekeyed := range ch.rekeyedUnder(in) {
			b, block := rekeyed.Block, rekeyed.in.Address.Block(rekeyed.Block.Address())
			keys, _ := rekeyed.in.Keys(b)
			history := moves.Of(block, append(slices.Clip(levels), movesBelow(rekeyed.Inner)...))
			for _, old := range keys {
				settled, _ := history.Settle(old)
				if to, isScripted := scripted[block.Instance(old)]; isScripted {
					settled, _ = history.Settle(to.Key)
				}
				if b.HasState() && newKeys[old] != addrs.NoKey && settled != newKeys[old] {
					return differs("no moved block would take %s to its new key in %s", block.Instance(old), at)
				}
			}
		}
		break
	}
	return nil
}

// scriptedIn has the moves that a deployment's script makes before its plan.
func (ch *change) scriptedIn(d *deploy.Deployment) map[addrs.Instance]addrs.Instance {
	scripted := map[addrs.Instance]addrs.Instance{}
	for _, m := range ch.fix.Migrations {
		if m.Root != d.Top.Dir || m.Environment != d.Environment.Name {
			continue
		}
		for _, move := range m.Scripted {
			scripted[move.From] = move.To
		}
	}
	return scripted
}

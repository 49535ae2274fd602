package missing

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// deadBlock is a moved block whose destination no instance can have. The engine accepts it, and
// destroys whatever it moves.
type deadBlock struct {
	movedBlock
	why        string
	isReplaced bool // by a fix
}

// findDeadIn takes the moved blocks that move an object of some state.
func (e *existing) findDeadIn(view *config.View, worlds []*world) {
	follower, used := moves.NewFollower(e.statements()), map[moves.Statement]bool{}
	for _, w := range worlds {
		for _, o := range w.before.Objects {
			_, statements := follower.Follow(o.Address)
			for _, s := range statements {
				used[s] = true
			}
		}
	}
	e.findDead(view, func(b movedBlock) bool { return b.isNew && used[b.Statement] })
}

// findDead sets aside the dead blocks among those that pass a test.
func (e *existing) findDead(view *config.View, counts func(movedBlock) bool) {
	var alive []movedBlock
	for _, b := range e.moved {
		why := ""
		if counts(b) {
			why = whyNoInstance(view, b.block.Module, b.To, b.From.Key == addrs.NoKey && b.To.Key == addrs.NoKey)
		}
		if why != "" && !e.goesOn(b) {
			e.dead = append(e.dead, &deadBlock{movedBlock: b, why: why})
		} else {
			alive = append(alive, b)
		}
	}
	e.moved = alive
	e.Follower = moves.NewFollower(e.statements())
}

// goesOn reports whether another moved block, or a removed block, may take over from one.
func (e *existing) goesOn(b movedBlock) bool {
	to := b.To.Under(b.In).Instance(b.To.Key)
	return e.removes(to) || slices.ContainsFunc(e.moved, func(other movedBlock) bool {
		return other.block != b.block && mayOverlap(other.From.Under(other.In).Instance(other.From.Key), to)
	})
}

// mayOverlap reports whether one address is at or in another. A step with no key may stand for any.
func mayOverlap(a, b addrs.Instance) bool {
	x, y := a.Steps(), b.Steps()
	n := min(len(x), len(y))
	return slices.EqualFunc(x[:n], y[:n], func(s, t addrs.Instance) bool {
		return s.Name == t.Name && (s.Key == t.Key || s.Key == addrs.NoKey || t.Key == addrs.NoKey)
	})
}

// whyNoInstance says why a module can have nothing at an address, or is "".
func whyNoInstance(view *config.View, m *config.Module, address addrs.Instance, isWhole bool) string {
	for _, step := range address.Steps() {
		b := m.Block(step.Name)
		switch isLast := step == address; {
		case b == nil:
			return step.Block.String() + " is not declared"
		case isLast && isWhole:
			return ""
		case b.Attr("for_each") != nil && (step.Key == addrs.NoKey || step.Key.IsIndex()):
			return step.Block.String() + " has for_each, so the address needs a key in quotes"
		case b.Attr("count") != nil && !step.Key.IsIndex():
			return step.Block.String() + " has count, so the address needs an index"
		case !b.IsRepeated() && step.Key != addrs.NoKey:
			return step.Block.String() + " has neither for_each nor count, so the address takes no key"
		case isLast:
			return ""
		}
		if m = view.Callee(b); m == nil {
			break
		}
	}
	return ""
}

// reportDead gives a finding for each dead block that no fix replaces.
func reportDead(roots []*root) (findings []Finding) {
	isDone := map[string]bool{}
	id := func(d *deadBlock) string { return fmt.Sprint(d.block.File.Path, d.block.Span().Start) }
	for _, r := range roots {
		for _, d := range r.existing.dead {
			isDone[id(d)] = isDone[id(d)] || d.isReplaced
		}
	}
	for _, r := range roots {
		for _, d := range r.existing.dead {
			if isDone[id(d)] {
				continue
			}
			isDone[id(d)] = true
			fix := edit.Refuse(reason.New(reason.MoveMatchesNothing, "%s", d.why).Then("correct the address, or remove the block"))
			f := newFinding(d.block.Attr("to").Span(), d.To.String(), fix, "this moved block moves to %s, which the configuration does not have", d.To)
			f.Notes = []string{"Terraform accepts the block, and the next apply destroys the object that it moves"}
			findings = append(findings, f)
		}
	}
	return findings
}

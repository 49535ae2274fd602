package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// ParallelForEach finds a block that repeats a sibling's for_each.
const ParallelForEach Rule = "parallel-for-each"

var parallelForEach = Definition{Name: ParallelForEach, Needs: config.ForEach, Find: matcher(findParallels)}

// Parallel is a block that repeats the keys of a sibling and indexes it:
//
//	for_each = var.queues
//	queue    = aws_sqs_queue.this[each.key].id
type Parallel struct {
	Site
	Block   *config.Block // a resource, a data source, a dynamic block or a module call
	Indexes []Index       // in a module call, all that can fail; else those of the sibling to chain to

	LooksBack bool // chained, the block or a reader would look up the configuration by keys from state
}

func findParallels(a *Analysis) []Parallel {
	solver := a.Solver
	var matches []Parallel
	for _, group := range groupsInBlocks(a.indexes()) {
		b := group[0].Binder.Block
		m := Parallel{Block: b, Site: Site{Rule: ParallelForEach, Severity: edit.Note, Address: b.Top().Address()}}
		if b.IsCall() {
			m.Severity, m.Notes = group[0].whatFails()
			m.Indexes = slices.DeleteFunc(group, func(x Index) bool {
				rel := solver.Compare(x.question())
				return !rel.Subset || rel.FromState
			})
		} else {
			siblings := slices.DeleteFunc(group, func(x Index) bool { return !isSibling(solver, x) })
			m.Indexes = furthestDownstream(slices.Clone(siblings))
			m.LooksBack = len(m.Indexes) > 0 && looksBack(a.View, b, siblings, m.Indexes[0].Resource)
			m.Notes = []string{"the two for_each arguments must be kept in step by hand"}
		}
		if len(m.Indexes) == 0 || wasCompanion(a.View, m) {
			continue
		}
		name := b.Address()
		if b.Type == "dynamic" {
			name = fmt.Sprintf("dynamic %q", b.Name())
		}
		m.At, m.Message = m.Indexes[0].Node.Span(), fmt.Sprintf("%s repeats the keys of %s and indexes it", name, m.Indexes[0].Address)
		if x := m.Indexes[0]; !solver.IsKeyOf(x.Key, x.Binder) { // as in a call that reads R[each.value.role]
			m.Message = fmt.Sprintf("%s indexes %s by keys from the configuration", name, x.Address)
		}
		matches = append(matches, m)
	}
	return matches
}

// groupsInBlocks groups the indexes by each.key. In a module call, those of data sources are a finding of their own.
func groupsInBlocks(indexes []Index) (groups [][]Index) {
	for _, group := range byBinder(indexes) {
		switch b := group[0].Binder.Block; {
		case b == nil:
		case b.IsCall():
			groups = append(groups, byFailure([][]Index{group})...)
		case b.Type == "dynamic" || b.IsResource():
			groups = append(groups, group)
		}
	}
	return groups
}

// wasCompanion recognises a block that the re-key of count-index has left unchained on purpose.
func wasCompanion(view *config.View, m Parallel) bool {
	moved := m.Block
	if moved.Type == "data" { // it has no moves of its own
		moved = m.Indexes[0].Resource
	}
	return m.Block.IsResource() && slices.ContainsFunc(formerKeys(view, moved), isCountIndex)
}

func isSibling(solver *keys.Solver, x Index) bool {
	b := x.Binder.Block
	if x.isLocal() || x.Resource == b.Top() || !solver.IsKeyOf(x.Key, x.Binder) {
		return false
	}
	// SameOrder also says that a dynamic block's keys are strings already.
	rel := solver.Compare(keys.Question{Target: x.Collection, Upto: x.Binder})
	return rel.Equal && rel.SameOrder && !rel.Chained && !rel.FromState
}

// looksBack allows for the managed siblings, which keep a removed key in state as long as the chosen one does.
func looksBack(view *config.View, b *config.Block, siblings []Index, chosen *config.Block) bool {
	var sound []*config.Node
	for _, x := range siblings {
		if x.Resource == chosen || x.Resource.Type == "resource" {
			sound = append(sound, x.Node)
		}
	}
	w := newReaderWalk(view)
	w.instances(b, sound)
	return w.LooksBack
}

// furthestDownstream keeps the indexes of the sibling that is created last.
func furthestDownstream(indexes []Index) []Index {
	if len(indexes) == 0 {
		return nil
	}
	last := indexes[0].Resource
	for _, x := range indexes[1:] {
		managedOverData := last.Type == "data" && x.Resource.Type == "resource"
		if x.Resource != last && (dependsOn(x.Resource, last) || managedOverData && !dependsOn(last, x.Resource)) {
			last = x.Resource
		}
	}
	return slices.DeleteFunc(indexes, func(x Index) bool { return x.Resource != last })
}

// dependsOn gives up early: it only chooses between two correct rewrites.
func dependsOn(b, on *config.Block) bool {
	left := 500
	for n := range (refs.Tracer{}).Dependencies(refs.Arguments(b)...) {
		if left--; left == 0 || n.Target() == on {
			return left > 0
		}
	}
	return false
}

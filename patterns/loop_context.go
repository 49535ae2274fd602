package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// droppedWait finds what only the loop's header makes an apply wait for, as module.writer in
//
//	{ for name, w in module.writer : name => local_file.this[name].id }
func (m ConfigIndex) droppedWait(view *config.View, it *Iteration) *config.Node {
	dropped := []*config.Node{m.Loop.Coll}
	if it.FilterIsRedundant {
		dropped = append(dropped, m.Loop.Cond)
	}
	return refs.Tracer{View: view}.OnlyAwaitedBy(dropped, it.Collection)
}

// untakenBranch finds the conditional in
//
//	var.create ? { for k, q in local.queues : k => aws_sqs_queue.this[k].id } : local.existing
//
// Without var.create there is no instance. The loop is evaluated even then, for the type that
// local.existing is converted to, and an empty result has another type than one with failed elements.
func (m ConfigIndex) untakenBranch(solver *keys.Solver) *config.Node {
	for n := m.Loop.Node; n.Parent != nil && !givesPrimitive(n.Parent); n = n.Parent {
		choice, ok := n.Parent.Conditional()
		if !ok || n == choice.Test || hasNoElements(choice.Other(n)) {
			continue
		}
		if slices.ContainsFunc(m.Lookups, func(l Lookup) bool {
			q := l.question()
			q.Without = choice.Test
			return !solver.Compare(q).Subset
		}) {
			return choice.Node
		}
	}
	return nil
}

func givesPrimitive(n *config.Node) bool {
	loop, _ := n.Loop()
	return n.IsTemplate() || loop.Node != nil && loop.IsDirective() || refs.KeepsNoElements.Has(n.Function()) || refs.GivesNumber.Has(n.Function())
}

func hasNoElements(n *config.Node) bool {
	_, isLiteral := n.Literal()
	return isLiteral || refs.IsEmpty(n)
}

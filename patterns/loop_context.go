package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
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
func (m ConfigIndex) untakenBranch(a *Analysis) *config.Node {
	for n := m.Loop.Node; n.Parent != nil && !givesPrimitive(n.Parent); n = n.Parent {
		choice, ok := n.Parent.Conditional()
		if !ok || n == choice.Test {
			continue
		}
		failsUntaken := slices.ContainsFunc(m.Lookups, func(l Lookup) bool {
			q := l.question()
			q.Without = choice.Test
			return !a.Solver.Compare(q).Subset
		})
		if failsUntaken && (!hasNoElements(choice.Other(n)) || showsType(a.View, choice.Node)) {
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

// showsType reports whether anything may tell an empty list from an empty tuple, or a map from an
// object. == and terraform_data do, and so does a function that converts one argument to another's type.
// So does an output: a root's is saved with its type, and any may have readers outside the tree.
func showsType(view *config.View, value *config.Node) bool {
	tracer := refs.Tracer{View: view, StopsAtOutputs: true}
	return slices.ContainsFunc(tracer.PossibleUses(refs.At(value)), func(u refs.Use) bool {
		n, b := u.Node, u.Node.Attr.Block.Top()
		loop, _ := n.Parent.Loop()
		switch {
		case u.Lost:
			return true
		case u.Step != nil || n.IndexKey() != nil || n == loop.Coll:
			return false
		case n.Parent == nil && b.Type == "output":
			return true
		case n.Parent == nil: // a provider converts an argument to its own type
			return n.Attr.Name != "for_each" && b.IsResource() && b.Labels[0] == "terraform_data"
		}
		return !refs.IgnoresKind.Has(n.Parent.Function())
	})
}

package rewrite

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.ParallelForEach, chainBlock) }

// chainBlock makes a block take its keys from the sibling that it indexes:
//
//	for_each = var.queues                       for_each = aws_sqs_queue.this
//	queue    = aws_sqs_queue.this[each.key].id  queue    = each.value.id
//	delay    = each.value.delay                 delay    = var.queues[each.key].delay
//
// The key sets are equal, so no address changes, and the block depended on the sibling already.
// A module call is guarded instead.
func chainBlock(in module, m patterns.Parallel) edit.Fix {
	solver := in.Solver
	if m.Block.IsCall() {
		return guardArguments(solver, m)
	}
	b, sibling := m.Block, m.Indexes[0].Address
	forEach, each := b.Attr("for_each").Root(), "each"
	cost := "the import command then fails while " + sibling + " has no instance in state (import blocks work)"
	if b.Parent != nil {
		each, cost = b.Iterator(), "its blocks then follow that resource's instances"
	}
	fix := edit.NewFix(edit.Unsafe, reason.New(reason.ChainBlock, "use for_each = %s", sibling).With("%s", cost))
	if refusal := checkChain(m, each); refusal != nil {
		return edit.Refuse(refusal)
	}
	fix.Claim(b.Top().Span())
	for _, x := range m.Indexes {
		fix.Replace(x.Node.Span(), each+".value")
	}
	var settings []*config.Node
	for _, use := range b.Uses(config.EachValue) {
		switch {
		case slices.ContainsFunc(m.Indexes, func(x patterns.Index) bool { return use.Within(x.Node) }):
		case solver.IsKeyOf(use, keys.Binder{Block: b}) && (solver.Kind(use) == keys.String || solver.Kind(forEach) == keys.Set):
			fix.Replace(use.Span(), each+".key")
		default:
			settings = append(settings, use)
		}
	}
	if len(settings) > 0 {
		if refusal := lookUpSettings(&fix, solver, b, each, settings); refusal != nil {
			return edit.Refuse(refusal)
		}
	} else if lost := (refs.Tracer{View: in.View}).OnlyAwaitedBy([]*config.Node{forEach}, argumentsBesides(forEach)...); lost != nil {
		return edit.Refuse(reason.New(reason.DependencyWouldBeLost, "with the new for_each, the block would no longer wait for %s", lost.Ref().Address).
			Then("leave it as it is, or name that in depends_on"))
	} else if forEach.Span().HasComment() {
		return edit.Refuse(reason.New(reason.CommentWouldBeLost, "the fix would lose a comment in for_each").
			Then("move the comment above it"))
	}
	fix.Replace(forEach.Span(), sibling)
	return fix
}

func argumentsBesides(n *config.Node) []*config.Node {
	return slices.DeleteFunc(refs.Arguments(n.Attr.Block.Top()), func(other *config.Node) bool { return other == n })
}

func checkChain(m patterns.Parallel, each string) *reason.Reason {
	b := m.Block
	if m.LooksBack {
		return reason.New(reason.LookupByStateKeys, "with for_each = %s, -refresh-only would fail after a key is removed", m.Indexes[0].Address).
			With("the block, or something that reads it, would look up the configuration by a key that only the state still has").
			Then("leave it as it is, or read those values from %s", m.Indexes[0].Address)
	}
	if slices.ContainsFunc(m.Indexes, func(x patterns.Index) bool { return x.Node.Span().HasComment() }) {
		return reason.New(reason.CommentWouldBeLost, "the fix would lose a comment in an index").
			Then("move the comment out of the brackets")
	}
	if b.Top().Overridden {
		return reason.New(reason.OverriddenBlock, "an override file changes %s", b.Top().Address()).
			With("%s.value would get another meaning in the arguments that it overrides", each).
			Then("merge the override into the block first")
	}
	if b.Parent != nil && len(b.Uses(config.Context)) > 0 {
		return reason.New(reason.IteratorUsedWhole, "the block uses its iterator as a whole").
			Then("write %s.key and %[1]s.value", each)
	}
	for a := range b.AllAttrs() {
		if binds(a.Root(), each) {
			return reason.New(reason.NameHidden, "a loop in the block hides the name %s", each).Then("rename its variable")
		}
	}
	return nil
}

// lookUpSettings makes what read each.value read the old collection, moving that to a local if need be.
func lookUpSettings(fix *edit.Fix, solver *keys.Solver, b *config.Block, each string, uses []*config.Node) *reason.Reason {
	forEach := b.Attr("for_each").Root()
	if slices.ContainsFunc(uses, func(n *config.Node) bool { return !patterns.InManagedBody(n) }) {
		return reason.New(reason.LookupByStateKeys, "with the new for_each, -refresh-only would fail after a key is removed").
			With("what is now %s.value would be looked up by a key that only the state still has", each).
			Then("leave it as it is, or read those values from the resource that it indexes")
	}
	if solver.Kind(forEach) != keys.Map && !slices.ContainsFunc(uses, func(n *config.Node) bool { return len(n.Ref().Rest) > 0 }) {
		return reason.New(reason.MapOrSet, "%s.value is still used, and for_each may be a map or a set", each).
			Then("declare its type")
	}
	source := mapSource(solver, forEach)
	if source == "" {
		if !forEach.IsClosed() {
			return reason.New(reason.ForEachReadsOuterBlock, "for_each depends on the enclosing block, so it cannot move to a local").
				Then("make the change by hand")
		}
		name := hclgen.LocalName(b.Module, hclgen.Label(b)+"_settings")
		fix.Before(b.Top().Lead(), fmt.Sprintf("locals {\n  %s = %s\n}\n\n", name, forEach.Text()))
		source = "local." + name
	}
	for _, use := range uses {
		fix.Replace(use.Ref().Span, fmt.Sprintf("%s[%s.key]", source, each))
	}
	return nil
}

// mapSource is a plain reference to a map that has for_each's values under the same keys, or "".
func mapSource(solver *keys.Solver, forEach *config.Node) string {
	if forEach.Span().HasComment() {
		return ""
	}
	source := forEach.Inner()
	if loop, ok := source.Loop(); ok && loop.Key != nil && !loop.For.Group && solver.Kind(loop.Coll) == keys.Map {
		key, value := loop.Key.Inner().Ref(), loop.Value.Inner().Ref()
		if key.Kind == config.LoopKey && value.Kind == config.LoopValue && len(key.Rest)+len(value.Rest) == 0 {
			source = loop.Coll
		}
	}
	if kind := source.Ref().Kind; kind == config.Variable || kind == config.Local || kind == config.Call {
		return source.Text()
	}
	return ""
}

package rewrite

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/patterns"
)

// chainBlock makes a block take its keys from the sibling that it indexes:
//
//	for_each = var.queues                       for_each = aws_sqs_queue.this
//	queue    = aws_sqs_queue.this[each.key].id  queue    = each.value.id
//	delay    = each.value.delay                 delay    = var.queues[each.key].delay
//
// The key sets are equal, so no address changes, and the block depended on the sibling already.
func chainBlock(solver *keys.Solver, m patterns.Parallel) edit.Fix {
	b, sibling := m.Block, m.Indexes[0].Address
	forEach, each := b.Attr("for_each").Root(), "each"
	fix := edit.NewFix(edit.Unsafe, fmt.Sprintf("chain it with for_each = %s; the import command then fails while %[1]s "+
		"has no instance in state (import blocks work)", sibling))
	if b.Parent != nil {
		each, fix.Reason = b.Iterator(), fmt.Sprintf("chain it with for_each = %s; its blocks then follow that resource's instances", sibling)
	}
	if reason := chainObstacle(m, each); reason != "" {
		return edit.Refuse(reason)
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
		if reason := lookUpSettings(&fix, solver, b, each, settings); reason != "" {
			return edit.Refuse(reason)
		}
	} else if forEach.Span().HasComment() {
		return edit.Refuse("chaining would lose a comment in for_each; move the comment above it")
	}
	fix.Replace(forEach.Span(), sibling)
	return fix
}

func chainObstacle(m patterns.Parallel, each string) string {
	b := m.Block
	if m.LooksBack {
		return "once chained, the block or a reader of it would look up the configuration by keys from state, which fails under " +
			"-refresh-only after a key is removed; leave it as it is, or read those values from the sibling"
	}
	if slices.ContainsFunc(m.Indexes, func(x patterns.Index) bool { return x.Node.Span().HasComment() }) {
		return "chaining would lose a comment in an index; move the comment out of the brackets"
	}
	if b.Top().Overridden {
		return fmt.Sprintf("an override file changes %s, and %s.value would change its meaning in what that hides; merge the two first",
			b.Top().Address(), each)
	}
	if b.Parent != nil && len(b.Uses(config.Context)) > 0 {
		return fmt.Sprintf("the block uses its iterator as a whole; write %s.key and %[1]s.value", each)
	}
	for a := range b.AllAttrs() {
		for n := range a.Root().All() {
			if loop, ok := n.Loop(); ok && (loop.For.KeyVar == each || loop.For.ValVar == each) {
				return fmt.Sprintf("a loop in the block hides the name %s; rename its variable", each)
			}
		}
	}
	return ""
}

// lookUpSettings makes what read each.value read the old collection, moving that to a local if need be.
func lookUpSettings(fix *edit.Fix, solver *keys.Solver, b *config.Block, each string, uses []*config.Node) (obstacle string) {
	forEach := b.Attr("for_each").Root()
	if slices.ContainsFunc(uses, func(n *config.Node) bool { return !patterns.InManagedBody(n) }) {
		return "once chained, the block would look up its settings by keys from state, which fails under -refresh-only " +
			"after a key is removed; leave it as it is, or read those settings from the sibling"
	}
	if solver.Kind(forEach) != keys.Map && !slices.ContainsFunc(uses, func(n *config.Node) bool { return len(n.Ref().Rest) > 0 }) {
		return fmt.Sprintf("%s.value is still used, and for_each may be a map or a set; declare its type", each)
	}
	source := mapSource(solver, forEach)
	if source == "" {
		for n := range forEach.All() {
			if n.Ref().Block != nil {
				return "for_each depends on the enclosing block, so it cannot move to a local; chain it by hand"
			}
		}
		name := hclgen.LocalName(b.Module, hclgen.Label(b)+"_settings")
		fix.Before(b.Top().Lead(), fmt.Sprintf("locals {\n  %s = %s\n}\n\n", name, forEach.Text()))
		source = "local." + name
	}
	for _, use := range uses {
		fix.Replace(use.Ref().Span, fmt.Sprintf("%s[%s.key]", source, each))
	}
	return ""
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

package rewrite

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

// guardArguments makes a module call's arguments null while state lacks the instance:
//
//	queue = aws_sqs_queue.this[each.key].id
//	queue = contains(keys(aws_sqs_queue.this), each.key) ? aws_sqs_queue.this[each.key].id : null
//
// Chaining the call would make the whole module wait for the resource, and can close a cycle.
func guardArguments(solver *keys.Solver, m patterns.Parallel) edit.Fix {
	fix := edit.NewFix(edit.Unsafe, reason.New(reason.GuardArgument, "pass null while the key is not in state").
		With("the module may reject null"))
	fix.Claim(m.Block.Span())
	var values []*config.Node
	guards := map[*config.Node][]string{}
	for _, x := range m.Indexes {
		value := hclgen.NullableValue(x.Node)
		if value == nil {
			return edit.Refuse(reason.New(reason.NullNotAllowed, "null cannot stand where %s is indexed", x.Address).
				Then("wrap the index in try() with a fallback that suits"))
		}
		values = appendNew(values, value)
		guards[value] = appendNew(guards[value], hclgen.Guard(x.Address, x.Key.Text(), solver.Kind(x.Key) == keys.String))
	}
	// Outer values open first, and close last.
	slices.SortStableFunc(values, func(a, b *config.Node) int { return len(b.Text()) - len(a.Text()) })
	for _, value := range values {
		open, _ := hclgen.NullUnless(value, strings.Join(guards[value], " && "))
		fix.Before(value.Span(), open)
	}
	for _, value := range slices.Backward(values) {
		_, end := hclgen.NullUnless(value, "")
		fix.After(value.Span(), end)
	}
	return fix
}

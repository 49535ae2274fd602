package rewrite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/spell"
	"tf-fixkeys/patterns"
)

// guardArguments makes a module call's arguments null while state lacks the instance:
//
//	queue = aws_sqs_queue.this[each.key].id
//	queue = contains(keys(aws_sqs_queue.this), each.key) ? aws_sqs_queue.this[each.key].id : null
//
// Chaining the call would make the whole module wait for the resource, and can close a cycle.
func guardArguments(solver *keys.Solver, m patterns.Parallel) edit.Fix {
	fix := edit.NewFix(edit.Unsafe, "guard the argument; while a key is not in state the module then gets null, which it may reject")
	fix.Claim(m.Block.Span())
	var values []*config.Node
	guards := map[*config.Node][]string{}
	for _, x := range m.Indexes {
		value := nullableValue(x.Node)
		if value == nil {
			return edit.Refuse("null cannot stand where " + x.Address + " is indexed; wrap the index in try() with a fallback that suits")
		}
		if guards[value] == nil {
			values = append(values, value)
		}
		if guard := spell.Guard(x.Address, x.Key.Text(), solver.Kind(x.Key) == keys.String); !slices.Contains(guards[value], guard) {
			guards[value] = append(guards[value], guard)
		}
	}
	// Outer values open first, and close last.
	slices.SortStableFunc(values, func(a, b *config.Node) int { return b.Span().End - b.Span().Start - (a.Span().End - a.Span().Start) })
	for _, value := range values {
		fix.Before(value.Span(), bracket(value, "(")+strings.Join(guards[value], " && ")+" ? ")
	}
	for _, value := range slices.Backward(values) {
		fix.After(value.Span(), " : null"+bracket(value, ")"))
	}
	return fix
}

func bracket(value *config.Node, text string) string {
	if value.Parent != nil && spell.IsConditional(value.Parent) {
		return text
	}
	return ""
}

// nullableValue is the smallest whole value round an index: an argument, a field or an element.
// It never leaves a branch or a loop's body, whose condition the proof may need.
func nullableValue(n *config.Node) *config.Node {
	for ; n.Parent != nil; n = n.Parent {
		p := n.Parent
		switch p.Expr.(type) {
		case *hclsyntax.ObjectConsExpr:
			if slices.Index(p.Kids, n)%2 == 1 {
				return unlessHeredoc(n)
			}
		case *hclsyntax.TupleConsExpr:
			return unlessHeredoc(n)
		case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr:
			if n == p.Kids[0] {
				continue
			}
			if loop, ok := p.Loop(); ok && n != loop.Value || inTemplate(p) {
				return nil
			}
			return unlessHeredoc(n)
		}
	}
	return unlessHeredoc(n)
}

func inTemplate(n *config.Node) bool {
	return strings.HasPrefix(n.Text(), "%{")
}

// unlessHeredoc exists because nothing may follow a heredoc's closing marker on its line.
func unlessHeredoc(n *config.Node) *config.Node {
	if strings.HasPrefix(n.Text(), "<<") {
		return nil
	}
	return n
}

package hclgen

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// NullUnless is the text to put around a value so that it is null unless a test holds.
func NullUnless(value *config.Node, test string) (open, end string) {
	if value.Parent != nil && value.Parent.IsConditional() {
		return "(" + test + " ? ", " : null)"
	}
	return test + " ? ", " : null"
}

// NullableValue is the smallest whole value around an index: an argument, a field or an element.
// It never leaves a branch or a loop's body, whose condition the proof may need.
func NullableValue(n *config.Node) *config.Node {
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
			if loop, ok := p.Loop(); ok && n != loop.Value || strings.HasPrefix(p.Text(), "%{") {
				return nil
			}
			return unlessHeredoc(n)
		}
	}
	return unlessHeredoc(n)
}

// unlessHeredoc exists because nothing may follow a heredoc's closing marker on its line.
func unlessHeredoc(n *config.Node) *config.Node {
	if strings.HasPrefix(n.Text(), "<<") {
		return nil
	}
	return n
}

package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Loop is a for expression, or a template's for directive, with its parts.
type Loop struct {
	*Node
	For                    *hclsyntax.ForExpr
	Coll, Key, Value, Cond *Node // Key and Cond may be nil
}

// Loop returns n as a loop. A nil node is none.
func (n *Node) Loop() (Loop, bool) {
	if !is[*hclsyntax.ForExpr](n) {
		return Loop{}, false
	}
	e := n.Expr.(*hclsyntax.ForExpr)
	return Loop{n, e, n.Kid(e.CollExpr), n.Kid(e.KeyExpr), n.Kid(e.ValExpr), n.Kid(e.CondExpr)}, true
}

// IsDirective reports whether the loop is a template's %{ for }.
func (l Loop) IsDirective() bool {
	return is[*hclsyntax.TemplateJoinExpr](l.Parent)
}

// KeepsKeys reports whether the loop is like { for k, v in m : k => … }.
func (l Loop) KeepsKeys() bool {
	if l.Key == nil || l.For.Group {
		return false
	}
	key := l.Key.Inner().Ref()
	return key.Kind == LoopKey && key.Loop == l.Node && len(key.Rest) == 0
}

// Uses lists the references to the loop's key variable, or to its value variable.
func (l Loop) Uses(kind RefKind) []*Node {
	var uses []*Node
	for n := range l.All() {
		if ref := n.Ref(); ref.Kind == kind && ref.Loop == l.Node {
			uses = append(uses, n)
		}
	}
	return uses
}

// Variables covers the loop's one or two variable names, which the syntax tree does not locate.
func (l Loop) Variables() Span {
	head := l.Span()
	head.End = l.Coll.Span().Start
	if l.IsDirective() {
		head.Start += len("%{")
	}
	var names []hcl.Range
	for _, token := range head.tokens() {
		if token.Type == hclsyntax.TokenIdent {
			names = append(names, token.Range)
		}
	}
	return head.Between(names[1].Start.Byte, names[len(names)-2].End.Byte) // between "for" and "in"
}

// Filter covers the loop's "if" clause and the space in front of it. With none, it is empty and
// marks where one would go.
func (l Loop) Filter() Span {
	rest := l.Span()
	rest.Start = l.Value.Span().End
	for _, token := range rest.tokens() {
		if token.Type == hclsyntax.TokenEllipsis {
			rest.Start = token.Range.End.Byte
		}
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			break
		}
	}
	rest.End = rest.Start
	if l.Cond != nil {
		rest.End = l.Cond.Span().End
	}
	return rest
}

func (s Span) tokens() hclsyntax.Tokens {
	tokens, _ := hclsyntax.LexExpression(s.File.Src[s.Start:s.End], "", hcl.Pos{Byte: s.Start})
	return tokens
}

// Compact is an expression's text without its spacing and comments, for comparisons.
func (n *Node) Compact() string {
	var text []byte
	for _, t := range n.Span().tokens() {
		if t.Type != hclsyntax.TokenComment && t.Type != hclsyntax.TokenNewline {
			text = append(text, t.Bytes...)
		}
	}
	return string(text)
}

// HasComment reports whether deleting the span would lose a comment.
func (s Span) HasComment() bool {
	return slices.ContainsFunc(s.tokens(), func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenComment })
}

package rewrite

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// keepOperand replaces whole by one of its parts, and keeps the comments of the rest.
func keepOperand(fix *edit.Fix, whole, kept *config.Node) {
	outer, inner := whole.Span(), kept.Span()
	before, after := outer.Between(outer.Start, inner.Start), outer.Between(inner.End, outer.End)
	opening, closing := droppedComments(before), droppedComments(after)
	if closing != "" {
		closing = " " + closing
	}
	if strings.HasSuffix(opening, "\n") {
		opening = "\n" + opening
	}
	if strings.Contains(opening+closing, "\n") || bindsLoosely(whole, kept) {
		opening, closing = "("+opening, strings.TrimRight(closing, " ")+")"
	}
	if strings.HasPrefix(kept.Text(), "<<") {
		closing = "\n" + closing
	}
	closing = strings.TrimRight(closing, " ")
	if bytes.HasPrefix(outer.File.Src[outer.End:], []byte("if")) {
		closing += " "
	}
	fix.Replace(before, opening)
	fix.Replace(after, closing)
	fix.Claim(outer)
}

// bindsLoosely reports whether kept would read differently in the place of whole.
func bindsLoosely(whole, kept *config.Node) bool {
	if whole.Parent != nil {
		switch whole.Parent.Expr.(type) {
		case *hclsyntax.ObjectConsKeyExpr:
			return true
		case *hclsyntax.IndexExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.SplatExpr:
			if _, isSplat := kept.Expr.(*hclsyntax.SplatExpr); isSplat {
				return true
			}
		}
	}
	switch kept.Expr.(type) {
	case *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ForExpr, *hclsyntax.FunctionCallExpr, *hclsyntax.ParenthesesExpr:
		return false
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		if whole.Parent != nil {
			return true
		}
	}
	return strings.Contains(kept.Text(), "\n")
}

// droppedComments joins the comments in a span. Each ends in a newline or a space.
func droppedComments(s config.Span) string {
	tokens, _ := hclsyntax.LexExpression([]byte(s.Text()), "", hcl.InitialPos)
	var comments strings.Builder
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			comments.Write(token.Bytes)
			if strings.HasPrefix(string(token.Bytes), "/*") {
				comments.WriteByte(' ')
			}
		}
	}
	return comments.String()
}

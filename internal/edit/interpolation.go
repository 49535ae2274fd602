package edit

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// dropInterpolations turns each "${x}" that the edits wrote or changed into x, which has the same value.
func (d *draft) dropInterpolations() {
	var edits []Edit
	walk(d.body, func(expr, parent hclsyntax.Expression) bool {
		wrap, ok := expr.(*hclsyntax.TemplateWrapExpr)
		if !ok {
			return true
		}
		whole, inner := extentOf(wrap), extentOf(wrap.Wrapped)
		before, after := extent{whole.start, inner.start}, extent{inner.end, whole.end}
		// Anything else there is a comment, a heredoc's marker or a template's directive.
		if d.isEdited(whole) && d.holdsOnly(before, `"${`) && d.holdsOnly(after, `}"`) {
			open, end := "", ""
			if d.needsParentheses(wrap, parent) {
				open, end = "(", ")"
			}
			edits = append(edits, before.replace(open), after.replace(end))
		}
		return true
	})
	d.touchUp(edits)
}

func (d *draft) holdsOnly(x extent, text string) bool {
	return string(bytes.TrimSpace(d.src[x.start:x.end])) == text
}

// needsParentheses reports whether the quotes of "${x}" also group: in "${a + b}" * 2, in the key of
// { "${a}" = 1 }, around several lines, or between words, as in if"${a}".
func (d *draft) needsParentheses(wrap *hclsyntax.TemplateWrapExpr, parent hclsyntax.Expression) bool {
	whole := extentOf(wrap)
	_, isKey := parent.(*hclsyntax.ObjectConsKeyExpr)
	_, isGrouped := wrap.Wrapped.(*hclsyntax.ParenthesesExpr)
	switch {
	case isGrouped:
		return false
	case isKey || isWordByte(d.src[whole.start-1]) || whole.end < len(d.src) && isWordByte(d.src[whole.end]):
		return true
	case hasOwnBrackets(wrap.Wrapped):
		return false
	case bytes.ContainsRune(d.src[whole.start:whole.end], '\n'):
		return true
	}
	switch wrap.Wrapped.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.TemplateExpr:
		return false
	}
	return isOperand(wrap, parent)
}

func isWordByte(c byte) bool {
	return c == '_' || c == '-' || c > '~' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func hasOwnBrackets(expr hclsyntax.Expression) bool {
	switch expr.(type) {
	case *hclsyntax.FunctionCallExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr, *hclsyntax.ForExpr:
		return true
	}
	return false
}

// isOperand reports whether an operator, an index or an attribute applies to expr.
func isOperand(expr, parent hclsyntax.Expression) bool {
	switch p := parent.(type) {
	case *hclsyntax.IndexExpr:
		return p.Collection == expr
	case *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.ConditionalExpr,
		*hclsyntax.RelativeTraversalExpr, *hclsyntax.SplatExpr, *hclsyntax.TemplateWrapExpr:
		return true
	}
	return false
}

// keepKeysComputed puts parentheses around each object key that the edits have made a plain
// reference. { R[k].id = 1 } is valid, but { r.id = 1 } is an error, and { r = 1 } has the key "r".
func (d *draft) keepKeysComputed() {
	var edits []Edit
	walk(d.body, func(expr, _ hclsyntax.Expression) bool {
		key, isKey := expr.(*hclsyntax.ObjectConsKeyExpr)
		if !isKey {
			return true
		}
		_, isReference := key.Wrapped.(*hclsyntax.ScopeTraversalExpr)
		x := extentOf(key)
		if isReference && slices.ContainsFunc(d.edited, func(e extent) bool { return x.start <= e.start && e.start <= x.end }) {
			edits = append(edits, insertAt(x.start, "("), insertAt(x.end, ")"))
		}
		return true
	})
	d.touchUp(edits)
}

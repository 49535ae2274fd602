package edit

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// layout spreads an expression of one line over several.
type layout struct {
	src          []byte
	line         extent
	outer, inner string // a line end, with the line's indentation and with one level more
}

func newLayout(src []byte, line extent, newline string) layout {
	text := src[line.start:line.end]
	indent, unit := string(text[:len(text)-len(bytes.TrimLeft(text, " \t"))]), "  "
	if strings.Contains(indent, "\t") {
		unit = "\t"
	}
	return layout{src, line, newline + indent, newline + indent + unit}
}

// spread gives no edits for an expression that is better broken further in, or not at all.
func (l layout) spread(expr, parent hclsyntax.Expression) []Edit {
	x := extentOf(expr)
	switch e := expr.(type) {
	case *hclsyntax.ForExpr:
		return l.loop(e)
	case *hclsyntax.ConditionalExpr:
		if l.opensInTime(e.TrueResult) && x.end-extentOf(e.TrueResult).end < minBreakWidth {
			return nil // on ? { for … } : {} is broken in the loop
		}
		return l.operators(expr, parent, l.after(e.Condition, "?"), l.after(e.TrueResult, ":"))
	case *hclsyntax.BinaryOpExpr:
		return l.operators(expr, parent, l.logicalOperators(e)...)
	case *hclsyntax.FunctionCallExpr:
		if len(e.Args) == 0 || len(e.Args) == 1 && l.opensInTime(e.Args[0]) {
			return nil // and so is toset([for …])
		}
		return l.items(x, starts(e.Args))
	case *hclsyntax.TupleConsExpr:
		if len(e.Exprs) == 0 {
			return nil
		}
		edits := l.items(x, starts(e.Exprs))
		if last := e.Exprs[len(e.Exprs)-1]; l.after(last, ",") < 0 {
			edits = append([]Edit{insertAt(extentOf(last).end, ",")}, edits...)
		}
		return edits
	case *hclsyntax.ObjectConsExpr:
		return l.object(e)
	}
	return nil
}

// opensInTime reports whether an expression starts with a bracket that fits on the line.
func (l layout) opensInTime(expr hclsyntax.Expression) bool {
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok {
		return len(call.Args) == 1 && l.opensInTime(call.Args[0])
	}
	x := extentOf(expr)
	return hasOwnBrackets(expr) && x.start-l.line.start < maxWidth && x.end-x.start >= minBreakWidth
}

// breakAt starts a new line at an offset, in place of the spaces in front of it.
func (l layout) breakAt(offset int, text string) Edit {
	return extent{len(bytes.TrimRight(l.src[:offset], " \t")), offset}.replace(text)
}

// after is the offset of a token that follows an expression, or -1 if something else comes first.
func (l layout) after(expr hclsyntax.Expression, token string) int {
	rest := bytes.TrimLeft(l.src[extentOf(expr).end:], " \t.")
	if !bytes.HasPrefix(rest, []byte(token)) {
		return -1
	}
	return len(l.src) - len(rest)
}

func starts(exprs []hclsyntax.Expression) (offsets []int) {
	for _, expr := range exprs {
		offsets = append(offsets, extentOf(expr).start)
	}
	return offsets
}

// items gives a line to each item between two brackets, and one to the closing bracket.
func (l layout) items(whole extent, offsets []int) (edits []Edit) {
	for _, offset := range offsets {
		edits = append(edits, l.breakAt(offset, l.inner))
	}
	return append(edits, l.breakAt(whole.end-1, l.outer))
}

func (l layout) object(e *hclsyntax.ObjectConsExpr) (edits []Edit) {
	var offsets []int
	for _, item := range e.Items {
		offsets = append(offsets, extentOf(item.KeyExpr).start)
		if comma := l.after(item.ValueExpr, ","); comma >= 0 {
			edits = append(edits, extent{comma, comma + 1}.replace(""))
		}
	}
	return append(edits, l.items(extentOf(e), offsets)...)
}

// loop gives a line each to the header, the result and the filter. In a loop that has several lines
// already, only the filter is left to move.
func (l layout) loop(e *hclsyntax.ForExpr) []Edit {
	whole, filter := extentOf(e), l.after(e.ValExpr, "if")
	if whole.start < l.line.start || whole.end > l.line.end {
		if filter < 0 || whole.start >= l.line.start {
			return nil
		}
		return []Edit{l.breakAt(filter, l.outer)}
	}
	result := e.ValExpr
	if e.KeyExpr != nil {
		result = e.KeyExpr
	}
	header := len(l.src) - len(bytes.TrimLeft(l.src[whole.start+1:], " \t"))
	offsets := []int{header, extentOf(result).start}
	if filter >= 0 {
		offsets = append(offsets, filter)
	}
	return l.items(whole, offsets)
}

// logicalOperators finds each && in a && b && c, or each ||.
func (l layout) logicalOperators(e *hclsyntax.BinaryOpExpr) (offsets []int) {
	token := map[*hclsyntax.Operation]string{hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalOr: "||"}[e.Op]
	if token == "" {
		return nil
	}
	if left, ok := e.LHS.(*hclsyntax.BinaryOpExpr); ok && left.Op == e.Op {
		offsets = l.logicalOperators(left)
	}
	return append(offsets, l.after(e.LHS, token))
}

// operators starts a line with each operator, inside parentheses.
func (l layout) operators(expr, parent hclsyntax.Expression, offsets ...int) (edits []Edit) {
	for _, offset := range offsets {
		if offset < 0 {
			return nil
		}
		edits = append(edits, l.breakAt(offset, l.inner))
	}
	x := extentOf(expr)
	switch _, isGrouped := parent.(*hclsyntax.ParenthesesExpr); {
	case len(edits) == 0:
		return nil
	case isGrouped && extentOf(parent).start >= l.line.start && extentOf(parent).end <= l.line.end:
		return append(edits, l.items(extentOf(parent), []int{x.start})...)
	}
	return append(edits, insertAt(x.start, "("+l.inner), insertAt(x.end, l.outer+")"))
}

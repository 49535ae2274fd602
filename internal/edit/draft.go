package edit

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Touchup is a change that Apply made on top of the edits, such as parentheses around a broken
// line. It counts the bytes that are not white space, in the file as the touchups before it left it.
type Touchup struct{ At, Removed, Added int }

// draft is a top-level block with its edits made, while it is tidied.
type draft struct {
	src      []byte
	body     *hclsyntax.Body
	edited   []extent // the text of each edit. It is valid until the block is realigned
	touchups []Touchup
}

// extent is a range of a draft.
type extent struct{ start, end int }

// extentOf covers all of an expression. The parser cuts the range of some splats short, and so of
// what ends with one.
func extentOf(expr hclsyntax.Node) extent {
	x := extent{expr.Range().Start.Byte, expr.Range().End.Byte}
	_ = hclsyntax.VisitAll(expr, func(n hclsyntax.Node) hcl.Diagnostics {
		x.start, x.end = min(x.start, n.Range().Start.Byte), max(x.end, n.Range().End.Byte)
		return nil
	})
	return x
}

func (x extent) replace(text string) Edit {
	return Edit{Claim: Claim{Start: x.start, End: x.end}, Text: text}
}

func insertAt(offset int, text string) Edit { return extent{offset, offset}.replace(text) }

// newDraft makes the sorted edits of one block.
func newDraft(base []byte, edits []Edit) (*draft, error) {
	src, err := splice(base, edits[0].blockStart, edits[0].blockEnd, edits)
	if err != nil {
		return nil, err
	}
	d, shift := &draft{src: src}, -edits[0].blockStart
	for _, e := range edits {
		d.edited = append(d.edited, extent{e.Start + shift, e.Start + shift + len(e.Text)})
		shift += len(e.Text) - (e.End - e.Start)
	}
	d.body, err = parse(src)
	return d, err
}

// touchUp makes further edits. It leaves the draft as it is, and is false, if there are none or if
// the result would not parse.
func (d *draft) touchUp(edits []Edit) bool {
	if len(edits) == 0 {
		return false
	}
	sortEdits(edits)
	src, err := splice(d.src, 0, len(d.src), edits)
	if err != nil {
		return false
	}
	body, err := parse(src)
	if err != nil {
		return false
	}
	for _, e := range slices.Backward(edits) {
		t := Touchup{Removed: inkIn(d.src[e.Start:e.End]), Added: inkIn([]byte(e.Text))}
		if t.Removed+t.Added > 0 {
			t.At = inkIn(d.src[:e.Start])
			d.touchups = append(d.touchups, t)
		}
		moved := func(offset int) int {
			if offset <= e.Start {
				return offset
			}
			return max(offset, e.End) - e.End + e.Start + len(e.Text)
		}
		for i, x := range d.edited {
			d.edited[i] = extent{moved(x.start), moved(x.end)}
		}
	}
	d.src, d.body = src, body
	return true
}

// isEdited reports whether an edit lies in a range, or wrote some of it.
func (d *draft) isEdited(x extent) bool {
	return slices.ContainsFunc(d.edited, func(e extent) bool { return e.start < x.end && x.start < e.end })
}

func inkIn(text []byte) (n int) {
	for _, c := range text {
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			n++
		}
	}
	return n
}

// walk visits each expression under root with its parent, parents first. The parent of an
// argument's whole expression is nil. It skips what is inside an expression if visit is false.
func walk(root hclsyntax.Node, visit func(expr, parent hclsyntax.Expression) bool) {
	_ = hclsyntax.Walk(root, &walker{visit: visit, stack: []level{{}}})
}

type walker struct {
	visit func(expr, parent hclsyntax.Expression) bool
	stack []level
}

type level struct {
	expr    hclsyntax.Expression
	skipped bool
}

func (w *walker) Enter(n hclsyntax.Node) hcl.Diagnostics {
	at := w.stack[len(w.stack)-1]
	if expr, ok := n.(hclsyntax.Expression); ok && !at.skipped {
		at = level{expr, !w.visit(expr, at.expr)}
	}
	w.stack = append(w.stack, at)
	return nil
}

func (w *walker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.stack = w.stack[:len(w.stack)-1]
	return nil
}

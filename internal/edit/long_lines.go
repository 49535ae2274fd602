package edit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

const (
	maxWidth = 120
	// minBreakWidth keeps f(x) in one piece where a long string beside it is what fills the line.
	minBreakWidth = 40
	// maxBreakDepth limits how often the pieces of a line are broken in turn.
	maxBreakDepth = 8
)

// layOut breaks the lines that the edits have made too long, and realigns the draft if the old
// block was formatted.
func (d *draft) layOut(old []byte, newline string) {
	wasFormatted := sync.OnceValue(func() bool { return len(old) > 0 && bytes.Equal(hclwrite.Format(old), old) })
	realign := func() {
		if aligned := hclwrite.Format(d.src); !bytes.Equal(aligned, d.src) && wasFormatted() {
			d.src = aligned
		}
	}
	unaligned, oldLines := *d, sync.OnceValue(func() lineSet { return linesOf(old) })
	if realign(); !hasNewLongLine(d.src, oldLines) {
		return
	}
	grown := unaligned.grownArguments(old)
	for range maxBreakDepth {
		body, err := parse(d.src)
		if err != nil {
			return
		}
		var edits []Edit
		for i, a := range arguments(body) {
			if grown[i] {
				edits = append(edits, d.breaks(a.Expr, oldLines(), newline)...)
			}
		}
		if !d.touchUp(edits) {
			return
		}
		if realign(); !hasNewLongLine(d.src, oldLines) {
			return
		}
	}
}

// argument is an attribute at any depth of a block.
type argument struct {
	*hclsyntax.Attribute
	path      string // the types and labels of the blocks around it, and its name
	inOneLine bool   // its block is written as name { a = 1 }
}

// arguments lists them in the order of the source.
func arguments(body *hclsyntax.Body) (all []argument) {
	for _, block := range body.Blocks {
		name := block.Type + " " + strings.Join(block.Labels, " ") + "."
		for _, a := range block.Body.Attributes {
			all = append(all, argument{a, name + a.Name, a.NameRange.Start.Line == block.OpenBraceRange.Start.Line})
		}
		for _, nested := range arguments(block.Body) {
			nested.path = name + nested.path
			all = append(all, nested)
		}
	}
	slices.SortFunc(all, func(a, b argument) int { return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte) })
	return all
}

// grownArguments says of each argument whether the edits wrote or lengthened it. One in a block that
// is or was on one line does not count: protection opens such a block, and --finish closes it again.
func (d *draft) grownArguments(old []byte) (grown []bool) {
	before := map[string][]argument{}
	if body, err := parse(old); err == nil {
		for _, a := range arguments(body) {
			before[a.path] = append(before[a.path], a)
		}
	}
	for _, a := range arguments(d.body) {
		now := extentOf(a.Expr)
		isGrown := d.isEdited(now) && !a.inOneLine
		if namesakes := before[a.path]; len(namesakes) > 0 {
			was := extentOf(namesakes[0].Expr)
			isGrown = isGrown && !namesakes[0].inOneLine && inkIn(d.src[now.start:now.end]) > inkIn(old[was.start:was.end])
			before[a.path] = namesakes[1:]
		}
		grown = append(grown, isGrown)
	}
	return grown
}

// breaks breaks the widest expression on each new line that is too long. A string is never broken.
func (d *draft) breaks(root hclsyntax.Expression, old lineSet, newline string) (edits []Edit) {
	type choice struct {
		width int
		edits []Edit
	}
	widest, end := map[extent]choice{}, extentOf(root).end
	walk(root, func(expr, parent hclsyntax.Expression) bool {
		switch expr.(type) {
		case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.ObjectConsKeyExpr:
			return false
		}
		x := extentOf(expr)
		if loop, ok := expr.(*hclsyntax.ForExpr); ok && loop.CondExpr != nil && d.spansLines(x) {
			x = extent{extentOf(loop.ValExpr).end, extentOf(loop.CondExpr).end}
		}
		line := d.lineOf(x.start)
		if x.end > line.end {
			return true
		}
		if x.end-x.start < minBreakWidth || !d.overflows(line, end) || old.has(d.src[line.start:line.end]) {
			return d.spansLines(extentOf(expr))
		}
		found := newLayout(d.src, line, newline).spread(expr, parent)
		if len(found) > 0 && x.end-x.start > widest[line].width {
			widest[line] = choice{x.end - x.start, found}
		}
		return len(found) == 0 || d.spansLines(extentOf(expr))
	})
	for _, c := range widest {
		edits = append(edits, c.edits...)
	}
	return edits
}

func (d *draft) spansLines(x extent) bool { return bytes.ContainsRune(d.src[x.start:x.end], '\n') }

// lineOf covers the line that holds an offset, without its line end.
func (d *draft) lineOf(offset int) extent {
	rest, _, _ := bytes.Cut(d.src[offset:], []byte("\n"))
	return extent{bytes.LastIndexByte(d.src[:offset], '\n') + 1, offset + len(bytes.TrimSuffix(rest, []byte("\r")))}
}

// overflows does not count a comment after the end of the argument.
func (d *draft) overflows(line extent, end int) bool {
	return utf8.RuneCount(d.src[line.start:min(line.end, end)]) > maxWidth
}

func hasNewLongLine(src []byte, old func() lineSet) bool {
	return slices.ContainsFunc(bytes.Split(src, []byte("\n")), func(line []byte) bool { return len(line) > maxWidth && !old().has(line) })
}

// lineSet holds lines whatever their alignment. A blank one is never in it.
type lineSet map[string]bool

func linesOf(src []byte) lineSet {
	set := lineSet{}
	for line := range bytes.Lines(src) {
		set[wordsOf(line)] = len(bytes.TrimSpace(line)) > 0
	}
	return set
}

func (set lineSet) has(line []byte) bool { return set[wordsOf(line)] }

func wordsOf(line []byte) string { return string(bytes.Join(bytes.Fields(line), []byte(" "))) }

package edit

import (
	"bytes"
	"slices"

	"tf-fixkeys/internal/config"
)

// margin is the lines kept around the edited blocks: more than a diff shows as context.
const margin = 8

// Previewer shows fixes one at a time, at a cost that does not grow with the size of their files.
type Previewer struct {
	lines   map[*byte]config.Lines // by the start of each content
	layouts map[Claim]int          // by block
}

// Preview is Apply on an excerpt of each file.
func (p *Previewer) Preview(edits []Edit) ([]Change, error) {
	edits = slices.Clone(edits)
	excerpts := map[string]excerpt{}
	for _, e := range edits {
		x, known := excerpts[e.Path]
		if !known {
			x = excerpt{e.Base, e.blockStart, e.blockEnd}
		}
		if x.start, x.end = min(x.start, e.blockStart), max(x.end, e.blockEnd); e.Append {
			x.start, x.end = 0, len(e.Base) // what goes before the new blocks depends on the whole file
		}
		excerpts[e.Path] = x
	}
	for path, x := range excerpts {
		excerpts[path] = x.widened()
	}
	for i := range edits {
		e, x := &edits[i], excerpts[edits[i].Path]
		if bytes.Equal(e.Base, x.base) { // else Apply refuses
			e.Base = x.base[x.start:x.end]
		}
		e.Start, e.End, e.blockStart, e.blockEnd = e.Start-x.start, e.End-x.start, e.blockStart-x.start, e.blockEnd-x.start
	}
	changes, err := Apply(edits)
	for i, c := range changes {
		if x := excerpts[c.Path]; x.start > 0 {
			changes[i].Lines, changes[i].Bytes = p.linesBefore(x), x.start
		}
	}
	return changes, err
}

// largeBlock is the size in bytes from which a Sketch lays out no block.
const largeBlock = 2048

// Sketch is Preview at a cost that does not grow with the size of the blocks either. Where the edits
// change only pieces of a large block, it shows those without the alignment and the line breaks that Apply adds.
// Edits that lie far apart in a file give a change each.
func (p *Previewer) Sketch(edits []Edit) ([]Change, error) {
	sketched := sketch(edits, func(Edit) bool { return true })
	var changes []Change
	for len(sketched) > 0 {
		n := 1
		for n < len(sketched) && !areFarApart(sketched[n-1], sketched[n]) {
			n++
		}
		near, err := p.Preview(sketched[:n])
		if err != nil {
			return nil, err
		}
		changes, sketched = append(changes, near...), sketched[n:]
	}
	return changes, nil
}

// maxLayouts is how often Patch lays out one large block.
const maxLayouts = 16

// Patch is Preview for each fix of a run in turn. An output that lists hundreds of re-keyed blocks would be
// laid out for each of them, so after maxLayouts times it is shown as in a Sketch. A file has one change.
func (p *Previewer) Patch(edits []Edit) ([]Change, error) {
	if p.layouts == nil {
		p.layouts = map[Claim]int{}
	}
	return p.Preview(sketch(edits, func(e Edit) bool {
		block := Claim{e.Path, e.blockStart, e.blockEnd}
		p.layouts[block]++
		return p.layouts[block] > maxLayouts
	}))
}

// sketch replaces the edits of a large block by the new text of its pieces, if they hold all of them.
// It asks mayBeRough once for each such block, with its first edit.
func sketch(edits []Edit, mayBeRough func(Edit) bool) (sketched []Edit) {
	for _, edits := range inBlocks(edits) {
		first := edits[0]
		var pieces []EditedPiece
		if first.blockEnd-first.blockStart >= largeBlock && mayBeRough(first) {
			_, pieces = tidyPieces(edits)
		}
		if pieces == nil {
			sketched = append(sketched, edits...)
		}
		for _, piece := range pieces {
			sketched = append(sketched, Edit{
				Claim: Claim{first.Path, piece.Start, piece.End}, Text: piece.Text, Base: first.Base,
				blockStart: piece.Start, blockEnd: piece.End, isFinal: true,
			})
		}
	}
	return append(sketched, slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !e.Append })...)
}

func areFarApart(a, b Edit) bool {
	return a.Path == b.Path && !b.Append && b.blockStart-a.blockEnd >= largeBlock
}

type excerpt struct {
	base       []byte
	start, end int
}

func (x excerpt) widened() excerpt {
	for range margin {
		x.start = bytes.LastIndexByte(x.base[:max(0, x.start-1)], '\n') + 1
		_, rest, _ := bytes.Cut(x.base[x.end:], []byte("\n"))
		x.end = len(x.base) - len(rest)
	}
	return x
}

func (p *Previewer) linesBefore(x excerpt) int {
	if p.lines == nil {
		p.lines = map[*byte]config.Lines{}
	}
	if _, known := p.lines[&x.base[0]]; !known {
		p.lines[&x.base[0]] = config.NewLines(x.base)
	}
	line, _, _ := p.lines[&x.base[0]].Position(x.start)
	return line - 1
}

package edit

import (
	"bytes"
	"maps"
	"slices"
)

// EditedBlock is a top-level block that a fix changes.
type EditedBlock struct {
	Path       string
	Start, End int           // of the block as it was, with the comments above it
	Text       []byte        // what stands there afterwards, which may be several blocks
	Pieces     []EditedPiece // nil unless they hold all of the block's edits
}

// EditedPiece is a config.Span.Piece that a fix changes.
type EditedPiece struct {
	Start, End int // as it was
	Text       string
}

// Blocks gives the blocks that the fix changes, in the order of each file. They are as Apply writes
// them but for their layout, which is slow. It leaves out what the fix appends.
func (f *Fix) Blocks() (blocks []EditedBlock, err error) {
	for _, edits := range inBlocks(f.Edits) {
		first := edits[0]
		block := EditedBlock{Path: first.Path, Start: first.blockStart, End: first.blockEnd}
		if block.Text, block.Pieces = tidyPieces(edits); block.Pieces == nil {
			whole, err := tidyBlock(first.Base, edits)
			if err != nil {
				return nil, err
			}
			block.Text = whole.src
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// inBlocks sorts edits and groups them by their top-level block. It leaves out those that append.
func inBlocks(all []Edit) (groups [][]Edit) {
	byPath := map[string][]Edit{}
	for _, e := range all {
		if !e.Append {
			byPath[e.Path] = append(byPath[e.Path], e)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		edits := byPath[path]
		sortEdits(edits)
		for len(edits) > 0 {
			n := inOneBlock(edits)
			groups, edits = append(groups, edits[:n]), edits[n:]
		}
	}
	return groups
}

// tidyPieces is tidyBlock without parsing what is not edited. It gives nothing unless each edit lies in
// a piece, and leaves one expression there.
func tidyPieces(edits []Edit) (block []byte, pieces []EditedPiece) {
	first := edits[0]
	var replacements []Edit
	for len(edits) > 0 {
		piece, n := edits[0].piece, 1
		for n < len(edits) && edits[n].piece == piece {
			n++
		}
		if !edits[0].InPiece() {
			return nil, nil
		}
		text, ok := tidyExpression(piece, edits[:n])
		if !ok {
			return nil, nil
		}
		pieces, replacements = append(pieces, EditedPiece{piece.start, piece.end, text}), append(replacements, piece.replace(text))
		edits = edits[n:]
	}
	block, err := splice(first.Base, first.blockStart, first.blockEnd, replacements)
	if err != nil {
		return nil, nil // one piece lies in another
	}
	return block, pieces
}

// tidyExpression makes the edits in an expression as if that were an argument by itself.
func tidyExpression(x extent, edits []Edit) (text string, ok bool) {
	const head = "piece = "
	src := slices.Concat([]byte(head), edits[0].Base[x.start:x.end], []byte("\n"))
	edits = slices.Clone(edits)
	for i, e := range edits {
		edits[i].Start, edits[i].End = e.Start-x.start+len(head), e.End-x.start+len(head)
		edits[i].blockStart, edits[i].blockEnd = 0, len(src)
	}
	d, err := tidyBlock(src, edits)
	if err != nil || d.body.Attributes["piece"] == nil {
		return "", false
	}
	tidied := bytes.TrimSuffix(d.src, []byte("\n"))
	// Anything after it, such as a comment, would act on the rest of its line.
	return string(tidied[len(head):]), extentOf(d.body.Attributes["piece"].Expr).end == len(tidied)
}

// inOneBlock counts the sorted edits that lie in the block of the first.
func inOneBlock(edits []Edit) (n int) {
	for n < len(edits) && edits[n].blockStart == edits[0].blockStart {
		n++
	}
	return n
}

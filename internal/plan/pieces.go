package plan

import (
	"fmt"
	"maps"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
)

// An output may list hundreds of blocks that are each re-keyed, and to evaluate all of it for every fix
// takes quadratic time. So a check first looks only at the pieces that a fix reaches: see config.Span.Piece.
// That can only find more differences, and the whole then decides.

// editedPiece is a piece before and after a fix.
type editedPiece struct{ before, after *config.Node }

// addPieces records the pieces of a block, if they hold all of its edits. It returns the text to lay over
// the module, which for a locals block needs only the values that are edited.
func (ch *change) addPieces(file *config.File, edited edit.EditedBlock) []byte {
	i := slices.IndexFunc(ch.module.Blocks, func(b *config.Block) bool { return b.File == file && b.Span().End == edited.End })
	if i < 0 {
		return edited.Text
	}
	pieces, locals, onlyLocals := map[string][]editedPiece{}, "", true
	for _, p := range edited.Pieces {
		before := ch.module.Blocks[i].Span().Between(p.Start, p.End).Piece()
		if !isComparable(before) {
			return edited.Text
		}
		onlyLocals = onlyLocals && before.Attr.IsLocal() && before.Parent == nil
		locals += before.Attr.Name + " = " + p.Text + "\n"
		excerpt := ch.module.Excerpt(map[string][]byte{file.Path: fmt.Appendf(nil, "locals {\npiece = %s\n}\n", p.Text)})
		after := excerpt.Local("piece").Root()
		pieces[before.Attr.Address()] = append(pieces[before.Attr.Address()], editedPiece{before, after})
	}
	maps.Copy(ch.pieces, pieces)
	if onlyLocals {
		return []byte("locals {\n" + locals + "}")
	}
	return edited.Text
}

// isComparable is false for no piece, for one that is an address, and for one in a block that no address names.
func isComparable(piece *config.Node) bool {
	return piece != nil && !piece.Attr.TakesAddresses() && (piece.Attr.IsLocal() || piece.Module().Block(piece.Attr.Address()) != nil)
}

// whole is the change with no regard to pieces.
func (ch *change) whole() *change {
	whole := *ch
	whole.pieces = nil
	return &whole
}

// keepsEditedPieces reports whether only pieces of a block or a local are edited, and keep their values.
func (c *comparison) keepsEditedPieces(address string) bool {
	pieces := c.pieces[address]
	return pieces != nil && !slices.ContainsFunc(pieces, func(p editedPiece) bool { return !c.keepsValue(p) })
}

// keepsPieceAround reports whether a reference lies in a piece that keeps its value.
func (c *comparison) keepsPieceAround(reference *config.Node) bool {
	piece := reference.Span().Piece()
	if c.pieces == nil || !isComparable(piece) {
		return false
	}
	address := piece.Attr.Address()
	if !c.edits(address) {
		return c.keepsValue(editedPiece{piece, piece})
	}
	// Whatever else is edited there is compared by itself.
	for _, edited := range c.pieces[address] {
		if reference.Within(edited.before) {
			return c.keepsValue(edited)
		}
		if edited.before.Within(piece) {
			return false
		}
	}
	return c.pieces[address] != nil && c.keepsValue(editedPiece{piece, piece})
}

// keepsValue is true only if that is certain, or if the piece fails alike before and after.
func (c *comparison) keepsValue(p editedPiece) bool {
	kept, isKnown := c.keptPieces[p]
	if isKnown {
		return kept
	}
	before, after := c.before.Expression(p.before), c.after.Expression(p.after)
	whyBefore, whyAfter := eval.Why(before.Value), eval.Why(after.Value)
	switch {
	case whyBefore == nil && whyAfter == nil:
		kept = difference(before.Value, after.Value) == ""
	case whyBefore != nil && whyAfter != nil:
		kept = before.Failure != nil && after.Failure != nil || !before.Value.IsKnown() && *whyBefore == *whyAfter && whyBefore.Kind == eval.Invalid
	}
	if c.keptPieces == nil {
		c.keptPieces = map[editedPiece]bool{}
	}
	c.keptPieces[p] = kept
	return kept
}

// rewiredPieces is what the edited pieces of a block or a local refer to. It is false if more is edited.
func (ch *change) rewiredPieces(n node, before, after graph) (r rewired, ok bool) {
	r.node = n
	for _, p := range ch.pieces[n.address] {
		r.before, r.after = append(r.before, before.named(n.in, p.before)...), append(r.after, after.named(n.in, p.after)...)
	}
	return r, ch.pieces[n.address] != nil
}

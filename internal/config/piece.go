package config

import (
	"sort"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// minPieces is the length from which a list of expressions is taken apart.
const minPieces = 5

// Piece is the entry of a long list, object, call, template or locals block that holds the span, or nil.
// For the index in
//
//	value = { web = aws_instance.web[0].id, db = aws_instance.db[0].id, … }
//
// it is aws_instance.web[0].id. A piece uses no variable that is bound around it. So while it keeps
// its value the whole does too, and a fix to it need not parse, evaluate or claim the other entries.
func (s Span) Piece() *Node {
	a := s.Attr()
	if a == nil {
		return nil
	}
	var piece *Node
	widest := minPieces - 1
	if a.IsLocal() && len(a.Block.Attrs) > widest && a.Root().Span().Contains(s) {
		piece, widest = a.Root(), len(a.Block.Attrs)
	}
	for n := a.Root().kidAround(s); n != nil; n = n.kidAround(s) {
		if entries := n.entriesBeside(); entries > widest {
			piece, widest = n, entries
		}
	}
	if piece == nil || !piece.IsClosed() {
		return nil
	}
	return piece
}

// Attr is the attribute that holds the span, or nil.
func (s Span) Attr() *Attr {
	for a := range s.Block.AllAttrs() {
		if a.home.File == s.File && a.start <= s.Start && s.End <= a.end {
			return a
		}
	}
	return nil
}

func (n *Node) kidAround(s Span) *Node {
	i := sort.Search(len(n.Kids), func(i int) bool { return n.Kids[i].Span().End >= s.End })
	if i < len(n.Kids) && n.Kids[i].Span().Contains(s) {
		return n.Kids[i]
	}
	return nil
}

// entriesBeside counts the entries of the list that n is one of. It is 0 if n is no entry.
func (n *Node) entriesBeside() int {
	switch parent := n.Parent.Expr.(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.FunctionCallExpr:
		return len(n.Parent.Kids)
	case *hclsyntax.ObjectConsExpr:
		if !is[*hclsyntax.ObjectConsKeyExpr](n) {
			return len(parent.Items)
		}
	case *hclsyntax.TemplateExpr:
		if !is[*hclsyntax.LiteralValueExpr](n) {
			return len(parent.Parts) / 2 // about every other part is text
		}
	}
	return 0
}

package config

import (
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/addrs"
)

// Moves lists the module's moved blocks. The list is shared.
func (m *Module) Moves() []addrs.Move { return slices.Clip(m.moves()) }

func (m *Module) readMoves() (moves []addrs.Move) {
	for _, b := range m.OfType("moved") {
		if move, ok := b.Move(); ok {
			moves = append(moves, move)
		}
	}
	return moves
}

// Move reads a moved block. It is false if the block lacks a side. A side that is no address has no name.
func (b *Block) Move() (addrs.Move, bool) {
	if b.Attr("from") == nil || b.Attr("to") == nil {
		return addrs.Move{}, false
	}
	from, _ := addrs.FromTraversal(b.Attr("from").Root().Steps())
	to, _ := addrs.FromTraversal(b.Attr("to").Root().Steps())
	return addrs.Move{From: from, To: to}, true
}

// MovedFile is where new moved blocks go: moved.tf, unless moved.tofu shadows that. A new file has no content.
func (m *Module) MovedFile() (path string, content []byte) {
	for _, f := range m.Files {
		if f.Name == "moved.tf" || f.Name == "moved.tofu" {
			return f.Path, f.Src
		}
	}
	return filepath.Join(m.Dir, "moved.tf"), nil
}

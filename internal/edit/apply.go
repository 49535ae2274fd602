package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Apply makes the edits and returns the changed files in order. Every other byte stays, except
// that an edited block is tidied: it loses each "${x}" around an edit, a line that has grown too
// long is broken, and the block is formatted again if it was formatted.
func Apply(edits []Edit) ([]Change, error) {
	byPath := map[string][]Edit{}
	for _, e := range edits {
		byPath[e.Path] = append(byPath[e.Path], e)
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		src, touchups, err := applyToFile(byPath[path])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		changes = append(changes, Change{Path: path, Old: byPath[path][0].Base, New: src, Touchups: touchups})
	}
	return changes, nil
}

func sortEdits(edits []Edit) {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
}

func applyToFile(edits []Edit) (out []byte, touchups []Touchup, err error) {
	base := edits[0].Base
	if slices.ContainsFunc(edits, func(e Edit) bool { return !bytes.Equal(e.Base, base) }) {
		return nil, nil, errors.New("the file changed on disk during the run")
	}
	inPlace := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.Append })
	sortEdits(inPlace)
	out, done := make([]byte, 0, len(base)), 0
	for len(inPlace) > 0 {
		first, n := inPlace[0], inOneBlock(inPlace)
		block, err := editBlock(base, inPlace[:n])
		if err != nil || first.blockStart < done {
			return nil, nil, cmp.Or(err, errOverlap)
		}
		out = append(out, base[done:first.blockStart]...)
		for _, t := range block.touchups {
			touchups = append(touchups, Touchup{inkIn(out) + t.At, t.Removed, t.Added})
		}
		out = append(out, block.src...)
		done, inPlace = first.blockEnd, inPlace[n:]
	}
	out = append(out, base[done:]...)
	for _, e := range edits {
		if e.Append {
			if _, err := parse([]byte(e.Text)); err != nil {
				return nil, nil, err
			}
			out = append(separate(out, WithLineEnds(base, "\n")), e.Text...)
		}
	}
	return out, touchups, nil
}

func editBlock(base []byte, edits []Edit) (*draft, error) {
	if edits[0].isFinal {
		return &draft{src: []byte(edits[0].Text)}, nil
	}
	d, err := tidyBlock(base, edits)
	if err == nil {
		d.layOut(base[edits[0].blockStart:edits[0].blockEnd], WithLineEnds(base, "\n"))
	}
	return d, err
}

func tidyBlock(base []byte, edits []Edit) (*draft, error) {
	d, err := newDraft(base, edits)
	if err == nil {
		d.keepKeysComputed()
		d.dropInterpolations()
	}
	return d, err
}

var errOverlap = errors.New("two edits overlap")

// splice returns src[start:end] with sorted edits made.
func splice(src []byte, start, end int, edits []Edit) ([]byte, error) {
	var out []byte
	for _, e := range edits {
		if e.Start < start || e.End > end {
			return nil, errOverlap
		}
		out = append(append(out, src[start:e.Start]...), e.Text...)
		start = e.End
	}
	return append(out, src[start:end]...), nil
}

func parse(src []byte) (*hclsyntax.Body, error) {
	file, diags := hclsyntax.ParseConfig(src, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, fmt.Errorf("the result would not parse: %s", diags[0].Summary)
	}
	return file.Body.(*hclsyntax.Body), nil
}

// separate ends a file that has content with a blank line.
func separate(src []byte, newline string) []byte {
	for len(bytes.TrimSpace(src)) > 0 && !bytes.HasSuffix(src, []byte("\n\n")) && !bytes.HasSuffix(src, []byte("\n\r\n")) {
		src = append(src, newline...)
	}
	return src
}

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
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Apply makes the edits and returns the changed files in order. Every other byte stays, except
// that an edited block which was formatted is formatted again.
func Apply(edits []Edit) ([]Change, error) {
	byPath := map[string][]Edit{}
	for _, e := range edits {
		byPath[e.Path] = append(byPath[e.Path], e)
	}
	var changes []Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		src, err := applyToFile(byPath[path])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		changes = append(changes, Change{Path: path, Old: byPath[path][0].Base, New: src})
	}
	return changes, nil
}

func sortEdits(edits []Edit) {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
}

func applyToFile(edits []Edit) ([]byte, error) {
	base := edits[0].Base
	if slices.ContainsFunc(edits, func(e Edit) bool { return !bytes.Equal(e.Base, base) }) {
		return nil, errors.New("the file changed on disk during the run")
	}
	inPlace := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.Append })
	sortEdits(inPlace)
	out, done := make([]byte, 0, len(base)), 0
	for len(inPlace) > 0 {
		first, n := inPlace[0], 1
		for n < len(inPlace) && inPlace[n].blockStart == first.blockStart {
			n++
		}
		block, err := editBlock(base, inPlace[:n])
		if err != nil || first.blockStart < done {
			return nil, cmp.Or(err, errOverlap)
		}
		out = append(append(out, base[done:first.blockStart]...), block...)
		done, inPlace = first.blockEnd, inPlace[n:]
	}
	out = append(out, base[done:]...)
	for _, e := range edits {
		if e.Append {
			if _, err := parse([]byte(e.Text)); err != nil {
				return nil, err
			}
			out = append(separate(out, withLineEnds(base, "\n")), e.Text...)
		}
	}
	return out, nil
}

func editBlock(base []byte, edits []Edit) ([]byte, error) {
	start, end := edits[0].blockStart, edits[0].blockEnd
	block, err := splice(base, start, end, edits)
	if err != nil {
		return nil, err
	}
	body, err := parse(block)
	if err != nil {
		return nil, err
	}
	block = keepKeysComputed(block, body, edits)
	if old := base[start:end]; len(old) > 0 && bytes.Equal(hclwrite.Format(old), old) {
		block = hclwrite.Format(block)
	}
	return block, nil
}

// keepKeysComputed puts parentheses around each object key that the edits have made a plain
// reference. { R[k].id = 1 } is valid, but { r.id = 1 } is an error, and { r = 1 } has the key "r".
func keepKeysComputed(block []byte, body *hclsyntax.Body, edits []Edit) []byte {
	starts, shift := make([]int, len(edits)), -edits[0].blockStart
	for i, e := range edits {
		starts[i] = e.Start + shift
		shift += len(e.Text) - (e.End - e.Start)
	}
	var parentheses []Edit
	_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
		key, isKey := n.(*hclsyntax.ObjectConsKeyExpr)
		if !isKey {
			return nil
		}
		_, isReference := key.Wrapped.(*hclsyntax.ScopeTraversalExpr)
		start, end := key.Range().Start.Byte, key.Range().End.Byte
		if isReference && slices.ContainsFunc(starts, func(at int) bool { return start <= at && at <= end }) {
			parentheses = append(parentheses, Edit{Claim: Claim{Start: start, End: end}, Text: "(" + string(block[start:end]) + ")"})
		}
		return nil
	})
	sortEdits(parentheses)
	block, _ = splice(block, 0, len(block), parentheses) // no plain reference holds another
	return block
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

package edit

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestAPreviewIsAnExcerptOfTheChange(t *testing.T) {
	const line = "# a comment\n"
	base := []byte(strings.Repeat(line, 100))
	var previewer Previewer
	for _, before := range []int{0, 3, 50, 100} {
		edits := []Edit{Insert("main.tf", base, before*len(line), "# new\n")}
		whole, err := Apply(edits)
		if err != nil {
			t.Fatal(err)
		}
		changes, err := previewer.Preview(edits)
		if err != nil {
			t.Fatal(err)
		}
		c := changes[0]
		if got := slices.Concat(base[:c.Bytes], c.New, base[c.Bytes+len(c.Old):]); !bytes.Equal(got, whole[0].New) {
			t.Errorf("after line %d: the excerpt gives another file", before)
		}
		if c.Lines*len(line) != c.Bytes || len(c.Old) > 2*margin*len(line) {
			t.Errorf("after line %d: an excerpt of %d bytes at line %d, byte %d", before, len(c.Old), c.Lines, c.Bytes)
		}
	}
}

func TestPatchStopsLayingOutOneLargeBlock(t *testing.T) {
	const head, entry = "locals {\n  all = [\n", "    one, # a comment\n"
	base := []byte(head + strings.Repeat(entry, largeBlock/len(entry)+1) + "  ]\n}\n")
	var previewer Previewer
	for i := range maxLayouts + 1 {
		start := len(head) + i*len(entry) + len("    ")
		piece := extent{start, start + len("one")}
		changes, err := previewer.Patch([]Edit{{
			Claim: Claim{"main.tf", piece.start, piece.end}, Text: "other", Base: base, blockEnd: len(base) - 1, piece: piece,
		}})
		if err != nil || len(changes) != 1 || !bytes.Contains(changes[0].New, []byte("other, # a comment")) {
			t.Fatalf("fix %d: %d changes without the edit, error %v", i, len(changes), err)
		}
		if isAligned := bytes.Contains(changes[0].New, []byte("one,   # a comment")); isAligned != (i < maxLayouts) {
			t.Errorf("fix %d: aligned is %t", i, isAligned)
		}
	}
}

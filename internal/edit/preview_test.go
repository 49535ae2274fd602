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

package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"tf-fixkeys/internal/edit"
)

const (
	// firstCode is the first rune after the surrogates, which would not survive in go-diff's strings.
	firstCode = 0xE000
	// maxUnshared bounds the work of go-diff, which is quadratic in the number of changed lines.
	maxUnshared = 1000
)

// region is a range of the old lines or words, and the range of the new that replaces it.
type region struct{ oldStart, oldEnd, newStart, newEnd int }

// comparison is a file, or an excerpt of one, before and after a change.
type comparison struct {
	old, new           []string // lines, with their ends
	skipped, skippedAt int      // the lines and bytes before an excerpt
	regions            []region
}

func compareFile(c edit.Change) comparison {
	before := slices.Collect(strings.Lines(string(c.Old)))
	after := slices.Collect(strings.Lines(string(c.New)))
	return comparison{before, after, c.Lines, c.Bytes, differences(before, after)}
}

// differences lists, in order, the regions in which two sequences differ.
func differences(before, after []string) (regions []region) {
	head, tail := sharedEnds(before, after)
	before, after = before[head:len(before)-tail], after[head:len(after)-tail]
	var oldStart, newStart int
	endRegion := func(oldEnd, newEnd int) {
		if oldStart < oldEnd || newStart < newEnd {
			regions = append(regions, region{head + oldStart, head + oldEnd, head + newStart, head + newEnd})
		}
		oldStart, newStart = oldEnd+1, newEnd+1
	}
	codes := lineCodes(before, after)
	oldRunes, oldAt := encode(before, codes)
	newRunes, newAt := encode(after, codes)
	dmp := diffmatchpatch.New()
	dmp.DiffTimeout = 0 // with a timeout, the result depends on the machine's load
	for _, diff := range dmp.DiffMainRunes(oldRunes, newRunes, false) {
		n := utf8.RuneCountInString(diff.Text)
		if diff.Type == diffmatchpatch.DiffEqual {
			for i := range n {
				endRegion(oldAt[i], newAt[i])
			}
		}
		if diff.Type != diffmatchpatch.DiffInsert {
			oldAt = oldAt[n:]
		}
		if diff.Type != diffmatchpatch.DiffDelete {
			newAt = newAt[n:]
		}
	}
	endRegion(len(before), len(after))
	return regions
}

// sharedEnds counts the equal lines at each end, so that a small change to a large file is quick.
func sharedEnds(a, b []string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// lineCodes gives each distinct line a rune, which is what go-diff compares. A line without one
// counts as changed. Those are the lines that only one side has, if there are many, and any line
// after the first million, when the runes run out.
func lineCodes(before, after []string) map[string]rune {
	inBefore, inAfter := setOf(before), setOf(after)
	lines := slices.Concat(before, after)
	shared := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !inBefore[line] || !inAfter[line] })
	if len(lines)-len(shared) > maxUnshared {
		lines = shared
	}
	codes, next := map[string]rune{}, rune(firstCode)
	for _, line := range lines {
		if codes[line] == 0 && next <= unicode.MaxRune {
			codes[line] = next
			next++
		}
	}
	return codes
}

func setOf(lines []string) map[string]bool {
	set := make(map[string]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}

// encode returns the codes of the lines that have one, and the positions of those lines.
func encode(lines []string, codes map[string]rune) (runes []rune, positions []int) {
	for i, line := range lines {
		if code, ok := codes[line]; ok {
			runes, positions = append(runes, code), append(positions, i)
		}
	}
	return runes, positions
}

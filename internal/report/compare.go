package report

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"

	"tf-fixkeys/internal/edit"
)

const (
	contextLines = 3

	// go-diff is quadratic in the number of differences, and has one rune for each distinct line.
	// It gets pieces of at most this many lines.
	maxPiece = 1024
	// Each level of anchoring is one more pass over the input.
	maxAnchorDepth = 16
)

// region is a range of the old lines or words, and the range of the new that stands for it.
type region struct{ oldStart, oldEnd, newStart, newEnd int }

// comparison is the part of a file that changes, with the context round it.
type comparison struct {
	old, new           []string // lines, with their ends
	skipped, skippedAt int      // the lines and bytes before them
	regions            []region
}

func compareFile(c edit.Change) comparison {
	head, tail := sharedEnds(c.Old, c.New)
	lines := func(src []byte) []string { return slices.Collect(strings.Lines(string(src[head : len(src)-tail]))) }
	before, after := lines(c.Old), lines(c.New)
	return comparison{before, after, c.Lines + bytes.Count(c.Old[:head], []byte("\n")), c.Bytes + head, differences(before, after)}
}

// sharedEnds measures the whole lines at each end that are too far from a change to be shown.
func sharedEnds(a, b []byte) (head, tail int) {
	shorter := min(len(a), len(b))
	const chunk = 512
	for head+chunk <= shorter && bytes.Equal(a[head:head+chunk], b[head:head+chunk]) {
		head += chunk
	}
	for head < shorter && a[head] == b[head] {
		head++
	}
	for tail+chunk <= shorter-head && bytes.Equal(a[len(a)-tail-chunk:len(a)-tail], b[len(b)-tail-chunk:len(b)-tail]) {
		tail += chunk
	}
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for range contextLines + 1 {
		head = max(0, bytes.LastIndexByte(a[:head], '\n'))
		_, rest, _ := bytes.Cut(a[len(a)-tail:], []byte("\n"))
		tail = len(rest)
	}
	if head > 0 {
		head++
	}
	return head, tail
}

// differences lists, in order, the regions in which two sequences differ.
func differences(before, after []string) []region {
	d := differ{old: before, new: after}
	d.compare(region{0, len(before), 0, len(after)}, 0)
	return d.found
}

type differ struct {
	old, new []string
	found    []region
}

func (d *differ) add(r region) {
	if n := len(d.found) - 1; n >= 0 && d.found[n].oldEnd == r.oldStart && d.found[n].newEnd == r.newStart {
		d.found[n].oldEnd, d.found[n].newEnd = r.oldEnd, r.newEnd
	} else if r.oldStart < r.oldEnd || r.newStart < r.newEnd {
		d.found = append(d.found, r)
	}
}

func (d *differ) compare(r region, depth int) {
	both := func() bool { return r.oldStart < r.oldEnd && r.newStart < r.newEnd }
	for both() && d.old[r.oldStart] == d.new[r.newStart] {
		r.oldStart, r.newStart = r.oldStart+1, r.newStart+1
	}
	for both() && d.old[r.oldEnd-1] == d.new[r.newEnd-1] {
		r.oldEnd, r.newEnd = r.oldEnd-1, r.newEnd-1
	}
	switch {
	case !both():
		d.add(r)
	case r.oldEnd-r.oldStart+r.newEnd-r.newStart <= maxPiece:
		d.comparePiece(r)
	default:
		for _, cut := range d.cuts(r, depth) {
			d.compare(region{r.oldStart, cut.old, r.newStart, cut.new}, depth+1)
			r.oldStart, r.newStart = cut.old, cut.new
		}
		d.compare(r, depth+1)
	}
}

func (d *differ) comparePiece(r region) {
	codes := map[string]rune{}
	encode := func(lines []string) []rune {
		runes := make([]rune, len(lines))
		for i, line := range lines {
			if codes[line] == 0 {
				codes[line] = rune(len(codes) + 1)
			}
			runes[i] = codes[line]
		}
		return runes
	}
	dmp := diffmatchpatch.New()
	dmp.DiffTimeout = 0 // with a timeout, the result depends on the machine's load
	at := point{r.oldStart, r.newStart}
	for _, diff := range dmp.DiffMainRunes(encode(d.old[r.oldStart:r.oldEnd]), encode(d.new[r.newStart:r.newEnd]), false) {
		from, n := at, utf8.RuneCountInString(diff.Text)
		if diff.Type != diffmatchpatch.DiffInsert {
			at.old += n
		}
		if diff.Type != diffmatchpatch.DiffDelete {
			at.new += n
		}
		if diff.Type != diffmatchpatch.DiffEqual {
			d.add(region{from.old, at.old, from.new, at.new})
		}
	}
}

// point is a place in both sequences.
type point struct{ old, new int }

// cuts divides a large region at lines that both sides share. Failing that it takes the middle,
// which can lengthen the patch but keeps it right.
func (d *differ) cuts(r region, depth int) []point {
	if depth < maxAnchorDepth {
		if anchors := longestRising(d.pairs(r)); len(anchors) > 0 {
			return anchors
		}
	}
	return []point{{(r.oldStart + r.oldEnd) / 2, (r.newStart + r.newEnd) / 2}}
}

// pairs matches, in turn, the occurrences of each line that both sides have equally often. Lines
// that occur once are surer, and are used alone if there are any.
func (d *differ) pairs(r region) []point {
	type tally struct {
		old, paired int
		new         []int
	}
	tallies := make(map[string]*tally, r.oldEnd-r.oldStart)
	for _, line := range d.old[r.oldStart:r.oldEnd] {
		if tallies[line] == nil {
			tallies[line] = &tally{}
		}
		tallies[line].old++
	}
	for i := r.newStart; i < r.newEnd; i++ {
		if t := tallies[d.new[i]]; t != nil {
			t.new = append(t.new, i)
		}
	}
	var unique, all []point
	for i := r.oldStart; i < r.oldEnd; i++ {
		if t := tallies[d.old[i]]; t.old == len(t.new) {
			all = append(all, point{i, t.new[t.paired]})
			if t.paired++; t.old == 1 {
				unique = append(unique, point{i, t.new[0]})
			}
		}
	}
	if len(unique) > 0 {
		return unique
	}
	return all
}

// longestRising keeps as many points as can be in order on both sides.
func longestRising(points []point) []point {
	var ends []int // for each length, the point that ends the lowest run of it
	previous := make([]int, len(points))
	for i, p := range points {
		n := sort.Search(len(ends), func(n int) bool { return points[ends[n]].new > p.new })
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	run := make([]point, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		run[n] = points[ends[n]]
		if n > 0 {
			ends[n-1] = previous[ends[n]]
		}
	}
	return run
}

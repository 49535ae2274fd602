package migrate

import (
	"slices"
	"sort"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// Positions go back to the original files in "ink": a count of the bytes that are not white space.
// Realigning an edited block moves every offset in it, but changes no ink.

func isInk(c byte) bool { return c != ' ' && c != '\t' && c != '\n' && c != '\r' }

func inkIn[T string | []byte](text T) (n int) {
	for i := range len(text) {
		if isInk(text[i]) {
			n++
		}
	}
	return n
}

// inkOffsets lists the offset of each byte of ink, and then the end.
func inkOffsets(src []byte) []int {
	offsets := make([]int, 0, inkIn(src)+1)
	for i, c := range src {
		if isInk(c) {
			offsets = append(offsets, i)
		}
	}
	return append(offsets, len(src))
}

// splice is one edit, measured in ink before and after its round.
type splice struct{ oldStart, oldEnd, newStart, newEnd int }

func splicesOf(edits []edit.Edit) []splice {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit.Edit) int { return byRange(a.Claim, b.Claim) })
	var splices []splice
	var last splice
	done := 0
	for _, e := range edits {
		kept := inkIn(e.Base[done:e.Start])
		s := splice{oldStart: last.oldEnd + kept, newStart: last.newEnd + kept}
		s.oldEnd, s.newEnd = s.oldStart+inkIn(e.Base[e.Start:e.End]), s.newStart+inkIn(e.Text)
		splices, last, done = append(splices, s), s, e.End
	}
	return splices
}

// back is the ink, before a round, from which one byte of ink comes: itself, or all that its edit replaced.
func back(round []splice, ink int) (first, last int) {
	i := sort.Search(len(round), func(i int) bool { return round[i].newStart > ink })
	if i == 0 {
		return ink, ink
	}
	s := round[i-1]
	if ink < s.newEnd {
		return s.oldStart, max(s.oldStart, s.oldEnd-1)
	}
	return ink - s.newEnd + s.oldEnd, ink - s.newEnd + s.oldEnd
}

// positionMap places what a later round found in the files as they were before the run.
type positionMap struct {
	files map[string]*file
	known map[string]*inkIndex
}

func newPositionMap(files map[string]*file) positionMap {
	return positionMap{files, map[string]*inkIndex{}}
}

type inkIndex struct {
	oldInk, newInk []int
	lines          config.Lines
}

func (o positionMap) finding(f edit.Finding) edit.Finding {
	f.Location, f.Trace = o.locate(f.Location), slices.Clone(f.Trace)
	for i := range f.Trace {
		f.Trace[i].Location = o.locate(f.Trace[i].Location)
	}
	return f
}

func (o positionMap) locate(l edit.Location) edit.Location {
	f := o.files[l.Path]
	if f == nil {
		return l
	}
	if o.known[l.Path] == nil {
		o.known[l.Path] = &inkIndex{inkOffsets(f.old), inkOffsets(f.new), config.NewLines(f.old)}
	}
	at := o.known[l.Path]
	first, _ := slices.BinarySearch(at.newInk, l.Start)
	end, _ := slices.BinarySearch(at.newInk, l.End)
	last := max(first, end-1)
	for _, round := range slices.Backward(f.rounds) {
		first, _ = back(round, first)
		_, last = back(round, last)
	}
	limit := len(at.oldInk) - 1
	l.Start, l.End = at.oldInk[min(first, limit)], min(at.oldInk[min(last, limit)]+1, len(f.old))
	l.Line, l.Column, l.Text = at.lines.Position(l.Start)
	l.EndLine, l.EndColumn, _ = at.lines.Position(l.End)
	return l
}

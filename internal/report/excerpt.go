package report

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"tf-fixkeys/internal/edit"
)

const ellipsis = "..."

// excerpt fits a location's line into some columns. It also returns the columns before the range
// and the columns that the range takes.
func excerpt(l edit.Location, room int) (code string, before, under int) {
	start, end := markedRange(l)
	// A generated file can be one line of megabytes, with many findings.
	far := room * utf8.UTFMax * 4
	shown := func(from, to int) string { return escapeCode(l.Text[from:to], "    ") }
	left := shown(max(0, start-far), start)
	marked := shown(start, min(end, start+far))
	right := shown(end, min(len(l.Text), end+far))

	after := uniseg.StringWidth(marked) + min(uniseg.StringWidth(right), room/8)
	left = keepEnd(left, max(room/4, room-after))
	before = uniseg.StringWidth(left)
	rest := keepStart(marked+right, room-before)
	return left + rest, before, max(1, min(uniseg.StringWidth(marked), uniseg.StringWidth(rest)))
}

// markedRange is the bytes of a location's first line that belong to it.
func markedRange(l edit.Location) (start, end int) {
	start, end = offsetOf(l.Text, l.Column), len(l.Text)
	if l.EndLine == l.Line && l.EndColumn > l.Column {
		end = offsetOf(l.Text, l.EndColumn)
	}
	return start, end
}

func offsetOf(line string, column int) int {
	for offset := range line {
		column--
		if column <= 0 {
			return offset
		}
	}
	return len(line)
}

func keepStart(text string, room int) string {
	if uniseg.StringWidth(text) <= room {
		return text
	}
	var kept strings.Builder
	room -= len(ellipsis)
	for chars := uniseg.NewGraphemes(text); chars.Next() && chars.Width() <= room; room -= chars.Width() {
		kept.WriteString(chars.Str())
	}
	return kept.String() + ellipsis
}

func keepEnd(text string, room int) string {
	excess := uniseg.StringWidth(text) - room
	if excess <= 0 {
		return text
	}
	cut := 0
	excess += len(ellipsis)
	for chars := uniseg.NewGraphemes(text); excess > 0 && chars.Next(); excess -= chars.Width() {
		_, cut = chars.Positions()
	}
	return ellipsis + text[cut:]
}

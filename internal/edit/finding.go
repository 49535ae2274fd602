// Package edit holds findings and fixes as plain data, and splices fixes into source.
package edit

import (
	"slices"

	"tf-fixkeys/internal/config"
)

// Severity is how soon a finding hurts.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // fails a plan as the code stands
	Warning Severity = "warning" // fails or destroys after an ordinary change
	Note    Severity = "note"    // works, and could be better
)

// Rank orders severities, the worst first.
func (s Severity) Rank() int { return slices.Index([]Severity{Error, Warning, Note}, s) }

// Location is a range in a file. Lines and columns count from 1.
type Location struct {
	Path               string // absolute
	Start, End         int    // byte offsets; -1 in a JSON file
	Line, Column       int
	EndLine, EndColumn int    // just after the range
	Text               string // the whole of Line
}

// Locate describes a span without keeping its syntax alive.
func Locate(s config.Span) Location {
	l := Location{Path: s.File.Path, Start: s.Start, End: s.End}
	l.Line, l.Column, l.Text = s.File.Position(s.Start)
	l.EndLine, l.EndColumn, _ = s.File.Position(s.End)
	if s.File.JSON() {
		l.Start, l.End = -1, -1
	}
	return l
}

// Step is one line of a trace.
type Step struct {
	Location
	Note string
}

// Finding is a fragile key, with the fix on offer.
type Finding struct {
	Rule     string
	Severity Severity
	Location
	Module  string   // the directory of the module that holds it
	Address string   // of the block or local value, within that module
	Variant string   // tells apart the findings of one rule at one place
	Message string   // what is wrong, in one line
	Notes   []string // what it breaks
	Trace   []Step
	Fix     Fix

	Selected bool     // the run took the fix, or another that settles the finding
	Applied  bool     // and wrote it
	Changes  []Change // what the fix alone does; filled only for formats that show it
}

// Change is a file before and after. Old is nil for a new file, and New for a removed one.
type Change struct {
	Path     string
	Old, New []byte
	Touchups []Touchup

	// A preview holds only an excerpt, which comes after so many lines and bytes.
	Lines, Bytes int
}

// Package report prints the result of a run: as text, as a patch, and in the formats that CI reads.
package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fatih/color"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// Run is what a run found and did.
type Run struct {
	Findings    []edit.Finding // sorted
	Errors      []config.Problem
	Changes     []edit.Change // of the whole run, sorted
	Roots       []string      // the absolute directories that need a plan
	Modules     int
	UnreadCalls int    // of remote modules that are not installed
	Since       string // the ref of --since. Modules then counts those that the change reaches
	Wrote       bool
	Taken       []edit.Class // the classes that the flags select
	Interactive bool
	Unfinished  []string    // the absolute directories that hold protection after the run
	Scripts     []string    // the absolute paths of the scripts that are there after the run
	ByHand      []edit.Task // sorted
	Finish      bool        // the run was to take the protection out

	// The command sets these for the summary.
	Check   bool           // the run is a --check
	Patch   bool           // it prints a patch
	Hidden  []edit.Finding // those of Findings that it does not print
	Failing []edit.Finding // those that make the exit code 1

	// UnseenScripts is the absolute paths of the removed scripts for which no state was in reach.
	UnseenScripts []string

	// Preview, if set, stands in for each finding's Changes, which would hold a file apiece.
	// original is false for a fix that builds on another.
	Preview func(edit.Finding) (changes []edit.Change, original bool)
}

func (r Run) preview(f edit.Finding) (changes []edit.Change, original bool) {
	if r.Preview == nil {
		return f.Changes, true
	}
	return r.Preview(f)
}

// Printer holds what every format needs.
type Printer struct {
	Dir      string // the working directory, to which printed paths are relative
	Top      string // where the paths of patches, SARIF and annotations start; "" for Dir
	Width    int    // the columns at which text wraps; 0 for 100
	Color    bool
	Terminal bool // a person reads the diff, so it is escaped even without Color
	Version  string
}

func (p Printer) relative(path string) string { return config.Relative(p.Dir, path) }

func (p Printer) top() string { return cmp.Or(p.Top, p.Dir) }

// fromTop is the printer for a format that is read away from the working directory.
func (p Printer) fromTop() Printer {
	p.Dir = p.top()
	return p
}

// position is path:line:column for a terminal, without the parts that are not known.
func (p Printer) position(path string, line, column int) string {
	at := Escape(p.relative(path))
	for _, n := range []int{line, column} {
		if n > 0 {
			at += fmt.Sprintf(":%d", n)
		}
	}
	return at
}

func (p Printer) paint(text string, attributes ...color.Attribute) string {
	if !p.Color || text == "" || len(attributes) == 0 {
		return text
	}
	c := color.New(attributes...)
	c.EnableColor()
	return c.Sprint(text)
}

// fullMessage is what is wrong and what it breaks, for formats with one field for both.
func fullMessage(f edit.Finding) string {
	return strings.Join(append([]string{f.Message}, f.Notes...), "; ")
}

// outcome says what became of a finding's fix.
func outcome(f edit.Finding) (label string, why reason.Reason) {
	settled := reason.Reason{Summary: "another fix in this run takes care of it"}
	switch {
	case f.Fix.Class == edit.None && f.Applied:
		return "fixed:", settled
	case f.Fix.Class == edit.None && f.Selected:
		return "no fix needed:", settled
	case f.Fix.Class == edit.None:
		return "no fix:", f.Fix.Reason
	case f.Applied:
		return fmt.Sprintf("fixed (%s):", f.Fix.Class), f.Fix.Reason
	}
	return fmt.Sprintf("fix (%s):", f.Fix.Class), f.Fix.Reason
}

// byNumber picks the form of a word that agrees with a count.
func byNumber(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// joinWords writes "a", "a and b" or "a, b and c".
func joinWords(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// outcomeLines is the outcome for formats that keep line ends, and wrap by themselves.
func outcomeLines(f edit.Finding) []string {
	label, why := outcome(f)
	lines := []string{label + " " + why.Summary}
	for _, detail := range why.Details {
		lines = append(lines, "- "+detail)
	}
	if why.Next != "" {
		lines = append(lines, "help: "+why.Next)
	}
	return lines
}

// counted puts a number before a regular noun.
func counted(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, byNumber(n, noun, noun+"s"))
}

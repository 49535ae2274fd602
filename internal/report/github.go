package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"tf-fixkeys/internal/edit"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	commandName     = map[edit.Severity]string{edit.Error: "error", edit.Warning: "warning", edit.Note: "notice"}
)

// GitHub prints workflow commands, which GitHub Actions shows as annotations.
func (p Printer) GitHub(w io.Writer, r Run) error {
	p = p.fromTop()
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		lines := append([]string{f.Message}, f.Notes...)
		for _, step := range f.Trace {
			lines = append(lines, p.position(step.Path, step.Line, 0)+": "+step.Note)
		}
		lines = slices.Concat(lines, outcomeLines(f), p.blocksToAdd(f.Fix))
		p.command(out, f.Severity, f.Location, "tf-fixkeys "+f.Rule, strings.Join(lines, "\n"))
	}
	for _, problem := range r.Errors {
		p.command(out, edit.Error, edit.Location{Path: problem.Path, Line: problem.Line}, "tf-fixkeys", problem.Message)
	}
	return out.Flush()
}

func (p Printer) command(w io.Writer, severity edit.Severity, at edit.Location, title, message string) {
	var properties string
	if at.Path != "" {
		properties += "file=" + commandProperty.Replace(p.relative(at.Path)) + ","
	}
	if at.Line > 0 {
		properties += fmt.Sprintf("line=%d,endLine=%d,", at.Line, max(at.Line, at.EndLine))
	}
	if at.Column > 0 && at.EndLine == at.Line { // GitHub takes columns only within one line
		properties += fmt.Sprintf("col=%d,endColumn=%d,", at.Column, max(at.Column, at.EndColumn))
	}
	properties += "title=" + commandProperty.Replace(title)
	fmt.Fprintln(w, Escape("::"+commandName[severity]+" "+properties+"::"+commandData.Replace(message)))
}

package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"tf-fixkeys/internal/edit"
)

// Concise prints one line for each finding and each error, in the form that editors know from compilers:
//
//	main.tf:2:14: warning: the instance keys of aws_iam_policy.this hold a hash [hash-key]
func (p Printer) Concise(w io.Writer, r Run) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		message := Escape(f.Message)
		if f.Applied {
			message += " (fixed)"
		}
		severity := p.paint(string(f.Severity)+":", severityColor[f.Severity])
		fmt.Fprintf(out, "%s: %s %s [%s]\n", p.position(f.Path, max(f.Line, 1), max(f.Column, 1)), severity, message, f.Rule)
	}
	for _, problem := range r.Errors {
		at := "tf-fixkeys"
		if problem.Path != "" {
			at = p.position(problem.Path, max(problem.Line, 1), 1)
		}
		var lines []string
		for line := range strings.Lines(problem.Message) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, line)
			}
		}
		fmt.Fprintf(out, "%s: %s %s\n", at, p.paint("error:", severityColor[edit.Error]), Escape(strings.Join(lines, "; ")))
	}
	return out.Flush()
}

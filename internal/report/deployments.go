package report

import (
	"fmt"
	"strings"

	"tf-fixkeys/internal/edit"
)

// deployments prints how each deployment stands, and the settings that would cover the rest.
func (p *page) deployments(fix edit.Fix) {
	indent, widest := p.margin+"     ", 0
	for _, d := range fix.Deployments {
		widest = max(widest, len(d.Status))
	}
	for i, d := range fix.Deployments[:min(len(fix.Deployments), maxRows)] {
		if i == 0 {
			p.remark("deployments:", "")
		}
		lead := fmt.Sprintf("%s%-*s  ", indent, widest, d.Status)
		p.paragraph(lead, len(lead), strings.Repeat(" ", len(lead)), Escape(strings.TrimSuffix(d.Name+": "+d.Why, ": ")))
	}
	if more := len(fix.Deployments) - maxRows; more > 0 {
		p.line(indent, fmt.Sprintf("and %d more; --format json lists every deployment", more))
	}
	if fix.Settings != "" {
		p.remark("settings:", "put these in .tf-fixkeys.hcl at the top of the repository, fill in each ..., and delete a block that is no environment")
		for line := range strings.Lines(fix.Settings) {
			p.line(strings.TrimRight(indent+Escape(strings.TrimSuffix(line, "\n")), " "))
		}
	}
}

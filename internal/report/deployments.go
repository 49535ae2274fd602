package report

import (
	"fmt"
	"strings"

	"tf-fixkeys/internal/edit"
)

// deployments prints how each deployment stands. One that calls a module many times has one row.
func (p *page) deployments(all []edit.Deployment) {
	if len(all) == 0 {
		return
	}
	p.remark("deployments:", "")
	rows := groupBy(all, func(d edit.Deployment) edit.Deployment { return d })
	indent, widest := p.margin+"     ", 0
	for _, d := range all {
		widest = max(widest, len(d.Status))
	}
	for _, row := range rows[:min(len(rows), maxRows)] {
		d := row[0]
		lead := fmt.Sprintf("%s%-*s  ", indent, widest, d.Status)
		p.paragraph(lead, len(lead), strings.Repeat(" ", len(lead)), Escape(strings.TrimSuffix(d.Name+": "+d.Why, ": ")))
	}
	if more := len(rows) - maxRows; more > 0 {
		p.item(fmt.Sprintf("and %d more: --format json lists them all", more))
	}
}

// settings prints the blocks that would lift a refusal. Code is not wrapped, so that it can be copied.
func (p *page) settings(blocks string) {
	if blocks == "" {
		return
	}
	p.remark("settings:", "add these blocks to .tf-fixkeys.hcl at the top of the repository. Fill in each \"...\", and delete any block that is not a real environment")
	p.code(strings.Split(strings.TrimSuffix(blocks, "\n"), "\n"))
}

func (p *page) code(lines []string) {
	for _, line := range lines {
		p.line(strings.TrimRight(p.margin+"     "+Escape(line), " "))
	}
}

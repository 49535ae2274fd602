package report

import (
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

var severityColor = map[edit.Severity]color.Attribute{edit.Error: color.FgRed, edit.Warning: color.FgYellow, edit.Note: color.FgCyan}

// Text prints the findings and the errors for a person, and says once what several of them share.
func (p Printer) Text(w io.Writer, r Run) error {
	page, said := p.newPage(), firstSaid{}
	for _, group := range p.fold(r.Findings) {
		page.finding(*group.first)
		page.advice(*group.first, said)
		page.repeats(group)
		page.line("")
	}
	for _, alike := range groupBy(r.Errors, func(problem config.Problem) string { return problem.Message }) {
		page.problems(alike)
		page.line("")
	}
	return page.writeTo(w)
}

// Finding prints one finding in full, for the prompt.
func (p Printer) Finding(w io.Writer, f edit.Finding) error {
	page := p.newPage()
	page.finding(f)
	page.advice(f, firstSaid{})
	return page.writeTo(w)
}

// finding prints what is wrong, and the one line on its fix.
func (p *page) finding(f edit.Finding) {
	p.margin = strings.Repeat(" ", 1+len(strconv.Itoa(f.Line)))
	p.heading(f.Severity, string(f.Severity)+"["+f.Rule+"]:", f.Message)
	p.line(p.margin, p.frame("-->"), " ", p.position(f.Path, f.Line, f.Column))
	p.source(f)
	for _, note := range f.Notes {
		p.remark("", note)
	}
	label, why := outcome(f)
	p.trace(f.Trace, why)
	p.remark(label, why.Summary)
}

// trace names the directory of its steps once, if that is so long that it would crowd out their notes.
func (p *page) trace(steps []edit.Step, why reason.Reason) {
	if len(steps) == 0 {
		return
	}
	dir := filepath.Dir(steps[0].Path)
	for _, step := range steps {
		for !config.Under(step.Path, dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
	paths := p.Printer
	if name := p.relative(dir); len(name) > p.Width/4 {
		p.remark("trace:", "in "+name+"/")
		paths.Dir = dir
	} else {
		p.remark("trace:", "")
	}
	for _, step := range steps {
		note := strings.TrimSuffix(step.Note, "; "+why.Summary) // which is printed next
		p.item(paths.position(step.Path, step.Line, 0) + ": " + Escape(note))
	}
}

// firstSaid has the position of the finding under which each part of some advice was printed.
type firstSaid map[string]string

// minSharedLines is the length from which advice is not printed twice. Anything shorter is quicker
// to read again than to look up.
const minSharedLines = 3

// advice prints the rest of a finding. A long part that an earlier finding has too becomes a pointer to it.
func (p *page) advice(f edit.Finding, said firstSaid) {
	_, why := outcome(f)
	detailsLabel := "details:"
	if why.Next != "" {
		detailsLabel = "help:"
	}
	for _, part := range []struct {
		label string
		print func(*page)
	}{
		{detailsLabel, func(p *page) { p.details(why) }},
		{"deployments:", func(p *page) { p.deployments(f.Fix.Deployments) }},
		{"settings:", func(p *page) { p.settings(f.Fix.Settings) }},
		{"moves:", func(p *page) { p.moves(f.Fix) }},
	} {
		draft := page{Printer: p.Printer} // with no margin, which differs between findings
		part.print(&draft)
		text := draft.out.String()
		if at, ok := said[text]; ok {
			p.remark(part.label, "as above, for "+at)
			continue
		}
		part.print(p)
		if strings.Count(text, "\n") >= minSharedLines {
			said[text] = p.position(f.Path, f.Line, 0)
		}
	}
}

func (p *page) details(why reason.Reason) {
	indent := p.margin + "   "
	for _, detail := range why.Details {
		p.paragraph(indent+"- ", len(indent)+2, indent+"  ", Escape(detail))
	}
	if why.Next != "" {
		p.remark("help:", why.Next)
	}
}

// problems prints errors that have one message.
func (p *page) problems(alike []config.Problem) {
	p.margin = "  "
	message, details, _ := strings.Cut(alike[0].Message, "\n")
	p.heading(edit.Error, "error:", message)
	var places []edit.Location
	for _, problem := range alike {
		if problem.Path != "" {
			places = append(places, edit.Location{Path: problem.Path, Line: problem.Line})
		}
	}
	if len(places) > 0 {
		p.line(p.margin, p.frame("-->"), " ", p.position(places[0].Path, places[0].Line, 0))
	}
	for detail := range strings.Lines(details) {
		if detail = strings.TrimRight(detail, "\r\n"); detail != "" {
			p.remark("", detail)
		}
	}
	if len(places) > 1 {
		p.remark("the same in "+counted(len(places)-1, "more place")+":", "")
		p.places(places[1:])
	}
}

func (p *page) heading(severity edit.Severity, label, message string) {
	lead := p.paint(label, severityColor[severity], color.Bold) + " "
	for _, line := range p.wrap(Escape(message), len(label)+1, 2) {
		p.line(strings.TrimRight(lead+p.paint(line, color.Bold), " "))
		lead = "  "
	}
}

func (p *page) source(f edit.Finding) {
	if f.Text == "" {
		return
	}
	code, before, under := excerpt(f.Location, p.Width-len(p.margin)-3)
	bar := p.frame("|")
	p.line(p.margin, " ", bar)
	p.line(" ", p.frame(strconv.Itoa(f.Line)), " ", bar, " ", code)
	carets := p.paint(strings.Repeat("^", under), severityColor[f.Severity], color.Bold)
	p.line(p.margin, " ", bar, " ", strings.Repeat(" ", before), carets)
}

package report

import (
	"io"
	"strconv"
	"strings"

	"github.com/fatih/color"
	"github.com/rivo/uniseg"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

const (
	promptWidth = 80
	logWidth    = 160
)

var severityColor = map[edit.Severity]color.Attribute{edit.Error: color.FgRed, edit.Warning: color.FgYellow, edit.Note: color.FgCyan}

// Text prints the findings and the errors. No message is wrapped, so that logs can be searched.
func (p Printer) Text(w io.Writer, r Run) error {
	page := page{Printer: p, width: logWidth}
	for _, f := range r.Findings {
		page.finding(f)
		page.line("")
	}
	for _, problem := range r.Errors {
		page.problem(problem)
		page.line("")
	}
	_, err := io.WriteString(w, page.out.String())
	return err
}

// Finding prints one finding for the prompt, wrapped at 80 columns.
func (p Printer) Finding(w io.Writer, f edit.Finding) error {
	page := page{Printer: p, width: promptWidth, wraps: true}
	page.finding(f)
	_, err := io.WriteString(w, page.out.String())
	return err
}

// page is text being laid out.
type page struct {
	Printer
	out    strings.Builder
	width  int
	wraps  bool
	margin string // as wide as the current line number and the space before it
}

func (p *page) line(parts ...string) {
	for _, part := range parts {
		p.out.WriteString(part)
	}
	p.out.WriteByte('\n')
}

func (p *page) frame(text string) string { return p.paint(text, color.FgBlue, color.Bold) }

func (p *page) finding(f edit.Finding) {
	p.margin = strings.Repeat(" ", 1+len(strconv.Itoa(f.Line)))
	p.heading(f.Severity, string(f.Severity)+"["+f.Rule+"]:", f.Message)
	p.line(p.margin, p.frame("-->"), " ", p.position(f.Path, f.Line, f.Column))
	p.source(f)
	for _, note := range f.Notes {
		p.remark("", note)
	}
	p.trace(f.Trace)
	p.remark(outcome(f))
	p.deployments(f.Fix)
	if f.Fix.MovedBlocks != nil {
		p.movedBlocks(f.Fix)
	} else {
		p.migrations(f.Fix.Migrations)
	}
}

func (p *page) problem(problem config.Problem) {
	p.margin = "  "
	message, details, _ := strings.Cut(problem.Message, "\n")
	p.heading(edit.Error, "error:", message)
	if problem.Path != "" {
		p.line(p.margin, p.frame("-->"), " ", p.position(problem.Path, problem.Line, 0))
	}
	for detail := range strings.Lines(details) {
		if detail = strings.TrimRight(detail, "\r\n"); detail != "" {
			p.remark("", detail)
		}
	}
}

func (p *page) heading(severity edit.Severity, label, message string) {
	lead := p.paint(label, severityColor[severity], color.Bold) + " "
	for _, line := range p.wrap(Escape(message), len(label)+1, 2) {
		p.line(lead, p.paint(line, color.Bold))
		lead = "  "
	}
}

func (p *page) source(f edit.Finding) {
	if f.Text == "" {
		return
	}
	code, before, under := excerpt(f.Location, p.width-len(p.margin)-3)
	bar := p.frame("|")
	p.line(p.margin, " ", bar)
	p.line(" ", p.frame(strconv.Itoa(f.Line)), " ", bar, " ", code)
	carets := p.paint(strings.Repeat("^", under), severityColor[f.Severity], color.Bold)
	p.line(p.margin, " ", bar, " ", strings.Repeat(" ", before), carets)
}

// remark prints "= label text".
func (p *page) remark(label, text string) {
	indent := p.margin + "   "
	lead, taken := p.margin+" "+p.frame("=")+" ", len(indent)
	if label != "" {
		lead, taken = lead+p.paint(label, color.Bold)+" ", taken+len(label)+1
	}
	p.paragraph(lead, taken, indent, Escape(text))
}

// paragraph prints escaped text after a lead that takes some columns, and then under an indent.
func (p *page) paragraph(lead string, taken int, indent, text string) {
	for _, line := range p.wrap(text, taken, len(indent)) {
		p.line(strings.TrimRight(lead+line, " "))
		lead = indent
	}
}

func (p *page) trace(steps []edit.Step) {
	if len(steps) > 0 {
		p.remark("trace:", "")
	}
	indent := p.margin + "     "
	for _, step := range steps {
		p.paragraph(indent, len(indent), indent+"  ", p.position(step.Path, step.Line, 0)+": "+Escape(step.Note))
	}
}

// wrap breaks text at spaces, given the columns already taken on the first line and on the others.
// An address or a path that is too long for a line stays whole.
func (p *page) wrap(text string, first, others int) []string {
	if !p.wraps {
		return []string{text}
	}
	var lines, words []string
	column := first
	for word := range strings.SplitSeq(text, " ") {
		width := uniseg.StringWidth(word)
		if column+width > p.width && column > others {
			lines, words, column = append(lines, strings.Join(words, " ")), nil, others
		}
		words, column = append(words, word), column+width+1
	}
	return append(lines, strings.Join(words, " "))
}

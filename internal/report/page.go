package report

import (
	"cmp"
	"io"
	"strings"

	"github.com/fatih/color"
	"github.com/rivo/uniseg"
)

const (
	defaultWidth = 100
	minWidth     = 40
)

// page is text being laid out.
type page struct {
	Printer
	out    strings.Builder
	margin string // as wide as the current line number and the space before it
}

func (p Printer) newPage() *page {
	p.Width = max(cmp.Or(p.Width, defaultWidth), minWidth)
	return &page{Printer: p}
}

// Say prints a message that is no finding. Its further lines are indented more than its first.
func (p Printer) Say(w io.Writer, message string) error {
	page := p.newPage()
	text := strings.TrimLeft(message, " ")
	indent := message[:len(message)-len(text)]
	page.paragraph(indent, len(indent), indent+"  ", Escape(text))
	return page.writeTo(w)
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.out.String())
	return err
}

func (p *page) line(parts ...string) {
	for _, part := range parts {
		p.out.WriteString(part)
	}
	p.out.WriteByte('\n')
}

// sentence prints escaped text from the left edge.
func (p *page) sentence(text string, style ...color.Attribute) {
	lead := ""
	for _, line := range p.wrap(text, 0, 2) {
		p.line(lead, p.paint(line, style...))
		lead = "  "
	}
}

// remark prints "= label text" under a finding's source.
func (p *page) remark(label, text string) {
	indent := p.margin + "   "
	lead, taken := p.margin+" "+p.frame("=")+" ", len(indent)
	if label != "" {
		lead, taken = lead+p.paint(label, color.Bold)+" ", taken+len(label)+1
	}
	p.paragraph(lead, taken, indent, Escape(text))
}

// item prints escaped text as one entry of a list under a remark.
func (p *page) item(text string) {
	indent := p.margin + "     "
	p.paragraph(indent, len(indent), indent+"  ", text)
}

// paragraph prints escaped text after a lead that takes some columns, and then under an indent.
func (p *page) paragraph(lead string, taken int, indent, text string) {
	for _, line := range p.wrap(text, taken, len(indent)) {
		p.line(strings.TrimRight(lead+line, " "))
		lead = indent
	}
}

func (p *page) frame(text string) string { return p.paint(text, color.FgBlue, color.Bold) }

// wrap breaks text at spaces, given the columns already taken on the first line and on the others.
// An address or a path that is too long for a line stays whole.
func (p *page) wrap(text string, first, others int) []string {
	var lines, line []string
	column := first
	for _, phrase := range phrases(text, p.Width-others) {
		width := uniseg.StringWidth(phrase)
		if column+width > p.Width && column > others {
			lines, line, column = append(lines, strings.Join(line, " ")), nil, others
		}
		line, column = append(line, phrase), column+width+1
	}
	return append(lines, strings.Join(line, " "))
}

// phrases splits text into words. Code in quotes, such as `a ? b : c` or 'x=a + b', stays together
// if it fits a line, so that it can be copied.
func phrases(text string, room int) (all []string) {
	for words := strings.Split(text, " "); len(words) > 0; {
		n := quotedWords(words, room)
		all, words = append(all, strings.Join(words[:n], " ")), words[n:]
	}
	return all
}

// quotedWords counts the words up to the end of a quotation that the first opens, or is 1.
func quotedWords(words []string, room int) int {
	if words[0] == "" || !strings.ContainsAny(words[0][:1], "`'\"") {
		return 1
	}
	quote, quotes, width := words[0][:1], 0, -1
	for i, word := range words {
		quotes, width = quotes+strings.Count(word, quote), width+1+uniseg.StringWidth(word)
		if width > room {
			break
		}
		if quotes%2 == 0 {
			return i + 1
		}
	}
	return 1
}

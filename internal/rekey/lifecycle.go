package rekey

import (
	"bytes"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/protect"
	"tf-fixkeys/internal/reason"
)

// editLifecycle gives a member its trigger and its protection at once, since a block may have only
// one lifecycle block.
func editLifecycle(fix *edit.Fix, m member, protected bool) *reason.Reason {
	lifecycle := m.block.Nested("lifecycle")
	var lines []string
	if existing := lifecycle.Attr("replace_triggered_by"); m.replacedBy != "" && existing == nil {
		lines = append(lines, "replace_triggered_by = ["+m.replacedBy+"]")
	} else if m.replacedBy != "" {
		if refusal := addToList(fix, existing, m.replacedBy); refusal != nil {
			return refusal
		}
	}
	if existing := lifecycle.Attr("prevent_destroy"); protected && existing == nil {
		host := m.block
		if lifecycle != nil {
			host = lifecycle
		}
		line := protect.Line(len(lines) == 0 && !closesOnOwnLine(host))
		if lifecycle != nil || len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, line)
	} else if protected {
		if refusal := switchOn(fix, existing); refusal != nil {
			return refusal
		}
	}
	switch {
	case len(lines) == 0:
	case lifecycle != nil:
		AddLines(fix, lifecycle, lines...)
	default:
		AddLines(fix, m.block, inLifecycle(lines)...)
	}
	return nil
}

func inLifecycle(lines []string) []string {
	block := []string{"", "lifecycle {"}
	for _, line := range lines {
		if line != "" {
			line = "\t" + line
		}
		block = append(block, line)
	}
	return append(block, "}")
}

// switchOn makes the user's own prevent_destroy true, if it is not.
func switchOn(fix *edit.Fix, existing *config.Attr) *reason.Reason {
	switch value := existing.Root(); value.Text() {
	case "true":
	case "false":
		fix.Replace(value.Span(), protect.InPlaceOfFalse(value.Span()))
	default:
		return cannotProtect("prevent_destroy at %s is computed, not a literal true or false", reason.At(value))
	}
	return nil
}

func addToList(fix *edit.Fix, a *config.Attr, element string) *reason.Reason {
	list := a.Root()
	if !list.IsTuple() {
		return reason.New(reason.BrokenConfiguration, "%s at %s is not a list", a.Name, reason.At(list)).Then("write it as a list in [ ], then run tf-fixkeys again")
	}
	if len(list.Kids) == 0 {
		fix.After(list.Span().Between(list.Span().Start, list.Span().Start+1), element)
		return nil
	}
	first, separator := list.Kids[0].Span(), ", "
	if first.LineStart() > list.Span().Start {
		separator = ",\n" + hclgen.Indent(first)
	}
	fix.Before(first, element+separator)
	return nil
}

func closesOnOwnLine(b *config.Block) bool {
	span := b.Span()
	closing := span.Between(span.End-1, span.End-1)
	return len(bytes.TrimSpace(span.File.Src[closing.LineStart():closing.Start])) == 0
}

// AddLines writes at the end of a block, indented as its content is. A tab stands for one level.
func AddLines(fix *edit.Fix, b *config.Block, lines ...string) {
	span, outer := b.Span(), hclgen.Indent(b.Span())
	closing := span.Between(span.End-1, span.End-1)
	unit := "  "
	if len(b.Attrs) > 0 && b.Attrs[0].Span().LineStart() > span.Start {
		if inner := strings.TrimPrefix(hclgen.Indent(b.Attrs[0].Span()), outer); inner != "" {
			unit = inner
		}
	}
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(outer + unit + strings.ReplaceAll(line, "\t", unit))
		}
		text.WriteString("\n")
	}
	if start := closing.LineStart(); closesOnOwnLine(b) {
		fix.Before(span.Between(start, start), text.String())
		return
	}
	// A block on one line may hold only one argument.
	if len(b.Attrs) > 0 && b.Attrs[0].Span().LineStart() <= span.Start {
		gap := span.Between(b.Header().End, b.Attrs[0].Span().Start)
		fix.Replace(gap, "\n"+outer+unit+strings.TrimLeft(gap.Text(), " \t"))
	}
	fix.Before(closing, "\n"+text.String()+outer)
}

package protect

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// Remove gives the edits that take the protection out of a module, and the blocks that it protects.
func Remove(m *config.Module) (edits []edit.Edit, protected []*config.Block) {
	fix := &edit.Fix{Class: edit.Safe}
	for _, b := range m.OfType("resource") {
		if b.File.JSON() {
			continue
		}
		if removeGuard(fix, b) {
			protected = append(protected, guardedBy(b)...)
		} else if removeArgument(fix, b) {
			protected = append(protected, b)
		}
	}
	return fix.Edits, protected
}

// removeGuard keeps any comment that the user has put above the guard's own.
func removeGuard(fix *edit.Fix, b *config.Block) bool {
	span, src := b.Span(), b.File.Src
	above, own := src[:span.Start], guardNote
	if bytes.HasSuffix(above, []byte("\r\n")) {
		own = strings.ReplaceAll(own, "\n", "\r\n")
	}
	lifecycle := b.Nested("lifecycle")
	isAsWritten := len(b.Attrs) == 1 && b.Attr("for_each") != nil && len(b.Blocks) == 1 && lifecycle != nil && len(lifecycle.Attrs)+len(lifecycle.Blocks) == 1
	if !isAsWritten || len(b.Module.References(b.Address())) > 0 || !bytes.HasSuffix(above, []byte(own)) {
		return false
	}
	end := span.End
	for range 2 { // the end of its line, and the blank line under it
		if next := lineEnd(src, end); isBlank(src[end:next]) {
			end = next
		}
	}
	fix.Edits = append(fix.Edits, edit.Delete(b.File.Path, src, span.Start-len(own), end))
	return true
}

// guardedBy is the call that a guard names, or every call if that one has been renamed.
func guardedBy(guard *config.Block) []*config.Block {
	calls := guard.Module.OfType("module")
	i := slices.IndexFunc(calls, func(call *config.Block) bool {
		return strings.Contains(guard.Span().Text(), fmt.Sprintf(guardMessage, call.Address()))
	})
	if i < 0 {
		return calls
	}
	return calls[i : i+1]
}

var (
	addedComment = regexp.MustCompile(`^[ \t]*# ` + regexp.QuoteMeta(note) + `(` + regexp.QuoteMeta(wasOneLine) + `)?\s*$`)
	falseComment = regexp.MustCompile(`^[ \t]*(# ` + regexp.QuoteMeta(note+wasFalse) + `|/\* ` + regexp.QuoteMeta(note+wasFalse) + ` \*/)`)
)

// removeArgument takes back a prevent_destroy that has our comment. Any other is the user's.
func removeArgument(fix *edit.Fix, b *config.Block) bool {
	argument := b.Nested("lifecycle").Attr("prevent_destroy")
	if argument == nil || argument.Span().File != b.File {
		return false
	}
	value, src := argument.Root().Span(), b.File.Src
	rest := src[value.End:lineEnd(src, value.End)]
	if comment := falseComment.Find(rest); comment != nil {
		fix.Replace(value.Between(value.Start, value.End+len(comment)), "false")
		return true
	}
	line, alone := wholeLines(argument.Span().Between(argument.Span().Start, value.End+len(bytes.TrimRight(rest, "\r\n"))))
	if !alone || !addedComment.Match(rest) {
		return false
	}
	host, added := argument.Block, withBlankLineAbove(line)
	if block, alone := wholeLines(host.Span()); alone && added == line && holdsOnly(host, line) {
		host, added = b, withBlankLineAbove(block)
	} else if added == line {
		fix.Replace(line, "") // we made the block, and more has been put in it since
		return true
	}
	if !bytes.Contains(rest, []byte(wasOneLine)) || !joinLines(fix, host, added) {
		fix.Replace(added, "")
	}
	return true
}

// joinLines puts a block back on one line without what was added, if that leaves one argument at most.
func joinLines(fix *edit.Fix, b *config.Block, added config.Span) bool {
	if holdsOnly(b, added) {
		fix.Replace(body(b), "")
		return true
	}
	if len(b.Attrs) == 0 || !holdsOnly(b, b.Attrs[0].Span(), added) {
		return false
	}
	inside, kept := body(b), b.Attrs[0].Span()
	fix.Replace(inside.Between(inside.Start, kept.Start), " ")
	fix.Replace(inside.Between(kept.End, inside.End), " ")
	return true
}

// body covers what lies between a block's braces.
func body(b *config.Block) config.Span { return b.Span().Between(b.Header().End, b.Span().End-1) }

// holdsOnly reports whether a block is some parts, in that order, and white space.
func holdsOnly(b *config.Block, parts ...config.Span) bool {
	inside := body(b)
	at := inside.Start
	for _, part := range parts {
		if part.File != inside.File || part.Start < at || !isBlank(inside.File.Src[at:part.Start]) {
			return false
		}
		at = part.End
	}
	return isBlank(inside.File.Src[at:inside.End])
}

// wholeLines widens a span to its lines, and reports whether they hold nothing else.
func wholeLines(s config.Span) (lines config.Span, alone bool) {
	src := s.File.Src
	lines = s.Between(s.LineStart(), lineEnd(src, s.End))
	return lines, isBlank(src[lines.Start:s.Start]) && isBlank(src[s.End:lines.End])
}

func withBlankLineAbove(lines config.Span) config.Span {
	above := lines.Between(lines.Start-1, lines.Start).LineStart()
	if isBlank(lines.File.Src[above:lines.Start]) {
		return lines.Between(above, lines.End)
	}
	return lines
}

// lineEnd is the offset after the line end that follows an offset.
func lineEnd(src []byte, at int) int {
	if i := bytes.IndexByte(src[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(src)
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

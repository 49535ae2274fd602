package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatih/color"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

const contextLines = 3

var signColor = map[string]color.Attribute{"-": color.FgRed, "+": color.FgGreen}

// Diff prints changes as a unified diff. Without Color and Terminal it is exact to the byte, and git apply
// takes it in the working directory, or in Top if it has a file outside the working directory.
//
// In the working directory, git apply must then fail: a key edit without its moves would plan to destroy.
// There it reads the path of a "diff --git" line from Top, but skips a file outside the directory in
// silence. So only a file inside gets that line. Git looks for any other file under the working
// directory, and fails when it finds none.
func (p Printer) Diff(w io.Writer, changes []edit.Change) error {
	p.Top = p.patchStart(changes)
	patch := patch{p.fromTop(), bufio.NewWriter(w)}
	isAtTop := p.top() == p.Dir
	isInside := func(c edit.Change) bool { return isAtTop || config.Under(c.Path, p.Dir) }
	failsHere := func(c edit.Change) bool { return !isInside(c) && c.Old != nil && !p.hasNamesake(c.Path) }
	needsFailure := !isAtTop && !p.Color && !p.Terminal && config.Under(p.Dir, p.top()) && !slices.ContainsFunc(changes, failsHere)
	for _, change := range changes {
		if needsFailure && change.Old == nil && !isInside(change) {
			// Git would create it under the working directory. It fails if it must add to a file that it has skipped.
			firstLine := change.New[:bytes.IndexByte(change.New, '\n')+1]
			patch.file(edit.Change{Path: change.Path, New: firstLine}, true)
			change.Old, needsFailure = firstLine, false
		}
		patch.file(change, !isAtTop && isInside(change))
	}
	return patch.out.Flush()
}

// patchStart is the directory at which the paths of a patch start. Git takes no path with "..".
func (p Printer) patchStart(changes []edit.Change) string {
	if p.top() == p.Dir || slices.ContainsFunc(changes, func(c edit.Change) bool { return !config.Under(c.Path, p.Dir) }) {
		return p.top()
	}
	return p.Dir
}

// hasNamesake reports whether a file's path from Top also names a file from the working directory.
func (p Printer) hasNamesake(path string) bool {
	_, err := os.Lstat(filepath.Join(p.Dir, p.fromTop().relative(path)))
	return err == nil
}

type patch struct {
	Printer
	out *bufio.Writer
}

func (p patch) file(change edit.Change, withGitHeader bool) {
	c := compareFile(change)
	if len(c.regions) == 0 {
		return
	}
	if withGitHeader {
		p.gitHeader(change)
	}
	from := p.fileName("a/", change.Path)
	if change.Old == nil {
		from = "/dev/null"
	}
	to := p.fileName("b/", change.Path)
	if change.New == nil {
		to = "/dev/null"
	}
	fmt.Fprintln(p.out, p.paint("--- "+from, color.Bold))
	fmt.Fprintln(p.out, p.paint("+++ "+to, color.Bold))
	for rest := c.regions; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].oldStart-rest[n-1].oldEnd <= 2*contextLines {
			n++
		}
		p.hunk(c, rest[:n])
		rest = rest[n:]
	}
}

func (p patch) gitHeader(change edit.Change) {
	name := func(side string) string { return strings.TrimSuffix(p.fileName(side, change.Path), "\t") }
	fmt.Fprintln(p.out, p.paint("diff --git "+name("a/")+" "+name("b/"), color.Bold))
	switch {
	case change.Old == nil:
		fmt.Fprintln(p.out, p.paint("new file mode 100644", color.Bold))
	case change.New == nil:
		fmt.Fprintln(p.out, p.paint("deleted file mode 100644", color.Bold))
	}
}

// fileName quotes a name as git does, or ends it with a tab to show that its spaces belong to it.
func (p patch) fileName(side, path string) string {
	name := side + p.relative(path)
	switch {
	case Escape(name) != name || strings.ContainsAny(name, `"\`):
		return quoteName(name)
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}

func quoteName(name string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case c < ' ' || c > '~':
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

func (p patch) hunk(c comparison, regions []region) {
	first, last := regions[0], regions[len(regions)-1]
	above, below := min(contextLines, first.oldStart), min(contextLines, len(c.old)-last.oldEnd)
	header := fmt.Sprintf("@@ -%s +%s @@",
		lineRange(c.skipped+first.oldStart-above, c.skipped+last.oldEnd+below),
		lineRange(c.skipped+first.newStart-above, c.skipped+last.newEnd+below))
	fmt.Fprintln(p.out, p.paint(header, color.FgCyan))
	at := first.oldStart - above
	for _, r := range regions {
		p.lines(" ", c.old[at:r.oldStart], nil)
		removed, added := c.old[r.oldStart:r.oldEnd], c.new[r.newStart:r.newEnd]
		var oldMarks, newMarks []bool
		if p.Color && len(removed) > 0 && len(added) > 0 {
			oldMarks, newMarks = changedWords(removed, added)
		}
		p.lines("-", removed, oldMarks)
		p.lines("+", added, newMarks)
		at = r.oldEnd
	}
	p.lines(" ", c.old[at:at+below], nil)
}

// lineRange numbers an empty range by the line before it.
func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// lines prints lines under a sign. marks is empty, or says for each of their bytes whether to highlight it.
func (p patch) lines(sign string, lines []string, marks []bool) {
	for _, line := range lines {
		text, ended := strings.CutSuffix(line, "\n")
		if p.Color || p.Terminal {
			fmt.Fprintln(p.out, p.legible(sign, strings.TrimSuffix(text, "\r"), marks))
		} else {
			fmt.Fprintln(p.out, sign+text)
		}
		if !ended {
			fmt.Fprintln(p.out, `\ No newline at end of file`)
		}
		marks = marks[min(len(line), len(marks)):]
	}
}

func (p patch) legible(sign, text string, marks []bool) string {
	hue, changed := signColor[sign]
	if !changed {
		return sign + escapeCode(text, "\t")
	}
	if len(marks) == 0 {
		return p.paint(sign+escapeCode(text, "\t"), hue)
	}
	var out strings.Builder
	out.WriteString(p.paint(sign, hue))
	for start, end := 0, 0; start < len(text); start = end {
		for end < len(text) && marks[end] == marks[start] {
			end++
		}
		style := []color.Attribute{hue}
		if marks[start] {
			style = append(style, color.ReverseVideo)
		}
		out.WriteString(p.paint(escapeCode(text[start:end], "\t"), style...))
	}
	return out.String()
}

package cmd

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/term"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/git"
	"tf-fixkeys/internal/migrate"
	"tf-fixkeys/internal/report"
)

// print sends text and the summary to stderr, and a patch or another format to stdout.
func (f *flags) print(result report.Run, opts migrate.Options, s streams) error {
	result.Check, result.Patch = f.check, f.dryRun && f.format == "text"
	shown := result
	shown.Findings = nil
	for _, finding := range result.Findings {
		switch {
		case f.interactive && f.format == "text" && finding.Fix.Class != edit.None: // the prompt has offered it
		case f.shows(finding, opts.Keys):
			shown.Findings = append(shown.Findings, finding)
		default:
			result.Hidden = append(result.Hidden, finding)
		}
		if f.fails(finding) {
			result.Failing = append(result.Failing, finding)
		}
	}
	out, log := f.printer(opts.Dir, s.out), f.printer(opts.Dir, s.err)
	out.Top = topOf(opts)
	log.Top = out.Top

	var logErr, err error
	switch f.format {
	case "text":
		logErr = log.Text(s.err, shown)
	case "concise": // it has the errors, and an editor that reads both streams would list them twice
	default:
		logErr = log.Text(s.err, report.Run{Errors: result.Errors})
	}
	switch {
	case f.format == "concise":
		err = out.Concise(s.out, shown)
	case f.format == "json":
		err = out.JSON(s.out, shown)
	case f.format == "sarif":
		err = out.SARIF(s.out, shown)
	case f.format == "github":
		err = out.GitHub(s.out, shown)
	case f.dryRun:
		err = out.Diff(s.out, result.Changes)
	}
	return cmp.Or(err, logErr, log.Summary(s.err, result))
}

// topOf is the directory at which the paths of a patch start.
func topOf(opts migrate.Options) string {
	paths := slices.Clone(opts.Paths)
	for i, path := range paths {
		paths[i] = config.Resolve(config.Absolute(opts.Dir, path))
	}
	return git.CommonTop(opts.Dir, paths)
}

func (f *flags) printer(dir string, w io.Writer) report.Printer {
	color := f.color == "always" || f.color == "auto" && isTerminal(w) && os.Getenv("NO_COLOR") == ""
	file, _ := w.(*os.File)
	return report.Printer{Dir: dir, Color: color, Terminal: file != nil && term.IsTerminal(int(file.Fd())), Width: width(w), Version: Version}
}

// say prints a line for a person. There is nowhere to report that stderr has failed.
func (f *flags) say(w io.Writer, line string) { _ = f.printer("", w).Say(w, line) }

// width is that of the terminal, or else COLUMNS, or else 0.
func width(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
	}
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return max(columns, 0)
}

// isTerminal reports whether w can show colours and redraw a line.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

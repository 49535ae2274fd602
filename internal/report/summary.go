package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/fatih/color"

	"tf-fixkeys/internal/edit"
)

// Summary prints the counts, what was done, what is left to do, and why the exit code is not 0.
func (p Printer) Summary(w io.Writer, r Run) error {
	page := p.newPage()
	if r.Finish {
		page.finished(r)
	} else {
		page.total(r)
		page.counts(r.Findings)
		page.hidden(r.Hidden)
		page.done(r)
		page.left(r)
		page.unreadCalls(r.UnreadCalls)
		page.unfinished(r.Unfinished, r.Scripts)
	}
	if !r.Finish && !r.Check { // these follow from a change, and --check makes none
		page.roots(r)
		page.byHand(r)
	}
	page.patchDirectory(r)
	page.exitCode(r)
	return page.writeTo(w)
}

func (p *page) total(r Run) {
	where := counted(r.Modules, "module")
	if r.Since != "" {
		where += " affected by the changes since " + Escape(r.Since)
	}
	if len(r.Findings) == 0 {
		p.sentence("No findings in "+where+".", color.Bold)
		return
	}
	p.sentence(counted(len(r.Findings), "finding")+" in "+where+": "+bySeverity(r.Findings)+".", color.Bold)
}

// bySeverity counts findings in words, such as "1 error and 2 notes".
func bySeverity(findings []edit.Finding) string {
	counts := map[edit.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, severity := range []edit.Severity{edit.Error, edit.Warning, edit.Note} {
		if counts[severity] > 0 {
			parts = append(parts, counted(counts[severity], string(severity)))
		}
	}
	return joinWords(parts)
}

// counts prints a row for each severity and rule, the worst first, with a column for each class of fix.
func (p *page) counts(findings []edit.Finding) {
	if len(findings) == 0 {
		return
	}
	rows := groupBy(findings, func(f edit.Finding) string { return string(f.Severity) + " " + f.Rule })
	slices.SortFunc(rows, func(a, b []edit.Finding) int {
		return cmp.Or(a[0].Severity.Rank()-b[0].Severity.Rank(), cmp.Compare(a[0].Rule, b[0].Rule))
	})
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0].Rule))
	}
	const columns = "  %-*s%10s%7s%8s%8s"
	p.line(p.paint("  severity"+fmt.Sprintf(columns, width, "rule", "safe fix", "rekey", "unsafe", "manual"), color.Faint))
	for _, row := range rows {
		counts := map[edit.Class]int{}
		for _, f := range row {
			counts[f.Fix.Class]++
		}
		cell := func(class edit.Class) string {
			if counts[class] == 0 {
				return "-"
			}
			return strconv.Itoa(counts[class])
		}
		severity := p.paint(fmt.Sprintf("%-8s", row[0].Severity), severityColor[row[0].Severity])
		p.line("  ", severity, fmt.Sprintf(columns, width, row[0].Rule, cell(edit.Safe), cell(edit.Rekey), cell(edit.Unsafe), cell(edit.None)))
	}
}

func (p *page) hidden(findings []edit.Finding) {
	if len(findings) == 0 {
		return
	}
	mildest := slices.MaxFunc(findings, func(a, b edit.Finding) int { return a.Severity.Rank() - b.Severity.Rank() }).Severity
	n := len(findings)
	p.sentence(fmt.Sprintf("%s %s not shown: --min-severity %s shows %s.", bySeverity(findings), byNumber(n, "is", "are"), mildest, byNumber(n, "it", "them")))
}

func (p *page) done(r Run) {
	if len(r.Changes) == 0 {
		return
	}
	selected, triggers := 0, false
	for _, f := range r.Findings {
		if f.Selected || f.Applied {
			selected++
			triggers = triggers || len(f.Fix.Triggers) > 0
		}
	}
	findings, files := counted(selected, "finding"), counted(len(r.Changes), "file")
	switch {
	case r.Check && selected > 0:
		p.sentence("Run without --check to fix " + findings + " in " + files + ".")
	case r.Wrote && selected > 0:
		p.sentence("Fixed "+findings+" in "+files+".", color.FgGreen)
	case r.Wrote:
		p.sentence("Changed " + files + ".")
	case selected > 0:
		p.sentence("Would fix " + findings + " in " + files + ". Nothing was written.")
	default:
		p.sentence("Would change " + files + ". Nothing was written.")
	}
	if triggers && !r.Check {
		p.sentence("Apply this change by itself: the new replace_triggered_by does not react to an edit in the same apply.")
	}
}

// left has a line for each set of flags that would fix more.
func (p *page) left(r Run) {
	offered := false
	for _, more := range []struct {
		needs     []edit.Class
		how, risk string
	}{
		{[]edit.Class{edit.Safe}, "Run without -i", ""},
		{[]edit.Class{edit.Rekey}, "Use --rekey", " That changes resource addresses."},
		{[]edit.Class{edit.Unsafe}, "Use --unsafe", " Read the risk of each fix first."},
		{[]edit.Class{edit.Rekey, edit.Unsafe}, "Use --rekey --unsafe", " That changes resource addresses, based on a guess."},
	} {
		left := unfixed(r.Findings, more.needs)
		switch findings := counted(len(left), "finding"); {
		case len(left) == 0:
		case !r.Interactive && left[0].IsAmong(r.Taken):
			p.sentence("The " + string(left[0].Class) + " fix for " + findings + " could not be applied in this run.")
		default:
			p.sentence(more.how + " to fix " + findings + "." + more.risk)
			offered = true
		}
	}
	if offered && !r.Interactive && !r.Check {
		p.sentence("Or run with -i, to review the fixes one by one.")
	}
	if n := len(unfixed(r.Findings, []edit.Class{edit.None})); n > 0 && !r.Check {
		p.sentence(counted(n, "finding") + byNumber(n, " has", " have") + " no automatic fix.")
	}
}

// unfixed lists the fixes that the run did not make, and that need just some classes.
func unfixed(findings []edit.Finding, needs []edit.Class) (left []edit.Fix) {
	for _, f := range findings {
		if !f.Selected && !f.Applied && slices.Equal(f.Fix.Needs(), needs) {
			left = append(left, f.Fix)
		}
	}
	return left
}

func (p *page) unreadCalls(n int) {
	if n > 0 {
		p.sentence(fmt.Sprintf("%s %s not checked: run terraform init to download %s.",
			counted(n, "remote module call"), byNumber(n, "was", "were"), byNumber(n, "its module", "their modules")))
	}
}

func (p *page) roots(r Run) {
	if len(r.Roots) == 0 {
		return
	}
	if r.Wrote {
		p.line("Root modules that need a plan:")
	} else {
		p.line("Root modules that would need a plan:")
	}
	for _, root := range r.Roots {
		p.line("  ", Escape(p.relative(root)))
	}
}

func (p *page) patchDirectory(r Run) {
	if r.Patch && p.patchStart(r.Changes) != p.Dir {
		p.sentence("The paths in the patch start at " + Escape(p.relative(p.top())) + "/, so apply it in that directory.")
	}
}

func (p *page) exitCode(r Run) {
	switch n := len(r.Errors); {
	case n > 0:
		p.sentence("Exit code 2: the run is incomplete, because it ran into "+counted(n, "error")+".", color.FgRed, color.Bold)
	case len(r.Failing) > 0:
		rule := "RULE"
		if !slices.ContainsFunc(r.Failing, func(f edit.Finding) bool { return f.Rule != r.Failing[0].Rule }) {
			rule = r.Failing[0].Rule
		}
		p.sentence("To learn more, run: tf-fixkeys --explain " + rule)
		p.sentence("To accept a finding, put this comment above it: # tf-fixkeys:ignore " + rule)
		p.sentence("Exit code 1: --check found "+bySeverity(r.Failing)+".", color.FgRed, color.Bold)
	}
}

package report

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatih/color"

	"tf-fixkeys/internal/edit"
)

var classes = []edit.Class{edit.Safe, edit.Rekey, edit.Unsafe, edit.None}

// Summary prints the counts by rule and class, what was done, and what is left to do.
func (p Printer) Summary(w io.Writer, r Run) error {
	page := page{Printer: p}
	if r.Finish {
		page.finished(r)
	} else {
		page.total(r)
		page.counts(r.Findings)
		page.done(r)
		page.left(r)
		page.unreadCalls(r.UnreadCalls)
		page.unfinished(r.Unfinished, r.Scripts)
		page.roots(r)
		page.byHand(r)
	}
	if len(r.Errors) > 0 {
		page.line(p.paint(counted(len(r.Errors), "error")+": the run is incomplete.", color.FgRed, color.Bold))
	}
	_, err := io.WriteString(w, page.out.String())
	return err
}

func (p *page) total(r Run) {
	total := "No findings"
	if len(r.Findings) > 0 {
		total = counted(len(r.Findings), "finding")
	}
	where := counted(r.Modules, "module")
	if r.Since != "" {
		where += " that the change since " + Escape(r.Since) + " reaches"
	}
	p.line(p.paint(total+" in "+where+".", color.Bold))
}

func (p *page) finished(r Run) {
	edited := slices.DeleteFunc(slices.Clone(r.Changes), func(c edit.Change) bool { return c.New == nil })
	var removed []string
	if scripts := len(r.Changes) - len(edited); scripts > 0 {
		removed = append(removed, counted(scripts, "script"))
	}
	if len(edited) > 0 {
		removed = append(removed, "the protection from "+counted(len(edited), "file"))
	}
	switch what := strings.Join(removed, ", and "); {
	case r.Wrote:
		p.line(p.paint("Removed "+what+".", color.FgGreen), " The moved blocks stay.")
	case len(r.Changes) > 0:
		p.line("Would remove ", what, ". Nothing was written.")
	case len(r.Errors) == 0:
		p.line("No protection to remove in ", counted(r.Modules, "module"), ".")
	}
	if len(r.UnseenScripts) == 0 {
		return
	}
	p.line(p.paint("No state was in reach to show that these scripts have run:", color.FgYellow))
	for _, path := range r.UnseenScripts {
		p.line("  ", Escape(p.relative(path)))
	}
	p.line("Where one has not, a plan without the protection destroys. Plan each of those environments before you merge this.")
}

func (p *page) unreadCalls(calls int) {
	if calls == 0 {
		return
	}
	were, them := "were", "them"
	if calls == 1 {
		were, them = "was", "it"
	}
	p.line(counted(calls, "module call"), " ", were, " not read: run ", p.paint("terraform init", color.Bold), " to have ", them, " checked too.")
}

func (p *page) unfinished(dirs, scripts []string) {
	steps := "apply the moves everywhere"
	if len(scripts) > 0 {
		steps = "run " + Escape(p.relative(scripts[0]))
		if len(scripts) > 1 {
			steps += " and " + counted(len(scripts)-1, "other script")
		}
		steps += ", apply the moves everywhere"
		if len(dirs) == 0 { // the user's own prevent_destroy is the protection
			dirs = []string{filepath.Dir(scripts[0])}
		}
	}
	if len(dirs) == 0 {
		return
	}
	where := Escape(p.relative(dirs[0]))
	if where == "." {
		where = "this directory"
	}
	if len(dirs) > 1 {
		where += " and " + counted(len(dirs)-1, "other module")
	}
	p.line("Unfinished migration in ", where, ": ", steps, ", then run ", p.paint("tf-fixkeys --finish", color.Bold), ".")
}

func (p *page) counts(findings []edit.Finding) {
	if len(findings) == 0 {
		return
	}
	byRule, width := map[string]map[edit.Class]int{}, 0
	for _, f := range findings {
		if byRule[f.Rule] == nil {
			byRule[f.Rule] = map[edit.Class]int{}
		}
		byRule[f.Rule][f.Fix.Class]++
		width = max(width, len(f.Rule))
	}
	header := fmt.Sprintf("  %-*s", width, "rule")
	for _, class := range classes {
		header += fmt.Sprintf("%8s", class)
	}
	p.line(p.paint(header, color.Faint))
	for _, rule := range slices.Sorted(maps.Keys(byRule)) {
		line := fmt.Sprintf("  %-*s", width, rule)
		for _, class := range classes {
			line += fmt.Sprintf("%8d", byRule[rule][class])
		}
		p.line(line)
	}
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
	case r.Wrote && selected > 0:
		p.line(p.paint("Fixed "+findings+" in "+files+".", color.FgGreen))
	case r.Wrote:
		p.line("Changed ", files, ".")
	case selected > 0:
		p.line("Would fix ", findings, " in ", files, ". Nothing was written.")
	default:
		p.line("Would change ", files, ". Nothing was written.")
	}
	if triggers {
		p.line("Apply this change alone: a new trigger misses an edit in the same apply.")
	}
}

// left has a line for each set of flags that would apply more.
func (p *page) left(r Run) {
	for _, needs := range [][]edit.Class{{edit.Safe}, {edit.Rekey}, {edit.Unsafe}, {edit.Rekey, edit.Unsafe}, {edit.None}} {
		var left []edit.Fix
		for _, f := range r.Findings {
			if !f.Selected && !f.Applied && slices.Equal(f.Fix.Needs(), needs) {
				left = append(left, f.Fix)
			}
		}
		if len(left) == 0 {
			continue
		}
		class := left[0].Class
		fixes, flags := counted(len(left), string(class)+" fix"), "--"+string(class)
		if len(needs) > 1 {
			fixes, flags = fixes+" with a guess", "--rekey --unsafe"
		}
		switch {
		case class == edit.None:
			p.line("No fix for ", counted(len(left), "finding"), ": each says why, and what to do.")
		case !r.Interactive && left[0].IsAmong(r.Taken):
			p.line("Could not apply ", fixes, " in this run.")
		case class == edit.Safe:
			p.line("Held back ", fixes, ": apply with a run that has no flags.")
		default:
			p.line("Held back ", fixes, ": apply with ", p.paint(flags, color.Bold), ", or review with -i.")
		}
	}
}

func (p *page) roots(r Run) {
	if len(r.Roots) == 0 {
		return
	}
	if r.Wrote {
		p.line("Roots that need a plan:")
	} else {
		p.line("Roots that would need a plan:")
	}
	for _, root := range r.Roots {
		p.line("  ", Escape(p.relative(root)))
	}
}

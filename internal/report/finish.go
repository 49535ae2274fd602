package report

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fatih/color"

	"tf-fixkeys/internal/edit"
)

// finished is the summary of --finish.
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
		p.sentence("Removed "+what+". The moved blocks stay.", color.FgGreen)
	case len(r.Changes) > 0:
		p.sentence("Would remove " + what + ". Nothing was written.")
	case len(r.Errors) == 0:
		p.sentence("No protection to remove in " + counted(r.Modules, "module") + ": no prevent_destroy or precondition from --rekey is left.")
	}
	if len(r.UnseenScripts) == 0 {
		return
	}
	p.sentence("No state could be read to confirm that these scripts have run:", color.FgYellow)
	for _, path := range r.UnseenScripts {
		p.line("  ", Escape(p.relative(path)))
	}
	p.sentence("If one has not run, the next apply in its environment destroys resources. Plan each of those environments before you merge this.")
}

// unfinished reminds the user of a re-key that still waits for --finish.
func (p *page) unfinished(dirs, scripts []string) {
	steps := "apply it in every environment"
	if len(scripts) > 0 {
		run := "run " + Escape(p.relative(scripts[0]))
		if len(scripts) > 1 {
			run += " and " + counted(len(scripts)-1, "other script")
		}
		steps = run + ", " + steps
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
	p.sentence("Unfinished migration in " + where + ": " + steps + ", then run `tf-fixkeys --finish`.")
}

// Package migrate runs the steps over a tree: it finds what to analyse, repeats the chosen fixes
// in memory until none is left, and only then writes.
package migrate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/report"
	"tf-fixkeys/internal/review"
	"tf-fixkeys/internal/settings"
)

// Options are the command line. What they set outranks the settings file.
type Options struct {
	Dir              string   // the working directory, with symlinks resolved
	Paths            []string // files and directories, absolute or relative to Dir
	Exclude          []string
	Since            string // the git ref to compare with, or ""
	Rules, SkipRules []string
	Classes          []edit.Class // the fixes to take when there is no Review
	Write            bool
	Jobs             int
	NoPrefilters     bool // parse everything, for a test that compares the findings

	OnChange    string // "replace", "update" or ""
	Keys        []settings.Key
	NoState     bool
	NoProtect   bool
	Live        bool         // ask the engine for what the files cannot tell
	Script      bool         // write scripts for the moves that moved blocks cannot express
	Publish     bool         // re-key published modules, whose users write their own moves
	Init        bool         // write a first settings file, and do nothing else
	Finish      bool         // take the protection out, and do nothing else
	Environment deploy.Flags // with paths as the user gave them; Run works out Root and reads StatePath

	// Engine is the program that plans before and after the write, or "" for no such check.
	Engine string
	// Review, if set, chooses the fixes one by one.
	Review func(review.Session) error
	// Progress, if set, is called from any goroutine during the first pass over the modules, with
	// done counting up from 1.
	Progress func(done, total int)
	// Say tells the user of something that is neither a finding nor an error.
	Say func(line string)
}

// Run does all that the options ask. An error is wrong usage or an interrupt, and nothing has
// then been written. Whatever else goes wrong is among the result's errors.
func Run(ctx context.Context, opts Options) (report.Run, error) {
	var result report.Run
	unlock, err := lockTrees(ctx, opts)
	if err == nil {
		defer unlock()
		result, err = runSteps(ctx, opts)
	}
	if problem, ok := asProblem(err); ok {
		result.Errors, err = []config.Problem{problem}, nil
	}
	result.Taken, result.Interactive = opts.Classes, opts.Review != nil
	return result, err
}

func runSteps(ctx context.Context, opts Options) (report.Run, error) {
	p, err := openProject(opts)
	if err != nil {
		return report.Run{}, err
	}
	if opts.Finish {
		return finish(ctx, p)
	}
	pending, err := analyseAll(ctx, p)
	if err != nil {
		return report.Run{}, err
	}
	p.requests.sayUnchanged()
	if opts.Review == nil {
		pending, err = pending.fixAll(ctx, func(rec *record) bool { return rec.finding.Fix.IsAmong(opts.Classes) })
	} else if checkKeys(p, pending) { // before any answer can be wasted
		pending, err = reviewFixes(ctx, pending, opts.Review)
	}
	if err != nil {
		return report.Run{}, err
	}
	pending.addScripts()
	pending.addUpgradeNotes()
	// With a mistyped address, the block that was meant may have been given another key.
	groups := pending.groups()
	if !checkKeys(p, pending) {
		groups = nil
	}
	switch {
	case opts.Write && opts.Engine != "" && len(groups) > 0:
		groups = writeVerified(ctx, p, pending, groups)
	case opts.Write:
		groups = write(ctx, pending.stillCurrent(ctx, groups), p.problems)
	}
	return summarise(p, pending, groups), nil
}

// summarise reports the findings, given the changes that were kept.
func summarise(p *project, pending *pendingTree, groups []group) report.Run {
	result := report.Run{Wrote: p.Write && len(groups) > 0, Preview: pending.previews(), Modules: len(p.inReach()), Since: p.Since}
	kept := map[string]bool{}
	for _, c := range slices.Concat(groups...) {
		kept[c.Path] = true
		result.Changes = append(result.Changes, edit.Change{Path: c.Path, Old: c.Old, New: c.New})
	}
	slices.SortFunc(result.Changes, func(a, b edit.Change) int { return cmp.Compare(a.Path, b.Path) })
	result.Findings = pending.findings(kept, p.Write)
	var searching sync.WaitGroup
	searching.Go(func() { result.ByHand = pending.byHand(kept) })
	result.Roots = p.finder.RootsToPlan(changedModules(groups))
	result.Unfinished, result.Scripts = unfinished(p, groups), unfinishedScripts(p)
	result.UnreadCalls = countUnreadCalls(p, p.inReach())
	searching.Wait()
	result.Errors = p.problems.all(p.tree, p.selection)
	return result
}

// relative is a path as messages give it.
func (o Options) relative(path string) string { return config.Relative(o.Dir, path) }

// Package migrate runs the steps over a tree: it finds what to analyse, repeats the chosen fixes
// in memory until none is left, and only then writes.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/env"
	"tf-fixkeys/internal/report"
	"tf-fixkeys/internal/review"
	"tf-fixkeys/internal/settings"
)

// Options are the command line. What they set outranks the settings file.
type Options struct {
	Dir              string   // the working directory, with symlinks resolved
	Paths            []string // files and directories, absolute or relative to Dir
	Exclude          []string
	Rules, SkipRules []string
	Classes          []edit.Class // the fixes to take when there is no Review
	Write            bool
	Jobs             int

	OnChange    string // "replace", "update" or ""
	Keys        []settings.Key
	NoState     bool
	Environment env.Flags // with paths as the user gave them; Run works out Root and reads StatePath

	// Engine is the program that plans before and after the write, or "" for no such check.
	Engine string
	// Review, if set, chooses the fixes one by one.
	Review func(review.Session) error
	// Progress, if set, is called from any goroutine during the first pass over the modules.
	Progress func(done, total int)
	// Say tells the user of something that is neither a finding nor an error.
	Say func(line string)
}

// run is what stays the same from one round to the next.
type run struct {
	Options
	scope *scope
	tree  *config.Tree
	graph *graph
	jobs  []string // the directories to analyse, in order

	validated sync.Map // reading → *config.Problem
	usedKeys  sync.Map // index into Keys → true

	mu       sync.Mutex
	problems []config.Problem
}

// Run does all that the options ask. An error is wrong usage or an interrupt, and nothing has
// then been written. Whatever else goes wrong is among the result's errors.
func Run(ctx context.Context, opts Options) (report.Run, error) {
	r := &run{Options: opts}
	result, err := r.all(ctx)
	if problem, ok := asProblem(err); ok {
		result.Errors, err = []config.Problem{problem}, nil
	}
	result.Taken, result.Interactive = opts.Classes, opts.Review != nil
	return result, err
}

func (r *run) all(ctx context.Context) (report.Run, error) {
	if err := r.prepare(ctx); err != nil {
		return report.Run{}, err
	}
	modules := r.planJobs()
	d, err := r.firstDraft(ctx)
	if err != nil {
		return report.Run{}, err
	}
	if r.Review == nil {
		d, err = r.fixAll(ctx, d, r.chosenByFlags)
	} else if r.checkKeys(d) { // before any answer can be wasted
		d, err = r.review(ctx, d)
	}
	if err != nil {
		return report.Run{}, err
	}
	// With a mistyped address, the block that was meant may have been given another key.
	groups := d.groups()
	if !r.checkKeys(d) {
		groups = nil
	}
	if r.Write {
		groups = r.write(ctx, d, groups)
	}
	result := r.result(d, groups)
	result.Modules = modules
	return result, nil
}

func (r *run) prepare(ctx context.Context) (err error) {
	if r.scope, err = newScope(r.Options); err != nil {
		return err
	}
	var git sync.WaitGroup
	git.Go(func() { r.scope.readGitIgnores(ctx, r.Say) })
	r.tree = config.Index(r.scope.dirs(), r.Jobs)
	git.Wait()
	if r.finishInterrupted() {
		r.tree = config.Index(r.scope.dirs(), r.Jobs)
	}
	r.graph = newGraph(r.tree)
	if err := r.resolveEnvironment(); err != nil {
		return err
	}
	return r.loadProfiles()
}

// finishInterrupted reports whether it changed the tree.
func (r *run) finishInterrupted() (changed bool) {
	for _, dir := range r.tree.Dirs() {
		if !slices.Contains(dir.Names, commit.Marker) {
			continue
		}
		marker := filepath.Join(dir.Path, commit.Marker)
		if !r.Write {
			r.fail(config.Problem{Path: marker, Line: 1, Message: "an earlier run was interrupted while writing here: " +
				"run tf-fixkeys without --dry-run or --check to finish it"})
		} else if err := commit.Finish(marker); err != nil {
			r.failWith(err)
		} else {
			changed = true
			r.Say("Finished the interrupted write in " + r.relative(dir.Path) + ".")
		}
	}
	return changed
}

func (r *run) result(d *draft, groups []group) report.Run {
	result := report.Run{Wrote: r.Write && len(groups) > 0, Preview: d.previews()}
	kept := map[string]bool{}
	for _, c := range slices.Concat(groups...) {
		kept[c.Path] = true
		result.Changes = append(result.Changes, edit.Change{Path: c.Path, Old: c.Old, New: c.New})
	}
	slices.SortFunc(result.Changes, func(a, b edit.Change) int { return cmp.Compare(a.Path, b.Path) })
	result.Findings = d.findings(kept, r.Write)
	result.Roots = r.rootsToPlan(groups)
	result.Errors = r.errors()
	return result
}

func (r *run) fail(problem config.Problem) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems = append(r.problems, problem)
}

func (r *run) failWith(err error) {
	problem, _ := asProblem(err)
	r.fail(problem)
}

// asProblem reports whether an error is about a file.
func asProblem(err error) (config.Problem, bool) {
	if e, ok := errors.AsType[*config.Problem](err); ok {
		return *e, true
	}
	if e, ok := errors.AsType[*settings.Error](err); ok {
		return config.Problem{Path: e.Path, Line: e.Line, Message: e.Message}, true
	}
	if e, ok := errors.AsType[*commit.Error](err); ok {
		return config.Problem{Path: e.Path, Line: 1, Message: filepath.Base(e.Path) + strings.Replace(strings.TrimPrefix(err.Error(), e.Path), ": ", " ", 1)}, true
	}
	if err == nil {
		return config.Problem{}, false
	}
	return config.Problem{Message: err.Error()}, false
}

// errors leaves out the markers, which have an error of their own, and the modules that the user
// has left out: a fix that needed one of those says so.
func (r *run) errors() []config.Problem {
	problems := slices.DeleteFunc(r.tree.Problems(), func(p config.Problem) bool {
		modules := r.tree.Holders(p.Path)
		if len(modules) == 0 {
			modules = []string{p.Path} // a directory that cannot be listed
		}
		return filepath.Base(p.Path) == commit.Marker ||
			!slices.ContainsFunc(modules, func(dir string) bool { return r.scope.leftOut(dir) == "" })
	})
	problems = append(problems, r.problems...)
	slices.SortFunc(problems, func(a, b config.Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// relative is a path as messages give it.
func (o Options) relative(path string) string {
	if rel, err := filepath.Rel(o.Dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

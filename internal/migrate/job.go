package migrate

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// analysis is what one job leaves. It holds no syntax.
type analysis struct {
	offers   []*offer
	loaded   []string         // the modules on which it depends
	dialects []config.Dialect // both only if the engines read it differently
}

// offer is a finding as one reading sees it, with positions in the files of that round.
type offer struct {
	edit.Finding
	from    *analysis
	dialect config.Dialect
	src     []byte // of the finding's file
	shown   bool   // in scope; the others only vouch for a fix to a shared file
}

// planJobs chooses the modules to analyse, and returns how many are in scope. A module outside
// counts when it shares a file with one in scope, or calls one: it may pass an apply-time value.
func (r *run) planJobs() (modules int) {
	var start []string
	for _, dir := range r.tree.Dirs() {
		if !r.scope.holds(dir.Path) {
			continue
		}
		modules++
		if dir.Problem != nil {
			r.fail(*dir.Problem)
		} else if len(dir.Callees) > 0 || r.tree.Repeats(dir.Path) {
			for _, name := range dir.Names {
				start = append(start, r.tree.Holders(dir.File(name))...)
			}
		}
	}
	r.jobs = closure(start, r.tree.MayCall)
	return modules
}

// analyse runs some jobs, in path order so that neighbours find their modules still cached.
func (r *run) analyse(ctx context.Context, d *draft, jobs []int, progress func(done, total int)) error {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		var workers errgroup.Group
		var done atomic.Int64
		workers.SetLimit(r.Jobs)
		for _, i := range jobs {
			workers.Go(func() error {
				if ctx.Err() == nil {
					d.analyses[i] = r.job(d, r.jobs[i])
				}
				if progress != nil && ctx.Err() == nil {
					progress(int(done.Add(1)), len(jobs))
				}
				return nil
			})
		}
		_ = workers.Wait()
	}()
	select {
	case <-finished:
	case <-ctx.Done(): // a job cannot be interrupted, so it is left behind
	}
	return ctx.Err()
}

func (r *run) job(d *draft, dir string) (a *analysis) {
	defer func() {
		if cause := recover(); cause != nil {
			a = &analysis{}
			r.fail(config.Problem{Path: dir, Message: fmt.Sprintf("a bug in tf-fixkeys stopped the analysis of the module in %s (%v): "+
				"report it, and leave the module out with --exclude", r.relative(dir), cause)})
		}
	}()
	a = &analysis{}
	for _, dialect := range dialects {
		if dialect == config.Terraform && r.graph.onlyForTofu(dir) {
			continue
		}
		view := d.snapshot.View(dialect)
		offers := r.read(view, dir, len(d.files) == 0)
		for _, o := range offers {
			o.from = a
		}
		a.offers, a.dialects = append(a.offers, offers...), append(a.dialects, dialect)
		a.loaded = append(a.loaded, view.Loaded()...)
		if !view.Diverges() && !r.editsShadowed(offers) {
			break
		}
	}
	return a
}

// read runs the rules on a module as one engine sees it.
func (r *run) read(view *config.View, dir string, pristine bool) []*offer {
	m := view.Module(dir)
	if m.Unread() != nil {
		return nil
	}
	comments := map[*config.File]settings.Ignored{}
	for _, file := range m.Files {
		if comments[file] = ignoresIn(file); pristine && len(comments[file]) > 0 && r.scope.shows(dir, file.Path) {
			for _, err := range comments[file].Check(file.Path, patterns.Names()) {
				r.failWith(err)
			}
		}
	}
	var offers []*offer
	for _, f := range rewrite.Module(view, m, *r.scope.nearest(dir).profile) {
		files := view.Module(f.Module).Files
		file := files[slices.IndexFunc(files, func(file *config.File) bool { return file.Path == f.Path })]
		if _, known := comments[file]; !known {
			comments[file] = ignoresIn(file)
		}
		shown := r.scope.shows(f.Module, f.Path) && r.scope.nearest(f.Module).profile.Rules[patterns.Rule(f.Rule)]
		vouches := f.Fix.Class != edit.None && (view.Diverges() || r.editsShared(f.Fix))
		if (shown || vouches) && !comments[file].Covers(f.Rule, max(f.Start, 0)) {
			offers = append(offers, &offer{Finding: f, dialect: view.Dialect, src: file.Src, shown: shown})
		}
	}
	return r.dropBroken(view, dir, offers)
}

func ignoresIn(file *config.File) settings.Ignored {
	if file.JSON() {
		return nil
	}
	return settings.Ignores(file.Src)
}

// dropBroken leaves alone every module with a syntax error: the rules parse only what they need,
// so they may have missed a reference in it.
func (r *run) dropBroken(view *config.View, dir string, offers []*offer) []*offer {
	if len(offers) == 0 || r.validate(view, dir) != nil {
		return nil
	}
	offers = slices.DeleteFunc(offers, func(o *offer) bool { return r.validate(view, o.Module) != nil })
	for _, o := range offers {
		for _, path := range o.Fix.Paths() {
			for _, holder := range r.tree.Holders(path) {
				if problem := r.validate(view, holder); problem != nil {
					o.Fix = edit.Refuse(fmt.Sprintf("the fix would edit %s, in a module that cannot be read; mend %s:%d first",
						r.relative(path), r.relative(problem.Path), problem.Line))
				}
			}
		}
	}
	return offers
}

type reading struct {
	dir     string
	dialect config.Dialect
}

// validate parses a module once in a run. What later rounds change, edit.Apply has parsed.
func (r *run) validate(view *config.View, dir string) *config.Problem {
	m, key := view.Module(dir), reading{dir, view.Dialect}
	known, ok := r.validated.Load(key)
	if !ok {
		known = m.Validate()
		r.validated.Store(key, known)
	}
	return known.(*config.Problem)
}

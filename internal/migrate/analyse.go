package migrate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/missing"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// analysis is what one job leaves. It holds no syntax.
type analysis struct {
	offers    []*offer
	loaded    []string               // the modules and test files on which it depends
	unsettled map[missing.Block]bool // found by the comparison
	dialects  []config.Dialect       // both only if the engines read it differently
}

// offer is a finding as one reading sees it, with positions in the files of that round.
type offer struct {
	edit.Finding
	from    *analysis
	dialect config.Dialect
	src     []byte // of the finding's file
	shown   bool   // selected; the others only vouch for a fix to a shared file
}

// analyser runs the rules on modules.
type analyser struct {
	*project
	jobs      []string // the directories to analyse, in order
	validated sync.Map // reading → *config.Problem
}

// newAnalyser chooses the modules to analyse. One that is not selected counts when it shares a file
// with one that is, or calls one: it may pass an apply-time value.
func newAnalyser(p *project) *analyser {
	var needs config.Features
	for _, rule := range patterns.Definitions() {
		needs |= rule.Needs
	}
	var start []string
	inReach := p.inReach()
	for _, dirs := range p.requests.modules() {
		inReach = append(inReach, dirs...)
	}
	slices.Sort(inReach)
	p.tree.Scan(inReach, p.Jobs)
	for _, dir := range p.tree.Dirs() {
		if _, isInReach := slices.BinarySearch(inReach, dir.Path); !isInReach {
			continue
		}
		problems, stopsModule := p.tree.Unusable(dir.Path)
		for _, problem := range problems {
			p.problems.add(problem)
		}
		if !stopsModule && p.tree.MayHave(dir.Path, needs) {
			for _, name := range dir.Names {
				start = append(start, p.tree.Holders(dir.File(name))...)
			}
		}
	}
	jobs := config.Reachable(start, p.tree.MayCall)
	if len(p.compared()) > 0 {
		jobs = slices.Insert(jobs, 0, comparison)
	}
	return &analyser{project: p, jobs: jobs}
}

// analyse runs some jobs, in path order so that neighbours find their modules still cached.
func (r *analyser) analyse(ctx context.Context, d *pendingTree, jobs []int, progress func(done, total int)) error {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		var workers errgroup.Group
		var counting sync.Mutex // held during a report, so that the counts arrive in order
		done := 0
		workers.SetLimit(r.Jobs)
		for _, i := range jobs {
			workers.Go(func() error {
				if ctx.Err() == nil {
					d.analyses[i] = r.job(d, r.jobs[i])
				}
				if progress != nil && ctx.Err() == nil {
					counting.Lock()
					defer counting.Unlock()
					done++
					progress(done, len(jobs))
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

func (r *analyser) job(d *pendingTree, dir string) (a *analysis) {
	defer func() {
		if cause := recover(); cause != nil {
			a = &analysis{}
			r.problems.add(config.Problem{Path: dir, Message: fmt.Sprintf("a bug in tf-fixkeys stopped the analysis of the module in %s (%v): "+
				"report it, and leave the module out with --exclude", r.relative(dir), cause)})
		}
	}()
	if dir == comparison {
		return r.compare(d)
	}
	a = &analysis{}
	for _, dialect := range config.Dialects {
		if dialect == config.Terraform && r.finder.OnlyForTofu(dir) {
			continue
		}
		view := d.snapshot.View(dialect)
		offers := r.read(view, dir, len(d.files) == 0)
		for _, o := range offers {
			o.from = a
		}
		a.offers, a.dialects = append(a.offers, offers...), append(a.dialects, dialect)
		a.loaded = slices.Concat(a.loaded, view.Loaded(), view.LoadedTests())
		if !view.Diverges() && !editsShadowed(r.tree, offers...) {
			break
		}
	}
	return a
}

// read runs the rules on a module as one engine sees it.
func (r *analyser) read(view *config.View, dir string, pristine bool) []*offer {
	m := view.Module(dir)
	if m.Broken() != nil {
		return nil
	}
	analysis := patterns.Analyse(view, m)
	for _, file := range m.Files {
		if comments := analysis.Ignores(file); pristine && len(comments) > 0 && r.shows(dir, file.Path) {
			for _, problem := range comments.Check(file.Path, patterns.Names()) {
				r.problems.add(problem)
			}
		}
	}
	opts := r.ruleOptions(dir)
	opts.Requests = r.requests.forRules(pristine)
	opts.Rekey.MayEdit = func(path string) bool { return r.barred(path) == nil }
	opts.Rekey.MayBeTaken = r.Review != nil || slices.Contains(r.Classes, edit.Rekey)
	var offers []*offer
	var sites []patterns.Site // of the offers
	for _, f := range r.onlyNew(rewrite.Module(analysis, opts), view.Dialect, dir, opts) {
		home, file := f.At.Block.Module, f.At.File
		shown := r.shows(home.Dir, file.Path) && r.ruleOptions(home.Dir).Rules[f.Rule]
		isShared := func(file *config.File) bool { return len(r.tree.Holders(file.Path)) > 1 }
		mayVouch := view.Diverges() || slices.ContainsFunc(home.Files, isShared)
		if (shown || mayVouch) && !analysis.IsIgnored(f.At, f.Rule) {
			offers = append(offers, &offer{Finding: f.Finding(f.Fix()), dialect: view.Dialect, src: file.Src, shown: shown})
			sites = append(sites, f.Site)
		}
	}
	if len(offers) > 0 && hasSkipped(view) {
		offers = r.allowForSkipped(view, m, offers, sites)
	}
	return r.dropBroken(view, dir, offers)
}

// dropBroken leaves alone every module with a syntax error: the rules parse only what they need,
// so they may have missed a reference in it.
func (r *analyser) dropBroken(view *config.View, dir string, offers []*offer) []*offer {
	if len(offers) == 0 || r.validate(view, dir) != nil {
		return nil
	}
	offers = slices.DeleteFunc(offers, func(o *offer) bool { return r.validate(view, o.Module) != nil })
	for _, o := range offers {
		for _, path := range o.Fix.Paths() {
			for _, holder := range r.tree.Holders(path) {
				if problem := r.validate(view, holder); problem != nil {
					o.Fix = edit.Refuse(reason.New(reason.UnreadableFile, "the fix would edit %s, in a module that cannot be read", r.relative(path)).
						Then("fix %s:%d first", r.relative(problem.Path), problem.Line))
				}
			}
		}
	}
	return offers
}

// reading is a module as one engine loads it.
type reading struct {
	dir     string
	dialect config.Dialect
}

// validate parses a module once in a run. What later rounds change, edit.Apply has parsed.
func (r *analyser) validate(view *config.View, dir string) *config.Problem {
	m, key := view.Module(dir), reading{dir, view.Dialect}
	known, ok := r.validated.Load(key)
	if !ok {
		known = m.ValidateLoaded()
		r.validated.Store(key, known)
	}
	return known.(*config.Problem)
}

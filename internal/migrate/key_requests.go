package migrate

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/rewrite"
)

// keyRequests tells which blocks the --key flags re-key without a finding. An address such as
// aws_s3_bucket.this is in many modules, and a flag must not re-key one that the user did not mean.
type keyRequests struct {
	project *project
	modules func() [][]string // for each flag, the modules that it may mean

	mu        sync.Mutex
	unchanged map[string]bool // lines to say
}

func newKeyRequests(p *project) *keyRequests {
	r := &keyRequests{project: p, unchanged: map[string]bool{}}
	r.modules = sync.OnceValue(func() (modules [][]string) {
		for _, key := range p.Keys {
			modules = append(modules, r.likeliest(key, r.modulesWith(key)))
		}
		return modules
	})
	return r
}

// modulesWith lists the modules under PATH in which a flag names a block with for_each or count.
func (r *keyRequests) modulesWith(key settings.Key) (dirs []string) {
	p := r.project
	for _, dir := range p.modules() {
		if !p.tree.MayHave(dir, config.ForEach|config.Count) {
			continue
		}
		isNamed := func(b *config.Block) bool { return r.fits(key, b) }
		hasBlock := func(dialect config.Dialect) bool {
			return slices.ContainsFunc(p.snapshot.View(dialect).Module(dir).Blocks, isNamed)
		}
		if slices.ContainsFunc(config.Dialects, hasBlock) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (r *keyRequests) fits(key settings.Key, b *config.Block) bool {
	p, dir := r.project, b.Module.Dir
	return b.IsRepeated() && names(p.finder, key.Address, dir, b.Address()) && p.shows(dir, b.File.Path)
}

// likeliest prefers a module that is called, if the address has a module call, and then one that is a PATH itself.
func (r *keyRequests) likeliest(key settings.Key, dirs []string) []string {
	if given, _ := addrs.ParseBlock(key.Address); given.Module != addrs.Root {
		dirs = prefer(dirs, func(dir string) bool { return len(r.project.tree.MayCall(dir)) > 0 })
	}
	return prefer(dirs, r.isPath)
}

// prefer returns the directories that pass a test, or all if none does.
func prefer(dirs []string, test func(string) bool) []string {
	if !slices.ContainsFunc(dirs, test) {
		return dirs
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !test(dir) })
}

func (r *keyRequests) isPath(dir string) bool { return r.project.targets[dir] != nil }

func (r *keyRequests) isAmbiguous(dirs []string) bool { return len(dirs) > 1 && !r.isPath(dirs[0]) }

func (r *keyRequests) names(b *config.Block) bool {
	for i, dirs := range r.modules() {
		isMeant := slices.Contains(dirs, b.Module.Dir) && !r.isAmbiguous(dirs)
		if isMeant && r.fits(r.project.Keys[i], b) {
			return true
		}
	}
	return false
}

// forRules takes note of a block that has its key only in pristine files: later, this run may have given it.
func (r *keyRequests) forRules(pristine bool) rewrite.Requests {
	p := r.project
	return rewrite.Requests{
		Names: r.names,
		Shows: func(at config.Span) bool { return p.shows(at.Block.Module.Dir, at.File.Path) },
		Unchanged: func(b *config.Block, why string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			if pristine {
				r.unchanged[fmt.Sprintf("--key leaves %s in %s as it is: %s.", b.Address(), p.relative(b.File.Path), why)] = true
			}
		},
	}
}

// sayUnchanged accounts for the flags that give no finding.
func (r *keyRequests) sayUnchanged() {
	p := r.project
	for i, dirs := range r.modules() {
		if !r.isAmbiguous(dirs) {
			continue
		}
		p.Say(fmt.Sprintf("--key names %s, which is in %d modules, such as %s and %s. It goes only to those with a finding: "+
			"to re-key another, give its directory as a PATH.", p.Keys[i].Address, len(dirs), p.relative(dirs[0]), p.relative(dirs[1])))
	}
	r.mu.Lock()
	lines := slices.Sorted(maps.Keys(r.unchanged))
	r.mu.Unlock()
	for _, line := range lines {
		p.Say(line)
	}
}

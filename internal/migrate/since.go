package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/git"
	"tf-fixkeys/internal/missing"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// since is the earlier version that --since names.
type since struct {
	missing.Earlier
	changed []string // the modules whose own code, values or data files may differ
	reached []string // those, and all that call them
}

// readRevision asks git for the files that differ, in each repository that holds a PATH.
func (s *selection) readRevision() (*config.Revision, error) {
	files, asked := map[string]*config.Version{}, map[string]bool{}
	for _, dir := range s.dirs() {
		top := config.Top(dir)
		if asked[top] {
			continue
		}
		asked[top] = true
		repository := git.Open(top)
		base, err := repository.MergeBase(s.Since)
		if err == nil {
			var differences map[string]*config.Version
			differences, err = repository.Differences(base)
			maps.Copy(files, differences)
		}
		if err != nil {
			return nil, fmt.Errorf("--since %s: %w", s.Since, err)
		}
	}
	return config.NewRevision(files), nil
}

func newSince(p *project, revision *config.Revision) *since {
	tree := p.tree.At(revision)
	s := &since{Earlier: missing.Earlier{Snapshot: tree.Snapshot(), Finder: p.finder.At(tree)}}
	s.DataChanged = p.finder.Reached(revision.Changed())
	s.changed = slices.Clone(s.DataChanged)
	for _, path := range revision.Changed() {
		for _, dir := range slices.Concat(p.tree.Holders(path), tree.Holders(path)) {
			if p.tree.Names(dir) != nil {
				s.changed = append(s.changed, dir)
			}
		}
	}
	slices.Sort(s.changed)
	s.changed = slices.Compact(s.changed)
	s.reached = p.finder.Above(s.changed)
	return s
}

// inReach lists the selected modules that a change reaches, which without --since is all of them.
func (p *project) inReach() []string {
	if p.since == nil {
		return p.modules()
	}
	return slices.DeleteFunc(p.modules(), func(dir string) bool {
		_, isReached := slices.BinarySearch(p.since.reached, dir)
		return !isReached
	})
}

// onlyNew drops the findings that the earlier version of a module has too. One that --key asks for stays.
func (p *project) onlyNew(findings []rewrite.Finding, dialect config.Dialect, dir string, opts rewrite.Options) []rewrite.Finding {
	if p.since == nil || len(findings) == 0 {
		return findings
	}
	view := p.since.Snapshot.View(dialect)
	if view.Module(dir).Broken() != nil {
		return findings
	}
	opts.Rekey.Environments, opts.Requests = p.since.Finder, rewrite.Requests{}
	earlier := rewrite.Module(patterns.Analyse(view, view.Module(dir)), opts)
	isOld := make([]bool, len(findings))
	// A finding stays the same while its line is edited, or its block is renamed, but not both.
	for _, identity := range []func(rewrite.Finding) string{
		func(f rewrite.Finding) string { return f.Address + " " + lineOf(f) },
		func(f rewrite.Finding) string { return f.Address },
		lineOf,
	} {
		id := func(f rewrite.Finding) string {
			return string(f.Rule) + " " + f.At.Block.Module.Dir + " " + identity(f)
		}
		waiting := map[string][]rewrite.Finding{}
		for _, f := range earlier {
			waiting[id(f)] = append(waiting[id(f)], f)
		}
		for i, f := range findings {
			if !isOld[i] && len(waiting[id(f)]) > 0 {
				isOld[i], waiting[id(f)] = true, waiting[id(f)][1:]
			}
		}
		earlier = nil
		for _, key := range slices.Sorted(maps.Keys(waiting)) {
			earlier = append(earlier, waiting[key]...)
		}
	}
	var fresh []rewrite.Finding
	for i, f := range findings {
		isAskedFor := slices.ContainsFunc(p.Keys, func(key settings.Key) bool { return names(p.finder, key.Address, f.At.Block.Module.Dir, f.Address) })
		if !isOld[i] || isAskedFor {
			fresh = append(fresh, f)
		}
	}
	return fresh
}

func lineOf(f rewrite.Finding) string {
	return strings.Join(strings.Fields(edit.Locate(f.At).Text), " ")
}

package migrate

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/env"
)

// graph is the local module calls. The tree's index also counts a source in a comment, which would
// make a root look like a child. It is safe for concurrent use.
type graph struct {
	tree     *config.Tree
	snapshot *config.Snapshot
	dirs     map[string]*config.Dir
	made     sync.Map // directory → []call
}

type call struct{ name, from, to string }

func newGraph(tree *config.Tree) *graph {
	g := &graph{tree: tree, snapshot: tree.Snapshot(), dirs: map[string]*config.Dir{}}
	for _, dir := range tree.Dirs() {
		g.dirs[dir.Path] = dir
	}
	return g
}

// callsIn lists the calls that a module makes under either engine.
func (g *graph) callsIn(dir string) []call {
	if known, ok := g.made.Load(dir); ok {
		return known.([]call)
	}
	var calls []call
	for _, dialect := range dialects {
		view := g.snapshot.View(dialect)
		for _, b := range view.Module(dir).Blocks {
			if callee := b.CalleeDir(); callee != "" {
				calls = append(calls, call{b.Name(), dir, callee})
			}
		}
		if !view.Diverges() {
			break
		}
	}
	g.made.Store(dir, calls)
	return calls
}

// callsOf lists the calls that other modules make of one.
func (g *graph) callsOf(dir string) (calls []call) {
	for _, caller := range g.tree.MayCall(dir) {
		for _, c := range g.callsIn(caller) {
			if c.to == dir && c.from != dir {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

func (g *graph) isRoot(dir string) bool { return len(g.callsOf(dir)) == 0 }

// above lists in order some modules and all that call them, at any depth.
func (g *graph) above(dirs []string) []string {
	return closure(dirs, func(dir string) (callers []string) {
		for _, c := range g.callsOf(dir) {
			callers = append(callers, c.from)
		}
		return callers
	})
}

func closure(start []string, next func(string) []string) []string {
	seen := map[string]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// rootsToPlan lists the roots and Terragrunt units that deploy a changed file.
func (r *run) rootsToPlan(groups []group) []string {
	var roots []string
	for _, dir := range r.graph.above(changedModules(groups)) {
		units := r.finder(dir).Units(dir)
		for _, unit := range units {
			roots = append(roots, filepath.Dir(unit.Path))
		}
		if r.graph.isRoot(dir) && !slices.ContainsFunc(units, func(u env.Unit) bool { return u.Err == nil }) {
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

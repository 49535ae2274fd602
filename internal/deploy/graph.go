package deploy

import (
	"slices"
	"sync"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// Graph is the local module calls of a tree as it is on disk. The tree's index also counts a source
// in a comment, which would make a root look like a child. It is safe for concurrent use.
type Graph struct {
	tree     *config.Tree
	snapshot *config.Snapshot
	made     sync.Map // directory → []call

	variables sync.Map // directory → func() map[string]bool
}

type call struct{ address, from, to string }

// NewGraph reads nothing yet.
func NewGraph(tree *config.Tree, snapshot *config.Snapshot) *Graph {
	return &Graph{tree: tree, snapshot: snapshot}
}

// callsIn lists the calls that a module makes under either engine.
func (g *Graph) callsIn(dir string) []call {
	if known, ok := g.made.Load(dir); ok {
		return known.([]call)
	}
	var calls []call
	for _, dialect := range config.Dialects {
		view := g.snapshot.View(dialect)
		for _, b := range view.Module(dir).OfType("module") {
			if callee := b.CalleeDir(); callee != "" {
				calls = append(calls, call{b.Address(), dir, callee})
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
func (g *Graph) callsOf(dir string) (calls []call) {
	for _, caller := range g.tree.MayCall(dir) {
		for _, c := range g.callsIn(caller) {
			if c.to == dir && c.from != dir {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// IsRoot reports whether no other module calls one.
func (g *Graph) IsRoot(dir string) bool { return len(g.callsOf(dir)) == 0 }

// Above lists in order some modules and all that call them, at any depth.
func (g *Graph) Above(dirs []string) []string {
	return config.Reachable(dirs, func(dir string) (callers []string) {
		for _, c := range g.callsOf(dir) {
			callers = append(callers, c.from)
		}
		return callers
	})
}

// MayBeAt reports whether a module may be the one that an address, perhaps copied from a plan, means.
func (g *Graph) MayBeAt(dir string, address addrs.Module) bool {
	path, calls := address.Calls(), g.callsOf(dir)
	return len(path) == 0 || len(calls) == 0 || slices.ContainsFunc(calls, func(c call) bool { return c.address == path[len(path)-1].Name })
}

// OnlyForTofu reports whether a module has only .tofu files, or is a plain module that only such
// modules call. Terraform would see no call of that one, and take it for a root.
func (g *Graph) OnlyForTofu(dir string) bool {
	if g.tree.AllTofu(dir) {
		return true
	}
	if slices.ContainsFunc(g.tree.Names(dir), config.IsTofuFile) || !slices.ContainsFunc(g.tree.MayCall(dir), g.tree.AllTofu) {
		return false
	}
	calls := g.callsOf(dir)
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(c call) bool { return !g.tree.AllTofu(c.from) })
}

// Package missing is the rule missing-move. It compares the working tree with an earlier commit or
// with a state, and finds the objects that have another address and no moved block.
//
// Each root is compared by itself: plan lists its objects, pairing tells which is which, and moves
// covers the pairs with statements. Those of all roots are then placed in modules, and made findings.
package missing

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
)

// Options say what to compare.
type Options struct {
	Finder *deploy.Finder
	// Earlier is the version of the tree to compare with. If it is nil, that is each state that the user gave.
	Earlier *Earlier
	// Tops lists the roots at or above some modules that the run asks about.
	Tops func(modules []string) []deploy.Top
	// Writable reports whether the run may change a module's directory.
	Writable func(dir string) bool
	// Rekey gives a block keys that are no positions, and writes no moves. It is false if no rule can.
	Rekey func(*config.View, *config.Block) (edit.Fix, bool)
	Jobs  int
}

// Earlier is the tree as a commit has it.
type Earlier struct {
	Snapshot *config.Snapshot
	Finder   *deploy.Finder
	// DataChanged lists the modules whose values or data files may differ.
	DataChanged []string
}

// Finding has the place as syntax too, for ignore comments.
type Finding struct {
	edit.Finding
	At config.Span
}

// Result is what the comparison of some modules gives.
type Result struct {
	Findings []Finding
	Loaded   []string // the modules on which they rest
	Skipped  []Skipped
	// Unsettled has the blocks whose instances the change moves or removes. A re-key of one would start from keys that are not deployed.
	Unsettled map[Block]bool
}

// Block is a resource or a call in the module of a directory.
type Block struct{ Dir, Address string }

// Skipped is a root that could not be compared, or not with its values.
type Skipped struct{ Dir, Why string }

// Find compares the roots at or above some modules.
func Find(snapshot *config.Snapshot, modules []string, opts Options) (result Result) {
	roots := compareRoots(snapshot, modules, opts, forget)
	result.Unsettled = map[Block]bool{}
	for _, r := range roots {
		result.Skipped = append(result.Skipped, r.skipped...)
		maps.Copy(result.Unsettled, r.unsettled)
	}
	roots = slices.DeleteFunc(roots, (*root).isQuiet)
	place(roots, opts)
	result.Findings = slices.Concat(report(roots, everything), reportDead(roots), reportShifts(snapshot, roots, opts), reportReuses(roots))
	for _, r := range roots {
		result.Loaded = append(result.Loaded, r.after.Loaded()...)
	}
	return result
}

// forget frees the syntax of a root that has nothing to report.
func forget(r *root) *root {
	if r.isQuiet() {
		return &root{skipped: r.skipped, unsettled: r.unsettled}
	}
	return r
}

// compareRoots gives what a function keeps of each root.
func compareRoots(snapshot *config.Snapshot, modules []string, opts Options, keep func(*root) *root) []*root {
	tops := opts.Tops(modules)
	roots, crashes := make([]*root, len(tops)), make([]any, len(tops))
	var workers errgroup.Group
	workers.SetLimit(opts.Jobs)
	for i, top := range tops {
		workers.Go(func() error {
			defer func() { crashes[i] = recover() }()
			roots[i] = keep(compareRoot(snapshot, top, opts))
			return nil
		})
	}
	_ = workers.Wait()
	for _, crash := range crashes {
		if crash != nil {
			panic(crash) // in the caller's goroutine, where it is reported
		}
	}
	return roots
}

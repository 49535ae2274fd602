package migrate

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
)

// lockTrees makes a writing run the only one in its repositories, from before it reads until after it writes.
func lockTrees(ctx context.Context, opts Options) (unlock func(), err error) {
	if !opts.Write {
		return func() {}, nil
	}
	s, err := newSelection(opts)
	if err != nil {
		return nil, err
	}
	var tops []string
	for _, dir := range s.dirs() {
		tops = append(tops, config.Top(dir))
	}
	slices.Sort(tops)
	return commit.Lock(ctx, slices.Compact(tops), func() { opts.Say("Waiting for another run of tf-fixkeys that is writing here.") })
}

// finishInterrupted completes the writes that an earlier run left, and puts back what it had not
// verified. It reports whether it changed the tree. A read-only run only reports them.
func finishInterrupted(tree *config.Tree, opts Options, log *problems) (changed bool) {
	var dirs []string
	for _, dir := range tree.Dirs() {
		for _, name := range dir.Names {
			if name != commit.Marker && !commit.IsRecord(name) {
				continue
			}
			path := filepath.Join(dir.Path, name)
			if !opts.Write {
				log.add(config.Problem{Path: path, Line: 1, Message: describeLeftover(path)})
				continue
			}
			dirs = append(dirs, dir.Path)
			if name != commit.Marker {
				continue
			}
			if err := commit.Finish(path); err != nil {
				log.addError("", err)
			} else {
				opts.Say("Finished the interrupted write in " + opts.relative(dir.Path) + ".")
			}
		}
	}
	for _, dir := range slices.Compact(dirs) {
		putBackUnverified(tree, dir, opts, log)
	}
	return len(dirs) > 0
}

// putBackUnverified lists the directory again, since finishing a write adds or removes its records.
func putBackUnverified(tree *config.Tree, dir string, opts Options, log *problems) {
	entries, _ := os.ReadDir(dir) // the index reports an error
	for _, e := range entries {
		if !commit.IsRecord(e.Name()) {
			continue
		}
		if opts.Finish || hasNewerState(tree, filepath.Join(dir, e.Name())) {
			log.add(config.Problem{Path: filepath.Join(dir, e.Name()), Line: 1, Message: "an interrupted --verify left a change here that may have been applied since, " +
				"so it is not put back\nif it was applied, delete each " + e.Name() + "; if not, restore its files from version control too"})
		} else if err := commit.PutBack(filepath.Join(dir, e.Name())); err != nil {
			problem, _ := asProblem(err)
			problem.Message += ", so the change that an interrupted --verify left cannot be put back\n" +
				"it is not verified: restore its files from version control, or check that no plan destroys anything; then delete each " + e.Name()
			log.add(problem)
		} else {
			opts.Say("An interrupted --verify left a change in " + opts.relative(dir) + ", which is now put back.")
			opts.Say("  If that change was applied meanwhile, make the fix again first: a plan of the old keys would destroy objects.")
		}
	}
}

// hasNewerState reports whether a local state of the module that holds a record, or of one that may
// call it, has been written since the record was.
func hasNewerState(tree *config.Tree, record string) bool {
	written, err := os.Stat(record)
	for _, dir := range config.Reachable([]string{filepath.Dir(record)}, tree.MayCall) {
		states, _ := filepath.Glob(filepath.Join(dir, "terraform.tfstate.d", "*", "terraform.tfstate"))
		for _, path := range append(states, filepath.Join(dir, "terraform.tfstate")) {
			if state, errState := os.Stat(path); err == nil && errState == nil && state.ModTime().After(written.ModTime()) {
				return true
			}
		}
	}
	return false
}

// describeLeftover says what a marker or a record means to a run that will not touch it.
func describeLeftover(path string) string {
	// In this order: a file that is still there after the lock was free is a dead run's.
	isLive := commit.IsLocked(filepath.Dir(path))
	_, err := os.Lstat(path)
	switch {
	case isLive || err != nil:
		return "another run of tf-fixkeys is writing here: run again when it has finished"
	case filepath.Base(path) == commit.Marker:
		return "an earlier run was interrupted while writing here: run tf-fixkeys without --dry-run or --check to finish it"
	}
	return "an interrupted --verify left a change here that is not verified: run tf-fixkeys without --dry-run or --check to put it back"
}

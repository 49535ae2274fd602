package migrate

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
)

// group is changes that are written all or not at all.
type group []commit.Change

// groups splits the pending tree's changes as finely as its fixes allow.
func (d *pendingTree) groups() []group {
	linked := map[string][]string{}
	for _, paths := range d.links {
		for i := 1; i < len(paths); i++ {
			linked[paths[0]], linked[paths[i]] = append(linked[paths[0]], paths[i]), append(linked[paths[i]], paths[0])
		}
	}
	var groups []group
	grouped := map[string]bool{}
	for _, start := range slices.Sorted(maps.Keys(d.files)) {
		if grouped[start] {
			continue
		}
		var g group
		for _, path := range config.Reachable([]string{start}, func(path string) []string { return linked[path] }) {
			f := d.files[path]
			grouped[path] = true
			g = append(g, commit.Change{Path: path, Old: f.old, New: f.new, First: f.appended, Dirs: f.holders})
		}
		if !slices.ContainsFunc(g, func(c commit.Change) bool { return d.stuck[c.Path] }) {
			groups = append(groups, g)
		}
	}
	return groups
}

func changedModules(groups []group) (dirs []string) {
	for _, c := range slices.Concat(groups...) {
		dirs = append(dirs, c.Dirs...)
	}
	return dirs
}

// write returns the groups that are on disk afterwards.
func write(ctx context.Context, groups []group, log *problems) (written []group) {
	for _, g := range groups {
		if ctx.Err() != nil {
			log.add(config.Problem{Message: "interrupted: each fix is written whole or not at all, so run again for the rest"})
			break
		}
		if err := commit.Write(g); err != nil {
			log.addError("", err)
		} else {
			written = append(written, g)
		}
	}
	return written
}

// putBack returns the groups that it could not undo.
func putBack(groups []group, log *problems) (left []group) {
	for _, g := range groups {
		undo := slices.Clone(g)
		for i, c := range g {
			// The moves go last, for the reason that they were written first.
			undo[i].Old, undo[i].New, undo[i].First = c.New, c.Old, !c.First
		}
		if err := commit.Write(undo); err != nil {
			log.addError("the change could not be taken back, so restore its files from version control\n", err)
			left = append(left, g)
		}
	}
	return left
}

// finishInterrupted completes the writes that an earlier run left, and reports whether it changed the tree.
func finishInterrupted(tree *config.Tree, opts Options, log *problems) (changed bool) {
	for _, dir := range tree.Dirs() {
		if !slices.Contains(dir.Names, commit.Marker) {
			continue
		}
		marker := filepath.Join(dir.Path, commit.Marker)
		if !opts.Write {
			log.add(config.Problem{Path: marker, Line: 1, Message: "an earlier run was interrupted while writing here: " +
				"run tf-fixkeys without --dry-run or --check to finish it"})
		} else if err := commit.Finish(marker); err != nil {
			log.addError("", err)
		} else {
			changed = true
			opts.Say("Finished the interrupted write in " + opts.relative(dir.Path) + ".")
		}
	}
	return changed
}

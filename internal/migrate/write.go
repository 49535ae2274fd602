package migrate

import (
	"context"
	"maps"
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
			g = append(g, commit.Change{Path: path, Old: f.old, New: f.new, First: f.appended || f.isScript, Dirs: f.holders, Executable: f.isScript})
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

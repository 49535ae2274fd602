package config

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// At is the tree as a revision has it. Only the directories that differ are read again.
func (t *Tree) At(r *Revision) *Tree {
	earlier := newTree()
	earlier.Revision, earlier.NoPrefilters, earlier.dirs = r, t.NoPrefilters, maps.Clone(t.dirs)
	earlier.tops, earlier.settings, earlier.hidden = t.tops, t.settings, t.hidden

	stale, units := map[string]bool{}, slices.Clone(t.units)
	for _, path := range r.Changed() {
		dir, name := filepath.Dir(path), filepath.Base(path)
		for _, linker := range t.linkers[path] {
			stale[linker] = true
		}
		switch {
		case t.dirs[dir] == nil && !t.isWalked(dir):
		case IsConfigFile(name):
			stale[dir] = true
		case isUnitFile(name):
			units = append(units, path)
		}
	}
	slices.Sort(units)
	earlier.units = slices.DeleteFunc(slices.Compact(units), func(path string) bool { return !r.Exists(path) })
	for dir := range stale {
		delete(earlier.dirs, dir)
		if d := earlier.dir(dir); len(d.Names) > 0 {
			earlier.dirs[dir] = d
		}
	}
	earlier.link()
	return earlier
}

// isWalked reports whether the index would hold a directory, if that had configuration files.
func (t *Tree) isWalked(dir string) bool {
	below := Relative(t.TopOf(dir), dir)
	return below == "." || !slices.ContainsFunc(strings.Split(below, "/"), isSkipped)
}

// Mentioning lists the module directories whose bytes hold any of some texts.
func (t *Tree) Mentioning(texts []string) (dirs []string) {
	for _, d := range t.sorted {
		if slices.ContainsFunc(d.Names, func(name string) bool { return holdsAny(t.source(d, name), texts) }) {
			dirs = append(dirs, d.Path)
		}
	}
	return dirs
}

func (t *Tree) source(d *Dir, name string) []byte {
	if src, ok := d.sources[name]; ok {
		return src
	}
	src, _ := t.Revision.ReadFile(d.File(name)) // skim has reported an error
	return src
}

func holdsAny(src []byte, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(src, []byte(text)) })
}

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

// Mentioning lists the modules whose bytes hold any of some paths that start with "../".
func (t *Tree) Mentioning(paths []string) (dirs []string) {
	for _, d := range t.sorted {
		if t.holdsAny(d, "../", paths) {
			dirs = append(dirs, d.Path)
		}
	}
	return dirs
}

// MayReadFiles reports whether a module may call file(), fileset() or the like.
func (t *Tree) MayReadFiles(dir string) bool { return t.holdsAny(t.dir(dir), "file", []string{"file"}) }

// Linking lists the modules that hold a symlink to one of some files, or to a directory above one.
func (t *Tree) Linking(files []string) (dirs []string) {
	for _, link := range t.otherLinks {
		target := Resolve(link)
		if !slices.ContainsFunc(files, func(file string) bool { return Under(file, target) }) {
			continue
		}
		for dir := range Upward(filepath.Dir(link)) {
			if t.dirs[dir] != nil {
				dirs = append(dirs, dir)
				break
			}
		}
	}
	return dirs
}

// holdsAny looks for some texts that have a common start.
func (t *Tree) holdsAny(d *Dir, start string, texts []string) bool {
	for _, name := range d.Names {
		src := t.source(d, name)
		for at := bytes.Index(src, []byte(start)); at >= 0; at = bytes.Index(src, []byte(start)) {
			if slices.ContainsFunc(texts, func(text string) bool { return bytes.HasPrefix(src[at:], []byte(text)) }) {
				return true
			}
			src = src[at+1:]
		}
	}
	return false
}

func (t *Tree) source(d *Dir, name string) []byte {
	if src, ok := d.sources[name]; ok {
		return src
	}
	src, _ := t.Revision.ReadFile(d.File(name)) // skim has reported an error
	return src
}

package config

import (
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// At is the tree as a revision has it. Only the directories that differ are read again.
func (t *Tree) At(r *Revision) *Tree {
	earlier := newTree()
	earlier.Revision, earlier.NoPrefilters, earlier.dirs = r, t.NoPrefilters, maps.Clone(t.dirs)
	earlier.Excludes = t.Excludes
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

// wayUp finds "teams/" in "${path.module}/../../teams/${name}.yaml".
var wayUp = regexp.MustCompile(`(?:\.\./)+([^"$%*{\s]*)`)

// Mentioning lists the modules whose bytes spell a way up and then down to one of some files, or to
// a directory above one. If the way down is all computed, they must spell the file's extension.
func (t *Tree) Mentioning(files []string) (dirs []string) {
	tfvars := map[string][]string{} // may give the path too
	for _, path := range t.others {
		dir := t.ModuleAround(path)
		tfvars[dir] = append(tfvars[dir], Relative(dir, path))
	}
	for _, d := range t.sorted {
		for _, down := range t.waysDown(d, tfvars[d.Path]) {
			leadsTo := func(file string) bool {
				return strings.Contains(filepath.ToSlash(file), "/"+down) && (down != "" || t.holds(d, filepath.Ext(file)))
			}
			if slices.ContainsFunc(files, leadsTo) {
				dirs = append(dirs, d.Path)
				break
			}
		}
	}
	return dirs
}

// waysDown leaves out the sources of module calls.
func (t *Tree) waysDown(d *Dir, tfvars []string) (ways []string) {
	for _, name := range slices.Concat(d.Names, tfvars) {
		for line := range bytes.Lines(t.source(d, name)) {
			if !bytes.Contains(line, []byte("../")) {
				continue
			}
			for _, found := range wayUp.FindAllSubmatch(line, -1) {
				if !slices.Contains(d.Callees, filepath.Join(d.Path, string(found[0]))) {
					ways = append(ways, string(found[1]))
				}
			}
		}
	}
	return ways
}

// MayReadFiles reports whether a module may call file(), fileset() or the like.
func (t *Tree) MayReadFiles(dir string) bool { return t.holds(t.dir(dir), "file") }

// Linking lists the modules that hold a symlink to one of some files, or to a directory above one.
func (t *Tree) Linking(files []string) (dirs []string) {
	for _, link := range t.otherLinks {
		target := Resolve(link)
		if slices.ContainsFunc(files, func(file string) bool { return Under(file, target) }) {
			dirs = append(dirs, t.ModuleAround(link))
		}
	}
	return dirs
}

func (t *Tree) holds(d *Dir, text string) bool {
	return slices.ContainsFunc(d.Names, func(name string) bool { return bytes.Contains(t.source(d, name), []byte(text)) })
}

func (t *Tree) source(d *Dir, name string) []byte {
	if src, ok := d.sources[name]; ok {
		return src
	}
	src, _ := t.Revision.ReadFile(d.File(name)) // skim has reported an error
	return src
}

// HasSameFiles reports whether two versions of a module have the same code, to the byte.
func (m *Module) HasSameFiles(other *Module) bool {
	return slices.EqualFunc(m.Files, other.Files, func(a, b *File) bool { return a.Name == b.Name && bytes.Equal(a.Src, b.Src) })
}

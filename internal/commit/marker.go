package commit

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Marker is the name of the file that makes a module's plans fail while a group is half written.
// It is not valid HCL: pass it to Finish before loading its directory.
const Marker = "tf-fixkeys-unfinished.tf"

// Only a syntax error stops every version of both engines, also under -target. They print its line.
const markerHead = `"tf-fixkeys was interrupted while writing. Run tf-fixkeys again to finish."

# The line above fails every plan on purpose: a plan of half a fix could destroy objects.
# Do not delete this file. tf-fixkeys needs the record below, and removes it when done.
# `

var (
	groupID    = regexp.MustCompile(`^[A-Z2-7]+$`)
	errDamaged = errors.New("is damaged, so the interrupted write cannot be finished: restore the modules from version control, and delete it")
)

func (g *group) mark(dir string) error {
	journal, err := g.withPaths(func(path string) (string, error) {
		rel, err := filepath.Rel(dir, path)
		return filepath.ToSlash(rel), err
	})
	if err != nil {
		return err
	}
	record, err := json.Marshal(journal)
	if err != nil {
		return err
	}
	marker := filepath.Join(dir, Marker)
	if err := g.stage(marker, after, slices.Concat([]byte(markerHead), record, []byte("\n")), Change{}.mode()); err != nil {
		return err
	}
	if err := g.step(); err != nil {
		return err
	}
	return os.Rename(g.staged(marker, after), marker)
}

// readMarker returns the group that the marker in a real, absolute directory records.
func readMarker(dir string) (*group, error) {
	marker := filepath.Join(dir, Marker)
	if info, err := os.Lstat(marker); err == nil && !info.Mode().IsRegular() {
		return nil, &Error{marker, errDamaged}
	}
	src, err := os.ReadFile(marker)
	if err != nil {
		return nil, failed(marker, "read", err)
	}
	var g group
	if json.Unmarshal(lastComment(src), &g) != nil || !groupID.MatchString(g.ID) || !slices.Contains(g.Dirs, ".") {
		return nil, &Error{marker, errDamaged}
	}
	return g.withPaths(func(path string) (string, error) { return filepath.Join(dir, path), nil })
}

// marks reports whether dir holds this group's marker, and not another's.
func (g *group) marks(dir string) bool {
	other, err := readMarker(dir)
	return err == nil && other.ID == g.ID
}

// withPaths copies the journal. On disk its paths are relative, so that a tree can be moved.
func (g *group) withPaths(convert func(string) (string, error)) (*group, error) {
	out := &group{ID: g.ID, Files: slices.Clone(g.Files), Dirs: slices.Clone(g.Dirs)}
	var err error
	for i, f := range g.Files {
		out.Files[i].Path, err = convert(f.Path)
		if err != nil {
			return nil, err
		}
	}
	for i, dir := range g.Dirs {
		out.Dirs[i], err = convert(dir)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// lastComment is where a marker or a record keeps its JSON.
func lastComment(src []byte) []byte {
	return bytes.TrimPrefix(src[bytes.LastIndex(src, []byte("\n#"))+1:], []byte("#"))
}

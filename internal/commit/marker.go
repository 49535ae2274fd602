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

// maxJournals is how many markers of a group hold its journal, which lists every file. The others name
// those, or a write to n modules would take n² bytes.
const maxJournals = 8

func (g *group) journalDirs() []string { return g.Dirs[:min(len(g.Dirs), maxJournals)] }

func (g *group) mark(dir string, withJournal bool) error {
	content := g
	if !withJournal {
		content = &group{ID: g.ID, JournalIn: g.journalDirs()}
	}
	journal, err := content.withPaths(func(path string) (string, error) {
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

// readJournal returns the group to which the marker in a real, absolute directory belongs.
func readJournal(dir string) (*group, error) {
	own, err := readMarker(dir)
	if err != nil || own.JournalIn == nil {
		return own, err
	}
	for _, other := range own.JournalIn {
		if g, err := readMarker(other); err == nil && g.ID == own.ID && slices.Contains(g.Dirs, dir) {
			return g, nil
		}
	}
	return nil, &Error{filepath.Join(dir, Marker), errDamaged}
}

// readMarker returns what the marker in a directory records.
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
	if json.Unmarshal(lastComment(src), &g) != nil || !groupID.MatchString(g.ID) || g.JournalIn == nil && !slices.Contains(g.Dirs, ".") {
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
	out := &group{ID: g.ID, Files: slices.Clone(g.Files), Dirs: slices.Clone(g.Dirs), JournalIn: slices.Clone(g.JournalIn)}
	var err error
	for i, f := range g.Files {
		out.Files[i].Path, err = convert(f.Path)
		if err != nil {
			return nil, err
		}
	}
	for _, dirs := range [][]string{out.Dirs, out.JournalIn} {
		for i, dir := range dirs {
			if dirs[i], err = convert(dir); err != nil {
				return nil, err
			}
		}
	}
	return out, nil
}

// lastComment is where a marker or a record keeps its JSON.
func lastComment(src []byte) []byte {
	return bytes.TrimPrefix(src[bytes.LastIndex(src, []byte("\n#"))+1:], []byte("#"))
}

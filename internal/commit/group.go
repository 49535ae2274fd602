package commit

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// group is one all-or-nothing write. Its exported fields are the journal.
type group struct {
	ID    string
	Files []file   // in the order of writing
	Dirs  []string // where the markers go; none for a single file
	// JournalIn is all that most markers of a large group have besides the ID: see maxJournals.
	JournalIn []string `json:",omitempty"`

	step func() error
}

// prepare does all that needs room on the disk. The old contents are staged too,
// so that going back is also only a matter of renaming.
func (g *group) prepare(changes []Change) error {
	for _, c := range changes {
		err := g.stage(c.Path, after, c.New, c.mode())
		if err == nil && len(changes) > 1 {
			err = g.stage(c.Path, before, c.Old, c.mode())
		}
		if err != nil {
			return failed(c.Path, "written", err)
		}
	}
	for i, dir := range g.Dirs {
		if err := g.mark(dir, i < maxJournals); err != nil {
			return failed(filepath.Join(dir, Marker), "written", err)
		}
	}
	g.sync()
	return nil
}

// turn gives every file its old or its new content. Going back undoes the last write first.
func (g *group) turn(to side) error {
	files := slices.Clone(g.Files)
	if to == before {
		slices.Reverse(files)
	}
	for _, f := range files {
		if err := g.turnFile(f, to); err != nil {
			return err
		}
	}
	g.sync()
	return nil
}

func (g *group) turnFile(f file, to side) error {
	nothingToUndo := to == before && !f.is(after)
	if nothingToUndo || f.is(to) {
		return nil
	}
	if err := g.step(); err != nil {
		return failed(f.Path, "replaced", err)
	}
	// Staging took time, in which an editor may have saved the file.
	if err := f.replaceable(to.other()); err != nil {
		return err
	}
	var err error
	if f.Sums[to] == absent {
		err = os.Remove(f.Path)
	} else {
		err = os.Rename(g.staged(f.Path, to), f.Path)
	}
	if err != nil {
		return failed(f.Path, "replaced", err)
	}
	return nil
}

// clear removes the staged files and then the markers. The files must all be on one side.
func (g *group) clear() error {
	for _, f := range g.Files {
		g.discard(g.staged(f.Path, after))
		g.discard(g.staged(f.Path, before))
	}
	// The markers that only point to the journal must not outlive it.
	if err := g.unmark(g.Dirs[len(g.journalDirs()):]); err != nil {
		return err
	}
	return g.unmark(g.journalDirs())
}

func (g *group) unmark(dirs []string) error {
	var errs []error
	for _, dir := range dirs {
		marker := filepath.Join(dir, Marker)
		g.discard(g.staged(marker, after))
		if !g.marks(dir) {
			continue
		}
		if err := g.remove(marker); err != nil {
			errs = append(errs, failed(marker, "removed, and plans fail until it is", err))
		}
	}
	return errors.Join(errs...)
}

func (g *group) remove(path string) error {
	if err := g.step(); err != nil {
		return err
	}
	return os.Remove(path)
}

// discard removes a staged file. One that stays does no harm, as engines ignore it.
func (g *group) discard(path string) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		_ = g.remove(path)
	}
}

// sweep removes what killed runs staged for these files before they had a journal.
func (g *group) sweep() {
	targets := make([]string, 0, len(g.Files)+len(g.Dirs))
	for _, f := range g.Files {
		targets = append(targets, f.Path)
	}
	for _, dir := range g.Dirs {
		targets = append(targets, filepath.Join(dir, Marker))
	}
	prefixes := map[string]map[string]bool{} // by directory
	for _, target := range targets {
		dir := filepath.Dir(target)
		if prefixes[dir] == nil {
			prefixes[dir] = map[string]bool{}
		}
		prefixes[dir][stagedPrefix(target)] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(prefixes)) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); prefixes[dir][name[:strings.LastIndexByte(name, '-')+1]] {
				g.discard(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

// sync keeps a power cut from reordering the markers and the renames.
// Not every system can sync a directory, so a failure is no error.
func (g *group) sync() {
	if len(g.Dirs) == 0 {
		return
	}
	dirs := slices.Clone(g.Dirs)
	for _, f := range g.Files {
		dirs = append(dirs, filepath.Dir(f.Path))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if d, err := os.Open(dir); err == nil {
			_ = d.Sync()
			_ = d.Close()
		}
	}
}

package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Finish completes the interrupted group that a marker belongs to, and removes all of its markers.
// A group that had not begun to rename, or was being undone, is left undone instead.
// A marker that has gone is no error, so a caller can pass each one that it found.
func Finish(marker string) error {
	defer holdSignals()()
	return finish(marker, func() error { return nil })
}

func finish(marker string, step func() error) error {
	if _, err := os.Lstat(marker); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	dir, err := filepath.Abs(filepath.Dir(marker))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return failed(marker, "read", err)
	}
	g, err := readJournal(dir)
	if err != nil {
		return err
	}
	g.step = step
	to, err := g.direction()
	if err != nil {
		return err
	}
	if err := g.turn(to); err != nil {
		return err
	}
	return g.clear()
}

// direction decides whether to complete an interrupted write or to undo it.
func (g *group) direction() (side, error) {
	begun := slices.ContainsFunc(g.Files, func(f file) bool { return f.is(after) })
	guarded := !slices.ContainsFunc(g.Dirs, func(dir string) bool { return !g.marks(dir) })
	if !begun && !guarded {
		return before, nil // going on would leave some module half written with no marker
	}
	stuck := slices.IndexFunc(g.Files, func(f file) bool { return !g.reaches(f, after) })
	if stuck < 0 {
		return after, nil
	}
	if !slices.ContainsFunc(g.Files, func(f file) bool { return !g.reaches(f, before) }) {
		return before, nil
	}
	return before, &Error{g.Files[stuck].Path, fmt.Errorf(
		"an interrupted write cannot be finished, as this file or its staged copy has changed since: restore the files that %s lists from version control, and run tf-fixkeys again", Marker)}
}

// reaches reports whether f has the content of a side, or can be given it. A marker may have come
// with a checkout and cannot be trusted alone: the staged file must lie beside the target, intact.
func (g *group) reaches(f file, to side) bool {
	if f.is(to) {
		return true
	}
	want := f.Sums[to]
	if want == absent {
		want = checksum([]byte{})
	}
	staged, _, err := inspect(g.staged(f.Path, to))
	return err == nil && staged == want && f.is(to.other())
}

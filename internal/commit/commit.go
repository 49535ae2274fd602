// Package commit is the only code that writes to the user's files.
//
// A group of changes is staged beside its targets, so that all that is left to do is to rename.
// While a group of several files is being renamed, a marker in each module makes plans fail:
// a key edit without its moves would plan to destroy. The marker is also the journal
// from which Finish completes the work of a killed process. Callers hold the Lock throughout,
// so that a marker which they meet is never that of a live one.
package commit

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Change is the new content of one file.
type Change struct {
	Path  string   // absolute, with symlinks resolved
	Old   []byte   // nil: the file did not exist
	New   []byte   // nil: remove the file, as when undoing a write that created it
	First bool     // moved blocks, which are written before the others
	Dirs  []string // the module directories that load the file

	Executable bool // if the file is new

	private bool // a new file that only its owner may read, as it holds a copy of others
}

// mode is that of a new file, before the umask.
func (c Change) mode() fs.FileMode {
	switch {
	case c.private:
		return 0o600
	case c.Executable:
		return 0o777
	}
	return 0o666
}

// Error says which file stood in the way.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

var (
	errChanged    = errors.New("changed on disk since it was read: run tf-fixkeys again")
	errReadOnly   = errors.New("is read-only: make it writable, or leave it out with --exclude")
	errIrregular  = errors.New("is a symlink or a special file, which is never replaced")
	errRepeated   = errors.New("is changed twice in one write")
	errUnfinished = errors.New("was left by an interrupted run: run tf-fixkeys again")
)

// failed drops the name of our staged file from a system error, since it means nothing to the user.
func failed(path, doing string, err error) error {
	return &Error{path, fmt.Errorf("cannot be %s: %w", doing, cmp.Or(errors.Unwrap(err), err))}
}

// Write makes all of the changes or none. An interrupt is held until it returns.
// Any error holds an *Error.
func Write(changes []Change) error {
	defer holdSignals()()
	return write(changes, func() error { return nil })
}

// write calls step before each change to the disk, where tests make it fail or die.
func write(changes []Change, step func() error) error {
	changes = inOrder(changes)
	g, err := newGroup(changes, step)
	if err != nil {
		return err
	}
	if err := g.prepare(changes); err != nil {
		return errors.Join(err, g.clear())
	}
	if err := g.turn(after); err != nil {
		if stuck := g.turn(before); stuck != nil {
			return errors.Join(err, stuck) // the markers stay, for Finish
		}
		return errors.Join(err, g.clear())
	}
	g.sweep()
	return g.clear()
}

// inOrder drops what changes nothing. Moves are written first and removed last.
func inOrder(changes []Change) []Change {
	rank := func(c Change) int {
		switch {
		case c.New == nil:
			return 2
		case c.First:
			return 0
		}
		return 1
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
		return (c.Old == nil) == (c.New == nil) && bytes.Equal(c.Old, c.New)
	})
	slices.SortStableFunc(changes, func(a, b Change) int { return rank(a) - rank(b) })
	return changes
}

// newGroup checks all that can be checked without writing.
func newGroup(changes []Change, step func() error) (*group, error) {
	g := &group{ID: rand.Text(), step: step}
	seen := map[string]bool{}
	var dirs []string
	for _, c := range changes {
		if seen[c.Path] {
			return nil, &Error{c.Path, errRepeated}
		}
		seen[c.Path] = true
		f := file{Path: c.Path, Sums: [2]string{checksum(c.Old), checksum(c.New)}}
		if err := f.replaceable(before); err != nil {
			return nil, err
		}
		g.Files = append(g.Files, f)
		dirs = append(dirs, c.Dirs...)
		if len(c.Dirs) == 0 {
			dirs = append(dirs, filepath.Dir(c.Path))
		}
	}
	dirs, err := unmarked(dirs)
	if len(changes) > 1 {
		g.Dirs = dirs
	}
	return g, err
}

// unmarked returns each real directory once, provided that none has a marker.
func unmarked(dirs []string) ([]string, error) {
	var resolved []string
	for _, dir := range dirs {
		target, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, failed(dir, "read", err)
		}
		marker := filepath.Join(target, Marker)
		if _, err := os.Lstat(marker); !errors.Is(err, fs.ErrNotExist) {
			return nil, &Error{marker, errUnfinished}
		}
		resolved = append(resolved, target)
	}
	slices.Sort(resolved)
	return slices.Compact(resolved), nil
}

package commit

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"tf-fixkeys/internal/config"
)

// A record holds only comments, so that the verifying plans can run. It is a .tf file so that the index finds it.
const recordHead = `# tf-fixkeys --verify has changed files here, and has not verified them yet. Do not apply or commit them.
# If that run has died, run tf-fixkeys again: it puts them back from the record below.
# `

var (
	recordName = regexp.MustCompile(`^tf-fixkeys-unverified-[A-Z2-7]+\.tf$`)
	errRecord  = errors.New("is missing or damaged")
)

// record is one directory's part of a group that is written but not verified. It may have come with
// a checkout and cannot be trusted, so it speaks only for the files beside it.
type record struct {
	Dirs  []string // all that have a part, relative to this one
	Files []recordedFile
}

type recordedFile struct {
	Name   string
	Old    []byte
	NewSum string
	First  bool
}

// IsRecord reports whether a file name is that of a record of an unverified change.
func IsRecord(name string) bool { return recordName.MatchString(name) }

// WithRecords adds the files from which PutBack can undo a group in a later run. As part of the
// group, they are on disk exactly when its changes are.
func WithRecords(changes []Change) []Change {
	byDir := map[string][]recordedFile{}
	for _, c := range changes {
		dir := filepath.Dir(c.Path)
		byDir[dir] = append(byDir[dir], recordedFile{filepath.Base(c.Path), c.Old, checksum(c.New), c.First})
	}
	for _, c := range changes {
		for _, dir := range c.Dirs {
			if byDir[dir] == nil {
				byDir[dir] = []recordedFile{} // it loads the file through a symlink
			}
		}
	}
	dirs := slices.Sorted(maps.Keys(byDir))
	name := "tf-fixkeys-unverified-" + rand.Text()[:8] + ".tf"
	all := slices.Clone(changes)
	for _, dir := range dirs {
		r := record{Files: byDir[dir]}
		for _, other := range dirs {
			r.Dirs = append(r.Dirs, config.Relative(dir, other))
		}
		encoded, _ := json.Marshal(r) // it holds nothing that can fail
		all = append(all, Change{Path: filepath.Join(dir, name), New: fmt.Appendf(nil, "%s%s\n", recordHead, encoded), First: true, private: true})
	}
	return all
}

// Undo is the changes that take some back.
func Undo(changes []Change) []Change {
	undo := slices.Clone(changes)
	for i, c := range changes {
		// The moves go last, for the reason that they were written first.
		undo[i].Old, undo[i].New, undo[i].First = c.New, c.Old, !c.First
	}
	return undo
}

// PutBack undoes the group that a record belongs to, and removes all of its records. If a file has
// been edited since, it changes nothing: old keys with new moves, or the reverse, could destroy.
func PutBack(path string) error {
	first, _, err := readRecord(path)
	if err != nil {
		return err
	}
	var written []Change
	for _, dir := range first.Dirs {
		part, err := recordedChanges(filepath.Join(filepath.Dir(path), dir, filepath.Base(path)))
		if err != nil {
			return err
		}
		written = append(written, part...)
	}
	return Write(Undo(written))
}

// recordedChanges lists the record itself, and those of its changes that are still on disk.
func recordedChanges(path string) ([]Change, error) {
	r, src, err := readRecord(path)
	if err != nil {
		return nil, err
	}
	changes := []Change{{Path: path, New: src, First: true}}
	for _, recorded := range r.Files {
		f := file{filepath.Join(filepath.Dir(path), filepath.Base(recorded.Name)), [2]string{checksum(recorded.Old), recorded.NewSum}}
		if f.is(before) {
			continue
		}
		now, _ := config.ReadFile(f.Path) // nil if it is absent
		if checksum(now) != recorded.NewSum {
			return nil, &Error{f.Path, errors.New("has been edited since")}
		}
		changes = append(changes, Change{Path: f.Path, Old: recorded.Old, New: now, First: recorded.First})
	}
	return changes, nil
}

func readRecord(path string) (r record, src []byte, err error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		src, _ = os.ReadFile(path)
	}
	if json.Unmarshal(lastComment(src), &r) != nil || !slices.Contains(r.Dirs, ".") {
		return r, nil, &Error{path, errRecord}
	}
	return r, src, nil
}

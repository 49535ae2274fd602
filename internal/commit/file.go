package commit

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// side is one of the two contents of a file.
type side int

const (
	before side = iota
	after
)

func (s side) other() side { return after - s }

// absent is the checksum of a file that does not exist.
const absent = "absent"

type file struct {
	Path string
	Sums [2]string // by side
}

func checksum(content []byte) string {
	if content == nil {
		return absent
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// inspect returns the checksum and mode of a regular file, and never follows a symlink.
func inspect(path string) (sum string, mode fs.FileMode, err error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent, 0, nil
	case err != nil:
		return "", 0, failed(path, "read", err)
	case !info.Mode().IsRegular():
		return "", 0, &Error{path, errIrregular}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", 0, failed(path, "read", err)
	}
	return checksum(content), info.Mode(), nil
}

func (f file) is(s side) bool {
	sum, _, err := inspect(f.Path)
	return err == nil && sum == f.Sums[s]
}

// replaceable checks that the file is still on side s. The mode is checked by hand,
// since neither a rename nor root is stopped by it.
func (f file) replaceable(s side) error {
	sum, mode, err := inspect(f.Path)
	switch {
	case err != nil:
		return err
	case sum != f.Sums[s]:
		return &Error{f.Path, errChanged}
	case sum != absent && mode&0o200 == 0:
		return &Error{f.Path, errReadOnly}
	}
	return nil
}

// stagedPrefix ties a staged file to its target by a hash, as the name itself may be too long.
func stagedPrefix(target string) string {
	return ".tf-fixkeys-" + checksum([]byte(filepath.Base(target)))[:16] + "-"
}

func (g *group) staged(target string, s side) string {
	return filepath.Join(filepath.Dir(target), stagedPrefix(target)+g.ID+[...]string{".old", ".new"}[s])
}

// stage writes content beside target, with the target's mode and owner, or perm if it is new.
// Nil content leaves an empty file, which is what lets Finish remove the target.
func (g *group) stage(target string, s side, content []byte, perm fs.FileMode) error {
	if err := g.step(); err != nil {
		return err
	}
	info, err := os.Lstat(target)
	exists := err == nil
	if exists {
		perm = 0o600
	}
	out, err := os.OpenFile(g.staged(target, s), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = out.Write(content)
	if err == nil && exists {
		keepOwner(out, info)
		err = out.Chmod(info.Mode())
	}
	return cmp.Or(err, out.Sync(), out.Close())
}

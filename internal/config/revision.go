package config

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Revision is the file system as a commit has it: the disk, but for the files that differ. A nil
// Revision is the disk. Paths are absolute.
type Revision struct {
	files map[string]*Version        // nil for a file that the commit lacks
	names map[string]map[string]bool // directory → the entries that are among files, or lead to one
}

// Version is a file in a commit.
type Version struct {
	Content  []byte // for a symlink, its target
	IsLink   bool
	TooLarge bool // so it has no Content
}

// NewRevision takes the files that differ from the disk, with nil for each that the commit lacks.
func NewRevision(files map[string]*Version) *Revision {
	r := &Revision{files: files, names: map[string]map[string]bool{}}
	for path, version := range files {
		for at := path; version != nil && filepath.Dir(at) != at; at = filepath.Dir(at) {
			dir := filepath.Dir(at)
			if r.names[dir] == nil {
				r.names[dir] = map[string]bool{}
			}
			r.names[dir][filepath.Base(at)] = true
		}
	}
	return r
}

// Changed lists the files that differ from the disk.
func (r *Revision) Changed() []string { return slices.Sorted(maps.Keys(r.files)) }

// lstat takes a path whose directory has its symlinks resolved.
func (r *Revision) lstat(path string) (fs.FileInfo, error) {
	version, differs := r.files[path]
	switch {
	case version != nil || r.names[path] != nil:
		return versionInfo{filepath.Base(path), version}, nil
	case differs:
		return nil, &fs.PathError{Op: "lstat", Path: path, Err: fs.ErrNotExist}
	}
	return os.Lstat(path)
}

const maxLinks = 40

// Resolve follows symlinks. It leaves a path that does not exist as it is.
func (r *Revision) Resolve(path string) string {
	if r == nil {
		return Resolve(path)
	}
	links := 0
	resolved, _ := r.resolve(path, &links)
	return cmp.Or(resolved, path)
}

func (r *Revision) resolve(path string, links *int) (string, error) {
	if filepath.Dir(path) == path {
		return path, nil
	}
	dir, err := r.resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, filepath.Base(path))
	info, err := r.lstat(path)
	if err != nil {
		return "", err
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return path, nil
	}
	if *links++; *links > maxLinks {
		return "", errors.New("too many links")
	}
	target, err := os.Readlink(path)
	if version := r.files[path]; version != nil {
		target, err = string(version.Content), nil
	}
	if err != nil {
		return "", err
	}
	return r.resolve(Absolute(dir, target), links)
}

// Stat is os.Stat.
func (r *Revision) Stat(path string) (fs.FileInfo, error) {
	if r == nil {
		return os.Stat(path)
	}
	resolved, err := r.resolve(path, new(int))
	if err != nil {
		return nil, err
	}
	return r.lstat(resolved)
}

// Exists is false only if a path surely leads nowhere.
func (r *Revision) Exists(path string) bool {
	_, err := r.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// ReadFile reads a regular file within the size limit.
func (r *Revision) ReadFile(path string) ([]byte, error) {
	if r == nil {
		return ReadFile(path)
	}
	resolved, err := r.resolve(path, new(int))
	switch version := r.files[resolved]; {
	case err != nil:
		return nil, err
	case version == nil:
		return ReadFile(resolved)
	case version.TooLarge:
		return nil, errTooLarge
	default:
		return version.Content, nil
	}
}

// ReadDir is os.ReadDir.
func (r *Revision) ReadDir(path string) ([]fs.DirEntry, error) {
	if r == nil {
		return os.ReadDir(path)
	}
	dir, err := r.resolve(path, new(int))
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if _, isNowAFile := r.files[dir]; isNowAFile {
		entries = nil
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		_, differs := r.files[filepath.Join(dir, e.Name())]
		return differs || r.names[dir][e.Name()]
	})
	for name := range r.names[dir] {
		entries, err = append(entries, fs.FileInfoToDirEntry(versionInfo{name, r.files[filepath.Join(dir, name)]})), nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// Within is a directory of the revision, which no name and no symlink can leave. Disk is that
// directory as it is now, confined in the same way.
func (r *Revision) Within(top string, disk fs.FS) fs.FS {
	if r == nil {
		return disk
	}
	return confined{r, top, disk}
}

type confined struct {
	revision *Revision
	top      string
	disk     fs.FS
}

func (c confined) locate(name string) (string, error) {
	path, err := c.revision.resolve(filepath.Join(c.top, name), new(int))
	if err == nil && !Under(path, c.top) {
		err = errors.New("path escapes from parent")
	}
	return path, err
}

func (c confined) Stat(name string) (fs.FileInfo, error) {
	path, err := c.locate(name)
	if err != nil {
		return nil, err
	}
	return c.revision.lstat(path)
}

func (c confined) ReadDir(name string) ([]fs.DirEntry, error) {
	path, err := c.locate(name)
	if err != nil {
		return nil, err
	}
	return c.revision.ReadDir(path)
}

func (c confined) Open(name string) (fs.File, error) {
	path, err := c.locate(name)
	if err != nil {
		return nil, err
	}
	version := c.revision.files[path]
	if version == nil {
		return c.disk.Open(Relative(c.top, path))
	}
	content, err := c.revision.ReadFile(path)
	return versionFile{bytes.NewReader(content), versionInfo{filepath.Base(path), version}}, err
}

type versionFile struct {
	*bytes.Reader
	info versionInfo
}

func (f versionFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (versionFile) Close() error                 { return nil }

// versionInfo describes a file of a commit, or with no version a directory.
type versionInfo struct {
	name    string
	version *Version
}

func (i versionInfo) Name() string     { return i.name }
func (i versionInfo) IsDir() bool      { return i.version == nil }
func (versionInfo) ModTime() time.Time { return time.Time{} }
func (versionInfo) Sys() any           { return nil }

func (i versionInfo) Size() int64 {
	if i.version == nil {
		return 0
	}
	return int64(len(i.version.Content))
}

func (i versionInfo) Mode() fs.FileMode {
	switch {
	case i.version == nil:
		return fs.ModeDir
	case i.version.IsLink:
		return fs.ModeSymlink
	}
	return 0
}

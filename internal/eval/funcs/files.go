package funcs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tf-fixkeys/internal/config"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Files says where the file functions read. Both paths are absolute.
type Files struct {
	Dir string // the root module's directory, where relative paths resolve
	Top string // nothing outside is read, through a symlink or otherwise

	// Revision is where they are read. If it is nil, that is the disk.
	Revision *config.Revision
	// Read, if set, is told of each path that is looked at, and of each pattern of fileset().
	Read func(path string)
	// Ignored, if set, reports whether git ignores a file. Its text is then Private.
	Ignored func(path string) bool
}

func (f Files) note(path string) {
	if f.Read != nil {
		f.Read(config.Absolute(f.Dir, path))
	}
}

func (f Files) functions() table {
	t := table{
		"file":       typed(cty.String, f.text, cty.String),
		"filebase64": typed(cty.String, f.base64, cty.String),
		"fileexists": typed(cty.Bool, f.exists, cty.String),
		"fileset":    typed(cty.Set(cty.String), f.set, cty.String, cty.String),
	}
	for name, digest := range digests {
		t["file"+name] = f.hashFunc(digest)
	}
	return t
}

// hashFunc takes a file of any size, since it does not hold it in memory.
func (f Files) hashFunc(d digest) function.Function {
	return typed(cty.String, func(args []cty.Value) (cty.Value, error) {
		file, err := f.open(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		defer file.Close()
		h := d.newHash()
		if _, err := io.Copy(h, file); err != nil {
			return cty.NilVal, unreadable(err)
		}
		return cty.StringVal(d.encode(h.Sum(nil))), nil
	}, cty.String)
}

func (f Files) base64(args []cty.Value) (cty.Value, error) {
	data, err := f.read(args[0].AsString())
	return f.marked(cty.StringVal(base64Encode(string(data))), args[0].AsString()), err
}

func (f Files) marked(content cty.Value, path string) cty.Value {
	if path = config.Absolute(f.Dir, path); f.Ignored != nil && f.Ignored(path) {
		return content.Mark(IgnoredByGit(path))
	}
	return content
}

func (f Files) text(args []cty.Value) (cty.Value, error) {
	data, err := f.read(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	text, err := utf8Value(string(data))
	if err != nil {
		return cty.NilVal, err
	}
	return f.marked(text, args[0].AsString()), nil
}

func (f Files) exists(args []cty.Value) (cty.Value, error) {
	path := args[0].AsString()
	f.note(path)
	root, name, err := f.locate(path)
	if err != nil {
		return cty.NilVal, err
	}
	defer root.Close()
	info, err := fs.Stat(root.files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return cty.False, nil
	case err != nil:
		return cty.NilVal, unreadable(err)
	case !info.Mode().IsRegular():
		return cty.NilVal, errors.New("the path is not a regular file")
	}
	return cty.True, nil
}

// open fails only with OutOfSight: where the engine runs, the file may well be readable.
func (f Files) open(path string) (fs.File, error) {
	f.note(path)
	root, name, err := f.locate(path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a named pipe would block, so look first.
	info, err := fs.Stat(root.files, name)
	if err != nil {
		return nil, unreadable(err)
	}
	if !info.Mode().IsRegular() {
		return nil, OutOfSight("the path is not a regular file")
	}
	file, err := root.files.Open(name)
	if err != nil {
		return nil, unreadable(err)
	}
	return file, nil
}

func (f Files) read(path string) ([]byte, error) {
	file, err := f.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(data) > maxBytes {
		return nil, OutOfSight("the file is over the limit of 4 MB")
	}
	return data, nil
}

// openTop is the files under Top.
type openTop struct {
	io.Closer
	files fs.FS
}

// locate opens Top and gives the name of path within it.
func (f Files) locate(path string) (*openTop, string, error) {
	if strings.HasPrefix(path, "~") {
		return nil, "", OutOfSight("the path depends on the home directory")
	}
	// With symlinks resolved, since ".." leaves the directory that the engine really runs in.
	top, dir := f.Revision.Resolve(f.Top), f.Revision.Resolve(f.Dir)
	name, err := filepath.Rel(top, config.Absolute(dir, path))
	if err != nil || !filepath.IsLocal(name) {
		return nil, "", OutOfSight("the path is outside the repository")
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, "", unreadable(err)
	}
	return &openTop{root, f.Revision.Within(top, root.FS())}, filepath.ToSlash(name), nil
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return OutOfSight("the path does not exist here, and may be generated")
	}
	return outOfSight("the path cannot be read within the repository: %v", config.Cause(err))
}

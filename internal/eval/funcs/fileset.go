package funcs

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
)

const maxAlternations = 4

// unportableGlob matches syntax that the engines' two glob libraries read differently:
// escapes, [!a], a class that holds other syntax, and alternatives that nest, are empty or span directories.
var unportableGlob = regexp.MustCompile(`\\|\[[!-]|-\]|\[[^\]]*[/{},]|\{[^}]*([{/]|\*\*|,,)|\{[,}]|,\}|\*\*\*|\*\{|\}\*\*`)

func (f Files) set(args []cty.Value) (cty.Value, error) {
	dir, pattern := path.Clean(filepath.ToSlash(args[0].AsString())), args[1].AsString()
	if strings.ContainsAny(dir, `*?[]{}\`) || unportableGlob.MatchString(pattern) || !doublestar.ValidatePattern(pattern) {
		return cty.NilVal, disputed("this glob syntax")
	}
	if strings.Count(pattern, "{") > maxAlternations {
		return cty.NilVal, outOfSight("the pattern is over the limit of %d {} groups", maxAlternations)
	}
	f.note(path.Join(dir, pattern))
	base, rest := doublestar.SplitPattern(path.Join(dir, pattern))
	matches, err := f.glob(base, rest)
	if err != nil {
		return cty.NilVal, err
	}
	names := cty.NewValueSet(cty.String)
	for _, match := range matches {
		name, err := filepath.Rel(dir, filepath.Join(base, match))
		if err != nil {
			return cty.NilVal, unreadable(err)
		}
		names.Add(cty.StringVal(filepath.ToSlash(name)))
	}
	return cty.SetValFromValueSet(names), nil
}

// glob lists the regular files under base that match.
func (f Files) glob(base, pattern string) ([]string, error) {
	root, name, err := f.locate(base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	sub, err := fs.Sub(root.files, name)
	if err != nil {
		return nil, unreadable(err)
	}
	tree := &watchedTree{FS: sub, descends: strings.Contains(pattern, "/") || strings.Contains(pattern, "**")}
	matches, err := doublestar.Glob(tree, pattern)
	if err != nil {
		return nil, disputed("this glob syntax")
	}
	var files []string
	for _, match := range matches {
		info, err := fs.Stat(sub, match)
		if err != nil {
			return nil, unreadable(err)
		}
		if info.Mode().IsRegular() {
			files = append(files, match)
		}
	}
	return files, tree.refusal
}

// watchedTree notes whatever would make a listing incomplete, which a glob passes over in silence.
type watchedTree struct {
	fs.FS
	descends bool
	visited  int
	refusal  error
}

func (t *watchedTree) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(t.FS, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		t.refusal = cmp.Or(t.refusal, unreadable(err))
	}
	return info, err
}

func (t *watchedTree) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := t.Stat(name); err != nil || !info.IsDir() || t.refusal != nil {
		return nil, fs.ErrNotExist
	}
	entries, err := fs.ReadDir(t.FS, name)
	if err != nil {
		t.refusal = unreadable(err)
	}
	t.visited += len(entries)
	if t.visited > maxElements {
		t.refusal = OutOfSight("the path is over the limit of 100,000 directory entries")
	}
	for _, entry := range entries {
		if t.descends && entry.Type()&fs.ModeSymlink != 0 {
			t.refuseLinkedDir(path.Join(name, entry.Name()))
		}
	}
	return entries, t.refusal
}

func (t *watchedTree) refuseLinkedDir(name string) {
	if info, err := t.Stat(name); err == nil && info.IsDir() {
		t.refusal = OutOfSight("the path is a symlink to a directory, which is not followed")
	}
}

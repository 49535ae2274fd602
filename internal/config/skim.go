package config

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// maxKept bounds the source that stays in memory to save reading it twice.
const maxKept = 48 << 20

// skim reads a directory's files without parsing them. It leaves Callees as they are written.
func (t *Tree) skim(d *Dir) {
	for _, name := range d.Names {
		src, err := t.Revision.ReadFile(d.File(name))
		if err != nil {
			d.Problem = cmp.Or(d.Problem, Unreadable(d.File(name), err))
			if errors.Is(err, errTooLarge) {
				d.Callees = append(d.Callees, sourcesOfLarge(d.File(name))...)
			}
			continue
		}
		if t.kept.Add(int64(len(src))) <= maxKept {
			d.sources[name] = src
		}
		if err := CheckLimits(src); err != nil {
			d.Problem = cmp.Or(d.Problem, newFile(d.File(name), name, src).checkLimits())
			src = bytes.ReplaceAll(src, []byte{0}, nil) // which shows the calls in UTF-16
		}
		local := localSources(src)
		d.Callees = append(d.Callees, local...)
		d.callsRemote = d.callsRemote || mayCallRemote(src, len(local))
		d.Sources = append(d.Sources, sourcesLike(gitSource, src)...)
		d.features |= featuresIn(src)
		d.Protected = d.Protected || bytes.Contains(src, []byte(ProtectionMark))
		d.computed = cmp.Or(d.computed, t.computedSource(d, name, src))
	}
	if d.computed != nil {
		d.readStrings()
	}
}

// words yields the offsets at which a name occurs whole.
func words(src []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(word) {
			next := bytes.Index(src[at:], []byte(word))
			if next < 0 {
				return
			}
			at += next
			end := at + len(word)
			if (at == 0 || !nameByte[src[at-1]]) && (end == len(src) || !nameByte[src[end]]) && !yield(at) {
				return
			}
		}
	}
}

func hasWord(src []byte, word string) bool {
	for range words(src, word) {
		return true
	}
	return false
}

func (t *Tree) resolveCallees(d *Dir) {
	slices.Sort(d.Callees)
	d.Callees = slices.Compact(d.Callees)
	for i, source := range d.Callees {
		d.Callees[i] = t.sourceDir(d.Path, source)
	}
	slices.Sort(d.Callees)
	d.Callees = slices.Compact(d.Callees)
}

func (t *Tree) sourceDir(caller, source string) string {
	dir := filepath.Join(caller, strings.ReplaceAll(source, `\`, "/"))
	if filepath.IsAbs(source) {
		dir = filepath.Clean(source)
	}
	if t.dirs[dir] != nil {
		return dir // the walk came by no symlink
	}
	return t.Revision.Resolve(dir)
}

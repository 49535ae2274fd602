package config

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxKept bounds the source that stays in memory to save reading it twice.
const maxKept = 48 << 20

// skim reads a directory's files without parsing them. It leaves Callees as they are written.
func (t *Tree) skim(d *Dir) {
	d.scanned = sync.OnceValue(func() scanned { return t.scan(d) })
	for _, name := range d.Names {
		src, err := t.Revision.ReadFile(d.File(name))
		if err != nil {
			d.unreadable[name] = err
			if errors.Is(err, errTooLarge) {
				d.Callees = append(d.Callees, sourcesOfLarge(d.File(name))...)
			}
			continue
		}
		if t.kept.Add(int64(len(src))) <= maxKept {
			d.sources[name] = src
		}
		if bytes.IndexByte(src, 0) >= 0 {
			src = bytes.ReplaceAll(src, []byte{0}, nil) // which shows the calls in UTF-16
		}
		local := localSources(src)
		d.Callees = append(d.Callees, local...)
		d.callsRemote = d.callsRemote || mayCallRemote(src, len(local))
		d.Sources = append(d.Sources, sourcesLike(gitSource, src)...)
		d.Protected = d.Protected || bytes.Contains(src, []byte(ProtectionMark))
		d.computed = cmp.Or(d.computed, t.computedSource(d, name, src))
	}
	if d.computed != nil {
		d.readStrings()
	}
}

// scanned is what a second look at a directory's bytes tells. With --since, few directories need one.
type scanned struct {
	flaws    map[string]flaw // by file name
	features Features
}

// flaw keeps a file from the parser.
type flaw struct {
	problem     *Problem
	isOverLimit bool // so the engine may well read the file
}

func isOverLimit(err error) bool {
	limit, ok := errors.AsType[limitError](err)
	return ok && limit != errUTF16 && limit != errNotUTF8
}

func (t *Tree) scan(d *Dir) scanned {
	s := scanned{flaws: map[string]flaw{}}
	for _, name := range d.Names {
		src := t.source(d, name)
		s.features |= featuresIn(src)
		if err := d.unreadable[name]; err != nil {
			s.flaws[name] = flaw{Unreadable(d.File(name), err), isOverLimit(err)}
		} else if err := CheckLimits(src); err != nil {
			s.flaws[name] = flaw{newFile(d.File(name), name, src).checkLimits(), isOverLimit(err)}
		}
	}
	return s
}

// Scan does ahead, and in parallel, the work that Unusable and MayHave take for some modules.
func (t *Tree) Scan(dirs []string, jobs int) {
	var workers errgroup.Group
	workers.SetLimit(jobs)
	for _, dir := range dirs {
		workers.Go(func() error { t.skippedIn(t.dir(dir)); return nil })
	}
	_ = workers.Wait()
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

package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// These match more than module calls, and even in a file that does not parse. A missed caller
// would get no moves.
const (
	sourceIs  = `^source"?\s*(?:/\*.*?\*/\s*)?[=:][\s(]*(?:/\*.*?\*/\s*)?`
	maxSource = 1024
)

var (
	localSource   = regexp.MustCompile(sourceIs + `"(\.\.?(?:[/\\][^"\n]*)?|/[^"\n]*)"`)
	literalSource = regexp.MustCompile(sourceIs + `"[^"$%\n]*"`)
	assignsSource = regexp.MustCompile(sourceIs)
	quotedPath    = regexp.MustCompile(`"(\.\.?(?:/[^"$%\n]*|"))`)
)

func localSources(src []byte) (sources []string) {
	for at := range words(src, "source") {
		if found := localSource.FindSubmatch(src[at:min(len(src), at+maxSource)]); found != nil {
			sources = append(sources, string(found[1]))
		}
	}
	return sources
}

// sourcesOfLarge searches a file that is over the size limit, in pieces that overlap.
func sourcesOfLarge(path string) (sources []string) {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	piece := make([]byte, MaxFileSize+maxSource)
	for at := int64(0); err == nil && at < 64*MaxFileSize; at += MaxFileSize {
		var n int
		n, err = f.ReadAt(piece, at)
		sources = append(sources, localSources(piece[:n])...)
	}
	return sources
}

// mayComputeSource reports, without parsing, whether any source is set to more than a plain string.
func mayComputeSource(src []byte) bool {
	for at := range words(src, "source") {
		if rest := src[at:min(len(src), at+maxSource)]; !literalSource.Match(rest) && assignsSource.Match(rest) {
			return true
		}
	}
	return false
}

// computedSource finds a module call whose source is built from variables or locals.
func (t *Tree) computedSource(d *Dir, name string, src []byte) *Problem {
	if !hasWord(src, "module") || !mayComputeSource(src) {
		return nil
	}
	m := newModule(t, d.Path)
	m.add(newFile(d.File(name), name, src))
	for _, b := range m.Blocks {
		if a := b.Attr("source"); a != nil && b.IsCall() {
			if _, literal := a.Root().StringLiteral(); !literal {
				return b.File.problem(a.start, "the source of "+b.Address()+" is not a literal path")
			}
		}
	}
	return nil
}

// quotedPaths lists the relative paths, or starts of paths, of which a computed source may be made.
func (d *Dir) quotedPaths() (paths []string) {
	for _, name := range d.Names {
		src, _ := ReadFile(d.File(name)) // skim has reported an error
		for _, found := range quotedPath.FindAllSubmatch(src, -1) {
			paths = append(paths, filepath.Join(d.Path, strings.TrimSuffix(string(found[1]), `"`)))
		}
	}
	return paths
}

// computedCaller finds a call with a computed source that may lead to a module.
func (t *Tree) computedCaller(dir string) *Problem {
	for _, d := range t.computed {
		if d.Path != dir && slices.ContainsFunc(d.reach, func(start string) bool { return strings.HasPrefix(dir, start) }) {
			return d.computed
		}
	}
	return nil
}

package config

import (
	"bytes"
	"os"
	"path"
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
	quotedPath    = regexp.MustCompile(`"(?:\$\{path\.\w+\}/)?(\.\.?(?:/[^"$%\n]*|"))`)
	quotedText    = regexp.MustCompile(`"[^"\n]*"`)
	gitSource     = regexp.MustCompile(sourceIs + `"([^"\n]*(?:git|[?&]ref=)[^"\n]*)"`)
)

func localSources(src []byte) []string { return sourcesLike(localSource, src) }

// LocalCallees lists the directories that the sources in a file of dir may name.
func LocalCallees(dir string, src []byte) (callees []string) {
	for _, source := range localSources(src) {
		callees = append(callees, Resolve(Absolute(dir, strings.ReplaceAll(source, `\`, "/"))))
	}
	return callees
}

func sourcesLike(pattern *regexp.Regexp, src []byte) (sources []string) {
	for at := range words(src, "source") {
		if found := pattern.FindSubmatch(src[at:min(len(src), at+maxSource)]); found != nil {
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

// readStrings notes the relative paths, the starts of paths and the names of which a computed source
// may be made.
func (d *Dir) readStrings() {
	d.quoted = map[string]bool{}
	tfvars, _ := filepath.Glob(filepath.Join(d.Path, "*.tfvars*"))
	for _, name := range slices.Concat(d.Names, tfvars) {
		src, _ := ReadFile(Absolute(d.Path, name)) // skim has reported an error
		for _, found := range quotedPath.FindAllSubmatch(src, -1) {
			d.reach = append(d.reach, filepath.Join(d.Path, strings.TrimSuffix(string(found[1]), `"`)))
		}
		for _, text := range quotedText.FindAll(src, -1) {
			if _, last, isPath := bytes.Cut(text, []byte("/")); isPath {
				d.quoted[path.Base(strings.TrimSuffix(string(last), `"`))] = true
			}
		}
	}
}

// computedCaller finds a call with a computed source that may lead to a module.
func (t *Tree) computedCaller(dir string) *Problem {
	for _, d := range t.computed {
		inReach := slices.ContainsFunc(d.reach, func(start string) bool { return strings.HasPrefix(dir, start) })
		if d.Path != dir && (inReach || d.quoted[filepath.Base(dir)]) {
			return d.computed
		}
	}
	return nil
}

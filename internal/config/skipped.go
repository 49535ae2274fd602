package config

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxSearched is the size of the largest skipped file in which names are looked up.
const maxSearched = 64 << 20

// Skipped is a file that its module is loaded without: one over a limit, or one that the user has excluded
// and that cannot be read. Its words tell what it cannot hold. Each answer errs towards "it may".
type Skipped struct {
	Problem    Problem
	IsExcluded bool

	name    string
	words   map[string]bool // nil if it may hold anything
	headers map[string]bool // the words that may start a block
}

// skipped finds the files of a directory that do not stop its module, and the first problem that does.
func (t *Tree) skipped(d *Dir) (files []*Skipped, stops *Problem) {
	stops = d.unlistable
	for _, name := range d.Names {
		path, flaw := d.File(name), d.scanned().flaws[name]
		// An excluded module is no part of the run, and its files are parsed only as far as a caller needs.
		isExcluded := t.Excludes != nil && t.Excludes(path) && !t.Excludes(d.Path)
		if flaw.problem == nil && isExcluded {
			flaw.problem = newFile(path, name, t.source(d, name)).check()
		}
		switch {
		case flaw.problem == nil:
		case isExcluded || flaw.isOverLimit:
			file := &Skipped{Problem: *flaw.problem, IsExcluded: isExcluded, name: name}
			file.readWords(t.Revision, path)
			files = append(files, file)
		case stops == nil:
			stops = flaw.problem
		}
	}
	return files, stops
}

// Unusable lists what keeps a directory's files from being read, but for those that are excluded.
func (t *Tree) Unusable(dir string) (problems []Problem, stopsModule bool) {
	found := t.skippedIn(t.dir(dir))
	for _, file := range found.files {
		if !file.IsExcluded {
			problem := file.Problem
			problem.Message += "\nthis file is not checked, but the rest of its module is; to accept that, leave it out with --exclude"
			problems = append(problems, problem)
		}
	}
	if found.stops != nil {
		problems = append(problems, *found.stops)
	}
	return problems, found.stops != nil
}

// skippedFiles is the result of Tree.skipped.
type skippedFiles struct {
	files []*Skipped
	stops *Problem
}

func (t *Tree) skippedIn(d *Dir) skippedFiles {
	return t.skips.get(d.Path, func() (found skippedFiles) {
		found.files, found.stops = t.skipped(d)
		return found
	})
}

// check parses a whole file of either syntax.
func (f *File) check() *Problem {
	if _, problem := f.items(); problem != nil {
		return problem
	}
	return f.validate()
}

// jsonEscape also matches in native syntax, where it does no harm.
var jsonEscape = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\.`)

func (s *Skipped) readWords(files *Revision, path string) {
	src, err := files.ReadFile(path)
	if errors.Is(err, errTooLarge) && (files == nil || files.files[path] == nil) { // the disk has that version
		src, err = readUpTo(path, maxSearched)
	}
	if err != nil {
		return
	}
	src = bytes.TrimPrefix(bytes.ReplaceAll(src, []byte{0}, nil), bom) // without its zeros, UTF-16 shows its ASCII
	s.words, s.headers = map[string]bool{}, map[string]bool{}
	s.addWords(bytes.TrimLeft(src, "\xfe\xff"))
	if bytes.ContainsRune(src, '\\') {
		s.addWords(jsonEscape.ReplaceAllFunc(src, func(escape []byte) []byte {
			if code, err := strconv.ParseUint(string(escape[2:]), 16, 16); err == nil {
				return []byte(string(rune(code)))
			}
			return []byte(" ")
		}))
	}
}

func (s *Skipped) addWords(src []byte) {
	for scan := (scanner{src: src}); scan.pos < len(src); scan.pos++ {
		word := scan.name()
		if len(word) > 0 && (word[0] == '-' || '0' <= word[0] && word[0] <= '9') {
			word = word[len(leadingNumbers.Find(word)):]
		}
		if len(word) == 0 {
			continue
		}
		if !s.words[string(word)] {
			s.words[string(word)] = true
		}
		if slices.Contains(blockTypes, string(word)) && startsBlock.Match(src[scan.pos:]) {
			s.headers[string(word)] = true
		}
	}
}

var (
	blockTypes = strings.Fields("terraform provider variable output module resource data moved removed import")
	// leadingNumbers is what a name may follow without a space, as in -x, 1-x and 1e3-x.
	leadingNumbers = regexp.MustCompile(`^(?:-|\d+(?:[eE]-?\d+)?)*`)
	// startsBlock matches after the type in: moved {   module "a"   module a {   data a b {   "moved":   moved /*
	startsBlock = regexp.MustCompile(`^(?:"\s*:|(?:[ \t]+[^\s"{]+){0,2}[ \t]*(?:["{]|/\*))`)
)

// MayHold reports whether the file may have a word.
func (s *Skipped) MayHold(word string) bool {
	return s.words == nil || s.words[word] || !isASCII([]byte(word)) // other letters have several spellings
}

// MayHaveBlock reports whether the file may have a top-level block of a type such as moved or output.
func (s *Skipped) MayHaveBlock(blockType string) bool {
	return s.words == nil || s.headers[blockType] || !slices.Contains(blockTypes, blockType) && s.words[blockType]
}

// MayName reports whether the file may refer to, declare or override an address such as local.x.
func (s *Skipped) MayName(address string) bool {
	declaredAs := map[string]string{"var": "variable", "local": "locals"}
	return !slices.ContainsFunc(strings.Split(address, "."), func(part string) bool {
		return !s.MayHold(part) && !s.words[declaredAs[part]]
	})
}

// IsOverride reports whether the file may change what others declare.
func (s *Skipped) IsOverride() bool { return isOverride(s.name) }

// Skipped lists the files that the module is loaded without.
func (m *Module) Skipped() []*Skipped { return m.skipped }

// SkippedWith finds a skipped file that may have a block of any of some types, or nil.
func (m *Module) SkippedWith(blockTypes ...string) *Skipped {
	for _, file := range m.skipped {
		if slices.ContainsFunc(blockTypes, file.MayHaveBlock) {
			return file
		}
	}
	return nil
}

// SkippedDefining finds a skipped file that may declare or override an address, or nil.
func (m *Module) SkippedDefining(address string) *Skipped {
	for _, file := range m.skipped {
		isDeclared := m.Block(address) != nil || m.Under(nil).LocalAt(address) != nil
		if (!isDeclared || file.IsOverride()) && file.MayName(address) {
			return file
		}
	}
	return nil
}

// hidesInterface reports whether a skipped file may change what the module takes or gives.
func (m *Module) hidesInterface() bool {
	return m.SkippedWith("variable", "output") != nil || slices.ContainsFunc(m.skipped, (*Skipped).IsOverride)
}

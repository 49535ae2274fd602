package config

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var testExtensions = []string{".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json"}

// IsTestFile reports whether terraform test or tofu test runs a file of this name.
func IsTestFile(name string) bool {
	return !strings.HasPrefix(name, ".") && slices.ContainsFunc(testExtensions, func(ext string) bool { return strings.HasSuffix(name, ext) })
}

// testIndex is where the test files are.
type testIndex struct {
	byModule map[string][]string // directory → the files that may run it
	linked   map[string]bool     // the symlinks, and their targets
}

var testedSource = regexp.MustCompile(`\bsource"?\s*[=:]\s*"(\.[^"]*)"`)

func (t *Tree) indexTests() testIndex {
	index := testIndex{map[string][]string{}, map[string]bool{}}
	for _, path := range t.testFiles {
		if target := Resolve(path); target != path {
			index.linked[path], index.linked[target] = true, true
		}
		src, _ := ReadFile(path) // TestFile gives the error
		for _, home := range t.TestHomes(path) {
			index.byModule[home] = append(index.byModule[home], path)
			for _, match := range testedSource.FindAllSubmatch(src, -1) {
				dir := t.sourceDir(home, string(match[1]))
				index.byModule[dir] = append(index.byModule[dir], path)
			}
		}
	}
	return index
}

// TestsOf lists the test files that may run a module as their root.
func (t *Tree) TestsOf(dir string) []string {
	if len(t.testFiles) == 0 {
		return nil
	}
	return t.tests().byModule[dir]
}

// IsLinkedTest reports whether a test file is a symlink or the target of one, and so may serve several modules.
func (t *Tree) IsLinkedTest(path string) bool { return t.tests().linked[path] }

// TestHomes lists the modules in which the engine may be started to run a test file. That is the
// nearest one at or above the file. If tests/ holds a module of its own, it may also be its parent.
func (t *Tree) TestHomes(path string) (homes []string) {
	own := filepath.Dir(path)
	for dir := range Upward(own) {
		if t.dirs[dir] == nil {
			continue
		}
		homes = append(homes, dir)
		if dir == own && filepath.Base(dir) == "tests" && t.dirs[filepath.Dir(dir)] != nil {
			homes = append(homes, filepath.Dir(dir))
		}
		break
	}
	return homes
}

// TestFile reads a test file with the pending edits. Its Src is as written, also for JSON.
func (v *View) TestFile(path string) (*File, error) {
	v.tests[path] = true
	src, err := v.snapshot.read(&Dir{Path: filepath.Dir(path)}, filepath.Base(path))
	return newFile(path, filepath.Base(path), src), err
}

// LoadedTests lists the test files that the view has read.
func (v *View) LoadedTests() []string { return slices.Sorted(maps.Keys(v.tests)) }

// TestBlocks lists the top-level blocks of a test file. It is false for JSON, and if the file does
// not parse, which is no problem of the tree: no fix rests on a test.
func (v *View) TestBlocks(f *File) (blocks []*Block, ok bool) {
	if strings.HasSuffix(f.Name, ".json") || f.validate() != nil {
		return nil, false
	}
	items, ok := outline(f.Src)
	m := newModule(v.Tree, filepath.Dir(f.Path))
	for i := range items {
		if items[i].isBlock {
			blocks = append(blocks, newBlock(m, f, nil, &items[i]))
		}
	}
	return blocks, ok
}

// TestedDir is the module that a run block tests when the engine is started in home, or "" if that is remote.
func (b *Block) TestedDir(home string) string {
	a := b.Nested("module").Attr("source")
	if a == nil {
		return home
	}
	if source, _ := a.Root().StringLiteral(); strings.HasPrefix(source, ".") {
		return b.Module.tree.sourceDir(home, source)
	}
	return ""
}

package config

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Tree is the index of every module directory of a repository. It holds no syntax, so that a monorepo
// fits in memory.
type Tree struct {
	// NoPrefilters switches off all that prefilter.go does, so that a test can compare the findings.
	NoPrefilters bool
	// Revision is where its files are read, which is the disk unless the tree comes from At.
	Revision *Revision
	// Excludes, if set, reports whether the user has excluded a file or a directory. See Skipped.
	Excludes func(path string) bool
	// Decoded keeps what yamldecode() and the like give for a text, since many evaluations read the same file.
	Decoded sync.Map

	tops       []string
	dirs       map[string]*Dir
	sorted     []*Dir
	callers    map[string][]string // directory → those that may call it
	linkers    map[string][]string // file → the directories that hold a symlink to it
	units      []string
	settings   []string
	others     []string     // see Others
	otherLinks []string     // the symlinks that are no configuration files
	hidden     []string     // the dot-directories, which are not walked
	computed   []*Dir       // those with a module source that is no literal
	kept       atomic.Int64 // bytes of source

	testFiles []string
	tests     func() testIndex

	hasDataDirs bool                        // some directory has a .terraform
	manifests   memo[string, manifest]      // by root
	rootsAbove  memo[string, []string]      // see initialisedRoots
	installed   memo[string, *Dir]          // which the walk skips
	digests     memo[manifestEntry, string] // see digest

	skips memo[string, skippedFiles] // by directory

	mu       sync.Mutex
	problems map[Problem]bool
}

// Dir is what is known of a directory without parsing it.
type Dir struct {
	Path    string
	Names   []string // its configuration files
	Callees []string // the directories that it may call
	Sources []string // what may be the git sources of its calls

	Protected bool // a file holds the ProtectionMark

	hasDataDir  bool // it has a .terraform
	callsRemote bool // its bytes suggest a call of a remote module

	unlistable *Problem
	unreadable map[string]error // by file name
	scanned    func() scanned
	computed   *Problem          // a module call whose source is no literal
	reach      []string          // the starts of the paths to which that may lead
	quoted     map[string]bool   // the last names of the paths in its strings
	links      map[string]string // file name → target
	sources    map[string][]byte // file name → content, while the tree has room
}

// Index walks the Top of each directory. Paths are absolute, with symlinks resolved.
func Index(dirs []string, jobs int) *Tree {
	t := newTree()
	for _, dir := range dirs {
		t.tops = append(t.tops, Top(dir))
	}
	slices.Sort(t.tops)
	t.tops = slices.Compact(t.tops)

	var workers errgroup.Group
	workers.SetLimit(jobs)
	walked := map[string]bool{}
	// A PATH in a directory that walks skip is walked by itself.
	for _, dir := range slices.Concat(t.tops, dirs) {
		t.walk(dir, walked, &workers)
	}
	_ = workers.Wait()

	for _, d := range t.dirs {
		if t.kept.Load() > maxKept {
			d.sources = nil // the room is worth more than a few saved reads
		}
		t.resolveCallees(d)
	}
	t.link()
	return t
}

func newTree() *Tree {
	t := &Tree{dirs: map[string]*Dir{}, callers: map[string][]string{}, linkers: map[string][]string{}, problems: map[Problem]bool{}}
	t.tests = sync.OnceValue(t.indexTests)
	return t
}

// link indexes the calls and the symlinks between the directories.
func (t *Tree) link() {
	t.sorted = slices.SortedFunc(maps.Values(t.dirs), func(a, b *Dir) int { return cmp.Compare(a.Path, b.Path) })
	for _, d := range t.sorted {
		for _, callee := range d.Callees {
			t.callers[callee] = append(t.callers[callee], d.Path)
		}
		t.hasDataDirs = t.hasDataDirs || d.hasDataDir
		if d.computed != nil {
			t.computed = append(t.computed, d)
		}
		for _, target := range d.links {
			t.linkers[target] = append(t.linkers[target], d.Path)
		}
	}
}

func isSkipped(dirName string) bool { return dirName[0] == '.' || dirName == "node_modules" }

func isUnitFile(name string) bool {
	return name == "terragrunt.hcl" || name == "terragrunt.hcl.json" || name == "terragrunt.stack.hcl"
}

// walk follows no symlink to a directory, so it meets no cycle.
func (t *Tree) walk(path string, walked map[string]bool, workers *errgroup.Group) {
	if walked[path] {
		return
	}
	walked[path] = true
	entries, err := os.ReadDir(path)
	if d := t.listDir(path, entries, err); len(d.Names) > 0 || err != nil {
		t.dirs[path] = d
		workers.Go(func() error { t.skim(d); return nil })
	}
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink != 0 && !IsConfigFile(e.Name()) {
			t.otherLinks = append(t.otherLinks, filepath.Join(path, e.Name()))
		}
		switch name := e.Name(); {
		case e.IsDir() && !isSkipped(name):
			t.walk(filepath.Join(path, name), walked, workers)
		case isUnitFile(name):
			t.units = append(t.units, filepath.Join(path, name))
		case name == SettingsName:
			t.settings = append(t.settings, filepath.Join(path, name))
		case e.IsDir() && name[0] == '.':
			t.hidden = append(t.hidden, filepath.Join(path, name))
		case IsTestFile(name):
			t.testFiles = append(t.testFiles, filepath.Join(path, name))
		case !e.IsDir() && !IsConfigFile(name) && DescribesDeployment(filepath.Join(path, name)):
			t.others = append(t.others, filepath.Join(path, name))
		}
	}
}

func (t *Tree) listDir(path string, entries []fs.DirEntry, err error) *Dir {
	d := &Dir{Path: path, links: map[string]string{}, sources: map[string][]byte{}, unreadable: map[string]error{}}
	if err != nil {
		d.unlistable = Unreadable(path, err)
	}
	for _, e := range entries {
		d.hasDataDir = d.hasDataDir || e.Name() == dataDir
		if e.IsDir() || !IsConfigFile(e.Name()) {
			continue
		}
		d.Names = append(d.Names, e.Name())
		if e.Type()&fs.ModeSymlink != 0 {
			d.links[e.Name()] = t.Revision.Resolve(filepath.Join(path, e.Name()))
		}
	}
	return d
}

// File is the path of one of the directory's files, with symlinks resolved.
func (d *Dir) File(name string) string {
	return cmp.Or(d.links[name], filepath.Join(d.Path, name))
}

// Dirs lists the module directories in order.
func (t *Tree) Dirs() []*Dir { return slices.Clone(t.sorted) }

// dir also finds a directory that lies outside the index.
func (t *Tree) dir(path string) *Dir {
	if d := t.dirs[path]; d != nil {
		return d
	}
	if IsInstalled(path) {
		return t.installed.get(path, func() *Dir { return t.readDir(path) })
	}
	return t.readDir(path)
}

func (t *Tree) readDir(path string) *Dir {
	entries, _ := t.Revision.ReadDir(path)
	d := t.listDir(path, entries, nil)
	t.skim(d)
	t.resolveCallees(d)
	return d
}

// ModuleAround is the nearest module that holds a file, or "".
func (t *Tree) ModuleAround(path string) string {
	for dir := range Upward(filepath.Dir(path)) {
		if len(t.Names(dir)) > 0 {
			return dir
		}
	}
	return ""
}

// MayCall lists the directories that may call a module.
func (t *Tree) MayCall(dir string) []string { return t.callers[dir] }

// Holders lists the module directories that load a file, directly or through a symlink.
func (t *Tree) Holders(file string) []string {
	holders := slices.Clone(t.linkers[file])
	if dir := filepath.Dir(file); IsConfigFile(filepath.Base(file)) && (t.dirs[dir] != nil || len(holders) == 0) {
		holders = append(holders, dir)
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

// IsLinked reports whether some module loads a file through a symlink.
func (t *Tree) IsLinked(file string) bool { return len(t.linkers[file]) > 0 }

// SettingsName is the name of the tool's own settings file.
const SettingsName = ".tf-fixkeys.hcl"

// ProtectionMark is in the comment on all that a re-key adds for --finish to remove.
const ProtectionMark = "the moves are applied everywhere; then run tf-fixkeys --finish"

// Settings lists the settings files.
func (t *Tree) Settings() []string { return t.settings }

// Units lists the terragrunt.hcl files, their JSON forms, and the terragrunt.stack.hcl files.
func (t *Tree) Units() []string { return t.units }

// Others lists the files that pass DescribesDeployment.
func (t *Tree) Others() []string { return t.others }

// Hidden lists the directories that are not indexed because their names start with a dot.
func (t *Tree) Hidden() []string {
	return slices.DeleteFunc(slices.Clone(t.hidden), func(dir string) bool { return t.dirs[dir] != nil })
}

// DescribesDeployment recognises tfvars files and their templates, backend settings and the files of Stacks.
func DescribesDeployment(path string) bool {
	name, ext := filepath.Base(path), filepath.Ext(path)
	if ext == ".conf" || ext == ".config" || ext == ".hcl" {
		isBackend := strings.Contains(name, "backend") || strings.HasPrefix(filepath.Base(filepath.Dir(path)), "backend")
		return isBackend && name[0] != '.' && name != "terragrunt.hcl" || strings.HasSuffix(name, ".tfcomponent.hcl") || strings.HasSuffix(name, ".tfstack.hcl")
	}
	return ext == ".tfbackend" || strings.Contains(name+".", ".tfvars.")
}

// TopOf is the indexed directory that holds dir, or else dir itself.
func (t *Tree) TopOf(dir string) string {
	for _, top := range t.tops {
		if Under(dir, top) {
			return top
		}
	}
	return dir
}

func (t *Tree) report(p *Problem) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.problems[*p] = true
}

// Problems lists, in no order, the unusable files that something has needed so far.
func (t *Tree) Problems() []Problem {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.problems))
}

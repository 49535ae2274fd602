// Package deploy is the only answer to how a module is deployed: from which roots, by which module
// calls, in which environments, and with which values and state. It reads flags, settings, tfvars
// files, local state and Terragrunt units, and never TF_VAR_ variables. It runs an engine only in Ask.
package deploy

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/git"
	"tf-fixkeys/internal/settings"
)

// Environment is one deployment of a root.
type Environment struct {
	Root, Name string
	Unit       string // the directory of the Terragrunt unit that deploys Root, or ""
	Inputs     eval.Inputs
	// Optional is the root without its extra tfvars. It counts only if it sets all that the keys need.
	Optional bool
	// SharedState is local state that might belong to any of several environments.
	SharedState bool
	// VarFiles, which are absolute, and then Vars give the engine these values.
	VarFiles, Vars []string
	StatePath      string
	// BackendConfig is the arguments of -backend-config that lead to its state: KEY=VALUE, or an absolute file.
	BackendConfig []string
	// IsPinned is a unit that takes Root from a git ref, so that its plan does not show an edit.
	IsPinned bool

	files      *config.Revision // where its tfvars files are read
	unitPaths  map[string]bool  // the files that its Terragrunt unit reads
	described  bool             // by flags or by an environment block
	displaced  bool             // it is the root with no flags, and flags are given
	localState bool             // its state was found in the local backend, and not given
	fromFlags  bool
	values     map[string]cty.Value // those of Vars, if an environment block gives them

	live        liveFacts
	isPulled    bool // the engine gave its state
	namesEngine bool // its unit sets terraform_binary
}

// Finder finds environments, each root's once. It is safe for concurrent use, and what it returns
// is shared and must not be changed.
type Finder struct {
	*Graph
	flags   Flags
	blocks  []settings.Environment
	answers answers

	roots        sync.Map // directory → func() ([]Environment, error)
	variablesOf  sync.Map // tfvars file → func() []string
	ownFiles     sync.Map // root and tfvars file → func() bool
	ownedFiles   sync.Map // top and variable → func() map[string][]string
	pinning      sync.Map // top → func() []*config.Dir
	workTrees    sync.Map // directory → func() string
	ignored      sync.Map // path → bool
	repositories sync.Map // top → *git.Repository
	loose        func() looseFiles

	mu    sync.Mutex // Terragrunt files are evaluated lazily, by one goroutine at a time
	units *units
}

// NewFinder takes flags that Resolve has completed, and the environment blocks of the settings.
func NewFinder(graph *Graph, flags Flags, blocks []settings.Environment) *Finder {
	return &Finder{Graph: graph, flags: flags, blocks: blocks, loose: sync.OnceValue(func() looseFiles { return findLooseFiles(graph.tree) })}
}

// repository is the git work tree that holds a directory.
func (f *Finder) repository(dir string) *git.Repository {
	r, _ := f.repositories.LoadOrStore(config.Top(dir), git.Open(config.Top(dir)))
	return r.(*git.Repository)
}

// ignores reports whether git ignores a file, or the one that it links to. The files of an installed
// module do not count: they are ignored for being copies, and not for being secrets.
func (f *Finder) ignores(path string) bool {
	known, ok := f.ignored.Load(path)
	if !ok {
		target := config.Resolve(path)
		isIgnored := func(path string) bool {
			return !config.IsInstalled(path) && f.repository(filepath.Dir(path)).Ignores(path)
		}
		known = isIgnored(path) || isIgnored(target)
		f.ignored.Store(path, known)
	}
	return known.(bool)
}

func (f *Finder) isDescribed(dir string) bool {
	return slices.ContainsFunc(f.blocks, func(block settings.Environment) bool { return block.Matches(dir) })
}

// blocksFor lists the environment blocks of a root or a Terragrunt unit, each with one workspace.
func (f *Finder) blocksFor(dir string) (blocks []settings.Environment) {
	for _, block := range f.blocks {
		blocks = append(blocks, block.For(dir)...)
	}
	return blocks
}

// CheckFlags fails if the files or the values that the flags give cannot be used.
func (f *Finder) CheckFlags() error {
	r, err := f.newLiveRoot(f.flags.Root) // a local state that cannot be read is no mistake in them
	if err == nil {
		_, err = r.fromFlags(f.flags)
	}
	return err
}

// Of lists the environments of a root: that of the flags, and those of the settings or else those
// that its files show. An error about a file is a *config.Problem.
func (f *Finder) Of(root string) ([]Environment, error) {
	find, _ := f.roots.LoadOrStore(root, sync.OnceValues(func() ([]Environment, error) { return f.find(root) }))
	return find.(func() ([]Environment, error))()
}

func (f *Finder) find(dir string) ([]Environment, error) {
	listings, newRoot := f.answers.listings[dir], f.newRoot
	if listings != nil {
		newRoot = f.newLiveRoot
	}
	r, err := newRoot(dir)
	if err != nil {
		return nil, err
	}
	found, err := f.declared(r)
	if err != nil || listings == nil {
		return found, err
	}
	return f.withStates(r, found, listings), nil
}

// declared lists the environments that the flags, the settings and the files give.
func (f *Finder) declared(r *root) ([]Environment, error) {
	found, err := f.listed(r)
	if err == nil && f.flags.Root == r.Dir {
		var e Environment
		e, err = r.fromFlags(f.flags)
		found = r.withFlags(e, found)
	}
	f.pairBackends(r.Module, found)
	return found, err
}

func (f *Finder) listed(r *root) ([]Environment, error) {
	var found []Environment
	for _, block := range f.blocksFor(r.Dir) {
		// An earlier version lacks the files of a new environment.
		isNew := r.files != nil && slices.ContainsFunc(block.VarFiles, func(path string) bool { return !r.files.Exists(config.Absolute(r.Dir, path)) })
		if !isNew {
			e, err := r.fromBlock(block)
			if err != nil {
				return nil, err
			}
			found = append(found, e)
		}
	}
	if found == nil {
		return r.discover()
	}
	return found, nil
}

// Discovered lists the environments that a root's files show, whatever flags and settings say.
func (f *Finder) Discovered(root string) ([]Environment, error) {
	bare := NewFinder(f.Graph, Flags{}, nil)
	bare.answers = f.answers
	return bare.Of(root)
}

// SoleValues gives the values of a root whose only tfvars files load by themselves, and which
// nothing else deploys. For any other module, or if a file cannot be read, it is nil.
func (f *Finder) SoleValues(dir string) map[string]cty.Value {
	auto, err := autoFiles(f.tree.Revision, dir)
	extras, errExtras := extraFiles(f.tree.Revision, dir, true)
	if err != nil || errExtras != nil || len(auto) == 0 || len(extras) > 0 || f.isDescribed(dir) || !f.IsRoot(dir) || len(f.Units(dir)) > 0 {
		return nil
	}
	values, _ := readValues(f.tree.Revision, auto...)
	return values
}

// RootsToPlan lists the roots and the Terragrunt units that deploy some modules.
func (f *Finder) RootsToPlan(modules []string) (roots []string) {
	for _, dir := range f.Above(modules) {
		units := f.Units(dir)
		for _, unit := range units {
			roots = append(roots, unit.Environment.Unit)
		}
		if f.IsRoot(dir) && !slices.ContainsFunc(units, func(u Unit) bool { return u.Err == nil }) {
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// once works out a value for a key at most once, however many goroutines ask.
func once[K comparable, V any](known *sync.Map, key K, compute func(K) V) V {
	get, _ := known.LoadOrStore(key, sync.OnceValue(func() V { return compute(key) }))
	return get.(func() V)()
}

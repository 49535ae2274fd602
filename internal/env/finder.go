// Package env finds the environments in which a root is deployed: from flags, settings, tfvars
// files, local state and Terragrunt units. TF_VAR_ variables are never read.
package env

import (
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/internal/state"
)

// Flags is the environment that the command line describes.
type Flags struct {
	Root     string   // the absolute directory that they describe; "" if none is given
	VarFiles []string // absolute, or relative to the working directory
	Vars     []string // NAME=TEXT
	// FilesBefore[i] is how many of VarFiles stand before Vars[i] on the command line.
	// Where it has no entry, all of them do.
	FilesBefore []int
	Workspace   string
	State       *state.State
	StatePath   string
}

// Environment is one deployment of a root.
type Environment struct {
	Root, Name string
	Inputs     eval.Inputs
	// Optional is the root without its extra tfvars. It counts only if it sets all that the keys need.
	Optional bool
	// SharedState is local state that might belong to any of several environments.
	SharedState bool
	// VarFiles, which are absolute, and then Vars give the engine these values.
	VarFiles, Vars []string
	StatePath      string
}

// Finder finds environments, each root's once. It is safe for concurrent use, and what it returns
// is shared and must not be changed.
type Finder struct {
	tree     *config.Tree
	snapshot *config.Snapshot
	flags    Flags
	file     *settings.File

	roots sync.Map // directory → func() ([]Environment, error)

	mu    sync.Mutex // Terragrunt files are evaluated lazily, by one goroutine at a time
	units *units
}

// NewFinder reads nothing yet. The settings may be nil.
func NewFinder(tree *config.Tree, flags Flags, file *settings.File) *Finder {
	if file == nil {
		file = &settings.File{}
	}
	return &Finder{tree: tree, snapshot: tree.Snapshot(), flags: flags, file: file}
}

// Of lists the environments of a root: that of the flags, else those of the settings, else those
// that its files show. An error about a file is a *config.Problem.
func (f *Finder) Of(root string) ([]Environment, error) {
	find, _ := f.roots.LoadOrStore(root, sync.OnceValues(func() ([]Environment, error) { return f.find(root) }))
	return find.(func() ([]Environment, error))()
}

func (f *Finder) find(dir string) ([]Environment, error) {
	r, err := newRoot(f.snapshot.View(config.OpenTofu).Module(dir))
	if err != nil {
		return nil, err
	}
	if f.flags.Root == dir {
		e, err := r.fromFlags(f.flags)
		if err != nil {
			return nil, err
		}
		return []Environment{e}, nil
	}
	var found []Environment
	for _, block := range f.file.Environments {
		if block.Matches(dir) {
			e, err := r.fromBlock(block)
			if err != nil {
				return nil, err
			}
			found = append(found, e)
		}
	}
	if found != nil {
		return found, nil
	}
	return r.discover()
}

package deploy

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// root is a root module with the values that always load.
type root struct {
	*config.Module
	files    *config.Revision
	backend  backend
	selected string // the workspace, or "" for the default
	auto     []string
	vars     eval.Vars
}

func (g *Graph) newRoot(dir string) (*root, error) {
	m, files := g.snapshot.View(config.OpenTofu).Module(dir), g.tree.Revision
	auto, err := autoFiles(files, dir)
	if err != nil {
		return nil, err
	}
	r := &root{Module: m, files: files, backend: backendOf(m), selected: selectedWorkspace(dir), auto: auto, vars: eval.Vars{}}
	return r, load(files, r.vars, auto...)
}

// environment starts one with the values that always load.
func (r *root) environment(name string) Environment {
	return Environment{Root: r.Dir, Name: name, Inputs: eval.Inputs{Vars: maps.Clone(r.vars)}, files: r.files}
}

func (e *Environment) addFile(path string) error {
	e.VarFiles = append(e.VarFiles, path)
	return load(e.files, e.Inputs.Vars, path)
}

func (r *root) baseName() string {
	var names []string
	for _, path := range r.auto {
		names = append(names, filepath.Base(path))
	}
	return cmp.Or(strings.Join(names, " + "), "defaults")
}

// discover gives the root by itself, then its other tfvars files, then its other workspaces.
func (r *root) discover() ([]Environment, error) {
	extras, err := extraFiles(r.files, r.Dir, true)
	if err != nil {
		return nil, err
	}
	workspaces, err := r.backend.workspaces()
	if err != nil {
		return nil, err
	}
	selected := r.selected
	isOnlySelected := selected != "" && !slices.Contains(workspaces, selected)
	if isOnlySelected {
		workspaces = append(workspaces, selected)
	}
	found := []Environment{r.environment(r.baseName())}
	for _, path := range extras {
		e := r.environment(config.Relative(r.Dir, path))
		if name, _ := stem(path); slices.Contains(workspaces, name) {
			e.Name, e.Inputs.Workspace = "workspace "+name+" with "+e.Name, name
		}
		if err := e.addFile(path); err != nil {
			return nil, err
		}
		e.Optional = isShared(path)
		found = append(found, e)
	}
	sharers := map[string]int{}
	for _, e := range found {
		sharers[e.Inputs.Workspace]++
	}
	for _, name := range workspaces {
		if sharers[name] == 0 {
			e := r.environment("workspace " + name)
			e.Inputs.Workspace, sharers[name] = name, sharers[""] // any of those files may be its own
			e.Optional = name == selected && isOnlySelected
			found = append(found, e)
		}
	}
	for i := range found {
		shared := sharers[found[i].Inputs.Workspace] > 1
		if err := r.backend.attach(&found[i], shared); err != nil {
			return nil, err
		}
	}
	// State that can be no other's shows that the root is deployed as it is.
	found[0].Optional = slices.ContainsFunc(found[1:], func(e Environment) bool { return !e.Optional }) && (found[0].Inputs.State == nil || found[0].SharedState)
	return found, nil
}

// extraFiles lists the tfvars files beside a root that do not load by themselves, and those in the
// folders under it that are no module or Terragrunt unit.
func extraFiles(files *config.Revision, dir string, top bool) ([]string, error) {
	entries, err := files.ReadDir(dir)
	if err != nil {
		return nil, config.Unreadable(dir, err)
	}
	if !top && holdsSampleValues(dir, filepath.Dir(dir)) || !top && slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return !e.IsDir() && (config.IsConfigFile(e.Name()) || e.Name() == unitFile)
	}) {
		return nil, nil
	}
	var paths []string
	for _, e := range entries {
		switch name, path := e.Name(), filepath.Join(dir, e.Name()); {
		case !e.IsDir() && isTfvars(name) && (!top || !loadsByItself(name)) && !isSampleFile(name):
			paths = append(paths, path)
		case name[0] == '.' || name == "node_modules":
		case e.IsDir():
			more, err := extraFiles(files, path, false)
			if err != nil {
				return nil, err
			}
			paths = append(paths, more...)
		case e.Type()&fs.ModeSymlink != 0:
			paths = append(paths, linkedFiles(files, path)...)
		}
	}
	return paths, nil
}

// linkedFiles lists the tfvars files in a linked folder. It goes no deeper, so it meets no cycle.
func linkedFiles(files *config.Revision, link string) (paths []string) {
	entries, _ := files.ReadDir(link) // most links are to files
	for _, e := range entries {
		if config.IsConfigFile(e.Name()) {
			return nil
		}
		if !e.IsDir() && isTfvars(e.Name()) {
			paths = append(paths, filepath.Join(link, e.Name()))
		}
	}
	return paths
}

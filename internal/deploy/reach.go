package deploy

import (
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

// Reached lists the modules whose own code, values or data files are among some changed files, or may
// be. Their callers are reached too, and are not listed.
func (f *Finder) Reached(changed []string) (modules []string) {
	var others []string
	for _, path := range changed {
		if holders := f.tree.Holders(path); len(holders) > 0 {
			modules = append(modules, holders...)
		} else {
			others = append(others, path)
		}
	}
	if len(others) > 0 {
		modules = slices.Concat(modules, f.mayRead(others), f.describedWith(others), f.deployedWith(others), f.mayBePassed(others))
	}
	slices.Sort(modules)
	return slices.DeleteFunc(slices.Compact(modules), func(dir string) bool { return f.tree.Names(dir) == nil })
}

// mayRead finds the modules that lie above a file, and those that spell the way to it from elsewhere.
func (f *Finder) mayRead(paths []string) (modules []string) {
	readsFiles := map[string]bool{}
	for _, path := range paths {
		isNearest := true
		for at := range config.Upward(path) {
			if f.tree.Names(at) == nil {
				continue
			}
			if _, isKnown := readsFiles[at]; !isKnown {
				readsFiles[at] = f.tree.MayReadFiles(at)
			}
			if isNearest || readsFiles[at] {
				modules, isNearest = append(modules, at), false
			}
		}
	}
	return slices.Concat(modules, f.tree.Mentioning(paths), f.tree.Linking(paths))
}

// describedWith finds the roots to which the flags or the settings pass one of some files.
func (f *Finder) describedWith(paths []string) (roots []string) {
	isChanged := func(file string) bool { return slices.Contains(paths, config.Resolve(file)) }
	if slices.ContainsFunc(f.flags.VarFiles, isChanged) {
		roots = append(roots, f.flags.Root)
	}
	for _, block := range f.blocks {
		for _, d := range f.tree.Dirs() {
			if block.Matches(d.Path) && slices.ContainsFunc(block.VarFiles, func(file string) bool { return isChanged(config.Absolute(d.Path, file)) }) {
				roots = append(roots, d.Path)
			}
		}
	}
	return roots
}

// deployedWith finds the modules of the Terragrunt units that read one of some files, or hold it.
func (f *Finder) deployedWith(paths []string) (modules []string) {
	if len(f.tree.Units()) == 0 {
		return nil
	}
	for _, d := range f.tree.Dirs() {
		for _, u := range f.Units(d.Path) {
			reads := func(path string) bool {
				return strings.HasPrefix(path, u.Environment.Unit+string(filepath.Separator)) || slices.Contains(u.Environment.VarFiles, path) ||
					u.Environment.unitPaths[path] || matchesAny(u.Environment.unitPaths, path)
			}
			if slices.ContainsFunc(paths, reads) {
				modules = append(modules, d.Path)
			}
		}
	}
	return modules
}

// mayBePassed finds the roots that a pipeline may pass one of some tfvars files from elsewhere.
func (f *Finder) mayBePassed(paths []string) (roots []string) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !isTfvars(path) || f.liesInItsRoot(path) })
	if len(paths) == 0 {
		return nil
	}
	for _, d := range f.tree.Dirs() {
		if f.IsRoot(d.Path) && len(f.straysAmong(paths, d.Path)) > 0 {
			roots = append(roots, d.Path)
		}
	}
	return roots
}

// liesInItsRoot reports whether a tfvars file sets only variables of the root that holds it.
func (f *Finder) liesInItsRoot(path string) bool {
	dir := f.tree.ModuleAround(path)
	return dir != "" && !slices.ContainsFunc(once(&f.variablesOf, path, variablesIn), func(name string) bool { return !f.mayDeclare(dir, name) })
}

// straysAmong lists the tfvars files that lie elsewhere, and that are a sign of a deployment of a root.
func (f *Finder) straysAmong(paths []string, root string) (strays []string) {
	if len(paths) == 0 || f.isDescribed(root) {
		return nil
	}
	own, _ := f.Of(root)
	r := rootFiles{Finder: f, root: f.snapshot.View(config.OpenTofu).Module(root), environments: own}
	for _, b := range r.root.OfType("variable") {
		r.needed = append(r.needed, b.Name())
	}
	for _, sign := range r.straysIn(paths) {
		strays = append(strays, sign.path)
	}
	return strays
}

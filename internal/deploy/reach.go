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
		modules = slices.Concat(modules, f.mayRead(others), f.describedWith(others), f.deployedWith(others))
	}
	slices.Sort(modules)
	return slices.DeleteFunc(slices.Compact(modules), func(dir string) bool { return f.tree.Names(dir) == nil })
}

// mayRead finds each module that lies above a file, and each that spells the way to it from elsewhere:
// for data/teams/a.yaml, that holds "../data" or "../teams" or "../a.yaml".
func (f *Finder) mayRead(paths []string) (modules []string) {
	var ways []string
	for _, path := range paths {
		isNearest := true
		for at := range config.Upward(path) {
			if f.tree.Names(at) != nil && (isNearest || f.tree.MayReadFiles(at)) {
				modules, isNearest = append(modules, at), false
			}
			if at == f.tree.TopOf(path) {
				break
			}
			ways = append(ways, "../"+filepath.Base(at))
		}
		ways = append(ways, "../${", "../%s", "../*")
	}
	slices.Sort(ways)
	modules = append(modules, f.tree.Mentioning(slices.Compact(ways))...)
	return append(modules, f.tree.Linking(paths)...)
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

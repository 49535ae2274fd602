package deploy

import (
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

// otherCallers finds what may deploy any of some modules, and is no local call in the index.
func (f *Finder) otherCallers(modules, variables []string) (signs Signs) {
	top := f.tree.TopOf(modules[0])
	calls := func(path string) bool {
		src, _ := config.ReadFile(path)
		return !isSample(filepath.Dir(path), modules[0]) && len(common(config.LocalCallees(filepath.Dir(path), src), modules)) > 0
	}
	for _, path := range f.loose().callers {
		switch name := filepath.Base(path); {
		case strings.HasSuffix(name, ".tfcomponent.hcl") || strings.HasSuffix(name, ".tfstack.hcl"):
			if calls(path) {
				signs = append(signs, Sign{path: path, why: "deploys this module in a Terraform stack, whose values are not read", next: "re-key it by hand"})
			}
		case config.IsConfigFile(name) && f.tree.Names(filepath.Dir(path)) == nil || name == unitFile && !slices.Contains(f.tree.Units(), path):
			if calls(path) {
				signs = append(signs, Sign{path: path, why: "deploys this module from a dot-directory, which is not searched", next: "name its directory as a PATH too"})
			}
		}
	}
	return slices.Concat(signs, f.pinnedCallers(top, modules), f.absentCallers(top, modules, variables))
}

// pinnedCallers finds the calls that take a module from a git ref of this same repository. They get
// the new keys when the ref is raised.
func (f *Finder) pinnedCallers(top string, modules []string) (signs Signs) {
	for _, dir := range f.tree.Dirs() {
		isPinned := func(source string) bool {
			callee, ok := ownDirectory(top, dir.Path, source)
			return ok && slices.Contains(modules, callee)
		}
		if !slices.ContainsFunc(dir.Sources, isPinned) || isSample(dir.Path, modules[0]) {
			continue
		}
		// The index also counts a source in a comment.
		for _, call := range f.snapshot.View(config.OpenTofu).Module(dir.Path).OfType("module") {
			if source := call.Attr("source"); source != nil && isPinned(strings.Trim(source.Root().Text(), `"`)) {
				signs = append(signs, Sign{
					path: dir.Path, why: "takes this module from a git ref of this repository, in " + call.Address(),
					next: "give that call a local source for the re-key, and pin it again afterwards",
				})
			}
		}
	}
	return signs
}

// absentCallers finds the files outside a sparse checkout that name one of the modules, or set one of the variables.
func (f *Finder) absentCallers(top string, modules, variables []string) (signs Signs) {
	repository := f.repository(top)
	absent := slices.DeleteFunc(slices.Clone(repository.Absent()), func(path string) bool {
		name := filepath.Base(path)
		return !config.IsConfigFile(name) && !isTfvars(name) && filepath.Ext(name) != ".hcl" || isSample(filepath.Dir(path), modules[0])
	})
	if len(absent) == 0 {
		return nil
	}
	var names []string
	for _, dir := range modules {
		names = append(names, filepath.Base(dir))
	}
	callers, knowsCallers := repository.Mentioning(names)
	setters, knowsSetters := repository.Mentioning(slices.Concat(names, variables))
	for _, path := range absent {
		// A module at the top of the repository is called by no name, as in source = "../..".
		if !knowsCallers || !knowsSetters || callers[path] || setters[path] && isTfvars(path) || slices.Contains(modules, top) {
			signs = append(signs, Sign{path: path, why: "is outside the sparse checkout, and may deploy this module", next: "add it with git sparse-checkout add"})
		}
	}
	return signs
}

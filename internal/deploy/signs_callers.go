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
	for _, path := range f.loose().callers {
		if isSample(filepath.Dir(path), modules[0]) || !mayCall(path, modules) {
			continue
		}
		isUnit := filepath.Base(path) == unitFile
		switch {
		case isStacksFile(path):
			signs = append(signs, Sign{path: path, why: "deploys this module in a Terraform stack, whose values tf-fixkeys does not read", next: editAndCompareWithCommit})
		case isUnit && slices.Contains(f.tree.Units(), path):
			if src, _ := config.ReadFile(path); generatesCall.Match(src) {
				signs = append(signs, Sign{path: path, why: "may generate a call of this module", next: "write that call in a .tf file, then run tf-fixkeys again"})
			}
		case isUnit || f.tree.Names(filepath.Dir(path)) == nil:
			signs = append(signs, Sign{path: path, why: "may deploy this module from a hidden directory, which is not searched", next: "add its directory to the command line"})
		}
	}
	return slices.Concat(signs, f.pinnedCallers(top, modules), f.absentCallers(top, modules, variables))
}

// mayCall goes by the text of a file. A Terragrunt unit may compute its source, or have it in an include.
func mayCall(path string, modules []string) bool {
	src, _ := config.ReadFile(path)
	if filepath.Base(path) == unitFile {
		names := namesIn(src)
		return names["include"] && !names["source"] || slices.ContainsFunc(modules, func(dir string) bool { return names[filepath.Base(dir)] })
	}
	return len(common(config.LocalCallees(filepath.Dir(path), src), modules)) > 0
}

// pinnedCallers finds the calls that take a module from a git ref of this same repository. They get
// the new keys when the ref is raised.
func (f *Finder) pinnedCallers(top string, modules []string) (signs Signs) {
	for _, dir := range once(&f.pinning, top, f.dirsThatPin) {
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
					next: "give that call a local source while you change the keys, and go back to a git ref afterwards",
				})
			}
		}
	}
	return signs
}

// dirsThatPin lists the modules that may take any module from a git ref of the repository at top.
func (f *Finder) dirsThatPin(top string) []*config.Dir {
	return slices.DeleteFunc(slices.Clone(f.tree.Dirs()), func(dir *config.Dir) bool {
		return !slices.ContainsFunc(dir.Sources, func(source string) bool {
			_, isOwn := ownDirectory(top, dir.Path, source)
			return isOwn
		})
	})
}

// absentCallers finds the files of the last commit that are not on disk, and that name one of the
// modules or of the variables.
func (f *Finder) absentCallers(top string, modules, variables []string) (signs Signs) {
	repository := f.repository(top)
	// A file that is deleted from one of the modules is an edit of the keys, which Uncommitted compares.
	deleted := slices.DeleteFunc(slices.Clone(repository.Changed()), func(path string) bool {
		return f.tree.Revision.Exists(path) || slices.Contains(modules, filepath.Dir(path)) && config.IsConfigFile(filepath.Base(path))
	})
	absent := slices.DeleteFunc(slices.Concat(repository.Absent(), deleted), func(path string) bool {
		name := filepath.Base(path)
		return !config.IsConfigFile(name) && !isTfvars(name) && filepath.Ext(name) != ".hcl" || isSample(filepath.Dir(path), modules[0]) || isSampleFile(path)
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
	// A module at the top of the repository is called by no name, as in source = "../..".
	anyMay := !knowsCallers || !knowsSetters || slices.Contains(modules, top)
	for _, path := range absent {
		switch isDeleted := slices.Contains(deleted, path); {
		case isDeleted && (anyMay || setters[path]):
			signs = append(signs, Sign{
				path: path, why: "is deleted or renamed since the last commit, and may still be deployed", next: "commit that change, or restore the file", isDeleted: true,
			})
		case anyMay || callers[path] || setters[path] && isTfvars(path):
			signs = append(signs, Sign{path: path, why: "is outside the sparse checkout, and may deploy this module", next: "add it with git sparse-checkout add"})
		}
	}
	return signs
}

package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/config"
)

const listEnvironments = "list every environment of %s, with its var_files in order, " + inSettings

// rootFiles compares the tfvars files and backend settings of the repository with one root's environments.
type rootFiles struct {
	*Finder
	root         *config.Module
	environments []Environment
	needed       []string // the variables that the keys read
}

func (all Deployments) filesOf(root *config.Module) rootFiles {
	r := rootFiles{Finder: all.finder, root: root, needed: all.needed(root.Dir)}
	for _, d := range all.Known {
		if d.Top == root && !d.sample {
			r.environments = append(r.environments, d.Environment)
		}
	}
	return r
}

// uncoveredFiles finds nothing for a root that environment blocks describe in full.
func (all Deployments) uncoveredFiles(root *config.Module) Signs {
	r := all.filesOf(root)
	if !slices.ContainsFunc(r.environments, func(e Environment) bool { return !r.isDescribed(cmp.Or(e.Unit, e.Root)) }) {
		return nil
	}
	return slices.Concat(r.layered(), r.strays(), r.backends())
}

func (r rootFiles) sign(path, why string, varFiles ...string) Sign {
	return Sign{path: path, why: why, next: fmt.Sprintf(listEnvironments, r.name()), root: r.root.Dir, varFiles: varFiles}
}

func (r rootFiles) name() string {
	if name := r.root.Relative(r.root.Dir); name != "." {
		return name
	}
	return "the root module"
}

// sets lists the needed variables that a tfvars file sets.
func (r rootFiles) sets(path string) []string {
	return common(r.needed, once(&r.variablesOf, path, variablesIn))
}

// variablesIn gives every word of a file that does not parse: a pipeline may fill it in first.
func variablesIn(path string) []string {
	src, _ := config.ReadFile(path)
	if values, err := decodeTfvars(path, src); err == nil {
		return slices.Collect(maps.Keys(values))
	}
	return slices.Collect(maps.Keys(namesIn(src)))
}

// layered finds files that were each taken as an environment, and that give other keys if they are
// passed together: common.tfvars sets org, and prod.tfvars sets stage.
func (r rootFiles) layered() (signs Signs) {
	var files []string
	for _, e := range r.environments {
		if !e.described && e.Unit == "" && len(e.VarFiles) == 1 && len(r.sets(e.VarFiles[0])) > 0 {
			files = append(files, e.VarFiles[0])
		}
	}
	// A file that the flags pair with one file may go with the others too.
	partners := slices.Clone(files)
	for _, e := range r.environments {
		if e.described {
			partners = append(partners, e.VarFiles...)
		}
	}
	for _, file := range files {
		i := slices.IndexFunc(partners, func(other string) bool {
			return len(r.sets(other)) > 0 && !slices.Equal(r.sets(file), r.sets(other)) &&
				!inOtherStages(config.Relative(r.root.Dir, file), config.Relative(r.root.Dir, other))
		})
		if i >= 0 {
			signs = append(signs, r.sign(file, fmt.Sprintf("sets other variables than %s, so the two may be passed together",
				r.root.Relative(partners[i])), file))
			signs[len(signs)-1].layered = true
		}
	}
	return signs
}

// strays finds the tfvars files that set a needed variable, and that no environment uses.
func (r rootFiles) strays() Signs {
	// isAnothers rules out the files of every other owner, and a monorepo has as many of those as roots.
	owners := append(slices.Collect(config.Upward(r.root.Dir)), "")
	for _, e := range r.environments {
		owners = append(owners, e.Root, e.Unit)
	}
	slices.Sort(owners)
	owners = slices.Compact(owners)
	var paths []string
	for _, name := range r.needed {
		byOwner := r.filesByOwner(name)
		for _, owner := range owners {
			paths = append(paths, byOwner[owner]...)
		}
	}
	slices.Sort(paths)
	return r.straysIn(slices.Compact(paths))
}

// filesByOwner groups the tfvars files that may set a variable. A file is under "" if it has no owner,
// or if that does not declare the variable. Roots under one top share the result.
func (r rootFiles) filesByOwner(name string) map[string][]string {
	return once(&r.ownedFiles, [2]string{r.tree.TopOf(r.root.Dir), name}, func([2]string) map[string][]string {
		byOwner := map[string][]string{}
		for _, path := range r.loose().byWord[name] {
			owner := r.owner(path)
			if owner != "" && !r.isUnit(owner) && !r.mayDeclare(owner, name) {
				owner = ""
			}
			byOwner[owner] = append(byOwner[owner], path)
		}
		return byOwner
	})
}

func (r rootFiles) straysIn(paths []string) (signs Signs) {
	var used, dirs []string
	for _, e := range r.environments {
		used = append(used, e.VarFiles...)
		if dir := cmp.Or(e.Unit, e.Root); !slices.Contains(dirs, dir) {
			auto, _ := autoFiles(e.files, e.Root, dir)
			used, dirs = append(used, auto...), append(dirs, dir)
		}
	}
	for _, path := range paths {
		if !slices.Contains(used, path) && r.mayBeOwn(path) && len(r.sets(path)) > 0 && !r.isAnothers(path) && !slices.ContainsFunc(used, sameFile(path)) {
			signs = append(signs, r.sign(path, fmt.Sprintf("sets var.%s, which the keys need, and may be passed to %s", r.sets(path)[0], r.name()), path))
		}
	}
	return signs
}

func sameFile(path string) func(other string) bool {
	info, _ := os.Stat(path)
	return func(other string) bool {
		otherInfo, _ := os.Stat(other)
		return os.SameFile(info, otherInfo)
	}
}

// mayBeOwn reports whether a file is no sample, and not of another stage than the root.
func (r rootFiles) mayBeOwn(path string) bool {
	return once(&r.ownFiles, [2]string{r.root.Dir, path}, func([2]string) bool {
		stage, own := soleStage(r.root.Relative(path)), soleStage(r.root.Relative(r.root.Dir))
		return (stage == own || stage == "" || own == "") && !isSampleFile(path) &&
			!r.inOtherRepositories(filepath.Dir(path), r.root.Dir) && !holdsSampleValues(filepath.Dir(path), r.root.Dir)
	})
}

// inOtherRepositories is for a directory of checkouts. A submodule is part of the repository around it.
func (f *Finder) inOtherRepositories(a, b string) bool {
	a, b = once(&f.workTrees, a, workTree), once(&f.workTrees, b, workTree)
	return a != "" && b != "" && !config.Under(a, b) && !config.Under(b, a)
}

// workTree is "" for a directory that is in none.
func workTree(dir string) string {
	if top := config.Top(dir); isRepository(top) {
		return top
	}
	return ""
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// isAnothers reports whether a file lies in another root that takes it. One in a root above this
// one may be meant for both, unless it loads by itself.
func (r rootFiles) isAnothers(path string) bool {
	owner := r.owner(path)
	isOwn := func(e Environment) bool { return owner == e.Root || owner == e.Unit }
	return owner != "" && !slices.ContainsFunc(r.environments, isOwn) && r.takes(owner, path) &&
		(!config.Under(r.root.Dir, owner) || filepath.Dir(path) == owner && loadsByItself(path))
}

// takes reports whether a module declares the needed variables that a file sets. A Terragrunt unit may take any.
func (r rootFiles) takes(dir, path string) bool {
	return r.isUnit(dir) || isBackendFile(path) || !slices.ContainsFunc(r.sets(path), func(name string) bool { return !r.mayDeclare(dir, name) })
}

func (f *Finder) isUnit(dir string) bool {
	return slices.Contains(f.tree.Units(), filepath.Join(dir, unitFile))
}

// owner is the nearest module or Terragrunt unit that holds a file, or "".
func (r rootFiles) owner(path string) string {
	for dir := range config.Upward(filepath.Dir(path)) {
		if !config.Under(dir, r.tree.TopOf(r.root.Dir)) {
			break
		}
		if r.tree.Names(dir) != nil || r.isUnit(dir) {
			return dir
		}
	}
	return ""
}

package migrate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/env"
	"tf-fixkeys/internal/state"
)

// resolveEnvironment finds the one root that the flags describe, and the files that they name.
func (r *run) resolveEnvironment() (err error) {
	flags := &r.Environment
	if len(flags.VarFiles)+len(flags.Vars) == 0 && flags.Workspace == "" && flags.State == nil && flags.StatePath == "" {
		return nil
	}
	if flags.Root, err = r.describedRoot(); err != nil {
		return err
	}
	flags.VarFiles = slices.Clone(flags.VarFiles)
	for i, given := range flags.VarFiles {
		if flags.VarFiles[i], err = r.locate("--var-file", given); err != nil {
			return err
		}
	}
	if given := flags.StatePath; given != "" {
		if flags.StatePath, err = r.locate("--state", given); err != nil {
			return err
		}
		if flags.State, err = state.ReadFile(given, flags.StatePath); err != nil {
			return &config.Problem{Path: flags.StatePath, Line: 1, Message: err.Error()}
		}
	}
	return nil
}

// locate also looks in the root, where the engine's own flags would.
func (r *run) locate(flag, given string) (string, error) {
	for _, dir := range []string{r.Dir, r.Environment.Root} {
		if _, err := os.Stat(absolute(dir, given)); err == nil {
			return absolute(dir, given), nil
		}
	}
	return "", fmt.Errorf("%s: cannot find %s in the working directory or in the root", flag, given)
}

func (r *run) describedRoot() (string, error) {
	var modules []string
	for _, dir := range r.tree.Dirs() {
		if r.scope.holds(dir.Path) {
			modules = append(modules, dir.Path)
		}
	}
	roots := r.rootsAmong(modules)
	var named []string
	for _, root := range roots {
		if r.scope.targets[root] != nil {
			named = append(named, root)
		}
	}
	all := r.rootsAmong(r.graph.above(modules))
	holders := r.holding()
	choices := [][]string{named, slices.DeleteFunc(slices.Clone(all), func(root string) bool { return !slices.Contains(holders, root) }), r.deployed(roots)}
	if len(r.deployed(roots)) == 0 {
		choices = append(choices, r.deployed(all), all)
	}
	i := slices.IndexFunc(choices, func(choice []string) bool { return len(choice) == 1 })
	if i < 0 {
		return "", r.noSingleRoot(all)
	}
	root := choices[i][0]
	// A file that lies in another root is that root's, unless the user has named this root alone.
	for _, holder := range holders {
		if !config.Under(root, holder) && (!slices.Contains(named, root) || slices.Contains(roots, holder)) {
			return "", r.noSingleRoot([]string{root, holder})
		}
	}
	return root, nil
}

func (r *run) rootsAmong(dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !r.graph.isRoot(dir) })
}

// deployed drops examples and tests.
func (r *run) deployed(roots []string) []string {
	return slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return env.IsSample(root, r.tree.TopOf(root)) })
}

// holding lists the nearest root above each file that the flags name.
func (r *run) holding() (holders []string) {
	for _, given := range append([]string{r.Environment.StatePath}, r.Environment.VarFiles...) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(absolute(r.Dir, given)))
		if given == "" || err != nil {
			continue
		}
		for at := range config.Upward(dir) {
			if r.graph.dirs[at] != nil && r.graph.isRoot(at) {
				holders = append(holders, at)
				break
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

func (r *run) noSingleRoot(roots []string) error {
	const flags = "--var-file, --var, --workspace and --state describe one root"
	if len(roots) == 0 {
		return errors.New(flags + ", and PATH holds none")
	}
	var names []string
	for _, root := range roots[:min(len(roots), 5)] {
		names = append(names, r.relative(root))
	}
	if len(roots) > len(names) {
		names = append(names, "…")
	}
	return fmt.Errorf("%s, and there are %d (%s): give that root as a PATH, beside the modules that it calls, "+
		"or describe each root in an environment block of .tf-fixkeys.hcl", flags, len(roots), strings.Join(names, ", "))
}

package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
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
	// Live is set if the run may ask the engines. It describes no environment.
	Live *Live
}

// Request is what the user runs the command on.
type Request struct {
	Dir     string   // the working directory
	Paths   []string // the directories that are a PATH, or that hold one
	Modules []string // all that the run takes in
}

// Resolve finds the one root that the flags describe, and the files that they name.
func (g *Graph) Resolve(flags Flags, r Request) (resolved Flags, err error) {
	if len(flags.VarFiles)+len(flags.Vars) == 0 && flags.Workspace == "" && flags.State == nil && flags.StatePath == "" {
		return flags, nil
	}
	if flags.Root, err = g.describedRoot(flags, r); err != nil {
		return flags, err
	}
	flags.VarFiles = slices.Clone(flags.VarFiles)
	for i, given := range flags.VarFiles {
		if flags.VarFiles[i], err = locate("--var-file", given, r.Dir, flags.Root); err != nil {
			return flags, err
		}
	}
	if given := flags.StatePath; given != "" {
		if flags.StatePath, err = locate("--state", given, r.Dir, flags.Root); err != nil {
			return flags, err
		}
		if flags.State, err = state.ReadFile(given, flags.StatePath); err != nil {
			return flags, &config.Problem{Path: flags.StatePath, Line: 1, Message: err.Error()}
		}
	}
	return flags, nil
}

// locate also looks in the root, where the engine's own flags would.
func locate(flag, given, workingDir, root string) (string, error) {
	for _, dir := range []string{workingDir, root} {
		if _, err := os.Stat(config.Absolute(dir, given)); err == nil {
			return config.Absolute(dir, given), nil
		}
	}
	return "", fmt.Errorf("%s: cannot find %s in the working directory or in the root", flag, given)
}

// describedRoot takes the first of these that is exactly one root: those given as PATH, those that
// hold the flags' files, those under PATH that are no sample, and those that call a module under PATH.
func (g *Graph) describedRoot(flags Flags, r Request) (string, error) {
	roots, all, holders := g.rootsAmong(r.Modules), g.rootsAmong(g.Above(r.Modules)), g.holding(flags, r.Dir)
	named := common(roots, r.Paths)
	choices := [][]string{named, common(all, holders), g.withoutSamples(roots)}
	if len(g.withoutSamples(roots)) == 0 {
		choices = append(choices, g.withoutSamples(all), all)
	}
	i := slices.IndexFunc(choices, func(choice []string) bool { return len(choice) == 1 })
	if i < 0 {
		return "", errNoSingleRoot(r.Dir, all)
	}
	root := choices[i][0]
	// A file that lies in another root is that root's, unless the user has named this root alone.
	for _, holder := range holders {
		if !config.Under(root, holder) && (!slices.Contains(named, root) || slices.Contains(roots, holder)) {
			return "", errNoSingleRoot(r.Dir, []string{root, holder})
		}
	}
	return root, nil
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(dir string) bool { return !slices.Contains(b, dir) })
}

func (g *Graph) rootsAmong(dirs []string) []string {
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool { return !g.IsRoot(dir) })
}

func (g *Graph) withoutSamples(roots []string) []string {
	return slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return isSample(root, g.tree.TopOf(root)) })
}

// holding lists the nearest root above each file that the flags name.
func (g *Graph) holding(flags Flags, workingDir string) (holders []string) {
	for _, given := range append([]string{flags.StatePath}, flags.VarFiles...) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(config.Absolute(workingDir, given)))
		if given == "" || err != nil {
			continue
		}
		for at := range config.Upward(dir) {
			if g.tree.Names(at) != nil && g.IsRoot(at) {
				holders = append(holders, at)
				break
			}
		}
	}
	return holders
}

func errNoSingleRoot(workingDir string, roots []string) error {
	const flags = "--var-file, --var, --workspace and --state describe one root"
	if len(roots) == 0 {
		return errors.New(flags + ", and PATH holds none")
	}
	var names []string
	for _, root := range roots[:min(len(roots), 5)] {
		names = append(names, config.Relative(workingDir, root))
	}
	if len(roots) > len(names) {
		names = append(names, "…")
	}
	return fmt.Errorf("%s, and there are %d (%s): give that root as a PATH, beside the modules that it calls, "+
		"or describe each root in an environment block %s", flags, len(roots), strings.Join(names, ", "), inSettings)
}

func (r *root) fromFlags(flags Flags) (Environment, error) {
	e := r.environment("")
	for n := 0; n <= len(flags.VarFiles); n++ {
		for i, assignment := range flags.Vars {
			if i < len(flags.FilesBefore) && flags.FilesBefore[i] == n || i >= len(flags.FilesBefore) && n == len(flags.VarFiles) {
				if err := r.assign(&e, assignment); err != nil {
					return e, err
				}
			}
		}
		if n < len(flags.VarFiles) {
			if err := e.addFlagFile(flags.VarFiles[n]); err != nil {
				return e, err
			}
		}
	}
	e.Name, e.fromFlags = r.flagsName(e, flags), true
	e.Inputs.State, e.StatePath = flags.State, flags.StatePath
	return e, r.complete(&e, flags.Workspace)
}

// withFlags adds the environment of the flags to the others of the root. It takes the place of only
// those that it describes more fully, so that a flag never hides production.
func (r *root) withFlags(e Environment, others []Environment) []Environment {
	all := []Environment{e}
	for _, other := range others {
		isBare := !other.described && other.VarFiles == nil // the root with only the files that load by themselves
		switch {
		case other.StatePath != "" && other.StatePath == e.StatePath && (other.VarFiles == nil || e.hasFilesOf(other)):
			all[0].Inputs.Workspace = cmp.Or(e.Inputs.Workspace, other.Inputs.Workspace)
		case e.isApartFrom(other):
			all = append(all, other)
		case e.hasFilesOf(other) && e.Vars == nil:
		case isBare && other.Inputs.Workspace == "":
			// Variable defaults are no sign of a deployment, but terraform.tfvars is.
			if other.Optional, other.displaced = true, true; r.auto != nil {
				all = append(all, other)
			}
		default:
			all = append(all, other)
		}
	}
	return all
}

// hasFilesOf reports whether e passes the files of a block, or the one file that was taken for an environment.
func (e Environment) hasFilesOf(other Environment) bool {
	if !other.described && len(other.VarFiles) == 1 {
		return slices.ContainsFunc(e.VarFiles, sameFile(other.VarFiles[0]))
	}
	return slices.Equal(other.VarFiles, e.VarFiles)
}

// isApartFrom reports whether another environment has a state, a workspace or values that e lacks.
func (e Environment) isApartFrom(other Environment) bool {
	hasOwnState := other.Inputs.State != nil && !other.SharedState && e.StatePath == ""
	inOtherWorkspace := other.Inputs.Workspace != "" && other.Inputs.Workspace != cmp.Or(e.Inputs.Workspace, defaultWorkspace)
	return hasOwnState || inOtherWorkspace || other.Vars != nil
}

// assign refuses an undeclared variable, as the engine does: after a typo, a default would be used.
func (r *root) assign(e *Environment, assignment string) error {
	name, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return errors.New("--var takes NAME=VALUE")
	}
	if r.Block("var."+name) == nil && r.Unread() == nil && r.files == nil { // an earlier version need not have it
		return fmt.Errorf("--var sets %q, which the root does not declare", name)
	}
	e.Inputs.Vars[name], e.Vars = eval.TextVar(text), append(e.Vars, assignment)
	return nil
}

// addFlagFile drops the earlier --var flags that the file overrides, since the engine gets them last.
func (e *Environment) addFlagFile(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	vars := eval.Vars{}
	if err := load(e.files, vars, path); err != nil {
		return err
	}
	maps.Copy(e.Inputs.Vars, vars)
	e.VarFiles = append(e.VarFiles, path)
	e.Vars = slices.DeleteFunc(e.Vars, func(assignment string) bool {
		name, _, _ := strings.Cut(assignment, "=")
		_, overridden := vars[name]
		return overridden
	})
	return nil
}

// flagsName holds no value, since it is written into a comment.
func (r *root) flagsName(e Environment, flags Flags) string {
	var parts []string
	for _, path := range e.VarFiles {
		parts = append(parts, config.Relative(r.Dir, path))
	}
	if len(flags.Vars) > 0 {
		parts = append(parts, "--var")
	}
	name := cmp.Or(strings.Join(parts, " + "), r.baseName())
	if flags.Workspace != "" {
		return "workspace " + flags.Workspace + " with " + name
	}
	return name
}

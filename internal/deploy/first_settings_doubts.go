package deploy

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

// doubts lists all that keeps a root's blocks from taking effect. Blocks replace what the files show and
// silence the signs, so they must give the same environments as the files, with no sign left over.
func (r rootSurvey) doubts() []string {
	return slices.Concat(r.fileDoubts(), r.backendDoubts(), r.workspaceDoubts(), r.bareDoubts(), r.stateDoubts())
}

// about gives a doubt about some files, or none if there are none.
func (r rootSurvey) about(paths []string, doubt string) []string {
	if len(paths) == 0 {
		return nil
	}
	var names []string
	for _, path := range paths[:min(len(paths), 3)] {
		names = append(names, r.fromRoot(path))
	}
	if len(paths) > len(names) {
		names = append(names, fmt.Sprintf("%d more", len(paths)-len(names)))
	}
	return []string{strings.Join(names, ", ") + " " + doubt}
}

func filesWhere(paths []string, test func(path string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !test(path) })
}

func (signs Signs) paths() (paths []string) {
	for _, sign := range signs {
		paths = append(paths, sign.path)
	}
	return paths
}

func (r rootSurvey) fileDoubts() []string {
	layered := r.layered().paths()
	mayBeLayer := func(path string) bool { return isShared(path) || slices.Contains(layered, path) }
	setsNothing := func(path string) bool { return len(r.sets(path)) == 0 }
	return slices.Concat(
		r.about(filesWhere(r.extras, mayBeLayer), "may be passed with other files: check each list and its order"),
		r.about(r.strayFiles, "may or may not be passed to this root"),
		r.about(r.missing, "cannot be looked at, being deleted or outside the sparse checkout"),
		r.about(filesWhere(r.extras, setsNothing), "would set no variable of this root"),
		r.about(filesWhere(r.extras, r.ignores), "may be missing from other checkouts, being ignored by git"),
	)
}

// backendDoubts wants a file of the root's own for each environment, or else at most one for them all.
func (r rootSurvey) backendDoubts() []string {
	var unpaired, elsewhere []string
	files := r.backendFiles()
	for _, file := range files {
		switch users := r.usersOf(file.path); {
		case users == 1 && (!config.Under(file.path, r.root.Dir) || r.ignores(file.path)):
			elsewhere = append(elsewhere, file.path)
		case users != 1 && (len(files) > 1 || users > 1 || r.backends() != nil):
			unpaired = append(unpaired, file.path)
		}
	}
	return slices.Concat(
		r.about(unpaired, "may be the backend of any environment: say which values go with each state"),
		r.about(elsewhere, "may or may not be this root's backend"),
	)
}

func (r rootSurvey) usersOf(backendFile string) (n int) {
	for _, e := range r.environments {
		if slices.Contains(e.BackendConfig, backendFile) {
			n++
		}
	}
	return n
}

func (r rootSurvey) workspaceDoubts() (doubts []string) {
	isUnnamed := func(e Environment) bool {
		return e.Inputs.Workspace == "" && (e.VarFiles != nil || !r.hasUnusedDefault())
	}
	local := r.localWorkspaces()
	if r.workspace.isUsed && (slices.ContainsFunc(r.environments, isUnnamed) || len(common(r.workspace.names, local)) < len(r.workspace.names)) {
		doubts = append(doubts, "it depends on the workspace: name every one, or pass --live, which lists them")
	}
	for _, e := range r.environments[1:] {
		switch name := e.Inputs.Workspace; {
		case name == "" || name == defaultWorkspace:
		case e.Inputs.State == nil:
			doubts = append(doubts, "no state of workspace "+name+" is here: check the list of workspaces, which --live can give")
		case e.VarFiles == nil && r.extras != nil:
			doubts = append(doubts, "no tfvars file is named after workspace "+name+": say which it is planned with")
		}
	}
	return doubts
}

func (r rootSurvey) localWorkspaces() (names []string) {
	for _, e := range r.environments {
		if e.Inputs.Workspace != "" {
			names = append(names, e.Inputs.Workspace)
		}
	}
	return names
}

// hasUnusedDefault reports whether all the local state is in other workspaces than the default.
func (r rootSurvey) hasUnusedDefault() bool {
	return r.bare.Optional && r.bare.Inputs.State == nil && slices.ContainsFunc(r.environments, func(e Environment) bool { return e.Inputs.State != nil })
}

// bareDoubts is about the root with none of its extra files, which gets moves without settings. Blocks
// may leave it out only if that loses none: some file sets nothing but variables that have no value
// without it. Any keys then either cannot be worked out without that file, or are the same as with it.
func (r rootSurvey) bareDoubts() []string {
	hasValue := func(name string) bool {
		_, isSet := r.bare.Inputs.Vars[name]
		variable := r.root.Block("var." + name)
		return isSet || variable == nil || variable.Attr("default") != nil
	}
	onlyFillsIn := func(path string) bool { return len(r.sets(path)) > 0 && !slices.ContainsFunc(r.sets(path), hasValue) }
	if r.extras == nil || r.hasUnusedDefault() || r.bare.Inputs.State != nil || slices.ContainsFunc(r.extras, onlyFillsIn) {
		return nil
	}
	return []string{"it may also be deployed with none of these files, which takes a block with no var_files"}
}

// stateDoubts wants each environment to have a state that can be no other's, unless there is none at all.
func (r rootSurvey) stateDoubts() []string {
	if r.bare.Inputs.State != nil && r.extras != nil {
		return []string{"the default workspace has a local state: say which files it is planned with, and remove the blocks that are not deployed"}
	}
	var unplaced []string
	_, hasBackend := backendBlock(r.root)
	for _, e := range r.environments {
		isPlaced := e.Inputs.Workspace != "" || e.BackendConfig != nil
		if hasBackend && !isPlaced && !e.Optional && !r.workspace.isUsed {
			unplaced = append(unplaced, e.VarFiles...)
		}
	}
	return r.about(unplaced, "may go with any state: add a workspace or backend_config to each block")
}

package deploy

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// Sign is something in the repository that could deploy a module with other values than the known
// deployments have, and that would get no moves.
type Sign struct {
	path      string // of the file or directory
	name      string // in place of a path, the label of a deployment
	why, next string
	root      string   // that an environment block could describe it for, or ""
	varFiles  []string // for that block
	isDeleted bool     // since the last commit
	layered   bool     // the block may need more files
}

func (s Sign) label(m *config.Module) string {
	if s.name != "" {
		return s.name
	}
	return m.Relative(s.path)
}

// Signs is in the order in which a user should deal with them.
type Signs []Sign

// Uncovered lists the signs that no known deployment accounts for. It goes by the variables that
// have been read, so the keys must have been evaluated in each deployment.
func (all Deployments) Uncovered() (signs Signs) {
	signs = all.finder.otherCallers(all.modules(), all.needed(""))
	seen := map[*config.Module]bool{}
	for _, path := range all.Paths {
		if root := path.Top; !seen[root] && !slices.ContainsFunc(signs, func(s Sign) bool { return s.root == root.Dir }) {
			signs, seen[root] = slices.Concat(signs, all.uncoveredFiles(root), all.unexplainedStates(root)), true
		}
	}
	return signs
}

// modules lists the directories of the module and of all that call it.
func (all Deployments) modules() (dirs []string) {
	for _, path := range all.Paths {
		dirs = append(dirs, path.Top.Dir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// needed lists the variables that the keys have read in the deployments of a root, or with "" of any.
func (all Deployments) needed(root string) (names []string) {
	for _, d := range all.Known {
		if root == "" || d.Top.Dir == root {
			names = slices.AppendSeq(names, maps.Keys(d.reads.Variables))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Refusal names the first sign. It is nil if there is none.
func (signs Signs) Refusal(m *config.Module) *reason.Reason {
	if len(signs) == 0 {
		return nil
	}
	why := reason.New(reason.DeploymentNotCovered, "an environment may be missed, and would get no moved blocks").
		With("%s %s", signs[0].label(m), signs[0].why)
	var others []string
	for _, s := range signs[1:min(len(signs), 4)] {
		others = append(others, s.label(m))
	}
	if len(signs) > 4 {
		others = append(others, fmt.Sprintf("%d more", len(signs)-4))
	}
	if others != nil {
		why = why.With("also check %s", strings.Join(others, ", "))
	}
	return why.Then("%s", signs[0].next)
}

// Doubt reports whether a file of a known deployment is a sign of others.
func (signs Signs) Doubt(d *Deployment) bool {
	return slices.ContainsFunc(signs, func(s Sign) bool { return s.name == d.Label || slices.Contains(d.Environment.VarFiles, s.path) })
}

// Rows gives the signs for the table of deployments.
func (signs Signs) Rows(m *config.Module) (rows []edit.Deployment) {
	for _, s := range signs {
		rows = append(rows, edit.Deployment{Name: s.label(m), Status: edit.NotCovered, Why: s.why})
	}
	return rows
}

// Settings is environment blocks to fill in, for each root with a sign that they would settle. They
// replace all that the root's files show, so its known environments are among them. What only the
// user knows is left as "...", which does not parse.
func (all Deployments) Settings(signs Signs) string {
	var blocks, roots []string
	add := func(root, name string, varFiles []string, incomplete bool) {
		var files []string
		for _, path := range varFiles {
			files = append(files, config.Quote(config.Relative(root, path)))
		}
		if incomplete {
			files = slices.Insert(files, 0, "...")
		}
		block := fmt.Sprintf("environment %s {\n  root      = %s\n  var_files = [%s]\n",
			config.Quote(all.module.Relative(name)), config.Quote(all.module.Relative(root)), strings.Join(files, ", "))
		if slices.ContainsFunc(all.Known, func(d *Deployment) bool { return d.reads.Workspace }) {
			block += "  workspace = ...\n"
		}
		blocks = append(blocks, block+"}\n")
	}
	for _, s := range signs {
		if s.root != "" {
			roots = append(roots, s.root)
			add(s.root, s.path, s.varFiles, s.layered || s.varFiles == nil)
		}
	}
	for _, d := range all.Known {
		if e := d.Environment; slices.Contains(roots, e.Root) && !e.Optional && e.Unit == "" && !signs.Doubt(d) && e.setsAnything() {
			add(e.Root, filepath.Join(e.Root, e.Name), e.VarFiles, false)
		}
	}
	return strings.Join(blocks, "\n")
}

// WithoutDeleted is for a comparison with a commit, where a deleted file is part of the change.
func (signs Signs) WithoutDeleted() Signs {
	if signs = slices.DeleteFunc(signs, func(s Sign) bool { return s.isDeleted }); len(signs) == 0 {
		return nil
	}
	return signs
}

package deploy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// Versions is one instance of a module as the last commit has it, and as it is on disk.
type Versions struct {
	Committed, Edited *eval.Instance
}

// Uncommitted is the edits since the last commit that may bear on a module's keys.
type Uncommitted struct {
	Files    []string // the configuration and tfvars files among them
	Versions []Versions
	// Opaque is an edited file whose earlier version cannot be evaluated: a data file or a Terragrunt file.
	Opaque string
}

// Uncommitted compares a deployment with the last commit, or with nil the module by itself. The
// keys must have been evaluated, since only what they read counts.
func (all Deployments) Uncommitted(dialect config.Dialect, d *Deployment) (u Uncommitted) {
	repository := all.finder.repository(all.module.Dir)
	edited, earlier := all.finder.snapshot.View(dialect), map[string][]byte{}
	reads, before := all.reads, Deployment{}
	if d != nil {
		reads, before = d.reads, *d
		before.reads, before.Environment.Inputs.Vars = nil, maps.Clone(d.Environment.Inputs.Vars)
	}
	if len(repository.Changed()) == 0 || d != nil && !repository.HasCommitted(cmp.Or(d.Environment.Unit, d.Top.Dir)) || !repository.HasCommitted(all.module.Dir) {
		return u // a new module or environment has no earlier keys
	}
	for _, path := range repository.Changed() {
		switch dir := filepath.Dir(path); {
		case reads.Paths[path] || matchesAny(reads.Paths, path):
			u.Opaque = path
		case config.IsConfigFile(filepath.Base(path)) && (dir == all.module.Dir || d != nil && d.passesThrough(dir)):
			u.Files, earlier[path] = append(u.Files, path), repository.Committed(path)
		case d == nil:
		// A new file that must be passed is a new environment.
		case d.Environment.autoLoads(path) || slices.Contains(d.Environment.VarFiles, path) && repository.Committed(path) != nil:
			u.Files = append(u.Files, path)
			before.Environment.revert(path, repository.Committed(path))
		}
	}
	if u.Files == nil {
		return u
	}
	committed := edited.With(earlier)
	if d == nil {
		u.Versions = []Versions{{all.Everywhere(committed).Instance, all.Everywhere(edited).Instance}}
		return u
	}
	was, _ := before.instances(committed, false)
	is, _ := d.instances(edited, false)
	for _, instance := range was {
		if i := slices.IndexFunc(is, func(other *eval.Instance) bool { return other.Address == instance.Address }); i >= 0 {
			u.Versions = append(u.Versions, Versions{instance, is[i]})
		}
	}
	return u
}

func matchesAny(patterns map[string]bool, path string) bool {
	for pattern := range patterns {
		if doublestar.PathMatchUnvalidated(pattern, path) {
			return true
		}
	}
	return false
}

// passesThrough reports whether a module may give the deployment values: it is the root, or the root calls it.
func (d *Deployment) passesThrough(dir string) bool {
	return slices.Contains(d.graph.Above([]string{dir}), d.Top.Dir)
}

func (e *Environment) autoLoads(path string) bool {
	return loadsByItself(path) && (filepath.Dir(path) == e.Root || filepath.Dir(path) == e.Unit)
}

// revert puts back the values of an earlier version of one of the environment's tfvars files.
func (e *Environment) revert(path string, content []byte) {
	maps.DeleteFunc(e.Inputs.Vars, func(_ string, v eval.Var) bool { return v.File == path })
	earlier, _ := decodeTfvars(path, content) // what does not parse was not deployed
	order := func(file string) int { return slices.Index(e.VarFiles, file) }
	for name, v := range earlier {
		// A value from a flag, or from a file that is passed later, still wins.
		if now, isSet := e.Inputs.Vars[name]; !isSet || now.File != "" && order(now.File) <= order(path) {
			e.Inputs.Vars[name] = eval.ValueVar(v)
		}
	}
}

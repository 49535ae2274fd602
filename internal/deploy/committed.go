package deploy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/git"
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
	edited, earlier := all.finder.snapshot.View(dialect), map[string][]byte{}
	reads, before := all.reads, Deployment{}
	if d != nil {
		reads, before = d.reads, *d
		before.reads, before.Environment.Inputs.Vars = nil, maps.Clone(d.Environment.Inputs.Vars)
	}
	values, homes := map[string]string{}, []string{all.module.Dir} // each tfvars file under the path that it links to
	if d != nil {
		e := d.Environment
		auto, _ := autoFiles(e.files, e.Root, cmp.Or(e.Unit, e.Root))
		for _, path := range slices.Concat(auto, e.VarFiles) {
			values[config.Resolve(path)] = path
		}
		homes = append(homes, cmp.Or(e.Unit, e.Root))
	}
	paths := map[string]bool{}
	for path := range reads.Paths {
		paths[path], paths[config.Resolve(path)] = true, true
	}
	changed := all.finder.changedAround(slices.Concat(homes, slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(paths))))
	if len(changed) == 0 || slices.ContainsFunc(homes, func(dir string) bool { return !all.finder.repository(dir).HasCommitted(dir) }) {
		return u // a new module or environment has no earlier keys
	}
	isInReach := func(dir string) bool { return dir == all.module.Dir || d != nil && d.passesThrough(dir) }
	for _, path := range changed {
		committed := func() []byte { return all.finder.repository(filepath.Dir(path)).Committed(path) }
		switch {
		case paths[path] || matchesAny(paths, path):
			u.Opaque = path
		case config.IsConfigFile(filepath.Base(path)) && slices.ContainsFunc(all.finder.tree.Holders(path), isInReach):
			u.Files, earlier[path] = append(u.Files, path), committed()
		// A new file that must be passed is a new environment.
		case values[path] != "" && (loadsByItself(values[path]) || committed() != nil):
			u.Files = append(u.Files, path)
			before.Environment.revert(values[path], committed())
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

// changedAround lists the uncommitted files of each repository or submodule that holds one of some paths.
func (f *Finder) changedAround(paths []string) (changed []string) {
	asked := map[*git.Repository]bool{}
	for _, path := range paths {
		if r := f.repository(path); !asked[r] {
			asked[r], changed = true, append(changed, r.Changed()...)
		}
	}
	slices.Sort(changed)
	return changed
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

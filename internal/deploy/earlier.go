package deploy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// At is a finder for an earlier version of the tree, with the same flags and settings.
func (f *Finder) At(tree *config.Tree) *Finder {
	flags := f.flags
	if slices.ContainsFunc(flags.VarFiles, func(path string) bool { return !tree.Revision.Exists(path) }) {
		flags = Flags{} // they describe a new environment
	}
	earlier := NewFinder(NewGraph(tree, tree.Snapshot()), flags, f.blocks)
	earlier.answers = f.answers
	// Terragrunt has evaluated only the files as they are now.
	if slices.ContainsFunc(tree.Revision.Changed(), func(path string) bool {
		return !config.IsConfigFile(filepath.Base(path)) && filepath.Ext(path) != ".md"
	}) {
		earlier.answers.units = nil
	}
	return earlier
}

// Top is a module that no real deployment calls: a root, or a module that others use from elsewhere.
type Top struct {
	Dir string
	// IsPublished says that its users are out of sight. Only examples and tests call it, or it lies under modules/.
	IsPublished bool
	// IsCalled is set for a module that has callers here, and may be published too. It has no environments.
	IsCalled bool
}

// Tops lists those at or above some modules. It leaves out the examples and the tests of what lies in base.
func (f *Finder) Tops(modules []string, base func(dir string) string) (tops []Top) {
	isExample := func(dir string) bool { return isSample(dir, base(dir)) }
	for _, dir := range f.Above(modules) {
		calls, isUnit := f.callsOf(dir), len(f.Units(dir)) > 0
		hasRealCaller := slices.ContainsFunc(calls, func(c call) bool { return !isExample(c.from) })
		if len(f.tree.Names(dir)) == 0 || isExample(dir) {
			continue
		}
		if hasRealCaller && !isUnit {
			if slices.Contains(modules, dir) && f.mayHaveOtherUses(dir, isExample) {
				tops = append(tops, Top{Dir: dir, IsCalled: true})
			}
			continue
		}
		m := f.snapshot.View(config.OpenTofu).Module(dir)
		own, _ := f.Of(dir)
		_, hasBackend := backendBlock(m)
		isDeployed := isUnit || hasBackend || slices.ContainsFunc(own, Environment.setsAnything)
		tops = append(tops, Top{Dir: dir, IsPublished: !isDeployed && (len(calls) > 0 || isLibrary(m))})
	}
	return tops
}

// mayHaveOtherUses is false for a module if only roots with known values, and no examples, lead to it.
func (f *Finder) mayHaveOtherUses(dir string, isExample func(string) bool) bool {
	return slices.ContainsFunc(f.Above([]string{dir}), func(above string) bool {
		if isExample(above) || !f.IsRoot(above) {
			return isExample(above)
		}
		m := f.snapshot.View(config.OpenTofu).Module(above)
		own, _ := f.Of(above)
		return isLibrary(m) || len(m.OfType("variable")) > 0 && len(f.Units(above)) == 0 && !slices.ContainsFunc(own, Environment.setsAnything)
	})
}

// Compared is one environment of a root, before and after a change.
type Compared struct {
	Name          string
	Before, After eval.Inputs
	// IsBare says that nothing shows how the root is deployed, so its variables may have any values.
	IsBare bool
}

// Compare pairs the environments that a root has in both versions. With a refusal, some or all of them
// cannot be read, and the one that is given has no values.
func (f *Finder) Compare(earlier *Finder, before, after *config.View, dir string) (all []Compared, refusal *reason.Reason) {
	if f.answers.units[dir] != nil && earlier.answers.units == nil {
		f = NewFinder(f.Graph, f.flags, f.blocks) // units pair only if both versions are read in one way
	}
	was, errBefore := earlier.ownEnvironments(before, dir)
	is, errAfter := f.ownEnvironments(after, dir)
	if refusal = cmp.Or(errAfter, errBefore); refusal != nil {
		return []Compared{{Name: "defaults", IsBare: true}}, refusal
	}
	// An edit of a file that may be passed to the root is not passed over. The file is a sign, so no keys are moved by it.
	edited := slices.DeleteFunc(before.Tree.Revision.Changed(), func(path string) bool { return !isTfvars(path) })
	for _, path := range f.straysAmong(edited, dir) {
		was, is = append(was, earlier.withFile(dir, path)...), append(is, f.withFile(dir, path)...)
	}
	_, hasBackend := backendBlock(after.Module(dir))
	for _, pair := range pairEnvironments(was, is) {
		old, now := pair[0].Inputs, pair[1].Inputs
		old.Vars, now.Vars = withValuesOf(now.Vars, old.Vars, before.Module(dir)), withValuesOf(old.Vars, now.Vars, after.Module(dir))
		old.State = now.State // for its data sources
		isBare := !hasBackend && len(is) == 1 && !pair[1].setsAnything() && pair[1].Unit == ""
		all = append(all, Compared{Name: pair[1].Name, Before: old, After: now, IsBare: isBare})
	}
	return all, nil
}

// withFile is a root with one more tfvars file, or nothing if that cannot be read.
func (f *Finder) withFile(dir, path string) []Environment {
	r, err := f.newRoot(dir)
	if err != nil {
		return nil
	}
	e := r.environment(config.Relative(dir, path))
	if e.addFile(path) != nil {
		return nil
	}
	return []Environment{e}
}

// ByGivenState splits the environments of a root into those whose state the flags or the settings name, and the others.
func (f *Finder) ByGivenState(view *config.View, dir string) (with, without []Environment) {
	all, _ := f.ownEnvironments(view, dir)
	for _, e := range all {
		if e.hasGivenState() {
			with = append(with, e)
		} else if !e.displaced && !e.live.isComplete {
			without = append(without, e)
		}
	}
	return with, without
}

func (e Environment) hasGivenState() bool {
	return e.Inputs.State != nil && !e.localState && e.live.doubt == ""
}

// CheckGivenStates refuses unless the flags or the settings name the state of each real deployment.
func (all Deployments) CheckGivenStates() *reason.Reason {
	for _, d := range all.Known {
		if !d.Environment.hasGivenState() && !d.sample && !d.Environment.displaced && !d.Environment.live.isComplete {
			return NeedsStateOf(d.Label)
		}
	}
	return nil
}

// NeedsStateOf refuses moves from the positions of one state, which another environment would get too.
func NeedsStateOf(environment string) *reason.Reason {
	return reason.New(reason.NeedsState, "the state of %s is needed too", environment).
		With("the moves start from list positions, which may hold other objects there").
		Then("pass --live, set state in an environment block of .tf-fixkeys.hcl for each environment, or compare with a commit by passing --since REF")
}

// MayHaveGivenState lists the modules for which the flags or the settings name a state, and those whose
// states have been pulled to be compared.
func (f *Finder) MayHaveGivenState() (dirs []string) {
	dirs = slices.Clone(f.answers.compared)
	if f.flags.State != nil {
		dirs = append(dirs, f.flags.Root)
	}
	for _, block := range f.blocks {
		if block.State == "" {
			continue
		}
		for _, d := range f.tree.Dirs() {
			isOfUnit := slices.ContainsFunc(f.Units(d.Path), func(u Unit) bool { return block.Matches(filepath.Dir(u.Path)) })
			if block.Matches(d.Path) || isOfUnit {
				dirs = append(dirs, d.Path)
			}
		}
	}
	return dirs
}

// ownEnvironments leaves out the root without its tfvars files if a variable then has no value.
func (f *Finder) ownEnvironments(view *config.View, dir string) ([]Environment, *reason.Reason) {
	m := view.Module(dir)
	all, refusal := f.environments(view, m)
	if refusal == nil && len(all) == 0 {
		all = []Environment{{Root: dir, Name: "defaults"}} // only examples call it
	}
	lacksValue := func(e Environment) bool {
		return slices.ContainsFunc(m.OfType("variable"), func(b *config.Block) bool {
			isSet := func(e Environment) bool { _, ok := e.Inputs.Vars[b.Name()]; return ok }
			return b.Attr("default") == nil && !isSet(e) && slices.ContainsFunc(all, isSet)
		})
	}
	return slices.DeleteFunc(slices.Clone(all), func(e Environment) bool {
		return e.Optional && lacksValue(e) && slices.ContainsFunc(all, func(other Environment) bool { return !other.Optional })
	}), refusal
}

// pairEnvironments goes by their files. If one is left of each version, its file has been renamed.
func pairEnvironments(before, after []Environment) (pairs [][2]Environment) {
	id := func(e Environment) string {
		if e.described {
			return e.Unit + e.Name
		}
		return e.Unit + " " + e.Inputs.Workspace + " " + strings.Join(e.VarFiles, " ")
	}
	var added []Environment
	for _, e := range after {
		if i := slices.IndexFunc(before, func(old Environment) bool { return id(old) == id(e) }); i >= 0 {
			pairs, before = append(pairs, [2]Environment{before[i], e}), slices.Delete(slices.Clone(before), i, i+1)
		} else {
			added = append(added, e)
		}
	}
	if len(before) == 1 && len(added) == 1 && !inOtherStages(before[0].Name, added[0].Name) {
		pairs = append(pairs, [2]Environment{before[0], added[0]})
	}
	return pairs
}

// withValuesOf gives a required variable that one version leaves to a pipeline the value of the other.
func withValuesOf(other, own eval.Vars, m *config.Module) eval.Vars {
	all := eval.Vars{}
	for name, v := range other {
		if b := m.Block("var." + name); b != nil && b.Attr("default") == nil {
			all[name] = v
		}
	}
	maps.Copy(all, own)
	return all
}

// UncoveredBy is Uncovered for a root whose instances have been listed with some reads.
func (f *Finder) UncoveredBy(view *config.View, root *config.Module, reads *eval.Reads) (Deployments, Signs) {
	all := f.Deployments(view, root)
	for _, d := range all.Known {
		d.reads = reads
	}
	return all, all.Uncovered().WithoutDeleted()
}

package deploy

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/settings"
)

const generatedStack = ".terragrunt-stack"

var errNotGenerated = &engine.Failure{Kind: engine.NotInitialised, Lines: []string{"the stack has not been generated"}}

// withoutTemplates leaves out the files that cannot run without a stack's values, if the units of some
// stack are not known offline. Terragrunt then shows where that stack has put them.
func withoutTemplates(units []*unit) []*unit {
	if !slices.ContainsFunc(units, func(u *unit) bool { return u.runsIn == "" }) {
		return units
	}
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return filepath.Base(u.path) == unitFile && u.needsValues() })
}

// withUnits keeps the order of the paths, and takes only once a unit that is both placed by a stack and in the tree.
func withUnits(all, more []Unit) []Unit {
	id := func(u Unit) string { return u.Environment.Unit + "\n" + u.Environment.Name }
	all = append(append([]Unit{}, all...), more...)
	slices.SortFunc(all, func(a, b Unit) int { return cmp.Or(cmp.Compare(id(a), id(b)), cmp.Compare(a.Path, b.Path)) })
	return slices.CompactFunc(all, func(a, b Unit) bool { return id(a) == id(b) })
}

// askUnits asks Terragrunt about a unit. One that stands for the unknown units of a stack gives them all.
func (f *Finder) askUnits(q Question, u *unit, module string, stacks *sync.Map) (found []Unit) {
	dirs, err := f.placesOf(u, stacks)
	if err != nil {
		q.Done(Answer{Dir: filepath.Dir(u.path), Err: err})
		return f.unreachedUnit(u, module, filepath.Dir(u.path), err)
	}
	for _, dir := range dirs {
		units, err := f.askUnit(q, u, module, dir)
		answer := Answer{Dir: dir, Err: err}
		if err != nil {
			units = f.unreachedUnit(u, module, dir, err)
		}
		for _, unit := range units {
			if unit.Environment.isPulled {
				answer.States++
			}
		}
		if units != nil {
			q.Done(answer)
		}
		found = append(found, units...)
	}
	return found
}

// unreachedUnit is a unit as it is read offline, with why Terragrunt could not be asked in a directory.
func (f *Finder) unreachedUnit(u *unit, module, dir string, err error) []Unit {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := slices.Clone(f.readUnit(u, module))
	for i := range found {
		found[i].Environment.Unit, found[i].Environment.live = dir, liveFacts{isAsked: true, unreached: err}
		if found[i].Err != nil {
			found[i].Err, found[i].advice = err, howToReach(err, true)
		}
	}
	return found
}

// placesOf lists the directories in which a unit runs, once its stack is up to date.
func (f *Finder) placesOf(u *unit, stacks *sync.Map) (dirs []string, err error) {
	if filepath.Base(u.path) != stackFile {
		return []string{u.runsIn}, nil
	}
	stack, live := filepath.Dir(u.path), f.flags.Live
	place := cmp.Or(u.runsIn, filepath.Join(stack, generatedStack))
	isInTree := f.units.placesInTree[u.path]
	switch {
	case !isDir(place):
		return nil, errNotGenerated
	case isInTree && u.runsIn == "":
		return nil, errors.New("the stack places units outside " + generatedStack + ", and they cannot be listed")
	case !isInTree: // or else it would write the user's files
		err = once(stacks, stack, func(string) error { return live.Runner.GenerateStack(live.Context, stack) })
	}
	if err != nil || u.runsIn != "" {
		return []string{u.runsIn}, err
	}
	err = filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && u.revision.Exists(filepath.Join(path, unitFile)) {
			dirs = append(dirs, path)
			return fs.SkipDir
		}
		return err
	})
	return dirs, err
}

// askUnit gives the unit in a directory once for each workspace that holds anything, or nothing if it
// deploys another module.
func (f *Finder) askUnit(q Question, u *unit, module, dir string) (found []Unit, err error) {
	live := f.flags.Live
	written := newUnit(filepath.Join(dir, unitFile), dir, unitTree{u.top, nil, map[string]*hcl.File{}})
	written.stackValues = u.givenValues
	effects := written.checkEffects() // which also lists the files that it reads
	root := engine.Root{Dir: dir, IsUnit: true, NamesEngine: written.sets("terraform_binary")}
	asked := askedUnit{written: written, indexed: u, module: module, mayHaveEffects: effects != nil}
	if asked.Rendered, err = live.render(root, written); err != nil {
		return nil, err
	}
	switch isOther := !asked.deploysModule(); {
	case isOther && u.doubtful:
		return nil, nil
	case isOther:
		return nil, errors.New("it gets another source from Terragrunt than its files give")
	}
	if asked.hasHooks() {
		if asked.workingDir, err = live.Runner.WorkingDir(live.Context, root); err != nil {
			return nil, err
		}
	}
	l := live.listUnit(root, asked.ownWorkspace(), q)
	if l.err != nil {
		return nil, l.err
	}
	workspaces := slices.Sorted(maps.Keys(l.states))
	if len(workspaces) == 0 {
		workspaces = []string{cmp.Or(asked.ownWorkspace(), defaultWorkspace)}
	}
	for _, root.Workspace = range workspaces {
		// The inputs may read TF_WORKSPACE.
		if asked.Rendered, err = live.render(root, written); err != nil {
			return nil, err
		}
		one := f.unitIn(asked, root.Workspace)
		one.Environment.namesEngine = root.NamesEngine
		if s, ok := l.states[root.Workspace]; ok && one.Err == nil && one.Environment.Inputs.State == nil {
			one.Environment.Inputs.State, one.Environment.StatePath, one.Environment.isPulled = s.State, s.id, true
		}
		found = append(found, one)
	}
	return found, nil
}

// listUnit takes only the workspace that a unit selects for itself, since others in its backend are other units'.
func (l *Live) listUnit(root engine.Root, own string, q Question) *listing {
	if own == "" {
		return l.list(root, nil, q)
	}
	return once(&l.listings, root.Dir, func(string) *listing {
		found := &listing{states: map[string]pulled{}}
		found.workspaces, found.err = l.Runner.Workspaces(l.Context, root)
		if root.Workspace = own; !slices.Contains(found.workspaces, own) {
			return found // a backend creates a workspace that is opened
		}
		if found.err = l.pull(root, found); found.err == nil && !q.ForPlans {
			found.err = l.addSchemas(root)
		}
		return found
	})
}

// render asks again only if a file of the unit has changed.
func (l *Live) render(root engine.Root, written *unit) (*engine.Rendered, error) {
	type rendering struct {
		*engine.Rendered
		err error
	}
	_, _ = mergeInputs(written.files) // which lists the files that they read
	digest := sha256.New()
	for _, path := range append(slices.Sorted(maps.Keys(written.paths)), filepath.Join(root.Dir, "terragrunt.values.hcl")) {
		src, _ := config.ReadFile(path)
		fmt.Fprintf(digest, "%s %q", path, src)
	}
	key := fmt.Sprintf("%s\n%s\n%x", root.Dir, cmp.Or(root.Workspace, os.Getenv("TF_WORKSPACE"), defaultWorkspace), digest.Sum(nil))
	r := once(&l.renderings, key, func(string) (r rendering) {
		r.Rendered, r.err = l.Runner.Render(l.Context, root)
		return r
	})
	return r.Rendered, r.err
}

// unitIn is a rendered unit in one workspace, under the environment block for that workspace if there is one.
func (f *Finder) unitIn(asked askedUnit, workspace string) Unit {
	flat, module := asked.flatten(), asked.module
	blocks := slices.DeleteFunc(f.blocksFor(flat.runsIn), func(b settings.Environment) bool { return b.Workspace != "" && b.Workspace != workspace })
	e, err := flat.environment(module)
	effects := cmp.Or(flat.err, flat.checkGenerated(), asked.checkHooks(flat))
	if len(blocks) == 1 {
		e, err = flat.described(module, blocks[0])
		effects = nil
	}
	if e.Inputs.Workspace = workspace; workspace != defaultWorkspace {
		e.Name += " in workspace " + workspace
	}
	found := Unit{Path: asked.indexed.path, Environment: e, Err: cmp.Or(effects, err), changesCode: effects != nil}
	if err := flat.checkCode(module); err != nil {
		found.Err, found.changesCode, found.advice = err, true, moveTheCode
	}
	if len(blocks) > 1 {
		found.Environment.live.doubt = "has several environment blocks for one workspace"
	}
	if asked.hasHooks() {
		found.Environment.Inputs.FilesDiffer = func(string, string) bool { return true }
	}
	found.Environment.live.isAsked, found.Environment.IsPinned = true, flat.pinned
	found.Environment.live.isComplete = found.Err == nil && len(blocks) <= 1 && !flat.pinned && asked.isSelfContained()
	asked.markPrivate(&found.Environment)
	paths := asked.paths()
	maps.DeleteFunc(paths, func(path string, _ bool) bool { return strings.Contains(path, generatedStack) })
	found.Environment.restOn(paths, f.ignores)
	return found
}

package deploy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/state"
)

// Live is the engines, with what they have said in one run, so that no state is pulled twice.
type Live struct {
	Runner *engine.Runner
	// Context ends when the run is interrupted.
	Context context.Context
	// Needed is the modules whose findings need the engines. It is nil until the run has found that out.
	Needed []string

	listings   sync.Map // directory and backend settings → func() *listing
	renderings sync.Map // unit, workspace and the contents of its files → func() rendering
	mu         sync.Mutex
	schemas    state.Schemas
}

// answers is what the engines have said of some roots and units.
type answers struct {
	listings map[string]map[string]*listing // by root, and then by backendID
	units    map[string][]Unit              // by module
	schemas  state.Schemas
	compared []string // the modules of a Question with ToCompare
}

// listing is every workspace of one backend.
type listing struct {
	workspaces []string
	states     map[string]pulled // of those that hold anything
	err        error
}

type pulled struct {
	*state.State
	id string // the same for one state, whichever backend settings lead to it
}

func backendID(settings []string) string { return strings.Join(settings, "\n") }

// Question says what to ask the engines.
type Question struct {
	// Modules have their roots and units asked.
	Modules []string
	// ForPlans leaves out the schemas, and the roots whose local state says all that a plan needs.
	ForPlans bool
	// ToCompare has missing-move compare the states with the code.
	ToCompare bool
	// Done is told of each root or unit, from any goroutine.
	Done func(Answer)
}

// Answer is how the question went in one root or unit.
type Answer struct {
	Dir    string
	States int // that hold anything
	Err    error
}

// IsNotInitialised reports whether the root has only yet to be set up.
func (a Answer) IsNotInitialised() bool { return engine.IsKind(a.Err, engine.NotInitialised) }

// Ask gives a finder that also knows what the engines say. A root that fails becomes a sign.
func (f *Finder) Ask(q Question) (*Finder, error) {
	live, asked := f.flags.Live, NewFinder(f.Graph, f.flags, f.blocks)
	asked.loose = f.loose
	asked.answers = answers{listings: map[string]map[string]*listing{}, units: map[string][]Unit{}}
	maps.Copy(asked.answers.listings, f.answers.listings)
	maps.Copy(asked.answers.units, f.answers.units)
	var mu sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(engine.ParallelRoots)
	var stacks sync.Map
	for _, dir := range f.Above(q.Modules) {
		if f.answers.listings[dir] != nil || f.answers.units[dir] != nil {
			continue
		}
		units := f.candidateUnits(dir)
		for _, u := range withoutTemplates(units) {
			workers.Go(func() error {
				found := f.askUnits(q, u, dir, &stacks)
				mu.Lock()
				defer mu.Unlock()
				asked.answers.units[dir] = withUnits(asked.answers.units[dir], found)
				return nil
			})
		}
		if f.needsAsking(dir, q, slices.ContainsFunc(units, func(u *unit) bool { return !u.doubtful })) {
			workers.Go(func() error {
				listings := f.askRoot(q, dir)
				mu.Lock()
				defer mu.Unlock()
				asked.answers.listings[dir] = listings
				return nil
			})
		}
	}
	_ = workers.Wait()
	if asked.answers.schemas = live.schemas; q.ToCompare {
		asked.answers.compared = q.Modules
	}
	return asked, live.Context.Err()
}

// needsAsking is false for a module that is not deployed by itself, and for a local state that is all there is to know.
func (f *Finder) needsAsking(dir string, q Question, isUnderTerragrunt bool) bool {
	if !f.IsRoot(dir) {
		return false
	}
	r, err := f.newRoot(dir)
	if err != nil {
		return false // which is reported with its environments
	}
	block, hasBackend := backendBlock(r.Module)
	isElsewhere := hasBackend && (r.backend.path == "" || block.Attr("path") == nil)
	_, unreadable := f.Of(dir)
	switch isInitialised := engine.HasDataDir(dir); {
	case isUnderTerragrunt:
		return isInitialised && !f.isUnit(dir)
	case !isInitialised && isSample(dir, f.tree.TopOf(dir)):
		return false
	default:
		return isElsewhere || unreadable != nil || isInitialised && !q.ForPlans
	}
}

// askRoot lists the backend that is initialised, and each one that an environment has settings for.
func (f *Finder) askRoot(q Question, dir string) map[string]*listing {
	r, err := f.newLiveRoot(dir)
	var environments []Environment
	if err == nil {
		environments, err = f.declared(r)
	}
	if err != nil {
		return nil
	}
	// The engine may need variables, as for a passphrase, so an environment that sets some goes first.
	slices.SortStableFunc(environments, func(a, b Environment) int { return b.claim() - a.claim() })
	listings, answer := map[string]*listing{}, Answer{Dir: dir}
	var roots []engine.Root
	for _, e := range environments {
		root := e.EngineRoot()
		root.Workspace = ""
		roots = append(roots, root)
	}
	// Its state may be one that no environment has.
	if engine.InitialisedBackend(dir).Type != "" && len(roots) > 0 {
		initialised := roots[0]
		initialised.BackendConfig = nil
		roots = append(roots, initialised)
	}
	seen := map[string]bool{}
	for _, root := range roots {
		if id := backendID(root.BackendConfig); listings[id] == nil {
			listings[id] = f.flags.Live.list(root, roots, q)
			if answer.Err == nil {
				answer.Err = listings[id].err
			}
			for _, s := range listings[id].states {
				seen[s.id] = true
			}
		}
	}
	answer.States = len(seen)
	q.Done(answer)
	return listings
}

// list pulls the state of each workspace of a backend. The others are the root's environments.
func (l *Live) list(root engine.Root, others []engine.Root, q Question) *listing {
	return once(&l.listings, root.Dir+"\n"+backendID(root.BackendConfig), func(string) *listing {
		names, err := l.Runner.Workspaces(l.Context, root)
		found := &listing{workspaces: names, states: map[string]pulled{}, err: err}
		for i := 0; i < len(names) && found.err == nil; i++ {
			found.err = l.pull(withVariablesFor(names[i], root, others), found)
		}
		if found.err == nil && !q.ForPlans {
			// The selected workspace may be gone, and a backend creates one that is opened.
			found.err = l.addSchemas(withVariablesFor(slices.Concat(slices.Sorted(maps.Keys(found.states)), names)[0], root, others))
		}
		return found
	})
}

// withVariablesFor takes those of the tfvars file that is named for a workspace, which may hold its passphrase.
func withVariablesFor(workspace string, root engine.Root, others []engine.Root) engine.Root {
	for _, other := range others {
		if backendID(other.BackendConfig) == backendID(root.BackendConfig) && namedWorkspace(other.VarFiles, []string{workspace}) != "" {
			root = other
		}
	}
	root.Workspace = workspace
	return root
}

func (l *Live) pull(root engine.Root, into *listing) error {
	src, err := l.Runner.State(l.Context, root)
	if err != nil || src == nil {
		return err
	}
	s, err := state.Parse(stateName(root), src)
	if err == nil && !s.Empty() {
		into.states[root.Workspace] = pulled{s, fmt.Sprintf("pulled:%s:%x", root.Workspace, sha256.Sum256(src))}
	}
	return err
}

// stateName has only those KEY=VALUE of the backend settings that locate a state. Another may be a secret.
func stateName(root engine.Root) string {
	name := "workspace " + root.Workspace
	if dir := config.Relative(config.Top(root.Dir), root.Dir); dir != "." {
		name += " of " + dir
	}
	for _, setting := range root.BackendConfig {
		if key, _, isPair := strings.Cut(setting, "="); !isPair {
			name += " with " + config.Relative(root.Dir, setting)
		} else if slices.Contains([]string{"key", "prefix", "bucket"}, key) {
			name += " with " + setting
		}
	}
	return name
}

func (l *Live) addSchemas(root engine.Root) error {
	found, err := l.Runner.Schemas(l.Context, root)
	if err != nil || found == nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.schemas == nil {
		l.schemas = state.Schemas{}
	}
	l.schemas.Add(found)
	return nil
}

// Schemas is those of the providers of every root that has been asked.
func (f *Finder) Schemas() state.Schemas { return f.answers.schemas }

// EngineRoot is how an engine runs the environment.
func (e Environment) EngineRoot() engine.Root {
	if e.Unit != "" {
		return engine.Root{Dir: e.Unit, IsUnit: true, NamesEngine: e.namesEngine, Workspace: e.Inputs.Workspace}
	}
	root := engine.Root{Dir: e.Root, Workspace: e.Inputs.Workspace, BackendConfig: e.BackendConfig, VarFiles: e.VarFiles, Vars: e.Vars}
	if e.values != nil {
		root.Vars, root.Values = nil, e.values
	}
	return root
}

// howToReach is the next step after an engine has failed.
func howToReach(err error, isUnit bool) string {
	needsInit := engine.IsKind(err, engine.NotInitialised)
	switch {
	case errors.Is(err, errNotGenerated):
		return "run terragrunt stack run init there, then run tf-fixkeys again"
	case isUnit && needsInit:
		return "run terragrunt init there, then run tf-fixkeys again"
	case isUnit:
		return "check that terragrunt render and terragrunt state pull work there, then run tf-fixkeys again"
	case needsInit:
		return "run init there, then run tf-fixkeys again"
	}
	return "check that state pull works there, then run tf-fixkeys again"
}

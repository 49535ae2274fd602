package deploy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/state"
)

const movesApplyToBoth = "moved blocks for one of those uses would apply to the other too"

const maxCallPaths = 20000

// CallPath is a way down to a module, from itself or from any module above it.
type CallPath struct {
	Top   *config.Module
	Calls []*config.Block // outermost first
}

// Address is the module as Top's configuration has it, without instance keys.
func (p CallPath) Address() addrs.Module {
	address := addrs.Root
	for _, call := range p.Calls {
		address = address.Block(call.Address()).Instance(addrs.NoKey).Child()
	}
	return address
}

// Callers lists the module that each call is written in.
func (p CallPath) Callers() (modules []*config.Module) {
	for _, call := range p.Calls {
		modules = append(modules, call.Module)
	}
	return modules
}

// Deployment is a module in one environment of a root, reached by one call path.
type Deployment struct {
	CallPath
	Environment Environment
	Label       string // names it in a message

	graph *Graph
	reads *eval.Reads // by every evaluation so far

	alone           bool // the root has no other environment
	sample          bool // it is an example or a test of the module
	unusedWorkspace bool // its workspace is empty, and all the state is in others
}

// Deployments is all that is known of how one module is deployed.
type Deployments struct {
	Paths []CallPath
	Known []*Deployment

	finder     *Finder
	module     *config.Module
	reads      *eval.Reads // by Everywhere
	units      []Unit
	incomplete *reason.Reason // why Known may lack some
}

// Deployments finds those of a module, as one engine reads the tree.
func (f *Finder) Deployments(view *config.View, m *config.Module) Deployments {
	all := Deployments{finder: f, module: m, reads: &eval.Reads{}}
	all.Paths, all.incomplete = callPaths(view, m)
	for _, path := range all.Paths {
		environments, refusal := f.environments(view, path.Top)
		all.incomplete = cmp.Or(all.incomplete, refusal)
		all.units = append(all.units, f.Units(path.Top.Dir)...)
		usesWorkspaces := slices.ContainsFunc(environments, func(e Environment) bool { return e.Inputs.Workspace != "" && e.Inputs.State != nil })
		for _, e := range environments {
			e.Inputs.Ignored, e.Inputs.Schemas = f.ignores, f.Schemas()
			d := &Deployment{
				graph: f.Graph, reads: &eval.Reads{Paths: maps.Clone(e.unitPaths)},
				CallPath: path, Environment: e, Label: e.Name, alone: len(environments) == 1,
				sample:          e.Inputs.State == nil && isSample(cmp.Or(e.Unit, e.Root), m.Dir),
				unusedWorkspace: e.Inputs.State == nil && (e.Optional && usesWorkspaces || e.live.isComplete),
			}
			if len(all.Paths) > 1 {
				d.Label = m.Relative(e.Root) + " with " + e.Name
			}
			all.Known = append(all.Known, d)
		}
	}
	return all
}

// callPaths lists every way down to a module. The first is the module itself.
func callPaths(view *config.View, m *config.Module) ([]CallPath, *reason.Reason) {
	paths := []CallPath{{Top: m}}
	for i := 0; i < len(paths); i++ {
		calls, problem := view.Callers(paths[i].Top)
		if problem != nil {
			return nil, reason.New(reason.CallerUnreadable, "%s may call this module and cannot be read (%s)", m.Relative(problem.Path), problem.Message).
				Then("correct that file, then run tf-fixkeys again")
		}
		for _, call := range calls {
			if call.Module == m || slices.ContainsFunc(paths[i].Calls, func(b *config.Block) bool { return b.Module == call.Module }) {
				return nil, reason.New(reason.BrokenConfiguration, "the module calls form a cycle at %s", m.Relative(call.Module.Dir)).Then("remove one of those calls, then run tf-fixkeys again")
			}
			paths = append(paths, CallPath{call.Module, append([]*config.Block{call}, paths[i].Calls...)})
		}
		if len(paths) > maxCallPaths {
			return nil, reason.New(reason.TooManyCallPaths, "the chains of calls that lead to this module are over the limit of %d", maxCallPaths).Then(editAndCompareWithCommit)
		}
	}
	return paths, nil
}

// environments lists those in which a module is the root. One that others call must have none.
func (f *Finder) environments(view *config.View, m *config.Module) (environments []Environment, refusal *reason.Reason) {
	callers, _ := view.Callers(m)
	describe := func(err error) string {
		return strings.ReplaceAll(err.Error(), view.Tree.TopOf(m.Dir)+string(filepath.Separator), "")
	}
	for _, unit := range f.Units(m.Dir) {
		if unit.Err != nil {
			return nil, unit.refusal(view, m)
		}
		if len(callers) > 0 {
			return nil, reason.New(reason.RootIsAlsoCalled,
				"%s is deployed by the Terragrunt unit %s, and is also called from %s",
				dirName(m, m.Dir), m.Relative(unit.Path), dirName(m, callers[0].Module.Dir)).
				With(movesApplyToBoth).
				Then("give the unit a root module of its own that calls this one, then run tf-fixkeys --rekey --since HEAD to write the moved blocks")
		}
		environments = append(environments, unit.Environment)
	}
	own, err := f.Of(m.Dir)
	if err != nil {
		return nil, reason.New(reason.EnvironmentsUnreadable, "the environments of %s cannot be read: %s", dirName(m, m.Dir), describe(err)).
			Then("correct that file, or pass --live if it is a state that only Terraform or OpenTofu can read")
	}
	if len(callers) > 0 {
		if _, hasBackend := backendBlock(m); hasBackend || slices.ContainsFunc(own, Environment.setsAnything) {
			return nil, reason.New(reason.RootIsAlsoCalled,
				"%s looks like a root module, and is also called from %s", dirName(m, m.Dir), dirName(m, callers[0].Module.Dir)).
				With("it has a backend, a state, tfvars or an environment block").
				With(movesApplyToBoth).
				Then("split it into a child module and a root module, then run tf-fixkeys --rekey --since HEAD to write the moved blocks")
		}
		return nil, nil
	}
	underTerragrunt := len(environments) > 0
	for _, e := range own {
		// Under Terragrunt, the module with only the files that load by themselves is no deployment.
		if e.live.isAsked && e.Inputs.State == nil && underTerragrunt && e.claim() == 1 && e.live.unreached == nil {
			continue
		}
		if !underTerragrunt || len(e.VarFiles)+len(e.Vars) > 0 || e.Inputs.State != nil || e.Inputs.Workspace != "" {
			environments = append(environments, e)
		}
	}
	return environments, nil
}

func (e Environment) setsAnything() bool {
	return e.Inputs.State != nil || e.Inputs.Workspace != "" || len(e.Inputs.Vars) > 0
}

// State is nil if none is at hand.
func (d *Deployment) State() *state.State { return d.Environment.Inputs.State }

// OwnsState reports whether the deployment has a state, and that state can be no other's.
func (d *Deployment) OwnsState() bool {
	return d.State() != nil && (d.alone || !d.Environment.SharedState)
}

package rekey

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/env"
	"tf-fixkeys/internal/eval"
)

// deployment is one way from an environment of a root down to the module.
type deployment struct {
	env   env.Environment
	name  string
	root  *config.Module
	calls []*config.Block // outermost first
	alone bool            // the root has no other environment
}

const maxRoutes = 20000

// routes lists the chains of calls that end in a module, from every module above it. The first is empty.
func (j *job) routes() ([][]*config.Block, error) {
	routes := [][]*config.Block{nil}
	for i := 0; i < len(routes); i++ {
		top := j.top(routes[i])
		calls, problem := j.view.Callers(top)
		if problem != nil {
			return nil, refusef("%s may call this module and cannot be read (%s); mend it first", j.relative(problem.Path), problem.Message)
		}
		for _, call := range calls {
			if call.Module == j.module || slices.ContainsFunc(routes[i], func(b *config.Block) bool { return b.Module == call.Module }) {
				return nil, refusef("the module calls form a cycle at %s; mend that first", j.relative(call.Module.Dir))
			}
			routes = append(routes, append([]*config.Block{call}, routes[i]...))
		}
		if len(routes) > maxRoutes {
			return nil, refusef("the module is reached in more ways than the limit of %d; re-key it by hand", maxRoutes)
		}
	}
	return routes, nil
}

func (j *job) top(route []*config.Block) *config.Module {
	if len(route) == 0 {
		return j.module
	}
	return route[0].Module
}

// findDeployments returns those that it could tell, and what stands in the way of the rest.
func (j *job) findDeployments() (found []*deployment, obstacle error) {
	routes, err := j.routes()
	if err != nil {
		return nil, err
	}
	for _, route := range routes {
		root := j.top(route)
		environments, err := j.environments(root)
		if err != nil && obstacle == nil {
			obstacle = err
		}
		for _, e := range environments {
			name := e.Name
			if len(routes) > 1 {
				name = j.relative(root.Dir) + " with " + name
			}
			found = append(found, &deployment{e, name, root, route, len(environments) == 1})
		}
	}
	return found, obstacle
}

func (j *job) environments(m *config.Module) ([]env.Environment, error) {
	callers, _ := j.view.Callers(m)
	var environments []env.Environment
	for _, unit := range j.Environments.Units(m.Dir) {
		if unit.Err != nil {
			return nil, refusef("the Terragrunt unit %s may deploy this module, and its inputs cannot be read (%v); "+
				"give it a literal source, and describe its inputs in an environment block of .tf-fixkeys.hcl whose root is %s",
				j.relative(unit.Path), j.withRelativePaths(unit.Err), j.relative(filepath.Dir(unit.Path)))
		}
		if len(callers) > 0 {
			return nil, refusef("%s is deployed by the Terragrunt unit %s and is also called by %s, so moves for one would apply to the other; "+
				"re-key it by hand", j.relative(m.Dir), j.relative(unit.Path), j.relative(callers[0].Module.Dir))
		}
		environments = append(environments, unit.Environment)
	}
	own, err := j.Environments.Of(m.Dir)
	if err != nil {
		return nil, refusef("the environments of %s cannot be read: %s", j.relative(m.Dir), j.withRelativePaths(err))
	}
	if len(callers) > 0 {
		if hasBackend(m) || slices.ContainsFunc(own, isDescribed) {
			return nil, refusef("%s looks deployed by itself (it has a backend, state, tfvars or an environment block) and is also called by %s, "+
				"so moves for one would apply to the other; split it into a module and a root, or re-key it by hand",
				j.relative(m.Dir), j.relative(callers[0].Module.Dir))
		}
		return nil, nil
	}
	underTerragrunt := len(environments) > 0
	for _, e := range own {
		// Under Terragrunt, the bare module is no deployment.
		if !underTerragrunt || len(e.VarFiles)+len(e.Vars) > 0 || e.Inputs.State != nil || e.Inputs.Workspace != "" {
			environments = append(environments, e)
		}
	}
	return environments, nil
}

func hasBackend(m *config.Module) bool {
	return slices.ContainsFunc(m.OfType("terraform"), func(b *config.Block) bool {
		return b.Nested("backend") != nil || b.Nested("cloud") != nil || b.Attr("backend") != nil || b.Attr("cloud") != nil
	})
}

// isDescribed reports whether anything but the bare module speaks of an environment.
func isDescribed(e env.Environment) bool {
	return e.Inputs.State != nil || e.Inputs.Workspace != "" || len(e.Inputs.Vars) > 0
}

func (j *job) withRelativePaths(err error) string {
	return strings.ReplaceAll(err.Error(), j.view.Tree.TopOf(j.module.Dir)+string(filepath.Separator), "")
}

// instances evaluates the calls in a view, which may be one with our edits.
func (d *deployment) instances(view *config.View, applied bool) (root *eval.Instance, leaves []*eval.Instance, err error) {
	inputs := d.env.Inputs
	inputs.Applied = applied
	root = eval.Root(view, view.Module(d.root.Dir), inputs)
	leaves = []*eval.Instance{root}
	for _, call := range d.calls {
		var next []*eval.Instance
		for _, parent := range leaves {
			b := parent.Module.Block(call.Address())
			if b == nil {
				return nil, nil, refusef("%s is declared twice; mend that first", call.Address())
			}
			children, err := parent.Children(b)
			if err != nil {
				return nil, nil, err
			}
			next = append(next, children...)
		}
		leaves = next
	}
	return root, leaves, nil
}

func (d *deployment) instancesInState() (instances []string) {
	path := addrs.Root
	for _, call := range d.calls {
		path = path.Block(call.Address()).Instance(addrs.NoKey).Child()
	}
	for _, instance := range d.env.Inputs.State.Modules(path) {
		instances = append(instances, instance.String())
	}
	return instances
}

func blockAt(address string) addrs.Block {
	if instance, _ := addrs.Parse(address); instance.Key == addrs.NoKey {
		return instance.Block
	}
	return addrs.Block{}
}

func move(block string, from, to addrs.Key) addrs.Move {
	return addrs.Move{From: blockAt(block).Instance(from), To: blockAt(block).Instance(to)}
}

// isUnusedWorkspace reports whether d is the default workspace of a root whose local state is all
// in other workspaces.
func (j *job) isUnusedWorkspace(d *deployment) bool {
	return d.env.Optional && d.env.Inputs.State == nil && slices.ContainsFunc(j.deployments, func(other *deployment) bool {
		return other.root == d.root && other.env.Inputs.Workspace != "" && other.env.Inputs.State != nil
	})
}

// isSample reports whether the root is an example or a test of the module.
func (j *job) isSample(d *deployment) bool {
	return d.env.Inputs.State == nil && env.IsSample(d.root.Dir, j.module.Dir)
}

// isLibrary reports whether a module that nothing calls was still written to be called.
func (j *job) isLibrary(m *config.Module) bool {
	return slices.Contains(strings.Split(j.relative(m.Dir), "/"), "modules")
}

func (j *job) relative(path string) string {
	if rel, err := filepath.Rel(j.view.Tree.TopOf(j.module.Dir), path); err == nil {
		return filepath.ToSlash(rel)
	}
	return path
}

// missing explains a value that the keys need and that is not in sight.
func (j *job) missing(d *deployment, f *eval.Failure) error {
	advice := "describe each environment with --var-file, --var and --workspace, or in .tf-fixkeys.hcl"
	switch {
	case f.Kind == eval.Invalid:
		advice = "mend that, or give the values that this root is really planned with (--var-file, --var, --workspace)"
	case f.Subject == "terraform.workspace":
		advice = "pass --workspace, or list every workspace in environment blocks of .tf-fixkeys.hcl"
	case f.Kind == eval.ApplyTime || strings.HasPrefix(f.Subject, "data."):
		advice = j.stateAdvice(d)
	case f.Kind == eval.OutOfSight:
		advice = "make the keys independent of it, or re-key by hand"
	}
	return refusef("the old keys cannot be worked out for %s: %v; %s", d.name, f, advice)
}

func (j *job) stateAdvice(d *deployment) string {
	if !d.alone {
		return "give each environment its state in an environment block of .tf-fixkeys.hcl, or pass --no-state if nothing is deployed"
	}
	return fmt.Sprintf("run: terraform state pull | tf-fixkeys --rekey --state - (in %s), or pass --no-state if nothing is deployed",
		map[bool]string{true: "the root", false: j.relative(d.root.Dir)}[j.relative(d.root.Dir) == "."])
}

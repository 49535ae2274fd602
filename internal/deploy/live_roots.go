package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/engine"
)

// liveFacts is what the engine's listing shows of an environment.
type liveFacts struct {
	isAsked     bool
	unreached   error  // why its backend could not be read
	doubt       string // why its state may have been applied with other values, whichever variables the keys read
	lacksFile   bool   // it has no tfvars file of its own, which matters if the others' set what the keys read
	isDisplaced bool   // the state that it would be planned against is another environment's
	isComplete  bool   // the engine has listed every state that the root can have, and this one's is among them or is empty
}

// newLiveRoot leaves the workspaces and the states to the engine.
func (g *Graph) newLiveRoot(dir string) (*root, error) {
	r, err := g.newRoot(dir)
	if err == nil {
		r.backend, r.selected = backend{}, ""
	}
	return r, err
}

// claim ranks the environments that lead to one state. It is that of the highest.
func (e Environment) claim() int {
	switch {
	case e.described:
		return 3
	case !e.Optional && e.VarFiles != nil:
		return 2
	case e.VarFiles == nil:
		return 1
	}
	return 0
}

// withStates pairs the environments of a root with the states that the engine has listed. A state
// that is left over becomes an environment too, so that none is passed over.
func (f *Finder) withStates(r *root, declared []Environment, listings map[string]*listing) []Environment {
	all, claims := slices.Clone(declared), map[string][]int{}
	for i := range all {
		if s, ok := all[i].findWorkspace(listings[backendID(all[i].BackendConfig)]); ok {
			claims[s.id] = append(claims[s.id], i)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(listings)) {
		l := listings[id]
		if l.err != nil && !slices.ContainsFunc(all, func(e Environment) bool { return backendID(e.BackendConfig) == id }) {
			e := r.environment("the initialised backend")
			e.live = liveFacts{isAsked: true, unreached: l.err}
			all = append(all, e)
		}
		for _, workspace := range slices.Sorted(maps.Keys(l.states)) {
			if s := l.states[workspace]; claims[s.id] == nil {
				claims[s.id] = []int{len(all)}
				all = append(all, f.leftOver(r, workspace, id))
			}
		}
	}
	for _, rivals := range claims {
		settle(all, rivals, listings)
	}
	if !hasFixedBackend(r.Module) || len(listings) > 1 || listings[""] == nil {
		return all
	}
	return completed(all, listings[""])
}

// findWorkspace gives the environment the workspace of its name if it has none, and returns the state there.
func (e *Environment) findWorkspace(l *listing) (s pulled, holdsAnything bool) {
	if l == nil {
		return s, false // it is of an earlier version, whose backend settings are gone
	}
	if e.live = (liveFacts{isAsked: true, unreached: l.err}); l.err != nil {
		return s, false
	}
	named := namedWorkspace(e.VarFiles, l.workspaces)
	if e.Inputs.Workspace == "" && named != "" && !e.Optional {
		if e.Inputs.Workspace = named; !e.described {
			e.Name = "workspace " + named + " with " + e.Name
		}
	}
	workspace := e.Inputs.Workspace
	if workspace == "" && e.fromFlags && e.BackendConfig == nil {
		workspace = cmp.Or(os.Getenv("TF_WORKSPACE"), selectedWorkspace(e.Root))
	}
	if workspace == "" && len(l.workspaces) == 1 {
		workspace = l.workspaces[0]
	}
	s, holdsAnything = l.states[cmp.Or(workspace, defaultWorkspace)]
	if holdsAnything {
		workspace = cmp.Or(workspace, defaultWorkspace)
	}
	e.Inputs.Workspace = workspace
	return s, holdsAnything
}

// namedWorkspace finds the one for prod.tfvars or prod/terraform.tfvars: prod, or else the only one of
// that stage, such as production. The last file that names one counts.
func namedWorkspace(varFiles, workspaces []string) string {
	for _, path := range slices.Backward(varFiles) {
		name, _ := stem(path)
		for _, name := range []string{name, filepath.Base(filepath.Dir(path))} {
			ofStage := slices.DeleteFunc(slices.Clone(workspaces), func(w string) bool { return stages[name] == "" || stages[strings.ToLower(w)] != stages[name] })
			switch {
			case slices.Contains(workspaces, name):
				return name
			case len(ofStage) == 1:
				return ofStage[0]
			case stageOf(name) != "":
				return "" // live/prod/dev.tfvars is not for the workspace prod
			}
		}
	}
	return ""
}

// leftOver is a workspace that holds something, and that no environment leads to.
func (f *Finder) leftOver(r *root, workspace, backend string) Environment {
	e := r.environment("workspace " + workspace)
	e.Inputs.Workspace, e.live = workspace, liveFacts{isAsked: true}
	if backend != "" {
		e.BackendConfig = strings.Split(backend, "\n")
	}
	if f.isDescribed(r.Dir) {
		e.live.doubt = "has a state, but no environment block in .tf-fixkeys.hcl"
	}
	return e
}

// settle gives one state to the environments with the highest claim to it. If there are several, it is the
// state of at most one, and nothing says which.
func settle(all []Environment, rivals []int, listings map[string]*listing) {
	highest := all[slices.MaxFunc(rivals, func(a, b int) int { return all[a].claim() - all[b].claim() })].claim()
	owners := slices.DeleteFunc(slices.Clone(rivals), func(i int) bool { return all[i].claim() < highest })
	for _, i := range rivals {
		e := &all[i]
		switch s := listings[backendID(e.BackendConfig)].states[e.Inputs.Workspace]; {
		case e.claim() < highest:
			e.live.isDisplaced, e.Inputs.Workspace = true, ""
		case e.Inputs.State != nil: // the user has given it one
		default:
			e.Inputs.State, e.StatePath, e.isPulled, e.Optional, e.displaced = s.State, s.id, true, false, false
			e.live.lacksFile = !e.described && e.VarFiles == nil && (e.Inputs.Workspace != defaultWorkspace || hasOtherBackends(all))
			if other := slices.IndexFunc(owners, func(j int) bool { return j != i }); other >= 0 {
				e.SharedState, e.live.doubt = true, fmt.Sprintf("would use the same state as %s", all[owners[other]].Name)
			}
		}
	}
}

func hasOtherBackends(all []Environment) bool {
	return slices.ContainsFunc(all, func(e Environment) bool { return e.BackendConfig != nil })
}

// completed is for a root that has no state but those listed. It drops the root without its tfvars files
// if its workspace is empty, since nothing is then deployed that way.
func completed(all []Environment, l *listing) []Environment {
	if _, isUsed := l.states[defaultWorkspace]; !isUsed && len(l.states) > 0 && len(all) > 1 {
		all = slices.DeleteFunc(all, func(e Environment) bool { return e.claim() == 1 && e.Inputs.State == nil })
	}
	for i, e := range all {
		isEmpty := e.Inputs.State == nil && (e.Optional || slices.Contains(l.workspaces, e.Inputs.Workspace))
		all[i].live.isComplete = l.err == nil && e.live.doubt == "" && (e.isPulled || isEmpty)
	}
	return all
}

// stateLocators are the settings that say where a backend has its states. Other backends may take
// theirs from the environment of the process.
var stateLocators = map[string][]string{
	"local":   {"path", "workspace_dir"},
	"s3":      {"bucket", "key", "workspace_key_prefix"},
	"gcs":     {"bucket", "prefix"},
	"azurerm": {"storage_account_name", "container_name", "key"},
}

// hasFixedBackend reports whether the code says where the states are, so that -backend-config leads to no others.
func hasFixedBackend(m *config.Module) bool {
	block, declared := backendBlock(m)
	if !declared {
		return true
	}
	initialised := engine.InitialisedBackend(m.Dir)
	names := stateLocators[initialised.Type]
	if block == nil || names == nil || block.Attr(names[0]) == nil {
		return false
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		if block.Attr(name) == nil {
			return initialised.Config[name] != nil
		}
		text, isLiteral := block.Attr(name).Root().StringLiteral()
		return !isLiteral || initialised.Config[name] != text
	})
}

// Doubt says why the state that the environment would be planned against may not be its own, or is "".
func (e Environment) Doubt() string {
	switch {
	case e.live.doubt != "":
		return "it " + e.live.doubt
	case e.live.isDisplaced:
		return "no workspace or backend is known for it"
	case e.live.lacksFile:
		return "no tfvars file is named after it"
	}
	return ""
}

// IsAsked reports whether the engine was asked about its root or unit.
func (e Environment) IsAsked() bool { return e.live.isAsked }

// IsFromFlags reports whether the command line describes it.
func (e Environment) IsFromFlags() bool { return e.fromFlags }

// IsPulled reports whether the engine gave its state. StatePath is then no file, and only tells states apart.
func (e Environment) IsPulled() bool { return e.isPulled }

// Unreached says why the engine could not read its backend, and what to do about that. It is "" if it could.
func (e Environment) Unreached() string {
	if e.live.unreached == nil {
		return ""
	}
	return fmt.Sprintf("its state cannot be read (%v): %s", e.live.unreached, howToReach(e.live.unreached, e.Unit != ""))
}

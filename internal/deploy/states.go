package deploy

import (
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
)

// HaveEveryState reports whether the engine or local backends have listed every state: each deployment has its
// own from there, and no state there is left over. One that the user gave says nothing of others.
func (all Deployments) HaveEveryState() bool {
	if len(all.Known) == 0 || all.CheckKnown() != nil {
		return false
	}
	owned := map[string]bool{}
	for _, d := range all.Known {
		if d.Environment.live.isAsked && !d.Environment.live.isComplete {
			return false
		}
		if d.unusedWorkspace || d.Environment.live.isAsked {
			continue
		}
		if !d.OwnsState() || !d.Environment.localState || d.Environment.Unit != "" {
			return false
		}
		owned[d.Environment.StatePath] = true
	}
	checked := map[*config.Module]bool{}
	for _, d := range all.Known {
		if checked[d.Top] {
			continue
		}
		checked[d.Top] = true
		if hasLooseState(d.Top) || all.leavesOutFiles(d.Top) {
			return false
		}
		if !d.Environment.live.isAsked && (!backendOf(d.Top).holdsOnly(owned) || hasPathFromFlags(d.Top)) {
			return false
		}
	}
	return true
}

// hasPathFromFlags recognises a local backend that may get its path from -backend-config.
func hasPathFromFlags(root *config.Module) bool {
	block, declared := backendBlock(root)
	return declared && block.Attr("path") == nil
}

// hasLooseState finds a state beside a root with a local backend, or in a folder there, that may be
// used with -state. No engine lists it.
func hasLooseState(root *config.Module) bool {
	own := backendOf(root).path
	beside, _ := filepath.Glob(filepath.Join(root.Dir, "*.tfstate"))
	below, _ := filepath.Glob(filepath.Join(root.Dir, "*", "*.tfstate"))
	return own != "" && slices.ContainsFunc(append(beside, below...), func(path string) bool {
		return path != own && filepath.Base(path) != "terraform.tfstate"
	})
}

// leavesOutFiles finds a tfvars or backend file that a root's environment blocks do not name. The blocks
// are the user's list, so it refuses nothing, but it may have come after them.
func (all Deployments) leavesOutFiles(root *config.Module) bool {
	r := all.filesOf(root)
	if !r.isDescribed(root.Dir) {
		return false
	}
	extras, err := extraFiles(r.tree.Revision, root.Dir, true)
	isLeftOut := func(path string) bool {
		isNamed := func(e Environment) bool { return slices.ContainsFunc(e.VarFiles, sameFile(path)) }
		return !isShared(path) && !slices.ContainsFunc(r.environments, isNamed)
	}
	return err != nil || slices.ContainsFunc(extras, isLeftOut) || len(r.strays())+len(r.backends()) > 0
}

// holdsOnly reports whether each workspace that holds anything has its state at one of some paths.
func (b backend) holdsOnly(paths map[string]bool) bool {
	workspaces, err := b.workspaces()
	if err != nil || b.path == "" || b.workspaceDir == "" {
		return false
	}
	for _, name := range append(workspaces, defaultWorkspace) {
		var e Environment
		e.Inputs.Workspace = name
		if err := b.attach(&e, false); err != nil || e.Inputs.State != nil && !paths[e.StatePath] {
			return false
		}
	}
	return true
}

// WithState is the deployments of a module that have a state, also those that flags or settings
// displace. It refuses if a state may be there and cannot be read.
func (f *Finder) WithState(view *config.View, m *config.Module) (found Deployments, refusal *reason.Reason) {
	hidesState := []reason.Code{reason.EnvironmentsUnreadable, reason.CallerUnreadable, reason.RootIsAlsoCalled}
	for _, finder := range []*Finder{f, NewFinder(f.Graph, Flags{}, f.blocks), NewFinder(f.Graph, Flags{}, nil)} {
		all := finder.Deployments(view, m)
		if finder == f && all.incomplete != nil && slices.Contains(hidesState, all.incomplete.Code) {
			return found, all.incomplete
		}
		if why := all.checkReached(); why != nil {
			return found, why
		}
		found.module, found.Paths = m, all.Paths
		found.Known = append(found.Known, slices.DeleteFunc(all.Known, func(d *Deployment) bool {
			return d.State() == nil || finder != f && f.answers.listings[d.Top.Dir] != nil // the engine has given all of those
		})...)
	}
	return found, nil
}

// checkReached refuses if the engine was asked for a state, and did not give it.
func (all Deployments) checkReached() *reason.Reason {
	for _, u := range all.units {
		if u.Err != nil && u.Environment.live.isAsked {
			return reason.New(reason.TerragruntUnreadable, "the Terragrunt unit %s cannot be read", u.Environment.Name)
		}
	}
	for _, d := range all.Known {
		if why := d.Environment.Unreached(); why != "" && !d.sample {
			return reason.New(reason.NeedsState, "in %s, %s", d.Label, why)
		}
	}
	return nil
}

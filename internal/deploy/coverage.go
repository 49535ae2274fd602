package deploy

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// CheckKnown refuses if some deployment of the module may be missing from Known.
func (all Deployments) CheckKnown() *reason.Reason {
	if all.incomplete == nil && len(all.Known) > 0 && !slices.ContainsFunc(all.Known, func(d *Deployment) bool { return !d.sample }) {
		return published("its only callers are examples or tests")
	}
	return all.incomplete
}

// CheckCoverage refuses unless everyone who has instances is known, and can be given moves.
// The populated sites are those that have an instance to move.
func (all Deployments) CheckCoverage(sites, populated []Site, writable func(dir string) bool) *reason.Reason {
	if !slices.ContainsFunc(populated, func(s Site) bool { return !s.Deployment.sample }) {
		return published("its keys depend on an input and no known environment has an instance")
	}
	if !slices.ContainsFunc(sites, func(s Site) bool { return s.HasInputs() || !isLibrary(s.Deployment.Top) }) {
		return published("it lies under modules/ and nothing is known but variable defaults")
	}
	for _, d := range all.Known {
		if !writable(d.Top.Dir) {
			return reason.New(reason.LeftOut, "the root %s calls this module and needs moves, but lies outside PATH, is excluded or is ignored by git",
				all.module.Relative(d.Top.Dir)).Then("name it as a PATH too")
		}
	}
	return nil
}

// isLibrary reports whether a module that nothing calls was still written to be called.
func isLibrary(m *config.Module) bool {
	return slices.Contains(strings.Split(m.Relative(m.Dir), "/"), "modules")
}

func published(evidence string) *reason.Reason {
	return reason.New(reason.LooksPublished, "the module looks published: %s, and a re-key would destroy the objects of users that get no moves", evidence).
		Then("if you publish it, pass --publish for the new code and a section of UPGRADE.md; else run tf-fixkeys over a tree that holds the roots " +
			"which deploy it, describe an environment that has instances (--var-file, --workspace), or pass --no-state if nothing is deployed")
}

// IsRuledOutBy reports whether a failure shows that nobody deploys this way. A root that has
// prod.tfvars may also be deployed without it, but not if a variable then has no value.
func (d *Deployment) IsRuledOutBy(f *eval.Failure) bool {
	return f != nil && (f.Kind == eval.Unset && d.Environment.Optional || f.NeedsWorkspace && d.Environment.displaced || d.unusedWorkspace)
}

// Missing explains a value that the old keys need, and how to supply it.
func (d *Deployment) Missing(f *eval.Failure) *reason.Reason {
	code, next := reason.NeedsValues, "describe each environment with --var-file, --var and --workspace, or in .tf-fixkeys.hcl, which tf-fixkeys --init starts"
	isUnitInput := d.Environment.Unit != "" && d.Top.Block(f.Subject) != nil && d.Top.Block(f.Subject).Type == "variable"
	switch {
	case f.Kind == eval.Invalid:
		code, next = reason.OldKeysInvalid, "fix that, or give the values that this root is really planned with (--var-file, --var, --workspace)"
	case f.NeedsWorkspace:
		code, next = reason.NeedsWorkspace, d.orLive("name every workspace in environment blocks of .tf-fixkeys.hcl, or pass --workspace if there is only one")
	case f.Kind == eval.ApplyTime || f.NeedsState:
		code, next = reason.NeedsState, d.howToGiveState()+", or pass --no-state if nothing is deployed"
	case f.NeedsInit:
		code, next = reason.OldKeysNotOffline, "run terraform init, so that each root has the version that is deployed, and then this command again"
	case f.Kind == eval.OutOfSight && isUnitInput:
		code, next = reason.OldKeysNotOffline, d.orLive("give the value in an environment block of .tf-fixkeys.hcl whose root is "+d.Top.Relative(d.Environment.Unit))
	case f.Kind == eval.OutOfSight && d.State() == nil:
		code, next = reason.OldKeysNotOffline, d.orLive("give the block its new keys yourself, and run tf-fixkeys --live --rekey --rule missing-move for the moves")
	case f.Kind == eval.OutOfSight:
		code, next = reason.OldKeysNotOffline, "give the block its new keys yourself, and run tf-fixkeys --live --rekey --rule missing-move for the moves"
	}
	return reason.New(code, "the old keys cannot be worked out for %s: %v", d.Label, f).Then("%s", next)
}

// orLive puts --live first, unless the engine has been asked already.
func (d *Deployment) orLive(next string) string {
	if d.Environment.live.isAsked {
		return next
	}
	return "pass --live, or " + next
}

func (d *Deployment) howToGiveState() string {
	switch {
	case d.Environment.live.isAsked && d.OwnsState():
		return "apply what is pending, so that the state has it"
	case d.Environment.live.isAsked:
		return "give this environment its workspace or backend_config in .tf-fixkeys.hcl, which tf-fixkeys --init starts"
	case !d.alone || d.Environment.Unit != "":
		return d.orLive("give each environment its state in an environment block of .tf-fixkeys.hcl")
	}
	dir := d.Top.Relative(d.Top.Dir)
	if dir == "." {
		dir = "the root"
	}
	return d.orLive("run: terraform state pull | tf-fixkeys --rekey --state - (in " + dir + ")")
}

// MayBeOnlyPublished reports whether nothing in the tree is a real deployment of the module: it has only
// examples, tests and wrappers that are themselves waiting for a caller.
func (all Deployments) MayBeOnlyPublished() bool {
	return all.incomplete == nil && !slices.ContainsFunc(all.Known, func(d *Deployment) bool {
		_, hasBackend := backendBlock(d.Top)
		isRoot := hasBackend || len(d.Top.OfType("provider")) > 0 || d.Environment.setsAnything() || d.Environment.Unit != ""
		isWrapper := isLibrary(d.Top) || slices.Contains(strings.Split(d.Top.Relative(d.Top.Dir), "/"), "wrappers") || d.Top.Relative(d.Top.Dir) == "."
		// A root that gives a call its values is deployed, whether or not it says where its state is.
		return !d.sample && (isRoot || len(d.Calls) > 0 && (!isWrapper || len(d.Top.OfType("variable")) == 0))
	})
}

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
		return published("its keys depend on a variable, and no environment that tf-fixkeys found has an instance")
	}
	if !slices.ContainsFunc(sites, func(s Site) bool { return s.HasInputs() || !isLibrary(s.Deployment.Top) }) {
		return published("it is under modules/, and the only values that tf-fixkeys found are variable defaults")
	}
	for _, d := range all.Known {
		if !writable(d.Top.Dir) {
			return reason.New(reason.LeftOut, "the root module in %s needs moved blocks too, and may not be edited", dirName(all.module, d.Top.Dir)).
				With("it calls this module, but is outside PATH, excluded or ignored by git").
				Then("add that directory to the command line")
		}
	}
	return nil
}

// isLibrary reports whether a module that nothing calls was still written to be called.
func isLibrary(m *config.Module) bool {
	return slices.Contains(strings.Split(m.Relative(m.Dir), "/"), "modules")
}

func published(evidence string) *reason.Reason {
	return reason.New(reason.LooksPublished, "the module looks published, and its users would get no moved blocks").
		With("%s", evidence).
		With("without moved blocks, new keys destroy the users' objects").
		Then("pass --publish if you publish it (this writes UPGRADE.md), or --no-state if nothing is deployed, " +
			"or else add the root modules that call it to the command line, or pass --var-file or --workspace for an environment that has instances")
}

// dirName is a directory for the middle of a sentence, where "." would read as a full stop.
func dirName(m *config.Module, dir string) string {
	if name := m.Relative(dir); name != "." {
		return name
	}
	return "the top directory"
}

// IsRuledOutBy reports whether a failure shows that nobody deploys this way. A root that has
// prod.tfvars may also be deployed without it, but not if a variable then has no value.
func (d *Deployment) IsRuledOutBy(f *eval.Failure) bool {
	return f != nil && (f.Kind == eval.Unset && d.Environment.Optional || f.NeedsWorkspace && d.Environment.displaced || d.unusedWorkspace)
}

// Missing explains a value that the old keys need, and how to supply it.
func (d *Deployment) Missing(f *eval.Failure) *reason.Reason {
	code, next := reason.NeedsValues, "pass the values with --var-file, --var and --workspace, or describe each environment "+inSettings
	isUnitInput := d.Environment.Unit != "" && d.Top.Block(f.Subject) != nil && d.Top.Block(f.Subject).Type == "variable"
	switch {
	case f.Kind == eval.Invalid:
		code, next = reason.OldKeysInvalid, "correct that error, or pass the values that you really plan with (--var-file, --var, --workspace)"
	case f.NeedsWorkspace:
		code, next = reason.NeedsWorkspace, d.orLive("name every workspace in environment blocks of .tf-fixkeys.hcl, or pass --workspace if there is only one")
	case f.Kind == eval.ApplyTime || f.NeedsState:
		code, next = reason.NeedsState, d.howToGiveState()+", or pass --no-state if nothing is deployed"
	case f.NeedsInit:
		code, next = reason.OldKeysNotOffline, "run terraform init in each root module, to install the version that is deployed, then run tf-fixkeys again"
	case f.Kind == eval.OutOfSight && isUnitInput:
		code, next = reason.OldKeysNotOffline, d.orLive("give the value in an environment block of .tf-fixkeys.hcl whose root is "+d.Top.Relative(d.Environment.Unit))
	case f.Kind == eval.OutOfSight && d.State() == nil:
		code, next = reason.OldKeysNotOffline, d.orLive(editAndCompareWithState)
	case f.Kind == eval.OutOfSight:
		code, next = reason.OldKeysNotOffline, editAndCompareWithState
	}
	return reason.New(code, "the old keys cannot be worked out for %s", d.Label).With("%v", f).Then("%s", next)
}

const (
	inSettings               = "in .tf-fixkeys.hcl (tf-fixkeys --init writes a draft)"
	editAndCompareWithState  = "change the keys by hand, then run tf-fixkeys --live --rekey --rule missing-move to write the moved blocks"
	editAndCompareWithCommit = "change the keys by hand, then run tf-fixkeys --rekey --since HEAD to write the moved blocks"
)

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
		return "apply the pending changes, so that the state has this value"
	case d.Environment.live.isAsked:
		return "set this environment's workspace or backend_config " + inSettings
	case !d.alone || d.Environment.Unit != "":
		return d.orLive("set state in an environment block of .tf-fixkeys.hcl for each environment")
	}
	dir := d.Top.Relative(d.Top.Dir)
	if dir == "." {
		dir = "the root module"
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

package deploy

import (
	"errors"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// Site is one instance of a module in one deployment, ready to be evaluated.
type Site struct {
	Deployment *Deployment // nil for Everywhere
	Instance   *eval.Instance
	Applied    *eval.Instance // the same with apply-time values from state; nil if it has none of its own
}

// Everywhere is the module with no inputs, and with only the files that every Terragrunt unit leaves
// as they are. What it can evaluate holds in every deployment.
func (all Deployments) Everywhere(view *config.View) Site {
	in := eval.Inputs{Ignored: all.finder.ignores, Reads: all.reads, Schemas: all.finder.Schemas()}
	in.FilesDiffer = func(path, pattern string) bool {
		return slices.ContainsFunc(all.units, func(u Unit) bool { return u.Environment.Inputs.FilesDiffer(path, pattern) })
	}
	return Site{Instance: eval.Standalone(view, view.Module(all.module.Dir), in)}
}

// Sites evaluates the calls down to the module. The view may be one with edits.
func (d *Deployment) Sites(view *config.View) ([]Site, *eval.Failure) {
	planned, failure := d.instances(view, false)
	var applied []*eval.Instance
	if d.OwnsState() {
		applied, _ = d.instances(view, true)
	}
	sites := make([]Site, len(planned))
	for i, instance := range planned {
		sites[i] = Site{Deployment: d, Instance: instance}
		if len(applied) == len(planned) {
			sites[i].Applied = applied[i]
		}
	}
	return sites, failure
}

func (d *Deployment) instances(view *config.View, applied bool) ([]*eval.Instance, *eval.Failure) {
	inputs := d.Environment.Inputs
	inputs.Applied, inputs.Reads = applied, d.reads
	return d.Instances(eval.Root(view, view.Module(d.Top.Dir), inputs))
}

// Instances evaluates the calls from an instance of Top down to the module.
func (p CallPath) Instances(top *eval.Instance) ([]*eval.Instance, *eval.Failure) {
	instances := []*eval.Instance{top}
	for _, call := range p.Calls {
		var next []*eval.Instance
		for _, parent := range instances {
			b := parent.Module.Block(call.Address())
			if b == nil {
				return nil, &eval.Failure{Kind: eval.Invalid, Subject: call.Address(), Reason: "is declared twice"}
			}
			children, err := parent.Children(b)
			if failure, failed := errors.AsType[*eval.Failure](err); failed {
				return nil, failure
			}
			next = append(next, children...)
		}
		instances = next
	}
	return instances, nil
}

// Path leads to the site from the module that holds its moved blocks.
func (s Site) Path() CallPath {
	if s.Deployment == nil {
		return CallPath{Top: s.Instance.Module}
	}
	return s.Deployment.CallPath
}

// HasInputs reports whether more than variable defaults went into what has been evaluated so far.
// A Terragrunt unit that leaves the defaults has chosen them.
func (s Site) HasInputs() bool {
	isUnit := s.Deployment != nil && s.Deployment.Environment.Unit != "" && !s.Deployment.sample
	return s.Instance.Supplied() || s.Applied != nil || isUnit
}

func (s Site) String() string {
	switch {
	case s.Deployment == nil:
		return "every environment"
	case s.Instance.Address == addrs.Root:
		return s.Deployment.Label
	}
	return s.Deployment.Label + " at " + s.Instance.Address.String()
}

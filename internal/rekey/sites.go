package rekey

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
)

// oldSite is a site with what holds there whatever the new key will be.
type oldSite struct {
	site
	old     []addrs.Key        // of each element
	foreign map[addrs.Key]bool // that other maps add on the way to the blocks
}

// findSites decides whether the keys depend on an input, and evaluates them wherever they do.
func (j *job) findSites() error {
	j.deployments, _ = j.findDeployments()
	alone := eval.Standalone(j.view, j.module)
	if s, why, err := j.evaluate(site{root: alone, instance: alone}, j.foreign()); err == nil && why == nil {
		j.sites = []oldSite{s}
		return nil
	}
	return j.findDeployedSites()
}

func (j *job) foreign() []*config.Node {
	if j.Counted != nil {
		return nil
	}
	return followKeys(j.Origins, true, nil).foreign
}

// needsInput reports whether a new key holds an input, though the old keys hold none.
func (j *job) needsInput(c Candidate) bool {
	if j.perRoot {
		return false
	}
	values, _ := j.list(j.sites[0].instance, c, c.Key)
	return slices.ContainsFunc(values, func(v cty.Value) bool { return eval.Why(v) != nil && eval.Why(v).Kind == eval.OutOfSight })
}

// attemptPerRoot tries a key that holds an input in each environment.
func (j job) attemptPerRoot(c Candidate) (edit.Fix, error) {
	if err := j.findDeployedSites(); err != nil {
		return edit.Fix{}, err
	}
	j.sites = slices.DeleteFunc(j.sites, func(s oldSite) bool {
		values, _ := j.list(s.instance, c, c.Key)
		why := eval.Why(cty.TupleVal(values))
		return why != nil && why.Kind == eval.Unset && s.deployment.env.Optional
	})
	return j.attempt(c)
}

func (j *job) findDeployedSites() error {
	deployments, obstacle := j.findDeployments()
	foreign := j.foreign()
	j.deployments, j.sites, j.perRoot = deployments, nil, true
	if obstacle != nil && !j.NoState {
		return obstacle
	}
	if j.onlySamples() && !j.NoState {
		return j.published("its only callers are examples or tests")
	}
	for _, d := range deployments {
		sites, err := j.sitesOf(d, foreign)
		failure := asFailure(err)
		switch {
		case err == nil:
			j.sites = append(j.sites, sites...)
		case j.NoState || failure != nil && failure.Kind == eval.Unset && d.env.Optional:
		case failure != nil && j.isUnusedWorkspace(d):
		case failure != nil:
			return j.missing(d, failure)
		default:
			return err
		}
	}
	if j.NoState {
		return nil
	}
	return j.checkCoverage()
}

func (j *job) sitesOf(d *deployment, foreign []*config.Node) ([]oldSite, error) {
	root, instances, err := d.instances(j.view, false)
	if err != nil {
		return nil, err
	}
	var applied []*eval.Instance
	if d.env.Inputs.State != nil && (!d.env.SharedState || d.alone) {
		_, applied, _ = d.instances(j.view, true)
	}
	var sites []oldSite
	for i, instance := range instances {
		at := site{deployment: d, root: root, instance: instance}
		if len(applied) == len(instances) {
			at.applied = applied[i]
		}
		s, why, err := j.evaluate(at, foreign)
		if err != nil {
			return nil, err
		}
		if why != nil && (why.Kind == eval.Invalid || at.applied == nil && !j.NoState || why.Kind == eval.Unset && d.env.Optional) {
			return nil, why
		}
		if why != nil && at.applied != nil {
			if old, _, err := j.oldKeys(at.applied); err == nil && len(old) == len(s.old) {
				s.old = old
			}
			j.unknown = why
		}
		sites = append(sites, s)
	}
	return sites, nil
}

func (j *job) evaluate(at site, foreign []*config.Node) (s oldSite, why *eval.Failure, err error) {
	s.site, s.foreign = at, map[addrs.Key]bool{}
	if s.old, why, err = j.oldKeys(at.instance); err != nil {
		if f := asFailure(err); f != nil && f.Kind == eval.ApplyTime {
			// State would give the old keys, but no plan could have the new ones.
			err = refusef("the elements cannot be listed before apply (%v), so no key taken from them can be planned; "+
				"loop over names that the configuration sets", f)
		}
		return s, nil, err
	}
	for _, n := range foreign {
		if !n.IsClosed() {
			return s, nil, refusef("%s adds keys inside a loop, where they cannot be checked against the new ones; move it to a local", place(n))
		}
		v, err := at.instance.Value(n.Expr)
		if err != nil {
			return s, nil, err
		}
		if v, _ = v.Unmark(); !v.IsKnown() {
			return s, nil, eval.Why(v)
		}
		if v.IsNull() || !v.CanIterateElements() {
			continue
		}
		for key := range v.Elements() {
			if key.Type() == cty.String {
				s.foreign[addrs.StringKey(key.AsString())] = true
			}
		}
	}
	return s, why, nil
}

func (j *job) onlySamples() bool {
	return len(j.deployments) > 0 && !slices.ContainsFunc(j.deployments, func(d *deployment) bool { return !j.isSample(d) })
}

func (j *job) published(evidence string) error {
	return refusef("the module looks published: %s, and a re-key would destroy the objects of users that get no moves; "+
		"run tf-fixkeys over a tree that holds the roots which deploy it, describe an environment that has instances (--var-file, --workspace), "+
		"or pass --no-state if nothing is deployed", evidence)
}

// checkCoverage makes sure that everyone who has instances is in sight, and will get moves.
func (j *job) checkCoverage() error {
	if !slices.ContainsFunc(j.sites, func(s oldSite) bool { return len(s.old) > 0 && !j.isSample(s.deployment) }) {
		return j.published("its keys depend on an input and no environment in sight has an instance")
	}
	if !slices.ContainsFunc(j.sites, func(s oldSite) bool { return s.hasInputs() || !j.isLibrary(s.deployment.root) }) {
		return j.published("it lies under modules/ with nothing in sight but variable defaults")
	}
	for _, d := range j.deployments {
		if !j.Writable(d.root.Dir) {
			return refusef("the root %s calls this module and needs moves, but lies outside PATH or is excluded; "+
				"run tf-fixkeys on a PATH that holds both", j.relative(d.root.Dir))
		}
	}
	return nil
}

package rekey

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// oldKeys is the keys as they are, everywhere that the module is deployed.
type oldKeys struct {
	deployments deploy.Deployments
	sites       []site
	perRoot     bool              // they depend on an input. Otherwise the one site is deploy.Everywhere
	partial     bool              // under --no-state, some deployment's keys could not be worked out
	onlyInState *eval.Failure     // why only state can tell some of them
	uncovered   []edit.Deployment // the known deployments whose keys cannot be worked out
	signs       deploy.Signs
}

type site struct {
	deploy.Site
	old     []addrs.Key        // of each element; NoKey where it is unknown
	unknown *eval.Failure      // why the first such one is
	foreign map[addrs.Key]bool // the keys that other maps add on the way to the blocks
}

// findOldKeys evaluates the keys once if they depend on no input, and else in every deployment.
func findOldKeys(s subject, opts Options) (oldKeys, *reason.Reason) {
	deployments := opts.Environments.Deployments(s.view, s.Block.Module)
	if refusal := deployments.CheckCode(s.view); refusal != nil {
		return oldKeys{}, refusal
	}
	at := site{Site: deployments.Everywhere(s.view)}
	var noElements, noForeign *eval.Failure
	at.old, at.unknown, noElements = listOldKeys(s, at.Instance)
	at.foreign, noForeign = listForeignKeys(s, at.Instance)
	if cmp.Or(at.unknown, noElements, noForeign, listInnerModules(s, at.Instance)) == nil {
		return oldKeys{deployments: deployments, sites: []site{at}}, nil
	}
	return findDeployedKeys(s, deployments, Candidate{}, opts)
}

// lackValuesFor reports whether a candidate holds an input for which some site has no value.
func (old oldKeys) lackValuesFor(s subject, c Candidate) bool {
	return slices.ContainsFunc(old.sites, func(at site) bool { return lacksValues(whyUnknown(s, at, c)) })
}

func whyUnknown(s subject, at site, c Candidate) *eval.Failure {
	if c.Key == "" {
		return nil
	}
	values, _ := s.list(at.Instance, c, c.Key)
	return eval.Why(cty.TupleVal(values))
}

// findDeployedKeys evaluates the keys in each deployment. With a candidate, it leaves out the
// deployments that the candidate's inputs rule out.
func findDeployedKeys(s subject, deployments deploy.Deployments, c Candidate, opts Options) (oldKeys, *reason.Reason) {
	old := oldKeys{deployments: deployments, perRoot: true}
	if refusal := deployments.CheckKnown(); refusal != nil && !opts.NoState {
		return old, refusal
	}
	var all, populated []deploy.Site
	var missing *reason.Reason
	for _, d := range deployments.Known {
		sites, refusal := sitesOf(s, d, opts)
		if refusal != nil {
			missing, old.partial = cmp.Or(missing, refusal), true
			old.uncovered = append(old.uncovered, edit.Deployment{Name: d.Label, Status: edit.NotCovered, Why: "its old keys cannot be worked out"})
		}
		for _, at := range sites {
			if why := whyUnknown(s, at, c); lacksValues(why) && (opts.NoState || d.IsRuledOutBy(why)) {
				old.partial = old.partial || !d.IsRuledOutBy(why)
				continue
			}
			old.sites, all = append(old.sites, at), append(all, at.Site)
			if len(at.old) > 0 {
				populated = append(populated, at.Site)
			}
			if at.Applied != nil {
				old.onlyInState = cmp.Or(at.unknown, old.onlyInState)
			}
		}
	}
	if opts.NoState {
		return old, nil
	}
	if old.signs = deployments.Uncovered(); opts.NoMoves {
		old.signs = old.signs.WithoutDeleted()
	}
	if refusal := cmp.Or(old.signs.Refusal(s.Block.Module), missing); refusal != nil {
		return old, refusal
	}
	return old, deployments.CheckCoverage(all, populated, opts.Writable)
}

// refuse adds the account of the deployments, if one of several is not covered.
func (old oldKeys) refuse(m *config.Module, why *reason.Reason) edit.Fix {
	fix := edit.Refuse(why)
	rows := slices.Concat(old.signs.Rows(m), old.uncovered, old.covered(false))
	if old.signs != nil || old.uncovered != nil && len(rows) > 1 {
		fix.Deployments, fix.Settings = rows, old.deployments.Settings(old.signs)
	}
	return fix
}

// covered lists the deployments whose old keys are known. If each state has been checked against
// them, one that holds the module confirms its deployment.
func (old oldKeys) covered(stateChecked bool) (rows []edit.Deployment) {
	for _, at := range old.sites {
		if d := at.Deployment; d != nil && !old.signs.Doubt(d) && !slices.ContainsFunc(rows, func(row edit.Deployment) bool { return row.Name == d.Label }) {
			row := edit.Deployment{Name: d.Label, Status: edit.Covered}
			if stateChecked && d.OwnsState() && len(d.State().Modules(d.Address())) > 0 {
				row.Status = edit.Confirmed
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// sitesOf evaluates the old keys in one deployment. It gives neither sites nor a refusal if the
// values show that nobody deploys this way.
func sitesOf(s subject, d *deploy.Deployment, opts Options) (sites []site, refusal *reason.Reason) {
	instances, failure := d.Sites(s.view)
	for i := 0; failure == nil && i < len(instances); i++ {
		at := site{Site: instances[i]}
		at.old, at.unknown, failure = listOldKeys(s, at.Instance)
		if failure != nil && failure.Kind == eval.ApplyTime {
			// State would give the old keys, but no plan could have the new ones.
			return nil, reason.New(reason.ElementsUnknown, "the elements are not known until apply, so no key can come from them").
				With("%v", failure).
				Then("loop over names that are written in the configuration")
		}
		if failure == nil {
			at.foreign, failure = listForeignKeys(s, at.Instance)
		}
		failure = cmp.Or(failure, listInnerModules(s, at.Instance))
		if failure == nil && at.unknown != nil {
			at.old, failure = completeFromState(s, at, opts)
		}
		sites = append(sites, at)
	}
	switch {
	case d.IsRuledOutBy(failure):
		return nil, nil
	case failure != nil:
		return nil, d.Missing(failure)
	}
	return sites, nil
}

// completeFromState evaluates unknown old keys with the attributes that state has. Those that stay
// unknown may still be paired by their pattern.
func completeFromState(s subject, at site, opts Options) ([]addrs.Key, *eval.Failure) {
	isRuledOut := at.unknown.Kind == eval.Unset && at.Deployment.Environment.Optional
	if at.unknown.Kind == eval.Invalid || isRuledOut || at.Applied == nil && !opts.NoState {
		return nil, at.unknown
	}
	if at.Applied != nil {
		if applied, _, _ := listOldKeys(s, at.Applied); len(applied) == len(at.old) {
			return applied, nil
		}
	}
	return at.old, nil
}

// listOldKeys gives a key for each element. It fails if the elements cannot be listed.
func listOldKeys(s subject, in *eval.Instance) (keys []addrs.Key, unknown, failure *eval.Failure) {
	body, toKey := "0", addrs.ToIntKey
	if s.Counted == nil {
		body, toKey = s.Origins[0].Old, addrs.ToStringKey
	}
	values, failure := s.list(in, Candidate{}, body)
	for i, v := range values {
		if s.Counted != nil {
			v = cty.NumberIntVal(int64(i))
		}
		key, ok := toKey(v)
		if !ok {
			unknown = cmp.Or(unknown, eval.Why(v), &eval.Failure{Kind: eval.Invalid, Subject: "an old key", Reason: "is not a string"})
		}
		keys = append(keys, key)
	}
	return keys, unknown, failure
}

func listForeignKeys(s subject, in *eval.Instance) (map[addrs.Key]bool, *eval.Failure) {
	keys := map[addrs.Key]bool{}
	for _, n := range s.foreign {
		v, failure := knownValue(in, n.Expr)
		if failure != nil {
			return nil, failure
		}
		if v, _ = v.Unmark(); v.IsNull() || !v.CanIterateElements() {
			continue
		}
		for key := range v.Elements() {
			if key.Type() == cty.String {
				keys[addrs.StringKey(key.AsString())] = true
			}
		}
	}
	return keys, nil
}

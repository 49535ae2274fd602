package rekey

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// checkCommitted refuses if an edit since the last commit changes the old keys. What is deployed is
// then likely the commit, and moves from the edited keys would miss or swap objects. An added
// element changes no key, and a deployment's own state is better evidence than the commit.
func checkCommitted(s subject, p *pairing, existing existingMoves, opts Options) *reason.Reason {
	var checked []*deploy.Deployment
	for _, at := range p.sites {
		d := at.Deployment
		if opts.NoState || slices.Contains(checked, d) || hasStates(p.deployments, d) {
			continue
		}
		checked = append(checked, d)
		edits := p.deployments.Uncommitted(s.view.Dialect, d)
		if edits.Opaque != "" {
			return refuseUncommitted(s, edits.Opaque, "may change the old keys")
		}
		for _, versions := range edits.Versions {
			if call := replacedCall(s, p.candidate, versions); call != "" {
				return refuseUncommitted(s, edits.Files[0], "changes the source or the version of "+call)
			}
			if key, changed := changedKey(s, p.candidate, versions, existing.history(at.Path(), s.Block, versions.Edited.Address)); changed {
				return refuseUncommitted(s, edits.Files[0], "changes or removes "+addrs.Root.Block(s.Block.Address()).Instance(key).String())
			}
		}
	}
	return nil
}

// hasStates reports whether a deployment has its own state, or with nil, whether they all do.
func hasStates(all deploy.Deployments, d *deploy.Deployment) bool {
	if d != nil {
		return d.OwnsState()
	}
	return len(all.Known) > 0 && !slices.ContainsFunc(all.Known, func(d *deploy.Deployment) bool { return !d.OwnsState() })
}

func refuseUncommitted(s subject, path, effect string) *reason.Reason {
	return reason.New(reason.UncommittedEdit, "an uncommitted edit of %s %s", s.Block.Module.Relative(path), effect).
		With("the keys in the code may no longer be the ones that are deployed").
		Then("run tf-fixkeys --rekey --since HEAD to write moved blocks for that edit, or commit it if it is applied everywhere")
}

// replacedCall names a remote module that the keys read, and whose committed version is no longer
// installed. The keys of the last commit cannot be worked out without it.
func replacedCall(s subject, c Candidate, v deploy.Versions) string {
	if v.Committed.Module.Block(s.Block.Address()) == nil || uninstalledCall(s, c, v.Edited) != "" {
		return ""
	}
	return uninstalledCall(s, c, v.Committed)
}

func uninstalledCall(s subject, c Candidate, in *eval.Instance) string {
	_, err := in.Keys(in.Module.Block(s.Block.Address()))
	noKeys, _ := errors.AsType[*eval.Failure](err)
	newKeys, noElements := s.list(in, c, c.Key)
	for _, failure := range []*eval.Failure{noKeys, noElements, eval.Why(cty.TupleVal(newKeys))} {
		if failure != nil && failure.NeedsInit {
			return failure.Subject
		}
	}
	return ""
}

// changedKey finds a key of the last commit that is gone now, or that has passed to another element.
func changedKey(s subject, c Candidate, v deploy.Versions, history moves.History) (addrs.Key, bool) {
	was, is := v.Committed.Module.Block(s.Block.Address()), v.Edited.Module.Block(s.Block.Address())
	if was == nil {
		return addrs.NoKey, false // it is new, since the last commit or in this run
	}
	before, _ := v.Committed.Keys(was)
	after, err := v.Edited.Keys(is)
	for _, key := range before {
		if settled, stays := history.Settle(key); stays && err == nil && !slices.Contains(after, settled) {
			return key, true
		}
	}
	committed, _, _ := listOldKeys(s, v.Committed)
	edited, _, _ := listOldKeys(s, v.Edited)
	earlier, now := newKeysByOld(s, c, v.Committed, committed), newKeysByOld(s, c, v.Edited, edited)
	for _, key := range before {
		// With a hash as the key, the same key is the same element, whatever else in it has changed.
		if s.Positional && earlier[key] != addrs.NoKey && now[key] != addrs.NoKey && earlier[key] != now[key] {
			return key, true
		}
	}
	for _, a := range is.Attrs {
		if key, _, shifted := findShift(v.Edited, v.Committed, a); shifted && s.Positional {
			return key, true
		}
	}
	return addrs.NoKey, false
}

func newKeysByOld(s subject, c Candidate, in *eval.Instance, old []addrs.Key) map[addrs.Key]addrs.Key {
	values, _ := s.list(in, c, c.Key)
	newOf := map[addrs.Key]addrs.Key{}
	for i, key := range old {
		if newOf[key] = addrs.NoKey; len(values) == len(old) {
			newOf[key], _ = addrs.ToStringKey(values[i])
		}
	}
	return newOf
}

// findShift gives the keys 0 and 1 if zone was "east" at [0], while the configuration now gives
// "east" to [1] and to no other instance.
func findShift(now, earlier *eval.Instance, a *config.Attr) (key, owner addrs.Key, shifted bool) {
	block := addrs.Root.Block(a.Block.Address())
	valueOf := func(in *eval.Instance, key addrs.Key) addrs.Key {
		v, _ := in.Value(parse(block.Instance(key).String() + "." + a.Name))
		text, _ := addrs.ToStringKey(v)
		return text
	}
	keys, _ := now.Keys(a.Block)
	configured, owners := map[addrs.Key]addrs.Key{}, map[addrs.Key][]addrs.Key{}
	for _, key := range keys {
		if value := valueOf(now, key); value != addrs.NoKey {
			configured[key], owners[value] = value, append(owners[value], key)
		}
	}
	for _, key := range keys {
		if found := owners[valueOf(earlier, key)]; len(found) == 1 && found[0] != key && configured[key] != addrs.NoKey {
			return key, found[0], true
		}
	}
	return key, owner, false
}

package rekey

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/state"
)

// heldKeys is the instances of one block that a deployment's state holds, once the existing moves are made.
type heldKeys struct {
	deployment *deploy.Deployment
	site       *pairedSite // nil if the values give no such instance of the module
	block      addrs.Block
	keys       []addrs.Key
}

// siteID tells sites apart. The zero value is deploy.Everywhere.
type siteID struct {
	deployment *deploy.Deployment
	module     addrs.Module
}

func idOf(s deploy.Site) siteID { return siteID{s.Deployment, s.Instance.Address} }

func findHeldKeys(s subject, p *pairing, existing existingMoves) (held []heldKeys) {
	sites := map[siteID]*pairedSite{}
	for _, at := range p.sites {
		sites[idOf(at.Site)] = at
	}
	for _, d := range p.deployments.Known {
		for _, module := range d.State().Modules(d.Address()) {
			at := cmp.Or(sites[siteID{}], sites[siteID{d, module}])
			if at == nil && p.onlyInState == nil && existing.moveACall(d.CallPath) {
				continue // state still has the module under its old name
			}
			held = append(held, heldInside(s, d, at, module, existing)...)
			for _, m := range s.members {
				if block := module.Block(m.block.Address()); m.block.HasState() {
					held = append(held, heldKeys{d, at, block, settledKeys(d.State(), existing.history(d.CallPath, m.block, module))})
				}
			}
		}
	}
	return held
}

func settledKeys(st *state.State, history moves.History) (keys []addrs.Key) {
	for _, address := range history.Addresses() {
		for _, key := range st.Keys(address) {
			if key, stays := history.Settle(key); stays {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, addrs.Key.Compare)
	return slices.Compact(keys)
}

// unexplained lists the keys that no element accounts for, and gives the new keys that the others take.
func (h heldKeys) unexplained() (keys []addrs.Key, taken map[addrs.Key]bool) {
	if h.site == nil {
		return h.keys, nil
	}
	taken = map[addrs.Key]bool{}
	for _, key := range h.keys {
		renamed, isOld := h.site.newOf[key]
		if !isOld {
			renamed = key // an earlier run's moves may have taken it to its new key already
		}
		switch {
		case h.site.isNew[renamed] && !taken[renamed]:
			taken[renamed] = true
		case !h.site.foreign[key]:
			keys = append(keys, key)
		}
	}
	return keys, taken
}

// addKeysFromState pairs a key that the values do not give by its pattern: if the hash in
// "web-1a2b" is out of date, the key is still that of the only element with the pattern "web-*".
func (p *pairing) addKeysFromState(held []heldKeys) {
	for _, h := range held {
		keys, taken := h.unexplained()
		if len(keys) == 0 || h.site == nil || !h.deployment.OwnsState() {
			continue
		}
		patterns := indexPatterns(h.site.pairs)
		for _, key := range keys {
			if found := patterns.matching(key); len(found) == 1 && !taken[found[0].New] {
				p.stateDisagrees = p.stateDisagrees || found[0].Old != addrs.NoKey
				taken[found[0].New], h.site.newOf[key] = true, found[0].New
				h.site.pairs = append(h.site.pairs, pair{Pair: moves.Pair{Old: key, New: found[0].New}})
			}
		}
	}
}

// checkState refuses unless each state agrees with the values.
func checkState(p *pairing, held []heldKeys, existing existingMoves, opts Options) *reason.Reason {
	if opts.NoState {
		return checkEmpty(held)
	}
	if refusal := checkExplained(held); refusal != nil {
		return refusal
	}
	for _, at := range p.sites {
		d := at.Deployment
		if at.blind && existing.moveACall(d.CallPath) && !slices.Contains(d.State().Modules(d.Address()), at.Instance.Address) {
			return reason.New(reason.PendingModuleMove, "a moved block for a call of this module is not yet applied in %s", at).
				Then("apply it, then run tf-fixkeys again")
		}
	}
	if p.onlyInState != nil && !slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return len(s.newOf) > 0 }) {
		return reason.New(reason.StateOfOtherRoot, "the state has none of the old keys").
			With("they can only come from a state, since %v", p.onlyInState).
			Then("check that the state belongs to this root module, or pass --no-state if nothing is deployed")
	}
	return nil
}

func checkEmpty(held []heldKeys) *reason.Reason {
	for _, h := range held {
		if len(h.keys) > 0 {
			return reason.New(reason.StateNotEmpty, "--no-state says that nothing is deployed, but %s holds %s",
				h.deployment.State().Name, h.block.Instance(h.keys[0])).Then("run without --no-state")
		}
	}
	return nil
}

// checkExplained accepts an instance if any of the deployments that may own its state accounts for it.
func checkExplained(held []heldKeys) *reason.Reason {
	type object struct {
		state   *state.State
		address addrs.Instance
	}
	var objects []object
	explained := map[object]bool{}
	for _, h := range held {
		unexplained, _ := h.unexplained()
		for _, key := range h.keys {
			o := object{h.deployment.State(), h.block.Instance(key)}
			_, listed := slices.BinarySearchFunc(unexplained, key, addrs.Key.Compare)
			objects, explained[o] = append(objects, o), explained[o] || !listed
		}
	}
	for _, o := range objects {
		if !explained[o] {
			return reason.New(reason.StateUnexplained, "the state (%s) holds %s, which would get no move", o.state.Name, o.address).
				With("with the variable values that tf-fixkeys found, the configuration has no such instance").
				Then("pass the values that it was applied with (--var-file, --var), or apply the pending changes first")
		}
	}
	return nil
}

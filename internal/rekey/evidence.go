package rekey

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/state"
)

// held is an instance in some state.
type held struct {
	state   *state.State
	address string
}

// checkState requires every instance in state to be accounted for. A key that the visible values do
// not give is paired by its pattern, and so gains a move.
func (j *job) checkState(p *pairing, members []member) error {
	explained := map[held]bool{}
	var all []held
	for _, d := range j.deployments {
		st := d.env.Inputs.State
		if st == nil {
			continue
		}
		for _, instance := range d.instancesInState() {
			s := p.siteAt(d, instance)
			if s == nil && j.unknown == nil && j.movesModule(d) {
				continue // a pending move of the call itself
			}
			for _, m := range members {
				if m.block.Type == "data" {
					continue
				}
				keys := j.deployedKeys(d, instance, m.block)
				unpaired := keys
				if s != nil && !j.NoState {
					unpaired = j.pairWithState(s, keys, d.alone || !d.env.SharedState)
				}
				for _, key := range keys {
					h := held{st, qualified(instance, m.block.Address()+key.String())}
					_, missing := slices.BinarySearchFunc(unpaired, key, addrs.Key.Compare)
					all, explained[h] = append(all, h), explained[h] || !missing
				}
			}
		}
	}
	for _, h := range all {
		switch {
		case j.NoState:
			return refusef("--no-state says that nothing is deployed, but %s holds %s; drop the flag", h.state.Name, h.address)
		case !explained[h]:
			return refusef("the state (%s) holds %s, which the values in sight do not explain; "+
				"give the values that it was applied with, or apply the pending changes first", h.state.Name, h.address)
		}
	}
	return j.checkEvidence(p, members)
}

func qualified(instance, address string) string { return strings.TrimPrefix(instance+"."+address, ".") }

func (p *pairing) siteAt(d *deployment, instance string) *pairedSite {
	if p.index == nil {
		p.index = map[siteKey]*pairedSite{}
		for _, s := range p.sites {
			p.index[siteKey{s.deployment, s.instance.Address.String()}] = s
		}
	}
	if s := p.index[siteKey{}]; s != nil {
		return s
	}
	return p.index[siteKey{d, instance}]
}

type siteKey struct {
	deployment *deployment
	instance   string
}

// movesModule reports whether a moved block leads to a call on the way, so state may have another name for it.
func (j *job) movesModule(d *deployment) bool {
	for _, call := range d.calls {
		h := j.history(call.Module)
		for to := range h.previous {
			if h.blocks[to] == call.Address() {
				return true
			}
		}
	}
	return false
}

// deployedKeys are a block's keys in state once the existing moves are made, sorted.
func (j *job) deployedKeys(d *deployment, instance string, b *config.Block) []addrs.Key {
	st, own := d.env.Inputs.State, j.history(j.module)
	found := slices.Clone(st.Keys(blockAt(qualified(instance, b.Address()))))
	for former, i := own.previous[b.Address()], 0; former != "" && i < maxChain; former, i = own.previous[former], i+1 {
		found = append(found, st.Keys(blockAt(qualified(instance, former)))...)
	}
	l := j.lineageOf(d.calls, instance, b.Address())
	var keys []addrs.Key
	for _, key := range found {
		if key, stays := l.settle(key); stays {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, addrs.Key.Compare)
	return slices.Compact(keys)
}

// pairWithState returns the keys that it cannot pair.
func (j *job) pairWithState(s *pairedSite, keys []addrs.Key, byPattern bool) (unpaired []addrs.Key) {
	claimed := map[addrs.Key]bool{}
	for _, key := range keys {
		if renamed, ok := s.newOf[key]; ok {
			claimed[renamed] = true
		} else if s.isNew[key] {
			claimed[key] = true // moves of an interrupted run have settled it
		} else if !s.foreign[key] {
			unpaired = append(unpaired, key)
		}
	}
	if !byPattern || len(unpaired) == 0 {
		return unpaired
	}
	patterns := indexPatterns(s.pairs)
	return slices.DeleteFunc(unpaired, func(key addrs.Key) bool {
		found := patterns.matching(key)
		if len(found) != 1 || claimed[found[0].new] {
			return false
		}
		j.disagrees = j.disagrees || found[0].old != addrs.NoKey
		claimed[found[0].new], s.newOf[key] = true, found[0].new
		s.pairs = append(s.pairs, pair{old: key, new: found[0].new})
		return true
	})
}

// checkEvidence catches a state that cannot be the right one for these values.
func (j *job) checkEvidence(p *pairing, members []member) error {
	for _, s := range p.sites {
		if s.applied == nil || j.NoState {
			continue
		}
		if s.blind && j.movesModule(s.deployment) && !slices.Contains(s.deployment.instancesInState(), s.instance.Address.String()) {
			return refusef("a moved block renames a call on the way to this module in %s; apply it first", s.site)
		}
	}
	if j.unknown != nil && !j.NoState && !slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return len(s.newOf) > 0 }) {
		return refusef("the state gives none of the old keys (%v); check that it is this root's state, "+
			"or pass --no-state if nothing is deployed", j.unknown)
	}
	for _, d := range j.deployments {
		if j.Positional && d.env.Inputs.State != nil && (d.alone || !d.env.SharedState) {
			if err := j.checkOrder(d, members); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOrder looks for an object that state has at another position than the values give it. Moves
// by position would swap such objects with no error.
func (j *job) checkOrder(d *deployment, members []member) error {
	_, planned, err := d.instances(j.view, false)
	_, applied, _ := d.instances(j.view, true)
	for i := 0; err == nil && len(planned) == len(applied) && i < len(planned); i++ {
		for _, m := range members {
			keys, _ := planned[i].Keys(m.block)
			for _, a := range m.block.Attrs {
				if m.block.Type != "resource" || a.Repeats() || a.TakesAddresses() {
					continue
				}
				configured, deployed := map[addrs.Key]addrs.Key{}, map[addrs.Key]addrs.Key{}
				owners := map[addrs.Key][]addrs.Key{}
				for _, key := range keys {
					expr, _ := parse(fmt.Sprintf("%s%s.%s", m.block.Address(), key, a.Name))
					if want, err := planned[i].Value(expr); err == nil {
						configured[key], _ = stringKey(want)
						owners[configured[key]] = append(owners[configured[key]], key)
					}
					if got, err := applied[i].Value(expr); err == nil {
						deployed[key], _ = stringKey(got)
					}
				}
				for _, key := range keys {
					if got := deployed[key]; got != addrs.NoKey && configured[key] != addrs.NoKey && got != configured[key] && len(owners[got]) == 1 {
						return refusef("in the state (%s), %s%s has the %s that the values in sight give to %s, so the list is in another order there; "+
							"give the values that it was applied with", d.env.Inputs.State.Name, m.block.Address(), key, a.Name, owners[got][0])
					}
				}
			}
		}
	}
	return nil
}

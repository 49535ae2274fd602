package pairing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
)

// owner is what some objects of one version belong to: an instance of a module, or a key that the
// blocks of one module share.
type owner struct {
	isEarlier bool
	in        addrs.Module
	key       addrs.Key
	element   string // of an index
}

func (o *object) ownersAt(step addrs.Instance) (owners []owner) {
	if step.IsCall() {
		owners = append(owners, owner{isEarlier: o.isEarlier, in: step.Child()})
	}
	if step.Key != addrs.NoKey {
		shared := o.oldKeys(step)[0]
		owners = append(owners, owner{o.isEarlier, step.Module, step.Key, shared.element})
	}
	return owners
}

// findLostOwners notes the owners of the objects that are like none of the other version.
func (p *pairer) findLostOwners(free []*object) {
	p.lost = map[owner]bool{}
	for _, o := range free {
		if p.hasEqual(o) {
			continue
		}
		for _, step := range o.address.Steps() {
			for _, own := range o.ownersAt(step) {
				p.lost[own] = true
			}
		}
	}
}

// hasLostOwner recognises two passwords that are equal, of which one goes with the user "ada" and the
// other comes with the user "bob". The second must not get the first one's value.
func (p *pairer) hasLostOwner(gone, come *object) bool {
	if slices.ContainsFunc(gone.readers, func(r reader) bool { return r.isFree && !p.hasEqual(r.object) }) {
		return true
	}
	return p.isAmongLost(gone, come) && p.isAmongLost(come, gone)
}

// isAmongLost looks only at the module instances and the keys that the other address does not have too.
func (p *pairer) isAmongLost(o, other *object) bool {
	others := other.address.Steps()
	for _, step := range o.address.Steps() {
		if slices.Contains(others, step) {
			continue
		}
		keepsKey := slices.ContainsFunc(others, func(s addrs.Instance) bool { return s.Key == step.Key }) && sharesName(o, other)
		for _, own := range o.ownersAt(step) {
			if p.lost[own] && (own.key == addrs.NoKey || !keepsKey) {
				return true
			}
		}
	}
	return false
}

// sharesName recognises password["prod"] and db_password["prod"], whatever becomes of the rest of "prod".
func sharesName(a, b *object) bool {
	return sharedWords(a.address.WithoutKeys().Instance(addrs.NoKey), b.address.WithoutKeys().Instance(addrs.NoKey)) > 0
}

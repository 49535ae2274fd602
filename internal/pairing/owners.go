package pairing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/plan"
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
	return p.isOrphan(gone, 0) || p.isAmongLost(gone, come) && p.isAmongLost(come, gone) || areStrangers(gone, come) || p.hasNewOwner(gone, come)
}

// hasNewOwner recognises a password that comes with a new module, for a new database in it.
func (p *pairer) hasNewOwner(gone, come *object) bool {
	servesNew := slices.ContainsFunc(come.readers, func(r reader) bool { return r.isFree && !p.hasEqual(r.object) })
	return servesNew && p.isAmongLost(come, gone) && !sharesName(gone, come)
}

// maxOwnerDistance is how many references away an owner is looked for.
const maxOwnerDistance = 4

// isOrphan reports whether something that reads an object goes for good, or stays and reads nothing in its place.
func (p *pairer) isOrphan(o *object, distance int) bool {
	return slices.ContainsFunc(o.readers, func(r reader) bool {
		if r.isFree {
			return !p.hasEqual(r.object) || distance < maxOwnerDistance && p.isOrphan(r.object, distance+1)
		}
		return r.partner != nil && !p.newReads(r.partner)[o.Type]
	})
}

// newReads has the types of the objects that a present one reads, and that come.
func (p *pairer) newReads(o *object) map[string]bool {
	if o.newReads == nil {
		o.newReads = map[string]bool{}
		for _, f := range o.Facts() {
			for _, address := range f.Reads {
				if read := p.present[address]; read != nil && (read.isFree || read.pair != nil) {
					o.newReads[read.Type] = true
				}
			}
		}
	}
	return o.newReads
}

// areStrangers recognises module.billing.db_password and module.search.api_token.
func areStrangers(gone, come *object) bool {
	a, b := gone.address, come.address
	return a.Module != addrs.Root && b.Module != addrs.Root && a.Module != b.Module && a.Name != b.Name && sharedWords(a, b) == 0
}

// mayBeAnothers recognises a password that may as well be for a new user as for a renamed one. Others
// just like it stay in its block, or what read it is gone or reads it under another name.
func (p *pairer) mayBeAnothers(gone, come *object) bool {
	hasTwins := len(gone.Facts()) == 0 || !slices.ContainsFunc(gone.Facts(), func(f plan.Fact) bool { return p.holders[gone.Type][asHeld(f)] == 1 })
	isAmongOthers := gone.countedBlock() == come.countedBlock() && slices.ContainsFunc(p.Before, func(o *plan.Object) bool {
		other := p.earlier[o.Address]
		return other.partner != nil && other.pair == nil && other.address.WithoutKeys() == gone.address.WithoutKeys() && other.countedBlock() == gone.countedBlock()
	})
	return hasTwins && isAmongOthers || slices.ContainsFunc(gone.readers, func(r reader) bool { return !r.isFree })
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

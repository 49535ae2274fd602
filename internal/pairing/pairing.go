// Package pairing tells which instance of one version of a deployment is which of another. It reads
// no file and evaluates nothing.
//
// It starts from objects that are equal and have a name, and spreads from them along references and
// shared keys. Then it takes objects that are much alike, and last those that are equal but have no
// name, such as passwords: by then it is known whether their owners have moved or are gone.
package pairing

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/plan"
)

// Versions is one deployment before and after a change.
type Versions struct {
	Before, After []*plan.Object // with the outputs
	// Settled is where the existing moved blocks take an address of Before.
	Settled func(addrs.Instance) addrs.Instance
	// Gone and Come are the objects that a plan would destroy and create.
	Gone, Come []*plan.Object
	// FromState says that Before also has attributes which no configuration sets.
	FromState bool
	// IsLeftAlone may vouch that an object is the same in both versions, and reads none that goes or
	// comes. Its arguments are then seldom worked out, which saves most of the time. It may be nil.
	IsLeftAlone func(*plan.Object) bool
}

func (v Versions) mayDiffer(o *plan.Object) bool { return v.IsLeftAlone == nil || !v.IsLeftAlone(o) }

// Pair is one object under two addresses.
type Pair struct {
	From, To addrs.Instance // From is settled
	Changed  []string       // the arguments that differ
	// IsGuess is set if it is only the best match, or rests on a pair that is.
	IsGuess bool
	// IsNamed is set if its arguments are equal, and one of them tells it from all others of its type.
	IsNamed bool
	Follows *Pair // the pair that forces it, or nil
}

// LookAlikes are objects of which any that goes may be any that comes.
type LookAlikes struct{ From, To []addrs.Instance }

// maxRounds ends a chain of pairs of which each is found only by the one before.
const maxRounds = 1000

// Find pairs the objects that go with those that come. Objects of different types never pair.
func Find(v Versions) (pairs []*Pair, lookAlikes []LookAlikes) {
	p := newPairer(v)
	if p == nil {
		return nil, nil
	}
	steps := []func(){
		p.pairNamed,
		p.pairByKnownParts,
		func() { p.pairEqual(p.byReader, nil) },
		func() { p.pairEqual(p.byAddress, nil) },
		func() { p.pairChanged(p.byAddress, p.isAtForcedAddress) },
		func() { p.pairChanged(p.byReader, p.isMuchTheSame) },
		func() { p.pairChanged(byElementInBlock, hasLeftItsPosition) },
		p.pairBest,
		func() { p.pairEqual(byElementInBlock, p.hasLostOwner) },
		func() { p.pairEqual(byElement, p.hasLostOwner) },
		func() { p.pairOnly(byNothing) },
		func() { p.pairEqual(byWholeAddress, p.hasLostOwner) },
		func() { p.pairOnly(byModule) },
		p.pairByWords,
		func() { p.pairEqual(byName, p.hasLostOwner) },
		func() { p.pairEqual(byKeys, p.hasLostOwner) },
		func() { p.pairEqual(p.byPlaceInReader, p.hasLostOwner) },
	}
	for round := 0; round < maxRounds && p.startRound(); round++ {
		found := len(p.pairs)
		for i := 0; i < len(steps) && len(p.pairs) == found; i++ {
			steps[i]()
		}
		if len(p.pairs) == found {
			break
		}
	}
	p.startRound()
	return p.judge(), p.lookAlikes()
}

// proposal is two objects that one clue points to.
type proposal struct {
	gone, come *object
	follows    *Pair
}

// propose gives the objects that share a clue with each other, and with no third of their type. It
// leaves out an object whose clues point to two others.
func (p *pairer) propose(cluesOf func(*object) []clue, mustBeEqual bool) (proposals []proposal) {
	type group struct{ kind, signature, clue string }
	come, gone := map[group][]*object{}, map[group][]*object{}
	follows, order := map[group]*Pair{}, []group(nil)
	for _, o := range slices.Concat(p.gone, p.come) {
		for _, c := range cluesOf(o) {
			g, side := group{kind: o.Type, clue: c.text}, come
			if mustBeEqual {
				g.signature = p.signature(o)
			}
			if o.isEarlier {
				side, follows[g], order = gone, c.follows, append(order, g)
			}
			if last := len(side[g]) - 1; last < 0 || side[g][last] != o {
				side[g] = append(side[g], o)
			}
		}
	}
	partners, isTorn := map[*object]*object{}, map[*object]bool{}
	for _, g := range order {
		if len(gone[g]) != 1 || len(come[g]) != 1 || partners[gone[g][0]] == come[g][0] {
			continue
		}
		a, b := gone[g][0], come[g][0]
		isTorn[a], isTorn[b] = partners[a] != nil, partners[b] != nil
		partners[a], partners[b] = b, a
		proposals = append(proposals, proposal{a, b, follows[g]})
	}
	return slices.DeleteFunc(proposals, func(x proposal) bool {
		return isTorn[x.gone] || isTorn[x.come] || mustBeEqual && p.FromState && contradicts(x.gone, x.come)
	})
}

func (p *pairer) pairNamed() {
	for _, x := range p.propose(byNothing, true) {
		if p.isNamed(x.gone, x.come) {
			pair := p.pair(x)
			pair.IsNamed, pair.IsGuess = true, !p.hasIdentity(x.gone) && p.hasLostOwner(x.gone, x.come)
		}
	}
}

// pairEqual takes equal objects that a clue points to, unless a test rejects them. That may be nil.
func (p *pairer) pairEqual(cluesOf func(*object) []clue, rejects func(gone, come *object) bool) {
	proposals := slices.DeleteFunc(p.propose(cluesOf, true), func(x proposal) bool { return rejects != nil && rejects(x.gone, x.come) })
	for _, x := range proposals {
		p.pair(x)
	}
}

// pairOnly takes two equal objects of which no others with the same clue go or come.
func (p *pairer) pairOnly(cluesOf func(*object) []clue) {
	for _, x := range p.propose(cluesOf, true) {
		if !p.hasLostOwner(x.gone, x.come) {
			p.pair(x).IsGuess = p.mayBeAnothers(x.gone, x.come)
		}
	}
}

// pairByWords takes equal objects whose addresses alone have some word. That is a guess unless one
// address has all the words of the other, as token_eu and module.eu.token do.
func (p *pairer) pairByWords() {
	for _, x := range p.propose(byWords, true) {
		if from, to := ownWords(x.gone.address, x.come.address), ownWords(x.come.address, x.gone.address); !p.hasLostOwner(x.gone, x.come) {
			p.pair(x).IsGuess = len(without(from, to)) > 0 && len(without(to, from)) > 0
		}
	}
}

// pairChanged takes objects that a clue points to although they differ, if a test accepts that.
func (p *pairer) pairChanged(cluesOf func(*object) []clue, accepts func(proposal, likeness) bool) {
	for _, x := range p.propose(cluesOf, false) {
		if p.hasEqual(x.gone) || p.hasEqual(x.come) {
			continue
		}
		if l := p.compare(x.gone, x.come); !l.isReplaced && accepts(x, l) {
			pair := p.pair(x)
			pair.IsGuess, p.isForced[pair] = l.hasOtherIdentity || l.isRenamed || l.mayHaveOtherIdentity, true
		}
	}
}

// isAtForcedAddress accepts another identity only where a key, a block or a whole call has moved. That
// one object has moved into a module says little of another that is called "this" on both sides.
func (p *pairer) isAtForcedAddress(x proposal, l likeness) bool {
	return !l.hasOtherIdentity || len(x.gone.address.Steps()) == len(x.come.address.Steps())
}

// hasLeftItsPosition accepts [0] and ["zoe"] of one block, for the element "zoe", whatever else has changed.
func hasLeftItsPosition(x proposal, _ likeness) bool {
	return strings.Count(keysOf(x.gone.address), `"`) < strings.Count(keysOf(x.come.address), `"`)
}

// isMuchTheSame rejects a certificate that a listener now uses in place of another.
func (p *pairer) isMuchTheSame(_ proposal, l likeness) bool {
	return !l.hasOtherIdentity && l.common >= l.changed
}

func (p *pairer) pair(x proposal) *Pair {
	pair := &Pair{From: x.gone.address, To: x.come.address, Follows: x.follows}
	x.gone.partner, x.gone.pair, x.gone.isFree = x.come, pair, false
	x.come.partner, x.come.pair, x.come.isFree = x.gone, pair, false
	p.pairs = append(p.pairs, x.gone)
	p.learn(x.gone, x.come)
	return pair
}

// judge says what differs in each pair, now that it is known what the objects read.
func (p *pairer) judge() (pairs []*Pair) {
	for _, o := range p.pairs {
		pair := o.pair
		pair.Changed = p.compare(o, o.partner).arguments
		pair.IsGuess = pair.IsGuess || pair.Changed != nil && !p.isForced[pair]
		pair.IsGuess = pair.IsGuess || p.FromState && !pair.IsNamed && pair.Follows == nil && hasUnconfirmed(o.partner)
		pairs = append(pairs, pair)
	}
	for isSpreading := true; isSpreading; {
		isSpreading = false
		for _, o := range p.pairs {
			if guess := p.guessBehind(o); guess != nil && !o.pair.IsGuess {
				o.pair.IsGuess, o.pair.Follows, isSpreading = true, guess, true
			}
		}
	}
	return pairs
}

// guessBehind finds a guess without which an object would not be paired.
func (p *pairer) guessBehind(o *object) *Pair {
	if follows := o.pair.Follows; follows != nil && follows.IsGuess {
		return follows
	}
	for _, f := range o.Facts() {
		for _, address := range f.Reads {
			if read := p.earlier[address]; !o.pair.IsNamed && read != nil && read.pair != nil && read.pair.IsGuess {
				return read.pair
			}
		}
	}
	return nil
}

func (p *pairer) lookAlikes() (groups []LookAlikes) {
	for _, o := range p.gone {
		equal := p.equals[p.signature(o)]
		if o != equal.gone[0] || len(equal.come) == 0 {
			continue
		}
		var group LookAlikes
		for _, gone := range equal.gone {
			if !p.hasLostOwner(gone, equal.come[0]) && slices.ContainsFunc(equal.come, func(come *object) bool { return !p.FromState || !contradicts(gone, come) }) {
				group.From = append(group.From, gone.address)
			}
		}
		for _, come := range equal.come {
			group.To = append(group.To, come.address)
		}
		if group.From != nil {
			groups = append(groups, group)
		}
	}
	return groups
}

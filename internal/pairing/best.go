package pairing

import (
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
)

const (
	// maxCandidates is how many objects may have a fact that is still worth looking them up by.
	maxCandidates = 50
	// clearLead is by how much the best match must outweigh the next.
	clearLead = 0.5
)

// match is an object of the other version that is much alike.
type match struct {
	*object
	score, nextScore float64
}

// pairBest takes two objects that differ if each is clearly the other's best match.
func (p *pairer) pairBest() {
	holders := map[string][]*object{}
	for _, come := range p.come {
		if !p.hasEqual(come) {
			for _, fact := range p.factsOf(come) {
				holders[fact] = append(holders[fact], come)
			}
		}
	}
	best := map[*object]match{}
	for _, gone := range p.gone {
		for _, come := range p.candidates(gone, holders) {
			if score := p.score(gone, come); score > 0 {
				best[gone], best[come] = best[gone].with(come, score), best[come].with(gone, score)
			}
		}
	}
	for _, gone := range p.gone {
		if m := best[gone]; m.isClear() && best[m.object].object == gone && best[m.object].isClear() {
			p.pair(proposal{gone: gone, come: m.object})
		}
	}
}

func (m match) with(o *object, score float64) match {
	if score > m.score {
		return match{o, score, m.score}
	}
	m.nextScore = max(m.nextScore, score)
	return m
}

func (m match) isClear() bool {
	return m.object != nil && (m.nextScore == 0 || m.score-m.nextScore >= clearLead)
}

func (p *pairer) factsOf(o *object) (facts []string) {
	for _, f := range o.Facts() {
		facts = append(facts, o.Type+" "+f.Slot+"="+p.value(o, f))
	}
	slices.Sort(facts)
	return slices.Compact(facts)
}

func (p *pairer) candidates(gone *object, holders map[string][]*object) (candidates []*object) {
	if p.hasEqual(gone) {
		return nil
	}
	seen := map[*object]bool{}
	for _, fact := range p.factsOf(gone) {
		if len(holders[fact]) > maxCandidates {
			continue
		}
		for _, come := range holders[fact] {
			if !seen[come] {
				seen[come], candidates = true, append(candidates, come)
			}
		}
	}
	return candidates
}

// score is above zero for objects whose telling facts outweigh the changed ones.
func (p *pairer) score(gone, come *object) float64 {
	l := p.compare(gone, come)
	if l.isReplaced || l.hasOtherIdentity || l.telling == 0 || differsByHash(gone.address, come.address) {
		return 0
	}
	if gone.address.WithoutKeys() == come.address.WithoutKeys() {
		return l.telling - l.changed
	}
	return l.telling + sharedWords(gone.address, come.address) - l.changed
}

var hash = regexp.MustCompile(`[0-9a-f]{8,}`)

// differsByHash recognises a key that is meant to change with the object's content, and so replace it.
func differsByHash(from, to addrs.Instance) bool {
	hide := func(address addrs.Instance) string {
		return hash.ReplaceAllStringFunc(address.String(), func(found string) string { return strings.Repeat("#", len(found)) })
	}
	return hide(from) == hide(to)
}

// sharedWords is between 0 and 2.
func sharedWords(from, to addrs.Instance) float64 {
	a, b := ownWords(from, to), ownWords(to, from)
	return 4 * float64(len(a)-len(without(a, b))) / float64(max(1, len(a)+len(b)))
}

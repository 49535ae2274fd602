package rekey

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// pairing is a candidate that gives each element its own new key, everywhere.
type pairing struct {
	oldKeys
	candidate      Candidate
	trigger        *Content // what a trigger must follow, if that is not the whole old key
	sites          []*pairedSite
	allStrings     bool // the new keys are strings before any conversion
	stateDisagrees bool // state has another old key for some element than the values give
}

type pairedSite struct {
	site
	pairs []pair
	newOf map[addrs.Key]addrs.Key
	isNew map[addrs.Key]bool
	blind bool // some old key is unknown
}

// pair is the keys of one element. Old is NoKey if only state can tell.
type pair struct {
	moves.Pair
	pattern string
}

// pairKeys evaluates a candidate for each element at each site.
func pairKeys(s subject, old oldKeys, c Candidate) (*pairing, *reason.Reason) {
	p := &pairing{oldKeys: old, candidate: c, allStrings: true}
	for _, at := range old.sites {
		values, failure := s.list(at.Instance, c, c.Key)
		if failure != nil || len(values) != len(at.old) {
			return nil, reason.New(reason.KeyNotPlannable, "it cannot be evaluated for %s", at)
		}
		paired, refusal := pairSite(at, c, values, listPatterns(s, at, c))
		if refusal != nil {
			return nil, refusal
		}
		p.sites = append(p.sites, paired)
		p.allStrings = p.allStrings && !slices.ContainsFunc(values, func(v cty.Value) bool { return v.Type() != cty.String })
	}
	if slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return len(s.pairs) > 0 }) {
		return p, nil
	}
	// There is no element to try the key on, so it must be fit for any.
	p.allStrings = s.StringElements && c.Key == s.element()
	if c.secret {
		return nil, refuseSecretName()
	}
	if call := remoteSourceOf(s); call != nil && !c.chosen {
		return nil, reason.New(reason.KeyNotPlannable, "it may come from %s, and be unknown until apply", call.Address()).
			With("tf-fixkeys cannot read the code of that module")
	}
	// UPGRADE.md tells the users of a published module that a name must be unique. Its type shows that there is one.
	isDeclaredName := s.isPublished && c.IsName && declaredElement(s.collectionNode()).IsObjectType()
	if !isDeclaredName && !c.Unique && !c.chosen && !c.suggested && !c.Shown && !c.Tracks && !p.allStrings {
		return nil, reason.New(reason.KeyNotShownUnique, "there are no variable values to check that it is unique")
	}
	return p, nil
}

// remoteSourceOf finds an unread remote module whose outputs may be in the elements. Positions are
// known at plan time even where the elements are not.
func remoteSourceOf(s subject) *config.Block {
	for n := range (refs.Tracer{}).Dependencies(s.collectionNode()) {
		if call := n.Target(); s.Positional && call != nil && call.IsCall() && call.CalleeDir() == "" && s.view.Callee(call) == nil {
			return call
		}
	}
	return nil
}

// listPatterns gives each element's pattern, or "" where it has none.
func listPatterns(s subject, at site, c Candidate) []string {
	patterns := make([]string, len(at.old))
	if c.Pattern == "" {
		return patterns
	}
	values, _ := s.list(at.Instance, c, c.Pattern)
	for i := 0; i < len(values) && len(values) == len(patterns); i++ {
		key, _ := addrs.ToStringKey(values[i])
		patterns[i] = key.Text()
	}
	return patterns
}

func pairSite(at site, c Candidate, values []cty.Value, patterns []string) (*pairedSite, *reason.Reason) {
	paired := &pairedSite{site: at, newOf: map[addrs.Key]addrs.Key{}, isNew: map[addrs.Key]bool{}}
	for i, old := range at.old {
		key, refusal := c.check(values[i])
		earlier, seen := paired.newOf[old] // a set holds equal elements once
		switch {
		case refusal != nil:
			return nil, refusal
		case seen && earlier != key:
			return nil, reason.New(reason.KeyChangesInstances, "it would split the instance %s into two in %s", old, at)
		case seen:
			continue
		case paired.isNew[key]:
			return nil, reason.New(reason.KeyDuplicate, "two elements would get the key %s in %s", config.Quote(key.Text()), at)
		case old == addrs.NoKey:
			paired.blind = true
		default:
			paired.newOf[old] = key
		}
		paired.pairs, paired.isNew[key] = append(paired.pairs, pair{moves.Pair{Old: old, New: key}, patterns[i]}), true
	}
	return paired, nil
}

// keyAsString is the new key for where nothing converts it, as in index() and contains().
func (p *pairing) keyAsString() string {
	if p.allStrings {
		return p.candidate.Key
	}
	return "tostring(" + p.candidate.Key + ")"
}

func (p *pairing) hasEmptySite() bool {
	return len(p.sites) == 0 || slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return len(s.pairs) == 0 })
}

// keepsOrder reports whether the new keys sort as the old ones do, wherever those are known.
func (p *pairing) keepsOrder() bool {
	for _, s := range p.sites {
		pairs := slices.DeleteFunc(slices.Clone(s.pairs), func(each pair) bool { return each.Old == addrs.NoKey })
		if s.blind && len(s.pairs) > 1 && s.Applied != nil {
			return false
		}
		slices.SortFunc(pairs, func(a, b pair) int { return a.Old.Compare(b.Old) })
		if !slices.IsSortedFunc(pairs, func(a, b pair) int { return a.New.Compare(b.New) }) {
			return false
		}
	}
	return true
}

// rename finds the literal that picks what an old literal picked, in every environment. Where the
// old one picked nothing, the new one must pick nothing, or try(R["0"], null) would change. An
// address, as in an import block, is spared that if it names an instance in some environment.
func (p *pairing) rename(old addrs.Key, isAddress bool) (addrs.Key, bool) {
	renamed, found := old, false
	for _, s := range p.sites {
		if key, ok := s.newOf[old]; ok {
			if found && key != renamed {
				return old, false
			}
			renamed, found = key, true
		}
	}
	for _, s := range p.sites {
		if _, had := s.newOf[old]; !had && (s.blind || s.isNew[renamed]) && (!isAddress || !found) {
			return old, false
		}
	}
	return renamed, len(p.sites) > 0 && !p.partial
}

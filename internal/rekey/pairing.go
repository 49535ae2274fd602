package rekey

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
)

// site is one instance of the module in one environment, or the module by itself.
type site struct {
	deployment *deployment // nil if the keys depend on no input
	root       *eval.Instance
	instance   *eval.Instance
	applied    *eval.Instance // the same, reading apply-time values from state
}

func (s site) String() string {
	if s.deployment == nil {
		return "every environment"
	}
	return strings.TrimSuffix(s.deployment.name+" at "+s.instance.Address.String(), " at ")
}

// hasInputs reports whether more than variable defaults went into the keys.
func (s site) hasInputs() bool { return s.root.Supplied() || s.applied != nil }

// pair is the keys of one element.
type pair struct {
	old, new addrs.Key // old is NoKey if only state can tell
	pattern  string
}

type pairedSite struct {
	site
	pairs   []pair
	newOf   map[addrs.Key]addrs.Key
	isNew   map[addrs.Key]bool
	foreign map[addrs.Key]bool
	blind   bool // some old key is unknown
}

// pairing is a candidate that gives each element its own new key, everywhere.
type pairing struct {
	candidate  Candidate
	sites      []*pairedSite
	allStrings bool // the new keys are strings before any conversion
	index      map[siteKey]*pairedSite
}

const maxKeyLength = 200

func (j *job) each(c Candidate, body string) string {
	if j.Counted != nil {
		return j.Counted.each(body)
	}
	return j.Origins[0].each(c, body)
}

// list evaluates body for each element. Each value has the marks of the list that held it.
func (j *job) list(in *eval.Instance, c Candidate, body string) ([]cty.Value, error) {
	expr, err := parse(j.each(c, "{ it = ("+body+") }"))
	if err != nil {
		return nil, err
	}
	v, err := in.Value(expr)
	if err != nil {
		return nil, err
	}
	if !v.IsKnown() {
		return nil, eval.Why(v)
	}
	v, marks := v.Unmark()
	var values []cty.Value
	for _, element := range v.AsValueSlice() {
		values = append(values, element.GetAttr("it").WithMarks(marks))
	}
	return values, nil
}

// oldKeys are NoKey where unknown, and then why names the first cause.
func (j *job) oldKeys(in *eval.Instance) (keys []addrs.Key, why *eval.Failure, err error) {
	body := "__position"
	if j.Counted == nil {
		body = j.Origins[0].Old
	}
	values, err := j.list(in, Candidate{}, body)
	for i, v := range values {
		key, ok := stringKey(v)
		if j.Counted != nil {
			key, ok = intKey(v)
		}
		if !ok && why == nil {
			if why = eval.Why(values[i]); why == nil {
				why = &eval.Failure{Kind: eval.Invalid, Subject: "an old key", Reason: "is not a string"}
			}
		}
		keys = append(keys, key)
	}
	return keys, why, err
}

func stringKey(v cty.Value) (addrs.Key, bool) {
	v, _ = v.UnmarkDeep()
	text, err := convert.Convert(v, cty.String)
	if err != nil || !text.IsKnown() || text.IsNull() {
		return addrs.NoKey, false
	}
	return addrs.StringKey(text.AsString()), true
}

func intKey(v cty.Value) (addrs.Key, bool) {
	v, _ = v.UnmarkDeep()
	number, err := convert.Convert(v, cty.Number)
	if err != nil || !number.IsKnown() || number.IsNull() || !number.AsBigFloat().IsInt() {
		return addrs.NoKey, false
	}
	i, _ := number.AsBigFloat().Int64()
	return addrs.IntKey(int(i)), true
}

// stepKey reads ["a"], .a or [0] as a key of a block with for_each or count.
func stepKey(step hcl.Traverser, counted bool) (addrs.Key, bool) {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return addrs.StringKey(step.Name), !counted
	case hcl.TraverseIndex:
		if counted {
			return intKey(step.Key)
		}
		return stringKey(step.Key)
	}
	return addrs.NoKey, false
}

func (j *job) pair(c Candidate) (*pairing, error) {
	p := &pairing{candidate: c, allStrings: true}
	for _, s := range j.sites {
		paired, err := j.pairSite(p, s)
		if err != nil {
			return nil, err
		}
		p.sites = append(p.sites, paired)
	}
	if len(j.sites) == 0 || !slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return len(s.pairs) > 0 }) {
		// Only under --no-state: there is no element to try the key on.
		if c.secret {
			return nil, errSecretName
		}
		if p.allStrings = j.StringElements && c.Key == j.element(); !c.Unique && !c.chosen && !c.Shown && !c.Tracks && !p.allStrings {
			return nil, unfit("no values are in sight to show that it is unique")
		}
	}
	return p, nil
}

func (j *job) pairSite(p *pairing, s oldSite) (*pairedSite, error) {
	c := p.candidate
	values, err := j.list(s.instance, c, c.Key)
	if err != nil || len(values) != len(s.old) {
		return nil, unfit(fmt.Sprintf("it cannot be evaluated for %s", s.site))
	}
	var patterns []cty.Value
	if c.Pattern != "" && len(j.deployments) > 0 {
		patterns, _ = j.list(s.instance, c, c.Pattern)
	}
	paired := &pairedSite{site: s.site, foreign: s.foreign, newOf: map[addrs.Key]addrs.Key{}, isNew: map[addrs.Key]bool{}}
	for i, v := range values {
		key, err := c.check(v)
		if err != nil {
			return nil, err
		}
		p.allStrings = p.allStrings && v.Type() == cty.String
		old := s.old[i]
		if earlier, seen := paired.newOf[old]; seen && earlier != key {
			return nil, unfit(fmt.Sprintf("it splits the instance %s in two in %s", old, s.site))
		} else if seen {
			continue
		}
		if paired.isNew[key] {
			return nil, unfit(fmt.Sprintf("it gives %s twice in %s", strings.Trim(key.String(), "[]"), s.site))
		}
		each := pair{old: old, new: key}
		if len(patterns) == len(values) {
			if pattern, ok := stringKey(patterns[i]); ok {
				each.pattern = pattern.Value().AsString()
			}
		}
		if paired.blind = paired.blind || old == addrs.NoKey; old != addrs.NoKey {
			paired.newOf[old] = key
		}
		paired.pairs, paired.isNew[key] = append(paired.pairs, each), true
	}
	return paired, nil
}

func (p *pairing) hasEmptySite() bool {
	return len(p.sites) == 0 || slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return len(s.pairs) == 0 })
}

// keepsOrder reports whether the new keys sort as the old ones do, wherever those are known.
func (p *pairing) keepsOrder() bool {
	for _, s := range p.sites {
		pairs := slices.DeleteFunc(slices.Clone(s.pairs), func(each pair) bool { return each.old == addrs.NoKey })
		if s.blind && len(s.pairs) > 1 && s.applied != nil {
			return false
		}
		slices.SortFunc(pairs, func(a, b pair) int { return a.old.Compare(b.old) })
		if !slices.IsSortedFunc(pairs, func(a, b pair) int { return a.new.Compare(b.new) }) {
			return false
		}
	}
	return true
}

// rename finds the literal that picks what an old literal picked, in every environment. An address
// need only be right where it names an instance.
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
	return renamed, len(p.sites) > 0
}

func needsState(f *eval.Failure) bool {
	return f != nil && f.Kind != eval.ApplyTime && strings.HasPrefix(f.Subject, "data.")
}

func asFailure(err error) *eval.Failure {
	failure, _ := errors.AsType[*eval.Failure](err)
	return failure
}

package rekey

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
)

func (j *job) element() string {
	if j.Counted != nil {
		return j.Counted.Element
	}
	return j.Origins[0].ValVar
}

func (j *job) collection() string {
	if j.Counted != nil {
		return j.Counted.List.Text()
	}
	return j.Origins[0].Coll
}

func (j *job) variables() string {
	if j.Counted == nil && j.Origins[0].KeyVar != "" {
		return j.Origins[0].KeyVar + " and " + j.element()
	}
	return j.element()
}

func (j *job) candidates() []Candidate {
	if key := j.chosenKey(); key != "" {
		return []Candidate{{Key: key, chosen: true}}
	}
	all := slices.DeleteFunc(slices.Clone(j.Candidates), func(c Candidate) bool { return c.Last })
	names, primitive := j.attributes()
	if primitive || j.StringElements {
		c := j.ByIdentity(j.element())
		c.secret = NamesSecret(j.element()) || holdsSecrets(j.collection())
		all = append(all, c)
	}
	for _, name := range names {
		if hclsyntax.ValidIdentifier(name) {
			c := j.ByIdentity(j.element() + "." + name)
			c.isName = identityRank(name) < 6
			all = append(all, c)
		}
	}
	return append(all, slices.DeleteFunc(slices.Clone(j.Candidates), func(c Candidate) bool { return !c.Last })...)
}

// chosenKey is the user's --key for any block of the family. With count there is no loop
// variable, so the element may be written as in the block, or as each.value.
func (j *job) chosenKey() string {
	blocks := []*config.Block{j.Block}
	if j.Counted != nil {
		blocks = append(blocks, j.Counted.Blocks...)
	} else {
		for _, m := range followKeys(j.Origins, true, nil).members {
			blocks = append(blocks, m.block)
		}
	}
	for _, b := range blocks {
		key := j.Key(b)
		if key != "" && j.Counted != nil {
			return strings.NewReplacer(j.Counted.List.Text()+"[count.index]", j.element(), "each.value", j.element()).Replace(key)
		}
		if key != "" {
			return key
		}
	}
	return ""
}

// check turns a value into a new key, unless it is unfit to be one.
func (c Candidate) check(v cty.Value) (addrs.Key, error) {
	_, marks := v.UnmarkDeep()
	_, sensitive := marks[funcs.Sensitive]
	_, disclosed := marks[funcs.Disclosed]
	if (sensitive || disclosed) && !c.Shown {
		return addrs.NoKey, errSensitive
	}
	if c.secret {
		return addrs.NoKey, errSecretName
	}
	if why := eval.Why(v); why != nil && needsState(why) {
		return addrs.NoKey, unfit("it cannot be worked out without the state (--state): " + why.Error())
	} else if why != nil {
		return addrs.NoKey, unfit("it cannot be worked out: " + why.Error())
	}
	key, ok := stringKey(v)
	if !ok {
		return key, unfit("it is not a string or a number for every element")
	}
	text := key.Value().AsString()
	if !c.chosen && !c.Shown && credentials.MatchString(text) {
		return addrs.NoKey, unfit("it seems to hold a password, and a key shows in every plan")
	}
	if !c.chosen && !c.Shown && !c.Unique && (text == "" || len(text) > maxKeyLength || strings.ContainsAny(text, "\n\r")) {
		return key, unfit("it is empty, long or on several lines, so it is content rather than a name")
	}
	return key, nil
}

const (
	errSensitive  unfit = "it is sensitive, and a key shows in every plan"
	errSecretName unfit = "it is named like a secret, and a key shows in every plan"
)

// attributes lists the names under which every element has a string, likeliest identity first.
func (j *job) attributes() (names []string, primitive bool) {
	seen, total := map[string]int{}, 0
	for _, s := range j.sites {
		elements, _ := j.list(s.instance, Candidate{}, j.element())
		for _, v := range elements {
			// What only a data source tells is tried as it is, so that the refusal asks for the state.
			primitive = primitive || !v.IsKnown() && needsState(eval.Why(v))
			v, _ = v.Unmark()
			total++
			primitive = primitive || v.Type().IsPrimitiveType()
			if !v.IsKnown() || v.IsNull() || !v.Type().IsObjectType() && !v.Type().IsMapType() {
				continue
			}
			for name, attr := range v.AsValueMap() {
				if attr.Type() == cty.String || attr.Type() == cty.Number {
					seen[name] += map[bool]int{true: 2, false: 1}[attr.Type() == cty.String]
				}
			}
		}
	}
	if len(seen) == 0 && !primitive {
		return []string{"name", "key"}, false // instances of a resource, whose attributes cannot be listed
	}
	for name := range seen {
		if !NamesSecret(name) {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		if aText, bText := seen[a] == 2*total || identityRank(a) < 3, seen[b] == 2*total || identityRank(b) < 3; aText != bText {
			return map[bool]int{true: -1, false: 1}[aText]
		}
		return byIdentity(a, b)
	})
	return names, primitive
}

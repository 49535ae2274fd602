package rekey

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/secrets"
)

const maxKeyLength = 200

// Candidate is a possible new key, in terms of the loop's variables.
type Candidate struct {
	Key    string
	KeyVar string // a key variable that the loop must gain
	Coll   string // what the loop must iterate instead, to have that variable

	Unique bool // for every input
	Tracks bool // it changes exactly when the old key did
	Shown  bool // the old key shows the same text
	IsName bool // it is the element itself, or an attribute such as name or id
	Last   bool // it is content, and is tried after the elements' attributes

	// Pattern is the old key with a NUL for each part that Key leaves out.
	Pattern string

	chosen    bool // by the user
	secret    bool // it is named like a secret
	disclosed bool // the old key was made under nonsensitive()
}

// candidates lists the keys to try, the best first.
func candidates(s subject, old oldKeys, opts Options) []Candidate {
	if key := chosenKey(s, opts); key != "" {
		return []Candidate{{Key: key, chosen: true}}
	}
	var elements []cty.Value
	for _, site := range old.sites {
		values, _ := s.list(site.Instance, Candidate{}, s.element())
		elements = append(elements, values...)
	}
	all := slices.DeleteFunc(slices.Clone(s.Candidates), func(c Candidate) bool { return c.Last })
	// An element that comes from a data source may be a string. Trying it gives a refusal that asks for --state.
	bare := slices.ContainsFunc(elements, func(v cty.Value) bool {
		return v.Type().IsPrimitiveType() || !v.IsKnown() && eval.Why(v).NeedsState
	})
	if bare || s.StringElements {
		c := s.ByIdentity(s.element())
		c.IsName, c.secret = true, secrets.InName(s.element()) || secrets.EndsName(s.collection())
		all = append(all, c)
	}
	names := attributes(elements)
	if len(names) == 0 && !bare {
		names = []string{"name", "key"} // the attributes of a resource's instances cannot be listed
	}
	for _, name := range names {
		if hclsyntax.ValidIdentifier(name) && !secrets.InName(name) {
			c := s.ByIdentity(s.element() + "." + name)
			c.IsName = identityRank(name) < otherRank
			all = append(all, c)
		}
	}
	all = append(all, slices.DeleteFunc(slices.Clone(s.Candidates), func(c Candidate) bool { return !c.Last })...)
	// In nonsensitive(md5(text)), only a provider's schema may say that text is sensitive.
	for i := range all {
		all[i].disclosed = s.Counted == nil && strings.Contains(s.Origins[0].Old, "nonsensitive(")
	}
	return slices.DeleteFunc(all, func(c Candidate) bool { return c.Key == "" })
}

// chosenKey is the user's --key for any block that has the keys. With count there is no loop
// variable, so the element may be written as in the block, or as each.value.
func chosenKey(s subject, opts Options) string {
	key := opts.Key(s.Block)
	for _, m := range s.members {
		key = cmp.Or(key, opts.Key(m.block))
	}
	if s.Counted == nil {
		return key
	}
	return strings.NewReplacer(s.collection()+"[count.index]", s.element(), "each.value", s.element()).Replace(key)
}

// attributes lists the names under which some element has a string or a number, the likeliest identity first.
func attributes(elements []cty.Value) []string {
	texts := map[string]int{}       // how many elements have a string there
	needsInput := map[string]bool{} // with an entry for every name
	for _, element := range elements {
		element, _ = element.Unmark()
		if !element.IsKnown() || element.IsNull() || !element.Type().IsObjectType() && !element.Type().IsMapType() {
			continue
		}
		for name, v := range element.AsValueMap() {
			lacking := !v.IsKnown() && lacksValues(eval.Why(v))
			isText := v.Type() == cty.String || v.Type() == cty.DynamicPseudoType && lacking
			if isText {
				texts[name]++
			}
			if isText || v.Type() == cty.Number {
				needsInput[name] = needsInput[name] || lacking
			}
		}
	}
	// First come the names of identities and the strings that every element has, and last whatever
	// else lacks a value.
	tier := func(name string) int {
		switch rank := identityRank(name); {
		case rank >= otherRank && needsInput[name]:
			return 2
		case rank < len(identityNames) || texts[name] == len(elements):
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Keys(needsInput), func(a, b string) int {
		return cmp.Or(cmp.Compare(tier(a), tier(b)), cmp.Compare(identityRank(a), identityRank(b)), cmp.Compare(a, b))
	})
}

var identityNames = []string{"name", "key", "id"}

// otherRank follows the ranks of name, key, id, *_name, *_key and *_id.
const otherRank = 6

// identityRank orders attribute names by how likely they are to identify an element.
func identityRank(name string) int {
	for i, identity := range identityNames {
		if name == identity {
			return i
		}
		if strings.HasSuffix(name, "_"+identity) {
			return len(identityNames) + i
		}
	}
	if name == "description" || name == "comment" || name == "value" {
		return otherRank + 1
	}
	return otherRank
}

// lacksValues reports whether the engine could evaluate what we could not.
func lacksValues(why *eval.Failure) bool {
	return why != nil && (why.Kind == eval.OutOfSight || why.Kind == eval.Unset)
}

// check turns one element's value into its new key, unless that is unfit to be one.
func (c Candidate) check(v cty.Value) (addrs.Key, *reason.Reason) {
	why := eval.Why(v)
	key, isText := addrs.ToStringKey(v)
	isNew := !c.chosen && !c.Shown // neither the user nor the old key has shown this text
	switch {
	case v.HasMarkDeep(funcs.Sensitive) && !c.Shown || (v.HasMarkDeep(funcs.Disclosed) || c.disclosed) && isNew:
		return addrs.NoKey, reason.New(reason.KeySensitive, "it is sensitive, and a key shows in every plan")
	case c.secret:
		return addrs.NoKey, refuseSecretName()
	case isNew && funcs.WhyPrivate(v) != "":
		return addrs.NoKey, reason.New(reason.KeyLooksSecret, "it may be a secret, since %s, and a key shows in every plan", funcs.WhyPrivate(v))
	case why != nil && why.NeedsState:
		return addrs.NoKey, reason.New(reason.KeyNeedsValues, "it cannot be worked out without the state (--state): %v", why)
	case lacksValues(why):
		return addrs.NoKey, reason.New(reason.KeyNeedsValues, "it cannot be worked out: %v", why)
	case why != nil:
		return addrs.NoKey, reason.New(reason.KeyNotPlannable, "it cannot be worked out: %v", why)
	case !isText:
		return addrs.NoKey, reason.New(reason.KeyNotText, "it is not a string or a number for every element")
	case isNew && secrets.InText(key.Text()):
		return addrs.NoKey, reason.New(reason.KeyLooksSecret, "it seems to hold a password, and a key shows in every plan")
	case isNew && !c.Unique && isContent(key.Text()):
		return addrs.NoKey, reason.New(reason.KeyIsContent, "it is empty, long or on several lines, so it is content rather than a name")
	}
	return key, nil
}

func isContent(text string) bool {
	return text == "" || len(text) > maxKeyLength || strings.ContainsAny(text, "\n\r")
}

func refuseSecretName() *reason.Reason {
	return reason.New(reason.KeyLooksSecret, "it is named like a secret, and a key shows in every plan")
}

// rejection names the candidate in a refusal, and leaves its next step free for the advice on --key.
func (c Candidate) rejection(why *reason.Reason) *reason.Reason {
	named := *why
	named.Summary = "`" + c.Key + "` cannot be the key: " + why.Summary
	if why.Next != "" {
		return named.With("%s", why.Next)
	}
	return &named
}

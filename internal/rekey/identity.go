package rekey

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// finder works out what tells the elements apart. Being unique in today's values is no evidence:
// protocol is unique in [{ protocol = "tcp" }, { protocol = "udp" }] until a second TCP rule comes.
type finder struct {
	subject
	sites []site
	uses  []*config.Node
	moves bool // the old keys will stand in moved blocks
}

// identities is the ways to tell apart the turns of one loop.
type identities struct {
	evident []string
	places  []string            // each may stand in for an evident one that differs between the environments
	guess   []string            // the short attributes, to be taken together
	others  []string            // for the user to choose from
	merged  bool                // the loop is around the origin, where merge() drops a key that comes twice, with no error
	scoped  map[string][]string // an evident name, with the attributes that it is unique within
	secret  string              // the one among them whose name suggests a secret
}

// whole is all that a key needs for one of the evident identities.
func (ids identities) whole(expr string) []string {
	if exprs, ok := ids.scoped[expr]; ok {
		return exprs
	}
	return []string{expr}
}

func (f finder) identitiesOf(l level) (ids identities) {
	if l.key != "" && f.isMapKey(l.key) {
		ids.evident = append(ids.evident, l.key)
	}
	ids.evident = append(ids.evident, l.names...)
	if f.isBare(l) {
		if f.isSecretElement(l) {
			ids.secret = l.value
		}
		ids.evident = append(ids.evident, f.namesByPosition(l)...)
		if f.whyNoName(l) == "" {
			ids.evident = append(ids.evident, l.value)
		} else {
			ids.others = append(ids.others, l.value)
		}
	}
	attributes, complete := f.attributes(l)
	for _, a := range attributes {
		switch {
		case a.expr == "":
		case a.optional || a.meaning == prose:
			ids.others = append(ids.others, a.expr)
		case a.meaning == ownName || a.meaning <= placeName && standsAlone(a, attributes):
			ids.evident = append(ids.evident, a.expr)
		case a.meaning == placeName:
			ids.places = append(ids.places, a.expr)
		default:
			ids.others = append(ids.others, a.expr)
		}
	}
	ids.evident = slices.DeleteFunc(ids.evident, func(expr string) bool { return slices.Contains(f.Tainted, expr) })
	ids.scoped = f.scopedNames(l, attributes)
	ids.guess = shortAttributes(attributes, complete || l.value == "")
	return ids
}

// standsAlone reports whether the other attributes only describe what a names. So cidr does beside
// a zone and a size, but not beside a port: one network may get a second rule.
func standsAlone(a attribute, all []attribute) bool {
	return !slices.ContainsFunc(all, func(other attribute) bool {
		describes := other.meaning == setting || other.meaning == placeName || !other.short && other.meaning != qualifier
		if a.isNoun && other.number && other.meaning == otherText && !endsIn(other.name, numberWords) {
			describes = true // any amount beside queue, in a list of queues
		}
		if a.meaning == placeName {
			describes = other.meaning == prose
		}
		return other.name != a.name && !describes
	})
}

// shortAttributes is the best guess. There is none in one optional attribute, or in settings alone:
// two disks may well have the same size and type. Nor is there in a permission alone, if it is that of
// a team whose ID cannot be in the key, or in a network alone beside a list of ports.
func shortAttributes(all []attribute, complete bool) (exprs []string) {
	short := slices.DeleteFunc(slices.Clone(all), func(a attribute) bool { return !a.short || a.expr == "" })
	if len(short) == 1 && short[0].optional || !slices.ContainsFunc(short, func(a attribute) bool { return !isSetting(a.name) }) {
		return nil
	}
	lacksSubject := !complete || slices.ContainsFunc(all, func(a attribute) bool { return !a.short && a.meaning < qualifier })
	if len(short) == 1 && short[0].meaning == qualifier && lacksSubject {
		return nil
	}
	lacksQualifier := slices.ContainsFunc(all, func(a attribute) bool { return !a.short && a.meaning == qualifier })
	if len(short) == 1 && lacksQualifier {
		return nil
	}
	for _, a := range short {
		exprs = append(exprs, a.expr)
	}
	return exprs
}

// values evaluates an expression for every element of every deployment.
func (f finder) values(expr string) (all []cty.Value) {
	for i := 0; expr != "" && i < len(f.sites); i++ {
		values, _ := f.list(f.sites[i].Instance, Candidate{}, expr)
		all = append(all, values...)
	}
	return all
}

// isMapKey tells the first variable of a loop over a map from a position.
func (f finder) isMapKey(key string) bool {
	values := f.values(key)
	if len(values) == 0 {
		return slices.Contains(f.Rest, key) // a position would not be in the rest
	}
	return !slices.ContainsFunc(values, func(v cty.Value) bool { return v.Type() == cty.Number })
}

// isBare reports whether the values are strings or numbers. One that comes from a data source may
// be, and trying it gives a refusal that asks for --state.
func (f finder) isBare(l level) bool {
	return l.value == f.element() && f.StringElements || slices.Contains(f.Rest, l.value) ||
		slices.ContainsFunc(f.values(l.value), func(v cty.Value) bool { return isPrimitive(v) || !v.IsKnown() && eval.Why(v).NeedsState })
}

// nouns is what the code calls one element: "log_bucket" and "bucket" for var.log_buckets.
func (f finder) nouns(l level) []string {
	list := singular(lastName(l.collection))
	return []string{list, list[strings.LastIndex(list, "_")+1:], singular(l.noun)}
}

// lastName is sizes for var.disks.sizes, and for sort(var.disks.sizes).
func lastName(collection *config.Node) string {
	for n := range collection.All() {
		if ref := n.Ref(); ref.Kind != config.NoRef && len(ref.Rest) > 0 {
			return addrs.StepName(ref.Rest[len(ref.Rest)-1])
		} else if ref.Kind != config.NoRef {
			return ref.Name
		}
	}
	return ""
}

var smallNumber = regexp.MustCompile(`^(0|[1-9]\d{0,5})$`)

// looksLikePosition reports whether some value is a number, or digits such as "10".
func (f finder) looksLikePosition(expr string) bool {
	return slices.ContainsFunc(f.values(expr), func(v cty.Value) bool {
		key, _ := addrs.ToStringKey(v)
		return v.Type() == cty.Number || smallNumber.MatchString(key.Text())
	})
}

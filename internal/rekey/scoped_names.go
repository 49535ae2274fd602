package rekey

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// scopedNames finds the names that are well known to be unique only together with another attribute:
// a namespace, the type of a DNS record, or the team in a list of memberships.
func (f finder) scopedNames(l level, attributes []attribute) map[string][]string {
	isLink := endsIn(singular(lastName(l.collection)), linkWords)
	scoped := map[string][]string{}
	for _, name := range attributes {
		if name.meaning != ownName || slices.Contains(globalNameWords, name.name) {
			continue
		}
		// A link may have a name of its own, but a login is that of one of its ends.
		namesOneEnd := isLink && slices.Contains([]string{"login", "username", "user_name"}, name.name)
		exprs := []string{name.expr}
		for _, a := range attributes {
			switch {
			case a.expr == "" || !a.short || a.isNoun:
			case a.name == "type" && f.holdsRecordTypes(a):
				exprs = append(exprs, a.expr)
			case (slices.Contains(scopeWords, a.name) || namesOneEnd && a.meaning == otherText && !a.optional) && f.isKnown(a):
				exprs = slices.Insert(exprs, slices.Index(exprs, name.expr), a.expr)
			}
		}
		scoped[name.expr] = exprs
	}
	return scoped
}

func (f finder) holdsRecordTypes(a attribute) bool {
	types := texts(f.values(a.expr))
	return len(types) > 0 && !slices.ContainsFunc(types, func(text string) bool { return !slices.Contains(recordTypes, text) })
}

// isKnown is false for namespace = var.namespace with no value, which is not worth a refusal.
func (f finder) isKnown(a attribute) bool {
	return !slices.ContainsFunc(f.values(a.expr), func(v cty.Value) bool { return !v.IsKnown() })
}

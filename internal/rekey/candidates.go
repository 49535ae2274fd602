package rekey

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/secrets"
)

// Candidate is a possible new key, in terms of the loop's variables.
type Candidate struct {
	Key    string
	KeyVar string // a key variable that the loop must gain
	Coll   string // what the loop must iterate instead, to have that variable

	Unique  bool // for every input
	Tracks  bool // it changes exactly when the old key did
	Shown   bool // the old key shows the same text
	IsName  bool // it is the element itself, or an attribute such as name or id
	Last    bool // it may be content, so it is tried after the names, and must be short text
	Partial bool // it is the rest of the old key, which is evident only if it holds an identity

	// Pattern is the old key with a NUL for each part that Key leaves out.
	Pattern string

	evidence      evidence
	chosen        bool // by the user
	suggested     bool // the user could choose it, so no values need to show that it is unique
	secret        bool // it is named like a secret
	mayRepeat     bool // it is a bare element that may well come twice, which toset() would hide
	spellsOutHash bool // it has all that was hashed
	disclosed     bool // the old key was made under nonsensitive()
}

// evidence is how sure it is that a key will still tell the elements apart after the next edit.
type evidence int

const (
	evident evidence = iota
	standIn          // a zone, taken only because a name differs between the environments
	guessed          // the fix is unsafe
	byLuck           // only the user may choose it
)

// Identity is one part of a new key.
type Identity struct {
	Label string // text in front of it
	Expr  string
}

// candidates lists the keys to try, the best first.
func (f finder) candidates() []Candidate {
	outer := f.outerLoops()
	var own, found []Candidate
	var all [][]identities
	for _, levels := range f.elementLevels() {
		loops := slices.Clone(outer)
		for _, l := range levels {
			loops = append(loops, f.identitiesOf(l))
		}
		all, found = append(all, loops), append(found, f.combine(loops)...)
	}
	var last []Candidate
	for _, c := range f.Candidates {
		if c.Partial && !slices.ContainsFunc(all, f.restIdentifies) {
			c.evidence = byLuck
		}
		c.secret = f.showsSecret(c.Key)
		if c.Last {
			last = append(last, c)
		} else {
			own = append(own, c)
		}
	}
	return f.inOrder(slices.Concat(own, f.byMapKey(outer), found, last, f.byHashed()))
}

func (f finder) inOrder(all []Candidate) (list []Candidate) {
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(a.evidence, b.evidence) })
	for _, c := range all {
		// In nonsensitive(md5(text)), only a provider's schema may say that text is sensitive.
		c.disclosed = f.Counted == nil && strings.Contains(f.Origins[0].Old, "nonsensitive(")
		if i := slices.IndexFunc(f.Candidates, func(own Candidate) bool { return own.Key == c.Key }); i >= 0 {
			c.Shown, c.Tracks, c.Pattern = f.Candidates[i].Shown, f.Candidates[i].Tracks, f.Candidates[i].Pattern
		}
		c.mayRepeat = c.Key == f.element() && f.placesMachines()
		isRepeat := slices.ContainsFunc(list, func(earlier Candidate) bool { return earlier.Key == c.Key && earlier.evidence != standIn })
		if c.Key != "" && !isRepeat {
			list = append(list, c)
		}
	}
	return list
}

// elementLevels lists the ways to see the origin's own loop. An element that one earlier loop
// builds has its own attributes, and what it holds of that loop's value.
func (f finder) elementLevels() [][]level {
	key := ""
	if f.Counted == nil {
		key = f.Origins[0].KeyVar
	}
	levels := levelsOf(f.collectionNode(), key, f.element(), 0)
	if built := builtLevels(f.collectionNode(), f.element(), 0); len(built) == 1 && len(levels) == 1 {
		return [][]level{levels, built}
	}
	if len(levels) > 1 && key != "" && f.isMapKey(key) {
		return [][]level{{{collection: f.collectionNode(), key: key}}, levels}
	}
	return [][]level{levels}
}

func (f finder) outerLoops() (loops []identities) {
	for _, l := range f.outerLevels() {
		loops = append(loops, f.outerIdentities(l))
	}
	return loops
}

// outerIdentities also trusts what the old key has of a loop: in "${app.code}-${i}" nothing but
// app.code kept two apps apart.
func (f finder) outerIdentities(l level) identities {
	ids := f.identitiesOf(l)
	ids.merged = true
	for _, expr := range f.Rest {
		if _, reads := stepsAfter(expr, l.value); reads && l.value != "" && (f.Positional || len(ids.evident) == 0) {
			ids.evident = append(ids.evident, expr)
		}
	}
	return ids
}

// restIdentifies reports whether the rest of the old key holds an identity of every loop.
func (f finder) restIdentifies(loops []identities) bool {
	for _, ids := range loops {
		isWholeInRest := func(expr string) bool { return !slices.ContainsFunc(ids.whole(expr), f.isNotInRest) }
		if !slices.ContainsFunc(ids.evident, isWholeInRest) {
			return false
		}
	}
	return true
}

func (f finder) isNotInRest(expr string) bool { return !f.isInRest(expr) }

func (f finder) isInRest(expr string) bool { return slices.Contains(f.Rest, expr) }

// best takes an identity from each loop, if possible one that the key has already.
func (f finder) best(loops []identities) (exprs []string, sure evidence) {
	for _, ids := range loops {
		switch {
		case len(ids.evident) > 0 && ids.evident[0] != ids.secret:
			exprs = append(exprs, ids.whole(ids.evident[max(0, slices.IndexFunc(ids.evident, f.isInRest))])...)
		case len(ids.guess) == 0 && ids.merged:
			sure = byLuck
		default:
			exprs, sure = append(exprs, ids.guess...), max(sure, guessed)
		}
	}
	return exprs, sure
}

// combine joins each way to identify the innermost loop with the best way for the others.
func (f finder) combine(loops []identities) (found []Candidate) {
	inner := loops[len(loops)-1]
	outer, sure := f.best(loops[:len(loops)-1])
	add := func(e evidence, exprs ...string) {
		c := f.byIdentities(slices.Concat(outer, exprs))
		c.evidence = max(e, sure)
		if e == evident && identifiesAll(loops, exprs[0]) {
			c = f.byIdentities(exprs)
		}
		c.IsName, c.secret = e == evident, exprs[0] == inner.secret
		found = append(found, c)
	}
	for _, expr := range inner.evident {
		add(evident, inner.whole(expr)...)
		if len(inner.whole(expr)) > 1 {
			add(standIn, expr) // a namespace may differ between the environments
		}
	}
	for _, expr := range inner.places {
		add(standIn, expr)
	}
	if len(inner.guess) > 0 {
		add(guessed, inner.guess...)
	}
	for _, expr := range slices.Concat(inner.places, inner.others) {
		add(byLuck, expr)
	}
	return found
}

// identifiesAll recognises x.key, if an earlier loop has set key = "${app}.${rule.name}".
func identifiesAll(loops []identities, expr string) bool {
	return !slices.ContainsFunc(loops, func(ids identities) bool { return !slices.Contains(ids.evident, expr) })
}

// byMapKey offers the key of the map that the loop is over.
func (f finder) byMapKey(outer []identities) []Candidate {
	c := f.MapKey
	if c.Key != "" && !c.Unique {
		exprs, sure := f.best(outer)
		c.Key, c.evidence = f.byIdentities(append(exprs, c.Key)).Key, sure
	}
	return []Candidate{c}
}

// byHashed spells out md5(jsonencode(rule)), if all of the rule is short text. Whatever edit
// changes that key changed the old one too.
func (f finder) byHashed() []Candidate {
	var exprs []string
	for _, hashed := range f.Hashed {
		l := level{collection: f.collectionNode(), value: hashed}
		if values := f.values(hashed); slices.ContainsFunc(values, isPrimitive) {
			if slices.ContainsFunc(values, isUnfitForKey) || secrets.EndsName(f.collection()) || f.showsSecret(hashed) || secrets.InName(hashed) {
				return nil
			}
			exprs = append(exprs, hashed)
			continue
		}
		attributes, complete := f.attributes(l)
		if !complete || slices.ContainsFunc(attributes, func(a attribute) bool { return a.optional || !a.short }) {
			return nil
		}
		for _, a := range attributes {
			exprs = append(exprs, a.expr)
		}
	}
	if len(exprs) == 0 {
		return nil
	}
	c := f.byIdentities(exprs)
	c.spellsOutHash = true
	return []Candidate{c}
}

var lastWord = regexp.MustCompile(`(\w+)\W*$`)

// byIdentities writes the key. A number in a position's place gets a label, as in "id-${vlan.id}":
// the move from "1" stays in force, and would stop a later element with the id 1.
func (f finder) byIdentities(exprs []string) Candidate {
	var parts []Identity
	for _, expr := range exprs {
		if part := (Identity{Expr: expr}); !f.isInRest(expr) && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	if len(parts) == 1 && f.Positional && f.Counted == nil && f.moves && f.looksLikePosition(parts[0].Expr) {
		parts[0].Label = "id-"
		if word := lastWord.FindStringSubmatch(parts[0].Expr); word != nil && len(word[1]) > 1 && !strings.HasSuffix(parts[0].Expr, ")") {
			parts[0].Label = word[1] + "-"
		}
	}
	if f.KeyWith == nil {
		return Candidate{Key: joinIdentities(parts)}
	}
	return Candidate{Key: f.withClearSeparators(f.KeyWith(parts))}
}

// joinIdentities writes "${r.protocol}-${r.port}".
func joinIdentities(parts []Identity) string {
	if len(parts) == 1 && parts[0].Label == "" {
		return parts[0].Expr
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Label + "${" + part.Expr + "}"
	}
	return `"` + strings.Join(texts, "-") + `"`
}

package rekey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// maxSuggestions keeps a list of candidates readable.
const maxSuggestions = 5

// chooser tries the candidates for one re-key.
type chooser struct {
	finder
	old  oldKeys
	opts Options
}

// chooseKey makes the re-key with the user's key, or else with the first candidate that works.
func chooseKey(s subject, old oldKeys, opts Options) edit.Fix {
	ch := chooser{finder{s, old.sites, s.elementUses(), !opts.NoState}, old, opts}
	all := ch.candidates()
	tried := all
	given := givenKey(s, opts)
	if given != "" {
		tried = []Candidate{chosenCandidate(inLoopTerms(given, s, old), all)}
	}
	var fix edit.Fix
	anotherMayDo := true
	if refusal := checkKeyIsNew(given, s); refusal != nil {
		fix = edit.Refuse(refusal)
	} else {
		fix, anotherMayDo = ch.firstThatWorks(tried)
	}
	isRefused := fix.Class == edit.None
	if isRefused && !anotherMayDo {
		return fix
	}
	if isRefused && given == "" && s.Counted == nil && s.Origins[0].IsTable { // its variables are written nowhere
		return edit.Refuse(fix.Reason.Then("%s", cmp.Or(fix.Reason.Next, editAndAskForMoves)))
	}
	fix.Key = &edit.KeyChoice{Path: s.Block.File.Path, Address: s.Block.Address(), Variables: s.variables()}
	if isRefused || opts.ListKeys {
		fix.Key.Candidates = ch.suggestions(all)
	}
	if isRefused {
		fix.Reason = *withKeyAdvice(fix.Reason, fix.Key)
	}
	return fix
}

// chosenCandidate keeps what is known of a key that is among the candidates, such as the variable
// that the loop must gain for it.
func chosenCandidate(key string, all []Candidate) Candidate {
	c := Candidate{Key: key, chosen: true}
	if i := slices.IndexFunc(all, func(known Candidate) bool { return known.Key == key }); i >= 0 {
		c.KeyVar, c.Coll, c.Pattern, c.Tracks = all[i].KeyVar, all[i].Coll, all[i].Pattern, all[i].Tracks
	}
	return c
}

// firstThatWorks reports the refusal of the best candidate if none does. If a name such as
// "${var.prefix}-web" lacks only the value of an input, then only another name may take its place.
func (ch chooser) firstThatWorks(candidates []Candidate) (fix edit.Fix, anotherMayDo bool) {
	var rejected, undecided, conflict, grouped *reason.Reason
	for _, c := range candidates {
		if c.evidence == byLuck || c.evidence == standIn && conflict == nil || undecided != nil && !c.IsName {
			continue
		}
		if ch.Counted == nil && ch.Origins[0].IsGrouped && !c.Tracks && !c.chosen && !c.spellsOutHash {
			grouped = reason.New(reason.KeysGrouped, "the loop groups its elements by this key, with `...`").
				With("with another key, two groups could silently become one")
			continue
		}
		if ch.isPublished && c.evidence == guessed {
			rejected = cmp.Or(rejected, refuseGuess())
			continue
		}
		needsInput := ch.old.lackValuesFor(ch.subject, c)
		fix, refusal := attempt(ch.subject, ch.old, c, needsInput, ch.opts)
		switch {
		case refusal == nil:
			return fix, false
		case refusal.Code == reason.EnvironmentsConflict:
			conflict = cmp.Or(conflict, refusal)
		case needsInput && c.IsName:
			undecided = cmp.Or(undecided, c.rejection(refusal))
		case needsInput || refusal.Code.RejectsKey():
			rejected = cmp.Or(rejected, c.rejection(refusal))
		default:
			return edit.Refuse(refusal), false
		}
	}
	if refusal := cmp.Or(conflict, undecided, rejected, grouped); refusal != nil {
		return edit.Refuse(refusal), true
	}
	return edit.Refuse(ch.noIdentity(candidates)), true
}

func (ch chooser) noIdentity(candidates []Candidate) *reason.Reason {
	own := level{collection: ch.collectionNode(), noun: ch.element(), value: ch.element()}
	if what := ch.whyNoName(own); what != "" && ch.isBare(own) {
		return reason.New(reason.NoIdentity, "the elements are %s, not names", what).
			With("with them as keys, editing one would replace its object, and no two could be equal").
			With("a map with a name for each element would avoid that")
	}
	if _, sure := ch.best(ch.outerLoops()); sure == byLuck {
		return reason.New(reason.NoIdentity, "the elements of the outer loop have no name to put in the key").
			With("if two of them ever gave the same key, merge() would silently drop one")
	}
	if len(candidates) > 0 {
		return reason.New(reason.NoIdentity, "the elements have no required attribute, such as name, to use as the key").
			With("their other attributes differ today, but may not after the next edit")
	}
	return reason.New(reason.NoIdentity, "no attribute of the elements can serve as a unique key")
}

// suggestions lists the keys with which the re-key would work if the user chose them.
func (ch chooser) suggestions(candidates []Candidate) (keys []string) {
	for _, c := range candidates {
		if len(keys) == maxSuggestions || slices.Contains(keys, c.Key) || checkKeyIsNew(c.Key, ch.subject) != nil {
			continue
		}
		// Without values, only the variable's type shows that the elements have the attribute.
		element := declaredElement(ch.collectionNode())
		c.suggested = !element.Equals(cty.DynamicPseudoType) && (!element.IsMapType() || !c.IsName)
		if _, refusal := attempt(ch.subject, ch.old, c, ch.old.lackValuesFor(ch.subject, c), ch.opts); refusal == nil {
			keys = append(keys, c.Key)
		}
	}
	return keys
}

func withKeyAdvice(why reason.Reason, choice *edit.KeyChoice) *reason.Reason {
	if len(choice.Candidates) == 0 && why.Code == reason.EnvironmentsConflict {
		return &why
	}
	if len(choice.Candidates) == 0 {
		return why.Then("choose the key with --key '%s=EXPR', where EXPR may use %s", choice.Address, choice.Variables)
	}
	var flags []string
	for _, key := range choice.Candidates {
		flags = append(flags, "--key '"+strings.ReplaceAll(choice.Address+"="+key, "'", `'\''`)+"'")
	}
	advice := "choose the key with " + strings.Join(flags, " or ") + ", or write your own from " + choice.Variables
	if why.Next != "" {
		advice += ", or " + why.Next
	}
	return why.Then("%s", advice)
}

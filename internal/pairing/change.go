package pairing

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// change is a fact that has got another value.
type change struct {
	gone, come    *object
	before, after plan.Fact
}

func (l *likeness) noteChange(w *weights, share float64, c change) {
	weight, tellsApart := weightOf(c.before), c.before.Role == plan.Identity || c.before.Role == plan.Replaces
	switch {
	case c.before.Role != plan.Replaces && c.swapsName():
		l.hasOtherIdentity = true
	case mayBeEqual(c.before, c.after):
		l.mayHaveOtherIdentity, weight = l.mayHaveOtherIdentity || tellsApart, min(weight, 1)
	case c.before.Role == plan.Replaces:
		l.isReplaced = true
	case c.followsName():
		l.isRenamed, w.telling, weight = l.isRenamed || tellsApart, w.telling+share*min(weight, 1), 0
	case followsKey(c.gone.address, c.come.address, c.before.Text, c.after.Text):
		l.isRenamed, weight = l.isRenamed || tellsApart, min(weight, 1)
	case tellsApart:
		l.hasOtherIdentity = true
	}
	w.changed += share * weight
}

// swapsName recognises a rule for another port, where ingress_7001 has gone and ingress_7002 has come.
func (c change) swapsName() bool {
	from, to := ownWords(c.gone.address, c.come.address), ownWords(c.come.address, c.gone.address)
	a, b := wordsIn(c.before.Literal), wordsIn(c.after.Literal)
	shares := func(x, y []string) bool { return len(without(x, y)) < len(x) }
	isOtherBlock := c.gone.address.WithoutKeys() != c.come.address.WithoutKeys()
	return isOtherBlock && !c.isProse() && shares(without(a, b), without(from, to)) && shares(without(b, a), without(to, from))
}

func (c change) isProse() bool {
	return c.before.Role == plan.Label || c.before.Argument() == "tags" || strings.Contains(c.before.Literal, " ")
}

// followsName recognises "search-prod" and "chat-search-prod" where module.search has become
// module.chat_search: both have only gained a word, or only lost one.
func (c change) followsName() bool {
	gains := func(short, long, shortName, longName []string) bool {
		gained, named := without(long, short), without(longName, shortName)
		return len(without(short, long))+len(without(shortName, longName))+len(without(gained, longName)) == 0 && len(without(named, gained)) < len(named)
	}
	a, b := wordsIn(c.before.Literal), wordsIn(c.after.Literal)
	from, to := ownWords(c.gone.address, c.come.address), ownWords(c.come.address, c.gone.address)
	isOtherBlock := c.gone.address.WithoutKeys() != c.come.address.WithoutKeys()
	isName := c.before.Role != plan.Identity || strings.HasSuffix(c.before.Slot, "name")
	return isOtherBlock && isName && c.before.Symbols == c.after.Symbols && (gains(a, b, from, to) || gains(b, a, to, from))
}

// mayBeEqual recognises "${var.prefix}-logs" and "prod-logs", but not the attributes of two objects.
func mayBeEqual(a, b plan.Fact) bool {
	mayHold := func(f, other plan.Fact) bool {
		return eval.HoldsSymbol(f.Text) && strings.Contains(other.Literal, f.Literal)
	}
	if a.Reads != nil && b.Reads != nil {
		return false
	}
	return a.Text != b.Text && (a.Symbols != b.Symbols || a.Symbols == "") && (mayHold(a, b) || mayHold(b, a))
}

// followsKey recognises "repo-editor" and "repo-picker" where ["editor"] has become ["picker"].
func followsKey(from, to addrs.Instance, before, after string) bool {
	for _, old := range from.Steps() {
		for _, now := range to.Steps() {
			if a, b := old.Key.Text(), now.Key.Text(); a != "" && b != "" && before != after && strings.ReplaceAll(before, a, b) == after {
				return true
			}
		}
	}
	return false
}

// namesRegion recognises provider = aws.eu-west-1 that has become region = "eu-west-1".
func namesRegion(dropped plan.Fact, come *object) bool {
	return dropped.Slot == plan.ProviderSlot && slices.ContainsFunc(come.Facts(), func(f plan.Fact) bool {
		return f.Slot == "region" && f.Literal != "" && slices.Equal(wordsIn(f.Literal), wordsIn(dropped.Text))
	})
}

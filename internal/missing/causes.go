package missing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/pairing"
	"tf-fixkeys/internal/reason"
)

// cause is the statements that one edit has made necessary, as far as they have one class.
type cause struct {
	statements []*statement // the same one may come from several roots
	class      edit.Class
}

// class is unsafe if any environment has only a guess for what the statement moves. Where an
// environment takes several worlds, one that is sure is enough.
func (s *statement) class() edit.Class {
	if s.refusal != nil {
		return edit.None
	}
	if s.restsOnGuessedValue() {
		return edit.Unsafe
	}
	hasGuess, isSure := map[*world]bool{}, map[string]bool{}
	for _, p := range s.pairs {
		hasGuess[p.world] = hasGuess[p.world] || p.IsGuess
	}
	for w, isGuess := range hasGuess {
		isSure[w.name] = isSure[w.name] || !isGuess
	}
	for _, sure := range isSure {
		if !sure {
			return edit.Unsafe
		}
	}
	return edit.Rekey
}

// restsOnGuessedValue reports whether the statement has keys that only some guesses give, such as
// "prod" for the workspace. Each value is guessed by itself, so the real combination may not have been tried.
func (s *statement) restsOnGuessedValue() bool {
	isPairedIn := map[*world]bool{}
	for _, p := range s.pairs {
		if isPairedIn[p.world] = true; !p.world.hasGuessed {
			return false
		}
	}
	return len(s.pairs) > 0 && len(keysIn(relative(s.Move, s.depth))) > 0 && slices.ContainsFunc(s.root.worlds, func(w *world) bool {
		return !isPairedIn[w] && w.name == s.pairs[0].world.name && w.isExtra == s.pairs[0].world.isExtra
	})
}

// destination is the block of the statement's home that its To is or lies in.
func (s *statement) destination() *config.Block {
	return s.home.Block(relative(s.Move, s.depth).To.Steps()[0].Name)
}

// tie is something that the statements of one cause have in common.
type tie struct {
	home     string
	class    edit.Class
	code     reason.Code
	block    string
	from, to addrs.Key
	pair     *pairing.Pair
}

func (s *statement) ties(class edit.Class) (ties []tie) {
	base := tie{home: s.home.Dir, class: class}
	if s.refusal != nil {
		base.code = s.refusal.Code
	}
	byBlock, byKeys := base, base
	byBlock.block = s.destination().Address()
	ties = append(ties, byBlock)
	if byKeys.from, byKeys.to = s.From.Key, s.To.Key; s.From.Key != s.To.Key && s.To.Key.Text() != "" {
		ties = append(ties, byKeys)
	}
	for _, p := range s.pairs {
		for _, related := range []*pairing.Pair{p.Pair, p.Follows} {
			if base.pair = related; related != nil {
				ties = append(ties, base)
			}
		}
	}
	return ties
}

// causesOf joins the statements that lead into one block, rename one key, or follow from each other.
func causesOf(statements []*statement) (causes []*cause) {
	classes := settleClasses(statements)
	tied, ties := map[tie][]int{}, make([][]tie, len(statements))
	for i, s := range statements {
		ties[i] = s.ties(classes[s])
		for _, t := range ties[i] {
			tied[t] = append(tied[t], i)
		}
	}
	isTaken := make([]bool, len(statements))
	for first := range statements {
		if isTaken[first] {
			continue
		}
		members := []int{first}
		isTaken[first] = true
		for n := 0; n < len(members); n++ {
			for _, t := range ties[members[n]] {
				for _, i := range tied[t] {
					if !isTaken[i] {
						isTaken[i], members = true, append(members, i)
					}
				}
				delete(tied, t)
			}
		}
		slices.Sort(members)
		c := &cause{class: classes[statements[first]]}
		for _, i := range members {
			c.statements = append(c.statements, statements[i])
		}
		causes = append(causes, c)
	}
	return causes
}

// settleClasses gives one class to the statements that are the same block, or that form a chain.
func settleClasses(statements []*statement) map[*statement]edit.Class {
	isGuess, classes := map[block]bool{}, map[*statement]edit.Class{}
	for _, s := range statements {
		classes[s] = s.class()
		isGuess[s.target()] = isGuess[s.target()] || classes[s] == edit.Unsafe
	}
	for _, s := range statements {
		if s.refusal == nil && isGuess[s.target()] {
			classes[s] = edit.Unsafe
		}
	}
	return classes
}

package eval

import (
	"maps"
	"slices"
)

// Guesses gives a symbol, turn by turn, each literal that it is compared with or that is a key of a
// map which it indexes. For local.settings[terraform.workspace], the turns are dev, prod and so on.
// Two versions of a configuration that share it make the same guesses. It is for one goroutine.
type Guesses struct {
	turn    int
	options map[string][]string // by the text that holds the symbol
	indexes map[string]bool     // it indexes a map, so it must be one of its options
	chosen  map[string]string   // in this turn; "" for none of the options
}

// NewGuesses starts with the first turn.
func NewGuesses() *Guesses {
	return &Guesses{options: map[string][]string{}, indexes: map[string]bool{}, chosen: map[string]string{}}
}

// Next starts another turn, and leaves this one as it is. It is nil if every option that has been met has had one.
func (g *Guesses) Next() *Guesses {
	for text := range g.options {
		if g.turn+1 < g.turnsOf(text) {
			return &Guesses{turn: g.turn + 1, options: maps.Clone(g.options), indexes: maps.Clone(g.indexes), chosen: map[string]string{}}
		}
	}
	return nil
}

func (g *Guesses) turnsOf(text string) int {
	if g.indexes[text] {
		return len(g.options[text])
	}
	return len(g.options[text]) + 1
}

// maxOptions is more than the turns that anyone takes.
const maxOptions = 32

func (g *Guesses) guess(text string, literals ...string) string {
	for _, literal := range literals {
		if len(g.options[text]) < maxOptions && !slices.Contains(g.options[text], literal) {
			g.options[text] = append(slices.Clip(g.options[text]), literal)
		}
	}
	if _, isChosen := g.chosen[text]; !isChosen {
		g.chosen[text] = ""
		if i := g.turn % g.turnsOf(text); i < len(g.options[text]) {
			g.chosen[text] = g.options[text][i]
		}
	}
	return g.chosen[text]
}

// key is "" if the guess is none of the map's keys.
func (g *Guesses) key(text string, keys []string) string {
	g.indexes[text] = true
	if key := g.guess(text, keys...); slices.Contains(keys, key) {
		return key
	}
	return ""
}

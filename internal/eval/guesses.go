package eval

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Guesses gives a symbol, turn by turn, each literal that it is compared with or that is a key of a
// map which it indexes. For local.settings[terraform.workspace], the turns are dev, prod and so on.
// Two versions of a configuration that share it make the same guesses. It is for one goroutine.
type Guesses struct {
	turn    int
	options map[string][]string // by the text that holds the symbol
	indexes map[string]bool     // it indexes a map, so it must be one of its options
	chosen  map[string]string   // in this turn; "" for none of the options

	partition      int
	readsPartition bool
}

// NewGuesses starts with the first turn.
func NewGuesses() *Guesses {
	return &Guesses{options: map[string][]string{}, indexes: map[string]bool{}, chosen: map[string]string{}}
}

// maxTurns is how many guesses are tried for a value such as the name of the workspace.
const maxTurns = 8

// Next starts another turn, and leaves this one as it is. It is nil if every option that has been met
// has had one, in each AWS partition if that has had a say.
func (g *Guesses) Next() *Guesses {
	next := *g
	next.turn, next.options, next.indexes, next.chosen = g.turn+1, maps.Clone(g.options), maps.Clone(g.indexes), map[string]string{}
	for text := range g.options {
		if next.turn < min(g.turnsOf(text), maxTurns) {
			return &next
		}
	}
	if next.turn, next.partition = 0, g.partition+1; g.readsPartition && next.partition < len(partitions) {
		return &next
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

// partitions are all that data.aws_partition.this.partition can be. It is often part of a key, in an ARN.
var partitions = []string{"aws", "aws-us-gov", "aws-cn"}

func (g *Guesses) awsPartition() string {
	g.readsPartition = true
	return partitions[g.partition]
}

// HasGuessed reports whether a guess has had a say in this turn.
func (g *Guesses) HasGuessed() bool { return len(g.chosen) > 0 }

// guessPath takes "envs/${var.env}.yaml" for each file that it may be, turn by turn.
func (ev *evaluator) guessPath(path cty.Value) cty.Value {
	text, _ := knownString(path)
	found := anySymbol.FindAllStringIndex(text, 2)
	if ev.trace() == nil || len(found) != 1 {
		return path
	}
	start, end := text[:found[0][0]], text[found[0][1]:]
	fileset, _ := ev.function("fileset")
	files, err := fileset.Call([]cty.Value{cty.StringVal("."), cty.StringVal(start + "*" + end)})
	if err != nil || !files.IsWhollyKnown() || !strings.Contains(end, ".") {
		return path
	}
	var options []string
	for _, file := range partsOf(files).values {
		// The names are clean, and the path may start with "./".
		rest := strings.TrimSuffix(bare(file).AsString(), end)
		options = append(options, strings.TrimPrefix(rest[strings.LastIndex(rest, "/")+1:], start[strings.LastIndex(start, "/")+1:]))
	}
	if len(options) == 0 {
		return path
	}
	ev.Sample.HasChosen = true
	if name := ev.trace().guesses.key(ev.trace().Describe(text[found[0][0]:found[0][1]]).Pattern, options); name != "" {
		return cty.StringVal(start + name + end)
	}
	return path
}

package plan

import (
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
)

// Solve guesses the instance that an earlier object would be, in a block whose keys are not known offline.
// If the object with a made-up key has name = "audit-${each.key}", and the earlier one is named
// "audit-eu", then it gives the instance ["eu"]. It is nil unless their other arguments agree.
//
// It also gives the value that it found for each symbol. For those that it finds none, it takes known.
func (o *Object) Solve(earlier *Object, known map[string]string) (*Object, map[string]string) {
	held := map[string]Fact{}
	for _, f := range earlier.Facts() {
		held[f.Path] = f
	}
	values, isNamed := map[string]string{}, false
	for _, f := range o.Facts() {
		old, isHeld := held[f.Path]
		if f.Symbols == "" || f.Reads != nil || !isHeld || eval.HoldsSymbol(old.Text) || !strings.Contains(o.Address.Key.Text(), f.Symbols) {
			continue
		}
		start, end, isOne := strings.Cut(f.Text, f.Symbols)
		value, hasStart := strings.CutPrefix(old.Text, start)
		value, hasEnd := strings.CutSuffix(value, end)
		if isOne && hasStart && hasEnd && value != "" && values[f.Symbols] == "" {
			values[f.Symbols], isNamed = value, isNamed || f.Role != Setting
		}
	}
	isOwn := len(values) > 0
	if !isOwn {
		values, isNamed = known, true
	}
	var replacements []string
	// The longest comes first, since the symbol of an element starts with that of its collection.
	for _, symbol := range slices.SortedFunc(maps.Keys(values), func(a, b string) int { return len(b) - len(a) }) {
		replacements = append(replacements, symbol, values[symbol])
	}
	fill := strings.NewReplacer(replacements...).Replace
	solved := func(address addrs.Instance) addrs.Instance {
		key := address.Key.Text()
		if filled := fill(key[:max(0, strings.LastIndex(key, "#"))]); eval.HoldsSymbol(key) && !eval.HoldsSymbol(filled) {
			address.Key = addrs.StringKey(filled)
		}
		return address
	}
	if !isNamed || solved(o.Address) == o.Address {
		return nil, nil
	}
	facts := slices.Clone(o.Facts())
	for i, f := range facts {
		if text := fill(f.Text); !eval.HoldsSymbol(text) {
			facts[i].Text, facts[i].Literal, facts[i].Symbols = text, text, ""
		}
		facts[i].Reads = slices.Clone(f.Reads)
		for j, read := range f.Reads {
			facts[i].Reads[j] = solved(read)
		}
		if old, isHeld := held[f.Path]; isHeld && (isOwn || f.Role != Setting) && !eval.HoldsSymbol(old.Text+facts[i].Text) && old.Text != facts[i].Text {
			return nil, nil
		}
	}
	return &Object{Address: solved(o.Address), Type: o.Type, Facts: func() []Fact { return facts }}, values
}

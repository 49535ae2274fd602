package pairing

import (
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// layout is the arguments that an object's configuration sets. A state also has defaults and computed
// attributes, so it is compared by those alone. The zero layout has everything.
type layout struct {
	id      string
	known   map[string]bool // by slot
	unknown []string        // the slots whose value is not known offline
}

func layoutOf(o *plan.Object) layout {
	l := layout{known: map[string]bool{}}
	for _, f := range o.Facts() {
		if l.known[f.Slot] = true; f.Text == eval.Unknown {
			l.unknown = append(l.unknown, f.Slot)
		}
	}
	for _, slot := range l.unknown {
		delete(l.known, slot)
	}
	l.id = strings.Join(slices.Sorted(maps.Keys(l.known)), " ") + " without " + strings.Join(l.unknown, " ")
	return l
}

// has also takes triggers and the input of a terraform_data, which a state has only if they were set.
func (l layout) has(f plan.Fact) bool {
	if l.known == nil || l.known[f.Slot] {
		return true
	}
	isUnknown := slices.ContainsFunc(l.unknown, func(slot string) bool { return f.Slot == slot || strings.HasPrefix(f.Slot, slot+".") })
	return !isUnknown && (f.Role == plan.Replaces || f.Argument() == "input")
}

// layoutsOf lists those of each type, the fullest first.
func layoutsOf(objects []*plan.Object) map[string][]layout {
	byType, seen := map[string][]layout{}, map[string]bool{}
	for _, o := range objects {
		if l := layoutOf(o); !seen[o.Type+l.id] {
			seen[o.Type+l.id], byType[o.Type] = true, append(byType[o.Type], l)
		}
	}
	for _, layouts := range byType {
		slices.SortStableFunc(layouts, func(a, b layout) int { return len(b.known) - len(a.known) })
	}
	return byType
}

// recordedSignature is that of the fullest object which comes and agrees with one of a state.
func (p *pairer) recordedSignature(o *object) string {
	for _, l := range p.layouts[o.Type] {
		if signature := p.digest(o, l); p.equals[signature] != nil {
			return signature
		}
	}
	return o.address.String()
}

// contradicts recognises "x-orders" in a state, where the configuration has "${var.prefix}-billing".
func contradicts(recorded, configured *object) bool {
	return slices.ContainsFunc(configured.Facts(), func(f plan.Fact) bool {
		fits := func(held plan.Fact) bool {
			lacks := func(word string) bool { return !strings.Contains(strings.ToLower(held.Text), word) }
			return held.Slot == f.Slot && !slices.ContainsFunc(wordsIn(f.Literal), lacks)
		}
		return f.Text == eval.Unknown && f.Role != plan.Setting && f.Literal != "" && !slices.ContainsFunc(recorded.Facts(), fits)
	})
}

// hasUnconfirmed reports whether an object has an argument that a state can neither confirm nor contradict.
func hasUnconfirmed(configured *object) bool {
	return slices.ContainsFunc(configured.Facts(), func(f plan.Fact) bool { return f.Text == eval.Unknown && (f.Literal == "" || f.Role == plan.Setting) })
}

// pairByKnownParts tells "x-orders" from "x-users" in a state, by the parts of their names that are known offline.
func (p *pairer) pairByKnownParts() {
	for _, gone := range p.gone {
		equal := p.equals[gone.signature]
		if !p.FromState || !gone.isFree || len(equal.gone)+len(equal.come) <= 2 || len(equal.gone)+len(equal.come) > 2*maxCandidates {
			continue
		}
		fits := slices.DeleteFunc(slices.Clone(equal.come), func(come *object) bool { return contradicts(gone, come) })
		if len(fits) != 1 || !fits[0].isFree {
			continue
		}
		if !slices.ContainsFunc(equal.gone, func(other *object) bool { return other != gone && !contradicts(other, fits[0]) }) {
			p.pair(proposal{gone: gone, come: fits[0]})
		}
	}
}

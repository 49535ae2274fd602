package patterns

import (
	"strings"

	"tf-fixkeys/internal/config"
)

// positionFilter spares the trace most arguments, which then need not be parsed.
type positionFilter struct {
	*Analysis
	numbers map[*config.Attr]bool // the answers of mayNumber
}

func newPositionFilter(a *Analysis) positionFilter {
	return positionFilter{a, map[*config.Attr]bool{}}
}

// suspects lists the arguments of a block that a position may feed.
func (f positionFilter) suspects(b *config.Block) (attrs []*config.Attr) {
	inValue := f.mayHoldPosition(b, b.Attr("for_each"))
	for attr := range b.AllAttrs() {
		if attr.MayName(isEach) && (inValue || attr.MayName(f.mayGivePosition)) {
			attrs = append(attrs, attr)
		}
	}
	return attrs
}

func isEach(name string) bool { return strings.HasPrefix(name, "each") }

func (f positionFilter) mayGivePosition(name string) bool {
	if name == "index" || strings.HasSuffix(name, oldKeysSuffix) {
		return true
	}
	local := f.localNamed(name)
	return local != nil && f.mayNumber(local)
}

// mayHoldPosition reports whether each.value may hold a position.
func (f positionFilter) mayHoldPosition(b *config.Block, forEach *config.Attr) bool {
	if !f.mayNumber(forEach) {
		return false
	}
	t := positionTrace{Analysis: f.Analysis, block: b, seen: map[*config.Node]bool{}}
	return t.inAny(elementsOf(forEach.Root())) != nil
}

// mayNumber reports whether an attribute, or a local that it leads to, has a loop with two variables,
// or a function that gives positions.
func (f positionFilter) mayNumber(attr *config.Attr) bool {
	if answer, known := f.numbers[attr]; known {
		return answer
	}
	f.numbers[attr] = false // for a cycle
	var last, beforeLast string
	f.numbers[attr] = attr.MayName(func(name string) bool {
		isSecondVariable := beforeLast == "for" && name != "in"
		beforeLast, last = last, name
		if isSecondVariable || name == "index" || name == "range" || name == "zipmap" {
			return true
		}
		local := f.localNamed(name)
		return local != nil && f.mayNumber(local)
	})
	return f.numbers[attr]
}

// localNamed is the definition of x for the name local.x.y, and nil for any other.
func (f positionFilter) localNamed(name string) *config.Attr {
	name, isLocal := strings.CutPrefix(name, "local.")
	if !isLocal {
		return nil
	}
	name, _, _ = strings.Cut(name, ".")
	return f.Module.Local(name)
}

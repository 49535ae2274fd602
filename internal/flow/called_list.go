package flow

import "tf-fixkeys/internal/config"

// Elements is what a first plan knows of the elements of a list.
type Elements int

// What a plan may know.
const (
	KnownElements     Elements = iota // or else they come from a variable of the top module
	ApplyTimeElements                 // some may themselves be apply-time, as ids are
	NoElements                        // the list is empty or null
)

// ElementsThrough looks at a list in a called module. The calls lead there from the top module, outermost first.
func (a *Analysis) ElementsThrough(calls []*config.Block, list *config.Node) Elements {
	f := a.top
	for _, call := range calls {
		if f = f.callee(call); f == nil {
			return KnownElements
		}
	}
	switch v := f.scope().eval(list); {
	case len(v.element().unknown) > 0:
		return ApplyTimeElements
	case len(v.entries()) == 0:
		return NoElements
	}
	return KnownElements
}

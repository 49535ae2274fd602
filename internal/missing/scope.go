package missing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// scope is the types of the objects that a change may touch. Objects pair within a type, and a name
// counts if no other object of its type has it, so those of other types need no listing.
type scope struct {
	before, after *config.View
	types         map[string]bool
	holders       map[*config.Module]bool // whether one has such a type in or below it
}

func newScope(before, after *config.View) *scope {
	return &scope{before, after, map[string]bool{}, map[*config.Module]bool{}}
}

// typeOf is "module" for any remote call, and "" for a block that is no object.
func typeOf(b *config.Block) string {
	switch {
	case b.IsResource() && b.HasState():
		return b.Labels[0]
	case b.IsCall() && b.CalleeDir() == "":
		return b.Type
	}
	return ""
}

func (s *scope) add(b *config.Block) {
	if kind := typeOf(b); kind != "" {
		s.types[kind] = true
	}
}

// addAllOf also adds what is in a call, all of which goes or comes with it.
func (s *scope) addAllOf(view *config.View, b *config.Block) {
	if s.add(b); b.IsCall() && view.Callee(b) != nil {
		_ = eachModule(view, view.Callee(b).Dir, func(_ addrs.Module, m *config.Module) {
			for _, inner := range m.Blocks {
				s.add(inner)
			}
		})
	}
}

func (s *scope) has(view *config.View, b *config.Block) bool {
	if s.types[typeOf(b)] || !b.IsCall() {
		return s.types[typeOf(b)]
	}
	callee := view.Callee(b)
	if callee == nil || callee.Unread() != nil {
		return callee != nil || b.CalleeDir() != ""
	}
	if _, isKnown := s.holders[callee]; !isKnown {
		s.holders[callee] = true // for a module that calls itself
		s.holders[callee] = slices.ContainsFunc(callee.Blocks, func(inner *config.Block) bool { return s.has(view, inner) })
	}
	return s.holders[callee]
}

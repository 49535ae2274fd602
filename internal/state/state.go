// Package state reads which instances are deployed, and their attributes. It never writes, and its
// errors quote nothing of a state's content.
package state

import (
	"slices"
	"strings"
)

// State is an index of one state. It is safe for concurrent use, and a nil State holds nothing.
type State struct {
	Name string

	keys    map[block][]Key
	modules map[string][]string // call names joined by dots → module instance addresses
	objects map[instance]*Object
}

type block struct{ module, address string }

type instance struct {
	block
	key Key
}

// Keys lists in order the instances of "t.n", "data.t.n" or "module.n" in a module instance.
// A module instance counts if it holds anything, at any depth.
func (s *State) Keys(module, address string) []Key {
	if s == nil {
		return nil
	}
	return slices.Clone(s.keys[block{module, address}])
}

// Modules lists the addresses of the module instances that these call names lead to.
func (s *State) Modules(calls []string) []string {
	switch {
	case len(calls) == 0:
		return []string{""}
	case s == nil:
		return nil
	}
	return slices.Clone(s.modules[strings.Join(calls, ".")])
}

// Object returns an instance of a resource or data source, or nil.
func (s *State) Object(module, address string, key Key) *Object {
	if s == nil {
		return nil
	}
	return s.objects[instance{block{module, address}, key}]
}

// Empty reports whether the state holds no instance.
func (s *State) Empty() bool { return s == nil || len(s.objects) == 0 }

func (s *State) sort() {
	for at, keys := range s.keys {
		slices.SortFunc(keys, Key.Compare)
		s.keys[at] = slices.Compact(keys)
	}
	for calls, addresses := range s.modules {
		slices.Sort(addresses)
		s.modules[calls] = slices.Compact(addresses)
	}
}

// Package state reads which instances are deployed, and their attributes. It never writes, and its
// errors quote nothing of a state's content.
package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
)

// State is an index of one state. It is safe for concurrent use, and a nil State holds nothing.
type State struct {
	Name    string
	Lineage string // "" in the output of show -json

	keys    map[addrs.Block][]addrs.Key
	modules map[addrs.Module][]addrs.Module // the instances of each module, by its address without keys
	objects map[addrs.Instance]*Object
	outputs json.RawMessage
}

// Keys lists the instances of a block in order. A module instance counts if it holds anything, at any depth.
func (s *State) Keys(b addrs.Block) []addrs.Key {
	if s == nil {
		return nil
	}
	return slices.Clone(s.keys[b])
}

// Modules lists the instances of a module, given its address without keys.
func (s *State) Modules(path addrs.Module) []addrs.Module {
	switch {
	case path == addrs.Root:
		return []addrs.Module{addrs.Root}
	case s == nil:
		return nil
	}
	return slices.Clone(s.modules[path])
}

// Object returns an instance of a resource or data source, or nil.
func (s *State) Object(instance addrs.Instance) *Object {
	if s == nil {
		return nil
	}
	return s.objects[instance]
}

// Instances lists the resources and data sources in order.
func (s *State) Instances() []addrs.Instance {
	if s == nil {
		return nil
	}
	byName := map[string]addrs.Instance{}
	for instance := range s.objects {
		byName[instance.String()] = instance
	}
	var instances []addrs.Instance
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		instances = append(instances, byName[name])
	}
	return instances
}

// Outputs gives each output of the root as an object with the attribute "value".
func (s *State) Outputs() map[string]*Object {
	var raw map[string]json.RawMessage
	if s == nil || json.Unmarshal(s.outputs, &raw) != nil {
		return nil
	}
	outputs := map[string]*Object{}
	for name, output := range raw {
		outputs[name] = &Object{values: output, shown: true}
	}
	return outputs
}

// Empty reports whether the state holds no instance.
func (s *State) Empty() bool { return s == nil || len(s.objects) == 0 }

func (s *State) sort() {
	for block, keys := range s.keys {
		slices.SortFunc(keys, addrs.Key.Compare)
		s.keys[block] = slices.Compact(keys)
	}
	for path, instances := range s.modules {
		slices.SortFunc(instances, func(a, b addrs.Module) int { return cmp.Compare(a.String(), b.String()) })
		s.modules[path] = slices.Compact(instances)
	}
}

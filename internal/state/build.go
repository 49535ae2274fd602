package state

import (
	"encoding/json"
	"fmt"

	"tf-fixkeys/internal/addrs"
)

var errModuleAddress = fmt.Errorf("%w: a module address does not parse", errCorrupt)

type builder struct {
	*State
	parsed map[string]addrs.Module // by the engine's spelling
}

func newBuilder(name string) *builder {
	s := &State{
		Name: name, keys: map[addrs.Block][]addrs.Key{}, modules: map[addrs.Module][]addrs.Module{}, objects: map[addrs.Instance]*Object{},
	}
	return &builder{s, map[string]addrs.Module{"": addrs.Root}}
}

func (b *builder) addFile(resources []fileResource) error {
	for _, r := range resources {
		for _, i := range r.Instances {
			if i.Deposed != "" {
				continue
			}
			if err := b.add(r.Module, r.resource, i.Key, &Object{values: i.Attributes, sensitive: i.Sensitive}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) addShown(m *shownModule) error {
	for _, r := range m.Resources {
		if r.Deposed != "" {
			continue
		}
		if err := b.add(m.Address, r.resource, r.Key, &Object{values: r.Values, sensitive: r.Sensitive, shown: true}); err != nil {
			return err
		}
	}
	for i := range m.Children {
		if err := b.addShown(&m.Children[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) add(module string, r resource, rawKey json.RawMessage, o *Object) error {
	if r.Mode == "" || r.Type == "" || r.Name == "" {
		return fmt.Errorf("%w: a resource lacks its mode, type or name", errCorrupt)
	}
	key, err := parseKey(rawKey)
	if err != nil {
		return err
	}
	in, err := b.module(module)
	if err != nil {
		return err
	}
	at := in.Block(r.Type + "." + r.Name)
	if r.Mode != "managed" {
		at.Name = r.Mode + "." + at.Name
	}
	o.builtin = r.Type == "terraform_data" || r.Type == "terraform_remote_state"
	b.keys[at] = append(b.keys[at], key)
	b.objects[at.Instance(key)] = o
	return nil
}

// module indexes a module instance and those above it.
func (b *builder) module(address string) (addrs.Module, error) {
	if module, ok := b.parsed[address]; ok {
		return module, nil
	}
	last, ok := addrs.Parse(address)
	if !ok || !last.IsCall() {
		return addrs.Root, errModuleAddress
	}
	for _, call := range last.Child().Calls() {
		path := call.Child().WithoutKeys()
		b.keys[call.Block] = append(b.keys[call.Block], call.Key)
		b.modules[path] = append(b.modules[path], call.Child())
	}
	b.parsed[address] = last.Child()
	return last.Child(), nil
}

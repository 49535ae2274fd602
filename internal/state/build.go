package state

import (
	"encoding/json"
	"fmt"
	"strings"

	"tf-fixkeys/internal/config"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

const maxAddress = 1 << 14

var errModuleAddress = fmt.Errorf("%w: a module address does not parse", errCorrupt)

type builder struct {
	*State
	addresses map[string]string // module instances, from the engine's spelling to ours
}

func newBuilder(name string) *builder {
	s := &State{Name: name, keys: map[block][]Key{}, modules: map[string][]string{}, objects: map[instance]*Object{}}
	return &builder{s, map[string]string{"": ""}}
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
	if module, err = b.module(module); err != nil {
		return err
	}
	at := block{module, r.Type + "." + r.Name}
	if r.Mode != "managed" {
		at.address = r.Mode + "." + at.address
	}
	o.builtin = r.Type == "terraform_data" || r.Type == "terraform_remote_state"
	b.keys[at] = append(b.keys[at], key)
	b.objects[instance{at, key}] = o
	return nil
}

// module indexes a module instance and those above it, and returns its address.
func (b *builder) module(spelt string) (string, error) {
	if address, ok := b.addresses[spelt]; ok {
		return address, nil
	}
	if len(spelt) > maxAddress {
		return "", errModuleAddress
	}
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(spelt), "", hcl.InitialPos)
	if diags.HasErrors() {
		return "", errModuleAddress
	}
	var address string
	var calls []string
	for len(steps) > 0 {
		if len(steps) < 2 || config.StepName(steps[0]) != "module" || config.StepName(steps[1]) == "" {
			return "", errModuleAddress
		}
		name := config.StepName(steps[1])
		key, rest := takeKey(steps[2:])
		at := block{address, "module." + name}
		b.keys[at] = append(b.keys[at], key)
		address, calls, steps = Child(address, name, key), append(calls, name), rest
		path := strings.Join(calls, ".")
		b.modules[path] = append(b.modules[path], address)
	}
	b.addresses[spelt] = address
	return address, nil
}

func takeKey(steps hcl.Traversal) (Key, hcl.Traversal) {
	if len(steps) == 0 {
		return NoKey, nil
	}
	var i int
	switch index, ok := steps[0].(hcl.TraverseIndex); {
	case ok && index.Key.Type() == cty.String:
		return StringKey(index.Key.AsString()), steps[1:]
	case ok && index.Key.LessThan(cty.NumberIntVal(1<<31)).True() && gocty.FromCtyValue(index.Key, &i) == nil:
		return IntKey(i), steps[1:]
	}
	return NoKey, steps
}

package plan

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/state"
)

// Recorded is the objects that a state holds, as an earlier version of an inventory.
//
// It changes the inventory's own facts to what a state can confirm. A text with a symbol becomes
// eval.Unknown, unless it is just an attribute of another object. Positions are dropped, since only
// the provider's schema tells a list from a set.
func (v *Inventory) Recorded(st *state.State) *Inventory {
	for _, o := range slices.Concat(v.Objects, v.Outputs) {
		configured := o.Facts
		o.Facts = sync.OnceValue(func() []Fact { return confirmable(configured()) })
	}
	recorded := newInventory()
	links := sync.OnceValue(func() stateLinks { return v.linksIn(st, recorded) })
	for _, address := range st.Instances() {
		if typeAt(address) == "data" {
			continue
		}
		o := &Object{Address: address, Type: typeAt(address)}
		o.Facts = sync.OnceValue(func() []Fact { return links().follow(o, recordedFacts(st.Object(address))) })
		for _, step := range address.Steps() {
			if text := step.Key.Text(); text != "" {
				o.Elements = append(o.Elements, func() Element { return Element{Key: step.Key, Texts: []string{text}, Names: []string{text}} })
			}
		}
		recorded.Declared.Add(address)
		recorded.Objects = append(recorded.Objects, o)
	}
	outputs := st.Outputs()
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		o := &Object{Address: addrs.Root.Block("output." + name).Instance(addrs.NoKey)}
		o.Facts = sync.OnceValue(func() []Fact { return links().follow(o, recordedFacts(outputs[name])) })
		recorded.Outputs = append(recorded.Outputs, o)
	}
	return recorded
}

func typeAt(address addrs.Instance) string {
	kind, _, _ := strings.Cut(address.Name, ".")
	return kind
}

func confirmable(configured []Fact) (facts []Fact) {
	for _, f := range configured {
		if _, isAttribute := f.attribute(); !isAttribute && eval.HoldsSymbol(f.Text) {
			f.Text, f.Reads = eval.Unknown, nil
		}
		if f.Argument() == "provisioner" || f.Argument() == "connection" {
			f = Fact{Slot: f.Argument(), Text: eval.Unknown} // no state records it
		}
		if f.Path = f.Slot; f.Slot != ProviderSlot && !eval.HoldsSymbol(f.Slot) {
			facts = append(facts, f)
		}
	}
	return facts
}

// attribute gives "id" for a fact that is aws_vpc.this.id and nothing else.
func (f Fact) attribute() (string, bool) {
	name, isRead := strings.CutPrefix(f.Text, eval.Read+".")
	return name, isRead && len(f.Reads) == 1 && f.Literal == "" && !strings.Contains(name, ".")
}

func recordedFacts(o *state.Object) (facts []Fact) {
	for _, name := range o.Names() {
		v, _ := o.Attribute(name, state.Marks{})
		flatten(name, v, func(path string, leaf cty.Value) {
			if leaf.IsKnown() {
				text := textsIn(leaf)[0]
				facts = append(facts, newFact(positions.ReplaceAllString(path, ""), eval.Description{Pattern: text, Literal: text}))
			}
		})
	}
	return facts
}

// stateLinks finds the references that a state does not record. If the configuration gives a subnet's
// vpc_id the id of an aws_vpc, then in the state it reads the aws_vpc that has that id.
type stateLinks struct {
	sources map[typeSlot][]typeSlot
	owners  map[typeSlot]map[string][]addrs.Instance // of the objects that the configuration lacks, by text
}

type typeSlot struct{ kind, slot string }

func (v *Inventory) linksIn(st *state.State, recorded *Inventory) stateLinks {
	links := stateLinks{map[typeSlot][]typeSlot{}, map[typeSlot]map[string][]addrs.Instance{}}
	for _, o := range slices.Concat(v.Objects, v.Outputs) {
		for _, f := range o.Facts() {
			name, isAttribute := f.attribute()
			if reader := (typeSlot{o.Type, f.Slot}); isAttribute && !slices.Contains(links.sources[reader], typeSlot{typeAt(f.Reads[0]), name}) {
				source := typeSlot{typeAt(f.Reads[0]), name}
				links.sources[reader], links.owners[source] = append(links.sources[reader], source), map[string][]addrs.Instance{}
			}
		}
	}
	for _, o := range recorded.Objects {
		if v.Declared.Has(o.Address) {
			continue
		}
		for _, f := range recordedFacts(st.Object(o.Address)) {
			if owners := links.owners[typeSlot{o.Type, f.Slot}]; owners != nil {
				owners[f.Text] = append(owners[f.Text], o.Address)
			}
		}
	}
	return links
}

func (links stateLinks) follow(o *Object, facts []Fact) []Fact {
	for i, f := range facts {
		for _, source := range links.sources[typeSlot{o.Type, f.Slot}] {
			if owners := links.owners[source][f.Text]; len(owners) == 1 && owners[0] != o.Address {
				facts[i].Text, facts[i].Literal, facts[i].Reads, facts[i].IsScalar = eval.Read+"."+source.slot, "", owners, false
			}
		}
	}
	return facts
}

package plan

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// Inventory is the objects of one deployment, in a form that can be compared with another version's.
// Their arguments are worked out on demand. It is for one goroutine.
type Inventory struct {
	Objects  []*Object
	Outputs  []*Object               // of the root. They are no objects, but tell what reads one
	Declared addrs.Set               // the resources and the module calls, with their instances
	Unlisted map[addrs.Block]bool    // the blocks whose instances cannot be listed offline
	Unread   map[addrs.Instance]bool // the instances of module calls that cannot be looked into

	isWanted func(*config.Block) bool
	sample   *eval.Sample
	trace    *eval.Trace
	twin     func() *Inventory
	keys     map[madeUpKey]addrs.Key
	madeUp   map[addrs.Block]bool
	elements map[addrs.Instance]func() Element
	counts   map[madeUpKey]int
}

// Object is an instance of a managed resource, or of a call to a remote module.
type Object struct {
	Address addrs.Instance
	Type    string        // aws_vpc, or for a call "module " and its source without the version
	Block   *config.Block // nil in a state
	Facts   func() []Fact
	// Elements has one for each key in the address.
	Elements []func() Element
}

// List evaluates the instances of a root, or those of the blocks that are wanted if that is not nil.
// The inputs need a Sample, whose Size and Trace are set here.
func List(view *config.View, root *config.Module, inputs eval.Inputs, guesses *eval.Guesses, isWanted func(*config.Block) bool) *Inventory {
	v := list(view, root, inputs, guesses, isWanted, 1)
	v.twin = sync.OnceValue(func() *Inventory { return list(view, root, inputs, guesses, isWanted, 2) })
	return v
}

func list(view *config.View, root *config.Module, inputs eval.Inputs, guesses *eval.Guesses, isWanted func(*config.Block) bool, size int) *Inventory {
	v := newInventory()
	v.isWanted = isWanted
	v.trace = eval.NewTrace(guesses)
	sample := *inputs.Sample
	sample.Size, sample.Trace, inputs.Sample = size, v.trace, &sample
	inputs.FormerKey, inputs.Ignored = v.comparableKey, nil
	in := eval.Root(view, root, inputs)
	v.sample = inputs.Sample
	v.add(in, nil, func(provider string) string { return provider })
	for _, b := range root.OfType("output") {
		v.Outputs = append(v.Outputs, &Object{Address: addrs.Root.Block(b.Address()).Instance(addrs.NoKey), Facts: sync.OnceValue(func() (facts []Fact) {
			bodies, _, _ := in.Bodies(b, func(a *config.Attr) bool { return a.Name == "value" })
			for _, body := range bodies {
				facts = append(facts, v.facts(body.Arguments)...)
			}
			return facts
		})})
	}
	return v
}

func newInventory() *Inventory {
	return &Inventory{
		Declared: addrs.NewSet(), Unlisted: map[addrs.Block]bool{}, Unread: map[addrs.Instance]bool{},
		keys: map[madeUpKey]addrs.Key{}, counts: map[madeUpKey]int{},
		madeUp: map[addrs.Block]bool{}, elements: map[addrs.Instance]func() Element{},
	}
}

// add lists one instance of a module. InRoot gives the root's name for one of its provider configurations.
func (v *Inventory) add(in *eval.Instance, elements []func() Element, inRoot func(provider string) string) {
	for _, b := range in.Module.Blocks {
		if !b.HasState() {
			continue
		}
		v.Declared.AddBlock(in.Address.Block(b.Address()))
		if v.isWanted != nil && !v.isWanted(b) {
			continue
		}
		if in.Block(b.Address()) == nil { // it is declared twice
			v.Unlisted[in.Address.Block(b.Address())] = true
			continue
		}
		for _, m := range in.Members(b) {
			address, own := m.Address(), elements
			if address.Key != addrs.NoKey {
				v.elements[address] = sync.OnceValue(func() Element { return v.element(m, b) })
				own = append(slices.Clip(elements), v.elements[address])
			}
			if v.Declared.Add(address); address.Key == addrs.ComputedKey {
				v.Unlisted[address.Block] = true
			}
			if kind := typeOf(b); kind != "" {
				facts := func() []Fact { return append(v.facts(m.Arguments(describesObject)), providerFacts(b, inRoot)...) }
				v.Objects = append(v.Objects, &Object{address, kind, b, sync.OnceValue(facts), own})
			}
			if !b.IsCall() {
				continue
			}
			if child := m.Child(); child != nil {
				v.add(child, own, func(provider string) string { return inRoot(passedAs(b, provider)) })
			} else {
				v.Unread[address] = true
			}
		}
	}
}

// typeOf is "" for a call to a local module, which is known by what is in it.
func typeOf(b *config.Block) string {
	switch {
	case b.IsResource():
		return b.Labels[0]
	case b.CalleeDir() != "" || b.Attr("source") == nil:
		return ""
	}
	source, _ := b.Attr("source").Root().StringLiteral()
	source, _, _ = strings.Cut(source, "?")
	return "module " + strings.NewReplacer("git::", "", "https://", "", ".git", "").Replace(strings.ToLower(source))
}

// madeUpKey is a key with a symbol in it, or the pattern of one, in one block.
type madeUpKey struct {
	block addrs.Block
	text  string
}

// comparableKey spells out the symbols in a key, which would otherwise change with the address of what they read.
func (v *Inventory) comparableKey(in *eval.Instance, b *config.Block, key addrs.Key) addrs.Key {
	if !eval.HoldsSymbol(key.Text()) {
		return key
	}
	id := madeUpKey{in.Address.Block(b.Address()), key.Text()}
	if _, known := v.keys[id]; !known {
		pattern := madeUpKey{id.block, v.trace.Describe(key.Text()).Pattern}
		v.counts[pattern]++
		v.madeUp[id.block] = true
		v.keys[id] = addrs.StringKey(pattern.text + "#" + strconv.Itoa(v.counts[pattern]))
	}
	return v.keys[id]
}

// HasChosen reports whether a value that is not known offline has had a say so far.
func (v *Inventory) HasChosen() bool { return v.sample != nil && v.sample.HasChosen }

// Switches lists the bools that are not known offline, and have had a say so far.
func (v *Inventory) Switches() []string { return slices.Sorted(maps.Keys(v.trace.Switches)) }

// ElementAt is what an instance of a block with count or for_each is made from.
func (v *Inventory) ElementAt(step addrs.Instance) Element {
	if element := v.elements[step]; element != nil {
		return element()
	}
	return Element{}
}

// HasMadeUpKeys reports whether a block has a key that comes from a value which is not known offline.
func (v *Inventory) HasMadeUpKeys(b addrs.Block) bool { return v.Unlisted[b] || v.madeUp[b] }

// firstNumber finds the 0 or the 1 that range(var.n) puts in a key under any Size.
var firstNumber = regexp.MustCompile(`\D0*[01]\D`)

// IsMadeUp reports whether the last key of one of the inventory's addresses comes from a value that
// is not known offline. A symbol shows that. A number does not, but changes with the Size of the Sample.
func (v *Inventory) IsMadeUp(step addrs.Instance) bool {
	switch {
	case step.Key == addrs.ComputedKey || eval.HoldsSymbol(step.Key.Text()):
		return true
	case step.Key == addrs.NoKey || v.trace == nil || !v.trace.HasMadeUp || !v.Declared.Has(step):
		return false
	}
	twin := v.twin().Declared
	if firstNumber.MatchString(step.Key.String()) && v.Declared.Count(step.Block) < twin.Count(step.Block) {
		return true
	}
	return twin.Count(step.Block) > 0 && !twin.Has(step)
}

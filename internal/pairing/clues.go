package pairing

import (
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/plan"
)

// clue is text that an object which goes may share with one that comes.
type clue struct {
	text    string
	follows *Pair // the pair from which it is known, or nil
}

func byNothing(*object) []clue { return []clue{{}} }

// byModule is for a block that is renamed in a module with several callers.
func byModule(o *object) []clue {
	if o.address.Module == addrs.Root {
		return nil
	}
	return []clue{{text: o.address.Module.String()}}
}

// byReader is each argument that reads the object, in an object that is in both versions.
func (p *pairer) byReader(o *object) []clue {
	return readerClues(o, func(f plan.Fact) string { return f.Slot })
}

// byPlaceInReader also goes by the position in a list. That is weak: [for r in R : r.id] gets another
// order with other keys.
func (p *pairer) byPlaceInReader(o *object) []clue {
	return readerClues(o, func(f plan.Fact) string { return f.Path })
}

func readerClues(o *object, place func(plan.Fact) string) (clues []clue) {
	for _, r := range o.readers {
		if r.partner != nil {
			clues = append(clues, clue{r.presentAddress().String() + " " + place(r.fact), r.pair})
		}
	}
	return clues
}

// byElement is what the object's instance is made from: "zoe" is the element of [0], and then a key.
func byElement(o *object) (clues []clue) {
	for _, element := range o.Elements {
		e := element()
		if e.Whole != "" {
			clues = append(clues, clue{text: "element " + e.Whole})
		}
		for _, name := range e.Names {
			clues = append(clues, clue{text: "name " + name})
		}
	}
	return clues
}

// byElementInBlock is byElement within one block.
func byElementInBlock(o *object) []clue {
	clues := byElement(o)
	for i := range clues {
		clues[i].text += " of " + o.countedBlock()
	}
	return clues
}

// countedBlock is an object's address without its last key.
func (o *object) countedBlock() string {
	for depth, step := range slices.Backward(o.address.Steps()) {
		if step.Key != addrs.NoKey {
			return o.address.Below(step.Instance(addrs.NoKey), depth+1).String()
		}
	}
	return o.address.String()
}

// byWholeAddress is for an address that is now in a module, or has left one, and is otherwise the same.
func byWholeAddress(o *object) (clues []clue) {
	own, other := "earlier ", "present "
	if !o.isEarlier {
		own, other = other, own
	}
	for depth := range o.address.Module.Calls() {
		clues = append(clues, clue{text: other + o.address.From(depth+1).Instance(o.address.Key).String()})
	}
	return append(clues, clue{text: own + o.address.String()})
}

func byWords(o *object) (clues []clue) {
	for _, word := range ownWords(o.address, addrs.Instance{}) {
		clues = append(clues, clue{text: word})
	}
	return clues
}

// byName is for a block that keeps its name and its keys in another module.
func byName(o *object) []clue { return []clue{{text: o.address.Name + keysOf(o.address)}} }

// byKeys is for a block that keeps its keys under another name.
func byKeys(o *object) []clue { return []clue{{text: keysOf(o.address)}} }

func keysOf(address addrs.Instance) (keys string) {
	for _, step := range address.Steps() {
		keys += step.Key.String()
	}
	return keys
}

// renamings is what the pairs so far have done to addresses.
type renamings struct {
	modules map[addrs.Module][]renaming[addrs.Module]
	blocks  map[addrs.Block][]renaming[addrs.Block]
	keys    map[oldKey][]renaming[addrs.Key]
}

type renaming[T comparable] struct {
	to T
	by *Pair
}

// oldKey is a key in one module, or with isAnywhere in any. An index means the same in two blocks only
// if they count the same list, so it has its element.
type oldKey struct {
	key        addrs.Key
	in         addrs.Module
	isAnywhere bool
	element    string
}

func newRenamings() renamings {
	return renamings{
		map[addrs.Module][]renaming[addrs.Module]{}, map[addrs.Block][]renaming[addrs.Block]{}, map[oldKey][]renaming[addrs.Key]{},
	}
}

// maxRenamings is where a name has become so many others that it is no clue.
const maxRenamings = 8

func note[K, T comparable](known map[K][]renaming[T], from K, to T, by *Pair) {
	if len(known[from]) <= maxRenamings && !slices.ContainsFunc(known[from], func(r renaming[T]) bool { return r.to == to }) {
		known[from] = append(known[from], renaming[T]{to, by})
	}
}

func usable[T comparable](renamings []renaming[T]) []renaming[T] {
	if len(renamings) > maxRenamings {
		return nil
	}
	return renamings
}

// learn compares two addresses step by step from their ends.
func (p *pairer) learn(gone, come *object) {
	from, to := gone.address.Steps(), come.address.Steps()
	for i, j := len(from)-1, len(to)-1; i >= 0 && j >= 0 && from[i] != to[j]; i, j = i-1, j-1 {
		a, b := from[i], to[j]
		if a.Module != b.Module {
			note(p.renamings.modules, a.Module, b.Module, gone.pair)
		}
		if a.Block != b.Block && a.Key == b.Key {
			note(p.renamings.blocks, a.Block, b.Block, gone.pair)
		}
		if a.Key != b.Key && a.Key != addrs.NoKey {
			for _, old := range gone.oldKeys(a) {
				note(p.renamings.keys, old, b.Key, gone.pair)
			}
		}
	}
}

func (o *object) oldKeys(step addrs.Instance) []oldKey {
	own := oldKey{key: step.Key, in: step.Module}
	if !step.Key.IsIndex() {
		return []oldKey{own, {key: step.Key, isAnywhere: true}}
	}
	own.element = o.element(step.Key).Whole
	return []oldKey{own}
}

func (o *object) element(key addrs.Key) plan.Element {
	for _, element := range slices.Backward(o.Elements) {
		if e := element(); e.Key == key {
			return e
		}
	}
	return plan.Element{}
}

// byAddress is the address of an object that comes. For one that goes, it is each address that the
// renamings of its module, its block or its key would give it.
func (p *pairer) byAddress(o *object) (clues []clue) {
	steps := o.address.Steps()
	if !o.isEarlier {
		for i := range steps {
			clues = append(clues, clue{text: underAnyName(steps, i, steps[i].Key)})
		}
		return append(clues, clue{text: o.address.String()})
	}
	add := func(depth int, step addrs.Instance, by *Pair) {
		clues = append(clues, clue{o.address.Below(step, depth+1).String(), by})
	}
	for i, step := range steps {
		var keys []renaming[addrs.Key]
		for _, old := range o.oldKeys(step) {
			keys = append(keys, usable(p.renamings.keys[old])...)
		}
		if keys == nil {
			keys = p.renamedParts(step.Key)
		}
		for _, key := range keys {
			add(i, step.Instance(key.to), key.by)
			if key.to != addrs.NoKey {
				clues = append(clues, clue{underAnyName(steps, i, key.to), key.by})
			}
		}
		for _, block := range usable(p.renamings.blocks[step.Block]) {
			add(i, block.to.Instance(step.Key), block.by)
		}
		for _, module := range usable(p.renamings.modules[step.Module]) {
			add(i, module.to.Block(step.Name).Instance(step.Key), module.by)
			for _, key := range keys {
				add(i, module.to.Block(step.Name).Instance(key.to), key.by)
			}
		}
	}
	return clues
}

// maxKeyWords bounds the parts of a key that are looked up.
const maxKeyWords = 8

var keyWord = regexp.MustCompile(`[A-Za-z0-9]+`)

// renamedParts gives "billing-admin" for "pay-admin", where "pay" has become "billing".
func (p *pairer) renamedParts(key addrs.Key) (keys []renaming[addrs.Key]) {
	text := key.Text()
	words := keyWord.FindAllStringIndex(text, maxKeyWords)
	for i, first := range words {
		for _, last := range words[i:] {
			part := oldKey{key: addrs.StringKey(text[first[0]:last[1]]), isAnywhere: true}
			for _, r := range usable(p.renamings.keys[part]) {
				keys = append(keys, renaming[addrs.Key]{addrs.StringKey(text[:first[0]] + r.to.Text() + text[last[1]:]), r.by})
			}
		}
	}
	return keys
}

// underAnyName is an address with another key at one step, and without that step's name.
func underAnyName(steps []addrs.Instance, at int, key addrs.Key) string {
	parts := []string{steps[at].Module.String(), "*" + key.String()}
	for _, step := range steps[at+1:] {
		parts = append(parts, step.Name+step.Key.String())
	}
	return strings.Join(parts, ".")
}

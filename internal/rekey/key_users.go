package rekey

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// keyedValue is an expression whose keys change with the origin's.
type keyedValue struct {
	node      *config.Node
	span      config.Span // of node, without the steps that read into the value
	form      form
	mixed     bool // it has other keys too, which stay
	converted bool // it is a map, where a loop over it would give an object

	// keyOfValue is an element's old key in terms of each.value. It is "" once the values may
	// differ from those that the origin's loop gives.
	keyOfValue string
}

type form int

const (
	keyedMap form = iota
	oldSet        // was a set of old keys, and becomes a map to them
	keyList       // keys(x)
	keySet        // toset(keys(x))
)

func (c keyedValue) at(n *config.Node) keyedValue {
	c.node, c.span = n, n.Span()
	return c
}

// keyUse is a variable whose value is a key, and so changes.
type keyUse struct {
	node *config.Node
	of   keyedValue
}

// keyUsers is everything in a module that the keys reach. Only what is known to be indifferent to
// them lets them pass; anything else is an observer, and is shown the old keys. Keys stop at the
// module's outputs, and enter only a call whose module can take them as it is, so no other module's keys change.
type keyUsers struct {
	reach
	followOptions
	module *config.Module
	seen   map[*config.Node]bool

	calls    []*config.Block // that lead to module, if it is not the origin's
	obstacle *reason.Reason  // why the keys could not enter some call
}

type followOptions struct {
	orderKept bool                  // the new keys sort as the old ones did
	byOldKey  map[*config.Node]bool // keyed values in which an element is looked up by its old key
	view      *config.View          // if set, the keys may enter calls
}

// reach is what has been found so far. It only grows by appending, so restoring a copy undoes a search.
type reach struct {
	members   []member
	inner     []innerBlock
	inputs    []*config.Attr // the arguments through which the keys enter calls
	exports   []keyedValue   // the outputs through which they leave a called module
	keyUses   []keyUse
	lookups   []lookup
	observers []keyedValue
	outdated  []lookup       // by an old key, which must be translated
	passing   []*config.Node // key uses that hand the key on to a keyed value
	foreign   []*config.Node // maps whose keys join the origin's
	emptySets []*config.Node // that must become empty maps
	visited   []*config.Node
}

// cost counts the places that need extra code to keep their value.
func (r reach) cost() int { return len(r.observers) + len(r.outdated) }

func findKeyUsers(origins []Origin, opts followOptions) *keyUsers {
	f := &keyUsers{module: origins[0].Node.Module(), followOptions: opts, seen: map[*config.Node]bool{}}
	for _, o := range origins {
		whole, _ := o.whole()
		c := keyedValue{keyOfValue: o.oldKeyOfValue()}.at(whole)
		if o.isSet() {
			c.form = oldSet
		}
		f.follow(c, refs.At(whole))
	}
	f.foreign = slices.DeleteFunc(f.foreign, func(n *config.Node) bool { return f.seen[n] })
	return f
}

// letThrough reports whether next, which is made from a keyed value as keys(local.m) is, gets the
// new keys too. It does if it leads to a block, or with orIfFree if nothing that reads it needs the
// old keys. Otherwise nothing is recorded, and the caller restores the old keys once, in local.m's
// place, rather than at every reader of next.
func (f *keyUsers) letThrough(next keyedValue, orIfFree bool) bool {
	before, again := f.reach, f.seen[next.node]
	f.follow(next, refs.At(next.node))
	if again || len(f.members)+len(f.inner) > len(before.members)+len(before.inner) || orIfFree && f.cost() == before.cost() {
		return true
	}
	for _, n := range f.visited[len(before.visited):] {
		delete(f.seen, n)
	}
	f.reach = before
	return false
}

func (r reach) isMember(b *config.Block) bool {
	return slices.ContainsFunc(r.members, func(m member) bool { return m.block == b })
}

func (f *keyUsers) observe(c keyedValue) { f.observers = append(f.observers, c) }

// follow records what each use of a value does with the keys.
func (f *keyUsers) follow(c keyedValue, start refs.Use) {
	uses, through := refs.Uses(start)
	uses = slices.DeleteFunc(uses, func(u refs.Use) bool { return f.seen[u.Node] })
	for _, n := range through {
		if !f.seen[n] {
			f.seen[n], f.visited = true, append(f.visited, n)
		}
	}
	for _, u := range uses {
		c.node, c.span = u.Node, u.Span
		f.use(c, u.Step)
	}
}

func (f *keyUsers) use(c keyedValue, step hcl.Traverser) {
	n, key := c.node, c.node.IndexKey()
	_, inLoop := n.Parent.Loop()
	switch kind := n.Attr.Block.Type; {
	case kind == "moved" || kind == "removed":
	case (step != nil || key != nil) && c.form != keyedMap:
		f.observe(c)
	case step != nil:
		f.look(lookup{of: c, step: step})
	case key != nil:
		f.look(lookup{of: c, key: key})
	case n.Attr.TakesAddresses():
	case n.Parent == nil:
		f.attribute(c)
	case inLoop:
		f.loop(c)
	case n.Parent.IsConditional():
		f.conditional(c)
	case n.Parent.Function() != "":
		f.call(c)
	default:
		f.observe(c)
	}
}

func (f *keyUsers) look(l lookup) {
	switch {
	case !f.byOldKey[l.of.node]:
		f.lookups = append(f.lookups, l)
	case l.isIndex() && !l.of.mixed:
		f.outdated = append(f.outdated, l)
	default:
		f.observe(l.of)
	}
}

func (f *keyUsers) attribute(c keyedValue) {
	a, b := c.node.Attr, c.node.Attr.Block
	switch {
	case f.view != nil && b.IsCall() && !a.Repeats() && f.enter(c):
	case f.calls != nil && b.Type == "output" && a.Name == "value":
		f.exports = append(f.exports, c)
	case a.Name != "for_each" || c.form == keyList:
		f.observe(c)
	case a.Repeats() || b.IsAction():
		f.members = append(f.members, member{block: b, mixed: c.mixed})
		f.bind(c, b.Uses(config.EachKey), b.Uses(config.EachValue))
		for _, reference := range refs.References(f.module, b.Address()) {
			f.follow(keyedValue{mixed: c.mixed}, reference)
		}
	case b.Type == "import":
		f.bind(c, b.Uses(config.EachKey), b.Uses(config.EachValue))
	case b.Type == "dynamic" && f.keepsOrder(c):
		c.keyOfValue = "" // its iterator is not named each
		f.bind(c, b.Uses(config.EachKey), b.Uses(config.EachValue))
	default:
		f.observe(c)
	}
}

func (f *keyUsers) keepsOrder(c keyedValue) bool { return f.orderKept && !c.mixed }

// bind records the variables that range over a keyed value's keys.
func (f *keyUsers) bind(c keyedValue, keys, values []*config.Node) {
	if c.form == keyList || c.form == keySet {
		keys = append(keys, values...)
	}
	for _, n := range keys {
		f.keyUses = append(f.keyUses, keyUse{n, c})
	}
}

func (f *keyUsers) loop(c keyedValue) {
	loop, _ := c.node.Parent.Loop()
	keys, values := loop.Uses(config.LoopKey), loop.Uses(config.LoopValue)
	if c.node != loop.Coll || refs.ShowsOrder(loop) && !f.keepsOrder(c) || c.form == keyList && len(keys) > 0 {
		f.observe(c)
		return
	}
	c.keyOfValue = ""
	first := len(f.keyUses)
	f.bind(c, keys, values)
	// A loop that hands the key on is a keyed value too.
	result, next := loop.Key, keyedValue{mixed: c.mixed}.at(loop.Node)
	if result == nil {
		result, next.form = loop.Value, keyList
	}
	hands := slices.ContainsFunc(f.keyUses[first:], func(u keyUse) bool { return u.node == result.Inner() })
	if hands && !loop.IsDirective() && f.letThrough(next, true) {
		f.passing = append(f.passing, result.Inner())
	}
}

func (f *keyUsers) conditional(c keyedValue) {
	choice, _ := c.node.Parent.Conditional()
	other, next := choice.Other(c.node), c.at(choice.Node)
	next.converted = true
	if c.form != oldSet { // whose values are all strings, and so need no conversion
		next.keyOfValue = ""
	}
	if f.join(c, next, []*config.Node{other}) && c.form == oldSet {
		f.emptySets = append(f.emptySets, other)
	}
}

// join follows a keyed value into an expression that has other operands, if that leads to a block.
func (f *keyUsers) join(c, next keyedValue, others []*config.Node) bool {
	others = slices.DeleteFunc(slices.Clone(others), func(n *config.Node) bool { return n == c.node || refs.IsEmpty(n) })
	if len(others) > 0 {
		next.mixed, next.keyOfValue = true, ""
	}
	if len(others) > 0 && c.form != keyedMap || !f.letThrough(next, false) {
		f.observe(c)
		return false
	}
	f.foreign = append(f.foreign, others...)
	return true
}

func (f *keyUsers) call(c keyedValue) {
	p := c.node.Parent
	next, first := c.at(p), c.node == p.Kids[0]
	isMap, isKeys := c.form == keyedMap, c.form == keyList || c.form == keySet
	switch name := p.Function(); {
	case p.Expands():
		f.observe(c)
	case name == "length":
	case name == "values" && isMap && (f.keepsOrder(c) || refs.IsUnordered(p)):
	case first && (name == "lookup" && isMap || name == "contains" && isKeys) && len(p.Kids) > 1:
		f.look(lookup{of: c, key: p.Kids[1]})
	case name == "nonsensitive" || name == "sort" && c.form == keyList:
		f.join(c, next, nil)
	case isMap && refs.KeepsKeys.Has(name):
		if refs.UnifiesTypes.Has(name) {
			next.converted, next.keyOfValue = true, ""
		}
		f.join(c, next, p.Kids)
	case name == "keys" && isMap || refs.IsUnordered(c.node) && isKeys:
		next.form, next.keyOfValue = keySet, ""
		if isMap {
			next.form = keyList
		}
		if !f.letThrough(next, true) {
			f.observe(c)
		}
	default:
		f.observe(c)
	}
}

// variable names one element of a keyed value in generated code.
func (c keyedValue) variable(taken map[string]bool) string {
	if b := c.node.Target(); b != nil && (!b.IsCall() || b.IsRepeated()) {
		return hclgen.Instance(b, taken)
	}
	return hclgen.Fresh(taken, "value", "item")
}

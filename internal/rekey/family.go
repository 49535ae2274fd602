package rekey

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/refs"
)

// carrier is an expression whose keys change with the origin's.
type carrier struct {
	node      *config.Node
	form      form
	mixed     bool // it has other keys too, which stay
	converted bool // it is a map, where a loop over it would give an object
	direct    bool // its values are the origin's
}

type form int

const (
	keyedMap form = iota
	oldSet        // was a set of old keys, and becomes a map to them
	keyList       // keys(x)
	keySet        // toset(keys(x))
)

func (c carrier) at(n *config.Node) carrier {
	c.node = n
	return c
}

// member is a block that has the keys as instance keys.
type member struct {
	block *config.Block
	mixed bool
}

// keyUse is a variable whose value is a key, and so changes.
type keyUse struct {
	node *config.Node
	of   carrier
}

// family is everything in a module that the keys reach. Only what is known to be indifferent to
// them lets them pass; anything else is an observer, and is shown the old keys. Keys stop at the
// module's inputs and outputs, so no other module's code changes.
type family struct {
	reach
	module    *config.Module
	orderKept bool                  // the new keys sort as the old ones did
	byOldKey  map[*config.Node]bool // carriers in which an element is looked up by its old key
	seen      map[*config.Node]bool
}

// reach only ever grows by appending, so a copy of it is a point to return to.
type reach struct {
	members   []member
	keyUses   []keyUse
	lookups   []lookup
	observers []carrier
	outdated  []lookup       // by an old key, which must be translated
	passing   []*config.Node // key uses that hand the key on to a carrier
	foreign   []*config.Node // maps whose keys join the origin's
	emptySets []*config.Node // that must become empty maps
	visited   []*config.Node
}

// cost counts the places that need extra code to keep their value.
func (r reach) cost() int { return len(r.observers) + len(r.outdated) }

func followKeys(origins []Origin, orderKept bool, byOldKey map[*config.Node]bool) *family {
	f := &family{module: origins[0].Node.Module(), orderKept: orderKept, byOldKey: byOldKey, seen: map[*config.Node]bool{}}
	for _, o := range origins {
		whole, _ := o.whole()
		c := carrier{node: whole, direct: true}
		if o.isSet() {
			c.form = oldSet
		}
		f.follow(c)
	}
	f.foreign = slices.DeleteFunc(f.foreign, func(n *config.Node) bool { return f.seen[n] })
	return f
}

// attempt follows next, and takes that back unless it reaches a block, or costs nothing.
func (f *family) attempt(next carrier, free bool) bool {
	before, again := f.reach, f.seen[next.node]
	f.follow(next)
	if again || len(f.members) > len(before.members) || free && f.cost() == before.cost() {
		return true
	}
	for _, n := range f.visited[len(before.visited):] {
		delete(f.seen, n)
	}
	f.reach = before
	return false
}

func (f *family) observe(c carrier) { f.observers = append(f.observers, c) }

func (f *family) follow(c carrier) {
	n, p := c.node, c.node.Parent
	if f.seen[n] {
		return
	}
	f.seen[n], f.visited = true, append(f.visited, n)
	if p == nil {
		f.attribute(c)
		return
	}
	switch e := p.Expr.(type) {
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr:
		f.follow(c.at(p))
	case *hclsyntax.IndexExpr:
		f.pick(c, n == p.Kids[0], lookup{of: c, key: p.Kids[1]})
	case *hclsyntax.RelativeTraversalExpr:
		f.pick(c, true, lookup{of: c, step: e.Traversal[0]})
	case *hclsyntax.ForExpr:
		f.loop(c)
	case *hclsyntax.ConditionalExpr:
		f.conditional(c)
	case *hclsyntax.FunctionCallExpr:
		f.call(c)
	default:
		f.observe(c)
	}
}

func (f *family) pick(c carrier, isCollection bool, l lookup) {
	if isCollection && c.form == keyedMap {
		f.look(l)
	} else {
		f.observe(c)
	}
}

func (f *family) look(l lookup) {
	switch {
	case !f.byOldKey[l.of.node]:
		f.lookups = append(f.lookups, l)
	case l.isIndex() && !l.of.mixed:
		f.outdated = append(f.outdated, l)
	default:
		f.observe(l.of)
	}
}

func (f *family) references(c carrier, address string) {
	for _, n := range f.module.References(address) {
		switch rest := n.Ref().Rest; {
		case n.Attr.Block.Type == "moved" || n.Attr.Block.Type == "removed":
		case len(rest) > 0:
			f.pick(c.at(n), true, lookup{of: c.at(n), step: rest[0]})
		case n.Attr.TakesAddresses() && n.IndexKey() == nil:
		default:
			f.follow(c.at(n))
		}
	}
}

func (f *family) attribute(c carrier) {
	a, b := c.node.Attr, c.node.Attr.Block
	switch {
	case a.IsLocal():
		f.references(c, a.Address())
	case a.Name != "for_each" || c.form == keyList:
		f.observe(c)
	case a.Repeats():
		f.members = append(f.members, member{b, c.mixed})
		f.bind(c, b.Uses(config.EachKey), b.Uses(config.EachValue))
		f.references(carrier{mixed: c.mixed}, b.Address())
	case b.Type == "import" || b.Type == "dynamic" && f.keepsOrder(c):
		c.direct = c.direct && b.Type == "import"
		f.bind(c, b.Uses(config.EachKey), b.Uses(config.EachValue))
	default:
		f.observe(c)
	}
}

func (f *family) keepsOrder(c carrier) bool { return f.orderKept && !c.mixed }

// bind records the variables that range over a carrier's keys.
func (f *family) bind(c carrier, keys, values []*config.Node) {
	if c.form == keyList || c.form == keySet {
		keys = append(keys, values...)
	}
	for _, n := range keys {
		f.keyUses = append(f.keyUses, keyUse{n, c})
	}
}

func (f *family) loop(c carrier) {
	loop, _ := c.node.Parent.Loop()
	keys, values := loop.Uses(config.LoopKey), loop.Uses(config.LoopValue)
	ordered := loop.Key == nil && loop.Outer().Parent.Function() != "toset" || loop.For.Group
	if c.node != loop.Coll || ordered && !f.keepsOrder(c) || c.form == keyList && len(keys) > 0 {
		f.observe(c)
		return
	}
	c.direct = false
	first := len(f.keyUses)
	f.bind(c, keys, values)
	// A loop that hands the key on is a carrier too.
	result, next := loop.Key, carrier{node: loop.Node, mixed: c.mixed}
	if result == nil {
		result, next.form = loop.Value, keyList
	}
	hands := slices.ContainsFunc(f.keyUses[first:], func(u keyUse) bool { return u.node == result.Inner() })
	if hands && !loop.IsDirective() && f.attempt(next, true) {
		f.passing = append(f.passing, result.Inner())
	}
}

func (f *family) conditional(c carrier) {
	if c.node == c.node.Parent.Kids[0] {
		f.observe(c)
		return
	}
	other := otherBranch(c.node)
	next := c.at(c.node.Parent)
	next.converted, next.direct = true, c.form == oldSet
	if f.join(c, next, []*config.Node{other}) && c.form == oldSet {
		f.emptySets = append(f.emptySets, other)
	}
}

// join follows a carrier into an expression that has other operands, if that leads to a block.
func (f *family) join(c, next carrier, others []*config.Node) bool {
	others = slices.DeleteFunc(slices.Clone(others), func(n *config.Node) bool { return n == c.node || refs.IsEmpty(n) })
	if len(others) > 0 {
		next.mixed, next.direct = true, false
	}
	if len(others) > 0 && c.form != keyedMap || !f.attempt(next, false) {
		f.observe(c)
		return false
	}
	f.foreign = append(f.foreign, others...)
	return true
}

func (f *family) call(c carrier) {
	p := c.node.Parent
	next, first := c.at(p), c.node == p.Kids[0]
	isMap, isKeys := c.form == keyedMap, c.form == keyList || c.form == keySet
	switch name := p.Function(); {
	case p.Expands():
		f.observe(c)
	case name == "length":
	case name == "values" && isMap && (f.keepsOrder(c) || p.Outer().Parent.Function() == "toset"):
	case first && (name == "lookup" && isMap || name == "contains" && isKeys) && len(p.Kids) > 1:
		f.look(lookup{of: c, key: p.Kids[1]})
	case name == "nonsensitive" || name == "sort" && c.form == keyList:
		f.join(c, next, nil)
	case isMap && (name == "merge" || name == "try" || name == "coalesce" || name == "tomap"):
		if name == "tomap" || name == "coalesce" {
			next.converted, next.direct = true, false
		}
		f.join(c, next, p.Kids)
	case name == "keys" && isMap || name == "toset" && isKeys:
		if next.form, next.direct = keySet, false; isMap {
			next.form = keyList
		}
		if !f.attempt(next, true) {
			f.observe(c)
		}
	default:
		f.observe(c)
	}
}

// variable names one element of a carrier in generated code.
func (c carrier) variable(taken map[string]bool) string {
	if b := c.node.Target(); b != nil {
		return hclgen.Instance(b, taken)
	}
	return hclgen.Fresh(taken, "value", "item")
}

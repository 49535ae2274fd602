package keys

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// Opposite is two conditions that never both hold: one for a block to have an instance, and one for
// an index into that block to be evaluated.
type Opposite struct {
	Block, Index Test
	// Always is false if the conditions test an element, and another element may have the same name.
	Always bool
}

// Test is a condition as it is written.
type Test struct {
	*config.Node
	Want bool // the value that it must have
}

// Opposite looks for such conditions. The target refers to a block with for_each or count, and key is
// nil if the index is a literal. It finds none under any further condition or loop that may be a guard.
func (s *Solver) Opposite(target, key *config.Node) (Opposite, bool) {
	s.steps = maxSteps
	path := pathTo(target)
	if len(path) == 0 || s.mayGuardByCount(target) {
		return Opposite{}, false
	}
	instances := s.instancesOf(target.Target())
	if len(instances.conds) == 0 {
		return Opposite{}, false
	}
	for _, keepReplaced := range []bool{false, true} {
		at := s.contexts(path, expansion{keepReplaced: keepReplaced})[0]
		x := indexUse{Solver: s, context: at, target: target, instances: instances, key: s.unique()}
		if key != nil {
			x.key = s.term(key, at.env)
		}
		if opposite, ok := x.opposite(); ok {
			return opposite, true
		}
	}
	return Opposite{}, false
}

// IsSwitched reports whether a condition decides which instances a block with for_each or count has.
func (s *Solver) IsSwitched(b *config.Block) bool {
	s.steps = maxSteps
	return len(s.instancesOf(b).conds) > 0
}

// instancesOf gives only the conditions for a block with count.
func (s *Solver) instancesOf(b *config.Block) row {
	if b.Attr("for_each") != nil {
		return s.repetition(b, expansion{})[0]
	}
	instances := row{key: s.unique()}
	if test, want, _ := refs.Switch(b.Attr("count").Root()); test != nil {
		instances.conds = s.conditions(s.term(test, nil), want, test)
	}
	return instances
}

// mayGuardByCount reports whether n is in a block with count = COND ? N : 0, where N may be zero
// whenever COND is true.
func (s *Solver) mayGuardByCount(n *config.Node) bool {
	count := n.Attr.Block.Top().Attr("count")
	if count == nil || !count.Repeats() || !isPerInstance(n.Attr) {
		return false
	}
	_, _, number := refs.Switch(count.Root())
	t := s.term(number, nil)
	if t.calls("length", 1) {
		t = t.args[0]
	}
	return t.op != opLiteral && t.op != opTuple && !s.isInput(t)
}

// indexUse is an index into a block, with what holds where it is evaluated.
type indexUse struct {
	*Solver
	context
	target    *config.Node
	key       *term
	instances row
}

func (x indexUse) opposite() (Opposite, bool) {
	decisive := slices.DeleteFunc(slices.Clone(x.instances.conds), func(c condition) bool { return !x.isDecidedByKey(c.term, map[*term]bool{}) })
	if opposite, ok := x.opposedTo(decisive); ok {
		opposite.Always = true
		return opposite, true
	}
	if !x.hasSameKey() || !namesElement(x.key.asKey()) {
		return Opposite{}, false
	}
	// Records of type "A" and of type "AAAA" do share their names.
	notByValue := slices.DeleteFunc(slices.Clone(x.instances.conds), func(c condition) bool {
		subject, _ := c.comparedLiteral()
		return subject != nil && slices.ContainsFunc(x.all.conds, func(other condition) bool {
			otherSubject, _ := other.comparedLiteral()
			return otherSubject == subject && x.shapeOf(subject).kind != Bool
		})
	})
	return x.opposedTo(notByValue)
}

// namesElement reports whether a key is the element itself or its name, which two elements rarely share.
// They often share any other attribute: a private subnet looks up the public one by subnet.zone.
func namesElement(key *term) bool {
	if key.op == opAttr && slices.Contains([]string{"name", "id", "key"}, key.text) {
		key = key.args[0].asKey()
	}
	return key.op == opValue
}

func (x indexUse) hasSameKey() bool { return x.key.asKey() == x.instances.key.asKey() }

// isDecidedByKey reports whether t, in a condition of the block, has one value for all elements that give the key.
func (x indexUse) isDecidedByKey(t *term, seen map[*term]bool) bool {
	key := x.key.asKey()
	switch {
	case seen[t], x.hasSameKey() && t == key && x.isString(key):
		return true
	case t.op == opElement:
		return x.hasSameKey() && key.op == opKey && key.args[0] == t && x.hasDistinctKeys(t.args[0])
	case t.op == opUnique:
		return false // it may be a position, or a value in a merge
	}
	seen[t] = true
	return !slices.ContainsFunc(t.args, func(arg *term) bool { return !x.isDecidedByKey(arg, seen) })
}

// hasDistinctKeys is false for an inner collection: two elements of the outer one can each hold a key.
func (x indexUse) hasDistinctKeys(collection *term) bool {
	return !slices.ContainsFunc(x.instances.elements, func(e *term) bool { return collection.mentions(e, map[*term]bool{}) })
}

// opposedTo looks for a condition around the index that cannot hold together with some of the block's.
func (x indexUse) opposedTo(conds []condition) (Opposite, bool) {
	var ofBlock, ofIndex []condition
	for _, test := range byTest(conds) {
		for _, around := range byTest(x.all.conds) {
			if ofBlock == nil && x.excludes(test, around) {
				ofBlock, ofIndex = test, around
			}
		}
	}
	if ofBlock == nil || x.excludes(x.all.conds, x.all.conds) || x.mayBeGuarded(ofBlock, ofIndex) {
		return Opposite{}, false
	}
	return Opposite{Block: ofBlock[0].test(), Index: ofIndex[0].test()}, true
}

func (s *Solver) excludes(a, b []condition) bool {
	return len(s.excludedBy(a, b)) > 0 || len(s.excludedBy(b, a)) > 0
}

// byTest groups the conditions by the test that they are parts of.
func byTest(conds []condition) (groups [][]condition) {
	for i, c := range conds {
		if i == 0 || c.from != conds[i-1].from {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], c)
	}
	return groups
}

// mayBeGuarded reports whether something else may keep the index from ever being evaluated.
func (x indexUse) mayBeGuarded(ofBlock, ofIndex []condition) bool {
	target := x.reference(x.target.Ref(), nil)
	for _, e := range x.all.elements {
		givesKey := slices.Contains(x.instances.elements, e) || x.key.mentions(e, map[*term]bool{})
		isWrittenOut := e.args[0].op == opTuple || e.args[0].op == opObject // as in for_each = var.on ? [1] : []
		if !givesKey && !isWrittenOut || e.mentions(target, map[*term]bool{}) {
			return true
		}
	}
	return slices.ContainsFunc(x.all.conds, func(c condition) bool {
		sharesInput := slices.ContainsFunc(ofBlock, func(other condition) bool { return other.mentions(c.subject(), map[*term]bool{}) })
		switch {
		case x.instances.implies(c), row{elements: x.all.elements}.implies(c), x.excludes([]condition{c}, ofBlock):
			return false
		case c.from == ofIndex[0].from:
			return !x.isInput(c.subject()) && !sharesInput
		}
		return c.from.Attr == x.target.Attr || !x.isInput(c.subject())
	})
}

// subject is x in x, !x, x == "a" and x != "a".
func (c condition) subject() *term {
	t := c.term
	if t.calls("!", 1) {
		t = t.args[0]
	}
	if compared, _ := t.comparedLiteral(); compared != nil {
		return compared
	}
	return t
}

// isInput reports whether t is a variable, or an attribute of one.
func (s *Solver) isInput(t *term) bool {
	for t.op == opAttr {
		t = t.args[0]
	}
	b := s.module.Block(t.text)
	return t.op == opRef && b != nil && b.Type == "variable"
}

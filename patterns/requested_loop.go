package patterns

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// readForEach chooses the loops that get the key. Those are the nearest whose variables it uses.
// If it uses only each, it is the loop that makes the block's map, and failing that a new one.
func (m *KeyRequest) readForEach(a *Analysis) {
	forEach := m.Block.Attr("for_each").Root()
	names := loopNames(a.Module, m.Key)
	levels := loopsBehind(a, forEach)
	m.Loops = slices.Concat(levels...)
	for _, o := range m.Loops {
		m.readPresentKey(a, o)
	}
	own := ownLoop(a, m.Block, levels)
	if own.Origins[0].Unwritten {
		levels = append(levels, []*KeyOrigin{own})
	}
	m.Targets = []*KeyOrigin{own}
	if len(names) > 0 {
		named := nearestWith(names, levels)
		if m.NamesNoLoop = named == nil; named != nil {
			m.Targets = named
		}
	}
	m.Loops = slices.DeleteFunc(m.Loops, func(o *KeyOrigin) bool { return o.Refusal != nil })
	for _, o := range m.Targets {
		m.Refusal = cmp.Or(m.Refusal, o.Refusal)
	}
	if m.Refusal != nil {
		m.Targets = nil
	}
	for _, o := range m.Targets {
		o.Blocks = []*config.Block{m.Block}
		m.addTwins(a, o)
	}
	if m.Positional && m.Refusal == nil {
		if found, position := m.Targets[0].match(isPositionIn(a)); position != nil {
			found.Rule = PositionKey
			m.Positions = found
		}
	}
}

func (m *KeyRequest) readPresentKey(a *Analysis, o *KeyOrigin) {
	if o.Key != nil {
		m.Hashed = m.Hashed || refs.FindInText(o.Key, isHash) != nil
		m.Positional = m.Positional || refs.FindInText(o.Key, isPositionIn(a)) != nil
	}
}

func isPositionIn(a *Analysis) func(*config.Node) bool {
	return func(n *config.Node) bool { return positionIn(a.Solver, n) != nil }
}

// loopNames lists the names in a key that only a loop can give a meaning.
func loopNames(m *config.Module, key string) (names []string) {
	expr, err := config.ParseExpression(key)
	if err != nil {
		return nil
	}
	for _, t := range expr.Variables() {
		isResource := len(t) > 1 && m.Block(t.RootName()+"."+addrs.StepName(t[1])) != nil
		if !hclgen.IsReserved(t.RootName()) && !isResource {
			names = append(names, t.RootName())
		}
	}
	return names
}

// loopsBehind lists the loops that make the keys of a for_each or hand them on, level by level:
// first those that make the map itself, and then those that make what these are over.
func loopsBehind(a *Analysis, forEach *config.Node) (levels [][]*KeyOrigin) {
	tracer := refs.Tracer{IsList: func(*config.Node) bool { return true }} // so that it stops at every loop
	for maps := []*config.Node{forEach}; len(maps) > 0 && len(levels) < maxKeyDepth; {
		var level []*KeyOrigin
		var next []*config.Node
		for _, n := range maps {
			if inherited := inheritedForEach(n); inherited != nil {
				next = append(next, inherited)
			}
			for _, source := range tracer.Keys(n) {
				loop, isLoop := source.Maker.Loop()
				if isLoop && loop.KeepsKeys() && !isList(a.Solver, loop.Coll) {
					next = append(next, loop.Coll)
				}
				if o := loopAt(a, source.Maker); o != nil {
					level = append(level, o)
				}
			}
		}
		levels, maps = append(levels, level), next
	}
	return levels
}

// inheritedForEach is the for_each of the block that n stands for, or nil.
func inheritedForEach(n *config.Node) *config.Node {
	n = refs.Inline(n)
	if forEach := n.Target().Attr("for_each"); forEach != nil && len(n.Ref().Rest) == 0 {
		return forEach.Root()
	}
	return nil
}

// loopAt reads a map loop, or a set of a list loop, without its twins. It is nil for anything else.
func loopAt(a *Analysis, maker *config.Node) *KeyOrigin {
	found := originFinder{a, map[rekey.Origin]*KeyOrigin{}}.read(refs.KeySource{Maker: maker})
	if len(found) == 0 {
		return nil
	}
	o := found[0]
	if o.Refusal == nil && o.Key != nil {
		o.Origins[0].OldIsString = o.Origins[0].OldIsString || a.Solver.Kind(o.Key) == keys.String
	}
	return o
}

// ownLoop is the loop whose keys and values are each.key and each.value of a block.
func ownLoop(a *Analysis, b *config.Block, levels [][]*KeyOrigin) *KeyOrigin {
	forEach := b.Attr("for_each").Root()
	if len(levels[0]) != 1 || a.Solver.Kind(forEach) == keys.Set {
		return newLoop(a, forEach, b)
	}
	o := levels[0][0]
	if o.Refusal != nil {
		return newLoop(a, forEach, b) // a loop that groups its elements, for one, stays as it is inside the new one
	}
	_, isInPlace := forEach.Inner().Loop()
	if isInPlace || o.Loop.Key != nil && rekey.MakesAllKeys(o.Origins, b) {
		return o
	}
	return newLoop(a, forEach, b)
}

// newLoop describes { for key, queue in var.queues : key => queue }, which a for_each could be as well.
func newLoop(a *Analysis, forEach *config.Node, namedAfter *config.Block) *KeyOrigin {
	taken := forEach.Names()
	o := rekey.Origin{Node: forEach, Unwritten: true, Coll: hclgen.Operand(forEach), OldIsString: true}
	if b := forEach.Target(); b != nil && b.IsRepeated() && len(forEach.Ref().Rest) == 0 {
		o.ValVar = hclgen.Instance(b, taken)
	} else {
		o.ValVar = hclgen.Fresh(taken, elementName(forEach, namedAfter), "item")
	}
	o.Old = o.ValVar
	if a.Solver.Kind(forEach) != keys.Set {
		o.KeyVar = hclgen.Fresh(taken, "key", "k")
		o.Old = o.KeyVar
	}
	return &KeyOrigin{Origins: []rekey.Origin{o}, Coll: forEach}
}

// elementName names an element of a for_each after its collection, or else after a block.
func elementName(forEach *config.Node, b *config.Block) string {
	name, label := hclgen.ElementName(cmp.Or(refs.SetList(forEach), forEach)), hclgen.Noun(b)
	if name == "item" && label != "" {
		return label
	}
	return name
}

// nearestWith lists the loops that have all of some variables, from the first level that has any.
func nearestWith(names []string, levels [][]*KeyOrigin) []*KeyOrigin {
	for _, level := range levels {
		found := slices.DeleteFunc(slices.Clone(level), func(o *KeyOrigin) bool {
			bound := o.variables()
			return slices.ContainsFunc(names, func(name string) bool { return !bound[name] })
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// variables is those of the origin's loop, and of the loops around it.
func (o *KeyOrigin) variables() map[string]bool {
	bound, inner := map[string]bool{}, o.Key
	if o.Refusal == nil {
		inner = o.Origins[0].Node
		bound[o.Origins[0].KeyVar], bound[o.Origins[0].ValVar] = true, true
	}
	for n := inner.Parent; n != nil; n = n.Parent {
		if loop, ok := n.Loop(); ok && !inner.Within(loop.Coll) {
			bound[loop.For.KeyVar], bound[loop.For.ValVar] = true, true
		}
	}
	return bound
}

// addTwins adds the for_each of other blocks that are in the same words. Such a block is re-keyed too
// if the user gives it the same key, or if it is a companion.
func (m *KeyRequest) addTwins(a *Analysis, o *KeyOrigin) {
	words := o.Origins[0]
	if words.Node.Outer() != m.Block.Attr("for_each").Root() {
		return
	}
	for i := 0; i < len(o.Blocks); i++ {
		for _, other := range withForEach(a.Module) {
			key := a.RequestedKey(other)
			isCompanion := key == "" && areCompanions(words, other, o.Blocks[i])
			if slices.Contains(o.Blocks, other) || key != m.Key && !isCompanion {
				continue
			}
			forEach := other.Attr("for_each").Root()
			twin := loopAt(a, forEach.Inner())
			if words.Unwritten {
				twin = newLoop(a, forEach, m.Block)
			}
			if twin != nil && twin.Refusal == nil && inSameWords(words, twin.Origins[0]) {
				o.Blocks, o.Origins = append(o.Blocks, other), append(o.Origins, twin.Origins[0])
			}
		}
	}
}

func inSameWords(a, b rekey.Origin) bool {
	isSameKind := a.Node.Function() == b.Node.Function()
	a.Node = b.Node
	return isSameKind && a == b
}

// areCompanions reports whether one of two blocks picks the other's instances by each.key. Over a plain
// map, that counts only where no other key can be written, as in replace_triggered_by.
func areCompanions(o rekey.Origin, a, b *config.Block) bool {
	picks := func(from, other *config.Block) bool {
		return slices.ContainsFunc(from.Uses(config.EachKey), func(use *config.Node) bool {
			_, picked := refs.PickedBy(use)
			return picked != nil && picked.Target() == other && (!o.Unwritten || use.Attr.TakesAddresses())
		})
	}
	return picks(a, b) || picks(b, a)
}

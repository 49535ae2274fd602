package patterns

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/spell"
)

// KeyOrigin is where the instance keys of some blocks are made.
type KeyOrigin struct {
	Blocks  []*config.Block // those that take the keys from it, other than through another block
	Origins []rekey.Origin  // the loop, and any others in the same words
	Key     *config.Node    // the key's expression; nil for a splat
	Loop    config.Loop     // unset for a splat
	Coll    *config.Node
}

// FindOrigins traces each for_each back through locals, merges, conditionals and filters.
func FindOrigins(m *config.Module, solver *keys.Solver) []*KeyOrigin {
	t := &originTrace{solver: solver, found: map[*config.Node][]*KeyOrigin{}, twins: map[rekey.Origin]*KeyOrigin{}}
	for _, b := range m.Blocks {
		if forEach := b.Attr("for_each"); forEach != nil && forEach.Repeats() && m.Block(b.Address()) == b {
			for _, o := range t.trace(forEach.Root()) {
				o.Blocks = append(o.Blocks, b)
			}
		}
	}
	return t.all
}

type originTrace struct {
	solver *keys.Solver
	found  map[*config.Node][]*KeyOrigin
	twins  map[rekey.Origin]*KeyOrigin
	all    []*KeyOrigin
}

func (t *originTrace) trace(nodes ...*config.Node) []*KeyOrigin {
	var origins []*KeyOrigin
	for _, n := range nodes {
		n = n.Inner()
		if _, seen := t.found[n]; !seen {
			t.found[n] = nil // a cycle ends here
			t.found[n] = t.descend(n)
		}
		for _, o := range t.found[n] {
			if !slices.Contains(origins, o) {
				origins = append(origins, o)
			}
		}
	}
	return origins
}

func (t *originTrace) descend(n *config.Node) []*KeyOrigin {
	if definition := n.Definition(); definition != nil {
		return t.trace(definition)
	}
	if spell.IsConditional(n) {
		return t.trace(n.Kids[1:]...)
	}
	if loop, ok := n.Loop(); ok && loop.Key != nil {
		if ref := loop.Key.Inner().Ref(); ref.Kind == config.LoopKey && ref.Loop == n && !isList(t.solver, loop.Coll) {
			return t.trace(loop.Coll)
		}
		if loop.For.Group {
			return nil
		}
		return t.record(rekey.Origin{Node: n}, loop, loop.Key)
	}
	switch n.Function() {
	case "merge":
		if n.Expands() {
			return append(t.trace(n.Kids[:len(n.Kids)-1]...), t.trace(rounds(n.Kids[len(n.Kids)-1])...)...)
		}
		return t.trace(n.Kids...)
	case "try", "coalesce", "tomap", "nonsensitive":
		return t.trace(n.Kids...)
	case "toset":
		return t.set(n)
	}
	return nil
}

// rounds finds the maps in the list that merge(list...) takes, as long as it is written in place.
func rounds(list *config.Node) []*config.Node {
	list = list.Inner()
	if loop, ok := list.Loop(); ok && loop.Key == nil {
		if inner, ok := loop.Value.Inner().Loop(); ok && inner.Key == nil {
			return rounds(inner.Node)
		}
		return []*config.Node{loop.Value}
	}
	if arg := list.Unwrap("flatten"); arg != nil {
		return rounds(arg)
	}
	return nil
}

func (t *originTrace) set(call *config.Node) []*KeyOrigin {
	list := call.Unwrap("toset")
	if list == nil || !call.IsClosed() {
		return nil
	}
	if arg := list.Unwrap("keys"); arg != nil {
		return t.trace(arg)
	}
	origin := rekey.Origin{Node: call}
	if definition := list.Definition(); definition != nil {
		if len(call.Module().References(list.Ref().Address)) == 1 {
			origin.List = definition
		}
		list = definition.Inner()
	}
	if loop, ok := list.Loop(); ok && loop.Key == nil {
		return t.record(origin, loop, loop.Value)
	}
	if _, ok := list.Expr.(*hclsyntax.SplatExpr); !ok {
		return nil
	}
	source, steps := list.Kids[0].Unwrap("values"), rekey.SplatSteps(list)
	if source == nil || steps == "" {
		return nil
	}
	origin.ValVar = "item"
	if b := source.Target(); b != nil {
		origin.ValVar = spell.Instance(b, list.Names())
	}
	origin.Coll, origin.Old = list.Kids[0].Text(), origin.ValVar+steps
	origin.OldIsString = true // or it could not be a key in a set
	o := &KeyOrigin{Origins: []rekey.Origin{origin}, Coll: list.Kids[0]}
	t.all = append(t.all, o)
	return []*KeyOrigin{o}
}

func (t *originTrace) record(origin rekey.Origin, loop config.Loop, key *config.Node) []*KeyOrigin {
	origin.KeyVar, origin.ValVar, origin.Coll, origin.Old = loop.For.KeyVar, loop.For.ValVar, loop.Coll.Text(), key.Text()
	origin.OldIsString = loop.Key == nil || t.solver.Kind(key) == keys.String
	if loop.Cond != nil {
		origin.Cond = loop.Cond.Text()
	}
	// Loops in the same words give the same keys, so their blocks can index one another.
	words := origin
	if origin.Node.Outer().Parent == nil && loop.Key != nil {
		words.Node = nil
	}
	o := t.twins[words]
	if o == nil {
		o = &KeyOrigin{Key: key, Loop: loop, Coll: loop.Coll}
		t.twins[words], t.all = o, append(t.all, o)
	}
	o.Origins = append(o.Origins, origin)
	return []*KeyOrigin{o}
}

// isList also takes the word of an untyped variable's default: the rules that ask evaluate the
// real values before they change anything.
func isList(solver *keys.Solver, n *config.Node) bool {
	if kind := solver.Kind(n); kind != keys.Unknown {
		return kind == keys.List
	}
	if ref := n.Inner().Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 {
		fallback := n.Inner().Target().Attr("default")
		return fallback != nil && !fallback.Root().IsEmpty() && solver.Kind(fallback.Root()) == keys.List
	}
	return false
}

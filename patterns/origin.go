package patterns

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// KeyOrigin is where the instance keys of some blocks are made.
type KeyOrigin struct {
	Blocks  []*config.Block // those that take the keys from it, other than through another block
	Origins []rekey.Origin  // the loop, and any others in the same words
	Key     *config.Node    // the key's expression; nil where there is no loop
	Loop    config.Loop     // unset likewise
	Coll    *config.Node
	Named   bool // Coll is a list, which the origin reads as a map by names of its own making

	// Obstacle, if set, says why the keys are made in no loop that can be changed. Only Blocks and
	// Key are set then.
	Obstacle string

	solver *keys.Solver
}

// FindOrigins traces each for_each back through locals, merges, conditionals and filters.
func FindOrigins(m *config.Module, solver *keys.Solver) []*KeyOrigin {
	t := newOriginTrace(solver)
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
	solver  *keys.Solver
	found   map[*config.Node][]*KeyOrigin
	twins   map[rekey.Origin]*KeyOrigin
	all     []*KeyOrigin
	ignores ignores
	inputs  map[string]bool // the variables that keys come from as they are
}

func newOriginTrace(solver *keys.Solver) *originTrace {
	return &originTrace{
		solver: solver, found: map[*config.Node][]*KeyOrigin{}, twins: map[rekey.Origin]*KeyOrigin{}, inputs: map[string]bool{},
		ignores: ignores{},
	}
}

// outsideLoop records keys that can be reported but not changed.
func (t *originTrace) outsideLoop(obstacle string, keys ...*config.Node) []*KeyOrigin {
	var origins []*KeyOrigin
	for _, key := range keys {
		if _, literal := key.Literal(); !literal {
			origins = append(origins, &KeyOrigin{Key: key, Obstacle: obstacle})
		}
	}
	t.all = append(t.all, origins...)
	return origins
}

const writeAsLoop = "write the keys as one loop, { for x in LIST : KEY => x }, with the same keys as now, and run tf-fixkeys again"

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
	if isPlainTable(localOf(n)) {
		return nil
	}
	if definition := n.Definition(); definition != nil {
		return t.trace(definition)
	}
	if n.IsConditional() {
		return t.trace(n.Kids[1:]...)
	}
	if ref := n.Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 {
		t.inputs[ref.Name] = true
	}
	if _, ok := n.Expr.(*hclsyntax.ObjectConsExpr); ok {
		var names []*config.Node
		for i := 0; i < len(n.Kids); i += 2 {
			names = append(names, n.Kids[i])
		}
		return t.outsideLoop(writeAsLoop, names...)
	}
	if loop, ok := n.Loop(); ok && loop.Key != nil {
		if ref := loop.Key.Inner().Ref(); ref.Kind == config.LoopKey && ref.Loop == n &&
			(isPlainTable(localOf(loop.Coll)) || !isList(t.solver, loop.Coll)) {
			return t.trace(loop.Coll)
		}
		if loop.For.Group {
			return t.outsideLoop("the loop groups elements by this key, so it has no one identity; group by a name instead, "+
				"and write the moved blocks by hand", loop.Key)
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
		if origins := t.set(n); origins != nil || len(n.Kids) != 1 {
			return origins
		}
		return t.outsideLoop(writeAsLoop, elements(n.Kids[0], 0)...)
	case "zipmap":
		if len(n.Kids) == 2 {
			return t.outsideLoop(writeAsLoop, elements(n.Kids[0], 0)...)
		}
	}
	return nil
}

func localOf(n *config.Node) *config.Attr {
	if ref := n.Ref(); ref.Kind == config.Local && len(ref.Rest) == 0 {
		return n.Module().Local(ref.Name)
	}
	return nil
}

var startsTable = regexp.MustCompile(`^\{\s*("|[\w-]+\s*=)`)

// isPlainTable spares the parser the largest locals: objects that are written out, with no hash in them.
func isPlainTable(a *config.Attr) bool {
	return a != nil && startsTable.Match(a.Source()) && bytes.HasSuffix(bytes.TrimSpace(a.Source()), []byte("}")) && !mentionsHash(a.Source())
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

func (t *originTrace) record(origin rekey.Origin, loop config.Loop, key *config.Node) []*KeyOrigin {
	origin.KeyVar, origin.ValVar, origin.Coll, origin.Old = loop.For.KeyVar, loop.For.ValVar, loop.Coll.Text(), key.Text()
	origin.OldIsString = loop.Key == nil
	if loop.Cond != nil {
		origin.Cond = loop.Cond.Text()
	}
	// Loops in the same words give the same keys, so their blocks can index one another.
	words := origin
	if origin.Node.Outer().Parent == nil && loop.Key != nil && !t.ignores.cover(key.Span(), HashKey, PositionKey, UnknownKey) {
		words.Node = nil
	}
	o := t.twins[words]
	if o == nil {
		o = &KeyOrigin{Key: key, Loop: loop, Coll: loop.Coll, solver: t.solver}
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
		return fallback != nil && !refs.IsEmpty(fallback.Root()) && solver.Kind(fallback.Root()) == keys.List
	}
	return false
}

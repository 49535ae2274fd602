package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// KeyOrigin is where the instance keys of some blocks are made.
type KeyOrigin struct {
	Blocks  []*config.Block // those that take the keys from it, other than through another block
	Origins []rekey.Origin  // the loop, and any others in the same words

	Key  *config.Node // the key's expression; nil where there is no loop
	Loop config.Loop  // unset likewise
	Coll *config.Node
	// IntoCall says that Blocks is one module call, and that the keys are those of blocks in it.
	IntoCall bool
	Named    bool // Coll is a list, which the origin reads as a map by names of its own making

	// Maker is set where Key is made in no loop. There is a Refusal then, which WrittenOut may lift.
	Maker *config.Node

	// Refusal, if set, says why the keys are made in no loop that can be changed. Only Blocks and
	// Key are set then. Obstacle is its text.
	Refusal  *reason.Reason
	Obstacle string

	solver *keys.Solver
}

func unchangeable(key *config.Node, why *reason.Reason, blocks ...*config.Block) *KeyOrigin {
	return &KeyOrigin{Key: key, Blocks: blocks, Refusal: why, Obstacle: why.String()}
}

// makes reports whether an expression is the key of the origin, in any of its loops.
func (o *KeyOrigin) makes(key *config.Node) bool {
	return key.Within(o.Key) || slices.ContainsFunc(o.Origins, func(loop rekey.Origin) bool { return key.Within(loop.Node) }) ||
		o.Key != nil && o.Key.Within(key)
}

// findOrigins traces each for_each back to where its keys are made.
func (a *Analysis) findOrigins() (all []*KeyOrigin) {
	tracer := refs.Tracer{IsList: func(n *config.Node) bool { return isList(a.Solver, n) }}
	finder := originFinder{a, map[rekey.Origin]*KeyOrigin{}}
	byMaker := map[*config.Node][]*KeyOrigin{}
	for _, b := range withForEach(a.Module) {
		for _, source := range tracer.Keys(b.Attr("for_each").Root()) {
			if _, known := byMaker[source.Maker]; !known {
				byMaker[source.Maker] = finder.read(source)
			}
			for _, o := range byMaker[source.Maker] {
				if len(o.Blocks) == 0 {
					all = append(all, o)
				}
				if !slices.Contains(o.Blocks, b) {
					o.Blocks = append(o.Blocks, b)
				}
			}
		}
	}
	return all
}

type originFinder struct {
	*Analysis
	twins map[rekey.Origin]*KeyOrigin
}

func (f originFinder) read(source refs.KeySource) (origins []*KeyOrigin) {
	if loop, ok := source.Maker.Loop(); ok {
		return []*KeyOrigin{f.fromLoop(rekey.Origin{Node: loop.Node, IsGrouped: loop.For.Group}, loop, loop.Key)}
	}
	if o := f.fromSet(source.Maker); o != nil {
		return []*KeyOrigin{o}
	}
	for _, key := range source.Keys {
		if _, isLiteral := key.Literal(); !isLiteral {
			o := unchangeable(key, refuseOutsideLoop())
			o.Maker = source.Maker
			origins = append(origins, o)
		}
	}
	return origins
}

func refuseOutsideLoop() *reason.Reason {
	return reason.New(reason.KeysOutsideLoop, "the keys are not made in a loop, and nothing in them can serve as a name").
		Then("give each a name yourself, and then run tf-fixkeys --rekey --since HEAD, which writes the moves")
}

func (f originFinder) fromLoop(origin rekey.Origin, loop config.Loop, key *config.Node) *KeyOrigin {
	origin.KeyVar, origin.ValVar, origin.Coll, origin.Old = loop.For.KeyVar, loop.For.ValVar, loop.Coll.Text(), key.Text()
	origin.OldIsString = loop.Key == nil
	if loop.Cond != nil {
		origin.Cond = loop.Cond.Text()
	}
	// Loops in the same words give the same keys, so their blocks can index one another.
	words := origin
	if origin.Node.Outer().Parent == nil && loop.Key != nil && !f.IsIgnored(key.Span(), HashKey, PositionKey, UnknownKey) {
		words.Node = nil
	}
	o := f.twins[words]
	if o == nil {
		o = &KeyOrigin{Key: key, Loop: loop, Coll: loop.Coll, solver: f.Solver}
		f.twins[words] = o
	}
	o.Origins = append(o.Origins, origin)
	return o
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

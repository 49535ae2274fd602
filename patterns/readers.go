package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// Readers is what would notice that a loop's result follows state rather than the configuration.
type Readers struct {
	LooksBack  bool         // something may look up by the result's keys or values, or fail on an extra element
	ByPosition *config.Node // reads the result by position
	Feeds      []string     // the blocks whose for_each or count it reaches
}

// readerWalk follows a loop's result, and each collection that has an element for each of its elements.
type readerWalk struct {
	Readers
	tracer   refs.Tracer
	seen     map[readerStep]bool
	deciding map[*config.Node]bool
}

type readerStep struct {
	node    *config.Node
	ordered bool // its value is a list
}

func newReaderWalk(view *config.View) *readerWalk {
	return &readerWalk{tracer: refs.Tracer{View: view}, seen: map[readerStep]bool{}, deciding: map[*config.Node]bool{}}
}

func followReaders(view *config.View, loop config.Loop) Readers {
	w := newReaderWalk(view)
	w.follow(loop.Key == nil, refs.At(loop.Node))
	slices.Sort(w.Feeds)
	w.Feeds = slices.Compact(w.Feeds)
	return w.Readers
}

func (w *readerWalk) follow(ordered bool, start ...refs.Use) {
	for _, u := range w.tracer.PossibleUses(start...) {
		n, step := u.Node, readerStep{u.Node, ordered}
		switch {
		case u.Lost: // a remote module may be given the configuration too
			w.LooksBack = true
		case u.Step != nil:
			w.readsElement(n, ordered)
		case refs.Renders.Has(n.Parent.Function()): // and so may a template
			w.LooksBack = w.LooksBack || !InManagedBody(n)
		case len(u.Path) == 0 && !w.seen[step]:
			w.seen[step] = true
			w.use(n, ordered)
		}
	}
}

func (w *readerWalk) readsPosition(reader *config.Node, ordered bool) {
	if ordered && w.ByPosition == nil {
		w.ByPosition = reader
	}
}

// readsElement is for an index into n. A missing element fails it as before, unless try() or can() hides that.
func (w *readerWalk) readsElement(n *config.Node, ordered bool) {
	w.readsPosition(n, ordered)
	if n.Tolerated() {
		w.decides(n.Parent)
	}
}

func (w *readerWalk) use(n *config.Node, ordered bool) {
	loop, _ := n.Parent.Loop()
	switch b := n.Attr.Block; {
	case n.Parent == nil && (n.Attr.Name == "for_each" || n.Attr.Repeats()):
		if b.Parent == nil {
			w.Feeds = append(w.Feeds, b.Address())
		}
		w.instances(b, nil)
	case n.IndexKey() != nil:
		w.readsElement(n, ordered)
	case n == loop.Coll:
		w.readsPosition(n, ordered && len(loop.Uses(config.LoopKey)) > 0)
		w.LooksBack = w.LooksBack || !InManagedBody(loop.Node) && len(lookupsBy(loop)) > 0
		w.follow(loop.Key == nil, refs.At(loop.Node))
	case n.Parent.Function() != "":
		w.argument(n, ordered)
	case n.Parent != nil:
		w.decides(n.Parent)
	}
}

// decides follows a value that a missing element changes, such as length(local.ids) > 0, into for_each and count.
func (w *readerWalk) decides(result *config.Node) {
	if w.deciding[result] {
		return
	}
	w.deciding[result] = true
	for _, u := range w.tracer.PossibleUses(refs.At(result)) {
		switch n := u.Node; {
		case u.Lost || len(u.Path) > 0:
		case n.Parent != nil:
			w.decides(n.Parent)
		case n.Attr.Repeats() && n.Attr.Block.Parent == nil:
			w.Feeds = append(w.Feeds, n.Attr.Block.Address())
		}
	}
}

func (w *readerWalk) argument(n *config.Node, ordered bool) {
	call := n.Parent
	switch name := call.Function(); {
	case name == "lookup" && n == call.Kids[0]:
		w.readsPosition(call, ordered)
		w.decides(call)
		return
	case refs.KeepsNoElements.Has(name):
		w.decides(call)
		return
	case refs.ReadsByPosition.Has(name) || name == "formatlist" && len(call.Kids) > 2:
		w.readsPosition(call, ordered)
	case refs.GivesPositions.Has(name):
		ordered = true
	case refs.IgnoresOrder.Has(name):
		ordered = false
	case name == "one":
		w.LooksBack = w.LooksBack || !InManagedBody(call)
	}
	w.follow(ordered, refs.At(call))
}

// instances follows keys from state into a block that repeats by them. The sound lookups cannot fail.
func (w *readerWalk) instances(b *config.Block, sound []*config.Node) {
	for _, use := range slices.Concat(b.Uses(config.EachKey), b.Uses(config.EachValue), b.Uses(config.CountIndex)) {
		if lookup := lookupOf(use); lookup != nil && !InManagedBody(use) && !slices.Contains(sound, lookup) {
			w.LooksBack = true
		}
	}
	if b.IsCall() || b.Type == "data" {
		// The block has an instance for each element, so its own readers see the same keys.
		w.follow(b.Attr("count") != nil, refs.References(b.Module, b.Address())...)
	}
}

// lookupsBy lists what a loop looks up by its own variables or by those of loops in it.
func lookupsBy(loop config.Loop) []*config.Node {
	var found []*config.Node
	for n := range loop.All() {
		if binder := n.Ref().Loop; binder != nil && binder.Within(loop.Node) {
			if lookup := lookupOf(n); lookup != nil && lookup.Within(loop.Node) {
				found = append(found, lookup)
			}
		}
	}
	return found
}

// lookupOf finds the expression that takes n as a key and fails if the key is absent.
func lookupOf(n *config.Node) *config.Node {
	for ; n.Parent != nil && !n.Tolerated(); n = n.Parent {
		p := n.Parent
		_, isIndex := p.Subscript()
		takesKey := isIndex || p.Function() == "index" || p.Function() == "lookup" && len(p.Kids) == 2
		if isFirst := n == p.Kids[0]; takesKey && !isFirst || refs.NeedsFile.Has(p.Function()) && isFirst {
			return p
		}
	}
	return nil
}

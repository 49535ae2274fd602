package plan

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
)

// findDeferred finds a data source, or a call with some in it, that is read only during the apply
// while a change is pending behind any of some addresses. The plan then changes whatever reads it.
func (c *Checker) findDeferred(after graph, addresses []string) *config.Block {
	if len(addresses) == 0 {
		return nil
	}
	seen := map[node]bool{}
	for _, f := range after.frames(c.top) {
		for _, b := range f.module.Blocks {
			for n := range after.awaited(seen, after.deferringWaits(f, b)...) {
				if n.in.module == c.module && slices.Contains(addresses, n.address) {
					return b
				}
			}
		}
	}
	return nil
}

func placeOf(b *config.Block, from *config.Module) reason.Place {
	span := b.Header()
	if a := b.Attr("depends_on"); a != nil {
		span = a.NameSpan()
	}
	line, _, _ := span.File.Position(span.Start)
	return reason.Place{Path: span.File.Path, Name: from.Relative(span.File.Path), Line: line}
}

// frames lists a frame, those above it, and all below any of them.
func (g graph) frames(top *frame) []*frame {
	all, seen := []*frame{top}, map[*frame]bool{top: true, nil: true}
	for i := 0; i < len(all) && len(all) < maxNodes; i++ {
		var next []*frame
		for _, c := range g.callersOf(all[i]) {
			next = append(next, c.frame)
		}
		for _, call := range all[i].module.OfType("module") {
			next = append(next, g.child(all[i], call.Address()))
		}
		for _, f := range next {
			if !seen[f] {
				all, seen[f] = append(all, f), true
			}
		}
	}
	return all
}

// deferringWaits lists the nodes behind which any pending change defers a data source, or those in a call.
func (g graph) deferringWaits(f *frame, b *config.Block) []node {
	if !b.IsCall() && b.Type != "data" || b.Attr("depends_on") == nil && b.Nested("lifecycle") == nil {
		return nil
	}
	named := g.named(f, expressionsOf(b, "depends_on")...)
	switch {
	case b.IsCall() && g.mayRead(g.child(f, b.Address())):
		return named
	case b.IsCall():
		return nil
	case b.Nested("lifecycle") != nil: // a condition counts all that the data source depends on
		return []node{{in: f, address: b.Address()}}
	}
	// Of a resource that it names, only the resource's own changes count.
	return slices.DeleteFunc(named, func(n node) bool { return g.block(n) != nil && g.block(n).IsResource() })
}

// mayRead reports whether a module has a data source in it, or cannot be looked into.
func (g graph) mayRead(f *frame) bool {
	return f == nil || slices.ContainsFunc(f.module.Blocks, func(b *config.Block) bool {
		return b.Type == "data" || b.IsCall() && g.mayRead(g.child(f, b.Address()))
	})
}

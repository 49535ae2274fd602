package moves

import (
	"slices"

	"tf-fixkeys/internal/addrs"
)

// Forward rewrites existing statements that reach into an instance of a module call, so that they
// use the key which an added statement gives that instance. With module.app[0] → module.app["web"]:
//
//	module.app[0].queue[0]     → module.app[0].queue["jobs"]
//	module.app["web"].queue[0] → module.app["web"].queue["jobs"]
//
// Both take any state to the same end. The first runs before the call moves, and the second after,
// as the module's own moved blocks do. So only the second can build on one of those.
//
// A statement is left as it is if it is written further down than the added one, since it then also
// serves other callers. So is one whose key is in a chain: "a-1" → "a-2" → "a" would bring the inner
// moves of two environments together.
func Forward(existing, added []Statement) []Statement {
	g := newGraph(added)
	forwarded := slices.Clone(existing)
	for i, s := range existing {
		l := newLink(s)
		forwarded[i].From, forwarded[i].To = g.forward(s.From, l.from, l.depth), g.forward(s.To, l.to, l.depth)
	}
	return forwarded
}

func (g *graph) forward(address addrs.Instance, side endpoint, depth int) addrs.Instance {
	calls := address.Module.Calls()
	for _, i := range g.sides.along(side.steps[:len(side.steps)-1]) {
		if move := g.links[i]; move.depth >= depth && move.changesOnlyKeys() && side.within(move.from) && !g.isInChain(i) {
			calls[len(move.from.steps)-1-depth].Key = move.To.Key
		}
	}
	module := addrs.Root
	for _, call := range calls {
		module = module.Block(call.Name).Instance(call.Key).Child()
	}
	return module.Block(address.Name).Instance(address.Key)
}

func (g *graph) isInChain(i int) bool {
	return slices.ContainsFunc(g.related[i], func(j int) bool {
		return g.links[i].from.continues(g.links[j].to) || g.links[j].from.continues(g.links[i].to)
	})
}

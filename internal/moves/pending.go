package moves

import (
	"slices"

	"tf-fixkeys/internal/addrs"
)

// maxSpellings ends a search among statements that the engine would reject.
const maxSpellings = 1000

// Spellings gives a move as a state may need it, whichever of the statements that state has seen. The
// first is the move itself. With module.app[0] → module.app["web"] pending, the move
//
//	module.app["web"].queue[0] → module.app["web"].queue["a"]
//
// is made in module.app[0], and the engine then takes the result along with the call.
func (f *Follower) Spellings(move addrs.Move) []addrs.Move {
	found := []addrs.Move{move}
	add := func(from, to []step) {
		if m := (addrs.Move{From: addressOf(from), To: addressOf(to)}); !slices.Contains(found, m) && m.From != m.To {
			found = append(found, m)
		}
	}
	for i := 0; i < len(found) && len(found) < maxSpellings; i++ {
		from, to := stepsOf(found[i].From), stepsOf(found[i].To)
		for _, j := range f.to.along(from) {
			switch l := f.links[j]; {
			case !l.to.holds(from):
			case l.to.holds(to):
				add(l.carry(l.to, l.from, from), l.carry(l.to, l.from, to))
			default:
				add(l.carry(l.to, l.from, from), to)
			}
		}
		for _, j := range f.from.along(from) {
			if l := f.links[j]; l.from.holds(from) && l.from.holds(to) {
				add(l.carry(l.from, l.to, from), l.carry(l.from, l.to, to))
			}
		}
	}
	return found
}

// holds reports whether a path is the endpoint, or lies in it.
func (e endpoint) holds(path []step) bool {
	return endpoint{steps: path}.startsWith(e) && e.selects(path)
}

// Inside lists the moves that callers make in an instance of a call, which they name by its key. They
// match nothing once terraform state mv has given it another. Of a chain it lists the last, since
// Spellings finds the others.
func (f *Follower) Inside(call addrs.Instance) (inside []addrs.Move) {
	path := stepsOf(call)
	reachesIn := func(e endpoint) bool { return len(e.steps) > len(path) && e.startsWith(endpoint{steps: path}) }
	for _, l := range f.links {
		if l.depth < len(path) && (reachesIn(l.from) || reachesIn(l.to)) {
			home := addrs.Root
			if l.depth > 0 {
				home = addressOf(path[:l.depth]).Child()
			}
			inside = append(inside, addrs.Move{From: l.From.Under(home).Instance(l.From.Key), To: l.To.Under(home).Instance(l.To.Key)})
		}
	}
	continued := map[addrs.Instance]bool{}
	for _, move := range inside {
		continued[move.From] = true
	}
	return slices.DeleteFunc(inside, func(move addrs.Move) bool { return continued[move.To] })
}

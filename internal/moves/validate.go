package moves

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/reason"
)

// Statement is a moved block of a root, or of a module under it.
type Statement struct {
	In         addrs.Module // the module that holds it, without instance keys
	addrs.Move              // as that module writes it
}

func (s Statement) String() string {
	if s.In == addrs.Root {
		return fmt.Sprintf("%s → %s", s.From, s.To)
	}
	return fmt.Sprintf("%s → %s in %s", s.From, s.To, s.In)
}

// Conflict is some moved blocks that the engine rejects together.
type Conflict struct {
	Cyclic     bool        // "Cyclic dependency in move statements", and otherwise "Ambiguous move statements"
	Statements []Statement // in a cycle, each waits for the next
}

// Reason refuses a fix that would leave the conflict.
func (c *Conflict) Reason() *reason.Reason {
	var names []string
	for _, s := range c.Statements {
		names = append(names, s.String())
	}
	problem := "be ambiguous"
	if c.Cyclic {
		problem = "form a cycle"
	}
	return reason.New(reason.ExistingMoveConflicts, "the moved blocks would %s, which fails every plan", problem).
		With("they are %s", strings.Join(names, ", ")).
		Then("apply the existing ones everywhere and remove them, then run tf-fixkeys again")
}

// Validate takes the moved blocks of a root and of the modules under it, those of a module once for
// each call path. It returns the first conflict, or nil.
//
// It knows no instances, so it takes each one to exist unless a moved block takes it away. A module's
// own move can therefore be ambiguous beside a caller's for an instance that has since been removed.
func Validate(statements []Statement) *Conflict {
	g := newGraph(statements)
	for i, a := range g.links {
		for _, j := range g.related[i] {
			if b := g.links[j]; a.depth <= b.depth && g.areAmbiguous(a, b) {
				return &Conflict{Statements: []Statement{a.Statement, b.Statement}}
			}
		}
	}
	if cycle := g.cycle(); cycle != nil {
		return &Conflict{Cyclic: true, Statements: cycle}
	}
	return nil
}

type graph struct {
	links   []link
	sides   endpoints
	related [][]int // for each link, the others with a side that is in, around or at one of its own
}

func newGraph(statements []Statement) *graph {
	g := &graph{related: make([][]int, len(statements))}
	for i, s := range statements {
		g.links = append(g.links, newLink(s))
		g.sides.add(g.links[i].from.steps, i)
		g.sides.add(g.links[i].to.steps, i)
	}
	for i, l := range g.links {
		for _, j := range slices.Concat(g.sides.along(l.from.steps), g.sides.along(l.to.steps)) {
			if i != j {
				g.related[i], g.related[j] = append(g.related[i], j), append(g.related[j], i)
			}
		}
	}
	for i := range g.related {
		slices.Sort(g.related[i])
		g.related[i] = slices.Compact(g.related[i])
	}
	return g
}

// areAmbiguous reports whether two links share one side but not the other. The inner one is written
// in the outer one's module, or under it.
func (g *graph) areAmbiguous(outer, inner link) bool {
	differ := func(shared, innerShared, other, innerOther endpoint) bool {
		if !shared.matches(innerShared) || shared.whole != innerShared.whole {
			return false
		}
		home := shared.steps[:inner.depth]
		return !slices.Equal(other.steps, innerOther.in(home).steps) && (outer.depth == inner.depth || !g.takesAway(home))
	}
	return differ(outer.from, inner.from, outer.to, inner.to) || differ(outer.to, inner.to, outer.from, inner.from)
}

// takesAway reports whether a move starts at a module instance, or at one above it. The engine does
// not check a module's own moved blocks for an instance that is no longer declared.
func (g *graph) takesAway(instance []step) bool {
	return slices.ContainsFunc(g.sides.along(instance), func(i int) bool {
		from := g.links[i].from.steps
		return len(from) <= len(instance) && slices.EqualFunc(from, instance[:len(from)], func(a, b step) bool {
			return a.name == b.name && (a.key == b.key || a.key == anyKey)
		})
	})
}

// waitsFor is the engines' rule for the order of two moves. What lies in a block is moved before the
// block leaves, and after it has arrived.
//
// A module's own moves lie in both module.app[0] and module.app["web"]. So there is one exception:
// a change of a call's keys does not wait for moves that are written further down.
func (l link) waitsFor(other link) bool {
	switch {
	case l.from.continues(other.to):
		return true
	case l.depth < other.depth && l.changesOnlyKeys():
		return false
	}
	return l.from.within(other.to) || l.to.within(other.to) || other.from.within(l.from) || other.to.within(l.from)
}

// cycle returns statements of which each waits for the next, and the last for the first, or nil.
func (g *graph) cycle() (cycle []Statement) {
	var path []int
	open, done := make([]bool, len(g.links)), make([]bool, len(g.links))
	var visit func(i int) bool
	visit = func(i int) bool {
		if open[i] {
			for _, j := range path[slices.Index(path, i):] {
				cycle = append(cycle, g.links[j].Statement)
			}
			return true
		}
		path, open[i] = append(path, i), true
		for _, j := range g.related[i] {
			if !done[j] && g.links[i].waitsFor(g.links[j]) && visit(j) {
				return true
			}
		}
		path, open[i], done[i] = path[:len(path)-1], false, true
		return false
	}
	for i := range g.links {
		if !done[i] && visit(i) {
			break
		}
	}
	return cycle
}

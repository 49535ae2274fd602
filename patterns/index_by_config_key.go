package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// IndexByConfigKey finds a loop over the configuration that indexes a resource.
const IndexByConfigKey Rule = "index-by-config-key"

var indexByConfigKey = Definition{Name: IndexByConfigKey, Needs: config.ForEach, Find: matcher(findConfigIndexes)}

// ConfigIndex is a loop over keys from the configuration that indexes resources by them:
//
//	{ for k, v in var.queues : k => aws_sqs_queue.this[k].arn }
type ConfigIndex struct {
	Loop    config.Loop
	Lookups []Lookup // one for each collection and key
	Readers Readers
	InBody  bool // in a managed resource's body, where nothing fails

	HasStringKeys bool // the loop's key variable is used, and is no position

	// UntakenBranch is a conditional around the loop that keeps it from indexing a missing key, and whose
	// type would change if the loop were empty.
	UntakenBranch *config.Node

	Iteration *Iteration // set if the loop could as well iterate one of the collections
}

// Lookup is the indexes of one collection by one key. Every key is provably in the collection.
type Lookup struct {
	Index
	Site    Site
	Repeats []*config.Node // every such index, Node included

	KeyIsString bool
	KeyIsTotal  bool // the key can be worked out even where the loop's filter is false
	Conditional bool // the proof needs a condition within the loop

	Surplus []*config.Node // the conditions around the index that test more than the collection's filters do
}

// Iteration is the evidence that a loop visits just the instances of a resource, in an order that
// does as well, and needs nothing else from what it loops over.
type Iteration struct {
	Lookup
	FilterIsRedundant bool
	KeyUses           []*config.Node // the expressions that the instance key can stand in for
}

// Sites has one for each collection that the loop indexes.
func (m ConfigIndex) Sites() (sites []Site) {
	for _, l := range m.Lookups {
		if !slices.ContainsFunc(sites, func(s Site) bool { return s.Message == l.Site.Message }) {
			sites = append(sites, l.Site)
		}
	}
	return sites
}

func findConfigIndexes(a *Analysis) []ConfigIndex {
	solver := a.Solver
	var matches []ConfigIndex
	for _, group := range byFailure(byBinder(a.indexes())) {
		loop, ok := group[0].Binder.Loop.Loop()
		if !ok {
			continue
		}
		m := ConfigIndex{Loop: loop, Lookups: lookups(solver, group), InBody: InManagedBody(loop.Node)}
		if len(m.Lookups) == 0 {
			continue
		}
		if uses := loop.Uses(config.LoopKey); len(uses) > 0 {
			m.HasStringKeys = solver.Kind(uses[0]) == keys.String
		}
		for i := 0; i < len(m.Lookups) && m.Iteration == nil; i++ {
			if it := m.iteration(solver, m.Lookups[i]); it != nil && m.droppedWait(a.View, it) == nil {
				m.Iteration = it
			}
		}
		m.UntakenBranch = m.untakenBranch(a)
		switch {
		case !m.InBody:
			m.Readers = followReaders(a.View, loop)
		case m.Iteration != nil && m.UntakenBranch == nil:
			m.Lookups = []Lookup{m.Iteration.Lookup}
		default:
			continue
		}
		for i := range m.Lookups {
			m.Lookups[i].Site = m.site(m.Lookups[i])
		}
		matches = append(matches, m)
	}
	return matches
}

func lookups(solver *keys.Solver, group []Index) []Lookup {
	var found []Lookup
	for _, x := range group {
		q := x.question()
		rel := solver.Compare(q)
		if !rel.Subset || rel.FromState {
			continue
		}
		q.Upto = x.Binder
		l := Lookup{Index: x, Repeats: []*config.Node{x.Node}, Conditional: !solver.Compare(q).Subset, Surplus: rel.Surplus}
		same := slices.IndexFunc(found, func(other Lookup) bool {
			return other.Address == x.Address && !other.Conditional && solver.Same(other.Key, x.Key)
		})
		if same >= 0 {
			found[same].Repeats = append(found[same].Repeats, x.Node)
			continue
		}
		q.Unfiltered = true
		ref := x.Key.Inner().Ref()
		l.KeyIsString = solver.Kind(x.Key) == keys.String
		isOwnKey := ref.Kind == config.LoopKey || solver.IsKeyOf(x.Key, x.Binder) && len(ref.Rest) == 0
		l.KeyIsTotal = isOwnKey && !mayBeNull(solver, x) || solver.Compare(q).Subset
		found = append(found, l)
	}
	return found
}

// mayBeNull reports whether the loop compares its key with null, which a set can hold and contains rejects.
func mayBeNull(solver *keys.Solver, x Index) bool {
	for n := range x.Binder.Loop.All() {
		if v, ok := n.Literal(); ok && v.IsNull() {
			if _, compared := n.Parent.Expr.(*hclsyntax.BinaryOpExpr); compared &&
				slices.ContainsFunc(n.Parent.Kids, func(side *config.Node) bool { return solver.Same(side, x.Key) }) {
				return true
			}
		}
	}
	return false
}

func (m ConfigIndex) site(l Lookup) Site {
	site := Site{
		Rule: IndexByConfigKey, At: l.Node.Span(), Address: l.Node.Attr.Address(),
		Message: fmt.Sprintf("%s is indexed by keys from the configuration", l.Address),
	}
	if source := excerpt(cmp.Or(m.Loop.Coll.Unwrap("keys"), m.Loop.Coll)); !strings.HasSuffix(source, "...") {
		site.Message = fmt.Sprintf("%s is indexed by the keys of %s", l.Address, source)
	}
	site.Severity, site.Notes = l.whatFails()
	if l.isLocal() {
		site.Message += ", but has those of " + l.Resource.Address()
	}
	if m.InBody {
		site.Severity, site.Notes = edit.Note, []string{"nothing fails in a resource's body, but the loop repeats the resource's keys"}
	}
	return site
}

func (m ConfigIndex) iteration(solver *keys.Solver, l Lookup) *Iteration {
	q := l.question()
	q.Upto = l.Binder
	rel := solver.Compare(q)
	it := &Iteration{Lookup: l, FilterIsRedundant: m.Loop.Cond != nil && rel.Equal}
	if !rel.Equal {
		q.Unfiltered = true
		rel = solver.Compare(q)
	}
	if !rel.Equal || rel.Chained || l.isLocal() || l.Conditional || !rel.SameOrder && refs.ShowsOrder(m.Loop) {
		return nil
	}
	for _, use := range slices.Concat(m.Loop.Uses(config.LoopKey), m.Loop.Uses(config.LoopValue)) {
		if it.FilterIsRedundant && use.Within(m.Loop.Cond) || slices.ContainsFunc(l.Repeats, use.Within) {
			continue
		}
		key := m.asInstanceKey(solver, use, l.Key)
		if key == nil {
			return nil
		}
		if !slices.Contains(it.KeyUses, key) {
			it.KeyUses = append(it.KeyUses, key)
		}
	}
	// A key that only state still has would fail any other look-up.
	guarded := func(n *config.Node) bool {
		return it.FilterIsRedundant && n.Within(m.Loop.Cond) ||
			slices.ContainsFunc(m.Lookups, func(l Lookup) bool { return !l.Conditional && slices.Contains(l.Repeats, n) })
	}
	if !m.InBody && slices.ContainsFunc(lookupsBy(m.Loop), func(n *config.Node) bool { return !guarded(n) }) {
		return nil
	}
	return it
}

// asInstanceKey finds the expression, at or around a use of a loop variable, that is the index key.
// An instance key is a string, so one that may not be must stand where it is converted anyway.
func (m ConfigIndex) asInstanceKey(solver *keys.Solver, use, key *config.Node) *config.Node {
	var found *config.Node
	for n := use; n != m.Loop.Node; n = n.Parent {
		if n == n.Inner() && !isDirectiveBody(n) && solver.Same(n, key) && (solver.Kind(n) == keys.String || n.BecomesString()) {
			found = n
		}
	}
	return found
}

// isDirectiveBody reports whether n is bare template text, where a name would be text too.
func isDirectiveBody(n *config.Node) bool {
	return n.IsTemplate() && strings.HasPrefix(n.Parent.Text(), "%{") && n != n.Parent.Kids[0]
}

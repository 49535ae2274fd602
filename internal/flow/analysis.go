// Package flow works out, with no variable values, which parts of a value are not known until
// apply, and why. It follows values field by field and across modules, as a first plan sees
// them. What is not known offline, such as a variable of the top module, counts as known.
//
// Everything is evaluated on demand, because parsing an expression costs more than following it.
package flow

import (
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/state"
)

// Limits that keep hostile input cheap. Past one, a value is summarised or no longer followed.
const (
	maxCauses   = 16     // on one value
	maxEntries  = 64     // told apart in one collection
	maxUnrolled = 256    // evaluations of the body of nested loops
	maxWeight   = 4096   // collections that one is assembled from
	maxDepth    = 50_000 // nested evaluations
	maxVisits   = 8      // routes to one module call from one call of the top module
	maxText     = 1024   // bytes in a folded string
)

// Analysis is the flow through one module and those that it calls. It is for one goroutine.
type Analysis struct {
	// SoleValues, if set, gives the variables of a root that is only ever deployed with them.
	SoleValues func(dir string) map[string]cty.Value
	// Schemas, if set, says which attributes a plan knows.
	Schemas state.Schemas

	view     *config.View
	top      *frame
	depth    int
	visits   map[[2]*config.Block]int
	creates  map[*config.Module]bool
	dirs     map[*config.Block]string
	deployed *lazy[*frame]
	failures *lazy[[]*Failure]
}

// New starts an analysis of top, whose variables have no values.
func New(view *config.View, top *config.Module) *Analysis {
	a := &Analysis{view: view, visits: map[[2]*config.Block]int{}}
	a.top = newFrame(a, top, nil, nil)
	a.deployed, a.failures = later(a.withSoleValues), later(a.findFailures)
	return a
}

// ApplyTime reports whether any part of an expression of the top module may be apply-time.
func (a *Analysis) ApplyTime(n *config.Node) bool {
	return a.top.suspect(n.Attr) && len(a.top.scope().eval(n).anywhere()) > 0
}

// ElementsApplyTime reports whether the elements of a list in the top module may themselves be
// apply-time, as ids are. An object that merely holds an id is not.
func (a *Analysis) ElementsApplyTime(list *config.Node) bool {
	return a.top.suspect(list.Attr) && len(a.top.scope().eval(list).element().unknown) > 0
}

// lazy is a result computed on first use. A cycle reads as the zero value.
type lazy[T any] struct {
	compute func() T
	result  T
}

func later[T any](compute func() T) *lazy[T] { return &lazy[T]{compute: compute} }

func (l *lazy[T]) get() T {
	if compute := l.compute; compute != nil {
		l.compute = nil
		l.result = compute()
	}
	return l.result
}

// remember memoises compute under a key. A cycle reads as the zero value.
func remember[K comparable, V any](memo *map[K]V, key K, compute func() V) V {
	v, known := (*memo)[key]
	if !known {
		if *memo == nil {
			*memo = map[K]V{}
		}
		(*memo)[key] = v
		v = compute()
		(*memo)[key] = v
	}
	return v
}

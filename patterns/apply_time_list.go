package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/refs"
)

// maxCallPaths bounds the search through callers, whose number can double at each level.
const maxCallPaths = 500

// hasApplyTimeElements reports whether the elements of a list are not known until apply, so that they
// can have no better key than a position. For a list that comes from a variable, that must hold for
// every known caller that passes any elements.
func hasApplyTimeElements(a *Analysis, list *config.Node) bool {
	if a.Flow.ElementsApplyTime(list) {
		return true
	}
	search := callerSearch{Analysis: a, list: list}
	return mayComeFromCaller(list) && search.throughCallers(a.Module, nil) == flow.ApplyTimeElements
}

func mayComeFromCaller(list *config.Node) bool {
	for n := range (refs.Tracer{}).Dependencies(list.Attr.Root()) {
		if kind := n.Ref().Kind; kind == config.Variable || kind == config.EachValue {
			return true
		}
	}
	return false
}

type callerSearch struct {
	*Analysis
	list  *config.Node
	paths int
}

// throughCallers joins what the callers of m make of the list. The calls in below lead from m to the list.
func (s *callerSearch) throughCallers(m *config.Module, below []*config.Block) flow.Elements {
	calls, problem := s.View.Callers(m)
	if problem != nil || len(calls) == 0 {
		return flow.KnownElements
	}
	// An example may make do with "subnet-123". It counts only where nothing else shows how the module is used.
	if deployed := slices.DeleteFunc(slices.Clone(calls), deploy.IsSampleCall); len(deployed) > 0 {
		calls = deployed
	}
	joined := flow.NoElements
	for _, call := range calls {
		switch elements := s.through(call, below); elements {
		case flow.KnownElements:
			return elements
		case flow.ApplyTimeElements:
			joined = elements
		}
	}
	return joined
}

func (s *callerSearch) through(call *config.Block, below []*config.Block) flow.Elements {
	s.paths++
	if s.paths > maxCallPaths || slices.Contains(below, call) {
		return flow.KnownElements
	}
	path := slices.Concat([]*config.Block{call}, below)
	caller := flow.New(s.View, call.Module)
	caller.Schemas = s.Flow.Schemas
	if elements := caller.ElementsThrough(path, s.list); elements != flow.KnownElements {
		return elements
	}
	return s.throughCallers(call.Module, path) // the caller may pass a variable of its own
}

package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/refs"
)

// NoInstances is a branch or a fallback that is written to give no instances, as the [] in on ? MAP : [].
type NoInstances struct {
	*config.Node
	Kind   infer.Kind
	Other  *config.Node // the branch that gives instances
	Beside *infer.Value // its value
}

// noInstances looks at a for_each that is a conditional, or a try() with one fallback.
func (a *Analysis) noInstances(f ForEach) *NoInstances {
	var empty, other *config.Node
	n := refs.Inline(f.Expr)
	if choice, ok := n.Conditional(); ok {
		empty, other = choice.False, choice.True
		if emptyKind(empty) == infer.Unknown {
			empty, other = other, empty
		}
	} else if n.Function() == "try" && len(n.Kids) == 2 {
		empty, other = n.Kids[1], n.Kids[0]
	}
	if empty == nil || emptyKind(empty) == infer.Unknown {
		return nil
	}
	return &NoInstances{empty.Inner(), emptyKind(empty), other, a.Infer.Top(f.Block.Module).Value(other)}
}

// emptyKind recognises [], {} and toset([]).
func emptyKind(n *config.Node) infer.Kind {
	n = n.Inner()
	switch list := n.Unwrap("toset"); {
	case list != nil && emptyKind(list) == infer.Tuple:
		return infer.Set
	case n.IsTuple() && len(n.Kids) == 0:
		return infer.Tuple
	case n.IsObject() && len(n.Kids) == 0:
		return infer.Map
	}
	return infer.Unknown
}

// IsBranch is false for the fallback of a try().
func (e *NoInstances) IsBranch() bool { return e.Outer().Parent.IsConditional() }

// isInconsistent reports whether a conditional has a map on one side, and a list or a set on the other.
func (e *NoInstances) isInconsistent() bool {
	if e == nil || !e.IsBranch() {
		return false
	}
	if e.Kind == infer.Map {
		return e.Beside.Kind == infer.Set || e.Beside.Kind.IsList()
	}
	return e.Beside.Kind == infer.Map
}

// mayStayList reports whether [] can reach for_each unconverted. try() converts nothing, and neither does
// a conditional whose other branch fails, as in var.vpc == null ? [] : toset(var.vpc.zones).
func (e *NoInstances) mayStayList() bool {
	if e == nil || e.Kind != infer.Tuple || e.Beside.Kind != infer.Set && e.Beside.Kind != infer.Map {
		return false
	}
	isAttribute := func(n *config.Node) bool { return len(n.Ref().Rest) > 0 }
	return !e.IsBranch() || slices.ContainsFunc(slices.Collect(e.Other.All()), isAttribute)
}

// quietIfSwitchedOff makes a note of a finding in a module that has no instance in any known environment.
func (a *Analysis) quietIfSwitchedOff(f ForEach, site *Site) {
	if !slices.ContainsFunc(f.Calls, (*config.Block).IsRepeated) || len(a.sitesFor(f)) == 0 {
		return
	}
	for _, caller := range a.sitesFor(f) {
		if instances, failure := (deploy.CallPath{Calls: f.Calls}).Instances(caller.Instance); failure != nil || len(instances) > 0 {
			return
		}
	}
	site.Severity = edit.Note
	site.Notes = []string{"the module has no instance in any known environment, and the plan fails once it has one"}
}

package flow

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// SourceKind is the kind of thing that makes a value apply-time.
type SourceKind int

// The kinds of source.
const (
	Computed       SourceKind = iota // an attribute that a managed resource gets when it is created
	Impure                           // uuid(), timestamp() or bcrypt()
	DataDependsOn                    // a data source with a depends_on
	DataReferences                   // a data source that refers straight to a managed resource
	CallDependsOn                    // a data source under a module call with a depends_on
)

// Spread is how an apply-time value came to decide more than itself.
type Spread int

// The ways to spread.
const (
	Direct    Spread = iota // it is the key, or a part of it
	Filter                  // the if of a loop reads it
	Condition               // it chooses between two results
	Function                // a function needs the whole of its argument known
	DataRead                // it is an argument of a data source, which is then read during apply
)

// Source is where an apply-time value starts.
type Source struct {
	Kind  SourceKind
	Name  string // aws_vpc.x.id, module.m.data.aws_vpc.x, uuid()
	Waits string // what a data source waits for

	// MayBeDefault is set for an attribute that a plan may know after all, as its default or as null.
	MayBeDefault bool

	dependsOn *config.Attr // set if a call in the top module defers it
}

// cause is one reason why a value is apply-time.
type cause struct {
	source    *Source
	trace     *route
	try       *config.Node // set if the value would be known but for this try or can
	inherited bool         // it arrives through the instances of a block whose for_each or count it already breaks
}

type causes []cause

// covers reports whether other would give the finding that c gives, and arrives nowhere that c does not.
// Their routes may differ, as long as both or neither pass through a module call in the top module.
func (c cause) covers(other cause) bool {
	return c.try == other.try && (c.try != nil || c.source == other.source) && (c.isCertain() || !other.isCertain()) &&
		c.inherited == other.inherited && (c.trace.entry == nil) == (other.trace.entry == nil) &&
		other.trace.premises.include(c.trace.premises)
}

func (c cause) isCertain() bool { return !c.source.MayBeDefault }

// and is the union of two lists, up to maxCauses. It changes neither.
func (cs causes) and(more causes) causes {
	if len(cs) == 0 {
		return more
	}
	cs = slices.Clip(cs)
	for _, c := range more {
		if len(cs) < maxCauses && !slices.ContainsFunc(cs, func(kept cause) bool { return kept.covers(c) }) {
			cs = append(cs, c)
		}
	}
	return cs
}

// through extends the traces, and drops the causes that cannot take the route.
func (cs causes) through(r *route) causes {
	if r == nil || len(cs) == 0 {
		return cs
	}
	if r.premises.contradict(r.premises) {
		return nil
	}
	passed := make(causes, 0, len(cs))
	for _, c := range cs {
		if !r.premises.contradict(c.trace.premises) {
			c.trace = r.then(c.trace)
			passed = append(passed, c)
		}
	}
	return passed
}

// spread records the expression at which the causes came to decide more than their own value, such
// as the filter in [for s in var.subnets : s if s.vpc == aws_vpc.this.id].
func (cs causes) spread(how Spread, n *config.Node, note string) causes {
	if len(cs) == 0 {
		return nil
	}
	return cs.through(&route{at: n.Span(), note: note, spread: how})
}

// route is the trace from a reader back to a source. It is one step, or two routes joined, so that
// extending a long one copies nothing. A step with no note only adds premises.
type route struct {
	at          config.Span
	note        string
	first, rest *route

	entry    *config.Attr // the argument of a call in the top module that is nearest the reader
	spread   Spread       // the one nearest the source
	premises premises     // of the branches on the way
}

func (r *route) needs() premises {
	if r == nil {
		return nil
	}
	return r.premises
}

func step(at config.Span, note string) *route { return &route{at: at, note: note} }

// then continues r, which is nearer the reader, with rest.
func (r *route) then(rest *route) *route {
	if r == nil || rest == nil {
		return cmp.Or(r, rest)
	}
	return &route{
		first: r, rest: rest, entry: cmp.Or(r.entry, rest.entry), spread: cmp.Or(rest.spread, r.spread),
		premises: rest.premises.and(r.premises),
	}
}

// steps lists the route with one step for each line.
func (r *route) steps() []edit.Step {
	var steps []edit.Step
	for pending := []*route{r}; len(pending) > 0; {
		r, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if r.first != nil {
			pending = append(pending, r.rest, r.first)
			continue
		}
		if r.note == "" {
			continue
		}
		at := edit.Locate(r.at)
		if last := len(steps) - 1; last >= 0 && steps[last].Path == at.Path && steps[last].Line == at.Line {
			steps[last].Note += "; " + r.note
		} else {
			steps = append(steps, edit.Step{Location: at, Note: r.note})
		}
	}
	return steps
}

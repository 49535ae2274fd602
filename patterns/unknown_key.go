package patterns

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/flow"
)

// UnknownKey finds instances that depend on an apply-time value.
const UnknownKey Rule = "unknown-key"

var unknownKey = Definition{Name: UnknownKey, Needs: config.ForEach | config.Count | config.ModuleCalls, Rekeys: true, Find: matcher(findUnknownKeys)}

// UnknownKeys is one apply-time value that decides the instances of some blocks:
//
//	for_each = toset([for d in aws_ebs_volume.this : d.id])
type UnknownKeys struct {
	Site
	Broken []*config.Block // whose for_each or count fails; those that read the cause come first
	Calls  []*config.Block // that lead to the first of them
	Advice string

	broken string // the address of the first
}

// findUnknownKeys reports each cause once, at the place in the top module that can fix it.
func findUnknownKeys(a *Analysis) []UnknownKeys {
	var matches []UnknownKeys
	for _, f := range a.Flow.Failures() {
		if f.Try != nil {
			continue
		}
		m := UnknownKeys{Advice: unknownAdvice(f), Calls: callsTo(a, f.Broken[0].Address), broken: f.Broken[0].Address}
		m.Site = Site{
			Rule: UnknownKey, Severity: severityOf(f), At: f.At.Span(), Address: f.At.Address(),
			Message: unknownMessage(f), Notes: brokenNotes(f), Trace: f.Trace,
		}
		for _, b := range f.Broken {
			m.Broken = append(m.Broken, b.Block)
		}
		matches = append(matches, m)
	}
	return matches
}

// severityOf is a note where only the provider knows whether the plan fails.
func severityOf(f *flow.Failure) edit.Severity {
	if f.IsCertain() {
		return edit.Error
	}
	return edit.Note
}

func unknownMessage(f *flow.Failure) string {
	is, are := "is not", "are not"
	if !f.IsCertain() {
		is, are = "may not be", "may not be"
	}
	sources := unknownSources(f)
	switch f.At.Name {
	case "depends_on":
		return fmt.Sprintf("depends_on on %s defers reading %s until apply, and instance keys come from there", f.At.Address(), sources)
	case "count":
		return fmt.Sprintf("the count of %s %s known until apply: it depends on %s", f.At.Address(), is, sources)
	case "for_each":
		return fmt.Sprintf("the keys of %s %s known until apply: they depend on %s", f.At.Address(), are, sources)
	}
	return fmt.Sprintf("%s decides instances inside %s, and %s known until apply: it depends on %s", f.At.Name, f.At.Address(), is, sources)
}

func unknownSources(f *flow.Failure) string {
	const shown = 3
	var names []string
	for _, source := range f.Sources[:min(shown, len(f.Sources))] {
		names = append(names, source.Name)
	}
	if more := len(f.Sources) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

func brokenNotes(f *flow.Failure) []string {
	var direct, downstream []string
	for _, b := range f.Broken {
		if b.Inherited {
			downstream = append(downstream, b.Address)
		} else {
			direct = append(direct, b.Address)
		}
	}
	notes := []string{"a first plan fails at " + strings.Join(direct, ", ")}
	if !f.IsCertain() {
		notes = []string{"unless the provider gives it a default, " + notes[0], "--live reads the provider's schema, which may tell"}
	}
	if len(downstream) > 0 {
		notes = append(notes, "downstream, it also breaks "+strings.Join(downstream, ", "))
	}
	return notes
}

func traceWithAdvice(f *flow.Failure, advice string) []edit.Step {
	trace := slices.Clone(f.Trace)
	trace[len(trace)-1].Note += "; " + advice
	return trace
}

func unknownAdvice(f *flow.Failure) string {
	source := f.Sources[0]
	switch source.Kind {
	case flow.CallDependsOn:
		return fmt.Sprintf("remove depends_on from the module call and pass an attribute of %s to what needs it, "+
			"or read %s outside the module and pass the result in", source.Waits, source.Name)
	case flow.DataDependsOn:
		return fmt.Sprintf("remove depends_on from %s, or take the keys from the configuration of %s", source.Name, source.Waits)
	case flow.DataReferences:
		return fmt.Sprintf("take the keys from the configuration of %s; or, if %s can be read before that exists, "+
			"give it the value through a local", source.Waits, source.Name)
	case flow.Impure:
		return fmt.Sprintf("keep %s out of the keys and use a fixed name: its result also changes on every run", source.Name)
	}
	switch {
	case f.Spread == flow.Filter:
		return fmt.Sprintf("filter on something that the configuration sets, such as a boolean beside the value, and not on %s", source.Name)
	case f.Spread == flow.Condition:
		return fmt.Sprintf("decide by something that the configuration sets, such as a boolean variable, and not by %s", source.Name)
	case f.Spread == flow.Function:
		return fmt.Sprintf("apply the function to names that the configuration sets, and add %s to the values afterwards", source.Name)
	case f.Spread == flow.DataRead:
		return fmt.Sprintf("take the keys from the configuration and not from the data source, or look it up by something other than %s", source.Name)
	case f.Broken[0].Block.Attr("count") != nil:
		return fmt.Sprintf("count something that the configuration sets, and not %s", source.Name)
	}
	return fmt.Sprintf("key by a name that the configuration sets, and keep %s in the values", source.Name)
}

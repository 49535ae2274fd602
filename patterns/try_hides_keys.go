package patterns

import (
	"fmt"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// TryHidesKeys finds a try or can that makes known keys unknown.
const TryHidesKeys Rule = "try-hides-keys"

var tryHidesKeys = Definition{Name: TryHidesKeys, Needs: config.ForEach | config.Count | config.ModuleCalls, Find: matcher(findHiddenKeys)}

// HiddenKeys is a try or can that makes known keys unknown, because a value under them is apply-time:
//
//	for_each = try({ vault = aws_kms_key.this.id }, {})
type HiddenKeys struct {
	Site
	Call *config.Node // the try or can, perhaps in a called module
	View *config.View
}

// findHiddenKeys reports each try and can that an apply-time value reaches on its way to a
// for_each or count whose keys would be known without it. One in an installed module is reported at
// the argument that passes the value in, or at the for_each that reads the result.
func findHiddenKeys(a *Analysis) []HiddenKeys {
	var matches []HiddenKeys
	for _, f := range a.Flow.Failures() {
		if f.Try == nil {
			continue
		}
		function := f.Try.Function() + "()"
		at, address := f.Try.Span(), f.Try.Attr.Address()
		if f.Try.Module().IsInstalled() {
			at, address = f.At.Span(), f.At.Address()
		}
		matches = append(matches, HiddenKeys{Call: f.Try, View: a.View, Site: Site{
			Rule: TryHidesKeys, Severity: edit.Error, At: at, Address: address,
			Message: fmt.Sprintf("%s makes the instances of %s unknown, because its argument holds %s",
				function, f.Broken[0].Address, f.Sources[0].Name),
			Notes: brokenNotes(f),
			Trace: traceWithAdvice(f, "that is fine in a value, so long as no "+function+" is around it"),
		}})
	}
	return matches
}

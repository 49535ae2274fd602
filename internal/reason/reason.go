// Package reason says why a fix is refused, or what one does and costs.
package reason

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

// Reason is for people to read. A program goes by its code alone.
type Reason struct {
	Code    Code
	Summary string   // one line
	Details []string // costs and cautions
	Next    string   // what the user can do about a refusal
	Place   Place    // the line that stands in the way, if there is one
}

// Place is a line of a file.
type Place struct {
	Path string // absolute
	Name string // as a message gives it
	Line int
}

// At is the place of an expression, named as the files of one module name each other.
func At(n *config.Node) Place {
	span := n.Span()
	line, _, _ := span.File.Position(span.Start)
	return Place{span.File.Path, span.File.Name, line}
}

// AtPath is At for an expression that may be in another module.
func AtPath(n *config.Node) Place {
	place := At(n)
	place.Name = n.Module().Relative(place.Path)
	return place
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.Name, p.Line) }

// New formats the summary. A Place among the arguments becomes the reason's place.
func New(code Code, format string, args ...any) *Reason {
	r := &Reason{Code: code, Summary: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		if place, ok := arg.(Place); ok {
			r.Place = place
		}
	}
	return r
}

// With adds a detail.
func (r Reason) With(format string, args ...any) *Reason {
	r.Details = append(slices.Clip(r.Details), fmt.Sprintf(format, args...))
	return &r
}

// Then sets the next step.
func (r Reason) Then(format string, args ...any) *Reason {
	r.Next = fmt.Sprintf(format, args...)
	return &r
}

// String is the whole reason on one line.
func (r Reason) String() string {
	return strings.TrimSuffix(strings.Join(slices.Concat([]string{r.Summary}, r.Details, []string{r.Next}), "; "), "; ")
}

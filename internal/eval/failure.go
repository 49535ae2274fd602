package eval

import (
	"cmp"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/eval/funcs"
)

// Kind is why a value is not known. Of several causes, the one of the greatest kind is named.
type Kind int

// The kinds of failure.
const (
	ApplyTime  Kind = iota + 1 // the engine does not know it either, until apply
	OutOfSight                 // the engine may know it, but it is not known offline
	Unset                      // a root variable has no value
	Invalid                    // the engine would fail too
)

// Failure says why there is no value. Its text never holds a value.
// An unknown value carries its Failure as a mark.
type Failure struct {
	Kind    Kind
	Subject string // var.text, data.aws_x.y, aws_x.y.id, module.remote, function foo, terraform.workspace
	Reason  string // the rest of the sentence that Subject starts

	NeedsState     bool // it is a data source, which a state would supply
	NeedsWorkspace bool // it is the name of the workspace
	NeedsInit      bool // it is a remote module, which init would install

	duplicate *Duplicate // it is a key that a loop gives twice
}

func (f *Failure) Error() string { return f.Subject + " " + f.Reason }

// Value is an unknown value for which Why gives f.
func (f *Failure) Value() cty.Value { return cty.DynamicVal.Mark(*f) }

func fail(kind Kind, subject, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Subject: subject, Reason: fmt.Sprintf(format, args...)}
}

// Hidden is a value that is not known offline. Subject and reason make one sentence.
func Hidden(subject, reason string) cty.Value {
	return (&Failure{Kind: OutOfSight, Subject: subject, Reason: reason}).Value()
}

func overLimit(limit string) *Failure {
	return fail(OutOfSight, "evaluation", "stopped at the limit of %s", limit)
}

var errUntraced = fail(OutOfSight, "a value", "cannot be worked out without the engine")

// Why is nil if v is wholly known, and else names the cause.
func Why(v cty.Value) *Failure {
	if v.IsWhollyKnown() {
		return nil
	}
	_, marks := v.UnmarkDeep()
	return cmp.Or(causeIn(marks), new(*errUntraced))
}

// causeOf is the failure that v itself is marked with, or nil.
func causeOf(v cty.Value) *Failure { return causeIn(v.Marks()) }

func causeIn(marks cty.ValueMarks) (cause *Failure) {
	for mark := range marks {
		switch mark := mark.(type) {
		case Failure:
			cause = graver(cause, &mark)
		case funcs.Unanswered:
			cause = graver(cause, fail(OutOfSight, "function "+mark.Function, "has no result without the engine: %s", mark.Why))
		}
	}
	return cause
}

// graver picks the failure of the greater kind, and breaks ties by text, so that the order in which
// they were met does not matter. Either may be nil.
func graver(a, b *Failure) *Failure {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Reason, b.Reason)) <= 0 {
		return a
	}
	return b
}

// unknown is an unknown value of no known type, which is secret if any of the sources is.
func unknown(cause *Failure, sources ...cty.Value) cty.Value {
	return withSecrecy(cmp.Or(cause, errUntraced).Value(), sources...)
}

// dependent is the result of an operation on sources of which some are unknown.
func dependent(sources ...cty.Value) cty.Value {
	var cause *Failure
	for _, v := range sources {
		cause = graver(cause, causeOf(v))
	}
	return unknown(cause, sources...)
}

// withSecrecy gives v the top-level funcs.Mark and funcs.Private marks of the sources.
func withSecrecy(v cty.Value, sources ...cty.Value) cty.Value {
	for _, source := range sources {
		for mark := range source.Marks() {
			switch mark.(type) {
			case funcs.Mark, funcs.Private:
				v = v.Mark(mark)
			}
		}
	}
	return v
}

// typed gives an unknown value a type.
func typed(v cty.Value, ty cty.Type) cty.Value { return cty.UnknownVal(ty).WithSameMarks(v) }

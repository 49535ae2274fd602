package funcs

import (
	"fmt"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"
)

// Mark is a cty mark that follows a value into all that is made of it.
type Mark string

const (
	// Sensitive is the engine's sensitive mark.
	Sensitive Mark = "sensitive"
	// Disclosed replaces Sensitive in nonsensitive(). It changes no result,
	// and lets a caller refuse to turn a former secret into a key.
	Disclosed Mark = "disclosed"
	// ReadBack is on an argument of a resource that is taken from the configuration. The provider
	// may give it back in another form, such as 8 for "8", or JSON without its spaces.
	ReadBack Mark = "read back"
)

// Private marks text that may be a secret, though it is not sensitive. It says why, and changes no result.
type Private string

// IgnoredByGit is the mark for the text of such a file.
func IgnoredByGit(path string) Private { return Private("git ignores " + filepath.Base(path)) }

// WhyPrivate is "" if no part of a value is Private.
func WhyPrivate(v cty.Value) (why Private) {
	_, marks := v.UnmarkDeep()
	for mark := range marks {
		if private, ok := mark.(Private); ok {
			why = max(why, private) // the same on every run
		}
	}
	return why
}

// Unanswered marks an unknown value that the engine could compute and we cannot. It is no error,
// because try() would swallow one and pick a fallback that the engine does not.
type Unanswered struct {
	Function string
	Why      OutOfSight
}

// OutOfSight says why a function has no answer offline. It never quotes an argument, which may be secret.
type OutOfSight string

// Error lets a function return the reason; guard turns it into a marked unknown value.
func (o OutOfSight) Error() string { return string(o) }

func outOfSight(format string, args ...any) error {
	return OutOfSight(fmt.Sprintf(format, args...))
}

// disputed is the OutOfSight reason for input whose result depends on the engine or its version.
func disputed(input string) error {
	return outOfSight("engine versions differ on %s", input)
}

// withMarksOf gives v every mark found anywhere in the sources.
func withMarksOf(v cty.Value, sources ...cty.Value) cty.Value {
	for _, source := range sources {
		_, marks := source.UnmarkDeep()
		v = v.WithMarks(marks)
	}
	return v
}

var sensitiveFunc = dynamic(func(args []cty.Value) (cty.Value, error) {
	return args[0].Mark(Sensitive), nil
}, open(cty.DynamicPseudoType))

var nonsensitiveFunc = dynamic(func(args []cty.Value) (cty.Value, error) {
	v, marks := args[0].Unmark()
	if !marks.Has(Sensitive) {
		// Only the provider's schema may say that it is sensitive.
		return args[0].Mark(Private("it passes through nonsensitive()")), nil
	}
	delete(marks, Sensitive)
	return v.WithMarks(marks).Mark(Disclosed), nil
}, open(cty.DynamicPseudoType))

var isSensitiveFunc = dynamic(func(args []cty.Value) (cty.Value, error) {
	if !args[0].IsKnown() {
		return cty.UnknownVal(cty.Bool), nil
	}
	marks := args[0].Marks()
	delete(marks, Sensitive) // the others are ours
	return cty.BoolVal(args[0].HasMark(Sensitive)).WithMarks(marks), nil
}, open(cty.DynamicPseudoType))

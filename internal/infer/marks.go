package infer

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/secrets"
)

// Mark is one reason why a value is sensitive.
type Mark struct {
	Source    string       // var.pin, module.db.password, data.aws_ssm_parameter.x.value
	From      *config.Node // where the source is read
	Condition *config.Node // the filter or the test through which alone it gets here, or nil
	// IsUnsure says that it is on only some of the elements, which a filter or an index may leave out.
	IsUnsure bool
	// IsAlways says that it is there for every input and caller, even where a collection is empty.
	IsAlways bool
}

// secret is the sensitive value that some content comes from. It outlasts the marks, which the elements
// of a collection lose in a loop.
type secret struct {
	source string
	isName bool // the content is only a name within that value, such as user.name
}

func (s secret) isShown() bool { return s.source != "" && !s.isName }

// or is the graver of two.
func (s secret) or(other secret) secret {
	if s.isShown() || other.source == "" {
		return s
	}
	return other
}

// isName reports whether an attribute of a sensitive object seems to be no secret itself: it is called
// like a name, or another attribute is evidently the secret.
func isName(attribute string, siblings []string) bool {
	if attribute == "key" {
		return slices.Contains(siblings, "value")
	}
	return !secrets.MayHoldSecret(attribute) && (secrets.Identifies(attribute) || slices.ContainsFunc(siblings, secrets.MayHoldSecret))
}

// SecretInKeys names the sensitive value whose content would show in the instance keys, or is "".
// The keys of a sensitive map do not count, and neither do the names in a sensitive object.
func (v *Value) SecretInKeys() string {
	found := v.secretKeys
	if v.Kind != Map && v.Kind != Unknown {
		found = v.secret
		for _, p := range v.elements() {
			found = found.or(p.value().secret)
		}
	}
	if found.isShown() {
		return found.source
	}
	return ""
}

// HasUnmarkedSecret reports whether an element comes from a sensitive value and has no mark of its own,
// as in a loop over nonsensitive(var.users). Only the marks of the whole then hide it.
func (v *Value) HasUnmarkedSecret() bool {
	return slices.ContainsFunc(valuesOf(v.elements()), func(element *Value) bool { return element.secret.isShown() && len(element.Marks) == 0 })
}

func (v *Value) holding(s secret) *Value {
	if v.secret.or(s) == v.secret {
		return v
	}
	changed := *v
	changed.secret = v.secret.or(s)
	changed.Sources = mapSources(v.Sources, func(source *Source) { source.IsSensitive = true })
	return &changed
}

func (v *Value) marked(marks []Mark) *Value {
	if len(marks) == 0 {
		return v
	}
	changed := *v
	changed.Marks = union(v.Marks, marks)
	return &changed
}

// sensitive is the value of a source.
func (v *Value) sensitive(m Mark) *Value {
	return v.marked([]Mark{m}).holding(secret{source: m.Source})
}

func mapMarks(marks []Mark, change func(*Mark)) []Mark {
	marks = slices.Clone(marks)
	for i := range marks {
		change(&marks[i])
	}
	return marks
}

func notAlways(marks []Mark) []Mark { return mapMarks(marks, func(m *Mark) { m.IsAlways = false }) }

// through is for the marks of a filter or a test. The outermost one counts, as it is nearest to the keys.
func through(condition *config.Node, marks []Mark) []Mark {
	return mapMarks(marks, func(m *Mark) { m.Condition, m.IsAlways = condition, false })
}

// markSum adds up the marks of several parts. Those of an optional part are sure only if every part has some.
type markSum struct {
	required, optional []Mark
	hasUnmarked        bool
}

func (s *markSum) add(marks []Mark, isOptional bool) {
	s.hasUnmarked = s.hasUnmarked || len(marks) == 0
	if isOptional {
		s.optional = union(s.optional, marks)
	} else {
		s.required = union(s.required, marks)
	}
}

func (s *markSum) total() []Mark {
	optional := mapMarks(s.optional, func(m *Mark) { m.IsUnsure = m.IsUnsure || s.hasUnmarked })
	return notAlways(union(s.required, optional))
}

// deep is the marks and the secret anywhere in a value. Most functions and operators put them all on their result.
func (a *Analysis) deep(v *Value, depth int) ([]Mark, secret) {
	found := v.secret.or(v.secretKeys)
	if v.parts == nil || v.isInput || depth >= maxNesting || !a.spend() {
		return v.Marks, found
	}
	var inner markSum
	for _, p := range v.parts() {
		marks, s := a.deep(p.value(), depth+1)
		inner.add(marks, p.isOptional)
		found = found.or(s)
	}
	return union(v.Marks, inner.total()), found
}

// derived is a result that is computed from the whole of some operands.
func (a *Analysis) derived(result *Value, operands ...*Value) *Value {
	for _, operand := range operands {
		marks, s := a.deep(operand, 0)
		result = result.marked(marks).holding(s)
	}
	return result
}

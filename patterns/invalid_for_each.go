package patterns

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/refs"
)

// InvalidForEach finds a for_each that is neither a map nor a set of strings.
const InvalidForEach Rule = "invalid-for-each"

var invalidForEach = Definition{Name: InvalidForEach, Needs: config.ForEach | config.ModuleCalls, Find: matcher(findWrongTypes)}

// WrongType is a for_each over a list, over a set of anything but strings, or over a single value:
//
//	for_each = ["a", "b"]
//	for_each = toset([80, 443])
type WrongType struct {
	Site
	ForEach
	Kind, Element infer.Kind
	// IsForEveryInput is false if only the known values of a variable without a type show it.
	IsForEveryInput bool
	// Argument is what the caller passes, if for_each is just that variable.
	Argument *config.Node
	// Empty is set if the branch or the fallback for no instances has the wrong type.
	Empty *NoInstances
}

func findWrongTypes(a *Analysis) (matches []WrongType) {
	for _, f := range a.forEaches() {
		if m, ok := a.wrongType(f); ok {
			a.quietIfSwitchedOff(f, &m.Site)
			m.HidesLine = m.HidesLine || holdsSecretText(m.At)
			matches = append(matches, m)
		}
	}
	return matches
}

func (a *Analysis) wrongType(f ForEach) (WrongType, bool) {
	m := WrongType{ForEach: f, Site: f.site(InvalidForEach), Kind: f.Value.Kind, IsForEveryInput: true}
	m.Severity = edit.Error
	failure := `every plan fails with "Invalid for_each argument"`
	switch empty := a.noInstances(f); {
	case isWrong(f.Block, f.Value):
		if !f.IsOwn() && isWrong(f.Block, f.Alone()) {
			return m, false // it is that module's own finding
		}
		m.Element = f.Value.ElementKind()
	case empty.isInconsistent():
		m.Empty, m.Value, m.Kind, m.Element = empty, empty.Beside, empty.Beside.Kind, empty.Beside.ElementKind()
		m.Message = fmt.Sprintf("for_each of %s chooses between a %s and an empty %s", f.Path(), collectionNames[m.Kind], collectionNames[empty.Kind])
		m.Notes = []string{`every plan fails with "Inconsistent conditional result types"`}
		if f.IsOwn() && a.plansToday(f) { // the engine ignores the type of a branch that fails and is not taken
			m.Severity, m.Notes = edit.Warning, []string{`the plan fails with "Inconsistent conditional result types" once the other branch is taken`}
		}
		return m, f.IsOwn()
	case !f.Value.IsTypedByData() && !empty.mayStayList():
		return m, false
	default:
		v, where, ok := a.rejectedValue(f)
		if !ok {
			return m, false
		}
		if empty.mayStayList() && v.Type().Equals(cty.EmptyTuple) && !f.Block.Module.IsInstalled() {
			m.Empty, m.Kind = empty, empty.Beside.Kind
			m.Message = fmt.Sprintf("for_each of %s falls back on an empty list, but takes only a map or a set of strings", f.Path())
			m.Notes = []string{`the plan fails with "Invalid for_each argument" whenever the fallback is used`}
			if where != "" {
				m.Notes = append(m.Notes, "it is used with "+where)
			}
			return m, true
		}
		m.Kind, m.Element, m.IsForEveryInput = infer.KindOf(v.Type()), ElementKindOf(v), where == ""
		if where != "" {
			failure = fmt.Sprintf(`with %s, the plan fails with "Invalid for_each argument"`, where)
		}
	}
	if a.plansToday(f) {
		m.Severity, failure = edit.Warning, "the known values happen to work, and the plan fails with others"
		if m.Kind == infer.Set {
			failure = "Terraform's plan fails as soon as the set has an element, and OpenTofu's even while it is empty"
		}
	}
	if m.Argument = argumentFor(f); m.Argument != nil {
		m.At, m.Address = m.Argument.Span(), f.Calls[0].Address()
	}
	m.HidesLine = m.Argument != nil && len(f.Value.Marks) > 0 && hasText(m.Argument)
	m.Message = fmt.Sprintf("for_each of %s gets %s, but takes only a map or a set of strings", f.Path(), describeType(m.Kind, m.Element))
	m.Notes = []string{failure}
	return m, true
}

func isWrong(b *config.Block, v *infer.Value) bool {
	switch v.Kind {
	case infer.Set:
		return v.ElementKind() != infer.String && v.ElementKind() != infer.Unknown
	case infer.Tuple:
		return b.Type != "import"
	}
	return v.Kind == infer.List || v.Kind.IsPrimitive()
}

// rejectedValue evaluates a for_each whose type the source leaves open, as a variable without a type or a data file does.
func (a *Analysis) rejectedValue(f ForEach) (v cty.Value, where string, ok bool) {
	for _, in := range a.searched(f) {
		if !in.Rejection(f.Block).HasWrongType {
			continue
		}
		v, err := in.Value(f.Expr.Expr)
		ok = err == nil && v.IsKnown()
		if a.standalone(f.Block.Module).Rejection(f.Block).HasWrongType {
			return v, "", ok && f.IsOwn()
		}
		return v, in.where, ok
	}
	return cty.NilVal, "", false
}

// ElementKindOf is what toset() makes of the elements of a known value.
func ElementKindOf(v cty.Value) infer.Kind {
	switch ty := v.Type(); {
	case ty.IsListType() || ty.IsSetType():
		return infer.KindOf(ty.ElementType())
	case ty.IsTupleType():
		return infer.CommonKind(ty.TupleElementTypes())
	}
	return infer.Unknown
}

// argumentFor finds LIST in names = LIST, for a called module with for_each = var.names.
func argumentFor(f ForEach) *config.Node {
	ref := refs.Inline(f.Expr).Ref()
	if len(f.Calls) != 1 || ref.Kind != config.Variable || len(ref.Rest) > 0 || f.Calls[0].Attr(ref.Name) == nil {
		return nil
	}
	return f.Calls[0].Attr(ref.Name).Root()
}

var kindNames = map[infer.Kind]string{
	infer.String: "string", infer.Number: "number", infer.Bool: "bool",
	infer.Tuple: "list", infer.List: "list", infer.Set: "set", infer.Map: "object",
}

var collectionNames = map[infer.Kind]string{infer.Tuple: "list", infer.List: "list", infer.Set: "set", infer.Map: "map"}

func describeType(kind, element infer.Kind) string {
	if kind.IsPrimitive() || element == infer.Unknown {
		return "a " + kindNames[kind]
	}
	return fmt.Sprintf("a %s of %ss", kindNames[kind], kindNames[element])
}

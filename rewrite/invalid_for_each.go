package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/secrets"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.InvalidForEach, convertForEach) }

// convertForEach keys each element by its own text:
//
//	for_each = toset(var.names)
//	for_each = { for port in var.ports : tostring(port) => port }
//
// The second keeps each.value a number. Where the original fails for every input, no instance exists
// that the fix could change. The one input that works, an empty set of numbers, still gives no instance.
func convertForEach(in module, m patterns.WrongType) edit.Fix {
	if reader := otherReaderOfEmpty(in, m); reader != nil {
		return edit.Refuse(reason.New(reason.KeysObserved, "%s reads the same value, and would get another type", reason.At(reader)).
			Then("give for_each a local of its own, in which both branches are maps or both are sets"))
	}
	if m.Empty != nil && !m.Kind.IsList() {
		return retypeEmpty(in, m)
	}
	c := conversion{in: in, WrongType: m, list: cmp.Or(m.Argument, m.Expr), known: in.KnownValues(m.ForEach)}
	for _, v := range c.known {
		c.Element = cmp.Or(c.Element, patterns.ElementKindOf(v))
	}
	if refusal := c.check(); refusal != nil {
		return edit.Refuse(refusal)
	}
	fix := c.edit()
	c.emptyOtherBranch(&fix)
	if doubts := c.doubts(); len(doubts) > 0 && fix.Class != edit.None {
		fix.Class, fix.Reason.Details = edit.Unsafe, doubts
	}
	if value := defaultOf(c.list); value != nil && isNull(value) {
		fix.Reason = *fix.Reason.With("the variable's default is null, which for_each still rejects: make it []")
	}
	return fix
}

// otherReaderOfEmpty finds what, besides a for_each, reads the local that holds the empty branch. The
// original may plan with that branch, and jsonencode() tells {} from [].
func otherReaderOfEmpty(in module, m patterns.WrongType) *config.Node {
	if m.Empty == nil {
		return nil
	}
	for _, u := range (refs.Tracer{View: in.View, StopsAtOutputs: true}).PossibleUses(refs.At(m.Empty.Outer().Parent)) {
		if u.Lost || u.Step != nil || u.Node.Parent != nil || !u.Node.Attr.Repeats() {
			return u.Node
		}
	}
	return nil
}

// retypeEmpty gives the branch for no instances the type of the other:
//
//	for_each = var.on ? var.ports : {}
//	for_each = try(toset(var.vpc.zones), toset([]))
func retypeEmpty(in module, m patterns.WrongType) edit.Fix {
	if m.Kind == infer.Map {
		if refusal := checkValuesShareType(in, m); refusal != nil {
			return edit.Refuse(refusal)
		}
		fix := edit.NewFix(edit.Safe, reason.New(reason.MakeMap, "write {} for no instances"))
		replaceEmpty(&fix, m.Empty.Node, "{", "}")
		return fix
	}
	fix := edit.NewFix(edit.Safe, reason.New(reason.MakeSet, "write toset([]) for no instances"))
	replaceEmpty(&fix, m.Empty.Node, "toset([", "])")
	return fix
}

// checkValuesShareType refuses on ? { a = "x", b = ["y"] } : {}, where the engine finds no type of map for both branches.
func checkValuesShareType(in module, m patterns.WrongType) *reason.Reason {
	branch := m.ForEach
	branch.Expr = m.Empty.Other
	for _, v := range in.KnownValues(branch) {
		if common, _ := convert.UnifyUnsafe([]cty.Type{v.Type(), cty.EmptyObject}); common == cty.NilType && m.Empty.IsBranch() {
			return reason.New(reason.MixedValues, "the map's values differ in type, so {} in place of the list would fail too").
				Then("move the condition into a filter, as in { for key, value in ... : key => value if ... }")
		}
	}
	return nil
}

// replaceEmpty keeps a comment between the brackets.
func replaceEmpty(fix *edit.Fix, empty *config.Node, open, end string) {
	whole, brackets := empty.Span(), cmp.Or(empty.Unwrap("toset"), empty).Inner().Span()
	fix.Replace(whole.Between(whole.Start, brackets.Start+1), open)
	fix.Replace(whole.Between(brackets.End-1, whole.End), end)
}

type conversion struct {
	patterns.WrongType
	in    module
	list  *config.Node // what is edited
	known []cty.Value
}

func (c conversion) check() *reason.Reason {
	return cmp.Or(c.checkElements(), c.checkCaller(), c.checkNoMapIsGiven(), c.checkSecrets(), c.checkNulls(), c.checkPlanTime(), c.checkPositions())
}

// elementsFrom is the list without a toset() around it.
func (c conversion) elementsFrom() *config.Node { return cmp.Or(c.list.Unwrap("toset"), c.list) }

func (c conversion) edit() edit.Fix {
	if c.Element != infer.Number && c.Element != infer.Bool {
		fix := edit.NewFix(edit.Safe, reason.New(reason.MakeSet, "make it a set with toset()"))
		makeSet(&fix, c.list)
		return fix
	}
	if literals, ok := writtenElements(c.list); ok && c.IsOwn() && len(c.Block.Uses(config.EachValue)) == 0 {
		return c.quote(literals)
	}
	name := hclgen.Fresh(c.list.Names(), hclgen.ElementName(c.elementsFrom()), "item")
	open, end := "", ""
	if c.Kind != infer.Set && c.list.Inner().Function() != "range" { // a list may hold a number twice
		open, end = "toset(", ")"
	}
	fix := edit.NewFix(edit.Safe, reason.New(reason.MakeMap, "key each element by its text, and keep its type in each.value"))
	wrap(&fix, c.list, fmt.Sprintf("{ for %s in %s", name, open), fmt.Sprintf("%s : tostring(%s) => %s }", end, name, name))
	return fix
}

// quote is for numbers that only stand for keys: var.on ? [1] : [] becomes toset(var.on ? ["1"] : []).
func (c conversion) quote(literals []*config.Node) edit.Fix {
	fix := edit.NewFix(edit.Safe, reason.New(reason.MakeSet, "make it a set of strings"))
	for _, literal := range literals {
		key, _ := infer.LiteralKey(literal)
		fix.Replace(literal.Span(), config.Quote(key))
	}
	if c.Kind != infer.Set {
		makeSet(&fix, c.list)
	}
	return fix
}

// writtenElements is false unless every element is a literal that stands in the expression itself.
func writtenElements(n *config.Node) ([]*config.Node, bool) {
	n = cmp.Or(n.Unwrap("toset"), n).Inner()
	if choice, ok := n.Conditional(); ok {
		yes, isYesWritten := writtenElements(choice.True)
		no, isNoWritten := writtenElements(choice.False)
		return slices.Concat(yes, no), isYesWritten && isNoWritten
	}
	isComputed := func(element *config.Node) bool {
		_, isLiteral := infer.LiteralKey(element)
		return !isLiteral
	}
	return n.Kids, n.IsTuple() && !slices.ContainsFunc(n.Kids, isComputed)
}

// makeSet turns tolist(x) into toset(x), and puts toset() around anything else.
func makeSet(fix *edit.Fix, list *config.Node) {
	if span := list.Span(); list.Unwrap("tolist") != nil && strings.HasPrefix(list.Text(), "tolist") {
		fix.Claim(span)
		fix.Replace(span.Between(span.Start, span.Start+len("tolist")), "toset")
		return
	}
	wrap(fix, list, "toset(", ")")
}

// emptyOtherBranch writes [] for the {} or the null in var.on ? var.names : null. A null in a local or
// in an argument stays, since other code may test for it.
func (c conversion) emptyOtherBranch(fix *edit.Fix) {
	if c.Empty != nil {
		replaceEmpty(fix, c.Empty.Node, "[", "]")
	}
	choice, ok := c.Expr.Inner().Conditional()
	if !ok {
		return
	}
	for _, branch := range []*config.Node{choice.True, choice.False} {
		if isNull(branch) {
			fix.Replace(branch.Span(), "[]")
		}
	}
}

// wrap puts text around an expression.
func wrap(fix *edit.Fix, n *config.Node, open, end string) {
	fix.Claim(n.Span())
	fix.Before(n.Span(), open)
	fix.After(n.Span(), end)
}

// checkElements refuses a value that has no elements, and elements that are no text.
func (c conversion) checkElements() *reason.Reason {
	switch {
	case c.Kind == infer.String:
		return reason.New(reason.NoCollection, "one string does not say which instances are meant").
			Then("write toset([...]) around it for one instance, or toset(split(\",\", ...)) for several")
	case c.Kind.IsPrimitive():
		return reason.New(reason.NoCollection, "a number or a bool gives no keys").Then("use count in place of for_each")
	case c.Element.IsPrimitive(), c.Element == infer.Unknown && !c.readsIntoElement():
		return nil
	}
	key := "item.<attribute>"
	if names := c.Value.ElementNames(); slices.ContainsFunc(names, secrets.Identifies) {
		key = "item." + names[max(slices.Index(names, "name"), slices.IndexFunc(names, secrets.Identifies))]
	} else if c.Element.IsList() {
		key = `join("-", item)`
	}
	return reason.New(reason.ElementsNeedKey, "the elements are no strings, and only you know what identifies one").
		Then("key them by something unique that never changes, as in { for item in ... : %s => item }", key)
}

// readsIntoElement finds each.value.name and the like, which show that the elements are no strings.
func (c conversion) readsIntoElement() bool {
	return slices.ContainsFunc(c.Block.Uses(config.EachValue), func(use *config.Node) bool {
		parent := use.Outer().Parent
		isLookedInto := refs.GivesElement.Has(parent.Function()) && parent.Kids[0] == use.Outer()
		return len(use.Ref().Rest) > 0 || use.IndexKey() != nil || isLookedInto || c.isPassedAsCollection(use)
	})
}

// isPassedAsCollection finds user = each.value in a module call, where var.user is declared as an object or the like.
func (c conversion) isPassedAsCollection(use *config.Node) bool {
	if use.Outer().Parent != nil {
		return false
	}
	callee := c.in.View.Callee(c.Block)
	if callee == nil {
		return false
	}
	ty, _, _ := callee.Block("var." + use.Attr.Name).ValueType()
	return ty != cty.DynamicPseudoType && !ty.IsPrimitiveType()
}

// checkCaller lets an argument be converted only if nothing but for_each reads the variable:
// var.names[0] would fail on a set. In the module, toset() would break the callers that pass a map.
func (c conversion) checkCaller() *reason.Reason {
	if c.IsOwn() {
		return nil
	}
	isOtherUse := func(n *config.Node) bool { return !n.Attr.Repeats() || n.Attr.Root().Inner() != n }
	if c.Argument != nil && !slices.ContainsFunc(c.Block.Module.References("var."+c.Argument.Attr.Name), isOtherUse) {
		return nil
	}
	return reason.New(reason.ListFromCaller, "the type comes from %s, and the module may rely on it elsewhere", c.Calls[0].Address()).
		Then("pass a map or a set of strings, or declare the variable as set(string)")
}

// checkNoMapIsGiven refuses if a variable without a type is a list in one environment and a map in another.
func (c conversion) checkNoMapIsGiven() *reason.Reason {
	if c.Empty != nil || !slices.ContainsFunc(c.known, func(v cty.Value) bool { return infer.KindOf(v.Type()) == infer.Map }) {
		return nil
	}
	return reason.New(reason.MapOrSet, "another environment gives a map here, on which toset() fails").
		Then("give a map in every environment, and declare the type of the variable")
}

func (c conversion) checkSecrets() *reason.Reason {
	if source := secretForAnyCaller(c.in, c.ForEach); source != "" {
		return secretInKeys(source)
	}
	return nil
}

func (c conversion) checkNulls() *reason.Reason {
	if !slices.ContainsFunc(c.known, func(list cty.Value) bool { return slices.ContainsFunc(elementsOf(list), cty.Value.IsNull) }) {
		return nil
	}
	return reason.New(reason.NullElement, "an element is null, which cannot be a key").
		Then("give it a value, or leave it out, as in toset([for item in ... : item if item != null])")
}

// checkPlanTime refuses a list of ids, for which toset() would only trade one error for another.
func (c conversion) checkPlanTime() *reason.Reason {
	if !c.in.Flow.ApplyTime(c.list) && !isPassedApplyTime(c.in.View, c.list, map[*config.Attr]bool{}) {
		return nil
	}
	return reason.New(reason.NoStaticKey, "the elements are not known until apply, so they cannot be keys").
		Then("build a map whose keys are names that the configuration sets, with these elements as its values")
}

// doubts lists what makes the fix a guess.
func (c conversion) doubts() (doubts []string) {
	if !c.IsForEveryInput {
		doubts = append(doubts, "the variable has no exact type, so a deployment that gives it a map would no longer plan")
	}
	if c.Element == infer.Unknown && !c.Value.IsEmpty() {
		doubts = append(doubts, "the elements are taken to be strings, which the code does not show")
	}
	if slices.ContainsFunc(c.Block.Uses(config.EachKey), c.isComparedWithNumber) {
		doubts = append(doubts, "each.key is a string, so it never equals the number that it is compared with: use each.value")
	}
	if slices.ContainsFunc(c.known, hasRepeats) {
		doubts = append(doubts, "the list holds an element twice, and the two become one instance")
	}
	if slices.ContainsFunc(c.known, mayHoldSecret) || c.Element == infer.String && secrets.EndsName(c.list.Text()) {
		doubts = append(doubts, "the elements may be secrets, and as keys they show in every plan")
	}
	return doubts
}

func elementsOf(list cty.Value) []cty.Value {
	if list, _ = list.UnmarkDeep(); list.CanIterateElements() {
		return list.AsValueSlice()
	}
	return nil
}

func hasRepeats(list cty.Value) bool {
	seen := map[string]bool{}
	for _, element := range elementsOf(list) {
		if element.IsWhollyKnown() && seen[element.GoString()] {
			return true
		}
		seen[element.GoString()] = true
	}
	return false
}

func mayHoldSecret(list cty.Value) bool { return funcs.WhyPrivate(list) != "" || hasSecretKey(list) }

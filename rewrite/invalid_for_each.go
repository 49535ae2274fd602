package rewrite

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/flow"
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
	if m.EmptyList != nil {
		fix := edit.NewFix(edit.Safe, reason.New(reason.MakeMap, "write {} for no instances"))
		fix.Replace(m.EmptyList.Span().Between(m.EmptyList.Span().Start, m.EmptyList.Span().Start+1), "{")
		fix.Replace(m.EmptyList.Span().Between(m.EmptyList.Span().End-1, m.EmptyList.Span().End), "}")
		return fix
	}
	c := conversion{in: in, WrongType: m, list: cmp.Or(m.Argument, m.Expr), known: in.KnownValues(m.ForEach)}
	for _, v := range c.known {
		c.Element = cmp.Or(c.Element, patterns.ElementKindOf(v))
	}
	if refusal := cmp.Or(c.checkElements(), c.checkCaller(), c.checkNoMapIsGiven(), c.checkSecrets(), c.checkPlanTime(), c.checkPositions()); refusal != nil {
		return edit.Refuse(refusal)
	}
	fix := c.edit()
	if doubts := c.doubts(); len(doubts) > 0 && fix.Class != edit.None {
		fix.Class, fix.Reason.Details = edit.Unsafe, doubts
	}
	return fix
}

type conversion struct {
	patterns.WrongType
	in    module
	list  *config.Node // what is edited
	known []cty.Value
}

func (c conversion) edit() edit.Fix {
	if c.Element != infer.Number && c.Element != infer.Bool {
		fix := edit.NewFix(edit.Safe, reason.New(reason.MakeSet, "make it a set with toset()"))
		wrap(&fix, c.list, "toset(", ")")
		return fix
	}
	name := hclgen.Fresh(c.list.Names(), hclgen.ElementName(cmp.Or(c.list.Unwrap("toset"), c.list)), "item")
	open, end := "", ""
	if c.Kind != infer.Set && c.list.Inner().Function() != "range" { // a list may hold a number twice
		open, end = "toset(", ")"
	}
	fix := edit.NewFix(edit.Safe, reason.New(reason.MakeMap, "key each element by its text, and keep its type in each.value"))
	wrap(&fix, c.list, fmt.Sprintf("{ for %s in %s", name, open), fmt.Sprintf("%s : tostring(%s) => %s }", end, name, name))
	return fix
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
		return len(use.Ref().Rest) > 0 || use.IndexKey() != nil || isLookedInto
	})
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
	if !slices.ContainsFunc(c.known, func(v cty.Value) bool { return infer.KindOf(v.Type()) == infer.Map }) {
		return nil
	}
	return reason.New(reason.MapOrSet, "another environment gives a map here, on which toset() fails").
		Then("give a map in every environment, and declare the type of the variable")
}

func (c conversion) checkSecrets() *reason.Reason {
	if source := c.Value.SecretInKeys(); source != "" {
		return secretInKeys(source)
	}
	return nil
}

// checkPlanTime refuses a list of ids, for which toset() would only trade one error for another.
func (c conversion) checkPlanTime() *reason.Reason {
	if !c.in.Flow.ApplyTime(c.list) && !c.isPassedApplyTime() {
		return nil
	}
	return reason.New(reason.NoStaticKey, "the elements are not known until apply, so they cannot be keys").
		Then("build a map whose keys are names that the configuration sets, with these elements as its values")
}

func (c conversion) isPassedApplyTime() bool {
	calls, _ := c.in.View.Callers(c.in.Module)
	for n := range (refs.Tracer{}).Dependencies(c.list) {
		for _, call := range calls {
			if argument := call.Attr(n.Ref().Name); n.Ref().Kind == config.Variable && argument != nil &&
				flow.New(c.in.View, call.Module).ElementsApplyTime(argument.Root()) {
				return true
			}
		}
	}
	return false
}

// checkPositions refuses code that expects a list's positions as keys, as in var.zones[each.key] or
// aws_subnet.this[0]. The elements of range(n) are their positions.
func (c conversion) checkPositions() *reason.Reason {
	if c.Kind == infer.Set || refs.Inline(c.list).Unwrap("range") != nil {
		return nil
	}
	uses := slices.DeleteFunc(c.Block.Uses(config.EachKey), func(use *config.Node) bool { return !c.isUsedAsNumber(use) })
	for _, reference := range c.Block.Module.References(c.Block.Address()) {
		if c.Element != infer.Number && c.isReadByPosition(reference) {
			uses = append(uses, reference)
		}
	}
	if len(uses) == 0 {
		return nil
	}
	return reason.New(reason.PositionsUsed, "%s needs positions as keys, and a set has none", reason.At(uses[0])).
		Then("use a map from a name to all that an instance needs, or count if the order never changes")
}

func (c conversion) isUsedAsNumber(key *config.Node) bool {
	parent := key.Outer().Parent
	if parent == nil {
		return false
	}
	if collection := key.IndexOf(); collection != nil {
		return c.kindOf(collection).IsList()
	}
	if operation, ok := parent.Expr.(*hclsyntax.BinaryOpExpr); ok {
		return operation.Op.Type == cty.Number || slices.ContainsFunc(parent.Kids, func(n *config.Node) bool { return c.kindOf(n) == infer.Number })
	}
	takesNumbers := refs.Functions{"cidrhost", "cidrsubnet", "element", "slice", "tonumber"}
	return takesNumbers.Has(parent.Function()) && parent.Kids[len(parent.Kids)-1] == key.Outer()
}

func (c conversion) isReadByPosition(reference *config.Node) bool {
	if rest := reference.Ref().Rest; len(rest) > 0 {
		index, ok := rest[0].(hcl.TraverseIndex)
		return ok && index.Key.Type() == cty.Number
	}
	if key := reference.IndexKey(); key != nil {
		return c.kindOf(key) == infer.Number
	}
	splat, ok := reference.Parent.Splat()
	return ok && splat.Source == reference
}

func (c conversion) kindOf(n *config.Node) infer.Kind {
	return c.in.Infer.Top(n.Module()).Value(n).Kind
}

// doubts lists what makes the fix a guess.
func (c conversion) doubts() (doubts []string) {
	if !c.IsForEveryInput {
		doubts = append(doubts, "the variable has no exact type, so a deployment that gives it a map would no longer plan")
	}
	if c.Element == infer.Unknown && !c.Value.IsEmpty() {
		doubts = append(doubts, "the elements are taken to be strings, which the code does not show")
	}
	if slices.ContainsFunc(c.known, hasRepeats) {
		doubts = append(doubts, "the list holds an element twice, and the two become one instance")
	}
	if slices.ContainsFunc(c.known, mayHoldSecret) || c.Element == infer.String && secrets.EndsName(c.list.Text()) {
		doubts = append(doubts, "the elements may be secrets, and as keys they show in every plan")
	}
	return doubts
}

func hasRepeats(list cty.Value) bool {
	list, _ = list.UnmarkDeep()
	seen := map[string]bool{}
	for _, element := range list.Elements() {
		if element.IsWhollyKnown() && seen[element.GoString()] {
			return true
		}
		seen[element.GoString()] = true
	}
	return false
}

func mayHoldSecret(list cty.Value) bool { return funcs.WhyPrivate(list) != "" || hasSecretKey(list) }

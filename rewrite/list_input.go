package rewrite

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/patterns"
)

// rekeyByInputs gives a module's block known keys, where its callers pass a list of apply-time strings:
//
//	variable "arns" { type = list(string) }     variable "arns" { type = map(string) }
//	for_each = toset(var.arns)                  for_each = var.arns
//	arns = [aws_iam_policy.audit.arn]           arns = { audit = aws_iam_policy.audit.arn }
//
// It takes two steps, each with its own check. The first makes the input a map and changes no key,
// with for_each = toset(values(var.arns)). The second is an ordinary re-key of that code.
func rekeyByInputs(in module, m patterns.UnknownKeys) (fix edit.Fix, applies bool) {
	b, inputs := m.Broken[0], m.Inputs(in.Analysis)
	lists := slices.DeleteFunc(slices.Clone(inputs), func(v *config.Block) bool { return !holdsStrings(v) })
	if len(lists) == 0 {
		if fix, applies = rekeyMapInputs(in, m, in.View, inputs, true); applies {
			return fix, true
		}
		inside := in.inside(in.View, b)
		return rekeySet(inside, m, b, inside.ByPosition) // such as a list in an object
	}
	if in.options.Key(m.Calls[0]) != "" {
		return edit.Refuse(reason.New(reason.KeysCrossModules, "%s is given a list, which has no keys for --key to change", m.Calls[0].Address()).
			Then("run without that --key, and tf-fixkeys turns the list into a map")), true
	}
	c := &inputChange{in: in, match: m, fix: edit.Fix{Class: edit.Rekey}}
	refusal := c.convertAll(lists)
	if refusal == nil && c.fix.Class == edit.None {
		refusal = &c.fix.Reason // a caller is in a JSON file
	}
	if refusal != nil {
		return byPositionInstead(in, m, lists, refusal), true
	}
	view := in.View.With(c.fix.Files())
	for _, converted := range c.variables {
		if refusal := plan.CheckInput(in.View, view, in.options.Environments, converted.Module, c.passedOn); refusal != nil {
			return edit.Refuse(refusal), true
		}
	}
	// Only toset() shows that the elements of a variable with no type are strings.
	if fix, applies = rekeyMapInputs(in, m, view, inputs, !slices.ContainsFunc(lists, mayHoldAnything)); !applies || fix.Class == edit.None {
		return fix, applies
	}
	for _, variable := range lists {
		fix.Reason = *fix.Reason.With("%s becomes a map, in %s and in each of its callers", variable.Address(), b.Module.Relative(b.Module.Dir))
	}
	if c.isGuess {
		fix = asGuess(fix)
	}
	return edit.Compose(c.fix, fix), true
}

// rekeyMapInputs gives the broken block the keys of the maps whose values it has in a set, or with orLoop loops over.
func rekeyMapInputs(in module, m patterns.UnknownKeys, view *config.View, inputs []*config.Block, orLoop bool) (fix edit.Fix, applies bool) {
	inside := in.inside(view, m.Broken[0])
	b := inside.Module.Block(m.Broken[0].Address())
	isPassed := func(n *config.Node) bool {
		return slices.ContainsFunc(slices.Collect(refs.Tracer{}.Dependencies(n)), func(read *config.Node) bool {
			return slices.ContainsFunc(inputs, func(v *config.Block) bool { return v.Address() == read.Ref().Address })
		})
	}
	if fix, applies = rekeySet(inside, m, b, func(list *config.Node) patterns.Table { return inside.AsMap(list, isPassed) }); applies || !orLoop {
		return fix, applies
	}
	key, ok := inside.ElementOrigin(b)
	if !ok || !curedBy(view, m, key.Origins[0].Node, key.Coll.Unwrap("values").Text()) {
		return fix, false
	}
	fix, _ = rekeyUnknown(inside, inside.Analysis, key, b)
	return fix, true
}

// byPositionInstead leaves the inputs lists. That is a guess: positions are worse than the elements
// for a caller that passes known ones.
func byPositionInstead(in module, m patterns.UnknownKeys, lists []*config.Block, why *reason.Reason) edit.Fix {
	inside := in.inside(in.View, m.Broken[0])
	fix, applies := rekeySet(inside, m, m.Broken[0], inside.ByPosition)
	if !applies || fix.Class == edit.None || slices.ContainsFunc(lists, isSet) {
		return edit.Refuse(why)
	}
	fix.Reason = *fix.Reason.With("a map would be better, but %s", why.Summary)
	fix.Reason.Details = append(fix.Reason.Details, why.Details...)
	return fix
}

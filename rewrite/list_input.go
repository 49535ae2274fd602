package rewrite

import (
	"bytes"
	"cmp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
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
		return rekeyMapInputs(in, m, in.View, inputs, true)
	}
	c := &inputChange{in: in, match: m, fix: edit.Fix{Class: edit.Rekey}}
	var refusal *reason.Reason
	for i := 0; i < len(lists) && refusal == nil; i++ {
		refusal = c.convert(lists[i], nil)
	}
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
	inside := module{patterns.Analyse(view, view.Module(m.Broken[0].Module.Dir)), in.options}
	inside.options.Checker = checkers(view, in.options.Environments)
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
	inside := module{patterns.Analyse(in.View, m.Broken[0].Module), in.options}
	fix, applies := rekeySet(inside, m, m.Broken[0], inside.ByPosition)
	if !applies || fix.Class == edit.None || slices.ContainsFunc(lists, isSet) {
		return edit.Refuse(why)
	}
	fix.Reason = *fix.Reason.With("the input cannot become a map, since %s", why.Summary)
	return fix
}

// inputChange makes some variables maps, with all that reads and sets them.
type inputChange struct {
	in        module
	match     patterns.UnknownKeys
	fix       edit.Fix
	variables []*config.Block
	passedOn  []*config.Attr // the arguments that are one such variable, given to another
	testFiles []*config.File // that run any of their modules
	isGuess   bool
}

// convert leaves alone the references that pass the variable on to another, if that is not nil.
func (c *inputChange) convert(variable, passedTo *config.Block) *reason.Reason {
	m := variable.Module
	if refusal := c.checkCallers(variable); refusal != nil {
		return refusal
	}
	c.variables = append(c.variables, variable)
	c.fix.Claim(variable.Span())
	if ty := variable.Attr("type"); ty != nil {
		c.fix.Replace(ty.Root().Span(), "map(string)")
	} else {
		rekey.AddLines(&c.fix, variable, "type = map(string)")
	}
	for _, n := range m.References(variable.Address()) {
		if a := n.Attr; n == a.Root() && passedTo != nil && a.Block.IsCall() && a.Name == passedTo.Name() && c.in.View.Callee(a.Block) == passedTo.Module {
			c.passedOn = append(c.passedOn, a)
		} else if refusal := readAsMap(&c.fix, n, variable); refusal != nil {
			return refusal
		}
	}
	arguments := []*config.Attr{variable.Attr("default")}
	calls, _ := c.in.View.Callers(m)
	for _, call := range calls {
		arguments = append(arguments, call.Attr(variable.Name()))
	}
	for _, a := range arguments {
		if a == nil || slices.Contains(c.passedOn, a) || c.convertOuter(a.Root(), variable) {
			continue
		}
		if refusal := c.passMap(a.Root(), variable); refusal != nil {
			return refusal
		}
	}
	return nil
}

// checkCallers refuses unless all that gives the variable a value is in the tree, and may be edited.
func (c *inputChange) checkCallers(variable *config.Block) *reason.Reason {
	m, deployments := variable.Module, c.in.options.Environments.Deployments(c.in.View, variable.Module)
	if refusal := cmp.Or(deployments.CheckKnown(), deployments.Uncovered().Refusal(m)); refusal != nil {
		return refusal
	}
	calls, _ := c.in.View.Callers(m)
	for _, b := range append(calls, variable) {
		if b.Overridden {
			return reason.New(reason.OverriddenBlock, "an override file changes %s", b.Address()).Then("merge the two first")
		}
		if !c.in.options.Writable(b.Module.Dir) {
			return reason.New(reason.LeftOut, "%s must take or pass a map too, but lies outside PATH, is excluded or is ignored by git", m.Relative(b.Module.Dir)).
				Then("name it as a PATH too")
		}
	}
	for _, path := range deployments.TestFiles() {
		f, err := c.in.View.TestFile(path)
		if c.testFiles = append(c.testFiles, f); err != nil || setsVariable(f, variable.Name()) {
			return reason.New(reason.KeysCrossModules, "%s may give %s a list", m.Relative(path), variable.Address()).
				Then("make the variable a map, there and in each caller, and then run tf-fixkeys --rekey --state - for the moves")
		}
	}
	return nil
}

// convertOuter reports whether an argument is a variable of a module in between, and that has become a map too.
func (c *inputChange) convertOuter(argument *config.Node, variable *config.Block) bool {
	calls, _ := c.in.View.Callers(argument.Module())
	if len(calls) == 0 || argument.Ref().Kind != config.Variable || len(argument.Ref().Rest) > 0 || argument.Target() == nil {
		return false
	}
	tried, outer := *c, argument.Target()
	if !holdsStrings(outer) || slices.Contains(c.variables, outer) || tried.convert(outer, variable) != nil {
		return false
	}
	*c = tried
	return true
}

// passMap rewrites an argument, or a variable's default.
func (c *inputChange) passMap(value *config.Node, variable *config.Block) *reason.Reason {
	caller, isPassed := patterns.Analyse(c.in.View, value.Module()), c.match.PassedTo(c.in.Analysis, value.Module())
	if caller.HasApplyTime(value, isPassed) {
		value = c.soleDefinition(value)
	}
	table := caller.AsMap(value, isPassed)
	if table.Text == "" {
		return reason.New(reason.KeysCrossModules, "the list at %s cannot be written as a map without losing a comment", reason.AtPath(value)).
			Then("move the comment out")
	}
	if takesNull(variable) && mayBeNullList(value) {
		table.Text = hclgen.Operand(value) + " == null ? null : " + table.Text
	}
	if c.isGuess = c.isGuess || table.IsGuess; table.Text != value.Text() {
		c.fix.Replace(value.Span(), table.Text)
	}
	return nil
}

// soleDefinition goes from local.arns to its value, if nothing else reads that local. It then becomes the map.
func (c *inputChange) soleDefinition(n *config.Node) *config.Node {
	ref := n.Inner().Ref()
	local := n.Module().Local(ref.Name)
	if ref.Kind != config.Local || len(ref.Rest) > 0 || local == nil || len(n.Module().References(ref.Address)) > 1 {
		return n
	}
	if slices.ContainsFunc(c.testFiles, func(f *config.File) bool { return bytes.Contains(f.Src, []byte(ref.Address)) }) {
		return n
	}
	return c.soleDefinition(local.Root())
}

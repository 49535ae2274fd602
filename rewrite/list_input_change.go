package rewrite

import (
	"bytes"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// inputChange makes some variables maps, with all that reads and sets them.
type inputChange struct {
	in        module
	match     patterns.UnknownKeys
	fix       edit.Fix
	variables []*config.Block
	readers   []*config.Node // the references to them
	passedOn  []*config.Attr // the arguments that are one such variable, given to another
	testFiles []*config.File // that run any of their modules
	isGuess   bool
}

// convertAll edits the references last, since one that is passed on to a later variable needs no edit.
func (c *inputChange) convertAll(variables []*config.Block) *reason.Reason {
	for _, variable := range variables {
		if refusal := c.convert(variable, nil); refusal != nil {
			return refusal
		}
	}
	for _, n := range c.readers {
		if !slices.Contains(c.passedOn, n.Attr) {
			readAsMap(&c.fix, n, n.Target()) // convert has seen that it does not refuse
		}
	}
	return nil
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
		} else if refusal := readAsMap(&edit.Fix{}, n, variable); refusal != nil {
			return refusal
		}
		c.readers = append(c.readers, n)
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
	if refusal := deployments.CheckKnown(); refusal != nil {
		return refusal
	}
	if refusal := deployments.Uncovered().Refusal(m); refusal != nil {
		return refusal
	}
	calls, _ := c.in.View.Callers(m)
	for _, b := range append(calls, variable) {
		if b.Overridden {
			return reason.New(reason.OverriddenBlock, "an override file changes %s", b.Address()).Then("merge the override into the block, then run tf-fixkeys again")
		}
		if !c.in.options.Writable(b.Module.Dir) {
			return reason.New(reason.LeftOut, "%s must change from a list to a map too, and may not be edited", m.Relative(b.Module.Dir)).
				With("it is outside PATH, excluded or ignored by git").
				Then("add that directory to the command line")
		}
	}
	for _, path := range deployments.TestFiles() {
		f, err := c.in.View.TestFile(path)
		if c.testFiles = append(c.testFiles, f); err != nil || setsVariable(f, variable.Name()) {
			return reason.New(reason.KeysCrossModules, "the test %s may pass a list to %s", m.Relative(path), variable.Address()).
				Then("make the variable a map by hand, in the test and in each caller, then run terraform state pull | tf-fixkeys --rekey --state -")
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
	if slices.Contains(c.variables, outer) {
		c.passedOn = append(c.passedOn, argument.Attr)
		return true
	}
	if !holdsStrings(outer) || tried.convert(outer, variable) != nil {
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
			Then("move the comment above the list, then run tf-fixkeys again")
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

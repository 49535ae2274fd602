package rewrite

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

// listInputAsMap gives a module's block known keys, where its callers pass a list of apply-time strings:
//
//	variable "arns" { type = list(string) }     variable "arns" { type = map(string) }
//	for_each = toset(var.arns)                  for_each = var.arns
//	arns = [aws_iam_policy.audit.arn]           arns = { audit = aws_iam_policy.audit.arn }
//
// It takes two steps, each with its own check. The first makes the input a map and changes no key,
// with for_each = toset(values(var.arns)). The second is an ordinary re-key of that code.
func listInputAsMap(in module, m patterns.UnknownKeys) (fix edit.Fix, applies bool) {
	b, variable := m.Broken[0], m.ListInput(in.Analysis)
	if !holdsStrings(variable) {
		return fix, false
	}
	c := &inputChange{in: in, match: m, fix: edit.Fix{Class: edit.Rekey}}
	refusal := c.convert(variable, nil)
	if refusal == nil && c.fix.Class == edit.None {
		refusal = &c.fix.Reason // a caller is in a JSON file
	}
	if refusal != nil {
		return byPositionInstead(in, m, refusal), true
	}
	view := in.View.With(c.fix.Files())
	for _, converted := range c.variables {
		if refusal := plan.CheckInput(in.View, view, in.options.Environments, converted.Module, c.passedOn); refusal != nil {
			return edit.Refuse(refusal), true
		}
	}
	next := module{patterns.Analyse(view, view.Module(b.Module.Dir)), in.options}
	next.options.Checker = checkers(view, in.options.Environments)
	if fix, applies = rekeyMapInput(next, next.Module.Block(b.Address())); !applies || fix.Class == edit.None {
		return fix, applies
	}
	fix.Reason = *fix.Reason.With("%s becomes a map, in that module and in each of its callers", variable.Address())
	return edit.Compose(c.fix, fix), true
}

// rekeyMapInput gives a block the keys of the map whose values it loops over.
func rekeyMapInput(in module, b *config.Block) (edit.Fix, bool) {
	key, ok := in.TableOrigin(b)
	if !ok {
		key, ok = in.ElementOrigin(b)
	}
	if !ok {
		return edit.Fix{}, false
	}
	return rekeyTable(in, key, b), true
}

// byPositionInstead leaves the input a list. That is a guess: positions are no better than the
// elements for a caller that passes known ones.
func byPositionInstead(in module, m patterns.UnknownKeys, why *reason.Reason) edit.Fix {
	b := m.Broken[0]
	inside := module{patterns.Analyse(in.View, b.Module), in.options}
	key, ok := inside.SetOrigin(b, inside.ByPosition)
	if ty, _, _ := m.ListInput(in.Analysis).ValueType(); !ok || ty.IsSetType() {
		return edit.Refuse(why)
	}
	fix := rekeyTable(inside, key, b)
	if fix.Class == edit.None {
		return edit.Refuse(why)
	}
	fix.Class = edit.Unsafe
	fix.Reason = *fix.Reason.With("the keys are positions, so removing an element replaces the ones after it; the input cannot become a map, since %s", why.Summary).
		With("it needs both --rekey and --unsafe")
	return fix
}

// inputChange makes some variables maps, with all that reads and sets them.
type inputChange struct {
	in        module
	match     patterns.UnknownKeys
	fix       edit.Fix
	variables []*config.Block
	passedOn  []*config.Attr // the arguments that are one such variable, given to another
}

// convert leaves alone the one reference that passes the variable on, if there is such.
func (c *inputChange) convert(variable *config.Block, passedOn *config.Node) *reason.Reason {
	m := variable.Module
	if refusal := c.checkCallers(variable); refusal != nil {
		return refusal
	}
	c.variables = append(c.variables, variable)
	c.fix.Claim(variable.Span())
	if ty := variable.Attr("type"); ty != nil && ty.Root().Function() != "" {
		c.fix.Replace(ty.Root().Span(), "map("+ty.Root().Kids[0].Text()+")")
	}
	for _, n := range m.References(variable.Address()) {
		if n == passedOn {
			continue
		}
		if refusal := readAsMap(&c.fix, n, variable); refusal != nil {
			return refusal
		}
	}
	arguments := []*config.Attr{variable.Attr("default")}
	calls, _ := c.in.View.Callers(m)
	for _, call := range calls {
		arguments = append(arguments, call.Attr(variable.Name()))
	}
	for _, a := range slices.DeleteFunc(arguments, func(a *config.Attr) bool { return a == nil }) {
		if refusal := c.passMap(a); refusal != nil {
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
		if f, err := c.in.View.TestFile(path); err != nil || setsVariable(f, variable.Name()) {
			return reason.New(reason.KeysCrossModules, "%s may give %s a list", m.Relative(path), variable.Address()).
				Then("make the variable a map, there and in each caller, and then run tf-fixkeys --rekey --state - for the moves")
		}
	}
	return nil
}

// passMap rewrites an argument or a default. A variable that a module in between only passes on becomes a map too.
func (c *inputChange) passMap(a *config.Attr) *reason.Reason {
	value := soleDefinition(a.Root())
	calls, _ := c.in.View.Callers(value.Module())
	if outer := value.Inner().Target(); value == a.Root() && len(calls) > 0 && outer != nil && outer.Type == "variable" && len(value.Inner().Ref().Rest) == 0 && holdsStrings(outer) {
		tried := *c
		if tried.passedOn = append(tried.passedOn, a); !slices.Contains(c.variables, outer) && tried.convert(outer, value.Inner()) == nil {
			*c = tried
			return nil
		}
	}
	text := patterns.Analyse(c.in.View, value.Module()).AsMap(value, c.match.PassedTo(c.in.Analysis, value.Module()))
	if text == "" {
		return reason.New(reason.KeysCrossModules, "the elements at %s have no names to be their keys, or a comment among them would be lost", reason.AtPath(value)).
			Then("make the variable a map, and then run tf-fixkeys --rekey --state - for the moves")
	}
	if text != value.Text() {
		c.fix.Replace(value.Span(), text)
	}
	return nil
}

// soleDefinition goes from local.arns to its value, if nothing else reads that local. It then becomes the map.
func soleDefinition(n *config.Node) *config.Node {
	ref := n.Inner().Ref()
	if local := n.Module().Local(ref.Name); ref.Kind == config.Local && len(ref.Rest) == 0 && local != nil && len(n.Module().References(ref.Address)) == 1 {
		return soleDefinition(local.Root())
	}
	return n
}

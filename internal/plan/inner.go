package plan

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
)

// Inner is a block in a called module.
type Inner struct {
	Calls []*config.Block // from the module of the fix, outermost first
	Block *config.Block
}

// rekeyedIn is one re-keyed block, in one instance of its own module.
type rekeyedIn struct {
	Inner
	in *eval.Instance
}

// rekeyedUnder lists the re-keyed blocks in and below an instance of the module of the fix.
func (ch *change) rekeyedUnder(in *eval.Instance) (all []rekeyedIn) {
	for _, address := range ch.Rekeyed {
		all = append(all, rekeyedIn{Inner{Block: ch.module.Block(address)}, in})
	}
	for _, b := range ch.Inner {
		instances, _ := deploy.CallPath{Calls: b.Calls}.Instances(in)
		for _, inside := range instances {
			all = append(all, rekeyedIn{b, inside})
		}
	}
	return all
}

// homeOf finds the instance of the module of the fix that gives a block its keys. It is false if the block keeps its own.
func (ch *change) homeOf(in *eval.Instance, b *config.Block) (addrs.Module, bool) {
	if in.Module.Dir == ch.module.Dir {
		return in.Address, slices.Contains(ch.Rekeyed, b.Address())
	}
	steps := in.Address.Calls()
	for _, inner := range ch.Inner {
		depth := len(steps) - len(inner.Calls)
		isCall := func(step addrs.Instance, call *config.Block) bool { return step.Name == call.Address() }
		if depth >= 0 && inner.Block == b && slices.EqualFunc(steps[depth:], inner.Calls, isCall) {
			return steps[depth].Module, true
		}
	}
	return addrs.Root, false
}

// compareEntered compares all that is in the calls whose arguments get new keys. Their outputs may
// change, so long as nothing in the caller does.
func (c *comparison) compareEntered() string {
	var compared []*config.Block
	for _, input := range c.Inputs {
		call := input.Block
		if call.Module != c.before.Module || slices.Contains(compared, call) {
			continue
		}
		compared = append(compared, call)
		before, _ := c.before.Children(call)
		after, _ := c.after.Children(c.versionsOf(call).after)
		for i := 0; i < len(before) && len(before) == len(after); i++ { // compareBlock has compared their number
			if what := c.inside(before[i], after[i]).compareAll(); what != "" {
				return "in " + call.Address() + ", " + what
			}
		}
	}
	return ""
}

func (c *comparison) inside(before, after *eval.Instance) *comparison {
	return &comparison{change: c.change, before: before, after: after, keys: c.keys, isMadeUp: c.isMadeUp, isWhole: true}
}

func (c *comparison) compareAll() string {
	if what := c.compareBlocks("resource", "data", "module", "action", "check", "provider"); what != "" {
		return what
	}
	return c.compareEntered()
}

// compareBlocks is for two versions of a module that have the same blocks. It compares those of some
// types, and what the variables accept.
func (c *comparison) compareBlocks(types ...string) (what string) {
	for i, b := range c.before.Module.Blocks {
		v := versions{b, c.after.Module.Blocks[i]}
		if b.Type == "variable" {
			what = c.compareVariable(v)
		} else if slices.Contains(types, b.Type) {
			what = c.compareBlock(v)
		}
		if what != "" {
			return what
		}
	}
	return ""
}

// compareVariable sees to it that a variable still gets a valid value, even if no instance reads it.
func (c *comparison) compareVariable(variable versions) string {
	reference, _ := config.ParseExpression(variable.before.Address())
	isInvalid := func(in *eval.Instance) bool {
		value, _ := in.Value(reference)
		why := eval.Why(value)
		return why != nil && why.Kind == eval.Invalid
	}
	if reference != nil && isInvalid(c.after) && !isInvalid(c.before) {
		return variable.before.Address() + " would be given a value that it does not take"
	}
	for i, b := range variable.before.Blocks {
		was, is := b.Attr("condition"), variable.after.Blocks[i].Attr("condition")
		if was != nil && c.compareArgument("", c.before.Local(was), c.after.Local(is)) != "" {
			return "the validation of " + variable.before.Address() + " would get another result"
		}
	}
	return ""
}

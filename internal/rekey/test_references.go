package rekey

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
)

// attribute updates one argument of a test file, given the runs in which it counts.
func (u *testUpdate) attribute(a *config.Attr, runs []*testRun) {
	switch kind := a.Block.Type; {
	case len(runs) == 0:
	case kind == "assert":
		runs = slices.DeleteFunc(slices.Clone(runs), func(r *testRun) bool { return len(r.Calls) > 0 }) // it sees only the outputs of a call
		for n := range a.Root().All() {
			u.expression(n, runs)
		}
	case a.Name == "target" && slices.Contains([]string{"override_resource", "override_data", "override_module"}, kind):
		u.address(a.Root(), runs)
	case kind == "run" && a.Name == "expect_failures", kind == "plan_options" && (a.Name == "target" || a.Name == "replace"):
		for _, n := range a.Root().Kids {
			u.address(n, runs)
		}
	}
}

// address updates module.app.queue[0], in which no expression may stand.
func (u *testUpdate) address(n *config.Node, runs []*testRun) {
	steps := n.Steps()
	address, ok := addrs.FromTraversal(steps)
	if !ok {
		return
	}
	chain := append(address.Module.Calls(), address)
	for _, instance := range chain {
		reaching := slices.DeleteFunc(slices.Clone(runs), func(r *testRun) bool { return r.Address() != instance.Module.WithoutKeys() })
		if len(reaching) == 0 || instance.Key == addrs.NoKey || !slices.Contains(u.change.addresses(), instance.Name) {
			continue
		}
		step := keyStep(steps, instance)
		key, why := u.literalKey(step, instance.Module, reaching)
		switch {
		case u.hasRival(reaching, chain[0].Name):
			u.leave(n.Span(), instance.Name+twoMeanings)
		case why != "":
			u.leave(n.Span(), "give "+instance.String()+" its new key: "+why)
		default:
			u.replace(stepSpan(n, step), instance.Name, key.String())
		}
	}
}

const twoMeanings = " has new keys, and the name also stands for a block of another module that this file tests: check this reference"

// hasRival reports whether an address also means something in a module that none of the runs tests.
func (u *testUpdate) hasRival(runs []*testRun, address string) bool {
	return slices.ContainsFunc(u.tested, func(dir string) bool {
		return !slices.ContainsFunc(runs, func(r *testRun) bool { return r.Top.Dir == dir }) && u.view.Module(dir).Block(address) != nil
	})
}

func (u *testUpdate) literalKey(step hcl.Traverser, module addrs.Module, runs []*testRun) (key addrs.Key, why string) {
	old, ok := addrs.StepKey(step)
	if u.Counted != nil {
		old, ok = addrs.StepIndex(step)
	}
	if !ok {
		return old, "this is none of its old keys"
	}
	return newKey(runs, module, old)
}

// expression updates a reference in an assertion.
func (u *testUpdate) expression(n *config.Node, runs []*testRun) {
	ref := n.Ref()
	isMember, isLocal := slices.Contains(u.change.addresses(), ref.Address), slices.Contains(u.locals, ref.Address)
	switch {
	case len(runs) == 0 || !isMember && !isLocal:
	case len(ref.Rest) == 0 && isIndifferent(n):
	case isLocal:
		u.local(n, runs)
	case u.hasRival(runs, ref.Address):
		u.leave(n.Span(), ref.Address+twoMeanings)
	case len(ref.Rest) > 0:
		u.instance(n, runs)
	case u.Counted != nil:
		u.leave(n.Span(), ref.Address+" is now a map, and this reads it as a list or by position")
	case !u.lookup(n, runs):
		u.leave(n.Span(), ref.Address+" has new keys, and this reads its keys or their order")
	}
}

// isIndifferent adds alltrue([for r in R : …]) to the uses that no key or order changes.
func isIndifferent(n *config.Node) bool {
	loop, ok := n.Outer().Parent.Loop()
	if ok && n.Outer() == loop.Coll && len(loop.Uses(config.LoopKey)) == 0 &&
		slices.Contains([]string{"alltrue", "anytrue", "length"}, loop.Outer().Parent.Function()) {
		return true
	}
	return ignoresKeys(n)
}

// instance gives R[1] its new key, or where the run's values are not known, R[var.users[1].name].
func (u *testUpdate) instance(n *config.Node, runs []*testRun) {
	ref := n.Ref()
	at := stepSpan(n, ref.Rest[0])
	key, why := u.literalKey(ref.Rest[0], addrs.Root, runs)
	position, isPosition := addrs.StepIndex(ref.Rest[0])
	switch {
	case why == "":
		u.replace(at, ref.Address, key.String())
	case isPosition && u.canPickFromList(n):
		u.replace(at, ref.Address, "["+substitute(u.pairing.candidate.Key, u.Counted.Element, hclgen.Operand(u.Counted.List)+position.String())+"]")
	default:
		u.leave(n.Span(), "give "+ref.Address+at.Text()+" its new key: "+why)
	}
}

// canPickFromList reports whether the list and the key mean in an assertion what they do in the module.
func (u *testUpdate) canPickFromList(n *config.Node) bool {
	if u.Counted == nil || u.Counted.IsNumber || n.Tolerated() {
		return false
	}
	list := u.Counted.List.Ref().Kind
	readsOnlyElement := !slices.ContainsFunc(freeNames(u.pairing.candidate.Key), func(root hcl.TraverseRoot) bool { return root.Name != u.Counted.Element })
	return readsOnlyElement && (list == config.Variable || list == config.Local)
}

// lookup updates the literal in lookup(R, "old", …) and in contains(keys(R), "old"). It is false for any other use.
func (u *testUpdate) lookup(n *config.Node, runs []*testRun) bool {
	operand, function := n.Outer(), "lookup"
	if operand.Parent.Function() == "keys" {
		operand, function = operand.Parent.Outer(), "contains"
	}
	call := operand.Parent
	if call.Function() != function || len(call.Kids) < 2 || call.Kids[0] != operand {
		return false
	}
	old, isLiteral := call.Kids[1].StringLiteral()
	key, why := newKey(runs, addrs.Root, addrs.StringKey(old))
	if !isLiteral || why != "" {
		return false
	}
	u.replace(call.Kids[1].Span(), n.Ref().Address, config.Quote(key.Text()))
	return true
}

// local lists a reference to a local value, unless it has the same value as before in every run.
func (u *testUpdate) local(n *config.Node, runs []*testRun) {
	for _, r := range runs {
		sites, refusal := r.sites()
		changes := func(at testSite) bool {
			before, _ := at.Instance.Value(n.Expr)
			after, _ := at.edited.Value(n.Expr)
			return !before.IsWhollyKnown() || !before.RawEquals(after)
		}
		if refusal != nil || slices.ContainsFunc(sites, changes) {
			u.leave(n.Span(), n.Ref().Address+" may have the new keys of "+u.Block.Address()+": check this reference")
			return
		}
	}
}

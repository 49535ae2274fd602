package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
)

// comparison is one instance of a module before and after a change. It starts at what is edited, and
// goes on to the readers of whatever has another value. Its methods say what differs, or give "".
//
// What fails before the change has no value to keep. A fix is free to cure it.
type comparison struct {
	*change
	before, after *eval.Instance
	keys          *formerKeys
	isMadeUp      bool // its inputs are a sample

	changed       map[string]bool // the addresses that may have another value
	pendingLocals []string
	pendingBlocks []*config.Block
	keptPieces    map[editedPiece]bool
	wasFailing    bool
	isWhole       bool // it is of a called module, in which anything may have another value
}

func (c *comparison) run() string {
	for _, name := range c.locals {
		if c.module.Local(name) != nil && !c.keepsEditedPieces("local."+name) {
			c.pendingLocals = append(c.pendingLocals, name)
		}
	}
	for _, v := range c.blocks {
		if v.before != nil && !c.keepsEditedPieces(v.before.Address()) {
			c.pendingBlocks = append(c.pendingBlocks, v.before)
		}
	}
	for _, address := range c.Rekeyed {
		c.addBlock(c.module.Block(address))
		c.followReaders(address)
	}
	for _, input := range c.Inputs {
		if input.Block.Module == c.module {
			c.addBlock(input.Block)
			c.followReaders(input.Block.Address())
		}
	}
	for len(c.pendingLocals) > 0 {
		name := c.pendingLocals[0]
		c.pendingLocals = c.pendingLocals[1:]
		if what := c.compareLocal(name); what != "" {
			return what
		}
	}
	for _, b := range c.pendingBlocks {
		if what := c.compareBlock(c.versionsOf(b)); what != "" {
			return what
		}
	}
	return cmp.Or(c.compareEntered(), c.checkAdded())
}

func (c *comparison) addBlock(b *config.Block) {
	if b != nil && b.Type != "moved" && b.Type != "removed" && !slices.Contains(c.pendingBlocks, b) {
		c.pendingBlocks = append(c.pendingBlocks, b)
	}
}

func (c *comparison) followReaders(address string) {
	if c.changed[address] {
		return
	}
	c.changed[address] = true
	for _, n := range c.module.References(address) {
		switch {
		case c.keepsPieceAround(n):
		case n.Attr.IsLocal():
			c.pendingLocals = append(c.pendingLocals, n.Attr.Name)
		default:
			c.addBlock(n.Attr.Block.Top())
		}
	}
}

// compareLocal lets a local change, so long as no block notices. A safe fix may not rely on that,
// since other inputs could make one notice.
func (c *comparison) compareLocal(name string) string {
	address := "local." + name
	if c.changed[address] || c.module.Local(name) == nil {
		return ""
	}
	before, after := c.before.Local(c.module.Local(name)), c.after.Local(c.change.after().Local(name))
	what := c.compareArgument(address, before, after)
	if after.Failure != nil || c.fix.Class == edit.Safe {
		return what
	}
	if what != "" || !before.Value.IsWhollyKnown() {
		c.followReaders(address)
	}
	return ""
}

func (c *comparison) compareArgument(address string, before, after eval.Argument) string {
	switch why := eval.Why(before.Value); {
	case why != nil && why.Kind == eval.Invalid:
		c.wasFailing = true
		return ""
	case after.Failure != nil && before.Value.IsKnown():
		return fmt.Sprintf("%s would fail (%s)", address, strings.TrimPrefix(after.Failure.Reason, "is invalid: "))
	case after.Attr.Name == "replace_triggered_by" && after.Attr.TakesAddresses():
		if losesTrigger(before.Value, after.Value) {
			return address + " would lose an entry"
		}
		return ""
	}
	if how := difference(before.Value, after.Value); how != "" {
		return address + " would " + how
	}
	return ""
}

func (c *comparison) compareBlock(v versions) string {
	if v.before.Type == "import" && c.rekeys() && c.isMadeUp {
		return "" // it names an object of a real deployment
	}
	wanted, address := c.argumentsInDoubt(v), v.before.Address()
	before, failure, _ := c.before.Bodies(v.before, wanted)
	if failure != nil {
		c.wasFailing = true
		return ""
	}
	after, failure, own := c.after.Bodies(v.after, wanted)
	c.wasFailing = c.wasFailing || slices.ContainsFunc(before, fails)
	switch {
	case own && !slices.ContainsFunc(before, fails):
		return fmt.Sprintf("the instances of %s could not be listed (%v)", address, failure)
	case failure != nil:
		return ""
	case len(before) != len(after):
		return fmt.Sprintf("%s would have %d instances rather than %d", address, len(after), len(before))
	}
	if v.before.Type == "import" {
		sortImports(before)
		sortImports(after)
	}
	for i := range after {
		after[i].Key = c.keys.of(c.after, v.after, after[i].Key)
	}
	slices.SortStableFunc(after, func(a, b eval.Body) int { return a.Key.Compare(b.Key) })
	for i := range before {
		if before[i].Key != after[i].Key {
			return "the instances of " + address + " would get other keys"
		}
		if what := c.compareBody(address, before[i].Arguments, after[i].Arguments); what != "" {
			return what
		}
	}
	return ""
}

func fails(body eval.Body) bool {
	return slices.ContainsFunc(body.Arguments, func(a eval.Argument) bool { return a.Failure != nil })
}

// sortImports is needed since the order of an import block's for_each means nothing.
func sortImports(bodies []eval.Body) {
	target := func(body eval.Body) string {
		i := slices.IndexFunc(body.Arguments, func(a eval.Argument) bool { return a.Name == "to" })
		if i < 0 {
			return ""
		}
		symbol, _ := addrs.ToStringKey(body.Arguments[i].Value)
		return symbol.Text()
	}
	slices.SortStableFunc(bodies, func(a, b eval.Body) int { return cmp.Compare(target(a), target(b)) })
}

func (c *comparison) compareBody(address string, before, after []eval.Argument) string {
	byName := map[string]eval.Argument{}
	for _, a := range after {
		byName[a.Name] = a
	}
	inUnknownBlock := false
	for _, a := range slices.Concat(before, after) {
		inUnknownBlock = inUnknownBlock || a.Attr.Name == "for_each" && !a.Value.IsKnown()
	}
	for _, a := range before {
		edited, stays := byName[a.Name]
		delete(byName, a.Name)
		subject := a.Name + " of " + address
		if a.Attr.Block.Type == "output" && a.Name == "value" {
			subject = address
		}
		if !stays && !inUnknownBlock {
			return subject + " would no longer be set"
		}
		if !stays || isProtection(a.Attr) {
			continue
		}
		if what := c.compareArgument(subject, a, edited); what != "" {
			return what
		}
	}
	for _, a := range after {
		if _, isNew := byName[a.Name]; isNew && !inUnknownBlock && (a.Attr.Block.Type != "lifecycle" || a.Failure != nil && !c.wasFailing) {
			return a.Name + " of " + address + " would be new"
		}
	}
	return ""
}

func isProtection(a *config.Attr) bool {
	return a.Block.Type == "lifecycle" && a.Name == "prevent_destroy"
}

// argumentsInDoubt picks, by name, the arguments of a block that the change may reach.
func (c *comparison) argumentsInDoubt(v versions) func(*config.Attr) bool {
	texts := func(b *config.Block) map[string]string {
		byName := map[string]string{}
		for a := range b.AllAttrs() {
			byName[a.Name] += a.Root().Text() + "\n"
		}
		return byName
	}
	before, after := texts(v.before), texts(v.after)
	all := slices.Concat(slices.Collect(v.before.AllAttrs()), slices.Collect(v.after.AllAttrs()))
	names := map[string]bool{}
	for _, a := range all {
		names[a.Name] = names[a.Name] || c.isWhole || before[a.Name] != after[a.Name] || c.readsChanged(a)
	}
	if names["for_each"] || names["count"] {
		for _, a := range all {
			names[a.Name] = names[a.Name] || !a.Root().IsClosed()
		}
	}
	for _, input := range c.Inputs {
		if input.Block == v.before {
			names[input.Name] = false // what the module makes of it is compared instead
		}
	}
	return func(a *config.Attr) bool { return names[a.Name] }
}

func (c *comparison) readsChanged(a *config.Attr) bool {
	for n := range a.Root().All() {
		if len(c.changed) > 0 && c.changed[n.Ref().Address] {
			return true
		}
	}
	return false
}

// checkAdded looks for an error in a new local or block, unless the code fails with these inputs anyway.
func (c *comparison) checkAdded() string {
	if c.wasFailing {
		return ""
	}
	for _, name := range c.locals {
		if c.module.Local(name) == nil && c.after.Local(c.change.after().Local(name)).Failure != nil {
			return "the new local." + name + " would fail"
		}
	}
	for _, v := range c.blocks {
		if v.before != nil {
			continue
		}
		bodies, _, own := c.after.Bodies(v.after, func(*config.Attr) bool { return true })
		if own || slices.ContainsFunc(bodies, fails) {
			return "the new " + v.after.Address() + " would fail"
		}
	}
	return ""
}

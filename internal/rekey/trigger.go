package rekey

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
)

const acceptUpdates = "pass --on-change update, so that an edit updates the object in place and no trigger is needed"

// withTriggerLimits says what a trigger does, and when it fails to.
func withTriggerLimits(what *reason.Reason) *reason.Reason {
	return what.With("adds a terraform_data trigger, so an edit that would have changed the old key still replaces the object").
		With("apply this fix on its own: an edit in the same apply replaces nothing").
		With("a replacement is also lost if -target picks only some changed instances, or an apply fails half way under create_before_destroy")
}

// Content is what remains of an old key for a trigger to follow. With a position in the trigger,
// removing one element would still replace the rest, and with uuid() every apply would replace all.
type Content struct {
	Exprs []string
	Mixed bool // Exprs are incomplete: some content cannot be read without the position or the function
}

// without leaves out what the new key shows, since an edit of that makes another instance anyway.
func (c *Content) without(rest []string, key string) *Content {
	if c == nil {
		return nil
	}
	return &Content{Mixed: c.Mixed, Exprs: slices.DeleteFunc(slices.Clone(c.Exprs), func(expr string) bool {
		return expr == key || slices.Contains(rest, expr) && strings.Contains(key, "${"+expr+"}")
	})}
}

func (c *Content) isEmpty() bool { return c != nil && !c.Mixed && len(c.Exprs) == 0 }

// contentTable maps each new key to its content.
func (e *keyedEdit) contentTable() string {
	exprs := e.pairing.trigger.Exprs
	value := exprs[0]
	if len(exprs) > 1 {
		value = "[" + strings.Join(exprs, ", ") + "]"
	}
	return e.origin.table(e.candidate, e.candidate.Key+" => "+value)
}

// addTriggers keeps what a changing key did: each managed member is replaced when its old key changes.
func (e *keyedEdit) addTriggers() *reason.Reason {
	shared, covered := "", e.covered()
	for i, m := range e.members {
		if m.block.IsCall() {
			return reason.New(reason.TriggerOnModule, "with the new key, an edit would no longer replace everything in %s", m.block.Address()).
				With("keeping that needs replace_triggered_by, which a module call cannot have").
				Then("pass --on-change update to accept updates in place")
		}
		if m.block.Type != "resource" || covered[m.block] {
			continue
		}
		if content := e.pairing.trigger; content != nil && content.Mixed {
			return reason.New(reason.TriggerNotPlannable, "no trigger can replace the object on the same edits as the old key did").
				With("the old key mixes its content with a list position or a function such as uuid()").
				Then(acceptUpdates)
		}
		trigger := shared
		if m.mixed {
			trigger = e.addTrigger(m.block, e.fix.Render(m.block.Attr("for_each").Root().Span()), e.mixedTriggerValue())
		} else if shared == "" {
			shared = e.addTrigger(m.block, e.triggerTable(m.block), "each.value")
			trigger = shared
		}
		e.members[i].replacedBy = trigger + "[each.key].id"
	}
	return nil
}

// triggerTable maps each new key to the value whose change replaces the instance.
func (e *keyedEdit) triggerTable(b *config.Block) string {
	switch {
	case e.pairing.trigger != nil:
		return e.contentTable()
	case e.local != "" || e.origin.isSetInLocal() || b.File != e.origin.Node.Span().File:
		return e.oldKeys()
	}
	return e.origin.oldKeys(e.candidate)
}

// mixedTriggerValue is that value for a block that also has the keys of other maps.
func (e *keyedEdit) mixedTriggerValue() string {
	if e.pairing.trigger != nil {
		return "lookup(" + e.contentTable() + ", each.key, null)"
	}
	return e.oldKeyOf("each.key")
}

// covered lists the triggers of earlier re-keys among the members, and the blocks that they
// replace. Such a trigger follows this key too, since its each.key keeps the old value.
func (e *keyedEdit) covered() map[*config.Block]bool {
	covered := map[*config.Block]bool{}
	for _, m := range e.members {
		for _, served := range e.servedBy(m.block) {
			covered[m.block], covered[served] = true, true
		}
	}
	return covered
}

// servedBy lists the members that b replaces, if b is a trigger such as addTriggers writes for a
// merged map, and nothing else reads it.
func (e *keyedEdit) servedBy(b *config.Block) []*config.Block {
	if !isTrigger(b) {
		return nil
	}
	var served []*config.Block
	for _, n := range e.module.References(b.Address()) {
		reader := n.Attr.Block.Top()
		switch {
		case reader.Type == "moved":
		case n.Attr.Name == "replace_triggered_by" && n.IndexKey() != nil && e.isMember(reader):
			served = append(served, reader)
		default:
			return nil
		}
	}
	return served
}

// isTrigger reports whether b is such as addTriggers writes for a merged map.
func isTrigger(b *config.Block) bool {
	value := b.Attr("triggers_replace")
	return value != nil && len(b.Attrs) == 2 && len(b.Blocks) == 0 && isOldKey(value.Root())
}

// isOldKey recognises what oldKeyOf makes of each.key, once or more.
func isOldKey(n *config.Node) bool {
	if n.Function() != "lookup" || len(n.Kids) != 3 {
		return false
	}
	table, key, fallback := n.Kids[0], n.Kids[1], n.Kids[2]
	return strings.Contains(table.Text(), "_old_keys") && key.Text() == fallback.Text() && (key.Text() == "each.key" || isOldKey(key))
}

// addTrigger uses triggers_replace: in input, marking a value sensitive would replace everything.
func (e *keyedEdit) addTrigger(b *config.Block, forEach, value string) string {
	name := hclgen.ResourceName(e.module, "terraform_data", hclgen.Label(b)+"_trigger")
	e.fix.Before(b.Lead(), hclgen.Block(hclgen.Comment("Replaces an instance of %s when the value that was its key changes.", b.Address())+
		fmt.Sprintf("resource \"terraform_data\" %q {\nfor_each = %s\ntriggers_replace = %s\n}\n\n", name, forEach, value)))
	e.fix.Triggers = append(e.fix.Triggers, "terraform_data."+name)
	return "terraform_data." + name
}

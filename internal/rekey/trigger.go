package rekey

import (
	"bytes"
	"fmt"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
)

const triggerLimits = "a change of the old key's value still replaces the object, through a trigger. A trigger fires once: " +
	"the replacement is lost if the change lands in the same apply as this migration, if -target picks only some changed " +
	"instances, or if an apply fails half way under create_before_destroy, so apply the migration alone"

// addTriggers keeps what a changing key did: each managed member is replaced when its old key changes.
func (e *keyedEdit) addTriggers() *reason.Reason {
	shared, covered := "", e.covered()
	for _, m := range e.members {
		if m.block.IsCall() {
			return reason.New(reason.TriggerOnModule, "a change of key replaces everything in %s, and a module call has no lifecycle block to keep that", m.block.Address()).
				Then("pass --on-change update to accept updates in place")
		}
		if m.block.Type != "resource" || covered[m.block] {
			continue
		}
		trigger := shared
		if m.mixed {
			trigger = e.addTrigger(m.block, e.fix.Render(m.block.Attr("for_each").Root().Span()), e.oldKeyOf("each.key"))
		} else if shared == "" {
			table := e.origin.oldKeys(e.candidate)
			if e.local != "" || m.block.File != e.origin.Node.Span().File {
				table = e.oldKeys()
			}
			shared = e.addTrigger(m.block, table, "each.value")
			trigger = shared
		}
		if refusal := replaceOn(e.fix, m.block, trigger+"[each.key].id"); refusal != nil {
			return refusal
		}
	}
	return nil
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
	value := b.Attr("triggers_replace")
	if value == nil || len(b.Attrs) != 2 || len(b.Blocks) > 0 || !isOldKey(value.Root()) {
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
	e.fix.Before(b.Lead(), hclgen.Block(fmt.Sprintf(
		"# Replaces an instance of %s when the value that was its key changes.\n"+
			"resource \"terraform_data\" %q {\nfor_each = %s\ntriggers_replace = %s\n}\n\n", b.Address(), name, forEach, value)))
	e.fix.Triggers = append(e.fix.Triggers, "terraform_data."+name)
	return "terraform_data." + name
}

func replaceOn(fix *edit.Fix, b *config.Block, reference string) *reason.Reason {
	lifecycle := b.Nested("lifecycle")
	if lifecycle == nil {
		addLines(fix, b, "", "lifecycle {", "\treplace_triggered_by = ["+reference+"]", "}")
		return nil
	}
	existing := lifecycle.Attr("replace_triggered_by")
	if existing == nil {
		addLines(fix, lifecycle, "replace_triggered_by = ["+reference+"]")
		return nil
	}
	list := existing.Root()
	if !list.IsTuple() {
		return reason.New(reason.BrokenConfiguration, "replace_triggered_by at %s is not a list", reason.At(list)).Then("fix it first")
	}
	if len(list.Kids) == 0 {
		fix.After(list.Span().Between(list.Span().Start, list.Span().Start+1), reference)
		return nil
	}
	first, separator := list.Kids[0].Span(), ", "
	if first.LineStart() > list.Span().Start {
		separator = ",\n" + hclgen.Indent(first)
	}
	fix.Before(first, reference+separator)
	return nil
}

// addLines writes at the end of a block, indented as its content is. A tab stands for one level.
func addLines(fix *edit.Fix, b *config.Block, lines ...string) {
	span, outer := b.Span(), hclgen.Indent(b.Span())
	closing := span.Between(span.End-1, span.End-1)
	unit := "  "
	if len(b.Attrs) > 0 && b.Attrs[0].Span().LineStart() > span.Start {
		if inner := strings.TrimPrefix(hclgen.Indent(b.Attrs[0].Span()), outer); inner != "" {
			unit = inner
		}
	}
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString(outer + unit + strings.ReplaceAll(line, "\t", unit))
		}
		text.WriteString("\n")
	}
	if start := closing.LineStart(); len(bytes.TrimSpace(span.File.Src[start:closing.Start])) == 0 {
		fix.Before(span.Between(start, start), text.String())
		return
	}
	// A block on one line may hold only one argument.
	if len(b.Attrs) > 0 && b.Attrs[0].Span().LineStart() <= span.Start {
		gap := span.Between(b.Header().End, b.Attrs[0].Span().Start)
		fix.Replace(gap, "\n"+outer+unit+strings.TrimLeft(gap.Text(), " \t"))
	}
	fix.Before(closing, "\n"+text.String()+outer)
}

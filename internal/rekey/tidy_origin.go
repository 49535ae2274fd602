package rekey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// isWrittenOut reports whether an expression is a list or a map such as ["a", "b"] that can move to a local.
func isWrittenOut(text string) bool {
	switch parse(text).(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		return !strings.Contains(text, "<<")
	}
	return false
}

// copiesLiteral reports whether some edits leave the origin's collection written out more than once,
// or on several lines in a new loop, where a local could hold it.
func (o Origin) copiesLiteral(edits []edit.Edit) bool {
	if !isWrittenOut(o.Coll) || !o.isAlwaysEvaluated() {
		return false
	}
	copies := 1
	if o.Unwritten && strings.Contains(o.Coll, "\n") {
		return true // it would be hard to read in the header of a loop
	}
	if o.isSet() || o.Unwritten || o.Object != nil {
		copies = 0 // the edits replace it
	}
	for _, e := range edits {
		copies += strings.Count(withoutSpace(e.Text), withoutSpace(o.Coll))
	}
	return copies > 1
}

// isAlwaysEvaluated reports whether a local would be evaluated just as the origin is. A data source
// waits only for the resources that it names itself.
func (o Origin) isAlwaysEvaluated() bool {
	for n := o.Node.Parent; n != nil; n = n.Parent {
		if _, isLoop := n.Loop(); isLoop || n.IsConditional() {
			return false
		}
	}
	return o.Node.IsClosed() && !o.Node.Tolerated() && o.Node.Attr.Block.Top().Type != "data"
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// dropIdentityLoop writes what a loop comes to once its new key leaves it nothing to do:
//
//	{ for k, v in var.queues : k => v }        var.queues
//	{ for zone in var.zones : zone => zone }   toset(var.zones)
//
// Only a for_each cannot tell the two apart.
func (o Origin) dropIdentityLoop(fix *edit.Fix, loop config.Loop, c Candidate) bool {
	if o.Cond != "" || o.IsGrouped || loop.Value.Inner().Text() != o.ValVar || !feedsOnlyForEach(o.Node) {
		return false
	}
	solver, source := keys.New(o.Node.Module()), loop.Coll
	if c.Coll != "" {
		source = loop.Coll.Unwrap("values")
	}
	var open, end string
	switch {
	case c.Key == o.ValVar && solver.Kind(source) == keys.List && solver.ElementKind(source) == keys.String:
		open, end = "toset(", ")"
	case c.Key != cmp.Or(c.KeyVar, o.KeyVar) || solver.Kind(source) != keys.Map:
		return false
	}
	whole, coll := loop.Span(), loop.Coll.Span()
	before, after := whole.Between(whole.Start, coll.Start), whole.Between(coll.End, whole.End)
	if before.HasComment() || after.HasComment() || strings.Contains(coll.Text(), "\n") && !isWrittenOut(coll.Text()) {
		return false
	}
	fix.Replace(before, open)
	fix.Replace(after, end)
	return true
}

// feedsOnlyForEach reports whether n is the for_each of a block, or a local that is nothing else.
func feedsOnlyForEach(n *config.Node) bool {
	uses, _ := refs.Uses(refs.At(n))
	return !slices.ContainsFunc(uses, func(u refs.Use) bool { return u.Node.Parent != nil || u.Step != nil || !u.Node.Attr.Repeats() })
}

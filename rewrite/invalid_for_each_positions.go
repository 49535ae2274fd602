package rewrite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// checkPositions refuses code that was written for a list of instances, and would fail in a new way:
// count.index, var.zones[each.key], aws_subnet.this[0] or aws_subnet.this[*].id.
func (c conversion) checkPositions() *reason.Reason {
	uses := slices.Clone(c.Block.Uses(config.CountIndex))
	if c.Kind != infer.Set && refs.Inline(c.list).Function() != "range" {
		uses = append(uses, slices.DeleteFunc(c.Block.Uses(config.EachKey), func(use *config.Node) bool { return !c.isUsedAsNumber(use) })...)
	}
	for _, reference := range c.Block.Module.References(c.Block.Address()) {
		if isReadAsList(reference) || c.isReadByPosition(reference) {
			uses = append(uses, reference)
		}
	}
	if len(uses) == 0 {
		return nil
	}
	return reason.New(reason.PositionsUsed, "%s needs positions as keys, and a set has none", reason.At(uses[0])).
		Then("use a map from a name to all that an instance needs, or count if the order never changes")
}

func (c conversion) isUsedAsNumber(key *config.Node) bool {
	parent := key.Outer().Parent
	if parent == nil {
		return false
	}
	if collection := key.IndexOf(); collection != nil {
		return c.isList(collection)
	}
	if operation, ok := parent.Expr.(*hclsyntax.BinaryOpExpr); ok {
		return operation.Op.Type == cty.Number || c.isBesideNumber(key)
	}
	takesNumbers := refs.Functions{"cidrhost", "cidrsubnet", "element", "slice", "tonumber"}
	return takesNumbers.Has(parent.Function()) && parent.Kids[len(parent.Kids)-1] == key.Outer() || isFormattedAsNumber(key.Outer())
}

func (c conversion) isBesideNumber(operand *config.Node) bool {
	return slices.ContainsFunc(operand.Outer().Parent.Kids, func(n *config.Node) bool { return c.kindOf(n) == infer.Number })
}

// isComparedWithNumber finds each.key == 80, which is never true.
func (c conversion) isComparedWithNumber(key *config.Node) bool {
	if key.Outer().Parent == nil {
		return false
	}
	operation, ok := key.Outer().Parent.Expr.(*hclsyntax.BinaryOpExpr)
	return ok && (operation.Op == hclsyntax.OpEqual || operation.Op == hclsyntax.OpNotEqual) && c.isBesideNumber(key)
}

var formatVerb = regexp.MustCompile(`%[^a-zA-Z%]*[a-zA-Z]`)

// isFormattedAsNumber finds the argument in format("vm-%02d", each.key).
func isFormattedAsNumber(argument *config.Node) bool {
	call := argument.Parent
	if call.Function() != "format" && call.Function() != "formatlist" {
		return false
	}
	format, _ := call.Kids[0].StringLiteral()
	verbs, i := formatVerb.FindAllString(strings.ReplaceAll(format, "%%", ""), -1), slices.Index(call.Kids, argument)-1
	return i >= 0 && i < len(verbs) && strings.HasSuffix(verbs[i], "d")
}

// isReadAsList finds R[*].id, element(R, 0) and the like.
func isReadAsList(reference *config.Node) bool {
	parent := reference.Outer().Parent
	if len(reference.Ref().Rest) > 0 {
		return false
	}
	splat, isSplat := parent.Splat()
	takesList := refs.Functions{"coalescelist", "concat", "element", "one", "slice", "tolist"}
	return isSplat && splat.Source == reference.Outer() || takesList.Has(parent.Function())
}

// isReadByPosition finds R[0], R[count.index], and a loop over R that takes its key for a number.
// Where the elements are numbers, such an index may be one of them.
func (c conversion) isReadByPosition(reference *config.Node) bool {
	if rest := reference.Ref().Rest; len(rest) > 0 {
		index, ok := rest[0].(hcl.TraverseIndex)
		return ok && index.Key.Type() == cty.Number && !c.mayHaveElement(index.Key)
	}
	key := reference.IndexKey()
	if key != nil && c.isPosition(key) {
		return !c.mayHaveElement(cty.Zero)
	}
	if c.Element == infer.Number {
		return false
	}
	if key != nil {
		return c.kindOf(key) == infer.Number
	}
	loop, ok := reference.Outer().Parent.Loop()
	return ok && loop.Coll == reference.Outer() && slices.ContainsFunc(loop.Uses(config.LoopKey), c.isUsedAsNumber)
}

// mayHaveElement goes by the known values. With none, it takes 0 for a position, except in range(n).
func (c conversion) mayHaveElement(number cty.Value) bool {
	if c.Element != infer.Number {
		return false
	}
	if len(c.known) == 0 {
		call := refs.Inline(c.elementsFrom())
		return !number.RawEquals(cty.Zero) || call.Function() == "range" && len(call.Kids) == 1
	}
	return slices.ContainsFunc(c.known, func(list cty.Value) bool { return slices.ContainsFunc(elementsOf(list), number.RawEquals) })
}

// isPosition finds count.index, and the i of for i, name in LIST. Both start at 0.
func (c conversion) isPosition(n *config.Node) bool {
	ref := n.Inner().Ref()
	if ref.Kind == config.LoopKey {
		loop, _ := ref.Loop.Loop()
		return c.isList(loop.Coll)
	}
	return ref.Kind == config.CountIndex
}

// isList goes by the default of a variable that has no type.
func (c conversion) isList(n *config.Node) bool {
	if value := defaultOf(n); value != nil && c.kindOf(n) == infer.Unknown {
		return value.IsTuple()
	}
	return c.kindOf(n).IsList()
}

// defaultOf is nil unless an expression is a whole variable that has a default. A resource's argument
// called default does no harm: its kind is always known, and checkElements refuses its instances.
func defaultOf(n *config.Node) *config.Node {
	n = refs.Inline(n)
	value := n.Target().Attr("default")
	if value == nil || len(n.Ref().Rest) > 0 {
		return nil
	}
	return value.Root()
}

func (c conversion) kindOf(n *config.Node) infer.Kind {
	return c.in.Infer.Top(n.Module()).Value(n).Kind
}

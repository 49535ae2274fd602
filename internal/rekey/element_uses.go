package rekey

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// elementUses lists where the blocks and the loop read an element, or a part of it.
func (s subject) elementUses() (uses []*config.Node) {
	if s.Counted != nil {
		return s.Counted.Elements
	}
	for _, m := range s.members {
		uses = append(uses, m.block.Uses(config.EachValue)...)
	}
	for _, b := range s.inner {
		uses = append(uses, b.block.Uses(config.EachValue)...)
	}
	if loop, ok := s.Origins[0].Node.Loop(); ok {
		uses = append(uses, loop.Uses(config.LoopValue)...)
		for _, use := range loop.Uses(config.LoopValue) {
			if picked, _ := refs.PickedBy(use); picked != nil {
				uses = append(uses, picked) // var.rules[i], in a loop over a range
			}
		}
	}
	return uses
}

// read is one place that reads an attribute of an element.
type read struct {
	attribute string
	whole     *config.Node // x.port, or lookup(x, "port", 80)
}

func readOf(use *config.Node) (read, bool) {
	if rest := use.Ref().Rest; len(rest) > 0 {
		key, ok := addrs.StepKey(rest[len(rest)-1])
		return read{key.Text(), use}, ok
	}
	parent := use.Outer().Parent
	if parent == nil {
		return read{}, false
	}
	if steps, ok := parent.Expr.(*hclsyntax.RelativeTraversalExpr); ok {
		key, ok := addrs.StepKey(steps.Traversal[len(steps.Traversal)-1])
		return read{key.Text(), parent}, ok
	}
	if parent.Function() == "lookup" && len(parent.Kids) > 1 && parent.Kids[0] == use.Outer() {
		name, ok := parent.Kids[1].StringLiteral()
		return read{name, parent}, ok
	}
	return read{}, false
}

// defaultOf is D in lookup(x, "a", D), try(x.a, D) and coalesce(x.a, D), and otherwise nil.
func defaultOf(call *config.Node) *config.Node {
	switch name := call.Function(); {
	case name == "lookup" && len(call.Kids) == 3, (name == "try" || name == "coalesce") && len(call.Kids) > 1:
		return call.Kids[len(call.Kids)-1].Inner()
	}
	return nil
}

// withDefault reports whether the read allows for an attribute that is left out. If it then takes a
// default that a key can hold too, expr reads the attribute of another element in the same way.
func (r read) withDefault(element string) (expr string, isOptional bool) {
	call, arguments := r.whole, element+", "+config.Quote(r.attribute)
	if defaultOf(call) == nil {
		call, arguments = r.whole.Outer().Parent, element+"."+r.attribute
		if defaultOf(call) == nil || call.Kids[0] != r.whole.Outer() || call.Function() == "lookup" {
			return "", r.whole.Tolerated()
		}
		if len(call.Kids) > 2 {
			return "", true
		}
	}
	fallback := defaultOf(call)
	if v, isLiteral := fallback.Literal(); !fallback.IsClosed() || isLiteral && v.IsNull() || strings.Contains(fallback.Text(), "\n") {
		return "", true
	}
	return call.Function() + "(" + arguments + ", " + fallback.Text() + ")", true
}

// isTestedForNull recognises x.name != null ? x.name : "other". A filter or a precondition with
// that test lets no element through that lacks the attribute.
func (r read) isTestedForNull() bool {
	test := r.whole.Outer().Parent
	if test == nil || test.Attr.Name == "condition" {
		return false
	}
	// Of the binary operators, only == and != take null.
	if _, ok := test.Expr.(*hclsyntax.BinaryOpExpr); !ok {
		return false
	}
	for n := test; n.Parent != nil; n = n.Parent {
		if loop, ok := n.Parent.Loop(); ok && loop.Cond == n {
			return false
		}
	}
	return slices.ContainsFunc(test.Kids, func(side *config.Node) bool { return side.Text() == "null" })
}

// readsOf lists the reads of an attribute of the element. For "" it lists those of the whole element.
func (f finder) readsOf(attribute string) (reads []*config.Node) {
	for _, use := range f.uses {
		if r, ok := readOf(use); ok && r.attribute == attribute {
			reads = append(reads, r.whole)
		} else if !ok && attribute == "" {
			reads = append(reads, use)
		}
	}
	return reads
}

func argumentsFed(reads []*config.Node) (names []string) {
	for _, n := range reads {
		names = append(names, argumentFed(n))
	}
	return names
}

// isInstanceName reports whether a value makes the name of an instance, with no help from its
// position. The name in sku { name = x } is not the instance's.
func isInstanceName(n *config.Node) bool {
	if argumentFed(n) != "name" || n.Attr.Block.Parent != nil && n.Attr.Block.Type != "metadata" {
		return false
	}
	for n.Parent != nil && !n.Parent.IsObject() {
		n = n.Parent
	}
	if n.Parent != nil && isSetting(argumentFed(n.Parent)) {
		return false
	}
	for part := range n.All() {
		if picked, _ := refs.PickedBy(part); part.Ref().Kind == config.CountIndex && picked == nil {
			return false
		}
	}
	return true
}

// argumentFed names the argument or the field that a value is the text of, as size in
// size = "${x}GB". It is "" for x in size = var.sizes[x].
func argumentFed(n *config.Node) string {
	for ; n.Parent != nil; n = n.Parent {
		for _, field := range n.Parent.Fields() {
			if field.Value == n {
				name, _ := field.Key.StringLiteral()
				return name
			}
		}
		choice, isConditional := n.Parent.Conditional()
		keepsText := n.Parent.IsTemplate() || n.Parent.IsTuple() || refs.KeepsText.Has(n.Parent.Function()) || n.Parent.Function() == "tonumber"
		if !keepsText && n.Outer() == n && (!isConditional || choice.Test == n) {
			return ""
		}
	}
	return n.Attr.Name
}

// objectType is an object in the type of a variable.
type objectType struct {
	cty.Type
	defaults map[string]cty.Value
}

// declaredObjects lists the object types, at any depth, of the variables that a collection comes from.
func declaredObjects(collection *config.Node) (objects []objectType) {
	sources := []*config.Node{collection}
	for _, loop := range loopsAround(collection) {
		sources = append(sources, loop.Coll)
	}
	for n := range (refs.Tracer{}).Dependencies(sources...) {
		if n.Ref().Kind == config.Variable && n.Target() != nil {
			if t, defaults, ok := n.Target().ValueType(); ok {
				objects = append(objects, objectsIn(t, defaults)...)
			}
		}
	}
	return objects
}

// declaredElement is T if the collection is a variable of a type such as list(T), and else any type.
func declaredElement(collection *config.Node) cty.Type {
	n := refs.Inline(collection)
	if ref := n.Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 && n.Target() != nil {
		if t, _, ok := n.Target().ValueType(); ok && t.IsCollectionType() {
			return t.ElementType()
		}
	}
	return cty.DynamicPseudoType
}

func objectsIn(t cty.Type, defaults *typeexpr.Defaults) (objects []objectType) {
	if defaults == nil {
		defaults = &typeexpr.Defaults{}
	}
	switch {
	case t.IsCollectionType():
		return objectsIn(t.ElementType(), defaults.Children[""])
	case t.IsObjectType():
		objects = append(objects, objectType{t, defaults.DefaultValues})
		for name, inner := range t.AttributeTypes() {
			objects = append(objects, objectsIn(inner, defaults.Children[name])...)
		}
	}
	return objects
}

// declaredOptional looks an attribute up in the types. Several objects may have a name, so those
// come first whose attributes the element has all of.
func declaredOptional(objects []objectType, attribute string, all []string) (isOptional, mayBeNull bool) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o objectType) bool { return !o.HasAttribute(attribute) })
	fitting := slices.DeleteFunc(slices.Clone(objects), func(o objectType) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(o.AttributeTypes())), func(name string) bool { return !slices.Contains(all, name) })
	})
	if len(fitting) > 0 {
		objects = fitting
	}
	for _, o := range objects {
		if o.AttributeOptional(attribute) {
			fallback, has := o.defaults[attribute]
			isOptional, mayBeNull = true, mayBeNull || !has || fallback.IsNull()
		}
	}
	return isOptional, mayBeNull
}

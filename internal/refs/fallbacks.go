package refs

import (
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// usedArguments leaves out the fallbacks of lookup(), try() or coalesce() that the type of a variable
// makes unreachable. With type = list(object({ name = string })), try(p.name, "path-${i}") is p.name.
// It takes no element of a collection to be null, so a finding may rest on it, and a fix may not.
func usedArguments(call *config.Node) []*config.Node {
	function := call.Function()
	if call.Expands() {
		return call.Kids
	}
	if function == "lookup" && len(call.Kids) == 3 && declaredPart(call, 0) != nil {
		return call.Kids[:2]
	}
	for i, arg := range call.Kids {
		if function != "try" && function != "coalesce" {
			break
		}
		if part := declaredPart(arg, 0); part != nil && (function == "try" && !part.mayFail || part.isFilled) {
			return call.Kids[:i+1]
		}
	}
	return call.Kids
}

// alwaysCan reports whether a test is can(p.name), where the type of p declares name.
func alwaysCan(test *config.Node) bool {
	tested := test.Inner().Unwrap("can")
	if tested == nil {
		return false
	}
	part := declaredPart(tested, 0)
	return part != nil && !part.mayFail
}

// typedPart is a variable or a part of one, as its declaration describes it.
type typedPart struct {
	ty        cty.Type
	defaults  *typeexpr.Defaults
	mayBeNull bool
	mayFail   bool // an object on the way to it may be null
	isFilled  bool // it has a default that coalesce() would not pass over, which also replaces null
}

// declaredPart is nil unless a type declares the value that n reads.
func declaredPart(n *config.Node, depth int) *typedPart {
	if depth > maxPath {
		return nil
	}
	n = Inline(n)
	if n.Function() == "lookup" && len(n.Kids) == 3 {
		name, _ := n.Kids[1].StringLiteral()
		return declaredPart(n.Kids[0], depth+1).attribute(name)
	}
	if whole, ok := n.Subscript(); ok && whole.Key.Inner().Ref().Loop != nil { // var.paths[i]
		return declaredElement(whole.Collection, depth+1)
	}
	ref := n.Ref()
	part, steps := declaredStart(n, depth+1), ref.Rest
	if relative, ok := n.Expr.(*hclsyntax.RelativeTraversalExpr); ok {
		part, steps = declaredPart(n.Kids[0], depth+1), relative.Traversal
	}
	for _, name := range pathOf(steps...) {
		part = part.attribute(name)
	}
	return part
}

// declaredStart is what a reference names, before any steps.
func declaredStart(n *config.Node, depth int) *typedPart {
	switch ref := n.Ref(); {
	case ref.Kind == config.Variable && n.Target() != nil:
		ty, defaults, _ := n.Target().ValueType()
		return &typedPart{ty: ty, defaults: defaults, mayBeNull: true}
	case ref.Kind == config.LoopValue:
		loop, _ := ref.Loop.Loop()
		return declaredElement(loop.Coll, depth)
	case ref.Kind == config.EachValue && ref.Block.Attr("for_each") != nil:
		return declaredElement(ref.Block.Attr("for_each").Root(), depth)
	}
	return nil
}

// declaredElement also looks through a filter, a switch and a function that keeps the elements as they are.
func declaredElement(collection *config.Node, depth int) *typedPart {
	if depth > maxPath {
		return nil
	}
	collection = Inline(collection)
	if loop, ok := collection.Loop(); ok && !loop.For.Group {
		return declaredPart(loop.Value, depth+1)
	}
	if choice, ok := collection.Conditional(); ok && IsEmpty(choice.False) {
		return declaredElement(choice.True, depth+1)
	} else if ok && IsEmpty(choice.True) {
		return declaredElement(choice.False, depth+1)
	}
	if function := collection.Function(); (GivesSublist.Has(function) || Converts.Has(function) || function == "values") && len(collection.Kids) > 0 {
		return declaredElement(collection.Kids[0], depth+1)
	}
	whole := declaredPart(collection, depth+1)
	if whole == nil || !whole.ty.IsCollectionType() {
		return nil
	}
	return &typedPart{ty: whole.ty.ElementType(), defaults: whole.defaultsOf("")}
}

func (p *typedPart) attribute(name string) *typedPart {
	if p == nil || !p.ty.IsObjectType() || !p.ty.HasAttribute(name) {
		return nil
	}
	part := &typedPart{ty: p.ty.AttributeType(name), defaults: p.defaultsOf(name), mayBeNull: true, mayFail: p.mayFail || p.mayBeNull}
	if p.defaults != nil {
		if fallback, ok := p.defaults.DefaultValues[name]; ok && !fallback.IsNull() {
			part.mayBeNull, part.isFilled = false, !part.mayFail && !fallback.RawEquals(cty.StringVal(""))
		}
	}
	return part
}

func (p *typedPart) defaultsOf(name string) *typeexpr.Defaults {
	if p.defaults == nil {
		return nil
	}
	return p.defaults.Children[name]
}

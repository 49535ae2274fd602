package rewrite

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// isGivenNull reports whether n starts at a variable that a caller in the tree leaves null, on
// which lookup fails.
func isGivenNull(view *config.View, n *config.Node) bool {
	if n.Ref().Kind != config.Variable {
		return false
	}
	calls, _ := view.Callers(n.Module())
	return slices.ContainsFunc(calls, func(call *config.Block) bool {
		given := cmp.Or(call.Attr(n.Ref().Name), n.Target().Attr("default"))
		return given != nil && isNull(given.Root())
	})
}

// hasNullOnTheWay reports whether net in each.value.net.subnets is written as null for some element,
// or is an optional attribute with no default. try() catches that, and lookup() does not.
func hasNullOnTheWay(n *config.Node) bool {
	ref := n.Ref()
	var source *config.Node
	var path []string
	switch loop, _ := ref.Loop.Loop(); {
	case ref.Kind == config.Variable && n.Target() != nil:
		return isOptionalOnTheWay(n.Target(), ref)
	case ref.Kind == config.EachValue && ref.Block.Attr("for_each") != nil:
		source, path = ref.Block.Attr("for_each").Root(), []string{refs.AnyField}
	case ref.Kind == config.LoopValue:
		source, path = loop.Coll, []string{refs.AnyField}
	case ref.Kind == config.Local && n.Module().Local(ref.Name) != nil:
		source = n.Module().Local(ref.Name).Root()
	default:
		return false
	}
	for _, step := range ref.Rest {
		if slices.ContainsFunc(refs.Parts(source, path...), mayBeNull) {
			return true
		}
		path = append(path, addrs.StepName(step))
	}
	return false
}

// mayBeNull also looks into the branches of a conditional.
func mayBeNull(n *config.Node) bool {
	if choice, ok := n.Inner().Conditional(); ok {
		return mayBeNull(choice.True) || mayBeNull(choice.False)
	}
	return isNull(n.Inner())
}

func isNull(n *config.Node) bool {
	v, isLiteral := n.Literal()
	return isLiteral && v.IsNull()
}

func isOptionalOnTheWay(variable *config.Block, ref config.Ref) bool {
	ty, defaults, _ := variable.ValueType()
	for _, step := range ref.Rest[:len(ref.Rest)-1] {
		name := addrs.StepName(step)
		if !ty.IsObjectType() || !ty.HasAttribute(name) {
			break
		}
		defaults = cmp.Or(defaults, &typeexpr.Defaults{})
		if _, hasDefault := defaults.DefaultValues[name]; ty.AttributeOptional(name) && !hasDefault {
			return true
		}
		ty, defaults = ty.AttributeType(name), defaults.Children[name]
	}
	return false
}

package patterns

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// InstanceAsString finds an instance passed where one of its attributes is meant.
const InstanceAsString Rule = "instance-as-string"

var instanceAsString = Definition{Name: InstanceAsString, Needs: config.ModuleCalls, Find: matcher(findInstanceArguments)}

// InstanceArgument is a whole resource instance passed to a child module's string variable.
type InstanceArgument struct {
	Site
	Instance *config.Node
	Variable string
}

func findInstanceArguments(a *Analysis) []InstanceArgument {
	// An instance is each.value, or is written with the name of its resource.
	mayBeInstance := slices.Clone(a.Module.Mentions("value"))
	for _, b := range a.Module.Blocks {
		if b.IsResource() {
			mayBeInstance = append(mayBeInstance, a.Module.Mentions(b.Name())...)
		}
	}
	var matches []InstanceArgument
	seen := map[*config.Attr]bool{}
	for _, argument := range mayBeInstance {
		call := argument.Block
		if seen[argument] || !call.IsCall() || !argument.MayBeReference() || call.ResolvedDir() == "" {
			continue
		}
		seen[argument] = true
		value := argument.Root().Inner()
		if resource := instanceOf(value); resource != nil && takesString(a.View.Callee(call), argument.Name) {
			matches = append(matches, InstanceArgument{Site{
				Rule: InstanceAsString, Severity: edit.Error, At: value.Span(), Address: call.Address(),
				Message: fmt.Sprintf("a whole instance of %s is passed to %s, which takes a string", resource.Address(), argument.Name),
				Notes:   []string{`every plan fails with "Invalid value for input variable"`},
			}, value, argument.Name})
		}
	}
	return matches
}

// instanceOf returns the resource that n is one instance of, or nil.
func instanceOf(n *config.Node) *config.Block {
	ref, indexes := n.Ref(), 0
	if index, ok := n.Subscript(); ok {
		n, ref, indexes = index.Collection, index.Collection.Ref(), 1
	} else if ref.Kind == config.EachValue && len(ref.Rest) == 0 && ref.Block.Attr("for_each") != nil {
		n = ref.Block.Attr("for_each").Root().Inner()
		ref, indexes = n.Ref(), 1
	}
	for _, step := range ref.Rest {
		if _, ok := step.(hcl.TraverseIndex); !ok {
			return nil
		}
		indexes++
	}
	b := n.Target()
	if b == nil || !b.IsResource() {
		return nil
	}
	if b.IsRepeated() && indexes == 1 || !b.IsRepeated() && indexes == 0 {
		return b
	}
	return nil
}

func takesString(callee *config.Module, name string) bool {
	if callee == nil {
		return false
	}
	declared := callee.Block("var." + name).Attr("type")
	return declared != nil && hcl.ExprAsKeyword(declared.Root().Expr) == "string"
}

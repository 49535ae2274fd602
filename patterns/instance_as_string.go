package patterns

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// InstanceArgument is a whole resource instance passed to a child module's string variable.
type InstanceArgument struct {
	Site
	Instance *config.Node
	Variable string
}

// endsInInstance spares the parser the arguments that end in an attribute, which are nearly all.
var endsInInstance = regexp.MustCompile(`(?s)(\]|^[\s("${]*(data\.)?[\pL\w-]+\.[\pL\w-]+)[\s)]*(\}")?\s*(#.*|//.*|/\*.*)?$`)

// FindInstanceArguments matches instance-as-string.
func FindInstanceArguments(view *config.View, m *config.Module) []InstanceArgument {
	var matches []InstanceArgument
	for _, call := range m.Blocks {
		for _, a := range call.Attrs {
			source := a.Source()
			if !call.IsCall() || !bytes.ContainsRune(source, '.') || source[0] == '"' && !bytes.HasPrefix(source, []byte(`"${`)) ||
				source[0] == '[' || source[0] == '{' || bytes.HasPrefix(source, []byte("var.")) ||
				bytes.HasPrefix(source, []byte("local.")) || !endsInInstance.Match(source) {
				continue
			}
			value := a.Root().Inner()
			if resource := instanceOf(value); resource != nil && takesString(view.Callee(call), a.Name) {
				matches = append(matches, InstanceArgument{Site{
					Rule: InstanceAsString, Severity: edit.Error, At: value.Span(), Address: call.Address(),
					Message: fmt.Sprintf("a whole instance of %s is passed to %s, which takes a string", resource.Address(), a.Name),
					Notes:   []string{`every plan fails with "Invalid value for input variable"`},
				}, value, a.Name})
			}
		}
	}
	return matches
}

// instanceOf returns the resource that n is one instance of, or nil.
func instanceOf(n *config.Node) *config.Block {
	ref, indexes := n.Ref(), 0
	if _, ok := n.Expr.(*hclsyntax.IndexExpr); ok {
		n, ref, indexes = n.Kids[0], n.Kids[0].Ref(), 1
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
	if repeated := b.Attr("for_each") != nil || b.Attr("count") != nil; repeated && indexes == 1 || !repeated && indexes == 0 {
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

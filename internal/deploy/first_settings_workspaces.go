package deploy

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// workspaceUse is what the code of a root, and of the modules that it calls, says of workspaces.
type workspaceUse struct {
	isUsed bool
	names  []string // that it compares terraform.workspace with, or looks it up among
}

var workspaceName = regexp.MustCompile(`^[\w.-]+$`)

func workspaceUseOf(view *config.View, root *config.Module) workspaceUse {
	// A cloud block or a remote backend with tags or a prefix stands for many workspaces.
	var use workspaceUse
	if backend, _ := backendBlock(root); backend != nil && backend.Nested("workspaces") != nil {
		use.isUsed = backend.Nested("workspaces").Attr("name") == nil
	}
	callees := func(dir string) (dirs []string) {
		for _, call := range view.Module(dir).OfType("module") {
			if callee := call.ResolvedDir(); callee != "" {
				dirs = append(dirs, callee)
			}
		}
		return dirs
	}
	for _, dir := range config.Reachable([]string{root.Dir}, callees) {
		m := view.Module(dir)
		for _, ref := range slices.Concat(workspaceReferences(m, "terraform.workspace"), workspaceReferences(m, "tofu.workspace")) {
			use.isUsed, use.names = true, append(use.names, namesAround(ref)...)
		}
	}
	use.names = slices.DeleteFunc(use.names, func(name string) bool { return !workspaceName.MatchString(name) })
	use.names = slices.Compact(slices.Sorted(slices.Values(use.names)))
	return use
}

// workspaceReferences also follows locals such as env = terraform.workspace. Each local has one
// definition, so none is reached twice.
func workspaceReferences(m *config.Module, address string) (refs []*config.Node) {
	for _, ref := range m.References(address) {
		refs = append(refs, ref)
		if ref.Outer().Parent == nil && ref.Attr.IsLocal() && m.Local(ref.Attr.Name) == ref.Attr {
			refs = append(refs, workspaceReferences(m, ref.Attr.Address())...)
		}
	}
	return refs
}

// namesAround reads WORKSPACE == "prod", MAP[WORKSPACE], lookup(MAP, WORKSPACE) and contains(LIST, WORKSPACE).
func namesAround(ref *config.Node) []string {
	ref = ref.Outer()
	parent := ref.Parent
	if parent == nil {
		return nil
	}
	if op, ok := parent.Expr.(*hclsyntax.BinaryOpExpr); ok && (op.Op == hclsyntax.OpEqual || op.Op == hclsyntax.OpNotEqual) {
		return literals(parent.Kids)
	}
	if collection := ref.IndexOf(); collection != nil {
		return keysOf(collection)
	}
	if len(parent.Kids) < 2 || parent.Kids[1] != ref {
		return nil
	}
	collection := writtenOut(parent.Kids[0])
	switch {
	case parent.Function() == "lookup":
		return keysOf(collection)
	case parent.Function() == "contains" && collection.IsTuple():
		return literals(collection.Kids)
	}
	return nil
}

// writtenOut is the definition of a local, or else the node itself.
func writtenOut(n *config.Node) *config.Node {
	if definition := n.Inner().Definition(); definition != nil {
		return definition.Inner()
	}
	return n.Inner()
}

// keysOf lists the keys of a map in the code. Of a variable it reads only the default, unless that is sensitive.
func keysOf(n *config.Node) []string {
	n = writtenOut(n)
	if ref := n.Ref(); ref.Kind == config.Variable && len(ref.Rest) == 0 {
		variable := n.Target()
		if variable.Attr("default") == nil || variable.Attr("sensitive") != nil {
			return nil
		}
		n = variable.Attr("default").Root().Inner()
	}
	var keys []*config.Node
	for _, field := range n.Fields() {
		keys = append(keys, field.Key)
	}
	return literals(keys)
}

func literals(nodes []*config.Node) (texts []string) {
	for _, n := range nodes {
		if text, ok := n.StringLiteral(); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

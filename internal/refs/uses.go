package refs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// Use is an expression that holds a value which is being followed.
type Use struct {
	Node *config.Node
	Path Path          // where the value lies in Node's. It is empty if the two are the same
	Step hcl.Traverser // set if Node reads on into the value, as ["a"] does in local.x["a"]
	Span config.Span   // covers Node up to Step
	Lost bool          // the value goes on to where it cannot be followed, such as a module that is not installed
}

// At starts at an expression.
func At(n *config.Node) Use { return Use{Node: n, Span: n.Span()} }

// References starts at each reference to a block or a local.
func References(m *config.Module, address string) []Use { return readAll(m.References(address), nil) }

// Uses follows a value within its module for as long as it is passed on unchanged: by parentheses,
// locals, and fields of objects that are only ever read by name. It returns the places where
// anything else happens to it, and every expression on the way there.
func Uses(start Use) (uses []Use, through []*config.Node) {
	steps := 0
	var follow func(Use) bool
	follow = func(u Use) bool {
		through, steps = append(through, u.Node), steps+1
		usesBefore, throughBefore := len(uses), len(through)
		next, passed := passOn(u)
		passed = passed && len(u.Path) <= maxPath && steps <= maxSteps
		if passed && !slices.ContainsFunc(next, func(n Use) bool { return !follow(n) }) {
			return true
		}
		// An object that holds the value is used as a whole, so the use is where the value enters it.
		uses, through = append(uses[:usesBefore], u), through[:throughBefore]
		return len(u.Path) == 0
	}
	follow(start)
	return uses, through
}

// passOn takes one step that leaves the value exactly as it is.
func passOn(u Use) (next []Use, ok bool) {
	n, parent := u.Node, u.Node.Parent
	switch {
	case u.Step != nil:
		return nil, false
	case parent == nil && n.Attr.IsLocal():
		return readAll(n.Module().References(n.Attr.Address()), u.Path), true
	case parent == nil:
		return nil, false
	}
	switch e := parent.Expr.(type) {
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr:
		return holds(parent, u.Path), true
	case *hclsyntax.RelativeTraversalExpr:
		return read(parent, n.Span(), e.Traversal, u.Path), true
	}
	if name, _ := fieldHolding(n); isSoleField(n) {
		return holds(parent, u.Path.under(name)), true
	}
	return nil, false
}

// isSoleField reports whether a value is that of the only field in its object that can have its name.
func isSoleField(value *config.Node) bool {
	name, isField := fieldHolding(value)
	return isField && name != AnyField && len(written(value.Parent, Path{name})) == 1
}

func fieldHolding(value *config.Node) (name string, ok bool) {
	for _, field := range value.Parent.Fields() {
		if field.Value == value {
			return fieldName(field), true
		}
	}
	return "", false
}

func holds(n *config.Node, path Path) []Use { return []Use{{Node: n, Path: path, Span: n.Span()}} }

// read takes the steps that n makes from the value in span. It gives nothing if they lead elsewhere.
func read(n *config.Node, span config.Span, steps hcl.Traversal, path Path) []Use {
	for _, step := range steps {
		if len(path) == 0 {
			return []Use{{Node: n, Step: step, Span: span}}
		}
		if !path.startsWith(pathOf(step)[0]) {
			return nil
		}
		path, span.End = path[1:], step.SourceRange().End.Byte
	}
	return []Use{{Node: n, Path: path, Span: span}}
}

func readAll(references []*config.Node, path Path) (uses []Use) {
	for _, n := range references {
		uses = append(uses, read(n, n.Ref().Span, n.Ref().Rest, path)...)
	}
	return uses
}

// OutputReferences starts at each reference that may read one output of a call. Its Path is not empty
// if it is to more than that output.
func OutputReferences(call *config.Block, output string) []Use {
	path := Path{output}
	if call.IsRepeated() {
		path = Path{AnyField, output}
	}
	references := slices.DeleteFunc(slices.Clone(call.Module.References(call.Address())), func(n *config.Node) bool {
		kind := n.Attr.Block.Type
		return n.Attr.TakesAddresses() || kind == "moved" || kind == "removed"
	})
	var uses []Use
	for _, u := range readAll(references, path) {
		uses = append(uses, readOn(u)...)
	}
	return uses
}

// readOn takes the steps of module.m[each.key].id that are no part of the reference.
func readOn(u Use) []Use {
	if u.Node.IndexKey() == nil || len(u.Path) < 2 {
		return []Use{u}
	}
	index := Use{Node: u.Node.Parent, Path: u.Path[1:], Span: u.Node.Parent.Span()}
	if parent := index.Node.Parent; parent != nil {
		if steps, ok := parent.Expr.(*hclsyntax.RelativeTraversalExpr); ok {
			return read(parent, index.Span, steps.Traversal, index.Path)
		}
	}
	return []Use{index}
}

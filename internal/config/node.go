package config

import (
	"iter"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Node is an expression that knows where it stands.
type Node struct {
	Expr   hclsyntax.Expression
	Parent *Node // nil for the whole expression of Attr
	Attr   *Attr
	Kids   []*Node // in source order; an object has key, value, key, value
}

func newNode(a *Attr, parent *Node, expr hclsyntax.Expression) *Node {
	n := &Node{Expr: expr, Parent: parent, Attr: a}
	for _, kid := range subexpressions(expr) {
		if kid != nil {
			n.Kids = append(n.Kids, newNode(a, n, kid))
		}
	}
	return n
}

func subexpressions(expr hclsyntax.Expression) []hclsyntax.Expression {
	type list = []hclsyntax.Expression
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return list{e.Expression}
	case *hclsyntax.RelativeTraversalExpr:
		return list{e.Source}
	case *hclsyntax.FunctionCallExpr:
		return e.Args
	case *hclsyntax.ConditionalExpr:
		return list{e.Condition, e.TrueResult, e.FalseResult}
	case *hclsyntax.IndexExpr:
		return list{e.Collection, e.Key}
	case *hclsyntax.TupleConsExpr:
		return e.Exprs
	case *hclsyntax.ObjectConsExpr:
		var kids list
		for _, item := range e.Items {
			kids = append(kids, item.KeyExpr, item.ValueExpr)
		}
		return kids
	case *hclsyntax.ObjectConsKeyExpr:
		if _, bare := bareKey(e); !bare {
			return list{e.Wrapped}
		}
	case *hclsyntax.ForExpr:
		return list{e.CollExpr, e.KeyExpr, e.ValExpr, e.CondExpr}
	case *hclsyntax.SplatExpr:
		return list{e.Source, e.Each}
	case *hclsyntax.BinaryOpExpr:
		return list{e.LHS, e.RHS}
	case *hclsyntax.UnaryOpExpr:
		return list{e.Val}
	case *hclsyntax.TemplateExpr:
		return e.Parts
	case *hclsyntax.TemplateWrapExpr:
		return list{e.Wrapped}
	case *hclsyntax.TemplateJoinExpr:
		return list{e.Tuple}
	}
	return nil
}

// bareKey reads the name in { name = 1 }, which may also be null, true or false.
func bareKey(e *hclsyntax.ObjectConsKeyExpr) (string, bool) {
	name := hcl.ExprAsKeyword(e)
	return name, name != ""
}

// Module is the module that n is written in.
func (n *Node) Module() *Module { return n.Attr.Block.Module }

// Span covers the expression.
func (n *Node) Span() Span {
	r := n.Expr.Range()
	s := Span{n.Attr.home.File, r.Start.Byte, r.End.Byte, n.Attr.home}
	switch n.Expr.(type) {
	case *hclsyntax.SplatExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr,
		*hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.ConditionalExpr:
		// The parser cuts the range of some splats short, and so of what starts or ends with one.
		for _, kid := range n.Kids {
			inner := kid.Span()
			s.Start, s.End = min(s.Start, inner.Start), max(s.End, inner.End)
		}
	}
	return s
}

// Text is the source of the expression.
func (n *Node) Text() string { return n.Span().Text() }

// Kid returns the child that holds expr, or nil.
func (n *Node) Kid(expr hclsyntax.Expression) *Node {
	if i := slices.IndexFunc(n.Kids, func(k *Node) bool { return k.Expr == expr }); i >= 0 {
		return n.Kids[i]
	}
	return nil
}

// All yields n and everything in it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.each(yield) }
}

func (n *Node) each(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, kid := range n.Kids {
		if !kid.each(yield) {
			return false
		}
	}
	return true
}

// Within reports whether n is outer or lies in it.
func (n *Node) Within(outer *Node) bool {
	for ; n != nil; n = n.Parent {
		if n == outer {
			return true
		}
	}
	return false
}

func (n *Node) transparent() bool {
	switch n.Expr.(type) {
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.ObjectConsKeyExpr:
		return len(n.Kids) == 1
	}
	return false
}

// Inner looks through parentheses and "${…}", which change no value.
func (n *Node) Inner() *Node {
	for n.transparent() {
		n = n.Kids[0]
	}
	return n
}

// Outer is the reverse of Inner: n with the parentheses around it.
func (n *Node) Outer() *Node {
	for n.Parent != nil && n.Parent.transparent() {
		n = n.Parent
	}
	return n
}

// Function is the name of the function that n calls, or "". A nil node calls none.
func (n *Node) Function() string {
	if n == nil {
		return ""
	}
	if call, ok := n.Expr.(*hclsyntax.FunctionCallExpr); ok {
		return strings.TrimPrefix(call.Name, "core::")
	}
	return ""
}

// Expands reports whether n is a call whose last argument is followed by "...".
func (n *Node) Expands() bool {
	call, ok := n.Expr.(*hclsyntax.FunctionCallExpr)
	return ok && call.ExpandFinal
}

// Unwrap returns the only argument of a call to one of the functions, or nil.
func (n *Node) Unwrap(functions ...string) *Node {
	if n = n.Inner(); slices.Contains(functions, n.Function()) && len(n.Kids) == 1 && !n.Expands() {
		return n.Kids[0].Inner()
	}
	return nil
}

// Literal returns the value of a literal string, number, bool or null, or of a bare object key.
func (n *Node) Literal() (cty.Value, bool) {
	switch e := n.Inner().Expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.Val, true
	case *hclsyntax.ObjectConsKeyExpr:
		name, ok := bareKey(e)
		return cty.StringVal(name), ok
	case *hclsyntax.TemplateExpr:
		for _, part := range e.Parts {
			if _, ok := part.(*hclsyntax.LiteralValueExpr); !ok {
				return cty.NilVal, false
			}
		}
		v, diags := e.Value(nil)
		return v, !diags.HasErrors()
	}
	return cty.NilVal, false
}

// StringLiteral is Literal for strings.
func (n *Node) StringLiteral() (string, bool) {
	if v, ok := n.Literal(); ok && v.Type() == cty.String && !v.IsNull() {
		return v.AsString(), true
	}
	return "", false
}

// Tolerated reports whether try or can catches an error in n. The last argument of try counts too:
// the author has chosen what happens on failure.
func (n *Node) Tolerated() bool {
	for p := n.Parent; p != nil; p = p.Parent {
		if f := p.Function(); f == "try" || f == "can" {
			return true
		}
	}
	return false
}

// IndexKey returns K if n is the collection in n[K] and K is no literal, and otherwise nil.
func (n *Node) IndexKey() *Node {
	if index, ok := n.Outer().Parent.Subscript(); ok && index.Collection == n.Outer() {
		return index.Key
	}
	return nil
}

// IndexOf is the reverse of IndexKey: it returns C if n is the key in C[n].
func (n *Node) IndexOf() *Node {
	if index, ok := n.Outer().Parent.Subscript(); ok && index.Key == n.Outer() {
		return index.Collection
	}
	return nil
}

// BecomesString reports whether n is converted to a string where it stands: as a map's key, as a
// part of a template, in tostring, or as the key of an instance.
func (n *Node) BecomesString() bool {
	for n.Parent != nil && n.Parent.transparent() {
		if _, isKey := n.Parent.Expr.(*hclsyntax.ObjectConsKeyExpr); isKey {
			return true
		}
		n = n.Parent
	}
	if n.Parent == nil {
		return false
	}
	switch e := n.Parent.Expr.(type) {
	case *hclsyntax.TemplateExpr:
		return true
	case *hclsyntax.ForExpr:
		return n.Expr == e.KeyExpr
	case *hclsyntax.IndexExpr:
		collection := n.Parent.Kids[0].Inner()
		return n.Expr == e.Key && collection.Target().Attr("for_each") != nil && len(collection.Ref().Rest) == 0
	}
	return n.Parent.Function() == "tostring"
}

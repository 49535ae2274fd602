package config

import "github.com/hashicorp/hcl/v2/hclsyntax"

// Conditional is TEST ? TRUE : FALSE, or a template's if directive, with its parts.
type Conditional struct {
	*Node
	Test, True, False *Node
}

// Conditional returns n as a conditional. A nil node is none.
func (n *Node) Conditional() (Conditional, bool) {
	if !n.IsConditional() {
		return Conditional{}, false
	}
	return Conditional{n, n.Kids[0], n.Kids[1], n.Kids[2]}, true
}

// Other is the branch that is taken when branch is not.
func (c Conditional) Other(branch *Node) *Node {
	if branch == c.True {
		return c.False
	}
	return c.True
}

// Subscript is COLLECTION[KEY] with its parts. A literal key is a step of a traversal instead.
type Subscript struct {
	*Node
	Collection, Key *Node
}

// Subscript returns n as a subscript. A nil node is none.
func (n *Node) Subscript() (Subscript, bool) {
	if !is[*hclsyntax.IndexExpr](n) {
		return Subscript{}, false
	}
	return Subscript{n, n.Kids[0], n.Kids[1]}, true
}

// Splat is SOURCE[*].a.b with its parts. Each is what it does to one element.
type Splat struct {
	*Node
	Source, Each *Node
}

// Splat returns n as a splat. A nil node is none.
func (n *Node) Splat() (Splat, bool) {
	if !is[*hclsyntax.SplatExpr](n) {
		return Splat{}, false
	}
	return Splat{n, n.Kids[0], n.Kids[1]}, true
}

// Field is KEY = VALUE in an object.
type Field struct{ Key, Value *Node }

// Fields lists the fields of an object that is written out. Anything else has none.
func (n *Node) Fields() []Field {
	var fields []Field
	for i := 0; n.IsObject() && i < len(n.Kids); i += 2 {
		fields = append(fields, Field{n.Kids[i], n.Kids[i+1]})
	}
	return fields
}

// IsConditional reports whether n is a ? b : c, without parentheses.
func (n *Node) IsConditional() bool { return is[*hclsyntax.ConditionalExpr](n) }

// IsObject reports whether n is written as { a = 1 }.
func (n *Node) IsObject() bool { return is[*hclsyntax.ObjectConsExpr](n) }

// IsTuple reports whether n is written as [1, 2].
func (n *Node) IsTuple() bool { return is[*hclsyntax.TupleConsExpr](n) }

// IsTemplate reports whether n is a quoted string or a heredoc, other than a lone "${x}".
func (n *Node) IsTemplate() bool { return is[*hclsyntax.TemplateExpr](n) }

func is[T hclsyntax.Expression](n *Node) bool {
	if n == nil {
		return false
	}
	_, ok := n.Expr.(T)
	return ok
}

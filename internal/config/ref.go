package config

import (
	"slices"

	"tf-fixkeys/internal/addrs"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// RefKind is what a reference names.
type RefKind int

// The kinds of reference.
const (
	NoRef      RefKind = iota
	Variable           // var.x
	Local              // local.x
	Resource           // aws_vpc.x, data.aws_vpc.x, ephemeral.random_password.x, action.local_command.x
	Call               // module.x
	EachKey            // each.key, or ITERATOR.key in a dynamic block
	EachValue          // each.value, or ITERATOR.value
	CountIndex         // count.index
	LoopKey            // the first of two loop variables
	LoopValue          // the last loop variable
	Context            // path.module, terraform.workspace, self, a bare iterator
)

// Ref is a reference, resolved through the loops and dynamic blocks around it.
type Ref struct {
	Kind    RefKind
	Address string        // var.x, local.x, aws_vpc.x, each.key, a loop variable's name
	Name    string        // the last part of Address
	Rest    hcl.Traversal // the steps after Address
	Span    Span          // covers Address
	Loop    *Node         // the loop that binds a LoopKey or LoopValue
	Block   *Block        // the block that binds an EachKey, EachValue, CountIndex or bare iterator
}

// Ref resolves n. Its kind is NoRef when n is no reference.
func (n *Node) Ref() Ref {
	e, ok := n.Expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok {
		return Ref{}
	}
	t, root := e.Traversal, e.Traversal.RootName()
	if loop, kind := n.loopBinding(root); loop != nil {
		ref := n.refTo(kind, t, 0, 1)
		ref.Loop = loop
		return ref
	}
	if dynamic := n.Attr.dynamicBinding(root); dynamic != nil {
		return n.elementRef(dynamic, t)
	}
	switch root {
	case "var":
		return n.refTo(Variable, t, 0, 2)
	case "local":
		return n.refTo(Local, t, 0, 2)
	case "module":
		return n.refTo(Call, t, 0, 2)
	case "data", "ephemeral", "action":
		return n.refTo(Resource, t, 0, 3)
	case "resource":
		return n.refTo(Resource, t, 1, 3)
	case "each":
		return n.elementRef(n.Attr.Block.Top(), t)
	case "count":
		ref := n.refTo(CountIndex, t, 0, 2)
		ref.Block = n.Attr.Block.Top()
		return ref
	case "path", "terraform", "tofu":
		return n.refTo(Context, t, 0, 2)
	case "self":
		return n.refTo(Context, t, 0, 1)
	}
	return n.refTo(Resource, t, 0, 2)
}

// refTo makes a reference whose address is t[from:to].
func (n *Node) refTo(kind RefKind, t hcl.Traversal, from, to int) Ref {
	if len(t) < to {
		return Ref{}
	}
	ref := Ref{Kind: kind, Rest: t[to:]}
	for _, step := range t[from:to] {
		ref.Name = addrs.StepName(step)
		if ref.Name == "" {
			return Ref{}
		}
		if ref.Address != "" {
			ref.Address += "."
		}
		ref.Address += ref.Name
	}
	ref.Span = Span{n.Attr.home.File, t[0].SourceRange().Start.Byte, t[to-1].SourceRange().End.Byte, n.Attr.home}
	return ref
}

func (n *Node) elementRef(b *Block, t hcl.Traversal) Ref {
	ref := n.refTo(EachKey, t, 0, 2)
	switch ref.Name {
	case "key":
	case "value":
		ref.Kind = EachValue
	default:
		ref = n.refTo(Context, t, 0, 1)
	}
	ref.Block = b
	return ref
}

func (n *Node) loopBinding(name string) (*Node, RefKind) {
	for kid, p := n, n.Parent; p != nil; kid, p = p, p.Parent {
		loop, ok := p.Expr.(*hclsyntax.ForExpr)
		switch {
		case !ok || kid == p.Kids[0]:
		case loop.ValVar == name:
			return p, LoopValue
		case loop.KeyVar == name:
			return p, LoopKey
		}
	}
	return nil, NoRef
}

// Dynamics lists the dynamic blocks whose iterator a can use, innermost first.
func (a *Attr) Dynamics() []*Block {
	var dynamics []*Block
	for b := a.Block; b.Parent != nil; b = b.Parent {
		if b.Type == "dynamic" && (b != a.Block || a.Name == "labels") {
			dynamics = append(dynamics, b)
		}
	}
	return dynamics
}

func (a *Attr) dynamicBinding(name string) *Block {
	for _, b := range a.Dynamics() {
		if b.Iterator() == name {
			return b
		}
	}
	return nil
}

// Target is the resource, data source, module call or variable that n refers to, or nil.
func (n *Node) Target() *Block {
	switch ref := n.Ref(); ref.Kind {
	case Resource, Call, Variable:
		return n.Module().Block(ref.Address)
	}
	return nil
}

// Definition is the expression of the local value that n refers to as a whole, or nil.
func (n *Node) Definition() *Node {
	if ref := n.Inner().Ref(); ref.Kind == Local && len(ref.Rest) == 0 {
		if a := n.Module().Local(ref.Name); a != nil {
			return a.Root()
		}
	}
	return nil
}

// Names lists every name that n uses or binds, and those bound around it, so that a new loop
// variable can avoid them all.
func (n *Node) Names() map[string]bool {
	names := map[string]bool{}
	bind := func(n *Node) {
		switch e := n.Expr.(type) {
		case *hclsyntax.ForExpr:
			names[e.KeyVar], names[e.ValVar] = true, true
		case *hclsyntax.ScopeTraversalExpr:
			names[e.Traversal.RootName()] = true
		}
	}
	for inner := range n.All() {
		bind(inner)
	}
	for p := n.Parent; p != nil; p = p.Parent {
		bind(p)
	}
	for _, dynamic := range n.Attr.Dynamics() {
		names[dynamic.Iterator()] = true
	}
	return names
}

// Uses lists the references to b's own each.key, each.value or count.index, or for a dynamic
// block to its iterator's.
func (b *Block) Uses(kind RefKind) []*Node {
	word := map[RefKind]string{EachKey: "key", EachValue: "value", CountIndex: "index"}[kind]
	var uses []*Node
	for a := range b.AllAttrs() {
		if !a.mayContain(word) {
			continue
		}
		for n := range a.Root().All() {
			if ref := n.Ref(); ref.Kind == kind && ref.Block == b {
				uses = append(uses, n)
			}
		}
	}
	return uses
}

// IsClosed reports whether n uses no variable that is bound outside it, so that it means the same
// anywhere in the module.
func (n *Node) IsClosed() bool {
	for part := range n.All() {
		if ref := part.Ref(); ref.Block != nil || ref.Address == "self" || ref.Loop != nil && !ref.Loop.Within(n) {
			return false
		}
	}
	return true
}

// Steps reads n as an address. A computed index reads as a splat.
func (n *Node) Steps() hcl.Traversal {
	switch e := n.Expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return e.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		return append(slices.Clip(n.Kids[0].Steps()), e.Traversal...)
	case *hclsyntax.IndexExpr:
		return append(slices.Clip(n.Kids[0].Steps()), hcl.TraverseSplat{SrcRange: e.BracketRange})
	}
	return nil
}

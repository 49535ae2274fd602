package config

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Block is a block at any depth, with override files merged in.
type Block struct {
	Type       string
	Labels     []string
	Attrs      []*Attr
	Blocks     []*Block
	Parent     *Block // nil at the top level
	Module     *Module
	File       *File
	Overridden bool // an override file changes it

	start, inner, end int
}

// Attr is an argument of a block, or a local value.
type Attr struct {
	Name  string
	Block *Block

	// home is the block that it is written in, which for an override is not Block.
	home              *Block
	start, inner, end int
	parse             sync.Once
	root              *Node
}

func newBlock(m *Module, f *File, parent *Block, it *item) *Block {
	b := &Block{Type: it.name, Labels: it.labels, Parent: parent, Module: m, File: f, start: it.start, inner: it.inner, end: it.end}
	attrs := make([]Attr, len(it.items))
	b.Attrs = make([]*Attr, 0, len(it.items))
	for i := range it.items {
		child := &it.items[i]
		if child.isBlock {
			b.Blocks = append(b.Blocks, newBlock(m, f, b, child))
			continue
		}
		attrs[i] = Attr{Name: child.name, Block: b, home: b, start: child.start, inner: child.inner, end: child.end}
		b.Attrs = append(b.Attrs, &attrs[i])
	}
	return b
}

// Span covers the block from its type to its closing brace.
func (b *Block) Span() Span { return Span{b.File, b.start, b.end, b} }

// Header covers the block from its type to its opening brace.
func (b *Block) Header() Span { return Span{b.File, b.start, b.inner, b} }

// Top is the top-level block that holds b, or b itself.
func (b *Block) Top() *Block {
	for b.Parent != nil {
		b = b.Parent
	}
	return b
}

// Name is the block's last label.
func (b *Block) Name() string {
	if len(b.Labels) == 0 {
		return ""
	}
	return b.Labels[len(b.Labels)-1]
}

// Address is how a top-level block is referred to: aws_vpc.x, data.aws_vpc.x, module.x, var.x, output.x.
func (b *Block) Address() string {
	labels := strings.Join(b.Labels, ".")
	switch {
	case b.Type == "resource":
		return labels
	case b.Type == "variable":
		return "var." + labels
	case labels == "":
		return b.Type
	}
	return b.Type + "." + labels
}

// IsResource reports whether b declares a managed resource or a data source.
func (b *Block) IsResource() bool {
	return b.Parent == nil && len(b.Labels) == 2 && (b.Type == "resource" || b.Type == "data")
}

// IsCall reports whether b is a module call.
func (b *Block) IsCall() bool { return b.Parent == nil && b.Type == "module" && len(b.Labels) == 1 }

// HasState reports whether b's instances are objects, which new keys must move. A data source is
// read again, and an action is only invoked.
func (b *Block) HasState() bool { return b.IsCall() || b.IsResource() && b.Type == "resource" }

// IsAction reports whether b declares an action.
func (b *Block) IsAction() bool { return b.Parent == nil && b.Type == "action" && len(b.Labels) == 2 }

// IsRepeated reports whether b has for_each or count. A nil block has neither.
func (b *Block) IsRepeated() bool { return b.Attr("for_each") != nil || b.Attr("count") != nil }

// Attr returns the named argument, or nil. A nil block has none.
func (b *Block) Attr(name string) *Attr {
	if b == nil {
		return nil
	}
	for _, a := range b.Attrs {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// Nested returns the first nested block of a type, or nil.
func (b *Block) Nested(blockType string) *Block {
	for _, nested := range b.Blocks {
		if nested.Type == blockType {
			return nested
		}
	}
	return nil
}

// AllAttrs yields the arguments of b and of the blocks in it.
func (b *Block) AllAttrs() iter.Seq[*Attr] {
	return func(yield func(*Attr) bool) { b.eachAttr(yield) }
}

func (b *Block) eachAttr(yield func(*Attr) bool) bool {
	for _, a := range b.Attrs {
		if !yield(a) {
			return false
		}
	}
	for _, nested := range b.Blocks {
		if !nested.eachAttr(yield) {
			return false
		}
	}
	return true
}

// Iterator is the name by which a dynamic block's content refers to the current element.
func (b *Block) Iterator() string {
	if a := b.Attr("iterator"); a != nil {
		return hcl.ExprAsKeyword(a.Root().Expr)
	}
	return b.Name()
}

// override merges a block of an override file into b, by Terraform's rules.
func (b *Block) override(with *Block) {
	b.Overridden = true
	for _, a := range with.Attrs {
		a.Block = b
		b.Attrs = append(slices.DeleteFunc(b.Attrs, func(old *Attr) bool { return old.Name == a.Name }), a)
	}
	var added []*Block
	for _, nested := range with.Blocks {
		if base := b.Nested("lifecycle"); nested.Type == "lifecycle" && base != nil {
			base.override(nested)
			continue
		}
		b.Blocks = slices.DeleteFunc(b.Blocks, func(old *Block) bool { return old.generates() == nested.generates() })
		added = append(added, nested)
		nested.Parent = b
	}
	b.Blocks = append(b.Blocks, added...)
}

func (b *Block) generates() string {
	if b.Type == "dynamic" {
		return b.Name()
	}
	return b.Type
}

// Root parses the attribute's expression. One that does not parse is reported as a problem of the
// tree, and reads as an *hclsyntax.ExprSyntaxError.
func (a *Attr) Root() *Node {
	a.parse.Do(func() {
		if expr := plainReference(a.source(), a.inner); expr != nil && !a.Block.Module.tree.NoPrefilters {
			a.root = newNode(a, nil, expr)
			return
		}
		f := a.home.File
		end := a.end
		if end < len(f.Src) && f.Src[end] == '\n' {
			end++ // a heredoc needs it
		}
		expr, diags := hclsyntax.ParseExpression(f.Src[a.inner:end], f.Path, hcl.Pos{Line: 1, Column: 1, Byte: a.inner})
		if problem := f.diagnosed(diags); problem != nil {
			a.Block.Module.report(f.validate(), problem)
			expr = &hclsyntax.ExprSyntaxError{
				ParseDiags: diags, SrcRange: hcl.Range{Start: hcl.Pos{Byte: a.inner}, End: hcl.Pos{Byte: a.end}},
			}
		}
		a.root = newNode(a, nil, expr)
	})
	return a.root
}

// Span covers the attribute from its name to the end of its expression.
func (a *Attr) Span() Span { return Span{a.home.File, a.start, a.Root().Span().End, a.home} }

// NameSpan covers the attribute's name.
func (a *Attr) NameSpan() Span { return Span{a.home.File, a.start, a.start + len(a.Name), a.home} }

// source is the unparsed expression.
func (a *Attr) source() []byte { return a.home.File.Src[a.inner:a.end] }

// IsLocal reports whether a defines a local value.
func (a *Attr) IsLocal() bool { return a.Block.Type == "locals" && a.Block.Parent == nil }

// Address is local.NAME for a local value, and otherwise that of the top-level block.
func (a *Attr) Address() string {
	if a.IsLocal() {
		return "local." + a.Name
	}
	return a.Block.Top().Address()
}

// Repeats reports whether a is the for_each or count of a resource, data source or module call, or
// the count of an action, which follows the resource that triggers it.
func (a *Attr) Repeats() bool {
	if a.Block.IsAction() {
		return a.Name == "count"
	}
	return (a.Name == "for_each" || a.Name == "count") && (a.Block.IsResource() || a.Block.IsCall())
}

// TakesAddresses reports whether a holds addresses, in which an expression cannot stand.
func (a *Attr) TakesAddresses() bool {
	switch a.Block.Type {
	case "moved", "removed":
		return a.Block.Parent == nil
	case "import":
		return a.Block.Parent == nil && a.Name == "to"
	case "action_trigger":
		return a.Name == "actions" || a.Name == "events"
	case "lifecycle":
		return a.Name == "replace_triggered_by" || a.Name == "ignore_changes"
	}
	return a.Name == "depends_on" && !a.IsLocal()
}

// Lead is the empty span in front of a top-level block and of the line comments directly above
// it, where a new block can go.
func (b *Block) Lead() Span {
	at := b.start
	for at > 0 && b.File.Src[at-1] == '\n' {
		above := Span{File: b.File, Start: at - 1}.LineStart()
		line := b.File.Src[above:at]
		if !bytes.HasPrefix(line, []byte("#")) && !bytes.HasPrefix(line, []byte("//")) || bytes.Contains(line, []byte("*/")) {
			break
		}
		at = above
	}
	return Span{b.File, at, at, b}
}

// ValueType reads the type of a variable or an output, which is any if none is given. It is any and
// false if that is invalid, or has a loop in a default: the library would evaluate one without limit.
func (b *Block) ValueType() (cty.Type, *typeexpr.Defaults, bool) {
	a := b.Attr("type")
	if a == nil {
		return cty.DynamicPseudoType, nil, true
	}
	switch hcl.ExprAsKeyword(a.Root().Expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil, true
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil, true
	}
	// The engines keep the optional() defaults of the first declaration, whose type is gone.
	if a.home != b && strings.Contains(b.Span().Text()+a.Span().Text(), "optional") {
		return cty.DynamicPseudoType, nil, false
	}
	for n := range a.Root().All() {
		if _, isLoop := n.Loop(); isLoop {
			return cty.DynamicPseudoType, nil, false
		}
	}
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(a.Root().Expr)
	if diags.HasErrors() {
		return cty.DynamicPseudoType, nil, false
	}
	return ty, defaults, true
}

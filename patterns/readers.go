package patterns

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// Readers is what would notice that a loop's result follows state rather than the configuration.
type Readers struct {
	LooksBack  bool         // something may look up by the result's keys or values, or fail on an extra element
	ByPosition *config.Node // reads the result by position
	Feeds      []string     // the blocks whose for_each or count it reaches
}

// carried is the loop's result, or a collection with an element for each of its elements.
type carried struct {
	node    *config.Node
	ordered bool
	within  string // the fields that it is wrapped in, outermost first, each ending in a dot
}

const (
	anyField    = "*"
	maxWrapping = 200
)

type readerWalk struct {
	Readers
	view *config.View
	seen map[carried]bool
}

// followReaders goes through locals, module inputs and module outputs.
func followReaders(view *config.View, loop config.Loop) Readers {
	w := readerWalk{view: view, seen: map[carried]bool{}}
	w.follow(carried{node: loop.Node, ordered: loop.Key == nil})
	slices.Sort(w.Feeds)
	w.Feeds = slices.Compact(w.Feeds)
	return w.Readers
}

func (c carried) at(n *config.Node) carried {
	c.node = n
	return c
}

func (c carried) wrapped(field string) carried {
	c.within = strings.ReplaceAll(field, ".", "_") + "." + c.within
	return c
}

// unwrapped is false if the field holds something else.
func (c carried) unwrapped(field string) (carried, bool) {
	outer, rest, _ := strings.Cut(c.within, ".")
	c.within = rest
	return c, outer == anyField || field == anyField || outer == strings.ReplaceAll(field, ".", "_")
}

func (w *readerWalk) follow(c carried) {
	if w.seen[c] || len(c.within) > maxWrapping {
		return
	}
	if len(w.seen) > 50000 {
		w.LooksBack = true // too many to rule it out
		return
	}
	w.seen[c] = true
	n, p := c.node, c.node.Parent
	if p == nil {
		w.attribute(c)
		return
	}
	switch e := p.Expr.(type) {
	case *hclsyntax.ForExpr:
		w.loop(c)
	case *hclsyntax.FunctionCallExpr:
		w.call(c)
	case *hclsyntax.RelativeTraversalExpr:
		w.traverse(c.at(p), e.Traversal)
	case *hclsyntax.IndexExpr:
		if n == p.Kids[0] {
			w.pick(c.at(p), anyField, w.follow)
		}
	case *hclsyntax.ObjectConsExpr:
		if i := slices.Index(p.Kids, n); i%2 == 1 {
			field, literal := p.Kids[i-1].StringLiteral()
			if !literal {
				field = anyField
			}
			w.follow(c.at(p).wrapped(field))
		}
	case *hclsyntax.TupleConsExpr:
		w.follow(c.at(p).wrapped(anyField))
	case *hclsyntax.ConditionalExpr:
		if n != p.Kids[0] {
			w.follow(c.at(p))
		}
	case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr, *hclsyntax.SplatExpr:
		w.follow(c.at(p))
	}
}

// pick takes one field or element, and goes on only if the result is still in there.
func (w *readerWalk) pick(c carried, field string, next func(carried)) {
	if c.within == "" {
		w.position(c)
	} else if inner, ok := c.unwrapped(field); ok {
		next(inner)
	}
}

func (w *readerWalk) position(c carried) {
	if c.ordered && c.within == "" && w.ByPosition == nil {
		w.ByPosition = c.node
	}
}

func (w *readerWalk) traverse(c carried, steps hcl.Traversal) {
	if len(steps) == 0 {
		w.follow(c)
		return
	}
	field := anyField
	if attr, ok := steps[0].(hcl.TraverseAttr); ok {
		field = attr.Name
	} else if index, ok := steps[0].(hcl.TraverseIndex); ok && index.Key.Type() == cty.String {
		field = index.Key.AsString()
	}
	w.pick(c, field, func(inner carried) { w.traverse(inner, steps[1:]) })
}

func (w *readerWalk) references(c carried, refs []*config.Node) {
	for _, ref := range refs {
		w.traverse(c.at(ref), ref.Ref().Rest)
	}
}

func (w *readerWalk) loop(c carried) {
	loop, _ := c.node.Parent.Loop()
	switch {
	case c.node == loop.Value:
		w.follow(c.at(loop.Node).wrapped(anyField))
	case c.node != loop.Coll:
	case c.within != "":
		inner, _ := c.unwrapped(anyField)
		w.references(inner, loop.Uses(config.LoopValue))
	default:
		if len(loop.Uses(config.LoopKey)) > 0 {
			w.position(c)
		}
		w.LooksBack = w.LooksBack || !InManagedBody(loop.Node) && len(lookupsBy(loop)) > 0
		w.follow(carried{node: loop.Node, ordered: loop.Key == nil})
	}
}

func (w *readerWalk) call(c carried) {
	call := c.node.Parent
	if call.Expands() && c.within != "" {
		c, _ = c.unwrapped(anyField)
	}
	switch call.Function() {
	case "zipmap", "element", "slice", "chunklist", "matchkeys", "index":
		w.position(c.at(call))
	case "formatlist":
		if len(call.Kids) > 2 {
			w.position(c.at(call))
		}
	case "lookup":
		if c.node == call.Kids[0] {
			w.pick(c.at(call), anyField, w.follow)
			return
		}
	case "flatten":
		for strings.HasPrefix(c.within, anyField) {
			c, _ = c.unwrapped(anyField)
		}
	case "keys", "values", "sort", "tolist", "range":
		c.ordered = c.ordered || c.within == ""
	case "toset", "length":
		c.ordered = c.ordered && c.within != ""
	case "one":
		w.LooksBack = w.LooksBack || c.within == "" && !InManagedBody(call)
	case "templatefile", "templatestring":
		// The template's own look-ups are out of sight.
		w.LooksBack = w.LooksBack || !InManagedBody(call)
		return
	case "join", "jsonencode", "yamlencode", "format", "contains", "can":
		return
	}
	w.follow(c.at(call))
}

func (w *readerWalk) attribute(c carried) {
	a, m := c.node.Attr, c.node.Module()
	switch b := a.Block; {
	case a.IsLocal():
		w.references(c, m.References(a.Address()))
	case a.Name == "for_each" || a.Repeats():
		w.repetition(c)
	case b.Type == "output" && a.Name == "value":
		calls, problem := w.view.Callers(m)
		w.LooksBack = w.LooksBack || problem != nil
		for _, call := range calls {
			result := c.wrapped(b.Name())
			if call.Attr("for_each") != nil || call.Attr("count") != nil {
				result = result.wrapped(anyField)
			}
			w.references(result, call.Module.References(call.Address()))
		}
	case b.IsCall():
		if callee := w.view.Callee(b); callee != nil {
			w.references(c, callee.References("var."+a.Name))
		} else {
			w.LooksBack = true // a remote module may be given the configuration too
		}
	}
}

func (w *readerWalk) repetition(c carried) {
	b := c.node.Attr.Block
	if c.within != "" {
		inner, _ := c.unwrapped(anyField)
		w.references(inner, b.Uses(config.EachValue))
		return
	}
	if b.Parent == nil {
		w.Feeds = append(w.Feeds, b.Address())
	}
	w.instances(b, nil)
}

// instances follows keys from state into a block that repeats by them. The sound look-ups cannot fail.
func (w *readerWalk) instances(b *config.Block, sound []*config.Node) {
	for _, use := range slices.Concat(b.Uses(config.EachKey), b.Uses(config.EachValue), b.Uses(config.CountIndex)) {
		if lookup := lookupOf(use); lookup != nil && !InManagedBody(use) && !slices.Contains(sound, lookup) {
			w.LooksBack = true
		}
	}
	if b.IsCall() || b.Type == "data" {
		// The block has an instance for each element, so its own readers see the same keys.
		w.references(carried{ordered: b.Attr("count") != nil}, b.Module.References(b.Address()))
	}
}

// lookupsBy lists what a loop looks up by its own variables or by those of loops in it.
func lookupsBy(loop config.Loop) []*config.Node {
	var found []*config.Node
	for n := range loop.All() {
		if binder := n.Ref().Loop; binder != nil && binder.Within(loop.Node) {
			if lookup := lookupOf(n); lookup != nil && lookup.Within(loop.Node) {
				found = append(found, lookup)
			}
		}
	}
	return found
}

// lookupOf finds the expression that takes n as a key and fails if the key is absent.
func lookupOf(n *config.Node) *config.Node {
	for ; n.Parent != nil && !n.Tolerated(); n = n.Parent {
		p := n.Parent
		_, isIndex := p.Expr.(*hclsyntax.IndexExpr)
		f := p.Function()
		if n != p.Kids[0] && (isIndex || f == "index" || f == "lookup" && len(p.Kids) == 2) ||
			n == p.Kids[0] && (f == "templatefile" || strings.HasPrefix(f, "file") && f != "fileexists") {
			return p
		}
	}
	return nil
}

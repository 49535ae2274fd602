package refs

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// KeySource is an expression that makes keys, rather than passing on those of another.
type KeySource struct {
	Maker *config.Node   // a map loop, an object that is written out, or a call of toset or zipmap
	Keys  []*config.Node // the expressions for single keys, as far as they can be traced
}

// Keys traces the keys of a map or a set back through references, merges, conditionals and
// filters. The calls lead to n's module, outermost first, and give its variables their values.
func (t Tracer) Keys(n *config.Node, calls ...*config.Block) []KeySource {
	return t.backward().keys(expr{n.Inner(), calls})
}

func (b *backward) keys(exprs ...expr) (found []KeySource) {
	for _, e := range exprs {
		if b.seen.first(e.Node, e.lastCall(), nil) {
			found = append(found, b.keysOf(e)...)
		}
	}
	return found
}

func (b *backward) keysOf(e expr) []KeySource {
	if choice, ok := e.Conditional(); ok {
		return b.keys(e.at(choice.True), e.at(choice.False))
	}
	if loop, ok := e.Loop(); ok && loop.Key != nil {
		if loop.KeepsKeys() && (b.IsList == nil || !b.IsList(loop.Coll)) {
			return b.keys(e.at(loop.Coll))
		}
		return []KeySource{{e.Node, []*config.Node{loop.Key}}}
	}
	switch list := SetList(e.Node); {
	case e.IsObject():
		source := KeySource{Maker: e.Node}
		for _, field := range e.Fields() {
			source.Keys = append(source.Keys, field.Key)
		}
		return []KeySource{source}
	case KeepsKeys.Has(e.Function()):
		return b.keys(b.arguments(e)...)
	case list != nil && list.Unwrap("keys") != nil:
		return b.keys(e.at(list.Unwrap("keys")))
	case list != nil || e.Function() == "zipmap" && len(e.Kids) == 2:
		return []KeySource{{e.Node, nodes(b.parts(e.at(e.Kids[0]), Path{AnyField}))}}
	}
	return b.keys(b.definitions(e, nil)...)
}

// SetList is LIST in toset(LIST) or toset(sort(LIST)). It is nil if n is no call of toset.
func SetList(n *config.Node) *config.Node {
	list := n.Unwrap("toset")
	for list != nil && list.Unwrap(KeepsSet...) != nil {
		list = list.Unwrap(KeepsSet...)
	}
	return list
}

// FindInText finds an expression that passes a test, and whose text ends up in n's value.
// The condition in a ? b : c and the key in m[k] only choose text, so they do not count.
// If a loop filters elements that are written in several places, each place must pass.
func FindInText(n *config.Node, test func(*config.Node) bool) *config.Node {
	return Tracer{}.backward().findInText(expr{Node: n}, test)
}

func (b *backward) findInText(e expr, test func(*config.Node) bool) (found *config.Node) {
	if !b.seen.first(e.Node, nil, nil) {
		return nil
	}
	if test(e.Node) {
		return e.Node
	}
	b.filtered = false
	sources := b.textSources(e)
	needsAll := b.filtered
	for _, source := range sources {
		if found = b.findInText(expr{Node: source}, test); (found == nil) == needsAll {
			break
		}
	}
	return found
}

func (b *backward) textSources(e expr) []*config.Node {
	switch node := e.Expr.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr:
		return nodes(b.definitions(e, nil))
	case *hclsyntax.ConditionalExpr:
		if alwaysCan(e.Kid(node.Condition)) {
			return []*config.Node{e.Kid(node.TrueResult)}
		}
		return []*config.Node{e.Kid(node.TrueResult), e.Kid(node.FalseResult)}
	case *hclsyntax.IndexExpr, *hclsyntax.ForExpr:
		return nil
	case *hclsyntax.FunctionCallExpr:
		if e.Function() == "lookup" && len(e.Kids) == 3 {
			return usedArguments(e.Node)[2:] // the default
		}
		if !KeepsText.Has(e.Function()) {
			return nil
		}
		return usedArguments(e.Node)
	}
	return e.Kids
}

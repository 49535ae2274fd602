package patterns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// Part is a piece of a key: literal text, or an expression.
type Part struct {
	Literal string
	Node    *config.Node // what the part's value is, perhaps in another loop
	Expr    string       // the same value in the origin's loop; "" if it has no name there
	Fragile bool
}

const maxKeyDepth = 8

// splitKey sees through templates, format, join, and a field that an earlier loop filled in.
func splitKey(n *config.Node, name func(*config.Node) string, depth int) []Part {
	n = n.Inner()
	if text, ok := n.StringLiteral(); ok {
		return []Part{{Literal: text}}
	}
	whole := []Part{{Node: n, Expr: name(n)}}
	if depth > maxKeyDepth {
		return whole
	}
	split := func(n *config.Node) []Part { return splitKey(n, name, depth+1) }
	var parts []Part
	switch field := builtField(n); {
	case n.IsTemplate() && !slices.ContainsFunc(n.Kids, isDirective):
		for _, kid := range n.Kids {
			parts = append(parts, split(kid)...)
		}
	case n.Unwrap(refs.ChangesCase...) != nil:
		parts = split(n.Kids[0])
		change := strings.ToLower
		if n.Function() == "upper" {
			change = strings.ToUpper
		}
		for i, p := range parts {
			parts[i].Literal = change(p.Literal)
			if p.Expr != "" {
				parts[i].Expr = n.Function() + "(" + p.Expr + ")"
			}
		}
	case n.Unwrap("tostring") != nil:
		parts = split(n.Kids[0])
	case n.Function() == "format" && !n.Expands():
		parts = splitFormat(n, split)
	case n.Function() == "join" && len(n.Kids) == 2:
		parts = splitJoin(n, split)
	case field != nil && whole[0].Expr != "":
		if parts = splitKey(field, siblingField(n.Ref().Name, field.Outer().Parent), depth+1); len(parts) == 1 {
			parts[0].Expr = whole[0].Expr
		}
	}
	if len(parts) == 0 {
		return whole
	}
	return parts
}

// builtField finds the expression behind x.field, where x ranges over objects that a loop builds.
func builtField(n *config.Node) *config.Node {
	if ref := n.Ref(); ref.Kind != config.LoopValue || len(ref.Rest) != 1 {
		return nil
	}
	if field := refs.Definition(n); field != nil && !field.IsClosed() && field.Outer().Parent.IsObject() {
		return field
	}
	return nil
}

func isDirective(n *config.Node) bool { return strings.HasPrefix(n.Text(), "%{") }

var verb = regexp.MustCompile(`%[-+ #0]*\d*(\.\d+)?(\[\d+\])?.`)

func splitFormat(call *config.Node, split func(*config.Node) []Part) []Part {
	if len(call.Kids) == 0 {
		return nil
	}
	layout, ok := call.Kids[0].StringLiteral()
	verbs := verb.FindAllStringSubmatchIndex(layout, -1)
	if !ok || len(verbs) != len(call.Kids)-1 {
		return nil
	}
	var parts []Part
	done := 0
	for i, at := range verbs {
		text, inner := layout[at[0]:at[1]], split(call.Kids[i+1])
		if at[4] >= 0 || text == "%%" {
			return nil
		}
		if text != "%s" && text != "%d" && text != "%v" {
			if len(inner) != 1 || inner[0].Expr == "" {
				return nil
			}
			inner[0].Expr = "format(" + config.Quote(text) + ", " + inner[0].Expr + ")"
		}
		parts, done = append(append(parts, Part{Literal: layout[done:at[0]]}), inner...), at[1]
	}
	return append(parts, Part{Literal: layout[done:]})
}

func splitJoin(call *config.Node, split func(*config.Node) []Part) []Part {
	separator, ok := call.Kids[0].StringLiteral()
	list := call.Kids[len(call.Kids)-1].Inner()
	if !ok || !list.IsTuple() {
		return nil
	}
	var parts []Part
	for i, element := range list.Kids {
		if i > 0 {
			parts = append(parts, Part{Literal: separator})
		}
		parts = append(parts, split(element)...)
	}
	return parts
}

// siblingField names an expression by the field of the object that holds it.
func siblingField(variable string, object *config.Node) func(*config.Node) string {
	return func(n *config.Node) string {
		for _, field := range object.Fields() {
			name, _ := field.Key.StringLiteral()
			held, text := field.Value.Inner(), n.Text()
			if !hclsyntax.ValidIdentifier(name) {
				continue
			}
			if held.Text() == text {
				return variable + "." + name
			}
			if ref := n.Ref(); ref.Loop != nil && held.Text() == ref.Address {
				return variable + "." + name + text[len(ref.Address):]
			}
		}
		return ""
	}
}

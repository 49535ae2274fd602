package patterns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// Part is a piece of a key: literal text, or an expression.
type Part struct {
	Literal string
	Node    *config.Node // what the part's value is, perhaps in another loop
	Expr    string       // the same value in the origin's loop; "" if it has no name there
	Fragile bool
}

// FragileKey is an origin with a part that should not be in a key.
type FragileKey struct {
	Site
	*KeyOrigin
	Parts []Part
	// Tainted lists the element, or the fields of it, that are as fragile as the key.
	Tainted []string
	// Identities lists other ways to name the element than the loop's value and its attributes.
	Identities []string
}

// match splits the origin's key, and returns the first expression in it for which the test holds.
func (o *KeyOrigin) match(test func(*config.Node) bool) (FragileKey, *config.Node) {
	parts, found := o.parts(test)
	m := FragileKey{KeyOrigin: o, Parts: parts}
	if found == nil || o.Obstacle != "" {
		return m, found
	}
	for i := range o.Origins {
		o.Origins[i].OldIsString = o.Origins[i].OldIsString || o.solver.Kind(o.Key) == keys.String
	}
	element := o.Origins[0].ValVar
	if ref := found.Ref(); ref.Kind == config.LoopValue && ref.Loop == o.Loop.Node {
		m.Tainted = append(m.Tainted, found.Text())
	}
	object := builtElement(o.Coll, false, 0)
	for i := 0; object != nil && i < len(object.Kids); i += 2 {
		name, _ := object.Kids[i].StringLiteral()
		value := object.Kids[i+1].Inner()
		if search(value, test, map[*config.Node]bool{}) != nil {
			m.Tainted = append(m.Tainted, element+"."+name)
		} else if ref := value.Ref(); ref.Kind == config.LoopValue && len(ref.Rest) == 0 && ref.Loop == object.Outer().Parent {
			m.Identities = append(m.Identities, withNames(element+"."+name)...)
		}
	}
	return m, found
}

// withNames is an element that may be a name itself, or have one.
func withNames(element string) []string {
	return []string{element + ".name", element + ".key", element + ".id", element}
}

// parts splits the origin's key, and marks the parts for which the test holds anywhere in them.
func (o *KeyOrigin) parts(test func(*config.Node) bool) (parts []Part, first *config.Node) {
	if o.Key == nil {
		return nil, nil
	}
	parts = splitKey(o.Key, (*config.Node).Text, 0)
	for i, part := range parts {
		if part.Node == nil {
			continue
		}
		if found := search(part.Node, test, map[*config.Node]bool{}); found != nil {
			if parts[i].Fragile = true; first == nil {
				first = found
			}
		}
	}
	return parts, first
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
	_, isTemplate := n.Expr.(*hclsyntax.TemplateExpr)
	switch field := fieldOf(n); {
	case isTemplate && !slices.ContainsFunc(n.Kids, isDirective):
		for _, kid := range n.Kids {
			parts = append(parts, split(kid)...)
		}
	case n.Unwrap("lower", "upper") != nil:
		parts = split(n.Kids[0])
		for i, p := range parts {
			parts[i].Literal = map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper}[n.Function()](p.Literal)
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
		if parts = splitKey(field, siblingField(n.Ref().Name, field.Parent), depth+1); len(parts) == 1 {
			parts[0].Expr = whole[0].Expr
		}
	}
	if len(parts) == 0 {
		return whole
	}
	return parts
}

func isDirective(n *config.Node) bool { return len(n.Text()) > 1 && n.Text()[:2] == "%{" }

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
	list := call.Kids[1].Inner()
	if _, isTuple := list.Expr.(*hclsyntax.TupleConsExpr); !ok || !isTuple {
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
		for i := 0; i < len(object.Kids); i += 2 {
			name, _ := object.Kids[i].StringLiteral()
			held, text := object.Kids[i+1].Inner(), n.Text()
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

// fieldOf finds the expression behind x.field, where x ranges over objects that a loop builds.
func fieldOf(n *config.Node) *config.Node {
	ref := n.Ref()
	if ref.Kind != config.LoopValue || len(ref.Rest) != 1 {
		return nil
	}
	attr, ok := ref.Rest[0].(hcl.TraverseAttr)
	object := builtElement(ref.Loop.Kids[0], false, 0)
	for i := 0; ok && object != nil && i < len(object.Kids); i += 2 {
		if name, _ := object.Kids[i].StringLiteral(); name == attr.Name {
			return object.Kids[i+1]
		}
	}
	return nil
}

func builtElement(n *config.Node, flattened bool, depth int) *config.Node {
	n = n.Inner()
	if depth > 4*maxKeyDepth {
		return nil
	}
	if definition := n.Definition(); definition != nil {
		return builtElement(definition, flattened, depth+1)
	}
	if arg := n.Unwrap("flatten", "distinct", "toset", "tolist", "values"); arg != nil {
		return builtElement(arg, flattened || n.Function() == "flatten", depth+1)
	}
	if n.IsConditional() && refs.IsEmpty(n.Kids[2]) {
		return builtElement(n.Kids[1], flattened, depth+1)
	}
	loop, ok := n.Loop()
	if !ok {
		return nil
	}
	value := loop.Value.Inner()
	if value.Function() == "merge" && len(value.Kids) > 0 {
		value = value.Kids[len(value.Kids)-1].Inner()
	}
	if _, isObject := value.Expr.(*hclsyntax.ObjectConsExpr); isObject {
		return value
	}
	if flattened {
		return builtElement(value, true, depth+1)
	}
	return nil
}

// search finds an expression whose text ends up in n. An index or a condition only chooses text.
func search(n *config.Node, test func(*config.Node) bool, seen map[*config.Node]bool) *config.Node {
	if seen[n] {
		return nil
	}
	if seen[n] = true; test(n) {
		return n
	}
	kids := n.Kids
	switch _, isIndex := n.Expr.(*hclsyntax.IndexExpr); {
	case n.Definition() != nil:
		kids = []*config.Node{n.Definition()}
	case fieldOf(n) != nil:
		kids = []*config.Node{fieldOf(n)}
	case n.IsConditional():
		kids = kids[1:]
	case n.Function() == "lookup" && len(kids) == 3:
		kids = kids[2:]
	case isIndex || !slices.Contains(textFunctions, n.Function()):
		kids = nil
	}
	if _, isLoop := n.Loop(); isLoop {
		kids = nil
	}
	for _, kid := range kids {
		if found := search(kid, test, seen); found != nil {
			return found
		}
	}
	return nil
}

// textFunctions pass the text of their arguments on; "" is anything that is not a call.
var textFunctions = []string{
	"", "coalesce", "format", "join", "lower", "replace", "substr", "title", "tostring", "trim", "trimprefix", "trimspace",
	"trimsuffix", "try", "upper", "nonsensitive", "base64encode", "urlencode", "compact", "concat",
}

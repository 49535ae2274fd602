// Package hclgen writes small pieces of HCL as a person would: names, guards and parentheses.
package hclgen

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/mitchellh/go-wordwrap"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

var reserved = []string{
	"var", "local", "data", "module", "each", "count", "self", "path", "terraform", "tofu", "resource", "ephemeral",
	"for", "in", "if", "else", "endif", "endfor", "true", "false", "null",
}

// IsReserved reports whether the language gives a name its meaning, as it does var and each.
func IsReserved(name string) bool { return slices.Contains(reserved, name) }

// Fresh returns the first usable name that is not taken, and takes it. Failing that, it numbers the last.
func Fresh(taken map[string]bool, names ...string) string {
	last := names[len(names)-1]
	for i := 0; ; i++ {
		name := last + strconv.Itoa(i-len(names)+2)
		if i < len(names) {
			name = names[i]
		}
		if hclsyntax.ValidIdentifier(name) && !taken[name] && !IsReserved(name) {
			taken[name] = true
			return name
		}
	}
}

// Singular is the last word of a name, less its plural ending.
func Singular(name string) string {
	word := name[strings.LastIndexAny(name, "_-.")+1:]
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return stem + "y"
	}
	for _, ending := range []string{"sses", "xes", "ches", "shes"} {
		if strings.HasSuffix(word, ending) {
			return strings.TrimSuffix(word, "es")
		}
	}
	for _, ending := range []string{"ss", "us", "is", "as", "dns"} {
		if strings.HasSuffix(word, ending) {
			return word
		}
	}
	return strings.TrimSuffix(word, "s")
}

var listSuffix = regexp.MustCompile(`_(list|v\d+)$`)

// ElementName names one element of a list: zone for var.zones, var.zone_list or var.zones_v2.
func ElementName(list *config.Node) string {
	if name := Singular(listSuffix.ReplaceAllString(list.Text(), "")); len(list.Steps()) > 1 && hclsyntax.ValidIdentifier(name) {
		return Fresh(map[string]bool{}, name, "item")
	}
	return "item"
}

// Instance names one instance of a block: queue for aws_sqs_queue.this.
func Instance(b *config.Block, taken map[string]bool) string {
	var names []string
	if kind := b.Labels[0]; b.IsResource() && strings.Contains(kind, "_") {
		words := strings.Split(kind, "_")
		noun := words[len(words)-1]
		// These say nothing alone.
		if slices.Contains([]string{"set", "group", "key", "value", "provider", "version", "name", "id", "v1", "v2", "string"}, noun) && len(words) > 2 {
			noun = words[len(words)-2] + "_" + noun
		}
		names = append(names, noun)
	}
	return Fresh(taken, append(names, Noun(b), "instance", "item")...)
}

// Noun is the singular of a block's name, or "" for a name such as this, which says nothing.
func Noun(b *config.Block) string {
	name := Singular(b.Name())
	if slices.Contains([]string{"this", "default", "main", "all"}, name) {
		return ""
	}
	return name
}

// Guard tests that a key is in a collection. contains converts no types, so a number would never match.
func Guard(collection, key string, isString bool) string {
	if !isString {
		key = "tostring(" + key + ")"
	}
	return fmt.Sprintf("contains(keys(%s), %s)", collection, key)
}

// Operand is the text of n, in parentheses unless it can stand beside any operator.
func Operand(n *config.Node) string {
	switch n.Expr.(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr, *hclsyntax.SplatExpr:
		return "(" + n.Text() + ")"
	}
	return n.Text()
}

// BindsLooserThanAnd reports whether n needs parentheses beside &&.
func BindsLooserThanAnd(n *config.Node) bool {
	if e, ok := n.Expr.(*hclsyntax.BinaryOpExpr); ok {
		return e.Op == hclsyntax.OpLogicalOr
	}
	return n.IsConditional()
}

// Comment is a comment for a top-level block or a local value, with its line end.
func Comment(format string, args ...any) string {
	const width = 116 // leaves room for an indent and the "# " within 120 columns
	return "# " + strings.ReplaceAll(wordwrap.WrapString(fmt.Sprintf(format, args...), width), "\n", "\n# ") + "\n"
}

// Moved writes moved blocks, with a blank line between them.
func Moved(moves []addrs.Move) string {
	blocks := make([]string, len(moves))
	for i, move := range moves {
		blocks[i] = fmt.Sprintf("moved {\n  from = %s\n  to   = %s\n}\n", move.From, move.To)
	}
	return strings.Join(blocks, "\n")
}

// Block formats generated blocks.
func Block(text string) string { return string(hclwrite.Format([]byte(text))) }

// Indent is the white space at the start of the line that holds the start of a span.
func Indent(s config.Span) string {
	line := s.File.Src[s.LineStart():s.Start]
	return string(line[:len(line)-len(strings.TrimLeft(string(line), " \t"))])
}

// LocalName finds a name that no local value of the module has.
func LocalName(m *config.Module, name string) string {
	return unused(name, func(name string) bool { return m.Local(name) != nil })
}

// ResourceName finds a name that no resource of the type has.
func ResourceName(m *config.Module, kind, name string) string {
	return unused(name, func(name string) bool { return m.Block(kind+"."+name) != nil })
}

func unused(name string, taken func(string) bool) string {
	candidate := name
	for i := 2; taken(candidate); i++ {
		candidate = name + "_" + strconv.Itoa(i)
	}
	return candidate
}

// Label names a block in the names of what is generated for it. Two blocks of a module get two
// labels, so that fixes made in one pass do not collide.
func Label(b *config.Block) string {
	if b.Parent != nil {
		return Label(b.Top()) + "_" + b.Name()
	}
	if b.Module.Namesakes(b.Name()) == 1 && b.Name() != "this" && b.Name() != "default" && b.Name() != "main" {
		return b.Name()
	}
	return strings.ReplaceAll(b.Address(), ".", "_")
}

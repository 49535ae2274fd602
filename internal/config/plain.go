package config

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// isPlain recognises the commonest valid expressions without the parser, which is twenty times slower:
// literals, references, calls, operators, lists and objects, in ASCII. Anything else may be valid too.
func isPlain(expr []byte) bool {
	p := plainText{rest: expr}
	return p.expression() && len(bytes.TrimLeft(bytes.TrimSuffix(p.rest, []byte("\r")), " \t")) == 0
}

// plainText is what is left of an expression. The limits on a file keep its nesting shallow.
type plainText struct{ rest []byte }

func (p *plainText) take(text string) bool {
	rest, found := bytes.CutPrefix(p.rest, []byte(text))
	p.rest = rest
	return found
}

// takeSpaced takes text that follows on the same line.
func (p *plainText) takeSpaced(text string) bool {
	p.rest = bytes.TrimLeft(p.rest, " \t")
	return p.take(text)
}

// skipLines skips white space and comments, and reports whether a line ended.
func (p *plainText) skipLines() (ended bool) {
	for {
		p.rest = bytes.TrimLeft(p.rest, " \t")
		if end := bytes.IndexByte(p.rest, '\n'); end > 0 && p.rest[0] == '#' {
			p.rest = p.rest[end:]
		}
		if !p.take("\n") && !p.take("\r\n") {
			return ended
		}
		ended = true
	}
}

var plainOperators = []string{"==", "!=", "&&", "||"}

func (p *plainText) expression() bool {
	if !p.operand() {
		return false
	}
	for _, operator := range plainOperators {
		if p.takeSpaced(operator) {
			return p.expression()
		}
	}
	return !p.takeSpaced("?") || p.expression() && p.takeSpaced(":") && p.expression()
}

func (p *plainText) operand() bool {
	switch {
	case p.takeSpaced(`"`):
		return p.template()
	case p.take("["):
		return p.list("]")
	case p.take("{"):
		return p.object()
	case p.take("!"):
		return p.operand()
	}
	if rest := bytes.TrimLeft(p.rest, "0123456789"); len(rest) < len(p.rest) {
		p.rest = rest
		return true
	}
	return p.name() && (!p.take("(") || p.list(")")) && p.steps()
}

// name takes any but for, which starts a loop where a list or an object could start.
func (p *plainText) name() bool {
	n := 0
	for n < len(p.rest) && p.rest[n] <= '~' && nameByte[p.rest[n]] {
		n++
	}
	name := p.rest[:n]
	p.rest = p.rest[n:]
	return n > 0 && name[0] > '9' && string(name) != "for"
}

func (p *plainText) steps() bool {
	for {
		switch {
		case p.take("."):
			if !p.name() {
				return false
			}
		case p.take("["):
			if !p.expression() || !p.takeSpaced("]") {
				return false
			}
		default:
			return true
		}
	}
}

func (p *plainText) template() bool {
	for !p.take(`"`) {
		switch {
		case p.take("${"):
			if !p.expression() || !p.takeSpaced("}") {
				return false
			}
		case len(p.rest) == 0 || isSpecialInString(p.rest[0]):
			return false
		default:
			p.rest = p.rest[1:]
		}
	}
	return true
}

func (p *plainText) list(end string) bool {
	for p.skipLines(); !p.take(end); p.skipLines() {
		if !p.expression() {
			return false
		}
		if p.skipLines(); !p.take(",") {
			return p.take(end)
		}
	}
	return true
}

func (p *plainText) object() bool {
	for p.skipLines(); !p.take("}"); p.skipLines() {
		key := p.name
		if p.take(`"`) {
			key = p.template
		}
		if !key() || !p.takeSpaced("=") && !p.take(":") || !p.expression() {
			return false
		}
		if !p.takeSpaced(",") && !p.skipLines() {
			return p.take("}")
		}
	}
	return true
}

// plainString is the text of a quoted string with no escape or interpolation in it.
func plainString(quoted []byte) (string, bool) {
	text, isOpened := bytes.CutPrefix(quoted, []byte(`"`))
	text, isClosed := bytes.CutSuffix(text, []byte(`"`))
	return string(text), isOpened && isClosed && !slices.ContainsFunc(text, isSpecialInString)
}

func isSpecialInString(c byte) bool { return templateByte[c] || c < ' ' || c > '~' }

// plainReference is what the parser makes of a dotted name such as var.x.y at an offset, and nil for
// any other expression. A third of all arguments are one.
func plainReference(expr []byte, offset int) hclsyntax.Expression {
	expr = bytes.TrimRight(expr, " \t")
	upTo := func(rest []byte) hcl.Pos { return hcl.Pos{Byte: offset + len(expr) - len(rest)} }
	p, steps := plainText{rest: expr}, hcl.Traversal{}
	for start := p.rest; (len(steps) == 0 || p.take(".")) && p.name(); start = p.rest {
		name, at := string(bytes.TrimPrefix(start[:len(start)-len(p.rest)], []byte("."))), hcl.Range{Start: upTo(start), End: upTo(p.rest)}
		if len(steps) == 0 {
			steps = append(steps, hcl.TraverseRoot{Name: name, SrcRange: at})
		} else {
			steps = append(steps, hcl.TraverseAttr{Name: name, SrcRange: at})
		}
	}
	if len(steps) < 2 || steps.SourceRange().End.Byte != offset+len(expr) || slices.Contains([]string{"true", "false", "null"}, steps.RootName()) {
		return nil
	}
	return &hclsyntax.ScopeTraversalExpr{Traversal: steps, SrcRange: steps.SourceRange()}
}

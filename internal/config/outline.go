package config

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// item is an attribute or a block, located but not parsed. Parsing is most of the cost of a run,
// and the rules need few of a module's expressions.
type item struct {
	name       string
	labels     []string
	start, end int
	inner      int // where the expression starts, or just after the opening brace
	isBlock    bool
	items      []item
}

// outline lists the items of a file. It accepts every valid file, and some invalid ones.
func outline(src []byte) ([]item, bool) {
	s := scanner{src: src}
	if bytes.HasPrefix(src, bom) {
		s.pos = len(bom)
	}
	items := s.body(false)
	return items, !s.malformed && s.limit == nil && s.pos == len(src)
}

// body checks what lies between the expressions, which the parser never gets to see.
func (s *scanner) body(oneLine bool) []item {
	var items []item
	for s.skipSpace(true); s.pos < len(s.src) && s.src[s.pos] != '}' && !s.malformed; s.skipSpace(true) {
		it := item{start: s.pos}
		it.name = s.identifier()
		s.skipSpace(false)
		switch {
		case it.name == "":
			s.malformed = true
		case s.peek(0) == '=':
			s.pos++
			s.skipSpace(false)
			it.inner = s.pos
			s.skipCode(true)
			s.malformed = s.malformed || s.pos == it.inner
		default:
			s.block(&it)
		}
		it.end = s.pos
		s.skipSpace(false)
		if oneLine {
			s.malformed = s.malformed || it.isBlock || s.peek(0) != '}'
		} else {
			s.malformed = s.malformed || s.pos < len(s.src) && s.peek(0) != '\n'
		}
		items = append(items, it)
	}
	return items
}

func (s *scanner) block(it *item) {
	it.isBlock = true
	for ; s.peek(0) != '{'; s.skipSpace(false) {
		label, ok := s.label()
		if !ok {
			s.malformed = true
			return
		}
		it.labels = append(it.labels, label)
	}
	s.pos++
	it.inner = s.pos
	s.descend()
	s.skipSpace(false)
	it.items = s.body(s.peek(0) != '\n')
	s.depth--
	if s.peek(0) != '}' {
		s.malformed = true
		return
	}
	s.pos++
}

func (s *scanner) label() (string, bool) {
	if s.peek(0) != '"' {
		name := s.identifier()
		return name, name != ""
	}
	start := s.pos
	s.pos++
	s.skipTemplate(quoted, nil)
	text := s.src[start:s.pos]
	if label, isPlain := plainString(text); isPlain {
		return label, true
	}
	if s.malformed || s.limit != nil {
		return "", false
	}
	file, diags := hclsyntax.ParseConfig(slices.Concat([]byte("block "), text, []byte(" {}")), "", hcl.InitialPos)
	if diags.HasErrors() {
		return "", false
	}
	return file.Body.(*hclsyntax.Body).Blocks[0].Labels[0], true
}

// identifier returns "" if there is none.
func (s *scanner) identifier() string {
	name := s.name()
	if len(name) == 0 || name[0] <= '9' || !isASCII(name) && (!utf8.Valid(name) || !hclsyntax.ValidIdentifier(string(name))) {
		return ""
	}
	return string(name)
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

func (s *scanner) skipSpace(newlines bool) {
	for s.pos < len(s.src) {
		switch c := s.src[s.pos]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\n' && newlines:
			s.pos++
		case s.startsComment(c):
			s.skipComment()
		default:
			return
		}
	}
}

package settings

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// container is what directly encloses a token. It decides what a line end means there.
type container int

const (
	body     container = iota // of the file or a block
	object                    // a line end closes an item
	loop                      // a for expression, whose clauses are taken a line at a time
	sequence                  // any other brackets or quotes: only a comma closes an item
)

// token knows its nesting. Brackets belong to what is around them.
type token struct {
	hclsyntax.Token
	depth  int
	within container
}

// lex needs no valid syntax and does not recurse, so it is safe on any file.
func lex(src []byte) []token {
	raw, _ := hclsyntax.LexConfig(src, "", hcl.InitialPos)
	tokens := make([]token, len(raw))
	stack := []container{body}
	last := hclsyntax.TokenNil // the last token that is code
	inAttribute := false
	for i, tok := range raw {
		if closes(tok.Type) && len(stack) > 1 {
			stack = stack[:len(stack)-1]
		}
		top := len(stack) - 1
		if (last == hclsyntax.TokenOBrace || last == hclsyntax.TokenOBrack) && stack[top] != body && string(tok.Bytes) == "for" {
			stack[top] = loop
		}
		tokens[i] = token{tok, top, stack[top]}
		if stack[top] == body {
			inAttribute = tok.Type == hclsyntax.TokenEqual || inAttribute && !endsLine(tokens[i])
		}
		switch {
		case tok.Type == hclsyntax.TokenOBrace && !inAttribute:
			stack = append(stack, body)
		case tok.Type == hclsyntax.TokenOBrace:
			stack = append(stack, object)
		case opens(tok.Type):
			stack = append(stack, sequence)
		}
		if isCode(tokens[i]) {
			last = tok.Type
		}
	}
	return tokens
}

func opens(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOQuote,
		hclsyntax.TokenOHeredoc, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		return true
	}
	return false
}

func closes(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote,
		hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
		return true
	}
	return false
}

func isCode(tok token) bool {
	return tok.Type != hclsyntax.TokenComment && tok.Type != hclsyntax.TokenNewline
}

// endsLine is true of line comments too, since the lexer gives them their line end.
func endsLine(tok token) bool {
	return !isCode(tok) && bytes.HasSuffix(tok.Bytes, []byte("\n"))
}

// trails reports whether code comes before token i on its line.
func trails(tokens []token, i int) bool {
	for i--; i >= 0 && !endsLine(tokens[i]); i-- {
		if isCode(tokens[i]) {
			return true
		}
	}
	return false
}

func lineAround(src []byte, offset int) (start, end int) {
	rest, _, _ := bytes.Cut(src[offset:], []byte("\n"))
	return bytes.LastIndexByte(src[:offset], '\n') + 1, offset + len(rest)
}

// nextItem is the byte range of the block, attribute, item or clause that starts after token i.
func nextItem(tokens []token, i int) (start, end int) {
	depth := tokens[i].depth
	for !isCode(tokens[i]) { // stops at the end-of-file token
		i++
	}
	start, end = tokens[i].Range.Start.Byte, tokens[i].Range.Start.Byte
	afterComma := false
	for _, tok := range tokens[i:] {
		if tok.depth < depth || tok.depth == depth && endsLine(tok) && (tok.within != sequence || afterComma) {
			break
		}
		if isCode(tok) {
			end, afterComma = tok.Range.End.Byte, tok.Type == hclsyntax.TokenComma
		}
	}
	return start, end
}

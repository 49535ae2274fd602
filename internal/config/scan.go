package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// The HCL parser recurses without a limit, its stack overflow cannot be recovered, and it joins
// the pieces of a template in quadratic time. Nothing reaches it that exceeds these.
const (
	// MaxFileSize is the size of the largest file that is read.
	MaxFileSize = 4 << 20

	maxNesting      = 256
	maxChain        = 5000
	maxDigits       = 5000
	maxElements     = 250_000
	maxBlocks       = 60_000 // after a syntax error, the parser can take each to be inside the last
	maxTemplateCost = 1e10   // pieces times bytes, which comes to about two seconds
	maxFileCost     = 4e10   // of all templates together
)

// limitError is well-formed input that is too large or too deep to parse.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooLarge = limitError("the file is larger than the limit of 4 MB")
	errUTF16    = limitError("the file is UTF-16, which Terraform does not read; save it as UTF-8")
	errNotUTF8  = limitError("a name is not valid UTF-8; save the file as UTF-8")
	errNesting  = limitError(fmt.Sprintf("brackets are nested deeper than the limit of %d", maxNesting))
	errChain    = limitError(fmt.Sprintf("an expression chains more operators than the limit of %d", maxChain))
	errDigits   = limitError(fmt.Sprintf("a number has more digits than the limit of %d", maxDigits))
	errExponent = limitError("the exponent of a number is over the limit of 9999")
	errElements = limitError(fmt.Sprintf("the file has more arguments and elements than the limit of %d", maxElements))
	errBlocks   = limitError(fmt.Sprintf("the file has more blocks than the limit of %d", maxBlocks))
	errTemplate = limitError("a template is longer than the limit of about 10,000 lines, or all together are too long; move the text to a file")

	errMalformed = errors.New("the file is not valid HCL")
	hugeExponent = regexp.MustCompile(`^\d+[eE][+-]?0*[1-9]\d{4}`) // writing such a number out takes minutes
	bom          = []byte("\xef\xbb\xbf")
)

// CheckLimits reports whether native syntax is safe to hand to the HCL parser.
func CheckLimits(src []byte) error {
	_, err := checkLimits(src, func(s *scanner) { s.skipCode(false) })
	return err
}

// CheckTemplate is CheckLimits for the content of a template file.
func CheckTemplate(src []byte) error {
	_, err := checkLimits(src, func(s *scanner) { s.skipTemplate(templateFile, nil) })
	return err
}

// checkLimits also returns the offset at which a limit was hit.
func checkLimits(src []byte, skip func(*scanner)) (int, error) {
	if len(src) > MaxFileSize {
		return 0, errTooLarge
	}
	// UTF-16 starts with a byte order mark, or else with an ASCII character and its zero byte.
	if start := string(src[:min(len(src), 2)]); start == "\xff\xfe" || start == "\xfe\xff" || strings.Contains(start, "\x00") {
		return 0, errUTF16
	}
	s := scanner{src: src}
	// The parser goes on after a stray closing bracket, so the check must too.
	for skip(&s); s.pos < len(src) && s.limit == nil; skip(&s) {
		s.pos++
	}
	return s.limitAt, s.limit
}

// scanner finds where expressions end without parsing them, some fifty times faster than the
// parser. It knows only brackets, strings, heredocs and comments.
type scanner struct {
	src       []byte
	pos       int
	depth     int
	chain     int // operators on the path to pos, each a possible level of recursion
	below     int // the longest chain inside the operands of the current item
	blocks    int
	elements  int
	cost      float64
	malformed bool
	limit     error
	limitAt   int
	member    func(name []byte) // if set, gets each name that follows a dot
}

func (s *scanner) exceed(limit error) {
	if s.limit == nil {
		s.limit, s.limitAt = limit, s.pos
	}
	s.pos = len(s.src)
}

// link counts an operator or a bracket, which puts the parser one level deeper.
func (s *scanner) link() {
	s.chain++
	if s.chain+s.below > maxChain {
		s.exceed(errChain)
	}
}

func (s *scanner) descend() {
	s.depth++
	if s.depth > maxNesting {
		s.exceed(errNesting)
	}
}

func (s *scanner) countBlock() {
	s.blocks++
	if s.blocks > maxBlocks {
		s.exceed(errBlocks)
	}
}

func (s *scanner) countElement() {
	s.elements++
	if s.elements > maxElements {
		s.exceed(errElements)
	}
}

func (s *scanner) peek(ahead int) byte {
	if s.pos+ahead < len(s.src) {
		return s.src[s.pos+ahead]
	}
	return 0
}

var nameByte = func() (is [256]bool) {
	for c := range is {
		is[c] = c >= 0x80 || c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return is
}()

func (s *scanner) name() []byte {
	start, end := s.pos, s.pos
	for end < len(s.src) && nameByte[s.src[end]] {
		end++
	}
	s.pos = end
	return s.src[start:end]
}

func startsOperand(c byte) bool { return c != '-' && nameByte[c] || c == '"' }

// startsComment takes the byte at pos.
func (s *scanner) startsComment(c byte) bool {
	return c == '#' || c == '/' && (s.peek(1) == '/' || s.peek(1) == '*')
}

// skipCode stops at a closing bracket that it did not open, or at the line's end if oneLine.
func (s *scanner) skipCode(oneLine bool) {
	base, longest, dangling, afterDot, afterOperand := s.chain, s.below, false, false, false
	endItem := func() { longest, s.chain, s.below = max(longest, s.chain-base+s.below), base, 0 }
	s.below = 0
	defer func() { endItem(); s.below = longest }()
	for s.pos < len(s.src) {
		c := s.src[s.pos]
		switch {
		case c == ' ' || c == '\t' || c == '\r':
			s.pos++
			continue
		case c == '\n':
			if oneLine {
				return
			}
			s.pos++
			continue
		case s.startsComment(c):
			s.skipComment()
			continue
		case c == ')' || c == ']' || c == '}':
			return
		case startsOperand(c):
			if !dangling {
				endItem() // two operands in a row: a new item has begun
			}
			s.skipOperand(afterDot)
			dangling = false
		case c == '(' || c == '[' || c == '{':
			if c == '{' && afterOperand {
				s.countBlock()
			}
			s.skipBrackets()
			s.link()
			dangling = false
		case c == '<' && s.peek(1) == '<' && s.skipHeredoc():
			dangling = false
		case c == ',':
			s.pos++
			s.countElement()
			endItem()
		default:
			s.pos++
			if c == '=' || c == ':' {
				s.countElement()
			}
			s.link()
			dangling = true
		}
		afterDot, afterOperand = c == '.', startsOperand(c)
	}
}

func (s *scanner) skipOperand(afterDot bool) {
	start := s.pos
	switch c := s.src[s.pos]; {
	case c == '"':
		s.pos++
		s.skipTemplate(quoted, nil)
		return
	case '0' <= c && c <= '9':
		// Unlike a name, a number ends at a minus sign.
		for nameByte[s.peek(0)] && s.peek(0) != '-' {
			s.pos++
		}
		if s.pos-start > maxDigits {
			s.exceed(errDigits)
		} else if bytes.ContainsAny(s.src[start:s.pos], "eE") && hugeExponent.Match(s.src[start:]) {
			s.exceed(errExponent)
		}
	default:
		if name := s.name(); afterDot && s.member != nil {
			s.member(name)
		}
	}
	// The lexer can take a quote or a bracket for the end of a broken character.
	if s.src[s.pos-1] >= utf8.RuneSelf && !utf8.Valid(s.src[start:s.pos]) {
		s.exceed(errNotUTF8)
	}
}

var closing = [256]byte{'(': ')', '[': ']', '{': '}'}

// skipBrackets starts at an opening bracket and ends after the closing one. Where they do not
// match, braces decide, as they do when the lexer looks for the end of an interpolation.
func (s *scanner) skipBrackets() {
	closer := closing[s.peek(0)]
	s.pos = min(s.pos+1, len(s.src))
	s.descend()
	for s.skipCode(false); s.pos < len(s.src) && s.peek(0) != closer && s.peek(0) != '}'; s.skipCode(false) {
		s.pos++
		s.malformed = true
	}
	if s.peek(0) == closer {
		s.pos++
		s.depth--
	} else {
		s.malformed = true // and the depth stays, since the parser may still be inside
	}
}

// skipComment leaves the line end that follows a line comment.
func (s *scanner) skipComment() {
	if s.src[s.pos] == '/' && s.peek(1) == '*' {
		if n := bytes.Index(s.src[s.pos+2:], []byte("*/")); n >= 0 {
			s.pos += n + 4
			return
		}
		// The lexer reads the rest as operators, after a search to the end for each opener.
		s.malformed = true
		s.cost += float64(len(s.src)-s.pos) * 320
		s.pos += 2
		if s.cost > maxFileCost {
			s.exceed(errChain)
		}
		return
	}
	s.pos += len(s.restOfLine())
}

func (s *scanner) restOfLine() []byte {
	line, _, _ := bytes.Cut(s.src[s.pos:], []byte("\n"))
	return line
}

func (s *scanner) skipHeredoc() bool {
	start := s.pos
	s.pos += 2
	if s.peek(0) == '-' {
		s.pos++
	}
	marker := s.name()
	if s.peek(0) == '\r' {
		s.pos++
	}
	if s.peek(0) != '\n' || !hclsyntax.ValidIdentifier(string(marker)) {
		s.pos = start
		return false
	}
	s.skipTemplate(heredoc, marker)
	return true
}

type templateKind int

const (
	quoted templateKind = iota
	heredoc
	templateFile
)

var templateByte = [256]bool{'\n': true, '"': true, '\\': true, '$': true, '%': true}

func (s *scanner) skipTemplate(kind templateKind, marker []byte) {
	start, base, pieces := s.pos, s.chain, 0
	closed := kind == templateFile
scan:
	for s.pos < len(s.src) {
		c := s.src[s.pos]
		s.pos++
		if !templateByte[c] {
			continue
		}
		switch {
		case kind == quoted && c == '"':
			closed = true
			break scan
		case kind == quoted && c == '\\':
			s.pos = min(s.pos+1, len(s.src))
		case c == '\n':
			pieces++
			s.malformed = s.malformed || kind == quoted
			if line := s.restOfLine(); kind == heredoc && bytes.Equal(bytes.TrimSpace(line), marker) {
				s.pos += len(line)
				closed = true
				break scan
			}
		case c == '$' || c == '%':
			pieces++
			s.skipSequence(c)
		}
	}
	s.chain = base
	s.malformed = s.malformed || !closed
	cost := float64(pieces) * float64(s.pos-start+16*pieces)
	if s.cost += cost; cost > maxTemplateCost || s.cost > maxFileCost {
		s.pos = start
		s.exceed(errTemplate)
	}
}

// skipSequence starts after a $ or % in a template.
func (s *scanner) skipSequence(sign byte) {
	switch {
	case s.peek(0) == sign && s.peek(1) == '{':
		s.pos += 2
	case s.peek(0) == '{':
		s.skipBrackets()
		if sign == '%' {
			s.link() // directives nest without brackets
		}
	}
}

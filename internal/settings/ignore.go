package settings

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"

	"tf-fixkeys/internal/config"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const marker = "tf-fixkeys:ignore"

var (
	directive = regexp.MustCompile(`^(?:#|//|/\*)[#/*\s]*` + marker + `(-file)?(?:[\s:]+|\*/|$)([\w-]+(?:[ \t]*,[ \t]*[\w-]+)*)?`)
	// Every rule name has a hyphen, which tells it from the first word of a reason.
	ruleLike = regexp.MustCompile(`\w[-_]\w`)
)

// Ignore is one ignore comment.
type Ignore struct {
	Rules     []string // none after ignore-file means every rule
	WholeFile bool
	Line      int

	start, end int
}

// Ignored is the ignore comments of one file, in order.
type Ignored []Ignore

// Ignores finds the ignore comments in a configuration file.
func Ignores(src []byte) Ignored {
	if !bytes.Contains(src, []byte(marker)) {
		return nil
	}
	var found Ignored
	tokens := lex(src)
	for i, tok := range tokens {
		if tok.Type != hclsyntax.TokenComment {
			continue
		}
		match := directive.FindSubmatch(tok.Bytes)
		if match == nil {
			continue
		}
		c := Ignore{Rules: ruleNames(string(match[2])), WholeFile: len(match[1]) > 0, Line: tok.Range.Start.Line}
		switch {
		case c.WholeFile:
			c.end = len(src) + 1
		case trails(tokens, i):
			c.start, c.end = lineAround(src, tok.Range.Start.Byte)
		default:
			c.start, c.end = nextItem(tokens, i)
		}
		found = append(found, c)
	}
	return found
}

// ruleNames splits a list of rules, and stops where the reason starts: "a-b, c-d, since ...".
func ruleNames(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); !ruleLike.MatchString(name) {
			break
		}
		names = append(names, name)
	}
	return names
}

// Covers reports whether a finding of the rule at a byte offset is suppressed.
func (ig Ignored) Covers(rule string, offset int) bool {
	return slices.ContainsFunc(ig, func(c Ignore) bool {
		named := slices.Contains(c.Rules, rule) || c.WholeFile && len(c.Rules) == 0
		return named && c.start <= offset && offset < c.end
	})
}

// Check returns the comments of the file at path that misspell a rule or name none.
func (ig Ignored) Check(path string, rules []string) []config.Problem {
	var errs []config.Problem
	for _, c := range ig {
		if len(c.Rules) == 0 && !c.WholeFile {
			errs = append(errs, config.Problem{Path: path, Line: c.Line, Message: "this comment names no rule, so it ignores nothing: write " + marker + " RULE reason"})
		}
		for _, name := range c.Rules {
			if !slices.Contains(rules, name) {
				errs = append(errs, config.Problem{Path: path, Line: c.Line, Message: unknownRule(name, rules)})
			}
		}
	}
	return errs
}

// CommentPlaces are the lines of a file before which a comment cannot become part of a value.
type CommentPlaces struct {
	src      []byte
	lineEnds []token
}

// FindCommentPlaces reads a file once, for any number of comments.
func FindCommentPlaces(src []byte) CommentPlaces {
	return CommentPlaces{src, slices.DeleteFunc(lex(src), func(tok token) bool { return !endsLine(tok) || tok.within != body })}
}

// IgnoreComment returns the line to insert, and where, to suppress a finding of the rule at offset.
// It goes above the enclosing attribute or one-line block.
func (p CommentPlaces) IgnoreComment(offset int, rule string) (at int, text string) {
	at = len(p.src) - len(bytes.TrimPrefix(p.src, []byte("\ufeff")))
	above := sort.Search(len(p.lineEnds), func(i int) bool { return p.lineEnds[i].Range.End.Byte > offset })
	if above > 0 {
		at = p.lineEnds[above-1].Range.End.Byte
	}
	lineEnd := "" // as on the line above, or failing that on the first line
	if len(p.lineEnds) > 0 {
		tok := p.lineEnds[max(0, above-1)]
		lineEnd = string(tok.Bytes[len(bytes.TrimRight(tok.Bytes, "\r\n")):])
	}
	indent := p.src[at : len(p.src)-len(bytes.TrimLeft(p.src[at:], " \t"))]
	return at, string(indent) + "# " + marker + " " + rule + cmp.Or(lineEnd, "\n")
}

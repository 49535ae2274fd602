package rekey

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// parse reads generated text, or the user's --key. Text that does not parse fails when it is evaluated.
func parse(text string) hclsyntax.Expression {
	if expr, err := config.ParseExpression(text); err == nil {
		return expr
	}
	return &hclsyntax.ExprSyntaxError{ParseDiags: hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Invalid expression"}}}
}

// freeNames lists where an expression uses a name that it does not bind itself.
func freeNames(text string) []hcl.TraverseRoot {
	var roots []hcl.TraverseRoot
	for _, t := range parse(text).Variables() {
		roots = append(roots, t[0].(hcl.TraverseRoot))
	}
	slices.SortFunc(roots, func(a, b hcl.TraverseRoot) int { return a.SrcRange.Start.Byte - b.SrcRange.Start.Byte })
	return slices.Compact(roots)
}

func usesName(text, name string) bool {
	return slices.ContainsFunc(freeNames(text), func(root hcl.TraverseRoot) bool { return root.Name == name })
}

// substitute puts other text in place of a variable.
func substitute(text, name, with string) string {
	for _, root := range slices.Backward(freeNames(text)) {
		if root.Name == name {
			text = text[:root.SrcRange.Start.Byte] + with + text[root.SrcRange.End.Byte:]
		}
	}
	return text
}

// sameTokens reports whether two expressions differ only in spacing.
func sameTokens(a, b string) bool {
	lex := func(text string) hclsyntax.Tokens {
		tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos)
		return tokens
	}
	return slices.EqualFunc(lex(a), lex(b), func(a, b hclsyntax.Token) bool { return a.Type == b.Type && bytes.Equal(a.Bytes, b.Bytes) })
}

// loopText has several lines only if a part has. A long line is broken when the edits are applied.
func loopText(open, variables, coll, body, cond, end string) string {
	header := fmt.Sprintf("for %s in %s :", variables, coll)
	if cond != "" {
		body += " if " + cond
	}
	if line := open + header + " " + body + end; !strings.Contains(line, "\n") {
		return line
	}
	return fmt.Sprintf("%s\n%s\n%s\n%s", strings.TrimSpace(open), header, body, strings.TrimSpace(end))
}

// ifTaken is a list if taken has one element, and is empty if it has none. COND ? list : [] would
// do that too, but would convert the list's elements to one type.
func ifTaken(taken, list string) string {
	return fmt.Sprintf("flatten([for __taken in (%s) : %s])", taken, list)
}

func asFailure(err error) *eval.Failure {
	failure, _ := errors.AsType[*eval.Failure](err)
	return failure
}

// isHiddenAt reports whether an expression would mean something else in n's place, because a loop or
// a dynamic block around n has taken a name that it reads: data.a.b.ids in [for data in … : n].
func isHiddenAt(n *config.Node, text string) bool {
	for p := n.Parent; p != nil; p = p.Parent {
		loop, isLoop := p.Loop()
		if isLoop && !n.Within(loop.Coll) && (usesName(text, loop.For.KeyVar) || usesName(text, loop.For.ValVar)) {
			return true
		}
	}
	return slices.ContainsFunc(n.Attr.Dynamics(), func(b *config.Block) bool { return usesName(text, b.Iterator()) })
}

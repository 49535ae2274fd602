package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/patterns"
)

// unwrapTry takes away a try or can that hides known keys:
//
//	try(local.ids, {})       →  local.ids
//	try(var.site.rules, {})  →  lookup(var.site, "rules", {})
//
// The first is safe when the argument cannot fail and the fallback orders nothing. The second
// catches a missing attribute and nothing else. The fix depends on the call alone, not on the
// caller through which it was found.
func unwrapTry(m patterns.HiddenKeys) edit.Fix {
	call, proof := m.Call, &failProof{view: m.View, claims: map[*config.Attr]bool{}}
	switch {
	case call.Function() == "can":
		return unwrapCan(call, proof)
	case call.Expands():
	case proof.cannotFail(call.Kids[0]):
		return dropFallbacks(call, proof)
	case len(call.Kids) == 2:
		if fix, ok := tryToLookup(call, proof); ok {
			return fix
		}
	}
	return edit.Refuse("try() may be catching a real error here; test for that case with a condition or lookup(), " +
		"or move try() inward so that it is round single values and not round the collection")
}

func dropFallbacks(call *config.Node, proof *failProof) edit.Fix {
	fix := edit.NewFix(edit.Safe, "remove try(), which can catch nothing here")
	search := fallbackSearch{view: proof.view, seen: map[*config.Attr]bool{}}
	if dependency := search.dependency(call.Kids[1:]); dependency != "" {
		fix = edit.NewFix(edit.Unsafe, fmt.Sprintf("remove try(), which can catch nothing here; its fallback is never used, "+
			"but makes the apply wait for %s, so add a depends_on if that order matters", dependency))
	}
	keepOperand(&fix, call, call.Kids[0])
	proof.claim(&fix)
	return fix
}

// unwrapCan handles can(x) ? x : d. It is never safe, since the conditional converts x to a type
// that d has too.
func unwrapCan(call *config.Node, proof *failProof) edit.Fix {
	refusal := edit.Refuse("can() is unknown while any part of its argument is; " +
		"test the keys instead, as in contains(keys(m), \"name\"), or test a value that the configuration sets")
	choice := call.Outer().Parent
	if choice == nil || choice.Kids[0] != call.Outer() {
		return refusal
	}
	if _, ok := choice.Expr.(*hclsyntax.ConditionalExpr); !ok {
		return refusal
	}
	tested, taken, fallback := call.Kids[0].Inner(), choice.Kids[1], choice.Kids[2]
	if proof.cannotFail(tested) {
		reason := "drop the test, which is always true; the result is no longer converted to the type of the other branch"
		search := fallbackSearch{view: proof.view, seen: map[*config.Attr]bool{}}
		if dependency := search.dependency(choice.Kids[2:]); dependency != "" {
			reason += ", and the apply no longer waits for " + dependency
		}
		fix := edit.NewFix(edit.Unsafe, reason)
		keepOperand(&fix, choice, taken)
		proof.claim(&fix)
		return fix
	}
	path, ok := lookupPathOf(tested, proof)
	if !ok || tested.Text() != taken.Inner().Text() || strings.Contains(fallback.Text(), "<<") {
		return refusal
	}
	fix := edit.NewFix(edit.Unsafe, path.reason("can()"))
	whole := choice.Span()
	comments := droppedComments(whole.Between(whole.Start, fallback.Span().Start))
	fix.Replace(whole, "lookup("+comments+path.arguments()+", "+fallback.Text()+")")
	return fix
}

func tryToLookup(call *config.Node, proof *failProof) (edit.Fix, bool) {
	arg := call.Kids[0]
	path, ok := lookupPathOf(arg.Inner(), proof)
	if !ok || droppedComments(arg.Span()) != "" {
		return edit.Fix{}, false
	}
	fix := edit.NewFix(edit.Unsafe, path.reason("try()"))
	name := call.Expr.(*hclsyntax.FunctionCallExpr).NameRange
	fix.Replace(call.Span().Between(name.Start.Byte, name.End.Byte), "lookup")
	fix.Replace(arg.Span(), path.arguments())
	fix.Claim(call.Span())
	return fix, true
}

// lookupPath is an expression that cannot fail, and the keys under it that may be missing.
type lookupPath struct {
	base string
	keys []string
}

func lookupPathOf(n *config.Node, proof *failProof) (lookupPath, bool) {
	if _, ok := n.Expr.(*hclsyntax.IndexExpr); ok {
		// lookup takes no list, so the key must show that this is none.
		base, key := n.Kids[0], n.Kids[1].Inner()
		_, isText := key.Expr.(*hclsyntax.TemplateExpr)
		byName := isText || key.Ref().Kind == config.EachKey || proof.shapeOf(base).keyed()
		return lookupPath{base.Text(), []string{key.Text()}}, byName && proof.cannotFail(base) && proof.cannotFail(key)
	}
	ref := n.Ref()
	sure := len(ref.Rest) - 1
	for sure >= 0 && !proof.reference(n, sure).sure {
		sure--
	}
	if sure < 0 || sure == 0 && isGivenNull(proof.view, n) {
		return lookupPath{}, false
	}
	span := n.Span()
	path := lookupPath{base: strings.TrimSpace(span.Between(span.Start, ref.Rest[sure].SourceRange().Start.Byte).Text())}
	for _, step := range ref.Rest[sure:] {
		key, ok := stepKey(step)
		if !ok {
			return lookupPath{}, false
		}
		path.keys = append(path.keys, config.Quote(key))
	}
	return path, true
}

// isGivenNull reports whether n starts at a variable that a caller in the tree leaves null, on
// which lookup fails.
func isGivenNull(view *config.View, n *config.Node) bool {
	if n.Ref().Kind != config.Variable {
		return false
	}
	calls, _ := view.Callers(n.Module())
	return slices.ContainsFunc(calls, func(call *config.Block) bool {
		given := cmp.Or(call.Attr(n.Ref().Name), n.Target().Attr("default"))
		if given == nil {
			return false
		}
		v, ok := given.Root().Inner().Literal()
		return ok && v.IsNull()
	})
}

func stepKey(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString(), true
		}
	}
	return "", false
}

// arguments is what the outermost lookup takes before its default.
func (p lookupPath) arguments() string {
	text := p.base + ", " + p.keys[0]
	for _, key := range p.keys[1:] {
		text = "lookup(" + text + ", {}), " + key
	}
	return text
}

func (p lookupPath) reason(replaced string) string {
	return fmt.Sprintf("use lookup() in place of %s; it covers only a missing key, so it fails if %s, or a value on the way, "+
		"is null or no map or object, or if the default fails or does not fit a map's element type", replaced, p.base)
}

// keepOperand replaces whole by one of its parts, and keeps the comments of the rest.
func keepOperand(fix *edit.Fix, whole, kept *config.Node) {
	outer, inner := whole.Span(), kept.Span()
	before, after := outer.Between(outer.Start, inner.Start), outer.Between(inner.End, outer.End)
	opening, closing := droppedComments(before), droppedComments(after)
	if closing != "" {
		closing = " " + closing
	}
	if strings.HasSuffix(opening, "\n") {
		opening = "\n" + opening
	}
	if strings.Contains(opening+closing, "\n") || bindsLoosely(whole, kept) {
		opening, closing = "("+opening, strings.TrimRight(closing, " ")+")"
	}
	if strings.HasPrefix(kept.Text(), "<<") {
		closing = "\n" + closing
	}
	fix.Replace(before, opening)
	fix.Replace(after, strings.TrimRight(closing, " "))
	fix.Claim(outer)
}

// bindsLoosely reports whether kept would read differently in the place of whole.
func bindsLoosely(whole, kept *config.Node) bool {
	if whole.Parent != nil {
		switch whole.Parent.Expr.(type) {
		case *hclsyntax.ObjectConsKeyExpr:
			return true
		case *hclsyntax.IndexExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.SplatExpr:
			if _, isSplat := kept.Expr.(*hclsyntax.SplatExpr); isSplat {
				return true
			}
		}
	}
	switch kept.Expr.(type) {
	case *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ForExpr, *hclsyntax.FunctionCallExpr, *hclsyntax.ParenthesesExpr:
		return false
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		if whole.Parent != nil {
			return true
		}
	}
	return strings.Contains(kept.Text(), "\n")
}

// droppedComments joins the comments in a span. Each ends in a newline or a space.
func droppedComments(s config.Span) string {
	tokens, _ := hclsyntax.LexExpression([]byte(s.Text()), "", hcl.InitialPos)
	var comments strings.Builder
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			comments.Write(token.Bytes)
			if strings.HasPrefix(string(token.Bytes), "/*") {
				comments.WriteByte(' ')
			}
		}
	}
	return comments.String()
}

// fallbackSearch looks for what an expression makes an apply wait for.
type fallbackSearch struct {
	view *config.View
	seen map[*config.Attr]bool
}

// dependency names a resource or module call that the expressions refer to, also through locals
// and through what the callers in the tree pass, or is "".
func (s fallbackSearch) dependency(roots []*config.Node) string {
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		for n := range pending[0].All() {
			if ref := n.Ref(); ref.Kind == config.Resource || ref.Kind == config.Call {
				return ref.Address
			}
			for _, a := range s.definitions(n) {
				if a != nil && !s.seen[a] {
					s.seen[a] = true
					pending = append(pending, a.Root())
				}
			}
		}
	}
	return ""
}

func (s fallbackSearch) definitions(n *config.Node) (attrs []*config.Attr) {
	switch ref := n.Ref(); ref.Kind {
	case config.Local:
		attrs = append(attrs, n.Module().Local(ref.Name))
	case config.Variable:
		calls, _ := s.view.Callers(n.Module())
		for _, call := range calls {
			attrs = append(attrs, call.Attr(ref.Name))
		}
	}
	return attrs
}

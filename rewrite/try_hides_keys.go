package rewrite

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.TryHidesKeys, unwrapTry) }

// unwrapTry takes away a try or can that hides known keys:
//
//	try(local.ids, {})       →  local.ids
//	try(var.site.rules, {})  →  lookup(var.site, "rules", {})
//
// The first is safe when the argument cannot fail and the fallback orders nothing. The second
// catches a missing attribute and nothing else. The fix depends on the call alone, not on the
// caller through which it was found.
func unwrapTry(_ module, m patterns.HiddenKeys) edit.Fix {
	call, proof := m.Call, &failProof{view: m.View}
	switch {
	case call.Module().IsInstalled():
		return edit.Refuse(reason.New(reason.LeftOut, "the %s() is at %s, in a module that init has installed", call.Function(), reason.AtPath(call)).
			Then("keep apply-time values out of what it is around, or change it in that module's own repository"))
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
	return edit.Refuse(reason.New(reason.TryMayCatch, "try() may be catching a real error here").
		Then("test for that case with a condition or lookup(), or move try() inward so that it is around single values and not around the collection"))
}

func dropFallbacks(call *config.Node, proof *failProof) edit.Fix {
	what := reason.New(reason.RemoveTry, "remove try(), which can catch nothing here")
	fix := edit.NewFix(edit.Safe, what)
	if dependency := awaited(proof.view, call.Kids[1:]...); dependency != "" {
		fix = edit.NewFix(edit.Unsafe, what.With("its fallback is never used, but makes the apply wait for %s, so add a depends_on if that order matters", dependency))
	}
	keepOperand(&fix, call, call.Kids[0])
	proof.claim(&fix)
	return fix
}

// unwrapCan handles can(x) ? x : d. It is never safe, since the conditional converts x to a type
// that d has too.
func unwrapCan(call *config.Node, proof *failProof) edit.Fix {
	refusal := edit.Refuse(reason.New(reason.CanIsUnknown, "can() is unknown while any part of its argument is").
		Then("test the keys instead, as in contains(keys(m), \"name\"), or test a value that the configuration sets"))
	choice, _ := call.Outer().Parent.Conditional()
	if choice.Test != call.Outer() {
		return refusal
	}
	tested, taken, fallback := call.Kids[0].Inner(), choice.True, choice.False
	if proof.cannotFail(tested) {
		cost := "the result is no longer converted to the type of the other branch"
		if dependency := awaited(proof.view, fallback); dependency != "" {
			cost += ", and the apply no longer waits for " + dependency
		}
		fix := edit.NewFix(edit.Unsafe, reason.New(reason.RemoveTry, "drop the test, which is always true").With("%s", cost))
		keepOperand(&fix, choice.Node, taken)
		proof.claim(&fix)
		return fix
	}
	path, ok := lookupPathOf(tested, proof)
	if !ok || tested.Text() != taken.Inner().Text() || strings.Contains(fallback.Text(), "<<") {
		return refusal
	}
	fix := edit.NewFix(edit.Unsafe, path.describe("can()"))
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
	fix := edit.NewFix(edit.Unsafe, path.describe("try()"))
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
	if index, ok := n.Subscript(); ok {
		// lookup takes no list, so the key must show that this is none.
		base, key := index.Collection, index.Key.Inner()
		byName := key.IsTemplate() || key.Ref().Kind == config.EachKey || proof.shapeOf(base).keyed()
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
	return path, !hasNullOnTheWay(n)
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

func (p lookupPath) describe(replaced string) *reason.Reason {
	return reason.New(reason.UseLookup, "use lookup() in place of %s", replaced).With("it covers only a missing key, so it fails if %s, "+
		"or a value on the way, is null or no map or object, or if the default fails or does not fit a map's element type", p.base)
}

// awaited names a resource or module call for which the expressions make an apply wait, or is "".
func awaited(view *config.View, roots ...*config.Node) string {
	for n := range (refs.Tracer{View: view}).Dependencies(roots...) {
		if ref := n.Ref(); ref.Kind == config.Resource || ref.Kind == config.Call {
			return ref.Address
		}
	}
	return ""
}

package rewrite

import (
	"slices"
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
//	try(a.x, b.x, {})        →  lookup(a, "x", lookup(b, "x", {}))
//
// The first is safe when the argument cannot fail and the fallback orders nothing. The others
// catch a missing attribute and nothing else. The fix depends on the call alone, not on the
// caller through which it was found.
func unwrapTry(_ module, m patterns.HiddenKeys) edit.Fix {
	call, proof := m.Call, &failProof{view: m.View}
	switch {
	case call.Module().IsInstalled():
		return edit.Refuse(reason.New(reason.LeftOut, "the %s() is at %s, in a module that init has installed", call.Function(), reason.AtPath(call)).
			Then("pass it only values that are known before apply, or change it in that module's own repository"))
	case call.Function() == "can":
		return unwrapCan(call, proof)
	case call.Expands():
	case proof.cannotFail(call.Kids[0]):
		return dropFallbacks(call, proof)
	case len(call.Kids) > 1:
		if fix, ok := tryToLookup(call, proof); ok {
			return fix
		}
	}
	return edit.Refuse(reason.New(reason.TryMayCatch, "try() cannot be removed, because its argument may really fail").
		Then("test for that case with a condition or lookup(), or put try() around single values instead of the whole collection"))
}

func dropFallbacks(call *config.Node, proof *failProof) edit.Fix {
	what := reason.New(reason.RemoveTry, "remove try(), because its first argument cannot fail")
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
	refusal := edit.Refuse(reason.New(reason.CanIsUnknown, "can() has no result until all of its argument is known").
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
	fix := edit.NewFix(edit.Unsafe, describeLookups("can()", path))
	whole := choice.Span()
	comments := droppedComments(whole.Between(whole.Start, fallback.Span().Start))
	fix.Replace(whole, "lookup("+comments+path.arguments()+", "+fallback.Text()+")")
	return fix
}

// tryToLookup makes each argument but the last a lookup(), whose default is the next one.
func tryToLookup(call *config.Node, proof *failProof) (edit.Fix, bool) {
	args, ok := usedArguments(call, proof)
	if !ok {
		return edit.Fix{}, false
	}
	last := args[len(args)-1]
	var paths []lookupPath
	for _, arg := range args[:len(args)-1] {
		path, ok := lookupPathOf(arg.Inner(), proof)
		if !ok || droppedComments(arg.Span()) != "" {
			return edit.Fix{}, false
		}
		paths = append(paths, path)
	}
	fix := edit.NewFix(edit.Unsafe, describeLookups("try()", paths...))
	whole, name := call.Span(), call.Expr.(*hclsyntax.FunctionCallExpr).NameRange
	fix.Replace(whole.Between(name.Start.Byte, name.End.Byte), "lookup")
	fix.Replace(args[0].Span(), paths[0].arguments())
	for i := 1; i < len(paths); i++ {
		at, text := args[i].Span(), "lookup("+paths[i].arguments()
		if gap := whole.Between(at.End, args[i+1].Span().Start); !gap.HasComment() {
			at.End, text = gap.End, text+", "
		}
		fix.Replace(at, text)
	}
	closing := strings.Repeat(")", len(paths)-1)
	if closing != "" && strings.HasPrefix(last.Text(), "<<") {
		closing = "\n" + closing
	}
	if unused := whole.Between(last.Span().End, call.Kids[len(call.Kids)-1].Span().End); closing+unused.Text() != "" {
		fix.Replace(unused, closing)
	}
	fix.Claim(whole)
	proof.claim(&fix)
	return fix, true
}

// usedArguments ends at the first argument of a try that cannot fail. It is false if the rest cannot
// be dropped, because they hold a comment or make the apply wait.
func usedArguments(call *config.Node, proof *failProof) ([]*config.Node, bool) {
	last := len(call.Kids) - 1
	i := slices.IndexFunc(call.Kids[:last], proof.cannotFail)
	if i < 0 {
		return call.Kids, true
	}
	rest := call.Span().Between(call.Kids[i].Span().End, call.Kids[last].Span().End)
	return call.Kids[:i+1], !rest.HasComment() && awaited(proof.view, call.Kids[i+1:]...) == ""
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

func describeLookups(replaced string, paths ...lookupPath) *reason.Reason {
	var bases []string
	for _, p := range paths {
		bases = appendNew(bases, p.base)
	}
	return reason.New(reason.UseLookup, "use lookup() in place of %s", replaced).
		With("lookup() covers only a missing key: it fails if %s is null, or is no map or object", strings.Join(bases, " or ")).
		With("its default is always evaluated, and must fit the element type of a map")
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

package rewrite

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.IndexByConfigKey, iterateResource) }

// iterateResource makes a loop take its keys from the resource that it indexes:
//
//	{ for k, v in var.queues : k => aws_sqs_queue.this[k].arn }
//	{ for k, queue in aws_sqs_queue.this : k => queue.arn }
//
// A loop is guarded instead if it or a reader still reads the configuration: looking a key up
// there fails while state holds an instance that the configuration has dropped. So does pairing
// the two by position.
func iterateResource(in module, m patterns.ConfigIndex) edit.Fix {
	if m.UntakenBranch != nil {
		return edit.Refuse(reason.New(reason.BranchDecidesType, "the fix could change the type of the conditional at %s", reason.At(m.UntakenBranch)).
			With("while its other branch is taken the loop would be empty, and Terraform converts both branches to one type").
			Then("move the conditional inside one loop, or wrap the index in try()"))
	}
	it := m.Iteration
	if it == nil || m.Readers.LooksBack || m.Readers.ByPosition != nil || losesComment(m) {
		return guardLoop(in.Solver, m)
	}
	others := slices.DeleteFunc(slices.Clone(m.Lookups), func(l patterns.Lookup) bool { return l.Node == it.Node })
	keepsFilter := m.Loop.Cond != nil && !it.FilterIsRedundant
	if len(others) > 0 && (keepsFilter || m.Loop.IsDirective()) {
		return guardLoop(in.Solver, m)
	}
	key, instance := iterationNames(m)
	what := "iterate " + it.Address
	var guards []string
	for _, other := range others {
		if !slices.Contains(it.KeyUses, other.Key.Inner()) {
			return guardLoop(in.Solver, m)
		}
		guards = append(guards, hclgen.Guard(other.Address, key, true))
		what += ", and skip the keys that " + other.Address + " does not have yet"
	}

	fix := loopFix(m, reason.New(reason.IterateResource, "%s", what), len(guards) > 0)
	variables := instance
	if len(it.KeyUses) > 0 {
		variables = key + ", " + instance
	}
	fix.Replace(m.Loop.Variables(), variables)
	fix.Replace(m.Loop.Coll.Span(), apartFromKeywords(m.Loop.Coll.Span(), it.Address))
	for _, index := range it.Repeats {
		if keepsFilter || !index.Within(m.Loop.Cond) {
			fix.Replace(index.Span(), apartFromKeywords(index.Span(), instance))
		}
	}
	for _, use := range it.KeyUses {
		fix.Replace(use.Span(), apartFromKeywords(use.Span(), key))
	}
	if it.FilterIsRedundant {
		fix.Replace(m.Loop.Filter(), "")
	}
	if len(guards) > 0 {
		addFilter(&fix, m.Loop, strings.Join(guards, " && "))
	}
	return fix
}

// apartFromKeywords keeps a name apart from an "in" or "if" that touched a bracket it replaces.
func apartFromKeywords(at config.Span, name string) string {
	if before := at.File.Src[at.Start-1]; before == 'n' || before == 'f' {
		name = " " + name
	}
	if at.File.Src[at.End] == 'i' {
		name += " "
	}
	return name
}

func losesComment(m patterns.ConfigIndex) bool {
	return m.Loop.Variables().HasComment() || m.Loop.Coll.Span().HasComment() ||
		m.Iteration.FilterIsRedundant && m.Loop.Filter().HasComment() ||
		slices.ContainsFunc(slices.Concat(m.Iteration.Repeats, m.Iteration.KeyUses), func(n *config.Node) bool { return n.Span().HasComment() })
}

// iterationNames keeps the author's name for the key, and avoids every name in or around the loop.
func iterationNames(m patterns.ConfigIndex) (key, instance string) {
	taken := m.Loop.Names()
	for _, own := range []string{m.Loop.For.KeyVar, m.Loop.For.ValVar} {
		taken[own] = slices.ContainsFunc(m.Loop.Kids, func(kid *config.Node) bool { return binds(kid, own) })
	}
	ref := m.Iteration.Key.Inner().Ref()
	var names []string
	if len(ref.Rest) == 0 && ref.Loop == m.Loop.Node {
		names = append(names, ref.Name)
	} else if len(ref.Rest) > 0 {
		if attr, ok := ref.Rest[len(ref.Rest)-1].(hcl.TraverseAttr); ok {
			names = append(names, attr.Name)
		}
	}
	if len(m.Iteration.KeyUses) > 0 {
		key = hclgen.Fresh(taken, append(names, "key", "k")...)
	}
	return key, hclgen.Instance(m.Iteration.Resource, taken)
}

// binds reports whether a loop, at or in n, has a variable of that name.
func binds(n *config.Node, name string) bool {
	for part := range n.All() {
		if loop, ok := part.Loop(); ok && (loop.For.KeyVar == name || loop.For.ValVar == name) {
			return true
		}
	}
	return false
}

// loopFix starts either rewrite of a loop. Both turn an error into a partial result, which has costs.
func loopFix(m patterns.ConfigIndex, what *reason.Reason, guards bool) edit.Fix {
	class, resource := edit.Safe, m.Lookups[0].Resource.Address()
	if reader := m.Readers.ByPosition; reader != nil {
		class = edit.Unsafe
		what = what.With("%s reads the result by position: while a key is not in state it would get the wrong element, rather than an error", reason.At(reader))
	}
	if m.Lookups[0].ReadAfresh {
		class = edit.Unsafe
		what = what.With("the import command may then see no instance of %s, though it works now", resource)
	}
	if len(m.Readers.Feeds) > 0 {
		what = what.With("the result decides the instances of %s, so a plan with -target can destroy some of them", strings.Join(m.Readers.Feeds, ", ")).
			With("the import command fails while the indexed resource has no instance in state (import blocks work)")
		if guards {
			class = edit.Unsafe
		}
	}
	fix := edit.NewFix(class, what)
	fix.Claim(m.Loop.Span())
	return fix
}

package refs

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// PossibleUses is Uses for a caller that would rather see too many. It follows a value into any
// structure and out again, through conditionals, and through the inputs and outputs of modules.
// It needs a View.
func (t Tracer) PossibleUses(start ...Use) (uses []Use) {
	seen := visits{}
	var follow func([]Use)
	follow = func(next []Use) {
		for _, u := range next {
			u.Lost = u.Lost || seen.overLimit(u.Path)
			if u.Lost || u.Step != nil {
				uses = append(uses, u)
			} else if !seen.first(u.Node, nil, u.Path) {
				continue
			} else if further, passed := t.mayPassOn(u); passed {
				follow(further)
			} else {
				uses = append(uses, u)
			}
		}
	}
	follow(start)
	return uses
}

func (t Tracer) mayPassOn(u Use) (next []Use, ok bool) {
	if next, ok := passOn(u); ok {
		return next, true
	}
	n, parent := u.Node, u.Node.Parent
	if parent == nil {
		return t.leaveAttribute(u)
	}
	loop, _ := parent.Loop()
	choice, _ := parent.Conditional()
	splat, inSplat := parent.Splat()
	switch name, isField := fieldHolding(n); {
	case isField:
		return holds(parent, u.Path.under(name)), true
	case parent.IsTuple() || n == loop.Value:
		return holds(parent, u.Path.under(AnyField)), true
	case n == splat.Source && len(u.Path) > 0:
		return throughSplat(splat, u.Path), true
	case n == choice.True || n == choice.False || inSplat:
		return holds(parent, u.Path), true
	case len(u.Path) == 0:
		return nil, false
	// From here on, n is a structure with the value in it.
	case n == loop.Coll:
		return readAll(loop.Uses(config.LoopValue), u.Path[1:]), true
	case parent.Function() == "":
		return holds(parent, u.Path[1:]), n.IndexKey() != nil
	}
	return throughFunction(u), !KeepsNoElements.Has(parent.Function())
}

// throughSplat follows a structure into X[*].a, where X is a list or else the one element.
func throughSplat(splat config.Splat, path Path) (next []Use) {
	var steps hcl.Traversal
	if SplatSteps(splat) != "" {
		steps = splat.Each.Expr.(*hclsyntax.RelativeTraversalExpr).Traversal
	} else if len(splat.Each.Kids) > 0 {
		return lose(splat.Node)
	}
	for _, inElement := range []Path{path[1:], path} {
		for _, u := range read(splat.Node, splat.Span(), steps, inElement) {
			if u.Step == nil {
				u.Path = u.Path.under(AnyField)
			}
			next = append(next, u)
		}
	}
	return next
}

// throughFunction follows a structure that holds the value into the result of a function.
func throughFunction(argument Use) (next []Use) {
	call, path := argument.Node.Parent, argument.Path
	if call.Expands() && argument.Node == call.Kids[len(call.Kids)-1] {
		path = path[1:]
	}
	switch name := call.Function(); {
	case len(path) == 0 || KeepsKeys.Has(name) || ChangesSecrecy.Has(name) || name == "lookup" && argument.Node != call.Kids[0]:
		return holds(call, path)
	case GivesElement.Has(name):
		return holds(call, path[1:])
	case name == "flatten":
		// Any of the levels may be a list, and so may the value itself.
		for ; len(path) > 0 && path[0] == AnyField; path = path[1:] {
			next = append(next, holds(call, path)...)
		}
		if len(path) == 0 {
			next = append(next, holds(call, nil)...)
		}
		return next
	case KeepsElements.Has(name) || GivesSublist.Has(name):
		return holds(call, path[1:].under(AnyField))
	case name == "keys" || name == "length":
		return nil
	}
	return lose(call)
}

func lose(n *config.Node) []Use { return []Use{{Node: n, Span: n.Span(), Lost: true}} }

// leaveAttribute follows a value that is the whole of an argument or of an output.
func (t Tracer) leaveAttribute(u Use) (next []Use, ok bool) {
	a := u.Node.Attr
	switch b := a.Block; {
	case a.Name == "for_each" || a.Repeats():
		if len(u.Path) > 0 {
			return readAll(b.Uses(config.EachValue), u.Path[1:]), true
		}
	case b.Type == "output" && a.Name == "value" && !t.StopsAtOutputs:
		calls, problem := t.View.Callers(b.Module)
		if problem != nil || b.Module.IsInstalled() { // Callers lists no remote calls
			next = lose(u.Node)
		}
		for _, call := range calls {
			path := u.Path.under(b.Name())
			if call.IsRepeated() {
				path = path.under(AnyField)
			}
			next = append(next, readAll(call.Module.References(call.Address()), path)...)
		}
		return next, true
	case b.IsCall() && !isReadable(t.View.Callee(b)):
		return lose(u.Node), true
	case b.IsCall():
		return readAll(t.View.Callee(b).References("var."+a.Name), u.Path), true
	}
	return nil, false
}

// isReadable is false for an installed module with a syntax error, which may hide a use and fails no run.
func isReadable(m *config.Module) bool { return m != nil && (!m.IsInstalled() || m.Validate() == nil) }

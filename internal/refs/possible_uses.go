package refs

import "tf-fixkeys/internal/config"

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
	_, inSplat := parent.Splat()
	switch name, isField := fieldHolding(n); {
	case isField:
		return holds(parent, u.Path.under(name)), true
	case parent.IsTuple() || n == loop.Value:
		return holds(parent, u.Path.under(AnyField)), true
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
	return holds(parent, pathInResult(u)), !KeepsNoElements.Has(parent.Function())
}

// pathInResult is where the value lies in the result of a function that is given a structure with it.
func pathInResult(argument Use) Path {
	call, path := argument.Node.Parent, argument.Path
	if call.Expands() || call.Function() == "lookup" && argument.Node == call.Kids[0] {
		path = path[1:]
	}
	for call.Function() == "flatten" && len(path) > 0 && path[0] == AnyField {
		path = path[1:]
	}
	return path
}

// leaveAttribute follows a value that is the whole of an argument or of an output.
func (t Tracer) leaveAttribute(u Use) (next []Use, ok bool) {
	a, lost := u.Node.Attr, Use{Node: u.Node, Span: u.Span, Lost: true}
	switch b := a.Block; {
	case a.Name == "for_each" || a.Repeats():
		if len(u.Path) > 0 {
			return readAll(b.Uses(config.EachValue), u.Path[1:]), true
		}
	case b.Type == "output" && a.Name == "value":
		calls, problem := t.View.Callers(b.Module)
		if problem != nil {
			next = append(next, lost)
		}
		for _, call := range calls {
			path := u.Path.under(b.Name())
			if call.IsRepeated() {
				path = path.under(AnyField)
			}
			next = append(next, readAll(call.Module.References(call.Address()), path)...)
		}
		return next, true
	case b.IsCall() && t.View.Callee(b) == nil:
		return []Use{lost}, true
	case b.IsCall():
		return readAll(t.View.Callee(b).References("var."+a.Name), u.Path), true
	}
	return nil, false
}

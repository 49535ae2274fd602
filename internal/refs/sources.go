package refs

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
)

// expr is an expression in one instance of its module.
type expr struct {
	*config.Node
	calls []*config.Block // through which the trace has entered that module, outermost first
}

func (e expr) at(n *config.Node) expr { return expr{n.Inner(), e.calls} }

func (e expr) lastCall() *config.Block {
	if len(e.calls) == 0 {
		return nil
	}
	return e.calls[len(e.calls)-1]
}

// backward is one trace from a value to the expressions that make it. Findings rest on it, so where
// only values could tell which expression gives a part, as in concat(a, b)[1], it stops.
type backward struct {
	Tracer
	seen       visits
	picked     map[*config.Node]bool // the loops of whose results one element is read, as in local.m.web
	incomplete bool                  // some of the value comes from where the trace cannot follow
	filtered   bool                  // a loop's filter may leave out any of the expressions found
}

func (t Tracer) backward() *backward {
	return &backward{Tracer: t, seen: visits{}, picked: map[*config.Node]bool{}}
}

func (b *backward) stop() []expr {
	b.incomplete = true
	return nil
}

// Parts lists the expressions that give a part of n's value. The parts at AnyField, "name"
// of [for s in var.subnets : { name = s.zone }] are s.zone.
func Parts(n *config.Node, path ...string) []*config.Node {
	return nodes(Tracer{}.backward().parts(expr{Node: n.Inner()}, path))
}

// Definition is the one expression that a reference such as local.a.b or x.name stands for. It is
// nil if n is no reference, or if its value may come from anywhere else.
func Definition(n *config.Node) *config.Node {
	b := Tracer{}.backward()
	if found := b.definitions(expr{Node: n.Inner()}, nil); len(found) == 1 && !b.incomplete {
		return found[0].Node
	}
	return nil
}

// Inline replaces a reference to a local, or to a field of one, by the expression that is written
// there. Unlike Definition it goes through no conditional, function or loop, which could make the
// reference fail or convert the value.
func Inline(n *config.Node) *config.Node {
	n = n.Inner()
	for range maxPath {
		ref := n.Ref()
		if ref.Kind != config.Local || n.Module().Local(ref.Name) == nil {
			break
		}
		definition := n.Module().Local(ref.Name).Root().Inner()
		for _, field := range pathOf(ref.Rest...) {
			values := written(definition, Path{field})
			if len(values) != 1 || !isSoleField(values[0]) {
				return n
			}
			definition = values[0].Inner()
		}
		n = definition
	}
	return n
}

func nodes(exprs []expr) []*config.Node {
	var found []*config.Node
	for _, e := range exprs {
		found = append(found, e.Node)
	}
	return found
}

// parts stops at the first expression that is the part, even if that is a reference.
func (b *backward) parts(e expr, path Path) []expr {
	switch {
	case len(path) == 0:
		return []expr{e}
	case b.seen.overLimit(path):
		return b.stop()
	case !b.seen.first(e.Node, e.lastCall(), path):
		return nil
	}
	if choice, ok := e.Conditional(); ok {
		return b.partsOfEach(e, path, choice.True, choice.False)
	}
	if path[0] == anyDepth {
		return b.flattened(e, path)
	}
	if loop, ok := e.Loop(); ok && !loop.For.Group && (loop.Key != nil || isPosition(path[0])) {
		b.picked[e.Node] = b.picked[e.Node] || path[0] != AnyField
		return b.parts(e.at(loop.Value), path[1:])
	}
	switch {
	case e.IsObject() && path[0] != AnyField:
		values, complete := fieldsNamed(e.Node, path[0])
		b.incomplete = b.incomplete || !complete
		return b.partsOfEach(e, path[1:], values...)
	case e.IsObject() || e.IsTuple():
		return b.partsOfEach(e, path[1:], written(e.Node, path)...)
	case e.Function() == "merge" && path[0] != AnyField:
		return b.fieldOfMerge(e, path)
	case KeepsKeys.Has(e.Function()):
		return b.partsOfAll(b.arguments(e), path)
	case KeepsElements.Has(e.Function()) && path[0] != AnyField:
		return b.stop()
	case e.Function() == "flatten":
		return b.partsOfEach(e, path[1:].under(anyDepth), e.Kids...)
	case KeepsElements.Has(e.Function()) && !e.Expands():
		return b.partsOfEach(e, path[1:].under(AnyField), e.Kids...)
	}
	return b.definitions(e, path)
}

func (b *backward) partsOfEach(e expr, path Path, values ...*config.Node) (found []expr) {
	for _, n := range values {
		found = append(found, b.parts(e.at(n), path)...)
	}
	return found
}

func isPosition(field string) bool {
	_, err := strconv.Atoi(field)
	return err == nil || field == AnyField
}

// written lists the values in an object or a tuple into which a path may lead.
func written(n *config.Node, path Path) (values []*config.Node) {
	for _, field := range n.Fields() {
		if path.startsWith(fieldName(field)) {
			values = append(values, field.Value)
		}
	}
	for i, element := range n.Kids {
		if n.IsTuple() && path.startsWith(strconv.Itoa(i)) {
			values = append(values, element)
		}
	}
	return values
}

// fieldsNamed lists the values of an object's fields of one name. A computed key may have that name too.
func fieldsNamed(object *config.Node, name string) (values []*config.Node, complete bool) {
	for _, field := range object.Fields() {
		if fieldName(field) == name {
			values = append(values, field.Value)
		}
	}
	return values, object.IsObject() && len(values) == len(written(object, Path{name}))
}

func (b *backward) partsOfAll(exprs []expr, path Path) (found []expr) {
	for _, e := range exprs {
		found = append(found, b.parts(e, path)...)
	}
	return found
}

// fieldOfMerge finds the last argument that has a field. In merge({ a = 1 }, var.x), that could be either.
func (b *backward) fieldOfMerge(call expr, path Path) []expr {
	for i, arg := range slices.Backward(b.arguments(call)) {
		values, complete := fieldsNamed(Inline(arg.Node), path[0])
		if len(values) > 0 || i == 0 {
			return b.parts(arg, path)
		}
		if !complete {
			break
		}
	}
	return b.stop()
}

// arguments takes those of f(list...) from the list.
func (b *backward) arguments(call expr) (args []expr) {
	for i, arg := range call.Kids {
		if call.Expands() && i == len(call.Kids)-1 {
			return append(args, b.parts(call.at(arg), Path{AnyField})...)
		}
		args = append(args, call.at(arg))
	}
	return args
}

// flattened goes into lists for as long as it finds lists.
func (b *backward) flattened(e expr, path Path) []expr {
	loop, isLoop := e.Loop()
	if e.IsTuple() || isLoop && loop.Key == nil || KeepsElements.Has(e.Function()) {
		return b.parts(e, path.under(AnyField))
	}
	if e.Function() == "try" {
		return b.partsOfEach(e, path, e.Kids...)
	}
	if e.Ref().Kind != config.NoRef {
		if found := b.definitions(e, path); len(found) > 0 {
			return found
		}
	}
	return b.parts(e, path[1:])
}

// definitions lists the parts at a path of what a reference stands for.
func (b *backward) definitions(e expr, path Path) []expr {
	if steps, ok := e.Expr.(*hclsyntax.RelativeTraversalExpr); ok {
		return b.partsOfEach(e, path.under(pathOf(steps.Traversal...)...), e.Kids...)
	}
	ref := e.Ref()
	path = path.under(pathOf(ref.Rest...)...)
	switch ref.Kind {
	case config.Local:
		if local := e.Module().Local(ref.Name); local != nil {
			return b.parts(e.at(local.Root()), path)
		}
	case config.LoopValue:
		if loop, _ := ref.Loop.Loop(); !b.picked[loop.Node] {
			found := b.parts(e.at(loop.Coll), path.under(AnyField))
			b.filtered = b.filtered || loop.Cond != nil && len(found) > 1
			return found
		}
	case config.Variable:
		if argument := e.lastCall().Attr(ref.Name); argument != nil {
			return b.parts(expr{argument.Root().Inner(), e.calls[:len(e.calls)-1]}, path)
		}
	case config.Call:
		if value, rest := b.output(e.Target(), path); value != nil && !slices.Contains(e.calls, e.Target()) {
			return b.parts(expr{value.Root().Inner(), append(slices.Clip(e.calls), e.Target())}, rest)
		}
	}
	return b.stop()
}

// output finds the value of the output to which a path leads from a module call.
func (b *backward) output(call *config.Block, path Path) (value *config.Attr, rest Path) {
	if call.IsRepeated() && len(path) > 0 {
		path = path[1:] // the instance key
	}
	if b.View == nil || call == nil || len(path) == 0 || b.View.Callee(call) == nil {
		return nil, nil
	}
	return b.View.Callee(call).Block("output." + path[0]).Attr("value"), path[1:]
}

// Passes reports whether the outermost caller gives n's value some part that passes a test. The calls
// lead to n's module.
func (t Tracer) Passes(n *config.Node, calls []*config.Block, test func(*config.Node) bool) bool {
	b := t.backward()
	var passes func(e expr) bool
	passes = func(e expr) bool {
		if len(e.calls) == 0 {
			return test(e.Node)
		}
		for part := range e.All() {
			isNew := part.Ref().Kind != config.NoRef && b.seen.first(part, e.lastCall(), nil)
			if isNew && slices.ContainsFunc(t.backward().definitions(e.at(part), nil), passes) {
				return true
			}
		}
		return false
	}
	return passes(expr{n, calls})
}

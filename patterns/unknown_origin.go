package patterns

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/refs"
)

// callsTo lists the module calls in the address of a block.
func callsTo(a *Analysis, address string) (calls []*config.Block) {
	block, _ := addrs.ParseBlock(address)
	m := a.Module
	for _, step := range block.Module.Calls() {
		calls = append(calls, m.Block(step.Name))
		m = a.View.Callee(m.Block(step.Name))
	}
	return calls
}

// Origin finds what makes the keys of the first broken block, and marks their apply-time parts. That is
// in the block's own module, or else in this one. It also returns the analysis of that module.
func (m UnknownKeys) Origin(a *Analysis) (key FragileKey, in *Analysis, ok bool) {
	if m.Broken[0].Attr("for_each") == nil {
		return key, nil, false
	}
	in = a
	if module := m.Broken[0].Module; module != a.Module {
		in = Analyse(a.View, module)
	}
	if !in.Module.IsInstalled() {
		if key, ok = m.ownOrigin(a, in); ok {
			return key, in, true
		}
	}
	for _, source := range a.tracerAcrossModules().Keys(m.Broken[0].Attr("for_each").Root(), m.Calls...) {
		if len(m.Calls) == 0 || source.Maker.Module() != a.Module || refs.SetList(source.Maker) != nil || len(source.Keys) == 0 {
			continue
		}
		if key, found := a.originForCall(source, source.Keys[0], m.Calls[0]).match(a.Flow.ApplyTime); found != nil && key.Refusal == nil {
			return key, a, true
		}
	}
	return FragileKey{}, nil, false
}

func (m UnknownKeys) ownOrigin(a, in *Analysis) (FragileKey, bool) {
	tests := []func(o *KeyOrigin, n *config.Node) bool{func(_ *KeyOrigin, n *config.Node) bool { return a.Flow.ApplyTime(n) }}
	if in != a {
		tests = []func(*KeyOrigin, *config.Node) bool{
			func(_ *KeyOrigin, n *config.Node) bool {
				return n.Ref().Kind != config.NoRef && m.isPassedApplyTime(a, n)
			},
			// Where the trace is lost, any variable may be the one.
			func(o *KeyOrigin, n *config.Node) bool {
				return n.Ref().Kind == config.Variable || n.Ref().Kind == config.LoopValue && n == o.Key.Inner()
			},
		}
	}
	for _, test := range tests {
		for _, o := range in.origins() {
			if o.Refusal != nil || !slices.Contains(o.Blocks, m.Broken[0]) {
				continue
			}
			if key, found := o.match(func(n *config.Node) bool { return test(o, n) }); found != nil || o.Key == nil {
				return key, true
			}
		}
	}
	return FragileKey{}, false
}

// isPassedApplyTime reports whether this module gives an expression of the broken block's module an apply-time value.
func (m UnknownKeys) isPassedApplyTime(a *Analysis, n *config.Node) bool {
	return refs.Tracer{View: a.View}.Passes(n, m.Calls, a.Flow.ApplyTime)
}

// SetOrigin reads the toset() that gives a block its keys as a map with known ones. Those may be
// positions, so it is for when Origin has nothing. Other blocks with the same set get the same keys.
func (a *Analysis) SetOrigin(b *config.Block, asMap func(list *config.Node) Table) (key FragileKey, isGuess, ok bool) {
	set := soleSet(b)
	if set == nil {
		return key, false, false
	}
	list := refs.SetList(set)
	table := asMap(list)
	o := tableOrigin(set, list, table.Text)
	o.Blocks, o.solver = []*config.Block{b}, a.Solver
	for _, other := range withForEach(a.Module) {
		twin := other.Attr("for_each").Root().Inner()
		if twin != set && twin.Text() == set.Text() && set.Outer().Parent == nil && !a.IsIgnored(twin.Span(), UnknownKey) {
			o.Origins = append(o.Origins, tableOrigin(twin, list, table.Text).Origins...)
		}
	}
	return FragileKey{KeyOrigin: o}, table.IsGuess, table.Text != ""
}

// soleSet is the toset() that gives a block all its keys, or nil.
func soleSet(b *config.Block) *config.Node {
	sources := refs.Tracer{}.Keys(b.Attr("for_each").Root())
	sources = slices.DeleteFunc(sources, func(s refs.KeySource) bool { return refs.IsEmpty(s.Maker) })
	if len(sources) != 1 || refs.SetList(sources[0].Maker) == nil || !sources[0].Maker.IsClosed() {
		return nil
	}
	return sources[0].Maker
}

// PassedTo tells the apply-time values that this module passes to one on the way to the broken block. It is nil for any other.
func (m UnknownKeys) PassedTo(a *Analysis, module *config.Module) func(*config.Node) bool {
	depth := slices.IndexFunc(m.Calls, func(call *config.Block) bool { return call.Module == module })
	if depth <= 0 {
		return nil
	}
	return func(n *config.Node) bool {
		return refs.Tracer{View: a.View}.Passes(n, m.Calls[:depth], a.Flow.ApplyTime)
	}
}

// Inputs lists the variables through which apply-time values reach the keys of the first broken block.
func (m UnknownKeys) Inputs(a *Analysis) (variables []*config.Block) {
	for n := range (refs.Tracer{}).Dependencies(m.Broken[0].Attr("for_each").Root()) {
		isWhole := n.Ref().Kind == config.Variable && len(n.Ref().Rest) == 0 && n.Target() != nil
		if isWhole && !slices.Contains(variables, n.Target()) && m.isPassedApplyTime(a, n) {
			variables = append(variables, n.Target())
		}
	}
	return variables
}

// ElementOrigin finds the loop whose elements, as in { for id in values(var.ids) : id => id }, are in the keys of a block.
func (a *Analysis) ElementOrigin(b *config.Block) (FragileKey, bool) {
	for _, o := range a.origins() {
		if o.Refusal != nil || o.Key == nil || !slices.Contains(o.Blocks, b) || o.Coll.Unwrap("values") == nil {
			continue
		}
		if key, found := o.match(func(n *config.Node) bool { return n.Ref().Kind == config.LoopValue && n.Ref().Loop == o.Loop.Node }); found != nil {
			return key, true
		}
	}
	return FragileKey{}, false
}

// IsCuredIn reports whether the first broken block can be planned in an edited tree.
func (m UnknownKeys) IsCuredIn(view *config.View) bool {
	return !slices.ContainsFunc(flow.New(view, view.Module(m.At.Block.Module.Dir)).Failures(), func(f *flow.Failure) bool {
		return slices.ContainsFunc(f.Broken, func(b flow.Broken) bool { return b.Address == m.broken })
	})
}

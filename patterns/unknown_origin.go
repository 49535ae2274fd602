package patterns

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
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

// TableOrigin is SetOrigin with AsMap.
func (a *Analysis) TableOrigin(b *config.Block) (FragileKey, bool) {
	return a.SetOrigin(b, func(list *config.Node) string { return a.AsMap(list, nil) })
}

// SetOrigin reads the toset() that gives a block its keys as a map with known ones. Those may be
// positions, so it is for when Origin has nothing.
func (a *Analysis) SetOrigin(b *config.Block, asMap func(list *config.Node) string) (FragileKey, bool) {
	sources := refs.Tracer{}.Keys(b.Attr("for_each").Root())
	sources = slices.DeleteFunc(sources, func(s refs.KeySource) bool { return refs.IsEmpty(s.Maker) })
	if len(sources) != 1 || refs.SetList(sources[0].Maker) == nil || !sources[0].Maker.IsClosed() {
		return FragileKey{}, false
	}
	list := refs.SetList(sources[0].Maker)
	table := asMap(list)
	o := tableOrigin(sources[0].Maker, list, table)
	o.Blocks, o.solver = []*config.Block{b}, a.Solver
	return FragileKey{KeyOrigin: o}, table != ""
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

// ListInput is the variable through which apply-time elements reach the keys of the first broken block, or nil.
func (m UnknownKeys) ListInput(a *Analysis) *config.Block {
	for n := range (refs.Tracer{}).Dependencies(m.Broken[0].Attr("for_each").Root()) {
		if ref := n.Ref(); ref.Kind != config.Variable || len(ref.Rest) > 0 || n.Target() == nil || !m.isPassedApplyTime(a, n) {
			continue
		}
		if ty, _, _ := n.Target().ValueType(); !ty.IsPrimitiveType() && !ty.IsMapType() && !ty.IsObjectType() {
			return n.Target()
		}
	}
	return nil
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

package eval

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// Member is one instance of a resource or of a module call, whose arguments are evaluated on demand.
type Member struct{ m *member }

// Members needs a Sample with a Trace. A block whose instances cannot be listed then has a single
// one, with the key addrs.ComputedKey and with symbols for each.key, each.value and count.index.
func (i *Instance) Members(b *config.Block) (members []Member) {
	i.ev.refill()
	for _, m := range i.expand(b).members {
		members = append(members, Member{m})
	}
	return members
}

// Address goes by Inputs.FormerKey.
func (m Member) Address() addrs.Instance { return m.m.address() }

// Child is the module that a call makes, or nil if that cannot be read.
func (m Member) Child() *Instance {
	child, _ := m.m.child()
	return child
}

// Arguments evaluates those that pass a test.
func (m Member) Arguments(wanted func(*config.Attr) bool) []Argument {
	m.m.in.ev.refill()
	return m.m.scope().arguments("", m.m.block, wanted)
}

// Element is each.value, or LIST[count.index] under count = length(LIST). Otherwise it is null.
func (m Member) Element() cty.Value {
	in, count := m.m.in, m.m.block.Attr("count")
	in.ev.refill()
	if m.m.each != cty.NilVal {
		return in.ev.comparable(m.m.each)
	}
	if position, ok := naturalNumber(m.m.key.Value()); ok && count != nil {
		if elements := in.countedElements(count); position < len(elements) {
			return in.ev.comparable(elements[position])
		}
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// countedElements finds the list whose length is the count, also under a condition.
func (i *Instance) countedElements(count *config.Attr) []cty.Value {
	x := i.expand(count.Block)
	if x.counted != nil {
		return x.counted
	}
	x.counted = []cty.Value{}
	for _, n := range slices.Backward(slices.Collect(refs.Inline(count.Root()).All())) {
		list := refs.Inline(n).Unwrap("length")
		if list == nil || !list.IsClosed() || isCompared(n) {
			continue
		}
		v, diags := i.scope().eval(list.Expr)
		if v = i.ev.as(v, anyList); diags == nil && hasParts(v) && bare(v).LengthInt() == len(x.members) {
			x.counted = partsOf(v).values
		}
	}
	return x.counted
}

// isCompared recognises the length in length(x) > 0 ? 1 : 0.
func isCompared(length *config.Node) bool {
	for at := length; at.Parent != nil; at = at.Parent {
		if c, ok := at.Parent.Conditional(); ok && c.Test == at {
			return true
		}
	}
	return false
}

// standIn gives a block whose instances cannot be listed one that stands for them all.
func (x *expansion) standIn(i *Instance, b *config.Block) {
	each := i.ev.Sample.step(i.ev.Sample.root(), "each.value").value()
	x.members, x.failure, x.source = []*member{{in: i, block: b, key: addrs.ComputedKey, each: each, source: cty.True}}, nil, cty.True
	if i.ev.Sample.FillsBlocks && isSwitch(b.Attr("count")) {
		x.members[0].key, x.members[0].each = addrs.IntKey(0), cty.NilVal
	}
}

// isSwitch recognises count = on ? 1 : 0.
func isSwitch(count *config.Attr) bool {
	if count == nil {
		return false
	}
	c, ok := count.Root().Inner().Conditional()
	return ok && slices.Contains([]string{"10", "01"}, c.True.Text()+c.False.Text())
}

func (m *member) standInBindings() []binding {
	key := m.in.ev.Sample.step(m.in.ev.Sample.root(), "each.key").value()
	return []binding{
		{name: "each", value: cty.ObjectVal(map[string]cty.Value{"key": key, "value": m.each})},
		{name: "count", value: cty.ObjectVal(map[string]cty.Value{"index": cty.Zero})},
	}
}

// withSource adds the code of an argument that is not known, and the value of each reference in it.
// One that is not known either is taken to be the same only in the same instance of the module.
func (s *scope) withSource(a Argument) Argument {
	if s.in.ev.trace() == nil || a.Value.IsWhollyKnown() {
		return a
	}
	a.Source = strings.Join(strings.Fields(a.Attr.Root().Text()), "")
	for _, t := range a.Attr.Root().Expr.Variables() {
		v, _ := s.eval(&hclsyntax.ScopeTraversalExpr{Traversal: t})
		if v, _ = s.in.ev.comparable(v).UnmarkDeep(); v.IsWhollyKnown() {
			a.Source += " " + hex.EncodeToString(digestOf(s.in.ev.trace().Describe(fmt.Sprintf("%#v", v)).Pattern))
		} else {
			a.Source += " in " + s.in.Address.String()
		}
	}
	return a
}

package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/secrets"
	"tf-fixkeys/internal/state"
)

// member is one instance of a resource, data source or module call.
type member struct {
	in     *Instance
	block  *config.Block
	key    addrs.Key
	each   cty.Value // each.value
	source cty.Value // for_each or count, for its marks

	callee     *Instance
	attributes map[string]*cty.Value
}

var (
	metaArguments = []string{"count", "for_each", "provider", "depends_on"}
	stateMarks    = state.Marks{Sensitive: cty.NewValueMarks(funcs.Sensitive), Untyped: cty.NewValueMarks(untyped{})}
)

func (m *member) address() addrs.Instance {
	key := m.key
	if former := m.in.ev.FormerKey; former != nil {
		key = former(m.in, m.block, key)
	}
	return m.in.Address.Block(m.block.Address()).Instance(key)
}

func (m *member) scope() *scope {
	s := m.in.scope()
	if m.key == addrs.ComputedKey {
		s.bindings = m.standInBindings()
	}
	switch key := m.key.Value(); key.Type() {
	case cty.String:
		each := cty.ObjectVal(map[string]cty.Value{"key": key, "value": m.each})
		s.bindings = []binding{{name: "each", value: withSecrecy(each, m.source)}}
	case cty.Number:
		s.bindings = []binding{{name: "count", value: cty.ObjectVal(map[string]cty.Value{"index": key})}}
	}
	return s
}

func (m *member) child() (*Instance, *Failure) {
	if m.callee != nil {
		return m.callee, nil
	}
	callee := m.in.ev.view.Callee(m.block)
	if callee == nil {
		return nil, whyUnread(m.block)
	}
	for at := m; at != nil; at = at.in.call {
		if at.in.Module == callee {
			return nil, fail(Invalid, m.block.Address(), "calls a module that calls it, in a cycle")
		}
	}
	if !m.in.ev.spend(callSteps) {
		return nil, new(*errSteps)
	}
	m.callee = &Instance{
		Module: callee, Address: m.address().Child(),
		ev: m.in.ev, call: m, path: m.in.childPath(m.block, callee),
	}
	return m.callee, nil
}

func whyUnread(call *config.Block) *Failure {
	failure := &Failure{Kind: OutOfSight, Subject: call.Address(), NeedsInit: call.NeedsInit()}
	switch {
	case call.HasDifferingCopies():
		failure.Reason = "is a remote module whose installed copies differ"
	case failure.NeedsInit:
		failure.Reason = "is a remote module that is not installed"
	case call.ResolvedDir() == "":
		failure.Reason = "has a source or a version that is not a literal"
	default:
		failure.Reason = "has a source that is missing or cannot be read"
	}
	return failure
}

func (m *member) value() cty.Value {
	if m.block.IsCall() {
		if _, failure := m.child(); failure != nil {
			return m.orSymbol(failure)
		}
	}
	return cty.CapsuleVal(opaqueType, &opaque{member: m})
}

// orSymbol is the whole instance, where it is not known offline.
func (m *member) orSymbol(why *Failure) cty.Value {
	if m.in.ev.Sample == nil {
		return why.Value()
	}
	return m.symbol().value()
}

func (m *member) recorded() *state.Object {
	if m.block.Type != "data" && !m.in.ev.Applied {
		return nil
	}
	return m.in.ev.State.Object(m.address())
}

// missing is why an attribute of a resource, or with "" the whole of it, is not known.
func (m *member) missing(name string) *Failure {
	address := m.block.Address()
	switch {
	case m.recorded() != nil && name == "":
		return fail(OutOfSight, address, "is used as a whole, which takes the provider's schema")
	case m.recorded() != nil:
		return fail(OutOfSight, address+"."+name, "cannot be read from state")
	case m.block.Type == "data":
		return m.unread(address, "is a data source, and no state that the tool has read holds it")
	case m.schema(name).IsPlanned():
		return &Failure{Kind: OutOfSight, Subject: address + "." + name, Reason: "has the provider's default", NeedsState: true}
	case name != "":
		address += "." + name
	}
	return fail(ApplyTime, address, "is not known until apply")
}

func (m *member) schema(name string) *state.Attribute {
	return m.in.ev.Schemas.Attribute(m.block.Type, m.block.Labels[0], name)
}

// unread is the failure for a value that only the provider can give. A state has those of a data source.
func (m *member) unread(subject, reason string) *Failure {
	return &Failure{Kind: OutOfSight, Subject: subject, Reason: reason, NeedsState: m.block.Type == "data"}
}

// attribute is an attribute of a resource or data source. Without the schema, any name may be one.
func (m *member) attribute(name string) cty.Value {
	subject := func() string { return m.block.Address() + "." + name }
	v := remember(&m.attributes, name, func() cty.Value {
		if v, ok := m.recorded().Attribute(name, stateMarks); ok {
			return m.fromState(name, v)
		}
		a := m.block.Attr(name)
		if a == nil || slices.Contains(metaArguments, name) {
			if slices.ContainsFunc(m.block.Blocks, func(b *config.Block) bool { return b.Type == name || b.Name() == name }) {
				return m.unread(subject(), "is a nested block, whose value takes the provider's schema").Value()
			}
			return m.missing(name).Value()
		}
		if ignoresChanges(m.block, name) {
			return fail(ApplyTime, subject(), "is under ignore_changes, so only state has its value").Value()
		}
		return m.configured(a)
	}, subject)
	v = m.schema(name).MarkSensitive(v, stateMarks.Sensitive)
	if t := m.in.ev.trace(); t != nil && !v.IsKnown() && m.block.Labels[0] == "aws_partition" && (name == "partition" || name == "id") {
		return cty.StringVal(t.guesses.awsPartition())
	}
	if m.in.ev.Sample != nil && !v.IsKnown() {
		return withSecrecy(m.in.ev.Sample.step(m.symbol(), name).value(), v)
	}
	return v
}

func (m *member) fromState(name string, v cty.Value) cty.Value {
	if limit := m.in.ev.survey(v).limit; limit != nil {
		return limit.Value()
	}
	if !v.IsWhollyKnown() {
		v = settle(v, m.missing(name))
	}
	// The engine does not mark the output of a terraform_data whose input is secret.
	if name == "output" && m.block.Labels[0] == "terraform_data" {
		if input, ok := m.recorded().Attribute("input", stateMarks); ok && input.HasMarkDeep(funcs.Sensitive) {
			return v.Mark(funcs.Disclosed)
		}
	}
	if m.block.Labels[0] != "terraform_data" && !secrets.HoldsNames(name) {
		// OpenTofu's state does not say what the provider's schema marks as sensitive.
		return markText(v, anyDepth, funcs.Private(m.block.Address()+"."+name+" is read from state"))
	}
	return v
}

// configured is an argument as it reads back. A provider converts it to a type of its own, fills in
// nulls and adds fields, so only strings, numbers, bools and flat collections of strings are taken.
func (m *member) configured(a *config.Attr) cty.Value {
	v := m.scope().define(a)
	if m.block.Labels[0] == "terraform_data" {
		return v
	}
	if v = v.Mark(funcs.ReadBack); secrets.InName(m.block.Labels[0] + "." + a.Name) {
		v = v.Mark(funcs.Private(m.block.Address() + "." + a.Name + " is named like one"))
	}
	switch {
	case !v.IsKnown() || unordered(v):
		return dependent(v)
	case v.IsNull():
		return withSecrecy(m.missing(a.Name).Value(), v)
	case v.Type().IsPrimitiveType():
		return v
	case hasParts(v):
		p := partsOf(v)
		flat := !slices.ContainsFunc(p.values, func(v cty.Value) bool { return v.IsKnown() && (v.Type() != cty.String || v.IsNull()) })
		if m.in.ev.spend(len(p.values)) && flat && (p.names != nil || inSetOrder(p.values)) {
			return withSecrecy(p.structure(), v).Mark(untyped{})
		}
	}
	return withSecrecy(m.unread(m.block.Address()+"."+a.Name, "is converted by the provider's schema").Value(), v)
}

func ignoresChanges(b *config.Block, name string) bool {
	a := b.Nested("lifecycle").Attr("ignore_changes")
	if a == nil {
		return false
	}
	if !a.Root().IsTuple() {
		return true // ignore_changes = all
	}
	return slices.ContainsFunc(a.Root().Kids, func(n *config.Node) bool {
		if e, ok := n.Expr.(*hclsyntax.ScopeTraversalExpr); ok {
			return e.Traversal.RootName() == name
		}
		text, ok := n.StringLiteral()
		return !ok || text == name || !hclsyntax.ValidIdentifier(text)
	})
}

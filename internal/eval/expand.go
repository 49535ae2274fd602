package eval

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
)

// expansion is the instances of a block, in the order of their keys, or why they are not known.
type expansion struct {
	members []*member
	failure *Failure
	source  cty.Value   // for_each or count, for its marks
	counted []cty.Value // see countedElements
}

func (i *Instance) expand(b *config.Block) *expansion {
	if x, ok := i.expansions[b]; ok {
		return x
	}
	put(&i.expansions, b, &expansion{failure: fail(Invalid, b.Address(), "depends on itself, in a cycle")})
	x := &expansion{source: cty.True}
	add := func(key addrs.Key, each cty.Value) {
		x.members = append(x.members, &member{in: i, block: b, key: key, each: each, source: x.source})
	}
	forEach, count := b.Attr("for_each"), b.Attr("count")
	switch {
	case !b.IsResource() && !b.IsCall() && !b.IsAction():
		add(addrs.NoKey, cty.NilVal)
	case i.Module.Broken() != nil || i.Module.SkippedDefining(b.Address()) != nil:
		x.failure = fail(OutOfSight, b.Address(), "may be overridden in a file that cannot be read")
	case forEach != nil && count != nil:
		x.failure = misuse(count, "stands beside for_each")
	case forEach != nil:
		x.source = i.scope().define(forEach)
		x.failure = i.forEach(forEach, x.source, add)
	case count != nil:
		x.source = i.scope().define(count)
		x.failure = i.count(count, x.source, add)
	case enabledBy(b) != nil:
		x.failure = i.enabled(enabledBy(b), add)
	default:
		add(addrs.NoKey, cty.NilVal)
	}
	if i.ev.trace() != nil && (x.failure != nil || len(x.members) == 0 && i.ev.Sample.FillsBlocks) {
		x.standIn(i, b)
	}
	i.expansions[b] = x
	return x
}

func misuse(a *config.Attr, reason string) *Failure {
	return fail(Invalid, "the "+a.Name+" of "+a.Address(), "%s", reason)
}

func (i *Instance) forEach(a *config.Attr, v cty.Value, add func(addrs.Key, cty.Value)) *Failure {
	v = i.ev.as(opened(v), anyMap)
	if maybeSet(v) && i.ev.survey(v).limit == nil {
		// A list would be an error, so it is a set.
		if set, ok := i.ev.convert(v, cty.Set(cty.DynamicPseudoType), nil); ok {
			v = set
		}
	}
	switch ty := v.Type(); {
	case !v.IsKnown() || unordered(v):
		return cmp.Or(causeOf(v), errUntraced)
	case v.HasMark(funcs.Sensitive):
		return misuse(a, isSensitive)
	case v.IsNull():
		return misuse(a, "is null")
	case !isMapping(ty) && !ty.IsSetType():
		return misuse(a, isNoMapOrSet)
	case bare(v).LengthInt() > maxInstances:
		return errInstances
	case !i.ev.spend(bare(v).LengthInt()):
		return errSteps
	}
	for key, element := range elements(v) {
		name, ok := knownString(key)
		if !ok {
			return misuse(a, holdsNonStrings)
		}
		add(addrs.StringKey(name), element)
	}
	return nil
}

func (i *Instance) count(a *config.Attr, v cty.Value, add func(addrs.Key, cty.Value)) *Failure {
	v, ok := i.ev.toPrimitive(v, cty.Number)
	n, counts := naturalNumber(v)
	switch {
	case ok && !v.IsKnown():
		return cmp.Or(causeOf(v), errUntraced)
	case !ok || !counts:
		return misuse(a, "is not a whole number of zero or more")
	case n > maxInstances:
		return errInstances
	case !i.ev.spend(n):
		return errSteps
	}
	for index := range n {
		add(addrs.IntKey(index), cty.NilVal)
	}
	return nil
}

// enabledBy is OpenTofu's switch for a single instance, or nil.
func enabledBy(b *config.Block) *config.Attr { return b.Nested("lifecycle").Attr("enabled") }

func (i *Instance) enabled(a *config.Attr, add func(addrs.Key, cty.Value)) *Failure {
	switch v, ok := i.ev.toPrimitive(i.scope().define(a), cty.Bool); {
	case !ok:
		return misuse(a, "is not a bool")
	case !v.IsKnown():
		return cmp.Or(causeOf(v), errUntraced)
	case bare(v).True():
		add(addrs.NoKey, cty.NilVal)
	}
	return nil
}

// value is what a reference to the block gives.
func (x *expansion) value(b *config.Block) cty.Value {
	if x.failure != nil {
		return x.failure.Value()
	}
	if len(x.members) == 1 && x.members[0].key == addrs.ComputedKey {
		return x.members[0].symbol().value()
	}
	var p parts
	for _, m := range x.members {
		p.names, p.values = append(p.names, m.key.Text()), append(p.values, m.value())
	}
	isTyped := len(x.members) > 0 && x.members[0].in.ev.Sample != nil && x.members[0].callee != nil && x.members[0].callee.Module.HasTypedOutputs()
	switch {
	case isTyped && b.Attr("for_each") != nil:
		return withSecrecy(p.as(anyMap), x.source)
	case isTyped && b.Attr("count") != nil:
		return p.as(anyList)
	case b.Attr("for_each") != nil:
		return withSecrecy(cty.ObjectVal(p.byName()), x.source)
	case b.Attr("count") != nil:
		return cty.TupleVal(p.values)
	case len(p.values) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return p.values[0]
}

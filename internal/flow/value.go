package flow

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// kind is the shape of a value. Where a value may be of two kinds, it counts as the greater constant.
type kind uint8

const (
	unsure kind = iota
	scalar
	list
	set
	mapping
)

// value is what a first plan may know of an expression. The zero value is one that is not known
// offline, such as a variable of the top module. It is taken to be known to the plan.
type value struct {
	unknown causes     // why the value as a whole may be apply-time
	literal *cty.Value // a primitive or null, if it is always that
	body    *body      // what it holds, or would hold if it were known
	via     *route     // how the contents of body got here
	kind    kind

	identity *identity       // nil if nothing tells it from other values
	declared *lazy[cty.Type] // of a part of a variable of the top module
	enabled  premises        // they hold whenever it is not 0 or empty

	failed   bool // evaluating it is always an error, or it is never reached
	present  bool // the lookup that gave it cannot fail
	notNull  bool
	nonEmpty bool // though apply-time, it is known to be neither "" nor 0
	untyped  bool // not even its type is known before apply
	sized    bool // though apply-time, its type gives its keys and length
}

var (
	failure = value{failed: true}
	null    = constant(cty.NullVal(cty.DynamicPseudoType))
)

func constant(v cty.Value) value {
	switch {
	case !v.IsKnown(), v.Type() == cty.String && !v.IsNull() && len(v.AsString()) > maxText:
		return value{}
	case v.IsNull():
		return value{literal: &v, present: true}
	case v.Type().IsPrimitiveType():
		return value{literal: &v, kind: scalar, present: true, notNull: true}
	}
	var entries []entry
	for key, element := range v.Elements() {
		entries = append(entries, entry{constant(key), later(func() value { return constant(element) }), true})
	}
	return collection(kindOf(v.Type()), entries)
}

func kindOf(t cty.Type) kind {
	switch {
	case t.IsPrimitiveType():
		return scalar
	case t.IsListType(), t.IsTupleType():
		return list
	case t.IsSetType():
		return set
	case t.IsMapType(), t.IsObjectType():
		return mapping
	}
	return unsure
}

func number(n int) value { return constant(cty.NumberIntVal(int64(n))) }

// derived is a result that is never null, and is apply-time for the given causes.
func derived(k kind, cs causes) value { return value{unknown: cs, kind: k, notNull: true} }

// isBlank reports whether v has no contents, no constant value and no cause to follow.
func (v value) isBlank() bool { return v.body == nil && v.literal == nil && len(v.unknown) == 0 }

func (v value) isFailed() bool { return v.failed }

func (v value) isNull() bool { return v.literal != nil && v.literal.IsNull() }

// as returns the literal converted to a primitive type.
func (v value) as(t cty.Type) (cty.Value, bool) {
	if v.literal == nil || v.isNull() {
		return cty.NilVal, false
	}
	converted, err := convert.Convert(*v.literal, t)
	return converted, err == nil
}

func (v value) text() (string, bool) {
	if s, ok := v.as(cty.String); ok {
		return s.AsString(), true
	}
	return "", false
}

func (v value) is(want bool) bool {
	b, ok := v.as(cty.Bool)
	return ok && b.True() == want
}

// hiddenBy makes v apply-time as a whole, and keeps what it would hold otherwise.
func (v value) hiddenBy(cs causes) value {
	if len(cs) > 0 && !v.failed {
		v.unknown, v.literal, v.sized = v.unknown.and(cs), nil, false
	}
	return v
}

// through adds a step to the trace of everything in v.
func (v value) through(r *route) value {
	v.unknown = v.unknown.through(r)
	if v.body != nil {
		v.via = r.then(v.via)
	}
	return v
}

// anywhere lists the causes of every apply-time part of v.
func (v value) anywhere() causes { return v.anywhereBelow(0) }

func (v value) anywhereBelow(depth int) causes {
	if v.body == nil || depth > maxDepth {
		return v.unknown
	}
	return v.unknown.and(v.body.causes(depth).through(v.via))
}

// either is a value that may be any of the options.
func either(options ...value) value {
	all := len(options)
	options = slices.DeleteFunc(slices.Clone(options), value.isFailed)
	if len(options) == 0 {
		return failure
	}
	v := options[0]
	v.present = v.present && len(options) == all
	shared := true
	for _, o := range options[1:] {
		if v.literal != nil && (o.literal == nil || !v.literal.RawEquals(*o.literal)) {
			v.literal = nil
		}
		v.unknown, v.kind = v.unknown.and(o.unknown), max(v.kind, o.kind)
		v.present, v.untyped, v.sized = v.present && o.present, v.untyped || o.untyped, v.sized && o.sized
		v.identity, v.declared, v.enabled = nil, nil, nil
		shared = shared && o.body == v.body && o.via.needs().include(v.via.needs())
	}
	// Once one option is apply-time, only such options matter: the plan knows the others in full.
	v.notNull = !slices.ContainsFunc(options, func(o value) bool { return !o.notNull && (len(o.unknown) > 0 || len(v.unknown) == 0) })
	v.nonEmpty = !slices.ContainsFunc(options, func(o value) bool { return !o.nonEmpty && len(o.unknown) > 0 })
	if !shared {
		v.body, v.via = alternatives(options), nil
	}
	return v
}

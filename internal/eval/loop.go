package eval

import (
	"iter"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// gathered is what the iterations of a for expression have produced.
type gathered struct {
	values []cty.Value
	groups map[string][]cty.Value
	shape  cty.Value // unknown or secret if the collection, a key or a filter is

	element cty.Value            // the key or position of the current element
	firsts  map[string]cty.Value // that of the first element to give each key; nil for a set
}

func (g *gathered) dependsOn(v cty.Value) bool {
	if v.IsKnown() {
		g.shape = withSecrecy(g.shape, v)
	} else {
		g.shape = dependent(g.shape, v)
	}
	return v.IsKnown()
}

func (s *scope) loop(e *hclsyntax.ForExpr) (cty.Value, hcl.Diagnostics) {
	collection, diags := s.eval(e.CollExpr)
	if diags != nil {
		return cty.DynamicVal, diags
	}
	switch collection = s.in.ev.asLooped(opened(collection)); {
	case !collection.IsKnown(), unordered(collection) && (e.KeyExpr == nil || e.Group):
		return dependent(collection), nil
	case !hasParts(collection):
		return problem("Iteration over a value that is null or no collection", e.CollExpr)
	}
	g := &gathered{groups: map[string][]cty.Value{}, shape: withSecrecy(cty.True, collection)}
	if e.KeyExpr != nil && !collection.Type().IsSetType() && !maybeSet(collection) {
		g.firsts = map[string]cty.Value{}
	}
	outer := len(s.bindings)
	defer func() { s.bindings = s.bindings[:outer] }()
	for key, v := range elements(collection) {
		if !s.in.ev.spend(2) {
			return errSteps.Value(), nil
		}
		s.bindings = append(s.bindings[:outer], binding{name: e.KeyVar, value: key}, binding{name: e.ValVar, value: v})
		g.element = key
		if diags := s.iteration(e, g); diags != nil {
			duplicateIn(diags).hideIfSecret(collection)
			if unordered(collection) {
				return dependent(collection), nil // two unknown elements that give one key may turn out to be one
			}
			return errUntraced.Value(), diags
		}
	}
	if !g.shape.IsKnown() {
		return g.shape, nil
	}
	return withSecrecy(g.result(e), g.shape), nil
}

func (s *scope) iteration(e *hclsyntax.ForExpr, g *gathered) hcl.Diagnostics {
	if e.CondExpr != nil {
		keep, diags := s.primitive(e.CondExpr, cty.Bool, "Invalid 'for' condition")
		if diags != nil || !g.dependsOn(keep) || bare(keep).False() {
			return diags
		}
	}
	if e.KeyExpr == nil {
		v, diags := s.eval(e.ValExpr)
		g.values = append(g.values, v)
		return diags
	}
	key, diags := s.primitive(e.KeyExpr, cty.String, "Invalid object key")
	if diags != nil || !g.dependsOn(key) {
		return diags
	}
	name := bare(key).AsString()
	v, diags := s.eval(e.ValExpr)
	g.groups[name] = append(g.groups[name], v)
	if len(g.groups[name]) > 1 && !e.Group {
		return g.duplicate(e, name)
	}
	if g.firsts != nil {
		g.firsts[name] = g.element
	}
	return diags
}

func (g *gathered) duplicate(e *hclsyntax.ForExpr, key string) hcl.Diagnostics {
	d := &Duplicate{Key: key, expr: e}
	if g.firsts != nil {
		d.Elements = []cty.Value{bare(g.firsts[key]), bare(g.element)}
	}
	d.hideIfSecret(g.shape)
	_, diags := problem("Duplicate object key", e.KeyExpr)
	diags[0].Extra = d
	return diags
}

func (g *gathered) result(e *hclsyntax.ForExpr) cty.Value {
	if e.KeyExpr == nil {
		return cty.TupleVal(g.values)
	}
	fields := make(map[string]cty.Value, len(g.groups))
	for name, values := range g.groups {
		fields[name] = values[0]
		if e.Group {
			fields[name] = cty.TupleVal(values)
		}
	}
	return cty.ObjectVal(fields)
}

// elements yields the keys and values of a loop. As in HCL, they lack the collection's secrecy,
// which the loop's result has.
func elements(collection cty.Value) iter.Seq2[cty.Value, cty.Value] {
	cause := causeOf(collection)
	return func(yield func(key, v cty.Value) bool) {
		for key, v := range bare(collection).Elements() {
			if cause != nil {
				key, v = settle(key, cause), settle(v, cause)
			}
			if maybeSet(collection) {
				key = errSchema.Value() // a position in a list, the element in a set
			}
			if !yield(key, looseIn(collection, v)) {
				return
			}
		}
	}
}

func (s *scope) splat(e *hclsyntax.SplatExpr) (cty.Value, hcl.Diagnostics) {
	source, diags := s.eval(e.Source)
	source = s.in.ev.as(source, anyList)
	switch sequence := isSequence(source.Type()); {
	case diags != nil:
		return cty.DynamicVal, diags
	case !source.IsKnown() || unordered(source):
		return dependent(source), nil
	case source.IsNull() && sequence:
		return problem("Splat of null value", e)
	case source.IsNull():
		return withSecrecy(cty.EmptyTupleVal, source), nil
	case !sequence:
		source = withSecrecy(cty.TupleVal([]cty.Value{source}), source)
	}
	var p parts
	outer := len(s.bindings)
	defer func() { s.bindings = s.bindings[:outer] }()
	for _, item := range elements(source) {
		s.bindings = append(s.bindings[:outer], binding{item: e.Item, value: item})
		v, diags := s.eval(e.Each)
		if diags != nil {
			return errUntraced.Value(), diags
		}
		p.values = append(p.values, v)
		if s.in.ev.steps < 0 {
			return errSteps.Value(), nil
		}
	}
	if source.Type().IsTupleType() {
		return inherit(p.structure(), source), nil
	}
	return s.splatList(e, source, p)
}

// splatList makes the list that a splat of a list or set gives. An empty one has an element type too.
func (s *scope) splatList(e *hclsyntax.SplatExpr, source cty.Value, p parts) (cty.Value, hcl.Diagnostics) {
	if limit := s.in.ev.survey(p.values...).limit; limit != nil {
		return limit.Value(), nil
	}
	if len(p.values) > 0 {
		return inherit(p.as(cty.List(cty.DynamicPseudoType)), source), nil
	}
	if slices.Contains([]cty.Type{cty.DynamicPseudoType, opaqueType}, source.Type().ElementType()) {
		return inherit(cty.ListValEmpty(cty.DynamicPseudoType), source), nil
	}
	doubt := s.doubt
	s.bindings = append(s.bindings, binding{item: e.Item, value: cty.UnknownVal(source.Type().ElementType())})
	sample, diags := s.eval(e.Each)
	s.doubt = doubt
	return inherit(cty.ListValEmpty(sample.Type()), source), diags
}

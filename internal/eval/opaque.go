package eval

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// opaque is an instance of a resource or module inside a value. Its attributes are computed on demand.
// It is no cty object, because keys() or length() would then see only the attributes that are known offline.
type opaque struct {
	member *member
	layers []cty.Value // in place of member: the arguments of a merge with a resource instance among them
}

var opaqueType = cty.Capsule("instance", reflect.TypeFor[opaque]())

func opaqueOf(v cty.Value) *opaque {
	if !v.Type().IsCapsuleType() || !v.IsKnown() || v.IsNull() {
		return nil
	}
	o, _ := bare(v).EncapsulatedValue().(*opaque)
	return o
}

func (o *opaque) isModule() bool { return o.member != nil && o.member.block.IsCall() }

// attribute fails only for an output that a module does not have.
func (o *opaque) attribute(name string) (cty.Value, bool) {
	switch {
	case o.isModule():
		if b := o.member.callee.Block("output." + name); b != nil {
			return o.member.callee.output(b), true
		}
		return cty.NilVal, false
	case o.member != nil:
		return o.member.attribute(name), true
	}
	for _, layer := range slices.Backward(o.layers) {
		if inner := opaqueOf(layer); inner != nil {
			v, _ := inner.attribute(name)
			if !v.IsKnown() {
				v = dependent(v) // it may be missing here, and come from a layer below
			}
			return v, true
		}
		if v, ok := bare(layer).AsValueMap()[name]; ok {
			return looseIn(layer, v), true
		}
	}
	return cty.NilVal, false
}

// whole is a module instance as the object of its outputs. Any other is unknown.
func (o *opaque) whole() cty.Value {
	if o.member == nil {
		return opaqueOf(o.layers[0]).whole()
	}
	if !o.isModule() {
		return o.member.orSymbol(o.member.missing(""))
	}
	callee, outputs := o.member.callee, map[string]cty.Value{}
	for _, b := range callee.Module.Blocks {
		if b.Type == "output" {
			outputs[b.Name()] = callee.output(cmp.Or(callee.Block(b.Address()), b))
		}
	}
	return cty.ObjectVal(outputs)
}

// opened replaces v if it is an instance itself.
func opened(v cty.Value) cty.Value {
	if o := opaqueOf(v); o != nil {
		return withSecrecy(o.whole(), v)
	}
	return v
}

// reveal replaces the instances in v at any depth, and surveys the result.
func (ev *evaluator) reveal(v cty.Value) (cty.Value, survey) {
	for {
		found := ev.survey(v)
		if found.limit != nil {
			return found.limit.Value(), survey{limit: found.limit, cause: found.limit}
		}
		if !found.instances {
			return v, found
		}
		v = openAll(v)
	}
}

func openAll(v cty.Value) cty.Value {
	if hasParts(v) {
		return mapParts(v, openAll)
	}
	return opened(v)
}

// mergeInstances does merge when a resource instance is an argument.
func mergeInstances(args []cty.Value) (cty.Value, bool) {
	var layers []cty.Value
	for _, arg := range args {
		if o := opaqueOf(arg); o != nil && !o.isModule() {
			layers = []cty.Value{arg} // it hides the earlier ones, since it may have any attribute
		} else if layers != nil && !arg.IsNull() {
			layers = append(layers, opened(arg))
		}
	}
	if layers == nil {
		return cty.NilVal, false
	}
	for _, arg := range args {
		if !arg.IsKnown() || !arg.IsNull() && opaqueOf(arg) == nil && !isMapping(arg.Type()) {
			return cty.NilVal, false
		}
	}
	return withSecrecy(cty.CapsuleVal(opaqueType, &opaque{layers: layers}), args...), true
}

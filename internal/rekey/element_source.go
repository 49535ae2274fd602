package rekey

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/refs"
)

// elementSource is what bare elements are made from, where that shows them to be no names.
type elementSource struct {
	setting string       // what they are, for a message
	keysOf  *config.Node // the map whose values they are
	list    *config.Node // the list that has one element for each of them
}

// sourceOf recognises these, but not distinct(var.users[*].role), which lists the roles themselves:
//
//	values(var.owner_by_app)
//	var.users[*].role
//	[for name in var.names : var.sizes[name]]
//	[for name in var.names : "${name}:${var.app_version}"]
func (f finder) sourceOf(l level) elementSource {
	n := refs.Inline(l.collection)
	for n.Unwrap("tolist") != nil {
		n = refs.Inline(n.Unwrap("tolist"))
	}
	if m := n.Unwrap("values"); m != nil {
		return elementSource{setting: "the values of a map", keysOf: m}
	}
	if splat, ok := n.Splat(); ok {
		steps := refs.SplatSteps(splat)
		return elementSource{setting: describingAttribute(steps[strings.LastIndex(steps, ".")+1:]), list: splat.Source}
	}
	loop, ok := n.Loop()
	if !ok || loop.Key != nil {
		return elementSource{}
	}
	source := elementSource{setting: derivedSetting(loop)}
	if loop.Cond == nil {
		source.list = loop.Coll
	}
	return source
}

func derivedSetting(loop config.Loop) string {
	value := loop.Value.Inner()
	if ref := value.Ref(); ref.Loop == loop.Node && len(ref.Rest) > 0 {
		return describingAttribute(lastName(value))
	}
	if name := settingIn(value); name != "" {
		return "settings (" + name + ")"
	}
	var key *config.Node
	if subscript, ok := value.Subscript(); ok {
		key = subscript.Key
	} else if value.Function() == "lookup" && len(value.Kids) > 1 {
		key = value.Kids[1]
	}
	if key != nil && key.Ref().Kind == config.LoopValue && loop.Coll.Function() != "range" {
		return "looked up by another value"
	}
	return ""
}

func describingAttribute(name string) string {
	if meaningOf(name, nil) < qualifier {
		return ""
	}
	return "settings (" + name + ")"
}

// settingIn finds app_version in "${name}:${var.app_version}". It passes over the value of a loop,
// as tier in "${tier}-subnet", which is what the text is a name for.
func settingIn(text *config.Node) string {
	for n := range text.All() {
		ref := n.Ref()
		if ref.Kind == config.NoRef || ref.Loop != nil && len(ref.Rest) == 0 {
			continue
		}
		name := ref.Name
		if len(ref.Rest) > 0 {
			name = addrs.StepName(ref.Rest[len(ref.Rest)-1])
		}
		if isSetting(name) {
			return name
		}
	}
	return ""
}

// namesByPosition finds better identities than the bare elements of a counted list, at the same
// position of another: one that names the instances, or the one that they are made from.
func (f finder) namesByPosition(l level) (exprs []string) {
	if f.Counted == nil || l.value != f.element() || f.isCalledName(l) {
		return nil
	}
	at := "[" + f.Counted.Position + "]"
	for _, pick := range f.Counted.Parallel {
		if subscript, ok := pick.Subscript(); ok && isInstanceName(pick) && !isSetting(lastName(pick)) {
			exprs = append(exprs, hclgen.Operand(subscript.Collection)+at)
		}
	}
	switch source := f.sourceOf(l); {
	case source.setting == "":
	case source.keysOf != nil:
		exprs = append(exprs, "keys("+source.keysOf.Text()+")"+at)
	case source.list != nil:
		other := level{collection: source.list, value: hclgen.Operand(source.list) + at}
		if !f.isSecretElement(other) {
			exprs = append(exprs, f.identitiesOf(other).evident...)
		}
	}
	return slices.DeleteFunc(exprs, func(expr string) bool {
		values := f.values(expr)
		return len(values) == 0 || slices.ContainsFunc(values, isUnfitForKey)
	})
}

package rekey

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/refs"
)

// level is one of the nested loops that make the elements. A key needs an identity from each. For
//
//	for x in flatten([for app, rules in var.apps : [for r in rules : { app = app, port = r.port }]])
//
// one level has the key x.app, and the other has the field x.port. All its expressions are valid
// in the new key, and "" stands for what cannot be read there.
type level struct {
	collection *config.Node
	noun       string // the loop's value variable
	key, value string
	fields     map[string]string // attributes of the value that an object holds one by one
	added      []string          // attributes that merge() has put into the value
	names      []string          // what the author has built from it and called a name: key = "${app}.${r.port}"
}

// expr reads an attribute of the level's value.
func (l level) expr(attribute string) string {
	return cmp.Or(l.fields[attribute], l.value+"."+attribute)
}

// maxLevels ends the search in locals that refer to one another.
const maxLevels = 6

// outerLevels lists the loops around the origin, whose variables the key can read.
func (r Request) outerLevels() (levels []level) {
	if r.Counted != nil {
		return nil
	}
	for _, loop := range loopsAround(r.Origins[0].Node) {
		levels = append(levels, levelsOf(loop.Coll, loop.For.KeyVar, loop.For.ValVar, 0)...)
	}
	return levels
}

// loopsAround lists the loops that repeat n, outermost first.
func loopsAround(n *config.Node) (loops []config.Loop) {
	for ; n.Parent != nil; n = n.Parent {
		if loop, _ := n.Parent.Loop(); isLoopValue(n) {
			loops = slices.Insert(loops, 0, loop)
		}
	}
	return loops
}

// levelsOf describes "for key, value in collection".
func levelsOf(collection *config.Node, key, value string, depth int) (levels []level) {
	source := refs.Inline(collection)
	for source.Unwrap("tolist", "toset", "distinct") != nil {
		source = refs.Inline(source.Kids[0])
	}
	own := level{collection: collection, noun: value, key: key, value: value}
	loop, isLoop := source.Loop()
	switch length := source.Unwrap("range"); {
	case depth > maxLevels, key != "" && isLoop && loop.Key != nil:
		return []level{own}
	case length != nil && length.Unwrap("length") != nil:
		list := length.Unwrap("length")
		return levelsOf(list, "", hclgen.Operand(list)+"["+value+"]", depth+1)
	case source.Function() == "setproduct" && !source.Expands():
		for i, factor := range source.Kids {
			levels = append(levels, levelsOf(factor, "", fmt.Sprintf("%s[%d]", value, i), depth+1)...)
		}
		return levels
	}
	if levels = builtLevels(collection, value, depth); len(levels) > 1 {
		return levels
	}
	if joinsLists(source) {
		return []level{{collection: collection}, own}
	}
	return []level{own}
}

// builtLevels describes the earlier loops that build a collection's elements, in terms of one element.
func builtLevels(collection *config.Node, element string, depth int) (levels []level) {
	for _, built := range slices.Concat(refs.Parts(collection, refs.AnyField), flattenedValues(collection)) {
		var own []level
		for _, loop := range loopsAround(built) {
			if collection.Within(loop.Node) {
				continue // it is around the reader too
			}
			for _, l := range levelsOf(loop.Coll, loop.For.KeyVar, loop.For.ValVar, depth+1) {
				own = append(own, holder{built, element}.translate(l, loop))
			}
		}
		if len(own) > len(levels) {
			levels = own // concat() may join several loops, and the deepest needs the most
		}
	}
	return levels
}

// flattenedValues finds r in flatten([for app in apps : [for r in app.rules : r]]), where refs.Parts
// may go on to the place where each rule is written.
func flattenedValues(n *config.Node) []*config.Node {
	list := refs.Inline(n).Unwrap("flatten")
	if list == nil {
		return nil
	}
	value := refs.Inline(list)
	for loop, ok := value.Loop(); ok && loop.Key == nil; loop, ok = value.Loop() {
		value = loop.Value.Inner()
	}
	return []*config.Node{value}
}

// joinsLists recognises flatten([for app in apps : app.rules]), whose elements do not show their app.
func joinsLists(collection *config.Node) bool {
	values := flattenedValues(collection)
	return len(values) == 1 && values[0].Ref().Kind == config.LoopValue && len(loopsAround(values[0])) > len(loopsAround(refs.Inline(collection)))
}

// holder is the expression that builds an element, and the name by which a later loop reads that.
type holder struct {
	built   *config.Node
	element string
}

// translate restates a level of the building loop in terms of the element.
func (h holder) translate(l level, loop config.Loop) level {
	held := level{collection: l.collection, noun: l.noun, key: h.find(l.key), value: h.find(l.value), fields: map[string]string{}, added: l.added}
	for attribute, expr := range l.fields {
		if found := h.find(expr); found != "" {
			held.fields[attribute] = found
		}
	}
	for _, name := range l.names {
		if found := h.find(name); found != "" {
			held.names = append(held.names, found)
		}
	}
	if h.built.IsTemplate() && readsLoop(h.built, loop) && settingIn(h.built) == "" {
		held.names = append(held.names, h.element)
	}
	isMerged := h.built.Function() == "merge" && h.merges(l.value)
	if isMerged {
		held.value = h.element
	}
	for name, value := range h.fields() {
		attribute, isAttribute := strings.CutPrefix(value.Text(), l.value+".")
		switch {
		case l.value != "" && isAttribute && hclsyntax.ValidIdentifier(attribute):
			held.fields[attribute] = h.element + "." + name
		case meaningOf(name, nil) == ownName && value.Ref().Kind == config.NoRef && readsLoop(value, loop) && defaultOf(value) == nil:
			held.names = append(held.names, h.element+"."+name)
		}
		if isMerged {
			held.added = append(slices.Clip(held.added), name)
		}
	}
	slices.Sort(held.names)
	return held
}

// find gives x.rule.name for r.name, if the element x is { rule = r }. It is "" if x does not hold that.
func (h holder) find(expr string) string {
	if steps, ok := stepsAfter(expr, h.built.Text()); ok {
		return h.element + steps
	}
	fields := h.fields()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if steps, ok := stepsAfter(expr, fields[name].Text()); ok {
			return h.element + "." + name + steps
		}
	}
	if root, steps, ok := strings.Cut(expr, "."); ok && h.merges(root) {
		return h.element + "." + steps
	}
	return ""
}

// stepsAfter is .name for r.name and r.
func stepsAfter(expr, start string) (string, bool) {
	steps, ok := strings.CutPrefix(expr, start)
	return steps, ok && (steps == "" || steps[0] == '.' || steps[0] == '[')
}

func (h holder) merges(value string) bool {
	return h.built.Function() == "merge" && slices.ContainsFunc(h.built.Kids, func(arg *config.Node) bool { return arg.Text() == value })
}

// fields lists what is written out in the element, also as an argument of merge().
func (h holder) fields() map[string]*config.Node {
	objects := []*config.Node{h.built}
	if h.built.Function() == "merge" {
		objects = h.built.Kids
	}
	fields := map[string]*config.Node{}
	for _, object := range objects {
		for _, field := range object.Inner().Fields() {
			if name, _ := field.Key.StringLiteral(); hclsyntax.ValidIdentifier(name) {
				fields[name] = field.Value.Inner()
			}
		}
	}
	return fields
}

func readsLoop(n *config.Node, loop config.Loop) bool {
	return refs.FindInText(n, func(part *config.Node) bool { return part.Ref().Loop == loop.Node }) != nil
}

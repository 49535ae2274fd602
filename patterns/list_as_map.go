package patterns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
)

// AsMap writes a map whose values are the elements of a list of strings, under keys that are known at
// plan time. An element that is known itself is its own key, so its instance needs no move.
//
//	["basic", aws_iam_policy.audit.arn]     { basic = "basic", audit = aws_iam_policy.audit.arn }
//	[for s in aws_subnet.this : s.id]       { for key, s in aws_subnet.this : key => s.id }
//	module.vpc.subnet_ids                   { for i, id in module.vpc.subnet_ids : i => id }
//
// It is "" if there is no such map. isPassed tells the apply-time values that a caller passes, and may be nil.
func (a *Analysis) AsMap(list *config.Node, isPassed func(*config.Node) bool) string {
	if list.Span().HasComment() {
		return ""
	}
	return mapWriter{a, isPassed}.asMap(list, false)
}

// ByPosition is AsMap for a list of whose elements nothing is known.
func (a *Analysis) ByPosition(list *config.Node) string {
	return mapWriter{Analysis: a}.byPosition(list, false)
}

type mapWriter struct {
	*Analysis
	isPassed func(*config.Node) bool
}

func (a mapWriter) isApplyTime(n *config.Node) bool {
	return a.Flow.ApplyTime(n) || a.isPassed != nil && a.isPassed(n)
}

// asMap puts a name in front of computed keys if the map is to be merged: two lists both have a 0.
func (a mapWriter) asMap(list *config.Node, isMerged bool) string {
	list = list.Inner()
	if value, isLiteral := list.Literal(); isLiteral && value.IsNull() {
		return "null"
	}
	choice, isConditional := list.Conditional()
	switch name, written := list.Function(), refs.Inline(list); {
	case (name == "toset" || refs.KeepsSet.Has(name)) && len(list.Kids) == 1 && !list.Expands():
		return a.asMap(list.Kids[0], isMerged)
	case name == "values" && len(list.Kids) == 1:
		return list.Kids[0].Text()
	case isConditional:
		return joinMaps(choice.Test.Text()+" ? ", " : ", "", a.asMap(choice.True, isMerged), a.asMap(choice.False, isMerged))
	case list.IsTuple():
		return a.tupleAsMap(list)
	case (name == "concat" || name == "setunion") && !list.Expands():
		var maps []string
		for _, part := range list.Kids {
			maps = append(maps, a.asMap(part, true))
		}
		return joinMaps("merge(", ", ", ")", maps...)
	case !a.isApplyTime(list) && !slices.ContainsFunc(slices.Collect(written.All()), isValuesCall):
		element := hclgen.Fresh(list.Names(), hclgen.ElementName(list), "item")
		return fmt.Sprintf("{ for %s in toset(%s) : %[1]s => %[1]s }", element, list.Text())
	case written != list && !written.Span().HasComment() && a.asMap(written, isMerged) != a.byPosition(written, isMerged):
		return a.asMap(written, isMerged)
	}
	if text := a.loopAsMap(list, isMerged); text != "" {
		return text
	}
	return a.byPosition(list, isMerged)
}

func isValuesCall(n *config.Node) bool { return n.Function() == "values" }

func joinMaps(open, separator, end string, maps ...string) string {
	if slices.Contains(maps, "") {
		return ""
	}
	return open + strings.Join(maps, separator) + end
}

func (a mapWriter) tupleAsMap(list *config.Node) string {
	taken := map[string]bool{}
	var items []string
	for _, element := range list.Kids {
		key := a.keyOf(element.Inner())
		if key == "" || taken[key] {
			return ""
		}
		taken[key], items = true, append(items, key+" = "+element.Text())
	}
	return objectText(items, strings.Contains(list.Text(), "\n"))
}

func objectText(items []string, isTall bool) string {
	switch {
	case len(items) == 0:
		return "{}"
	case isTall:
		return "{\n" + strings.Join(items, "\n") + "\n}"
	}
	return "{ " + strings.Join(items, ", ") + " }"
}

// keyOf is the key of one element, as an object spells it, or "".
func (a mapWriter) keyOf(element *config.Node) string {
	if text, isLiteral := element.StringLiteral(); isLiteral {
		return objectKey(text)
	}
	if !a.isApplyTime(element) {
		if element.IsTemplate() {
			return element.Text()
		}
		return "(" + element.Text() + ")"
	}
	for n := range element.All() {
		if name := resultName(n); name != "" && a.isApplyTime(n) {
			return objectKey(name)
		}
		if ref := n.Ref(); (ref.Kind == config.Local || ref.Kind == config.Variable) && a.isApplyTime(n) {
			return objectKey(ref.Name)
		}
	}
	return ""
}

func objectKey(name string) string {
	if !hclsyntax.ValidIdentifier(name) || slices.Contains([]string{"for", "null", "true", "false"}, name) {
		return config.Quote(name)
	}
	return name
}

// resultName names an attribute by the block, or the instance, that it belongs to.
func resultName(n *config.Node) string {
	ref := n.Ref()
	if ref.Kind != config.Resource && ref.Kind != config.Call || len(ref.Rest) == 0 {
		return ""
	}
	if index, ok := ref.Rest[0].(hcl.TraverseIndex); ok && index.Key.Type() == cty.String {
		return index.Key.AsString()
	}
	return ref.Name
}

// loopAsMap takes the keys of what a loop or a splat is over. It is "" if that has only positions.
func (a mapWriter) loopAsMap(list *config.Node, isMerged bool) string {
	taken := list.Names()
	if splat, ok := list.Splat(); ok && splat.Source.Unwrap("values") != nil && refs.SplatSteps(splat) != "" {
		source := splat.Source.Unwrap("values")
		key, value := hclgen.Fresh(taken, "key", "k"), instanceName(source, taken)
		return fmt.Sprintf("{ for %s, %s in %s : %s => %[2]s%[5]s }", key, value, source.Text(), labelled(source, key, isMerged), refs.SplatSteps(splat))
	}
	loop, ok := list.Loop()
	if !ok || loop.Key != nil {
		return ""
	}
	source, variables, key := loop.Coll, loop.Variables().Text(), loop.For.KeyVar
	if values := source.Unwrap("values"); values != nil && key == "" {
		source = values
	}
	switch {
	case a.Solver.Kind(source) != keys.Map && a.Solver.ElementKind(source) == keys.String && !a.isApplyTime(source):
		key = loop.For.ValVar
	case a.Solver.Kind(source) != keys.Map:
		return ""
	case key == "":
		key = hclgen.Fresh(loop.Names(), "key", "k")
		variables = key + ", " + variables
	}
	filter := ""
	if loop.Cond != nil {
		filter = " if " + loop.Cond.Text()
	}
	return fmt.Sprintf("{ for %s in %s : %s => %s%s }", variables, source.Text(), labelled(source, key, isMerged), loop.Value.Text(), filter)
}

func (a mapWriter) byPosition(list *config.Node, isMerged bool) string {
	taken := list.Names()
	position, element := hclgen.Fresh(taken, "i", "index"), hclgen.Fresh(taken, nameOfElements(list), "item")
	return fmt.Sprintf("{ for %s, %s in %s : %s => %[2]s }", position, element, list.Text(), labelled(list, position, isMerged))
}

// nameOfElements is id for aws_subnet.this[*].id, as for var.subnet_ids.
func nameOfElements(list *config.Node) string {
	if splat, ok := list.Splat(); ok && refs.SplatSteps(splat) != "" {
		steps := strings.Split(refs.SplatSteps(splat), ".")
		return steps[len(steps)-1]
	}
	return hclgen.ElementName(list)
}

func instanceName(collection *config.Node, taken map[string]bool) string {
	if b := collection.Target(); b != nil {
		return hclgen.Instance(b, taken)
	}
	return hclgen.Fresh(taken, "item")
}

// labelled is a key, or for a map that is merged "NAME-${key}", with the last name that its source spells.
func labelled(source *config.Node, key string, isMerged bool) string {
	for n := range source.All() {
		if ref := n.Ref(); isMerged && ref.Kind != config.NoRef && ref.Name != "" {
			name := ref.Name
			if step, ok := lastStep(ref.Rest); ok && ref.Kind == config.Call {
				name = step
			}
			return `"` + name + "-${" + key + `}"`
		}
	}
	return key
}

func lastStep(steps hcl.Traversal) (string, bool) {
	if len(steps) == 0 {
		return "", false
	}
	step, ok := steps[len(steps)-1].(hcl.TraverseAttr)
	return step.Name, ok
}

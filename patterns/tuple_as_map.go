package patterns

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// maxRepeated is how much text of known elements is written twice, as key and value. More goes into a loop.
const maxRepeated = 40

// writeTuple gives each element of a list that is written out its key.
func (w *mapWriter) writeTuple(list *config.Node) string {
	var known, items []string
	for _, element := range list.Kids {
		if !w.isApplyTime(element) {
			text, isLiteral := element.StringLiteral()
			known, w.literals, w.hasInputs = append(known, element.Text()), append(w.literals, text), w.hasInputs || !isLiteral
		}
	}
	isLooped, isTall := len(strings.Join(known, "")) > maxRepeated, strings.Contains(list.Text(), "\n")
	switch {
	case isLooped && len(known) == len(list.Kids):
		return keyedByItself(list, list.Text())
	case list.Span().HasComment():
		return w.writeInPlace(list)
	}
	for i, element := range list.Kids {
		isRepeat := slices.ContainsFunc(list.Kids[:i], func(earlier *config.Node) bool { return earlier.Text() == element.Text() })
		if !isRepeat && (!isLooped || w.isApplyTime(element)) {
			items = append(items, w.keyOf(element.Inner())+" = "+element.Text())
		}
	}
	switch {
	case !isLooped:
		return objectText(items, isTall)
	case isTall:
		return "merge(\n" + keyedByItself(list, "[\n"+strings.Join(known, ",\n")+",\n]") + ",\n" + objectText(items, true) + ",\n)"
	}
	return "merge(" + keyedByItself(list, "["+strings.Join(known, ", ")+"]") + ", " + objectText(items, false) + ")"
}

// writeInPlace keeps all that stands between the elements.
func (w *mapWriter) writeInPlace(list *config.Node) string {
	var text strings.Builder
	whole := list.Span()
	done := whole.Start + 1
	for _, element := range list.Kids {
		text.WriteString(whole.Between(done, element.Span().Start).Text() + w.keyOf(element.Inner()) + " = ")
		done = element.Span().Start
	}
	return "{" + text.String() + whole.Between(done, whole.End-1).Text() + "}"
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

// keyOf is the key of one element, as an object spells it.
func (w *mapWriter) keyOf(element *config.Node) string {
	text, isLiteral := element.StringLiteral()
	switch {
	case isLiteral:
		return objectKey(text)
	case !w.isApplyTime(element):
		return asObjectKey(element.Text())
	}
	// Two look-ups of one instance give one key, as they gave one element.
	if index := instanceKeyIn(element); index != nil && !w.isApplyTime(index) && !hasChoice(element) {
		return withLabel(w.newName(element, withInPlace(element, index, "")), index.Text())
	}
	w.isGuess = w.isGuess || hasChoice(element) || slices.ContainsFunc(slices.Collect(refs.Inline(element).All()), isIndexed)
	if slices.ContainsFunc(slices.Collect(element.All()), func(n *config.Node) bool { return isVariable(n) && w.isApplyTime(n) }) {
		w.variables++
	}
	return objectKey(w.newName(element, element.Text()))
}

// hasChoice reports whether an element may be one of several values, and so the same as another element.
func hasChoice(element *config.Node) bool {
	return slices.ContainsFunc(slices.Collect(refs.Inline(element).All()), func(n *config.Node) bool {
		return n.IsConditional() || n.Function() == "coalesce" || n.Function() == "try" || refs.GivesElement.Has(n.Function()) && n.Function() != "one"
	})
}

func isIndexed(n *config.Node) bool { return n.IndexKey() != nil }

func objectKey(name string) string {
	if !hclsyntax.ValidIdentifier(name) || slices.Contains([]string{"for", "null", "true", "false"}, name) {
		return config.Quote(name)
	}
	return name
}

// newName names an element or a list after the first apply-time value that it reads. What has the same
// text gets the same name, and nothing else does.
func (w *mapWriter) newName(n *config.Node, text string) string {
	base := "item"
	for part := range n.All() {
		if ref := part.Ref(); ref.Kind != config.NoRef && ref.Loop == nil && ref.Name != "" && (w.isApplyTime(part) || base == "item") {
			if base = w.nameOfReference(part); w.isApplyTime(part) {
				break
			}
		}
	}
	if n.IsTemplate() { // "logs-${random_id.suffix.hex}"
		base = strings.Join(append([]string{base}, letters.FindAllString(fixedText(n.Text()), 2)...), "_")
	}
	name := base
	for i := 2; w.names[name] != "" && w.names[name] != text; i++ {
		name = base + "_" + strconv.Itoa(i)
	}
	w.names[name] = text
	return name
}

var letters = regexp.MustCompile(`[A-Za-z]+`)

// nameOfReference is audit for aws_iam_policy.audit.arn, node_0 for aws_instance.node[0].id, and
// iam_reader_arn for module.iam.reader_arn.
func (w *mapWriter) nameOfReference(n *config.Node) string {
	ref := n.Ref()
	words, separator := []string{ref.Name}, "_"
	if w.byAddress {
		words, separator = []string{ref.Address}, "."
	}
	for _, step := range ref.Rest {
		_, isIndex := step.(hcl.TraverseIndex)
		if key, ok := addrs.StepKey(step); ok && (isIndex || ref.Kind != config.Resource) {
			words = append(words, key.Text())
		}
	}
	return strings.Join(words, separator)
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

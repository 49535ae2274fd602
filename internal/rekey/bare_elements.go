package rekey

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/secrets"
)

// whyNoName says what bare values are instead of names, or is "" if nothing speaks against them.
func (f finder) whyNoName(l level) string {
	if name := f.settingName(l); name != "" {
		return "settings (" + name + ")"
	}
	if f.isInRest(l.value) && !f.Positional {
		return "" // the old key had them already
	}
	values := f.values(l.value)
	switch {
	case hasType(values, cty.Bool):
		return "switches"
	case slices.ContainsFunc(texts(values), isCode), !f.isCalledName(l) && slices.ContainsFunc(texts(values), isSentence):
		return "content"
	case l.value != f.element():
		return "" // one of several nested loops
	case hasType(values, cty.Number) && !f.isCalledID(l):
		return "amounts"
	case f.isCalledName(l):
		return ""
	}
	return f.sourceOf(l).setting
}

func hasType(values []cty.Value, t cty.Type) bool {
	return slices.ContainsFunc(values, func(v cty.Value) bool { return v.Type() == t })
}

var assignment = regexp.MustCompile(`^[\w.-]+=[^,]*$`)

// isCode recognises JSON, NAME=VALUE and a public key.
func isCode(text string) bool {
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") ||
		assignment.MatchString(text) || strings.Contains(text, " ") && secrets.IsKeyMaterial(text)
}

func isSentence(text string) bool { return strings.Count(text, " ") > 1 }

// wordsFor is what the code calls bare values: the list, the loop's variable and the field that holds one.
func wordsFor(l level) []string {
	return []string{lastName(l.collection), l.noun, l.value[strings.LastIndex(l.value, ".")+1:]}
}

// wholeReads lists where a level's value is read, if it is the element.
func (f finder) wholeReads(l level) []*config.Node {
	if l.value != f.element() {
		return nil
	}
	return f.readsOf("")
}

func isListOfNames(l level) bool { return strings.HasSuffix(singular(lastName(l.collection)), "name") }

func (f finder) isCalledName(l level) bool {
	return isListOfNames(l) || slices.ContainsFunc(f.wholeReads(l), isInstanceName)
}

func (f finder) isCalledID(l level) bool {
	names := slices.Concat(wordsFor(l), argumentsFed(f.wholeReads(l)))
	return refs.Inline(l.collection).Function() == "range" ||
		slices.ContainsFunc(names, func(name string) bool { return endsIn(singular(name), numberWords) })
}

// settingName is what shows that bare values are settings: var.disk_sizes, or instance_type = each.value.
// The name of the list does not, if they name the instances: one repository for each of var.images.
func (f finder) settingName(l level) string {
	names, reads := wordsFor(l), f.wholeReads(l)
	if i := slices.IndexFunc(names, isDocument); i >= 0 {
		return names[i]
	}
	if slices.ContainsFunc(reads, isInstanceName) {
		names = nil
	}
	if !isListOfNames(l) {
		names = append(names, argumentsFed(reads)...)
	}
	if i := slices.IndexFunc(names, isSetting); i >= 0 {
		return names[i]
	}
	return ""
}

// placesMachines recognises a list with the subnet or the zone of each machine, where two may share one.
func (f finder) placesMachines() bool {
	isPlace := func(argument string) bool { return argument == "subnet_id" || endsIn(argument, placeWords) }
	list, _, _ := strings.Cut(singular(lastName(f.collectionNode())), "_")
	isMachine := slices.Contains(machineWords, list) || f.Block.IsResource() && endsIn(f.Block.Labels[0], machineWords)
	reads := f.readsOf("")
	return isMachine && slices.ContainsFunc(argumentsFed(reads), isPlace) && !slices.ContainsFunc(reads, isInstanceName)
}

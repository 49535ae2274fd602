package plan

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// Fact is one string, number or bool in the arguments of an object. Its text may be a secret.
type Fact struct {
	Path    string // as in tags.Name or subnet_ids[1]. Nested blocks and sets have no positions
	Slot    string // the same without any positions
	Text    string // with eval.Read in the place of each of Reads
	Literal string // the parts of it that are known offline
	Symbols string // the other parts
	Reads   []addrs.Instance
	Role    Role
	// IsScalar is set for a number or a bool, which many objects have in common by chance.
	IsScalar bool
	// Varies is set if the argument reads each or count.
	Varies bool
}

// Argument is the name of the argument or the nested block that holds the fact.
func (f Fact) Argument() string {
	name, _, _ := strings.Cut(f.Slot, ".")
	return name
}

// IsOwnName reports whether a fact names its object, and not one that it belongs to.
func (f Fact) IsOwnName() bool {
	return f.Role == Replaces && f.Slot != ProviderSlot || ownNameSlot.MatchString(f.Slot)
}

// Role is what a fact says of which object it is. Without a provider's schema, that goes by its name.
type Role int

// The roles.
const (
	Setting  Role = iota // instance_type
	Label                // tags.Name, which tells objects apart and may change
	Identity             // name or vpc_id: an object with another is most likely another object
	Replaces             // triggers_replace or the provider: an object with another is surely another
)

var (
	identitySlot = regexp.MustCompile(`^(metadata\.|input\.)?(\w+_)?(name|id|arn|identifier|bucket|email|username|domain|key|repository|path|` +
		`prefix|alias|cidr_block|role|member|user|group|principal|project|parent|namespace|region|location|zone|scope|url|filename|port)$`)
	ownNameSlot = regexp.MustCompile(`^(metadata\.|input\.)?(name|identifier|function_name)$`)
	labelSlot   = regexp.MustCompile(`(?i)^(tags\.name|labels\.name|display_name|title|input)$`)
	replaceSlot = regexp.MustCompile(`^(triggers_replace|triggers|keepers)($|\.)`)
	positions   = regexp.MustCompile(`(#\d+)?\[\d+\]`)
)

func roleOf(slot string) Role {
	switch {
	case replaceSlot.MatchString(slot):
		return Replaces
	case labelSlot.MatchString(slot):
		return Label
	case identitySlot.MatchString(slot):
		return Identity
	}
	return Setting
}

// describesObject leaves out what only steers the engine.
func describesObject(a *config.Attr) bool {
	for b := a.Block; b.Parent != nil; b = b.Parent {
		if b.Parent.Parent == nil && slices.Contains([]string{"lifecycle", "timeouts"}, b.Type) {
			return false
		}
	}
	return !a.Block.IsCall() || a.Name != "source" && a.Name != "version"
}

func (v *Inventory) facts(arguments []eval.Argument) (facts []Fact) {
	for _, a := range arguments {
		if a.Attr.Name == "for_each" && a.Value.IsKnown() {
			continue // the number of blocks that a dynamic block makes
		}
		value, _ := a.Value.UnmarkDeep()
		varies := !a.Attr.Root().IsClosed()
		flatten(positions.ReplaceAllString(a.Name, ""), value, func(path string, leaf cty.Value) {
			text := eval.Description{Pattern: eval.Unknown}
			if leaf.IsKnown() {
				text = v.trace.Describe(textsIn(leaf)[0])
			} else {
				text.Pattern += v.trace.Describe(a.Source).Pattern
			}
			f := newFact(v.trace.Describe(path).Pattern, text)
			f.Varies = varies
			facts = append(facts, f)
		})
	}
	return facts
}

var scalar = regexp.MustCompile(`^(true|false|-?\d{1,5})$`)

func newFact(path string, text eval.Description) Fact {
	slot := positions.ReplaceAllString(path, "")
	// Git may give an earlier version other line ends than the checkout has.
	pattern := strings.ReplaceAll(text.Pattern, "\r", "")
	return Fact{
		Path: path, Slot: slot, Text: pattern, Literal: text.Literal, Symbols: text.Symbols, Reads: text.Reads,
		Role: roleOf(slot), IsScalar: scalar.MatchString(pattern) && roleOf(slot) != Replaces,
	}
}

// flatten gives each string, number and unknown part of a value. It opens JSON documents, so that
// a policy with one statement more is still much the same.
func flatten(path string, v cty.Value, add func(path string, leaf cty.Value)) {
	switch ty := v.Type(); {
	case !v.IsKnown():
		add(path, v)
	case v.IsNull():
	case ty == cty.Bool:
		add(path, cty.StringVal(strconv.FormatBool(v.True())))
	case ty.IsPrimitiveType():
		if document, ok := decodeJSON(v); ok {
			flatten(path, document, add)
		} else {
			add(path, v)
		}
	case v.CanIterateElements():
		position := 0
		for key, element := range v.Elements() {
			switch {
			case ty.IsSetType():
				flatten(path, element, add)
			case key.Type() == cty.String:
				flatten(path+"."+key.AsString(), element, add)
			default:
				flatten(path+"["+strconv.Itoa(position)+"]", element, add)
			}
			position++
		}
	}
}

func decodeJSON(v cty.Value) (cty.Value, bool) {
	if v.Type() != cty.String || !strings.HasPrefix(strings.TrimSpace(v.AsString()), "{") || config.CheckLimits([]byte(v.AsString())) != nil {
		return v, false
	}
	var document ctyjson.SimpleJSONValue
	err := document.UnmarshalJSON([]byte(v.AsString()))
	return document.Value, err == nil
}

// providerFacts is empty for the default configuration of a provider.
func providerFacts(b *config.Block, inRoot func(string) string) []Fact {
	if b.IsCall() {
		return nil
	}
	provider, _, _ := strings.Cut(b.Labels[0], "_")
	if a := b.Attr("provider"); a != nil {
		provider = strings.Trim(a.Root().Text(), `"`)
	}
	if _, alias, hasAlias := strings.Cut(inRoot(provider), "."); hasAlias {
		return []Fact{{Path: ProviderSlot, Slot: ProviderSlot, Text: alias, Role: Replaces, IsScalar: true}}
	}
	return nil
}

// ProviderSlot holds the alias of an object's provider configuration.
const ProviderSlot = "provider"

// passedAs is the caller's name for a provider configuration of the module that it calls.
func passedAs(call *config.Block, provider string) string {
	if a := call.Attr("providers"); a != nil && a.Root().IsObject() {
		for _, field := range a.Root().Fields() {
			if field.Key.Text() == provider {
				return field.Value.Text()
			}
		}
	}
	return provider
}

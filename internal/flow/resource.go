package flow

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

var (
	metaArguments = []string{"count", "for_each", "depends_on", "provider", "providers", "source", "version"}
	metaBlocks    = []string{"lifecycle", "provisioner", "connection"}
)

// isArgument reports whether a sets a value, and is no meta-argument.
func isArgument(a *config.Attr) bool {
	if a.Block.Parent != nil || a.Block.IsResource() && (a.Name == "source" || a.Name == "version") {
		return true
	}
	return !slices.Contains(metaArguments, a.Name)
}

// resource is one instance of a managed resource or data source.
func (s *scope) resource(b *config.Block) value {
	if b.Type == "resource" {
		return s.configured(b, func(attr string) value { return s.computed(b, attr) })
	}
	deferral := later(func() causes { return s.deferral(b) })
	return s.configured(b, func(attr string) value { return value{unknown: deferral.get(), kind: guessKind(attr)} })
}

// configured is the object for a block. An attribute has the value that the configuration sets, and
// unset gives the value of any other.
func (s *scope) configured(b *config.Block, unset func(attr string) value) value {
	v := collection(mapping, []entry{{value: later(func() value { return unset("id") })}})
	v.body.lookup = func(attr string) value {
		if a := b.Attr(attr); a != nil && isArgument(a) {
			if v := s.eval(a.Root()); !v.isNull() || b.Top().Type != "resource" { // null is the same as leaving it out
				return found(v.through(step(a.NameSpan(), "through "+attr+" of "+b.Top().Address())), true)
			}
			if v := unset(attr); slices.ContainsFunc(v.unknown, cause.isCertain) {
				return v
			}
			return null
		}
		if entries := s.nestedBlocks(b, attr, unset); len(entries) > 0 {
			return nestedValue(entries)
		}
		return unset(attr)
	}
	return v
}

func (s *scope) nestedBlocks(b *config.Block, blockType string, unset func(string) value) (entries []entry) {
	for _, nested := range b.Blocks {
		if nested.Type == "dynamic" && nested.Name() == blockType && nested.Nested("content") != nil {
			entries = append(entries, entry{value: ready(s.configured(nested.Nested("content"), unset))})
		} else if nested.Type == blockType {
			entries = append(entries, entry{value: ready(s.configured(nested, unset)), sure: true})
		}
	}
	return entries
}

// nestedValue is the nested blocks of one type. Without the schema it is not known whether they form
// a list, so both network[0].id and network.id work.
func nestedValue(entries []entry) value {
	v := collection(list, entries)
	v.body.lookup = func(key string) value {
		if block := v.body.atPosition(key); !block.failed {
			return block
		}
		return v.element().member(key)
	}
	return v
}

// computed is an attribute of a managed resource that the configuration does not set.
func (s *scope) computed(b *config.Block, attr string) value {
	resourceType, schemas := b.Labels[0], s.analysis.Schemas
	v := value{kind: guessKind(attr)}
	switch {
	case resourceType == "terraform_data":
		return s.builtIn(b, attr)
	case resourceType == "aws_acm_certificate" && attr == "domain_validation_options":
		return s.validationOptions(b)
	case strings.HasPrefix(resourceType, "aws_") && attr == "tags_all":
		return s.allTags(b)
	case !plannedByProvider(resourceType, attr) && !schemas.Attribute(b.Type, resourceType, attr).IsPlanned():
		if isGenerated(resourceType, attr) || schemas.IsGenerated(resourceType, attr) {
			v.unknown = s.created(b, attr)
		} else {
			v.unknown = s.leftOut(b, attr)
		}
	}
	return v
}

func (s *scope) created(b *config.Block, attr string) causes {
	source := s.intern(Source{Kind: Computed, Name: s.prefix + b.Address() + "." + attr})
	return causes{{source: source, trace: step(b.Header(), b.Address()+" gets its "+attr+" only when it is created")}}
}

// leftOut is an attribute that is either computed or has a default: only the provider knows which.
func (s *scope) leftOut(b *config.Block, attr string) causes {
	source := s.intern(Source{Kind: Computed, Name: s.prefix + b.Address() + "." + attr, MayBeDefault: true})
	return causes{{source: source, trace: step(b.Header(), b.Address()+" does not set "+attr+", so the provider may set it during apply")}}
}

// allTags is tags_all, which the aws provider puts in the plan only if the resource or the provider has a tag.
func (s *scope) allTags(b *config.Block) value {
	if tags := b.Attr("tags"); tags != nil && !refs.IsEmpty(tags.Root()) || s.hasDefaultTags() {
		return value{}
	}
	if calls, _ := s.analysis.view.Callers(s.analysis.top.module); len(calls) > 0 { // their provider may have default_tags
		return value{unknown: s.leftOut(b, "tags_all")}
	}
	return value{unknown: s.created(b, "tags_all")}
}

func (f *frame) hasDefaultTags() bool {
	return f != nil && (f.caller.hasDefaultTags() || slices.ContainsFunc(f.module.Blocks, func(b *config.Block) bool {
		return b.Type == "provider" && slices.ContainsFunc(b.Blocks, func(nested *config.Block) bool {
			return nested.Type == "default_tags" || nested.Type == "dynamic" && nested.Name() == "default_tags"
		})
	}))
}

// builtIn follows terraform_data, the one resource type whose schema is fixed.
func (s *scope) builtIn(b *config.Block, attr string) value {
	switch attr {
	case "id":
		return found(derived(scalar, s.created(b, attr)), true)
	case "input", "triggers_replace":
		return null
	case "output":
		if b.Attr("input") == nil {
			return null
		}
		input := s.eval(b.Attr("input").Root())
		if input.isNull() {
			return null
		}
		output := value{unknown: s.created(b, attr), kind: input.kind, untyped: input.untyped, present: true}
		if n := b.Attr("input").Root().Inner(); n.IsObject() || n.IsTuple() {
			output.sized = len(input.unknown) == 0
		}
		return output
	}
	return failure
}

// validationOptions has one element for each domain of a certificate, already in the plan.
func (s *scope) validationOptions(b *config.Block) value {
	option := collection(mapping, []entry{
		{value: ready(value{unknown: s.created(b, "domain_validation_options"), kind: scalar})},
		{name("domain_name"), ready(derived(scalar, nil)), true},
	})
	return collection(list, []entry{{value: ready(option)}})
}

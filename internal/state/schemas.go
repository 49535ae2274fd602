package state

import (
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

// Schemas is what providers say of the attributes of each resource type, and of each data source as
// data.TYPE. A nil one knows nothing.
type Schemas map[string]*Attribute

// Attribute is an attribute, a nested block, or a whole resource. A nil one is not in the schema.
type Attribute struct {
	sensitive bool
	computed  bool // a provider may set it, or a part of it, during apply
	optional  bool
	parts     map[string]*Attribute
}

// Add takes in some providers. Where two versions differ, an attribute is sensitive or computed if either says so.
func (s Schemas) Add(providers *tfjson.ProviderSchemas) {
	all := &Attribute{parts: s}
	for _, provider := range providers.Schemas {
		for name, schema := range provider.ResourceSchemas {
			all.part(name).addBlock(schema.Block)
		}
		for name, schema := range provider.DataSourceSchemas {
			all.part("data." + name).addBlock(schema.Block)
		}
	}
}

func (a *Attribute) part(name string) *Attribute {
	if a.parts == nil {
		a.parts = map[string]*Attribute{}
	}
	if a.parts[name] == nil {
		a.parts[name] = &Attribute{}
	}
	return a.parts[name]
}

func (a *Attribute) addBlock(block *tfjson.SchemaBlock) {
	if block == nil {
		return
	}
	a.addAttributes(block.Attributes)
	for name, nested := range block.NestedBlocks {
		a.part(name).addBlock(nested.Block)
		a.part(name).computed, a.part(name).optional = true, true // the schema does not show whether a block is
	}
}

func (a *Attribute) addAttributes(attributes map[string]*tfjson.SchemaAttribute) {
	for name, schema := range attributes {
		part := a.part(name)
		part.sensitive = part.sensitive || schema.Sensitive || schema.WriteOnly
		part.optional = part.optional || schema.Optional
		part.computed = part.computed || schema.Computed || schema.AttributeNestedType != nil
		if schema.AttributeNestedType != nil {
			part.addAttributes(schema.AttributeNestedType.Attributes)
		}
	}
}

// Attribute finds a top-level attribute in a block of the type "resource" or "data".
func (s Schemas) Attribute(blockType, resourceType, name string) *Attribute {
	if blockType == "data" {
		resourceType = "data." + resourceType
	}
	if s[resourceType] == nil {
		return nil
	}
	return s[resourceType].parts[name]
}

// IsPlanned reports whether a plan knows the attribute when the configuration leaves it out: it is null, or has a default.
func (a *Attribute) IsPlanned() bool { return a != nil && !a.computed }

// IsGenerated reports whether a plan surely does not know an attribute of a resource that the configuration leaves out.
// One that is optional and computed may have a default, except in the older plugin SDK, which shows by an optional id.
func (s Schemas) IsGenerated(resourceType, name string) bool {
	a, id := s.Attribute("resource", resourceType, name), s.Attribute("resource", resourceType, "id")
	return a != nil && a.computed && (!a.optional || a.parts == nil && id != nil && id.optional)
}

// MarkSensitive marks the parts of a value of the attribute that the schema calls sensitive.
func (a *Attribute) MarkSensitive(v cty.Value, marks cty.ValueMarks) cty.Value {
	switch {
	case a == nil || !a.sensitive && a.parts == nil:
		return v
	case a.sensitive:
		return v.WithMarks(marks)
	}
	v, _ = cty.Transform(v, func(path cty.Path, part cty.Value) (cty.Value, error) {
		if a.at(path).sensitive {
			return part.WithMarks(marks), nil
		}
		return part, nil
	})
	return v
}

// at passes over the steps that are positions or the keys of a map.
func (a *Attribute) at(path cty.Path) *Attribute {
	for _, step := range path {
		if name, ok := step.(cty.GetAttrStep); ok && a.parts[name.Name] != nil {
			a = a.parts[name.Name]
		}
	}
	return a
}

package addrs

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// maxLength keeps an address from a corrupt state cheap to parse.
const maxLength = 1 << 14

// Parse reads the address of a resource, a data source or a module call, or of an instance of one.
func Parse(text string) (Instance, bool) {
	if len(text) > maxLength {
		return Instance{}, false
	}
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return Instance{}, false
	}
	return FromTraversal(steps)
}

var callKey = regexp.MustCompile(`\[[^\]]*\]\.`)

// ParseBlock reads the address of a block as a person types it. It drops the keys of module calls,
// whose quotes a shell may have removed: module.m[prod].a.b is module.m.a.b.
func ParseBlock(text string) (Block, bool) {
	instance, ok := Parse(callKey.ReplaceAllString(text, "."))
	return instance.Block, ok && instance.Key == NoKey
}

// FromTraversal is Parse for an address in a moved or import block. A splat step is a ComputedKey.
func FromTraversal(steps hcl.Traversal) (Instance, bool) {
	for module := Root; ; {
		name, rest := cutName(steps)
		key, rest := cutKey(rest)
		instance := module.Block(name).Instance(key)
		if name != "" && len(rest) == 0 {
			return instance, true
		}
		if !instance.IsCall() {
			return Instance{}, false
		}
		module, steps = instance.Child(), rest
	}
}

// IsCall reports whether the block is a module call.
func (b Block) IsCall() bool { return strings.HasPrefix(b.Name, "module.") }

// cutName takes the name of a block off the front of an address. It is "" if none is there.
func cutName(steps hcl.Traversal) (name string, rest hcl.Traversal) {
	var words []string
	for i, step := range steps {
		if StepName(step) == "" {
			break
		}
		words = append(words, StepName(step))
		hasMode := words[0] == "data" || words[0] == "ephemeral" || words[0] == "resource"
		if len(words) == 3 || len(words) == 2 && !hasMode {
			return strings.TrimPrefix(strings.Join(words, "."), "resource."), steps[i+1:]
		}
	}
	return "", steps
}

func cutKey(steps hcl.Traversal) (key Key, rest hcl.Traversal) {
	if len(steps) == 0 {
		return NoKey, nil
	}
	ok := false
	switch step := steps[0].(type) {
	case hcl.TraverseSplat:
		key, ok = ComputedKey, true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.Number {
			key, ok = ToIntKey(step.Key)
		} else {
			key, ok = ToStringKey(step.Key)
		}
	}
	if !ok {
		return NoKey, steps
	}
	return key, steps[1:]
}

// StepName is the name in a step of an address, or "" for an index.
func StepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	}
	return ""
}

// StepKey reads .a, ["a"] or [0] as a step into a block with for_each, or into a map.
func StepKey(step hcl.Traverser) (Key, bool) {
	if index, ok := step.(hcl.TraverseIndex); ok {
		return ToStringKey(index.Key)
	}
	return StringKey(StepName(step)), StepName(step) != ""
}

// StepIndex reads [0] or ["0"] as a step into a block with count.
func StepIndex(step hcl.Traverser) (Key, bool) {
	if index, ok := step.(hcl.TraverseIndex); ok {
		return ToIntKey(index.Key)
	}
	return NoKey, false
}

package rekey

import (
	"slices"

	"tf-fixkeys/internal/config"
)

// hasTypedOutputs reports whether b calls a module whose outputs all declare their types. The instances
// of such a call are a list or a map, where a loop over them gives a tuple or an object.
func (p *pairing) hasTypedOutputs(b *config.Block) bool {
	if b == nil || !b.IsCall() {
		return false
	}
	for _, at := range p.sites {
		if children, _ := at.Instance.Children(b); len(children) > 0 {
			outputs := children[0].Module.OfType("output")
			return len(outputs) > 0 && !slices.ContainsFunc(outputs, isUntyped)
		}
	}
	return false
}

func isUntyped(output *config.Block) bool {
	declared, _, _ := output.ValueType()
	return declared.HasDynamicTypes()
}

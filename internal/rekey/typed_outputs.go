package rekey

import "tf-fixkeys/internal/config"

// hasTypedOutputs reports whether b's instances are a list or a map, where a loop over them gives a
// tuple or an object.
func (p *pairing) hasTypedOutputs(b *config.Block) bool {
	if b == nil {
		return false
	}
	for _, at := range p.sites {
		if children, _ := at.Instance.Children(b); len(children) > 0 {
			return children[0].Module.HasTypedOutputs()
		}
	}
	return false
}

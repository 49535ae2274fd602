package flow

import "tf-fixkeys/internal/config"

// switchedOff reports whether a root's sole values give a module call a count of zero. Roots made
// from one template often share a call that most of them use, and nothing inside it fails in the
// others. Variable values serve no other purpose here.
func (a *Analysis) switchedOff(call *config.Block) bool {
	return call.Attr("count") != nil && a.deployed.get() != nil && a.deployed.get().neverExists(call)
}

// withSoleValues is the top module with its sole values, or nil if it has none.
func (a *Analysis) withSoleValues() *frame {
	if a.SoleValues == nil {
		return nil
	}
	f := newFrame(a, a.top.module, nil, nil)
	f.variables = map[string]value{}
	for name, v := range a.SoleValues(f.module.Dir) {
		f.variables[name] = declared(constant(v), f.module.Block("var."+name))
	}
	if len(f.variables) == 0 {
		return nil
	}
	return f
}

// Package plan is the offline plan: the instances of a configuration with their arguments, and what
// each waits for. It checks a fix by comparing the plans before and after, and shares no reasoning
// with the code that made the fix.
//
// What is not known offline is a symbol, so a module can be planned with no variable values. Only the
// part that a change reaches is worked out.
package plan

import (
	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// Resource is one instance of a resource or a data source.
type Resource struct {
	Address   addrs.Instance
	Arguments []eval.Argument
}

// Resources lists the instances of some blocks of a module, and for a module call all that is in it.
// It leaves out what cannot be listed offline, and then is not complete. The module must have been
// evaluated with a Sample.
func Resources(in *eval.Instance, blocks ...*config.Block) (resources []Resource, complete bool) {
	complete = true
	for _, b := range blocks {
		switch {
		case b.IsResource():
			bodies, failure, _ := in.Bodies(b, func(*config.Attr) bool { return true })
			complete = complete && failure == nil
			for _, body := range bodies {
				resources = append(resources, Resource{in.Address.Block(b.Address()).Instance(body.Key), body.Arguments})
			}
		case b.IsCall():
			children, err := in.Children(b)
			complete = complete && err == nil
			for _, child := range children {
				inside, all := Resources(child, child.Module.Blocks...)
				resources, complete = append(resources, inside...), complete && all
			}
		}
	}
	return resources, complete
}

package missing

import (
	"fmt"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// noteUpgrades says of a remote module with another version that its earlier one was not at hand.
func (r *root) noteUpgrades() {
	versions := map[addrs.Block]string{}
	versionOf := func(call *config.Block) (text string) {
		for _, name := range []string{"source", "version"} {
			if a := call.Attr(name); a != nil {
				text += a.Root().Text()
			}
		}
		return text
	}
	// readExisting reports a version that cannot be read.
	_ = eachModule(r.before, r.Dir, func(at addrs.Module, m *config.Module) {
		for _, call := range m.OfType("module") {
			if r.before.Callee(call) == nil && call.CalleeDir() == "" {
				versions[at.Block(call.Address())] = versionOf(call)
			}
		}
	})
	_ = eachModule(r.after, r.Dir, func(at addrs.Module, m *config.Module) {
		for _, call := range m.OfType("module") {
			if was, isRemote := versions[at.Block(call.Address())]; isRemote && was != versionOf(call) {
				r.skipped = append(r.skipped, Skipped{Dir: r.Dir, Why: fmt.Sprintf("the version of %s has changed, and its old addresses are only in the state: "+
					"run terraform init, then terraform state pull | tf-fixkeys --rekey --state -", at.Block(call.Address()))})
			}
		}
	})
}

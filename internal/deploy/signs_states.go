package deploy

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
)

// unexplainedStates finds what the engine could not read in a root, and the states whose values are not known.
func (all Deployments) unexplainedStates(root *config.Module) (signs Signs) {
	r := rootFiles{Finder: all.finder, root: root, needed: all.needed(root.Dir)}
	own := slices.DeleteFunc(slices.Clone(all.Known), func(d *Deployment) bool { return d.Top != root || d.sample })
	filesMatter := slices.ContainsFunc(own, func(d *Deployment) bool {
		return slices.ContainsFunc(d.Environment.VarFiles, func(path string) bool { return len(r.sets(path)) > 0 })
	})
	// With a backend unread, a state may only seem to be no environment's.
	if isUnreached := func(d *Deployment) bool { return d.Environment.live.unreached != nil }; slices.ContainsFunc(own, isUnreached) {
		own = slices.DeleteFunc(own, func(d *Deployment) bool { return !isUnreached(d) })
	}
	for _, d := range own {
		e := d.Environment
		sign := Sign{name: d.Label, why: e.live.doubt, next: "set var_files, and workspace or backend_config, for each environment of " +
			r.name() + " " + inSettings}
		switch {
		case e.live.unreached != nil:
			sign.why = fmt.Sprintf("has a state that cannot be read (%v)", e.live.unreached)
			sign.next = howToReach(e.live.unreached, e.Unit != "")
		case e.live.doubt == "" && e.live.lacksFile && filesMatter:
			sign.why = "has a state, and no tfvars file is named after it"
		}
		if sign.why != "" && !slices.ContainsFunc(signs, func(s Sign) bool { return s.name == sign.name }) {
			signs = append(signs, sign)
		}
	}
	return signs
}

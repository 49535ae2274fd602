package verify

import (
	"fmt"
	"slices"
	"strings"
)

// compareRescue is for moved blocks that the user's own edit lacked. The plan before them destroys
// and creates, and all that reads those objects is pending too, with values that are not known. So
// what was pending may become anything, if no more objects of its type are destroyed or created.
func compareRescue(before, after *plan, triggers []string) (Status, []string) {
	pending := map[string]change{}
	for _, was := range before.changes {
		if was.object != "" && was.action != noOp {
			pending[was.object] = was
		}
	}
	var differences, notes []string
	for _, now := range after.changes {
		switch was, wasPending := pending[now.object]; {
		case now.object != "" && now.action != noOp && !wasPending:
			differences = append(differences, now.String())
		case wasPending && now.action == noOp:
			notes = append(notes, was.String()+" is no longer pending")
		case wasPending && now.action != was.action:
			notes = append(notes, now.String()+", in place of "+was.String())
		}
	}
	for _, action := range []string{"delete", create} {
		were, are := countByType(before, action, triggers), countByType(after, action, triggers)
		for _, kind := range names(are, nil) {
			if are[kind] > were[kind] {
				differences = append(differences, fmt.Sprintf("%s: %d to %s, where there were %d", kind, are[kind], action, were[kind]))
			}
		}
	}
	for _, name := range names(before.outputs, after.outputs) {
		if before.outputs[name].action == noOp && before.outputs[name] != after.outputs[name] {
			differences = append(differences, "output."+name+": changes")
		}
	}
	slices.Sort(differences)
	slices.Sort(notes)
	if len(differences) > 0 {
		return Differs, append(differences, notes...)
	}
	return Same, notes
}

// countByType takes a replacement for both a delete and a create.
func countByType(p *plan, action string, triggers []string) map[string]int {
	counts := map[string]int{}
	for _, c := range p.changes {
		if kind, _, _ := strings.Cut(c.resource, "."); (c.action == action || c.action == "replace") && !slices.Contains(triggers, c.resource) {
			counts[kind]++
		}
	}
	return counts
}

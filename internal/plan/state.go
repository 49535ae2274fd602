package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/state"
)

// slot is one argument of one resource block, with all that is nested in it, in any instance.
type slot struct {
	block addrs.Block // without keys
	name  string
}

// texts holds the strings and numbers of each slot, in one instance of a re-keyed block.
type texts map[slot][]string

// checkStates compares the plan's arguments with the state's attributes, at any depth and in child
// modules. [0] and [1] are the keys of any list of two, so only this shows that moves by position
// would give objects each other's keys, or keys that are not theirs at all.
func (c *Checker) checkStates(ch *change) *reason.Reason {
	for _, d := range c.deployments().Known {
		if !d.OwnsState() {
			continue
		}
		for _, in := range c.deployedBaseline(d, ch.Intent).instances {
			newKeys, _ := ch.NewKeys(in)
			for _, b := range ch.rekeyedUnder(in) {
				if refusal := checkState(d.State(), b.in, b.Block, newKeys); refusal != nil {
					return refusal
				}
			}
		}
	}
	return nil
}

func checkState(st *state.State, in *eval.Instance, b *config.Block, newKeys map[addrs.Key]addrs.Key) *reason.Reason {
	planned, held := readTexts(st, in, b)
	owners := map[slot]map[string][]addrs.Key{}
	for key, own := range planned {
		for s, list := range own {
			if owners[s] == nil {
				owners[s] = map[string][]addrs.Key{}
			}
			for _, text := range list {
				owners[s][text] = append(owners[s][text], key)
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(planned), addrs.Key.Compare) {
		instance := in.Address.Block(b.Address()).Instance(key)
		for _, s := range slices.SortedFunc(maps.Keys(planned[key]), compareSlots) {
			if other, shifted := findOwner(key, planned[key][s], held[key][s], owners[s]); shifted {
				return reason.New(reason.StateOrderDiffers, "the list had another order when the state (%s) was applied", st.Name).
					With("in the state, %s has the %s that the configuration gives to %s", instance, s.name, other).
					Then("pass the values that it was applied with (--var-file, --var)")
			}
		}
		if name := contradicted(newKeys[key].Text(), planned[key], held[key]); name != "" {
			return reason.New(reason.StateUnexplained, "the state (%s) and the configuration disagree about %s", st.Name, instance).
				With("they differ in its %s, which would be its new key", name).
				Then("pass the values that it was applied with (--var-file, --var), or apply the pending changes first")
		}
	}
	return nil
}

func compareSlots(a, b slot) int {
	return strings.Compare(a.block.String()+" "+a.name, b.block.String()+" "+b.name)
}

// readTexts gives what the plan and the state have for each instance of a block.
func readTexts(st *state.State, in *eval.Instance, b *config.Block) (planned, held map[addrs.Key]texts) {
	planned, held = map[addrs.Key]texts{}, map[addrs.Key]texts{}
	resources, _ := Resources(in, b)
	depth := len(in.Address.Calls())
	for _, r := range resources {
		key := append(r.Address.Module.Calls(), r.Address)[depth].Key
		if planned[key] == nil {
			planned[key], held[key] = texts{}, texts{}
		}
		for _, a := range r.Arguments {
			name, _, _ := strings.Cut(strings.NewReplacer("[", ".", "#", ".").Replace(a.Name), ".")
			s := slot{r.Address.WithoutKeys(), name}
			attribute, isHeld := st.Object(r.Address).Attribute(name, state.Marks{})
			if a.Attr.Name == "for_each" || strings.HasPrefix(r.Address.Name, "data.") {
				continue
			}
			planned[key][s] = distinct(planned[key][s], slices.DeleteFunc(textsIn(a.Value), eval.HoldsSymbol))
			if isHeld {
				held[key][s] = distinct(held[key][s], textsIn(attribute))
			}
		}
	}
	return planned, held
}

func distinct(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// findOwner gives [1] if the state has "east" at [0] in place of a text of its own, while the plan
// gives "east" to [1] and to no other instance.
func findOwner(key addrs.Key, planned, held []string, owners map[string][]addrs.Key) (addrs.Key, bool) {
	if !slices.ContainsFunc(planned, func(text string) bool { return !slices.Contains(held, text) }) {
		return key, false
	}
	for _, text := range held {
		if found := owners[text]; len(found) == 1 && found[0] != key {
			return found[0], true
		}
	}
	return key, false
}

// contradicted names an argument whose planned text holds the new key, if no such text is in the state.
func contradicted(key string, planned, held texts) (name string) {
	for _, s := range slices.SortedFunc(maps.Keys(held), compareSlots) {
		for _, text := range planned[s] {
			switch {
			case key == "" || len(held[s]) == 0 || !strings.Contains(text, key):
			case slices.ContainsFunc(held[s], func(recorded string) bool { return mayStandFor(recorded, text) }):
				return ""
			default:
				name = s.name
			}
		}
	}
	return name
}

// mayStandFor allows for a provider that changes the case of a name, or records it as a part of a
// path, an ARN or a domain. But "prod-web" is no form of "web".
func mayStandFor(recorded, text string) bool {
	return regexp.MustCompile(`(?i)(^|[/:])` + regexp.QuoteMeta(text) + `($|[/:.])`).MatchString(recorded)
}

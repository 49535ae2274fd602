package rekey

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/secrets"
)

// maxEvidence is the longest value that a script compares.
const maxEvidence = 200

// deployedBlock is a re-keyed block in one environment, before the re-key.
type deployedBlock struct {
	site *pairedSite
	keys []addrs.Key
	// values has, by old key, each instance that holds an object.
	values map[addrs.Key][]edit.Evidence
}

func readDeployedBlock(at *pairedSite, b renamedBlock) deployedBlock {
	d := deployedBlock{site: at}
	instances, _ := deploy.CallPath{Calls: b.calls}.Instances(at.Instance) // the trial has listed them
	for _, in := range instances {
		if in.Address == b.under(at.Instance.Address).Module {
			d.keys, _ = in.Keys(b.Block) // none if they are not known
			d.values = valuesOf(in, b.Block)
		}
	}
	return d
}

// valuesOf lists the plain values in the arguments of each instance of a resource, or of the resources
// in each instance of a call.
func valuesOf(in *eval.Instance, b *config.Block) map[addrs.Key][]edit.Evidence {
	values := map[addrs.Key][]edit.Evidence{}
	if b.IsCall() {
		children, _ := in.Children(b) // what cannot be evaluated is no evidence
		for _, child := range children {
			calls := child.Address.Calls()
			key := calls[len(calls)-1].Key
			for _, inner := range slices.Concat(child.Module.OfType("resource"), child.Module.OfType("module")) {
				for _, held := range valuesOf(child, inner) {
					values[key] = append(values[key], held...)
				}
			}
		}
		return values
	}
	ignored := ""
	if a := b.Nested("lifecycle").Attr("ignore_changes"); a != nil {
		ignored = a.Root().Span().Text()
	}
	bodies, _, _ := in.Bodies(b, func(a *config.Attr) bool { return !secrets.InName(b.Labels[0] + "." + a.Name) })
	for _, body := range bodies {
		values[body.Key] = nil
		for _, a := range body.Arguments {
			name, _, _ := strings.Cut(strings.ReplaceAll(a.Name, "#", "["), "[")
			isInState := !slices.Contains([]string{"lifecycle", "provisioner", "connection"}, name) && !strings.HasSuffix(a.Name, "_wo")
			if isInState && ignored != "all" && !strings.Contains(ignored, name) {
				for _, text := range plainTexts(a.Value) {
					values[body.Key] = append(values[body.Key], edit.Evidence{Attribute: name, Value: text})
				}
			}
		}
	}
	return values
}

// plainTexts lists the strings and numbers in a value that nothing shows to be a secret.
func plainTexts(v cty.Value) (texts []string) {
	isLoose := eval.IsLooselyTyped(v)
	v, marks := v.Unmark()
	delete(marks, funcs.ReadBack)
	if len(marks) > 1 || len(marks) == 1 && !isLoose || !v.IsKnown() || v.IsNull() {
		return nil
	}
	if v.CanIterateElements() {
		for key, element := range v.Elements() {
			if name, _ := addrs.ToStringKey(key); !secrets.InName("x." + name.Text()) {
				texts = append(texts, plainTexts(element)...)
			}
		}
		return texts
	}
	key, _ := addrs.ToStringKey(v)
	if text := key.Text(); text != "" && len(text) <= maxEvidence && isPrintable(text) && !secrets.InText(text) && !secrets.IsKeyMaterial(text) {
		return []string{text}
	}
	return nil
}

// isPrintable reports whether JSON and an address write a text without escapes of their own.
func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// withEvidence picks the few values that tell an object from those with other new keys: first from the
// ones that other environments have at its address, and then from the others of its block.
func (d deployedBlock) withEvidence(move addrs.Move, environments []deployedBlock) edit.ScriptedMove {
	held, hasObject := d.values[move.From.Key]
	scripted := edit.ScriptedMove{Move: move, Rivals: map[string]bool{}, Instances: len(d.keys), MayBeAbsent: move.From.IsCall() && !hasObject}
	candidates := rankEvidence(held, move.To.Key.Text())
	if !isPrintable(move.From.Key.Text()) {
		candidates = nil
	}
	tellFrom := func(other []edit.Evidence) bool {
		lacks := func(e edit.Evidence) bool { return !slices.Contains(other, e) }
		if i := slices.IndexFunc(candidates, lacks); i >= 0 && !slices.ContainsFunc(scripted.Evidence, lacks) {
			scripted.Evidence = append(scripted.Evidence, candidates[i])
		}
		return slices.ContainsFunc(scripted.Evidence, lacks)
	}
	own := scriptTarget(d.site.Deployment.Environment)
	for _, rival := range environments {
		if to, has := rival.site.newOf[move.From.Key]; has && to != move.To.Key {
			e := rival.site.Deployment.Environment
			scripted.Rivals[e.Name] = tellFrom(rival.values[move.From.Key]) || selectsOtherState(own, scriptTarget(e))
		}
	}
	for _, key := range d.keys {
		if key != move.From.Key {
			tellFrom(d.values[key])
		}
	}
	return scripted
}

// rankEvidence keeps the values that may be written down, since the new key shows them or they are
// names or addresses. Those that a provider is least likely to read back in another form come first.
func rankEvidence(values []edit.Evidence, key string) []edit.Evidence {
	const none = 5
	rank := func(e edit.Evidence) int {
		isName := secrets.HoldsNames(e.Attribute)
		_, errNetwork := netip.ParsePrefix(e.Value)
		switch {
		case isName && strings.Contains(e.Value, key):
			return 0
		case e.Value == key:
			return 1
		case strings.Contains(key, e.Value):
			return 2
		case strings.Contains(e.Value, key) && !strings.ContainsAny(e.Value, " {:="):
			return 3
		case isName || errNetwork == nil:
			return 4
		}
		return none
	}
	values = slices.DeleteFunc(slices.Clone(values), func(e edit.Evidence) bool { return rank(e) == none })
	slices.SortFunc(values, func(a, b edit.Evidence) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Attribute, b.Attribute), cmp.Compare(a.Value, b.Value))
	})
	return values
}

// selectsOtherState reports whether a script, left to itself, never reaches the state of another target.
func selectsOtherState(own, other edit.ScriptTarget) bool {
	return own.IsUnit && own.Dir != "" && own.Dir != other.Dir ||
		own.Workspace != "" && own.Workspace != other.Workspace ||
		own.BackendConfig != nil && !slices.Equal(own.BackendConfig, other.BackendConfig)
}

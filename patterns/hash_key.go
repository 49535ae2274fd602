package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/refs"
)

// HashKey finds instance keys that hold a hash:
//
//	for_each = { for p in var.policies : "${p.name}-${md5(p.text)}" => p }
const HashKey Rule = "hash-key"

var hashKey = Definition{Name: HashKey, Needs: config.ForEach | config.ModuleCalls, Rekeys: true, Find: matcher(findHashKeys)}

func isHash(n *config.Node) bool { return refs.Hashes.Has(n.Function()) }

func findHashKeys(a *Analysis) []FragileKey {
	if !a.View.Tree.MayHaveBelow(a.Module.Dir, config.Hash) {
		return nil
	}
	var matches []FragileKey
	for _, o := range slices.Concat(a.origins(), originsAcrossModules(a, isHash, a.Module.MayContain(refs.Hashes...))) {
		match, hash := o.match(isHash)
		if hash == nil {
			continue
		}
		at, address := o.Key.Span(), o.Blocks[0].Address()
		if o.Key.Module() != a.Module {
			at = o.Blocks[0].Attr("for_each").Span()
		}
		match.Site = Site{
			Rule: HashKey, Severity: edit.Warning, At: at, Address: address,
			Message: fmt.Sprintf("the instance keys of %s hold a hash, from %s()", o.subject(), hash.Function()),
			Notes:   []string{"an edit of what is hashed changes the address, so the plan destroys one object and creates another"},
		}
		if match.hashesOnlyIdentity() {
			match.Severity = edit.Note
			match.Notes = []string{"what is hashed only identifies the element, so the keys are stable, but a plan does not show which instance is which"}
		}
		matches = append(matches, match)
	}
	return matches
}

package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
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
		matches = append(matches, match)
	}
	return matches
}

// WrittenOut reads a map whose keys are written out as a loop over a table from new key to old:
//
//	{ "web-${md5(local.page)}" = 80, db = 5432 }     { web = "web-${md5(local.page)}", db = "db" }
//
// newKey gives the text of a key without its hashes, or "" if nothing is left of it.
func (m FragileKey) WrittenOut(newKey func([]Part) string) (FragileKey, bool) {
	if m.Object == nil || !m.Object.IsClosed() {
		return m, false
	}
	origin := rekey.Origin{Node: m.Object, KeyVar: "name", ValVar: "old", Old: "old", OldIsString: true, IsTable: true, Object: &rekey.Object{}}
	var items []string
	for _, field := range m.Object.Fields() {
		key, old := field.Key.Text(), field.Key.Inner().Text()
		if name, isLiteral := field.Key.StringLiteral(); isLiteral {
			old = config.Quote(name)
		}
		if one, hash := unchangeable(field.Key, m.Refusal).match(isHash); hash != nil {
			if key = asObjectKey(newKey(one.Parts)); key == "" || field.Key.Span().HasComment() {
				return m, false
			}
			origin.Object.Keys, origin.Object.New = append(origin.Object.Keys, field.Key), append(origin.Object.New, key)
		}
		items = append(items, key+" = "+old)
	}
	origin.Coll = objectText(items, len(items) > 1)
	return FragileKey{KeyOrigin: &KeyOrigin{Blocks: m.Blocks, IntoCall: m.IntoCall, Origins: []rekey.Origin{origin}, Coll: m.Object, Named: true}}, true
}

// asObjectKey keeps the quotes that the old key had.
func asObjectKey(expr string) string {
	switch {
	case expr == "" || expr == `""`:
		return ""
	case expr[0] == '"':
		return expr
	}
	return "(" + expr + ")"
}

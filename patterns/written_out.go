package patterns

import (
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// WrittenOut reads a map or a set whose keys are written out as a loop over a table from new key to old:
//
//	{ "web-${md5(local.page)}" = 80, db = 5432 }     { "web" = "web-${md5(local.page)}", db = "db" }
//
// newKey gives the text of a key without its hashes. It is false if nothing is left of one.
func (m FragileKey) WrittenOut(newKey func([]Part) string) (FragileKey, bool) {
	if m.Maker == nil || !m.Maker.IsClosed() {
		return m, false
	}
	origin := rekey.Origin{Node: m.Maker, KeyVar: "name", ValVar: "old", Old: "old", OldIsString: true, IsTable: true}
	var keys []*config.Node
	if list := refs.SetList(m.Maker); list != nil && list.IsTuple() {
		keys = list.Kids
	} else if m.Maker.IsObject() {
		origin.Object = &rekey.Object{}
	}
	for _, field := range m.Maker.Fields() {
		keys = append(keys, field.Key)
	}
	var items, skeletons []string
	for _, written := range keys {
		key, old := asObjectKey(written.Inner().Text()), written.Inner().Text()
		if name, isLiteral := written.StringLiteral(); isLiteral {
			key, old = objectKey(name), config.Quote(name)
		}
		if one, hash := unchangeable(written, m.Refusal).match(isHash); hash != nil {
			if key = asObjectKey(newKey(one.Parts)); key == "" || written.Span().HasComment() {
				return m, false
			}
			if origin.Object != nil {
				origin.Object.Keys, origin.Object.New = append(origin.Object.Keys, written), append(origin.Object.New, key)
			}
		}
		items, skeletons = append(items, key+" = "+old), append(skeletons, fixedText(key))
	}
	// Two equal keys would silently be one, so fixed text must tell them apart.
	if slices.Sort(skeletons); len(keys) > 1 && (skeletons[0] == "" || len(slices.Compact(skeletons)) < len(keys)) {
		return m, false
	}
	origin.Coll = objectText(items, strings.Contains(m.Maker.Text(), "\n"))
	return FragileKey{KeyOrigin: &KeyOrigin{Blocks: m.Blocks, IntoCall: m.IntoCall, Origins: []rekey.Origin{origin}, Coll: m.Maker, Named: true}}, items != nil
}

// asObjectKey keeps the quotes that the old key had. It is "" for an empty key.
func asObjectKey(expr string) string {
	switch {
	case expr == "" || expr == `""`:
		return ""
	case expr[0] == '"':
		return expr
	}
	return "(" + expr + ")"
}

var computedText = regexp.MustCompile(`^\(.*\)$|\$\{.*\}|"`)

// fixedText is -web for "${var.stage}-web".
func fixedText(key string) string { return computedText.ReplaceAllString(key, "") }

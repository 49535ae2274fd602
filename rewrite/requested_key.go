package rewrite

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.RequestedKey, giveRequestedKey) }

// giveRequestedKey gives a block the user's key, here "x/${each.key}":
//
//	{ for p in var.pages : p.file => p }   { for p in var.pages : "x/${p.file}" => p }
//	var.queues                             { for key, queue in var.queues : "x/${key}" => queue }
//
// Of several loops that are merged, one gets it in each round.
func giveRequestedKey(in module, m patterns.KeyRequest) edit.Fix {
	if m.Refusal != nil {
		return edit.Refuse(m.Refusal)
	}
	var fix edit.Fix
	if m.Counted != nil {
		fix = countToForEach(in, *m.Counted)
	} else {
		fix = rekey.Fix(in.View, requestFor(in, m, nextTarget(in, m)), in.options)
	}
	if m.Positions != nil {
		fix = admitKeptPositions(in, m.Positions, fix)
	}
	if m.Hashed && fix.Class != edit.None {
		fix.Reason = *fix.Reason.With("the hash in the old key is dropped, so an edit of what was hashed no longer replaces the object, unless it changes the new key")
	}
	return fix
}

// nextTarget is the first loop that lacks the key, or nil.
func nextTarget(in module, m patterns.KeyRequest) *patterns.KeyOrigin {
	for _, o := range m.Targets {
		if !hasKey(in, m, o) {
			return o
		}
	}
	return nil
}

func requestFor(in module, m patterns.KeyRequest, o *patterns.KeyOrigin) rekey.Request {
	return rekey.Request{
		Block: m.Block, Origins: o.Origins, Collection: o.Coll, Positional: m.Positional,
		StringElements: in.Solver.ElementKind(o.Coll) == keys.String,
	}
}

func hasKey(in module, m patterns.KeyRequest, o *patterns.KeyOrigin) bool {
	return rekey.HasKey(in.View, requestFor(in, m, o), in.options)
}

// whyUnchanged says why a request is no finding, since the block has its key. It is "" for any other.
func whyUnchanged(in module, m patterns.KeyRequest) string {
	if len(m.Targets) == 0 {
		return ""
	}
	if nextTarget(in, m) == nil {
		return "it has that key already"
	}
	if !m.Moved && !in.options.NoState && m.Block.HasState() {
		return "" // no earlier run has re-keyed it
	}
	// With the key zone, { for zone in var.zones : zone => zone } has become toset(var.zones).
	_, isLoop := m.Block.Attr("for_each").Root().Inner().Loop()
	if m.NamesNoLoop && !isLoop && hclsyntax.ValidIdentifier(m.Key) {
		return "it has no loop with a variable " + m.Key + ", which an earlier re-key may have removed. For a new key, use each.key and each.value"
	}
	// Another rule gives the key to the loop that has its finding, which may lie further back.
	for _, o := range m.Loops {
		if len(m.Targets) == 1 && o != m.Targets[0] && rekey.MakesAllKeys(o.Origins, m.Block) && hasKey(in, m, o) {
			return "the loop that its keys come from has that key already"
		}
	}
	return ""
}

package rewrite

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/secrets"
	"tf-fixkeys/patterns"
)

func init() { register(patterns.HashKey, dropHash) }

// dropHash offers static keys in place of one with a hash, in this order:
//
//	"${p.name}-${md5(p.text)}"    p.name                   the rest of the key, if that is an identity
//	md5("${g.role}:${g.scope}")   "${g.role}:${g.scope}"   hashed text that is an identity
//	md5(jsonencode(p))            k, or p.name             the map's key, or a name
//
// A hash is usually there to force replacement, so a trigger keeps that unless the new key changes
// exactly when the old one did.
func dropHash(in module, m patterns.FragileKey) edit.Fix {
	if table, ok := m.WrittenOut(func(parts []patterns.Part) string { return keyText(withoutFragile(parts)) }); ok {
		r, _ := replacingRequest(in.Analysis, table)
		r.MapKey.Shown = true
		return rekey.Fix(in.View, r, in.options)
	}
	if m.Refusal != nil {
		return edit.Refuse(m.Refusal)
	}
	r, m := replacingRequest(in.Analysis, m)
	if r.Content != nil {
		return rekey.Fix(in.View, r, in.options) // no key follows a position or uuid(), nor shows one
	}
	if len(r.Candidates) > 0 && hashesOnlyTheRest(m.Parts) {
		r.Candidates[0].Tracks, r.Candidates[0].Partial = true, false
	}
	if unwrapped, ok := unwrapHashes(m); ok {
		r.Candidates = append(r.Candidates, unwrapped)
	}
	r.Hashed = encodedValues(m)
	return rekey.Fix(in.View, r, in.options)
}

// encodedValues lists app and rule for md5(jsonencode([app, rule])). It is nil if a hash takes in anything else.
func encodedValues(m patterns.FragileKey) (exprs []string) {
	for _, p := range m.Parts {
		if !p.Fragile {
			continue
		}
		argument := hashArgument(p.Node)
		if argument == nil || !p.Node.Within(m.Key) || argument.Unwrap("jsonencode") == nil {
			return nil
		}
		encoded := argument.Unwrap("jsonencode")
		values := []*config.Node{encoded}
		if encoded.IsTuple() {
			values = encoded.Kids
		} else if encoded.IsObject() {
			values = nil
			for _, field := range encoded.Fields() {
				values = append(values, field.Value)
			}
		}
		for _, value := range values {
			if value.Ref().Loop == nil || patterns.ReadsContent(value) {
				return nil
			}
			exprs = append(exprs, value.Text())
		}
	}
	return exprs
}

// hashesOnlyTheRest recognises "${name}-${md5(name)}".
func hashesOnlyTheRest(parts []patterns.Part) bool {
	for _, p := range parts {
		if !p.Fragile {
			continue
		}
		text := hashedText(p.Node)
		if text == nil {
			return false
		}
		for n := range text.All() {
			if n.Ref().Kind != config.NoRef && !showsUnchanged(parts, n) {
				return false
			}
		}
	}
	return true
}

// showsUnchanged reports whether a reference is a part of the key, with no function around it:
// lower(name) stays the same when name goes from "Web" to "web", and md5(name) does not.
func showsUnchanged(parts []patterns.Part, reference *config.Node) bool {
	return slices.ContainsFunc(parts, func(p patterns.Part) bool {
		return p.Node != nil && p.Node.Text() == reference.Text() && !strings.Contains(p.Expr, "(")
	})
}

func unwrapHashes(m patterns.FragileKey) (rekey.Candidate, bool) {
	c, ok := rekey.Candidate{Tracks: true}, true
	c.Key = keyText(replaceFragile(m.Parts, func(p patterns.Part) []patterns.Part {
		text := hashedText(p.Node)
		if text == nil || !p.Node.Within(m.Key) || text.IsClosed() || mayBeSecret(m, text) {
			ok = false
			return nil
		}
		// Content is a poor key, and serves only when nothing else does.
		c.Last = c.Last || patterns.ReadsContent(text)
		return []patterns.Part{{Node: text, Expr: text.Text()}}
	}))
	return c, ok && c.Key != ""
}

// mayBeSecret goes by the name of the text, or for a bare element by that of its collection.
func mayBeSecret(m patterns.FragileKey, text *config.Node) bool {
	isElement := text.Ref().Kind == config.LoopValue && len(text.Ref().Rest) == 0
	return secrets.InName(text.Text()) || isElement && secrets.InName(m.Coll.Text())
}

// hashArgument is X in substr(md5(X), 0, 8), or nil.
func hashArgument(n *config.Node) *config.Node {
	for (n.Function() == "substr" || refs.ChangesCase.Has(n.Function())) && len(n.Kids) > 0 {
		n = n.Kids[0].Inner()
	}
	if !refs.HashesText.Has(n.Function()) || len(n.Kids) == 0 {
		return nil
	}
	if _, fixed := n.Kids[0].Literal(); len(n.Kids) > 1 && !fixed {
		return nil // the namespace of uuidv5 would be lost
	}
	return n.Kids[len(n.Kids)-1].Inner()
}

// hashedText is the argument of a hash, if that is plain text rather than an encoding or a file.
func hashedText(n *config.Node) *config.Node {
	text := hashArgument(n)
	if text == nil {
		return nil
	}
	for part := range text.All() {
		if part.Function() != "" && !refs.KeepsPlainText.Has(part.Function()) {
			return nil
		}
	}
	return text
}

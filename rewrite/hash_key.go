package rewrite

import (
	"regexp"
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
//	"${p.name}-${md5(p.text)}"    p.name                   the rest of the key
//	md5("${g.role}:${g.scope}")   "${g.role}:${g.scope}"   hashed text that is an identity
//	md5(jsonencode(p))            k, or p.name             the map's key, or an attribute
//
// A hash is usually there to force replacement, so a trigger keeps that unless the new key changes
// exactly when the old one did.
func dropHash(in module, m patterns.FragileKey) edit.Fix {
	if m.Refusal != nil {
		return edit.Refuse(m.Refusal)
	}
	r := request(in.Solver, m)
	r.Replaces = true
	if len(r.Candidates) > 0 {
		r.Candidates[0].Tracks = hashesOnlyTheRest(m.Parts)
	}
	if unwrapped, ok := unwrapHashes(m); ok {
		r.Candidates = append(r.Candidates, unwrapped)
	}
	r.Candidates = slices.Concat(r.Candidates, ownKey(in.Solver, m), otherIdentities(m))
	return rekey.Fix(in.View, r, in.options)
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

var contentWords = regexp.MustCompile(`(?i)(text|content|body|polic(y|ies)|script|data|document|config|template|json|yaml|pem|cert|public_key|value)s?\b`)

func unwrapHashes(m patterns.FragileKey) (rekey.Candidate, bool) {
	c, ok := rekey.Candidate{Tracks: true}, true
	c.Key = keyText(replaceFragile(m.Parts, func(p patterns.Part) []patterns.Part {
		text := hashedText(p.Node)
		if text == nil || !p.Node.Within(m.Key) || text.IsClosed() || mayBeSecret(m, text) {
			ok = false
			return nil
		}
		// Content is a poor key, and serves only when nothing else does.
		c.Last = c.Last || contentWords.MatchString(text.Text())
		return []patterns.Part{{Node: text, Expr: text.Text()}}
	}))
	return c, ok && c.Key != ""
}

// mayBeSecret goes by the name of the text, or for a bare element by that of its collection.
func mayBeSecret(m patterns.FragileKey, text *config.Node) bool {
	isElement := text.Ref().Kind == config.LoopValue && len(text.Ref().Rest) == 0
	return secrets.InName(text.Text()) || isElement && secrets.InName(m.Coll.Text())
}

// hashedText is X in substr(md5(X), 0, 8), if X is plain text rather than an encoding or a file.
func hashedText(n *config.Node) *config.Node {
	for (n.Function() == "substr" || refs.ChangesCase.Has(n.Function())) && len(n.Kids) > 0 {
		n = n.Kids[0].Inner()
	}
	if !refs.HashesText.Has(n.Function()) || len(n.Kids) == 0 {
		return nil
	}
	if _, fixed := n.Kids[0].Literal(); len(n.Kids) > 1 && !fixed {
		return nil // the namespace of uuidv5 would be lost
	}
	text := n.Kids[len(n.Kids)-1].Inner()
	for part := range text.All() {
		if part.Function() != "" && !refs.KeepsPlainText.Has(part.Function()) {
			return nil
		}
	}
	return text
}

package rewrite

import (
	"regexp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// dropHash offers static keys in place of one with a hash, in this order:
//
//	"${p.name}-${md5(p.text)}"    p.name                   the rest of the key
//	md5("${g.role}:${g.scope}")   "${g.role}:${g.scope}"   hashed text that is an identity
//	md5(jsonencode(p))            k, or p.name             the map's key, or an attribute
//
// A hash is usually there to force replacement, so a trigger keeps that unless the new key changes
// exactly when the old one did.
func dropHash(solver *keys.Solver, m patterns.FragileKey) rekey.Request {
	r := request(solver, m)
	r.Replaces = true
	if len(r.Candidates) > 0 {
		r.Candidates[0].Tracks = hashesOnlyTheRest(m.Parts)
	}
	if unwrapped, ok := unwrapHashes(m); ok {
		r.Candidates = append(r.Candidates, unwrapped)
	}
	r.Candidates = slices.Concat(r.Candidates, ownKey(solver, m), otherIdentities(m))
	return r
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
			if n.Ref().Kind != config.NoRef && !slices.ContainsFunc(parts, func(kept patterns.Part) bool {
				return kept.Node != nil && kept.Node.Text() == n.Text()
			}) {
				return false
			}
		}
	}
	return true
}

var contentWords = regexp.MustCompile(`(?i)(text|content|body|polic(y|ies)|script|data|document|config|template|json|yaml|pem|cert|public_key|value)s?\b`)

func unwrapHashes(m patterns.FragileKey) (rekey.Candidate, bool) {
	c, ok := rekey.Candidate{Tracks: true}, true
	c.Key = keyText(replaceFragile(m.Parts, func(p patterns.Part) []patterns.Part {
		text := hashedText(p.Node)
		if text == nil || !p.Node.Within(m.Key) || text.IsClosed() || rekey.NamesSecret(text.Text()) ||
			text.Ref().Kind == config.LoopValue && len(text.Ref().Rest) == 0 && rekey.NamesSecret(m.Coll.Text()) {
			ok = false
			return nil
		}
		// Content is a poor key, and serves only when nothing else does.
		c.Last = c.Last || contentWords.MatchString(text.Text())
		return []patterns.Part{{Node: text, Expr: text.Text()}}
	}))
	return c, ok && c.Key != ""
}

// hashedText is X in substr(md5(X), 0, 8), if X is plain text rather than an encoding or a file.
func hashedText(n *config.Node) *config.Node {
	for slices.Contains([]string{"substr", "lower", "upper"}, n.Function()) && len(n.Kids) > 0 {
		n = n.Kids[0].Inner()
	}
	if !patterns.IsHash(n) || len(n.Kids) == 0 || n.Function()[:3] == "fil" {
		return nil
	}
	if _, fixed := n.Kids[0].Literal(); len(n.Kids) > 1 && !fixed {
		return nil // the namespace of uuidv5 would be lost
	}
	text := n.Kids[len(n.Kids)-1].Inner()
	for part := range text.All() {
		if !slices.Contains([]string{"", "format", "join", "lower", "upper", "tostring", "trimspace", "replace"}, part.Function()) {
			return nil
		}
	}
	return text
}

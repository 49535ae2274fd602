package rewrite

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// request starts a re-key with the candidates that every rule has: the key less its fragile parts,
// and the key with an element's identity in their place.
func request(solver *keys.Solver, m patterns.FragileKey) rekey.Request {
	r := rekey.Request{
		Block: m.Blocks[0], Origins: m.Origins, Collection: m.Coll, Tainted: m.Tainted, StringElements: solver.ElementKind(m.Coll) == keys.String,
		IntoCalls: m.IntoCall,
		KeyWith:   func(identities []rekey.Identity) string { return withIdentities(m, identities) },
	}
	if rest := withoutFragile(m.Parts); hasExpression(rest) && keyText(rest) != "" {
		pattern := keyText(replaceFragile(m.Parts, func(patterns.Part) []patterns.Part { return []patterns.Part{{Literal: "\x00"}} }))
		r.Candidates = []rekey.Candidate{{Key: keyText(rest), Shown: true, Pattern: pattern, Partial: fragileDiffers(m)}}
		r.Rest = shownExpressions(rest)
	}
	return r
}

// replacingRequest is request for a key that replaced the object when its content changed. A
// position in that key goes too, and stays out of the trigger.
func replacingRequest(a *patterns.Analysis, m patterns.FragileKey) (rekey.Request, patterns.FragileKey) {
	content, isWhole, ok := m.Content(a)
	m, positional := m.WithUnstableParts(a)
	r := request(a.Solver, m)
	r.Replaces, r.Positional, r.NeverPlanned, r.MapKey = true, positional, m.NeverPlanned(), ownKey(a.Solver, m)
	if !isWhole {
		r.Content = &rekey.Content{Exprs: content, Mixed: !ok}
	}
	if positional && len(r.Candidates) > 0 {
		r.Candidates[0].Pattern = "" // state cannot tell which position an element had
	}
	return r, m
}

// fragileDiffers reports whether a fragile part may be what tells two elements apart. The salt in
// "${x.size}-${random_id.salt.hex}" is the same for all, so x.size was unique already.
func fragileDiffers(m patterns.FragileKey) bool {
	return m.NeverPlanned() || slices.ContainsFunc(m.Parts, func(p patterns.Part) bool { return p.Fragile && !p.Node.IsClosed() })
}

// shownExpressions lists the parts of a key. For lower(p.name) it also lists p.name.
func shownExpressions(parts []patterns.Part) (exprs []string) {
	for _, p := range parts {
		if p.Expr == "" {
			continue
		}
		exprs = append(exprs, p.Expr)
		for n := range p.Node.All() {
			if n.Ref().Loop != nil && refs.FindInText(p.Node, func(shown *config.Node) bool { return shown == n }) != nil {
				exprs = append(exprs, n.Text())
			}
		}
	}
	return exprs
}

// joined gives the parts of "${r.protocol}-${r.port}".
func joined(identities []rekey.Identity) (parts []patterns.Part) {
	for i, identity := range identities {
		literal := identity.Label
		if i > 0 {
			literal = "-" + literal
		}
		if literal != "" {
			parts = append(parts, patterns.Part{Literal: literal})
		}
		parts = append(parts, patterns.Part{Expr: identity.Expr})
	}
	return parts
}

// withIdentities keeps what the key has besides, as app in "${app}-${rule.name}" within a loop over apps.
func withIdentities(m patterns.FragileKey, identities []rekey.Identity) string {
	used := len(identities) == 0
	parts := replaceFragile(m.Parts, func(p patterns.Part) []patterns.Part {
		if used {
			return []patterns.Part{p}
		}
		used = true
		return joined(identities)
	})
	if text := keyText(withoutFragile(parts)); text != "" && used {
		return text
	}
	return keyText(joined(identities))
}

// ownKey is the key of the map that the loop is over. It has no Key if the loop is over no map.
func ownKey(solver *keys.Solver, m patterns.FragileKey) rekey.Candidate {
	o, coll := m.Origins[0], m.Coll
	c := rekey.Candidate{Key: o.KeyVar, Unique: o.Node.IsClosed()}
	if source := coll.Unwrap("values"); source != nil && o.KeyVar == "" {
		coll, c.Coll = source, source.Text()
	}
	if solver.Kind(coll) != keys.Map && !m.Named {
		return rekey.Candidate{}
	}
	if c.Key == "" {
		taken := o.Node.Names()
		if m.Key != nil {
			taken = m.Loop.Names()
		}
		taken[o.ValVar] = true
		c.KeyVar = hclgen.Fresh(taken, "key", "k")
		c.Key = c.KeyVar
	}
	return c
}

func replaceFragile(parts []patterns.Part, with func(patterns.Part) []patterns.Part) []patterns.Part {
	var replaced []patterns.Part
	for _, p := range parts {
		if p.Fragile {
			replaced = append(replaced, with(p)...)
		} else {
			replaced = append(replaced, p)
		}
	}
	return replaced
}

const separators = "-_.:/|#@~+ "

// withoutFragile drops each fragile part with the separator that set it off.
func withoutFragile(parts []patterns.Part) []patterns.Part {
	var kept []patterns.Part
	trimNext := false
	for _, p := range parts {
		last := len(kept) - 1
		switch isLiteral := p.Node == nil && p.Expr == ""; {
		case p.Fragile && last >= 0 && kept[last].Literal != "":
			kept[last].Literal = strings.TrimRight(kept[last].Literal, separators)
		case p.Fragile:
			trimNext = trimNext || last < 0
		case isLiteral && trimNext:
			if p.Literal = strings.TrimLeft(p.Literal, separators); p.Literal != "" {
				kept, trimNext = append(kept, p), false
			}
		case !isLiteral || p.Literal != "":
			kept, trimNext = append(kept, p), false
		}
	}
	return slices.DeleteFunc(kept, func(p patterns.Part) bool { return p.Node == nil && p.Expr == "" && p.Literal == "" })
}

// hasExpression reports whether a part differs between elements.
func hasExpression(parts []patterns.Part) bool {
	return slices.ContainsFunc(parts, func(p patterns.Part) bool { return p.Node != nil && !p.Node.IsClosed() })
}

// keyText writes parts as a template. It is "" if one has no name in the loop.
func keyText(parts []patterns.Part) string {
	if len(parts) == 1 && parts[0].Expr != "" {
		return parts[0].Expr
	}
	var text, literal strings.Builder
	flush := func() {
		quoted := config.Quote(literal.String())
		text.WriteString(quoted[1 : len(quoted)-1])
		literal.Reset()
	}
	for _, p := range parts {
		if p.Expr == "" && p.Node != nil {
			return ""
		}
		literal.WriteString(p.Literal)
		if p.Expr != "" {
			if strings.HasSuffix(literal.String(), "$") {
				return "" // it would escape the interpolation
			}
			flush()
			text.WriteString("${" + p.Expr + "}")
		}
	}
	flush()
	return `"` + text.String() + `"`
}

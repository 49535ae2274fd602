package rewrite

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/secrets"
	"tf-fixkeys/patterns"
)

// request starts a re-key with the candidates that every rule has: the key less its fragile parts,
// and the key with an element's identity in their place.
func request(solver *keys.Solver, m patterns.FragileKey) rekey.Request {
	r := rekey.Request{
		Block: m.Blocks[0], Origins: m.Origins, StringElements: solver.ElementKind(m.Coll) == keys.String,
		ByIdentity: func(identity string) rekey.Candidate {
			// What the rest of the key holds already adds nothing to it.
			if slices.Contains(m.Tainted, identity) || slices.ContainsFunc(m.Parts, func(p patterns.Part) bool { return p.Expr == identity }) {
				return rekey.Candidate{}
			}
			return rekey.Candidate{Key: withIdentity(m, identity)}
		},
	}
	if rest := withoutFragile(m.Parts); hasExpression(rest) && keyText(rest) != "" {
		pattern := keyText(replaceFragile(m.Parts, func(patterns.Part) []patterns.Part { return []patterns.Part{{Literal: "\x00"}} }))
		r.Candidates = []rekey.Candidate{{Key: keyText(rest), Shown: true, Pattern: pattern}}
	}
	return r
}

// otherIdentities names the element where it is not the loop's value itself.
func otherIdentities(m patterns.FragileKey) []rekey.Candidate {
	var candidates []rekey.Candidate
	for _, identity := range m.Identities {
		if !secrets.InName(identity) {
			candidates = append(candidates, rekey.Candidate{Key: withIdentity(m, identity), IsName: true})
		}
	}
	return candidates
}

// withIdentity keeps what the key has besides, as app in "${app}-${rule.name}" within a loop over apps.
func withIdentity(m patterns.FragileKey, identity string) string {
	used := false
	parts := replaceFragile(m.Parts, func(p patterns.Part) []patterns.Part {
		if used {
			return []patterns.Part{p}
		}
		used = true
		return []patterns.Part{{Expr: identity}}
	})
	parts = withoutFragile(parts)
	if text := keyText(parts); text != "" && used {
		return text
	}
	return identity
}

// ownKey is the key of the map that the loop is over, if it is over one.
func ownKey(solver *keys.Solver, m patterns.FragileKey) []rekey.Candidate {
	o, coll := m.Origins[0], m.Coll
	c := rekey.Candidate{Unique: o.Node.IsClosed()}
	if source := coll.Unwrap("values"); source != nil && o.KeyVar == "" {
		coll, c.Coll = source, source.Text()
	}
	if solver.Kind(coll) != keys.Map && !m.Named {
		return nil
	}
	name := o.KeyVar
	if name == "" {
		taken := o.Node.Names()
		if m.Key != nil {
			taken = m.Loop.Names()
		}
		taken[o.ValVar] = true
		name = hclgen.Fresh(taken, "key", "k")
		c.KeyVar = name
	}
	c.Key = name
	if !c.Unique {
		c.Key = withIdentity(m, name)
	}
	return []rekey.Candidate{c}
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

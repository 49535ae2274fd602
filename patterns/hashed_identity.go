package patterns

import (
	"regexp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/secrets"
)

var (
	contentWords    = regexp.MustCompile(`(?i)(text|content|body|polic(y|ies)|script|data|document|config|template|json|yaml|pem|cert|public_key|value)s?\b`)
	identifierWords = regexp.MustCompile(`(?i)(^|_)(id|arn|name)$`)
	// These tell one deployment from another, and never change within one.
	deploymentWords = regexp.MustCompile(`(?i)(^|_)(workspace|env|environment|stage|prefix|project|account|namespace)(_name|_id)?$`)
)

// ReadsContent reports whether an expression is named as a document or a value is, such as p.policy.
func ReadsContent(n *config.Node) bool { return contentWords.MatchString(n.Text()) }

// hashesOnlyIdentity reports whether a key changes only when the element becomes another one:
//
//	"${name}-${md5(name)}"         the hash repeats the rest of the key
//	sha1(rule.cidr)                it hashes a name
//	md5("${g.role}:${g.scope}")    the element has no name, so what is hashed is all that identifies it
//
// "${r.name}-${md5(r.port)}" is not such a key: an edit of the port replaces the rule of that name.
func (m FragileKey) hashesOnlyIdentity() bool {
	var shown, hashed []*config.Node
	for _, p := range m.Parts {
		if p.Node == nil {
			continue
		}
		values, ok := plainValues(p.Node, 0)
		if !ok && p.Fragile {
			return false
		}
		for _, v := range values {
			if v.hashed {
				hashed = append(hashed, v.node)
			} else {
				shown = append(shown, v.node)
			}
		}
	}
	varies := func(n *config.Node) bool { return !n.IsClosed() }
	isNamed := slices.ContainsFunc(shown, varies) || slices.ContainsFunc(hashed, func(n *config.Node) bool { return varies(n) && m.roleOf(n) == rekey.Names })
	return len(hashed) > 0 && !slices.ContainsFunc(hashed, func(n *config.Node) bool {
		if slices.ContainsFunc(shown, func(other *config.Node) bool { return other.Compact() == n.Compact() }) {
			return false
		}
		role := m.roleOf(n)
		return role == rekey.Describes || role == rekey.Qualifies && (isNamed || !varies(n))
	})
}

// roleOf judges a reference by its last name, and a bare element by that of its collection.
func (m FragileKey) roleOf(n *config.Node) rekey.Role {
	ref := n.Ref()
	name := ref.Name
	if len(ref.Rest) > 0 {
		name = addrs.StepName(ref.Rest[len(ref.Rest)-1])
	}
	switch {
	case secrets.InName(name): // a secret is rotated
		return rekey.Describes
	case ref.Kind == config.LoopKey && m.solver.Kind(n) == keys.Number:
		return rekey.Describes
	case ref.Kind == config.LoopKey || ref.Kind == config.EachKey:
		return rekey.Names
	case ref.Kind == config.LoopValue && len(ref.Rest) == 0 && identifierWords.MatchString(name): // for policy_id in …
		return rekey.Names
	case n.IsClosed() && (n.Compact() == "terraform.workspace" || deploymentWords.MatchString(name)):
		return rekey.Names
	case contentWords.MatchString(name) || ref.Kind == config.Resource:
		return rekey.Describes
	case ref.Kind == config.LoopValue && len(ref.Rest) == 0:
		if loop, _ := ref.Loop.Loop(); ReadsContent(loop.Coll) || secrets.InName(loop.Coll.Text()) || m.solver.Kind(loop.Coll) == keys.Map {
			return rekey.Describes
		}
		return min(rekey.RoleOf(name), rekey.Qualifies)
	}
	return rekey.RoleOf(name)
}

// plainValue is a reference whose text goes into a key.
type plainValue struct {
	node   *config.Node
	hashed bool
}

// plainValues lists the references that n puts together. It fails for anything but plain text, such as a file
// or the encoding of a whole object.
func plainValues(n *config.Node, depth int) (values []plainValue, ok bool) {
	n = n.Inner()
	name := n.Function()
	if _, isLiteral := n.Literal(); isLiteral {
		return nil, true
	}
	if n.Ref().Kind != config.NoRef {
		if definition := refs.Definition(n); definition != nil && depth < maxKeyDepth && !isLiteralOrReference(definition) {
			return plainValues(definition, depth+1)
		}
		isEncodedWhole := n.Outer().Parent.Function() == "jsonencode" || len(n.Ref().Rest) == 0 && n.Ref().Kind == config.LoopValue && hasAttributesRead(n)
		return []plainValue{{node: n}}, !isEncodedWhole
	}
	if !n.IsTemplate() && !n.IsTuple() && !n.IsObject() && !refs.HashesText.Has(name) && !refs.KeepsText.Has(name) && name != "jsonencode" {
		return nil, false
	}
	for _, kid := range n.Kids {
		more, ok := plainValues(kid, depth)
		if !ok {
			return nil, false
		}
		values = append(values, more...)
	}
	for i := range values {
		values[i].hashed = values[i].hashed || refs.HashesText.Has(name)
	}
	return values, true
}

func isLiteralOrReference(n *config.Node) bool {
	_, isLiteral := n.Inner().Literal()
	return isLiteral || n.Inner().Ref().Kind != config.NoRef
}

// hasAttributesRead reports whether the loop shows that its element is an object.
func hasAttributesRead(element *config.Node) bool {
	loop, _ := element.Ref().Loop.Loop()
	return slices.ContainsFunc(loop.Uses(config.LoopValue), func(use *config.Node) bool { return len(use.Ref().Rest) > 0 })
}

package patterns

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/keys"
)

// MissingInstanceKey finds an attribute read from a resource with for_each, rather than from an instance.
const MissingInstanceKey Rule = "missing-instance-key"

var missingInstanceKey = Definition{Name: MissingInstanceKey, Needs: config.ForEach, Find: matcher(findMissingKeys)}

// MissingKey is R.attr on a resource with for_each, which is always an error.
type MissingKey struct {
	Site
	Ref       config.Ref
	Attribute string
	NamesAKey bool   // the attribute is one of the resource's keys, so R["attr"] was probably meant
	Key       string // each.key, if the enclosing block has the resource's keys
	Unclear   bool   // a loop or an inner block hides Key's name, or has the resource's keys too
	DependsOn bool   // the reference is in depends_on, which takes no attribute and no computed key
}

func findMissingKeys(a *Analysis) []MissingKey {
	m, solver := a.Module, a.Solver
	var matches []MissingKey
	for _, b := range withForEach(m) {
		if !b.IsResource() {
			continue
		}
		for _, n := range m.References(b.Address()) {
			ref := n.Ref()
			if len(ref.Rest) == 0 || n.Attr.Block.Top().Type == "moved" || n.Attr.Block.Top().Type == "removed" {
				continue
			}
			if attr, ok := ref.Rest[0].(hcl.TraverseAttr); ok {
				key, unclear := enclosingKey(solver, n, b)
				matches = append(matches, MissingKey{
					Site: Site{
						Rule: MissingInstanceKey, Severity: edit.Error, At: n.Span(), Address: n.Attr.Address(),
						Message: fmt.Sprintf("%s has for_each, so .%s needs an instance key in front of it", ref.Address, attr.Name),
						Notes:   []string{`every plan fails with "Missing resource instance key"`},
					},
					Ref: ref, Attribute: attr.Name, Key: key, Unclear: unclear,
					DependsOn: n.Attr.Name == "depends_on" && n.Attr.TakesAddresses(),
					NamesAKey: slices.Contains(solver.LiteralKeys(b), attr.Name) || defaultNames(b, attr.Name),
				})
			}
		}
	}
	return matches
}

func enclosingKey(solver *keys.Solver, n *config.Node, resource *config.Block) (key string, unclear bool) {
	hasKeys := func(binder keys.Binder) bool { return solver.Compare(keys.Question{Target: n, Upto: binder}).Subset }
	bound := map[string]bool{}
	for p := n.Parent; p != nil; p = p.Parent {
		if loop, ok := p.Loop(); ok && !n.Within(loop.Coll) {
			bound[loop.For.KeyVar], bound[loop.For.ValVar] = true, true
			unclear = unclear || hasKeys(keys.Binder{Loop: p})
		}
	}
	for b := n.Attr.Block; b != nil && b != resource; b = b.Parent {
		name := "each"
		if slices.Contains(n.Attr.Dynamics(), b) {
			name = b.Iterator()
		} else if b.Parent != nil {
			continue
		}
		if b.Attr("for_each") != nil && hasKeys(keys.Binder{Block: b}) {
			return name + ".key", unclear || bound[name]
		}
		bound[name] = true
	}
	return "", false
}

// defaultNames reports whether a variable in b's for_each has the key in its default.
func defaultNames(b *config.Block, key string) bool {
	for n := range b.Attr("for_each").Root().All() {
		if fallback := n.Target().Attr("default"); fallback != nil && n.Ref().Kind == config.Variable {
			value := fallback.Root().Inner()
			isKey := func(n *config.Node) bool {
				text, _ := n.StringLiteral()
				return text == key
			}
			if slices.ContainsFunc(value.Fields(), func(f config.Field) bool { return isKey(f.Key) }) || !value.IsObject() && slices.ContainsFunc(value.Kids, isKey) {
				return true
			}
		}
	}
	return false
}

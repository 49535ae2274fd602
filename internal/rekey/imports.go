package rekey

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
)

// renameImports keeps the import blocks of the roots above the module pointing at their instances.
func renameImports(s subject, ch change, p *pairing) *reason.Reason {
	done := map[*config.Block]bool{}
	for _, d := range p.deployments.Known {
		for _, b := range d.Top.OfType("import") {
			if b.Attr("to") == nil || len(d.Calls) == 0 || done[b] {
				continue
			}
			to := b.Attr("to").Root()
			steps := to.Steps()
			address, _ := addrs.FromTraversal(steps)
			// The import names an instance of a member, or something in an instance of a module call that is one.
			chain := append(address.Module.Calls(), address)
			if len(chain) <= len(d.Calls) {
				continue
			}
			instance := chain[len(d.Calls)]
			if instance.Module.WithoutKeys() != d.Address() || !slices.Contains(ch.addresses(), instance.Name) || instance.Key == addrs.NoKey {
				continue
			}
			step := keyStep(steps, instance)
			old, isLiteral := addrs.StepKey(step)
			if s.Counted != nil {
				old, isLiteral = addrs.StepIndex(step)
			}
			renamed, ok := p.within(d.Top, instance.Module).rename(old, true)
			if !isLiteral || !ok {
				return reason.New(reason.AddressHasNoNewKey, "the import block at %s cannot be given the new key", reason.AtPath(to)).
					With("the key in its `to` is computed, or does not become the same new key everywhere").
					Then("apply the import and remove its block, then run tf-fixkeys again")
			}
			ch.fix.Replace(stepSpan(to, step), renamed.String())
			done[b] = true
		}
	}
	return nil
}

// keyStep finds an instance's key in an address: for module.a[0], the [0] in module.a[0].r.b[1].
func keyStep(steps hcl.Traversal, instance addrs.Instance) hcl.Traverser {
	end := 1
	for prefix, _ := addrs.FromTraversal(steps[:end]); prefix != instance; prefix, _ = addrs.FromTraversal(steps[:end]) {
		end++
	}
	return steps[end-1]
}

// importKey handles "to = R[each.key]" in an import block that ranges over the list itself. Only
// each may stand there, so the new key must be the element or a part of it.
func importKey(index *config.Node, list, element, key string) (string, bool) {
	forEach := index.Attr.Block.Attr("for_each")
	if index.Ref().Kind != config.EachKey || index.Attr.Block.Type != "import" || forEach == nil || forEach.Root().Text() != list {
		return "", false
	}
	t, _ := hcl.AbsTraversalForExpr(parse(key))
	return substitute(key, element, "each.value"), len(t) > 0 && t.RootName() == element
}

// within narrows a pairing to one module instance of one root.
func (p *pairing) within(root *config.Module, module addrs.Module) *pairing {
	narrow := &pairing{}
	for _, s := range p.sites {
		if s.Deployment == nil || s.Deployment.Top == root && s.Instance.Address == module {
			narrow.sites = append(narrow.sites, s)
		}
	}
	return narrow
}

package rekey

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// renameImports keeps the import blocks of the roots above the module pointing at their instances.
func (j *job) renameImports(fix *edit.Fix, p *pairing, members []member) error {
	done := map[*config.Block]bool{}
	for _, d := range j.deployments {
		for _, b := range d.root.OfType("import") {
			if to := b.Attr("to"); to != nil && len(d.calls) > 0 && !done[b] {
				for _, m := range members {
					matched, err := j.renameImport(fix, p, d, to.Root(), m.block)
					if err != nil {
						return err
					}
					done[b] = done[b] || matched
				}
			}
		}
	}
	return nil
}

func (j *job) renameImport(fix *edit.Fix, p *pairing, d *deployment, to *config.Node, b *config.Block) (bool, error) {
	var names []string
	for _, call := range append(d.calls[:len(d.calls):len(d.calls)], b) {
		names = append(names, strings.Split(call.Address(), ".")...)
	}
	steps := to.Steps()
	for len(names) > 0 && len(steps) > 0 {
		if name := addrs.StepName(steps[0]); name == names[0] {
			names = names[1:]
		} else if name != "" {
			return false, nil
		}
		steps = steps[1:]
	}
	if len(names) > 0 || len(steps) == 0 {
		return false, nil
	}
	old, literal := stepKey(steps[0], j.Counted != nil)
	if literal {
		call, key := addressOf(to.Steps()[:len(to.Steps())-len(steps)-len(strings.Split(b.Address(), "."))])
		if renamed, ok := p.within(d.root, call+key.String()).rename(old, true); ok {
			fix.Replace(to.Span().Between(steps[0].SourceRange().Start.Byte, steps[0].SourceRange().End.Byte), renamed.String())
			return true, nil
		}
	}
	return true, refusef("the import block at %s:%d names an instance by a key that has no one new key; apply and remove it first",
		j.relative(to.Span().File.Path), line(to))
}

// importKey handles "to = R[each.key]" in an import block that ranges over the list itself. Only
// each may stand there, so the new key must be the element or a part of it.
func importKey(index *config.Node, list, element, key string) (string, bool) {
	if index == nil || index.Attr.Block.Type != "import" || index.Ref().Kind != config.EachKey {
		return "", false
	}
	forEach := index.Attr.Block.Attr("for_each")
	expr, _ := parse(key)
	t, _ := hcl.AbsTraversalForExpr(expr)
	return substitute(key, element, "each.value"), forEach != nil && forEach.Root().Text() == list && len(t) > 0 && t.RootName() == element
}

// within narrows a pairing to one module instance of one root.
func (p *pairing) within(root *config.Module, instance string) *pairing {
	narrow := &pairing{}
	for _, s := range p.sites {
		if s.deployment == nil || s.deployment.root == root && s.instance.Address.String() == instance {
			narrow.sites = append(narrow.sites, s)
		}
	}
	return narrow
}

package rekey

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
)

// uncoverEach renames the variable of each loop around n that is called each, and so would capture
// each.key there. It is false if the name stays hidden.
func (e *countedEdit) uncoverEach(n *config.Node) bool {
	for p := n.Parent; p != nil; p = p.Parent {
		loop, isLoop := p.Loop()
		if !isLoop || e.renamed[p] || n.Within(loop.Coll) || loop.For.ValVar != "each" && loop.For.KeyVar != "each" {
			continue
		}
		if loop.Variables().HasComment() {
			return false
		}
		e.renamed[p] = true
		e.renameEach(loop)
	}
	return !slices.ContainsFunc(n.Attr.Dynamics(), func(b *config.Block) bool { return b.Iterator() == "each" })
}

func (e *countedEdit) renameEach(loop config.Loop) {
	name := hclgen.Fresh(loop.Names(), hclgen.ElementName(loop.Coll), "item")
	kind, variables := config.LoopValue, name
	switch {
	case loop.For.KeyVar == "each":
		kind, variables = config.LoopKey, name+", "+loop.For.ValVar
	case loop.For.KeyVar != "":
		variables = loop.For.KeyVar + ", " + name
	}
	e.fix.Replace(loop.Variables(), variables)
	for _, use := range loop.Uses(kind) {
		e.fix.Replace(use.Ref().Span, name)
	}
}

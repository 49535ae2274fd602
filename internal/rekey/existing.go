package rekey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// history is the moved blocks that a module already has, by the text of their addresses.
type history struct {
	next, previous map[string]string
	keys           map[string]addrs.Key   // the last key of each address
	blocks         map[string]string      // each address without that key
	named          map[string][]addrs.Key // the last keys, by the address without any key
}

func (j *job) history(m *config.Module) *history {
	if h := j.histories[m]; h != nil {
		return h
	}
	h := &history{map[string]string{}, map[string]string{}, map[string]addrs.Key{}, map[string]string{}, map[string][]addrs.Key{}}
	for _, b := range m.OfType("moved") {
		if b.Attr("from") == nil || b.Attr("to") == nil {
			continue
		}
		from, to := h.read(b.Attr("from").Root()), h.read(b.Attr("to").Root())
		h.next[from], h.previous[to] = to, from
	}
	j.histories[m] = h
	return h
}

func (h *history) read(n *config.Node) string {
	t, _ := hcl.AbsTraversalForExpr(n.Expr)
	block, key := addressOf(t)
	h.blocks[block+key.String()], h.keys[block+key.String()] = block, key
	var names []string
	for _, step := range t {
		if name := addrs.StepName(step); name != "" {
			names = append(names, name)
		}
	}
	bare := strings.Join(names, ".")
	h.named[bare] = append(h.named[bare], key)
	return block + key.String()
}

// checkCallerMoves serves moves that go into the module itself. They hold for every caller, so no
// caller's moved block may have a new key as its source or destination.
func (j *job) checkCallerMoves(s *pairedSite, b *config.Block) error {
	routes, _ := j.routes()
	for _, route := range routes {
		address := b.Address()
		for _, call := range slices.Backward(route) {
			address = call.Address() + "." + address
		}
		if len(route) == 0 {
			continue
		}
		for _, key := range j.history(route[0].Module).named[address] {
			if s.isNew[key] && s.newOf[key] != key {
				return unfit(fmt.Sprintf("a moved block in %s already names %s%s; remove it once it is applied everywhere",
					j.relative(route[0].Module.Dir), address, key))
			}
		}
	}
	return nil
}

// addressOf spells an address as state does, and cuts off its last key.
func addressOf(t hcl.Traversal) (block string, key addrs.Key) {
	for _, step := range t {
		block += key.String()
		key = addrs.NoKey
		switch step := step.(type) {
		case hcl.TraverseRoot:
			block = step.Name
		case hcl.TraverseAttr:
			block += "." + step.Name
		case hcl.TraverseIndex:
			key, _ = stepKey(step, step.Key.Type() == cty.Number)
		}
	}
	return strings.TrimPrefix(block, "resource."), key
}

// lineage is the existing moves that concern one block in one module instance. They may stand in
// the module or in any above it.
type lineage []struct {
	*history
	block string // the block's address as that module writes it
}

// lineageOf takes the calls that lead to the module, and the address of its instance.
func (j *job) lineageOf(calls []*config.Block, instance, block string) lineage {
	l := make(lineage, len(calls)+1)
	for i, call := range calls {
		l[i].history, l[i].block = j.history(call.Module), instance+"."+block
		instance = afterFirstCall(instance)
	}
	l[len(calls)].history, l[len(calls)].block = j.history(j.module), block
	return l
}

// afterFirstCall turns module.a["x"].module.b into module.b.
func afterFirstCall(instance string) string {
	expr, err := parse(instance)
	if err != nil {
		return ""
	}
	t, _ := hcl.AbsTraversalForExpr(expr)
	for i := 2; i < len(t); i++ {
		if _, ok := t[i].(hcl.TraverseAttr); ok {
			return instance[t[i].SourceRange().Start.Byte+1:]
		}
	}
	return ""
}

// next is where an existing move sends a key. It is inside if that is a key of the same block.
func (l lineage) next(key addrs.Key) (to addrs.Key, inside, moved bool) {
	for _, at := range l {
		if address, ok := at.next[at.block+key.String()]; ok {
			return at.keys[address], at.blocks[address] == at.block, true
		}
	}
	return key, false, false
}

// settle follows a key through the existing moves. It is false if they take it out of the block.
func (l lineage) settle(key addrs.Key) (addrs.Key, bool) {
	for range maxChain {
		to, inside, moved := l.next(key)
		if !moved || !inside {
			return key, !moved
		}
		key = to
	}
	return key, false
}

const maxChain = 10000

// head is the start of the existing chain of moves that ends in a key. No two moves may share a
// destination, so a new one joins there. It is false if the chain starts in another block.
func (l lineage) head(key addrs.Key) (addrs.Key, bool) {
chain:
	for range maxChain {
		for _, at := range l {
			if address, ok := at.previous[at.block+key.String()]; ok {
				if key = at.keys[address]; at.blocks[address] != at.block || key == addrs.NoKey {
					return key, false
				}
				continue chain
			}
		}
		return key, true
	}
	return key, false
}

package patterns

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// HashKey finds instance keys that hold a hash:
//
//	for_each = { for p in var.policies : "${p.name}-${md5(p.text)}" => p }
const HashKey Rule = "hash-key"

var hashKey = Definition{Name: HashKey, Needs: config.ForEach | config.ModuleCalls, Rekeys: true, Find: matcher(findHashKeys)}

func isHash(n *config.Node) bool { return refs.Hashes.Has(n.Function()) }

func findHashKeys(a *Analysis) []FragileKey {
	if !a.View.Tree.MayHaveBelow(a.Module.Dir, config.Hash) {
		return nil
	}
	var matches []FragileKey
	for _, o := range slices.Concat(a.origins(), originsAcrossModules(a)) {
		match, hash := o.match(isHash)
		if hash == nil {
			continue
		}
		at, address := o.Key.Span(), o.Blocks[0].Address()
		if o.Key.Module() != a.Module {
			at = o.Blocks[0].Attr("for_each").Span()
		}
		match.Site = Site{
			Rule: HashKey, Severity: edit.Warning, At: at, Address: address,
			Message: fmt.Sprintf("the instance keys of %s hold a hash, from %s()", address, hash.Function()),
			Notes:   []string{"an edit of what is hashed changes the address, so the plan destroys one object and creates another"},
		}
		matches = append(matches, match)
	}
	return matches
}

// originsAcrossModules finds the keys with a hash that a called module makes for a for_each here,
// and those that are made here for a for_each in a called module.
func originsAcrossModules(a *Analysis) (origins []*KeyOrigin) {
	reported := map[*config.Node]bool{}
	// A module reports the keys that it both makes and uses.
	isNew := func(key *config.Node) bool {
		own := a
		if key.Module() != a.Module {
			own = Analyse(a.View, key.Module())
		}
		return !reported[key] && !slices.ContainsFunc(own.origins(), func(o *KeyOrigin) bool { return o.makes(key) })
	}
	visitForEach(a, func(b *config.Block, calls []*config.Block) {
		for _, source := range (refs.Tracer{View: a.View}).Keys(b.Attr("for_each").Root(), calls...) {
			for _, key := range source.Keys {
				crosses := b.Module == a.Module || key.Module() == a.Module
				if crosses && refs.FindInText(key, isHash) != nil && isNew(key) {
					reported[key] = true
					origins = append(origins, unchangeable(key, refuseAcrossModules(key, b, calls), append(slices.Clone(calls), b)[0]))
				}
			}
		}
	})
	return origins
}

// visitForEach visits the blocks with for_each that may take keys from another module, with the calls that lead to them.
func visitForEach(a *Analysis, visit func(b *config.Block, calls []*config.Block)) {
	if !a.Module.MayHave(config.ModuleCalls) {
		return
	}
	var seen map[*config.Block]bool // under one call of the top module
	var enter func(m *config.Module, calls []*config.Block)
	enter = func(m *config.Module, calls []*config.Block) {
		for _, b := range withForEach(m) {
			visit(b, calls)
		}
		if len(calls) == 0 && !m.MayContain(refs.Hashes...) {
			return
		}
		for _, call := range m.OfType("module") {
			if len(calls) == 0 {
				seen = map[*config.Block]bool{}
			}
			if dir := call.ResolvedDir(); !seen[call] && dir != "" && a.View.Tree.Repeats(dir) && a.View.Callee(call) != nil {
				seen[call] = true
				enter(a.View.Callee(call), append(slices.Clip(calls), call))
			}
		}
	}
	enter(a.Module, nil)
}

func refuseAcrossModules(key *config.Node, b *config.Block, calls []*config.Block) *reason.Reason {
	const again = ", with the same keys as now, and run tf-fixkeys again"
	if key.Module().IsInstalled() {
		return reason.New(reason.KeysCrossModules, "the keys are made at %s, in a module that init has installed", reason.AtPath(key)).
			Then("key this block by names that the configuration sets, and write the moved blocks by hand")
	}
	if len(calls) == 0 {
		return reason.New(reason.KeysCrossModules, "the keys are made at %s and come through a module's output, where a re-key stops", reason.AtPath(key)).
			Then("move the loop next to this block" + again)
	}
	address := deploy.CallPath{Calls: calls}.Address().Block(b.Address())
	if b.Module.IsInstalled() {
		return reason.New(reason.KeysCrossModules, "the keys go through an input to %s, in a module that init has installed", address).
			Then("pass keys without the hash, and write the moved blocks for its instances by hand")
	}
	return reason.New(reason.KeysCrossModules, "the keys go through an input to %s, and a re-key stops at a module's inputs", address).
		Then("move the loop into that module" + again)
}

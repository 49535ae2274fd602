package patterns

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// subject names what has the keys, for a message.
func (o *KeyOrigin) subject() string {
	if o.IntoCall {
		return "blocks in " + o.Blocks[0].Address()
	}
	return o.Blocks[0].Address()
}

// originsAcrossModules finds the keys with a fragile part that a called module makes for a for_each here.
// With intoCalls it also finds those that are made here for a for_each in a called module.
func originsAcrossModules(a *Analysis, isFragile func(*config.Node) bool, intoCalls bool) (origins []*KeyOrigin) {
	reported := map[*config.Node]bool{}
	// A module reports the keys that it both makes and uses.
	isNew := func(key *config.Node) bool {
		own := a
		if key.Module() != a.Module {
			own = Analyse(a.View, key.Module())
		}
		return !reported[key] && !slices.ContainsFunc(own.origins(), func(o *KeyOrigin) bool { return o.makes(key) })
	}
	visitForEach(a, intoCalls, func(b *config.Block, calls []*config.Block) {
		for _, source := range a.tracerAcrossModules().Keys(b.Attr("for_each").Root(), calls...) {
			for _, key := range source.Keys {
				crosses := b.Module == a.Module || key.Module() == a.Module
				if !crosses || refs.FindInText(key, isFragile) == nil || !isNew(key) {
					continue
				}
				if len(calls) == 0 {
					reported[key], origins = true, append(origins, unchangeable(key, refuseFromOutput(key), b))
					continue
				}
				o := a.originForCall(source, key, calls[0])
				for _, other := range source.Keys {
					reported[other] = reported[other] || other == key || o.Refusal == nil
				}
				origins = append(origins, o)
			}
		}
	})
	return origins
}

func (a *Analysis) tracerAcrossModules() refs.Tracer {
	return refs.Tracer{View: a.View, IsList: func(n *config.Node) bool { return n.Module() == a.Module && isList(a.Solver, n) }}
}

// originForCall reads what makes some keys here, for blocks in a call.
func (a *Analysis) originForCall(source refs.KeySource, key *config.Node, call *config.Block) *KeyOrigin {
	if source.Maker.Module() != a.Module {
		why := reason.New(reason.KeysCrossModules, "the keys are put together at %s, from text that this module passes", reason.AtPath(source.Maker))
		return unchangeable(key, why.Then("pass a map with these keys, and run tf-fixkeys again"), call)
	}
	origins := originFinder{a, map[rekey.Origin]*KeyOrigin{}}.read(source)
	o := unchangeable(key, refuseOutsideLoop())
	if len(origins) > 0 && origins[0].Refusal == nil {
		o = origins[0]
	} else {
		o.Maker = source.Maker
	}
	o.Blocks, o.IntoCall = []*config.Block{call}, true
	return o
}

// visitForEach visits the blocks with for_each that may take keys from another module, with the calls that lead to them.
func visitForEach(a *Analysis, intoCalls bool, visit func(b *config.Block, calls []*config.Block)) {
	if !a.Module.MayHave(config.ModuleCalls) {
		return
	}
	var seen map[*config.Block]bool // under one call of the top module
	var enter func(m *config.Module, calls []*config.Block)
	enter = func(m *config.Module, calls []*config.Block) {
		for _, b := range withForEach(m) {
			visit(b, calls)
		}
		if !intoCalls {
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

func refuseFromOutput(key *config.Node) *reason.Reason {
	if key.Module().IsInstalled() {
		return reason.New(reason.KeysCrossModules, "the keys are made at %s, in a module that init has installed", reason.AtPath(key)).
			Then("give this block other keys with --key 'ADDRESS=EXPR', in terms of each.key and each.value")
	}
	return reason.New(reason.KeysCrossModules, "the keys are made at %s and come through a module's output, where a re-key stops", reason.AtPath(key)).
		Then("give this block other keys with --key 'ADDRESS=EXPR', in terms of each.key and each.value, or move the loop next to it")
}

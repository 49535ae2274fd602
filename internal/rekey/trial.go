package rekey

import (
	"cmp"
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
)

// outcome is what the edited code gives at one site.
type outcome struct {
	site     *pairedSite
	blocks   []renamedBlock // without the data sources, which need no moves
	triggers int            // the instances that the plan will create
}

type renamedBlock struct {
	*config.Block
	moves.Renaming

	calls  []*config.Block // that lead to it from the origin's module
	within addrs.Module    // their instances
}

// under is the block's address in an instance of the origin's module.
func (b renamedBlock) under(module addrs.Module) addrs.Block {
	return b.within.Block(b.Address()).Under(module)
}

// tryEdits evaluates the edited code, so that the moves come from the keys that it really gives.
func tryEdits(s subject, p *pairing, ch change) (outcomes []outcome, refusal *reason.Reason) {
	view, refusal := preview(s, p, ch)
	if refusal != nil {
		return nil, refusal
	}
	edited := map[siteID]*eval.Instance{{}: p.deployments.Everywhere(view).Instance}
	for _, at := range p.sites {
		if edited[idOf(at.Site)] == nil {
			sites, _ := at.Deployment.Sites(view)
			for _, after := range sites {
				edited[idOf(after)] = after.Instance
			}
		}
		if edited[idOf(at.Site)] == nil {
			return nil, reason.New(reason.ModuleInstancesChange, "the fix would also change the instances of the module call in %s", at).Then(editAndAskForMoves)
		}
		o, refusal := trySite(at, edited[idOf(at.Site)], ch)
		if refusal != nil {
			return nil, refusal
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

func trySite(at *pairedSite, edited *eval.Instance, ch change) (outcome, *reason.Reason) {
	o := outcome{site: at}
	var pairs []moves.Pair
	for _, each := range at.pairs {
		if at.foreign[each.Old] || at.foreign[each.New] {
			return o, reason.New(reason.KeyInMergedMap, "%s or %s is also in a map that is merged with these keys, in %s", each.Old, each.New, at)
		}
		pairs = append(pairs, each.Pair)
	}
	for _, m := range ch.members {
		keys, refusal := keysAfter(at, edited, m.block)
		if refusal != nil {
			return o, refusal
		}
		if m.block.HasState() {
			o.blocks = append(o.blocks, renamedBlock{Block: m.block, Renaming: moves.Renaming{Where: at.String(), Pairs: pairs, Keys: keys}})
		}
	}
	for _, b := range ch.inner {
		renamed, refusal := tryInner(at, edited, b, pairs)
		if refusal != nil {
			return o, refusal
		}
		o.blocks = append(o.blocks, renamed...)
	}
	for _, trigger := range ch.fix.Triggers {
		keys, err := edited.Keys(edited.Module.Block(trigger))
		if err != nil && !lacksValues(asFailure(err)) {
			return o, reason.New(reason.TriggerNotPlannable, "the terraform_data trigger that the fix needs would fail to plan").
				With("%v", err).Then(acceptUpdates)
		}
		o.triggers += len(keys)
	}
	for _, guard := range ch.guards {
		if refusal := checkGuard(at, edited, guard); refusal != nil {
			return o, refusal
		}
	}
	return o, nil
}

// keysAfter gives a block's keys in the edited code, and refuses unless they are the old ones renamed.
// Where a filter on the way cannot be evaluated, it gives every key that the block may have: a move
// that matches nothing does nothing.
func keysAfter(at *pairedSite, edited *eval.Instance, b *config.Block) ([]addrs.Key, *reason.Reason) {
	after, err := edited.Keys(edited.Module.Block(b.Address()))
	before, errBefore := at.Instance.Keys(b)
	knownBefore := errBefore == nil
	switch failure := asFailure(err); {
	case failure != nil && (failure.Kind == eval.Invalid || failure.Kind == eval.ApplyTime && knownBefore):
		return nil, reason.New(reason.KeyNotPlannable, "the plan of %s would fail in %s: %v", b.Address(), at, err)
	case failure != nil:
		return slices.Collect(maps.Keys(at.isNew)), nil
	case !knownBefore:
		return after, nil
	}
	want := make([]addrs.Key, len(before))
	for i, key := range before {
		if _, isOld := at.newOf[key]; !isOld && !at.foreign[key] {
			return nil, reason.New(reason.KeysNotFollowed, "tf-fixkeys cannot tell where the key %s of %s comes from in %s", key, b.Address(), at).
				Then(editAndAskForMoves)
		}
		want[i] = cmp.Or(at.newOf[key], key)
	}
	slices.SortFunc(want, addrs.Key.Compare)
	if !slices.Equal(want, after) {
		return nil, reason.New(reason.KeyChangesInstances, "%s would gain or lose instances in %s", b.Address(), at)
	}
	return after, nil
}

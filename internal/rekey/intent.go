package rekey

import (
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/refs"
)

// intent tells the offline plan which instance is meant to become which, for any inputs.
func intent(s subject, p *pairing, ch change, opts Options) plan.Intent {
	reliesOnOrder := s.Counted == nil && !s.Positional && p.keepsOrder()
	meant := plan.Intent{Rekeyed: ch.addresses(), Moves: !opts.NoState && !opts.NoMoves, ByPosition: s.Positional, NeedsValues: true}
	meant.Inputs = ch.inputs
	for _, b := range ch.inner {
		meant.Inner = append(meant.Inner, plan.Inner{Calls: b.calls, Block: b.block})
	}
	meant.DropsWaits = awaitedByOldKey(s, ch) != nil
	meant.NewKeys = func(in *eval.Instance) (map[addrs.Key]addrs.Key, bool) {
		old, unknown, failure := listOldKeys(s, in)
		if unknown != nil || failure != nil {
			return nil, false
		}
		newOf := newKeysByOld(s, p.candidate, in, old)
		var inOldOrder []addrs.Key
		for _, old := range slices.SortedFunc(maps.Keys(newOf), addrs.Key.Compare) {
			inOldOrder = append(inOldOrder, newOf[old])
		}
		keys := slices.Compact(slices.SortedFunc(slices.Values(inOldOrder), addrs.Key.Compare))
		isOneToOne := len(keys) == len(newOf) && !slices.Contains(keys, addrs.NoKey)
		return newOf, isOneToOne && (!reliesOnOrder || slices.Equal(keys, inOldOrder))
	}
	return meant
}

// awaitedByOldKey finds random_id.salt in the key "${name}-${random_id.salt.hex}", if no trigger goes
// on reading it. The user has then said with --on-change update that it does not concern the object.
func awaitedByOldKey(s subject, ch change) *config.Node {
	if !s.Replaces || len(ch.fix.Triggers) > 0 || s.Origins[0].isSet() { // a set keeps its old keys as values
		return nil
	}
	origin := s.Origins[0].Node
	kept := slices.DeleteFunc(refs.Arguments(s.Block), func(n *config.Node) bool { return n.Attr.Repeats() || slices.Contains(ch.inputs, n.Attr) })
	if loop, isLoop := origin.Loop(); isLoop {
		kept = append(kept, loop.Coll, loop.Value)
	}
	return refs.Tracer{View: s.view}.OnlyAwaitedBy([]*config.Node{origin}, kept...)
}

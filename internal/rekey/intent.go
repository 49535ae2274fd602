package rekey

import (
	"maps"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/plan"
)

// intent tells the offline plan which instance is meant to become which, for any inputs.
func intent(s subject, p *pairing, ch change, opts Options) plan.Intent {
	reliesOnOrder := s.Counted == nil && !s.Positional && p.keepsOrder()
	return plan.Intent{Rekeyed: ch.addresses(), Moves: !opts.NoState, ByPosition: s.Positional, NewKeys: func(in *eval.Instance) (map[addrs.Key]addrs.Key, bool) {
		if _, unknown, failure := listOldKeys(s, in); unknown != nil || failure != nil {
			return nil, false
		}
		newOf := newKeysByOld(s, p.candidate, in)
		var inOldOrder []addrs.Key
		for _, old := range slices.SortedFunc(maps.Keys(newOf), addrs.Key.Compare) {
			inOldOrder = append(inOldOrder, newOf[old])
		}
		keys := slices.Compact(slices.SortedFunc(slices.Values(inOldOrder), addrs.Key.Compare))
		isOneToOne := len(keys) == len(newOf) && !slices.Contains(keys, addrs.NoKey)
		return newOf, isOneToOne && (!reliesOnOrder || slices.Equal(keys, inOldOrder))
	}}
}

package rekey

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
)

// trial evaluates the edited code, and takes the moves from the keys that it really gives.
func (j *job) trial(fix *edit.Fix, p *pairing, members []member) (*moves, error) {
	view, err := j.preview(fix, p, members)
	if err != nil {
		return nil, err
	}
	all := &moves{blocks: map[movedKey]*movedBlock{}}
	edited := map[siteKey]*eval.Instance{{}: eval.Standalone(view, view.Module(j.module.Dir))}
	for _, s := range p.sites {
		at := siteKey{s.deployment, s.instance.Address.String()}
		if edited[at] == nil {
			_, instances, _ := s.deployment.instances(view, false)
			for _, instance := range instances {
				edited[siteKey{s.deployment, instance.Address.String()}] = instance
			}
		}
		if edited[at] == nil {
			return nil, refusef("the edit would change the instances of the module itself in %s; re-key it by hand", s.site)
		}
		if err := j.trySite(all, s, edited[at], members, fix.Triggers); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (j *job) trySite(all *moves, s *pairedSite, edited *eval.Instance, members []member, triggers []string) error {
	for _, each := range s.pairs {
		if s.foreign[each.old] || s.foreign[each.new] {
			return unfit(fmt.Sprintf("a map that is merged with these keys also has %s or %s in %s", each.old, each.new, s.site))
		}
	}
	for _, m := range members {
		keys, err := s.keysAfter(edited, m.block)
		if err != nil {
			return err
		}
		if m.block.Type != "data" && !j.NoState {
			if err := j.addMoves(all, s, m.block, keys); err != nil {
				return err
			}
		}
	}
	for _, trigger := range triggers {
		keys, err := edited.Keys(edited.Module.Block(trigger))
		if failure := asFailure(err); failure != nil && (failure.Kind == eval.Invalid || failure.Kind == eval.ApplyTime) {
			return refusef("a trigger could not be planned (%v); pass --on-change update to do without", err)
		}
		home := j.module
		if s.deployment != nil {
			home = s.deployment.root
		}
		all.migration(home, s).Triggers += len(keys)
	}
	return nil
}

// keysAfter also checks that they are the old keys, renamed. Where a filter on the way is out of
// sight it returns every key that the block may have: a move that matches nothing does nothing.
func (s *pairedSite) keysAfter(edited *eval.Instance, b *config.Block) ([]addrs.Key, error) {
	after, err := edited.Keys(edited.Module.Block(b.Address()))
	before, errBefore := s.instance.Keys(b)
	knownBefore := errBefore == nil
	switch failure := asFailure(err); {
	case failure != nil && (failure.Kind == eval.Invalid || failure.Kind == eval.ApplyTime && knownBefore):
		return nil, unfit(fmt.Sprintf("%s could not be planned with it in %s: %v", b.Address(), s.site, err))
	case err != nil:
		after = nil
		for _, each := range s.pairs {
			after = append(after, each.new)
		}
		return after, nil
	case !knownBefore:
		return after, nil
	}
	want := make([]addrs.Key, len(before))
	for i, key := range before {
		renamed, ok := s.newOf[key]
		if !ok && !s.foreign[key] {
			return nil, refusef("%s has the key %s in %s, and where it comes from cannot be followed; re-key it by hand", b.Address(), key, s.site)
		}
		if want[i] = key; ok {
			want[i] = renamed
		}
	}
	slices.SortFunc(want, addrs.Key.Compare)
	if !slices.Equal(want, after) {
		return nil, unfit(fmt.Sprintf("%s would not keep one instance for each that it has in %s", b.Address(), s.site))
	}
	return after, nil
}

package missing

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
)

// hasMadeUpKey reports whether the block would have to spell a key that is not known offline.
func (s *statement) hasMadeUpKey() bool {
	keys := keysIn(relative(s.Move, s.depth))
	isKnown := func(p *pair) bool {
		return !slices.ContainsFunc(keys, func(key addrs.Key) bool { return slices.Contains(p.madeUp, key) })
	}
	return len(s.pairs) > 0 && !slices.ContainsFunc(s.pairs, isKnown)
}

// isWorthSaying is false for a statement that cannot be written and may well not be needed. If the
// keys are not known here, moved blocks that name the block may be the right ones.
func (s *statement) isWorthSaying() bool {
	isDeployed := func(w *world) bool { return !w.isExtra && w.before.Declared.Count(s.From.Block) > 0 }
	if s.isOptional && !s.isGeneral && (!s.root.isBare || !s.hasMadeUpKey() || slices.ContainsFunc(s.root.worlds, isDeployed)) {
		return false
	}
	if s.isGeneral || !s.hasMadeUpKey() && !s.root.IsPublished {
		return true
	}
	isSure := func(p *pair) bool { return !p.IsGuess && (p.IsNamed || !s.hasMadeUpKey()) }
	return slices.ContainsFunc(s.pairs, isSure) && !s.root.existing.Names(s.From.Block) && !s.root.existing.Names(s.To.Block)
}

// checkValues refuses the statements whose keys depend on values, unless those of every deployment are known.
func (r *root) checkValues(opts Options) {
	reads := &eval.Reads{Variables: map[string]bool{}}
	for _, w := range r.worlds {
		for name := range w.reads.Variables {
			reads.Variables[name] = true
		}
		reads.Workspace = reads.Workspace || w.reads.Workspace
	}
	var deployments *deploy.Deployments
	var signs deploy.Signs
	for _, s := range r.statements {
		caution, tooOld := rekey.CheckVersion(s.home, []*config.Module{s.home, r.module()}, 1, "moved blocks need")
		s.caution = caution
		switch {
		case s.isGeneral || s.refusal != nil && !s.hasMadeUpKey():
		case r.IsPublished:
			s.refusal = reason.New(reason.LooksPublished, "no moved block would be right for every user of this module").
				With("it looks like a published module, and its keys depend on the variables that each user sets").
				Then("keep the old keys, or tell its users to run: terraform state pull | tf-fixkeys --rekey --state -")
		case r.unreadable != nil:
			s.refusal = r.unreadable
		case s.hasMadeUpKey():
			s.refusal = reason.New(reason.NeedsValues, "the keys depend on values that are not in the files").
				Then("describe each environment with --var-file, --var and --workspace or in .tf-fixkeys.hcl, " +
					"or run without --since: terraform state pull | tf-fixkeys --rekey --state -")
		case s.unknownPositions(reads) != nil:
			s.refusal = deploy.NeedsStateOf(s.unknownPositions(reads).name)
		case r.before != nil && len(keysIn(s.Move)) > 0 || s.leavesPosition():
			if deployments == nil {
				all, uncovered := opts.Finder.UncoveredBy(r.after, r.module(), reads)
				deployments, signs = &all, uncovered
			}
			s.refusal, s.signs, s.deployment = signs.Refusal(r.module()), signs, *deployments
		}
		if end, _ := r.existing.Follow(s.To); end != s.To && s.refusal == nil {
			s.refusal = reason.New(reason.ExistingMoveConflicts, "an existing moved block would move %s on to another address", s.To).
				Then("remove that moved block once it is applied everywhere, then run tf-fixkeys again")
		}
		s.refusal = cmp.Or(s.refusal, tooOld)
	}
	// A block is moved whole or not at all if the environments conflict. And if one index has no sure
	// move, the others may stand for other elements too.
	disputed := map[addrs.Block]*reason.Reason{}
	for _, s := range r.statements {
		if s.refusal != nil && (s.From.Key.IsIndex() || s.refusal.Code == reason.EnvironmentsConflict) {
			disputed[s.From.Block] = s.refusal
		}
	}
	for _, s := range r.statements {
		s.refusal = cmp.Or(s.refusal, disputed[s.From.Block])
	}
}

// leavesPosition reports whether the statement takes an index to a name.
func (s *statement) leavesPosition() bool {
	return slices.ContainsFunc(keysIn(addrs.Move{From: s.From}), addrs.Key.IsIndex) && slices.ContainsFunc(keysIn(addrs.Move{To: s.To}), func(key addrs.Key) bool { return !key.IsIndex() })
}

// unknownPositions finds an environment with no state and other values, in which the statement would
// give the name to whichever object is at the index.
func (s *statement) unknownPositions(reads *eval.Reads) *world {
	for _, w := range s.root.worlds {
		if w.lacksState && s.leavesPosition() && w.after.Declared.Has(s.To) && !w.vars.AgreeOn(s.root.worlds[0].vars, reads.Variables) {
			return w
		}
	}
	return nil
}

// validate refuses the statements that the engine would reject beside the root's other moved blocks.
func (r *root) validate(roots []*root) {
	for {
		all, owners := r.existing.statements(), map[moves.Statement]*statement{}
		for _, other := range roots {
			for _, s := range other.statements {
				for _, in := range r.existing.paths[s.home.Dir] {
					if added := (moves.Statement{In: in, Move: s.written}); s.refusal == nil && !s.isRepeat {
						all, owners[added] = append(all, added), s
					}
				}
			}
		}
		conflict := moves.Validate(all)
		if conflict == nil || len(owners) == 0 {
			return
		}
		isOurs := slices.ContainsFunc(conflict.Statements, func(s moves.Statement) bool { return owners[s] != nil })
		for added, s := range owners {
			if !isOurs && s.root == r || slices.ContainsFunc(conflict.Statements, func(c moves.Statement) bool { return c.In == added.In && c.To.Block == added.To.Block }) {
				s.refusal = conflict.Reason()
			}
		}
		if !isOurs {
			return
		}
	}
}

// target is equal for the statements that are the same block, or that form a chain.
func (s *statement) target() block { return block{s.home.Dir, addrs.Move{To: s.block().To}} }

func spreadRefusals(statements []*statement) {
	refusals := map[block]*reason.Reason{}
	for _, s := range statements {
		refusals[s.target()] = cmp.Or(refusals[s.target()], s.refusal)
	}
	for _, s := range statements {
		s.refusal = cmp.Or(s.refusal, refusals[s.target()])
	}
}

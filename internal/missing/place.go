package missing

import (
	"cmp"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
)

// statement is a moved block that a root lacks.
type statement struct {
	root       *root
	addrs.Move // from the root
	pairs      []*pair
	isOptional bool // no known environment needs it

	home       *config.Module // that gets the block
	depth      int            // the calls between the root and home
	isGeneral  bool           // it holds whatever the values of home's variables are
	written    addrs.Move     // as home writes it
	replaces   []*deadBlock
	isRepeat   bool // another one is the same block
	refusal    *reason.Reason
	signs      deploy.Signs
	deployment deploy.Deployments // with signs
	caution    string
}

// relative is a move as the module some calls below the root writes it.
func relative(move addrs.Move, depth int) addrs.Move {
	return addrs.Move{From: move.From.From(depth).Instance(move.From.Key), To: move.To.From(depth).Instance(move.To.Key)}
}

func keysIn(move addrs.Move) (keys []addrs.Key) {
	for _, step := range slices.Concat(move.From.Steps(), move.To.Steps()) {
		if step.Key != addrs.NoKey {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

// place gives each statement its module and its text, or a refusal.
func place(roots []*root, opts Options) {
	general := generality{}
	for _, r := range roots {
		for _, s := range r.statements {
			s.findHome(general, opts)
		}
	}
	keepDisputedInRoots(roots)
	for _, r := range roots {
		r.statements = slices.DeleteFunc(r.statements, func(s *statement) bool { return !s.isWorthSaying() })
		r.checkValues(opts)
	}
	write(roots, opts)
	for _, r := range roots {
		r.validate(roots)
	}
}

// findHome takes the deepest module in which the statement holds for every caller.
func (s *statement) findHome(general generality, opts Options) {
	r := s.root
	modules := []*config.Module{r.module()}
	from, to := s.From.Module.Calls(), s.To.Module.Calls()
	for i := 0; i < min(len(from), len(to)) && from[i] == to[i]; i++ {
		callee := r.after.Callee(modules[i].Block(from[i].Name))
		if callee == nil || callee.IsInstalled() {
			break
		}
		modules = append(modules, callee)
	}
	// It must stand no deeper than a chain of moves that it joins.
	_, chain := r.existing.Start(s.Move)
	for _, link := range chain {
		modules = modules[:min(len(modules), len(link.In.Calls())+1)]
	}
	s.home = modules[0]
	for depth, m := range slices.Backward(modules) {
		if r.before != nil && (depth == 0 || s.refusal == nil && opts.Writable(m.Dir)) && general.holds(s, m, depth) {
			s.home, s.depth, s.isGeneral = m, depth, true
			return
		}
	}
}

// generality plans modules by themselves, with symbols for all their variables.
type generality map[string]*standalone

type standalone struct {
	before, after             []*plan.Inventory
	filledBefore, filledAfter *plan.Inventory
}

func (g generality) of(r *root, dir string) *standalone {
	if g[dir] == nil {
		g[dir] = &standalone{}
		g[dir].filledBefore, g[dir].filledAfter = listFilled(r.before, r.after, dir)
		e := withOwnDefaults(deploy.Compared{}, r.before.Module(dir), r.after.Module(dir))
		samples(eval.NoDefaults, func(sample *eval.Sample, guesses *eval.Guesses) bool {
			e.Before.Sample, e.After.Sample, e.Before.Decoded, e.After.Decoded = sample, sample, r.decoded, r.decoded
			before, after := plan.List(r.before, r.before.Module(dir), e.Before, guesses), plan.List(r.after, r.after.Module(dir), e.After, guesses)
			g[dir].before, g[dir].after = append(g[dir].before, before), append(g[dir].after, after)
			return before.HasSwitched() || after.HasSwitched()
		})
	}
	return g[dir]
}

// holds reports whether a module has the statement's From before the change, and its To and never its
// From after it, with keys that no variable has a part in.
func (g generality) holds(s *statement, m *config.Module, depth int) bool {
	move := relative(s.Move, depth)
	isWhole := move.From.Key == addrs.NoKey && move.To.Key == addrs.NoKey
	if isWhole && move.From.Module == addrs.Root && move.To.Module == addrs.Root {
		if before := s.root.before.Module(m.Dir); before.Block(move.From.Name) != nil && before.Block(move.To.Name) == nil {
			return m.Block(move.From.Name) == nil
		}
	}
	has := func(address addrs.Instance) func(*plan.Inventory) bool {
		return func(v *plan.Inventory) bool {
			return (v.Declared.Has(address) || isWhole && v.Declared.HasBlock(address.Block)) && madeUpKeys(v, address) == nil
		}
	}
	alone := g.of(s.root, m.Dir)
	was := has(move.From)(alone.filledBefore) || slices.ContainsFunc(alone.before, has(move.From)) || slices.ContainsFunc(s.pairs[:min(len(s.pairs), 1)], func(p *pair) bool {
		// Another statement has brought the object to From.
		return p.original != s.From && len(p.original.Module.Calls()) >= depth && !s.root.hasDeclared(s.From) &&
			slices.ContainsFunc(alone.before, has(p.original.From(depth).Instance(p.original.Key)))
	})
	is := has(move.To)(alone.filledAfter) || slices.ContainsFunc(alone.after, has(move.To))
	return was && is && !has(move.From)(alone.filledAfter) && !slices.ContainsFunc(alone.after, has(move.From))
}

// hasDeclared reports whether the earlier version has an address in any environment.
func (r *root) hasDeclared(address addrs.Instance) bool {
	return slices.ContainsFunc(r.worlds, func(w *world) bool { return w.before.Declared.Has(address) })
}

// keepDisputedInRoots finds the statements for one module that send an object to two places.
func keepDisputedInRoots(roots []*root) {
	source := func(s *statement) block { return block{s.home.Dir, addrs.Move{From: s.block().From}} }
	destinations, isDisputed := map[block]addrs.Instance{}, map[block]bool{}
	statements := statementsOf(roots, everything)
	for _, s := range statements {
		if other, seen := destinations[source(s)]; seen && other != s.block().To {
			isDisputed[source(s)] = true
		}
		destinations[source(s)] = s.block().To
	}
	for _, s := range statements {
		if isDisputed[source(s)] && (s.depth > 0 || s.isOptional) {
			s.home, s.depth, s.isGeneral = s.root.module(), 0, false
		}
	}
}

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
			s.refusal = reason.New(reason.LooksPublished, "the module looks published, and the keys depend on its variables, so no moved block holds for all its users").
				Then("keep the keys, or tell its users to run: terraform state pull | tf-fixkeys --rekey --state -")
		case r.unreadable != nil:
			s.refusal = r.unreadable
		case s.hasMadeUpKey():
			s.refusal = reason.New(reason.NeedsValues, "the keys depend on values that are not known offline").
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
		s.refusal = cmp.Or(s.refusal, tooOld)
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

// write gives each statement the text that it has in its home. Those of a module come before those of
// its callers, which may have to join their chains.
func write(roots []*root, opts Options) {
	statements, callers := statementsOf(roots, everything), map[string]int{}
	for _, s := range statements {
		if s.written = relative(s.Move, s.depth); s.refusal == nil {
			s.replaceDead()
		}
		if callers[s.home.Dir] == 0 {
			callers[s.home.Dir] = len(opts.Finder.Above([]string{s.home.Dir}))
		}
	}
	slices.SortStableFunc(statements, func(a, b *statement) int { return callers[b.home.Dir] - callers[a.home.Dir] })
	isWritten := map[block]bool{}
	for _, s := range statements {
		if s.isRepeat = isWritten[s.block()]; s.isRepeat || s.refusal != nil {
			continue
		}
		isWritten[s.block()] = true
		start, _ := s.root.existing.Start(s.Move)
		s.written = relative(addrs.Move{From: s.From, To: start}, s.depth)
		for _, r := range roots {
			for _, in := range r.existing.paths[s.home.Dir] {
				r.existing.Add(moves.Statement{In: in, Move: s.written})
			}
		}
	}
}

// block is a statement in its home, before it is joined to a chain.
type block struct {
	home string
	addrs.Move
}

func (s *statement) block() block { return block{s.home.Dir, relative(s.Move, s.depth)} }

// replaceDead takes on the blocks in which the user has tried to write the same move. That is also a
// new block with the right destination, and a source that the earlier version cannot have.
func (s *statement) replaceDead() {
	r := s.root
	for _, d := range r.existing.dead {
		if mayOverlap(d.From.Under(d.In).Instance(d.From.Key), s.From) && !d.block.File.JSON() {
			s.replaces, d.isReplaced = append(s.replaces, d), true
		}
	}
	_, chain := r.existing.Start(s.Move)
	if len(chain) != 1 || r.before == nil {
		return
	}
	i := slices.IndexFunc(r.existing.moved, func(b movedBlock) bool { return b.Statement == chain[0] && b.isNew && !b.block.File.JSON() })
	if i < 0 {
		return
	}
	b := r.existing.moved[i]
	if why := whyNoInstance(r.before, r.before.Module(b.block.Module.Dir), b.From, len(keysIn(b.Move)) == 0); why != "" {
		s.replaces = append(s.replaces, &deadBlock{movedBlock: b, why: "before the change, " + strings.NewReplacer(" is ", " was ", " has ", " had ").Replace(why)})
		r.existing.moved = slices.Delete(r.existing.moved, i, i+1)
		r.existing.Follower = moves.NewFollower(r.existing.statements())
	}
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

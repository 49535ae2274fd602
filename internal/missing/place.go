package missing

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/reason"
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
	spreadRefusals(statementsOf(roots, everything))
	write(roots, opts)
	for _, r := range roots {
		r.validate(roots)
	}
	spreadRefusals(statementsOf(roots, everything))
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

// write gives each statement the text that it has in its home. Those of a module come before those of
// its callers, which may have to join their chains.
func write(roots []*root, opts Options) {
	statements, callers := statementsOf(roots, everything), map[string]int{}
	for _, s := range statements {
		if s.refusal == nil {
			s.replaceDead()
		}
		s.written = relative(s.Move, s.depth)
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

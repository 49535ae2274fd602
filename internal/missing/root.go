package missing

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/plan"
	"tf-fixkeys/internal/reason"
)

// root is the comparison of one root, or of one published module, in all its environments.
type root struct {
	deploy.Top
	before, after *config.View // before is nil if the earlier version is a state
	existing      *existing
	spread        *spread // nil if the earlier version is a state

	worlds     []*world
	isBare     bool           // nothing shows how it is deployed
	unreadable *reason.Reason // why its environments are not known
	statements []*statement
	skipped    []Skipped
	unsettled  map[Block]bool
}

func (r *root) module() *config.Module { return r.after.Module(r.Dir) }

func (r *root) isQuiet() bool {
	if r.existing == nil {
		return true
	}
	hasNews := func(w *world) bool { return len(w.lookAlikes)+len(w.shifts)+len(w.reuses) > 0 }
	return len(r.statements)+len(r.existing.dead) == 0 && !slices.ContainsFunc(r.worlds, hasNews)
}

func compareRoot(snapshot *config.Snapshot, top deploy.Top, opts Options) *root {
	// OpenTofu reads all that Terraform does, but for a .tf file that a .tofu file takes the place of.
	r := &root{Top: top, after: snapshot.View(config.OpenTofu)}
	if opts.Earlier != nil {
		r.before = opts.Earlier.Snapshot.View(config.OpenTofu)
		if len(r.before.Tree.Names(top.Dir)) == 0 {
			return r // it is new
		}
		if r.spread = spreadOf(r.before, r.after, top.Dir, opts.Earlier.DataChanged); !r.spread.mayMove {
			return r
		}
		r.noteUpgrades()
		if states, _ := opts.Finder.ByGivenState(r.after, top.Dir); r.skipped != nil && states != nil {
			r.before, r.spread, r.skipped = nil, nil, nil
		}
	}
	existing, problem := readExisting(r.before, r.after, top.Dir)
	if problem != nil {
		r.skip(problem)
		return r
	}
	if r.existing = existing; r.before == nil {
		r.compareStates(opts.Finder)
	} else {
		r.compareEnvironments(opts)
	}
	r.cover()
	r.findUnsettled()
	if !r.isQuiet() && !r.isValid() {
		r.existing = nil
	}
	return r
}

func (r *root) findUnsettled() {
	r.unsettled = map[Block]bool{}
	for _, w := range r.worlds {
		addresses := slices.Clone(w.unsettled)
		for _, move := range slices.Concat(w.change.Pairs, w.shifts) {
			addresses = append(addresses, move.To)
		}
		for _, group := range w.lookAlikes {
			addresses = append(addresses, group.To...)
		}
		for _, address := range addresses {
			for _, step := range address.Steps() {
				isNew := !w.before.Declared.Has(step) || !w.after.Declared.Has(step) || step == address
				if b := r.blockAt(step); b != nil && isNew && !w.isExtra {
					r.unsettled[Block{b.Module.Dir, step.Name}] = true
				}
			}
		}
	}
}

func (r *root) skip(problem *config.Problem) {
	r.skipped = append(r.skipped, Skipped{Dir: r.Dir, Why: fmt.Sprintf("%s:%d cannot be read, either now or in the earlier version", r.module().Relative(problem.Path), problem.Line)})
}

// isValid parses the rest of each module. An expression with a syntax error has no value, so anything may look gone.
func (r *root) isValid() bool {
	for _, view := range []*config.View{r.after, r.before} {
		for i := 0; view != nil && i < len(view.Loaded()); i++ {
			if m := view.Module(view.Loaded()[i]); !m.IsInstalled() && m.Validate() != nil {
				r.skip(m.Validate())
				return false
			}
		}
	}
	return true
}

func (r *root) compareStates(finder *deploy.Finder) {
	with, without := finder.ByGivenState(r.after, r.Dir)
	if with == nil {
		return
	}
	for _, e := range slices.Concat(with, without) {
		inputs := e.Inputs
		inputs.Applied, inputs.Sample, inputs.Reads = true, &eval.Sample{Switches: eval.AllOn}, &eval.Reads{}
		w := &world{name: e.Name, vars: inputs.Vars, reads: inputs.Reads, fromState: true, lacksState: len(r.worlds) >= len(with)}
		if w.after = plan.List(r.after, r.module(), inputs, eval.NewGuesses(), nil); w.lacksState {
			inputs.State = nil // it only shows what is declared there
		}
		w.before = w.after.Recorded(inputs.State)
		r.worlds = append(r.worlds, w)
	}
	r.existing.findDeadIn(r.after, r.worlds)
	for _, w := range r.worlds {
		w.compare(r.existing, r.spread)
	}
}

func (r *root) compareEnvironments(opts Options) {
	// With the same code, a module needs no move for values other than those that it has here.
	hasNewCode := !r.before.Module(r.Dir).HasSameFiles(r.module())
	if r.IsCalled && !hasNewCode {
		return
	}
	if r.IsCalled {
		r.addWorlds(r.alone(r.Dir, edit.AnyEnvironment), eval.NoDefaults)
		r.addFilledWorld()
		return
	}
	environments, refusal := opts.Finder.Compare(opts.Earlier.Finder, r.before, r.after, r.Dir)
	if r.unreadable = refusal; refusal != nil {
		r.skipped = append(r.skipped, Skipped{Dir: r.Dir, Why: "its variable values are not known, because " + refusal.Summary})
	}
	isOpen := false
	for _, e := range environments {
		r.isBare = e.IsBare
		r.addWorlds(e, eval.AllDefaults)
		isOpen = isOpen || slices.ContainsFunc(r.worlds, func(w *world) bool { return w.before.HasChosen() })
		if hasNewCode && (e.IsBare || r.IsPublished) && len(r.module().OfType("variable")) > 0 {
			r.addWorlds(r.alone(r.Dir, e.Name), eval.NoDefaults)
			isOpen = true
		}
	}
	if isOpen && hasNewCode {
		r.addFilledWorld()
	}
}

// addFilledWorld finds the blocks that are renamed while no choice so far has switched them on.
func (r *root) addFilledWorld() {
	isDropped := func(w *world) bool { return !w.after.Declared.HasBlocksOf(w.before.Declared) }
	if !slices.ContainsFunc(r.worlds, isDropped) && !r.IsCalled && !r.IsPublished {
		return
	}
	w := r.filled(r.Dir, edit.AnyEnvironment)
	w.isExtra = true
	w.compare(r.existing, r.spread)
	r.worlds = append(r.worlds, w)
}

// addWorlds compares one environment. Where its values leave the instances open, that takes several worlds.
func (r *root) addWorlds(e deploy.Compared, defaults eval.Defaults) {
	s := r.sample(r.Dir, e, defaults)
	add := func(worlds []*world) {
		for _, w := range worlds {
			w.isExtra = defaults == eval.NoDefaults && !r.IsPublished
			w.compare(r.existing, r.spread)
			r.worlds = append(r.worlds, w)
		}
	}
	if add(s.worlds); slices.ContainsFunc(s.worlds, (*world).movesPositions) {
		add(s.addFlips())
	}
}

// cover writes the statements. A root that may also be a published module gets further ones for
// blocks that its defaults switch off, if those hold for any values.
func (r *root) cover() {
	isExtra := func(w *world) bool { return w.isExtra }
	r.statements = coverWorlds(r, slices.DeleteFunc(slices.Clone(r.worlds), isExtra))
	moved := map[addrs.Block]bool{}
	for _, s := range r.statements {
		moved[s.From.WithoutKeys()], moved[s.To.WithoutKeys()] = true, true
	}
	isMoved := func(address addrs.Instance) bool {
		return slices.ContainsFunc(address.Steps(), func(step addrs.Instance) bool { return moved[step.WithoutKeys()] })
	}
	for _, s := range coverWorlds(r, slices.DeleteFunc(slices.Clone(r.worlds), func(w *world) bool { return !isExtra(w) })) {
		if s.isOptional = true; s.refusal == nil && !isMoved(s.From) && !isMoved(s.To) {
			r.statements = append(r.statements, s)
		}
	}
	for _, w := range r.worlds {
		if isExtra(w) {
			w.lookAlikes, w.shifts, w.reuses = nil, nil, nil
		}
	}
}

func coverWorlds(r *root, worlds []*world) (statements []*statement) {
	var changes []moves.Change
	for _, w := range worlds {
		changes = append(changes, w.change)
	}
	for _, covering := range moves.Cover(changes) {
		s := &statement{root: r, Move: covering.Move, refusal: covering.Refusal}
		for _, id := range covering.Pairs {
			s.pairs = append(s.pairs, worlds[id.Change].pairs[id.Pair])
		}
		statements = append(statements, s)
	}
	return statements
}

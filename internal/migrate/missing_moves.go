package migrate

import (
	"cmp"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/missing"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// comparison stands among the jobs for the rule missing-move, which takes all roots at once.
const comparison = ""

// compared lists the modules from which missing-move starts: those that have changed, or else those
// that are given a state.
func (p *project) compared() []string {
	switch {
	case p.NoState:
		return nil
	case p.since != nil:
		return p.since.changed
	}
	return p.finder.MayHaveGivenState()
}

// tops lists the roots at or above some modules, if the root is selected or calls one that is.
func (p *project) tops(modules []string) []deploy.Top {
	aboveSelected := p.finder.Above(slices.DeleteFunc(slices.Clone(modules), func(dir string) bool { return !p.holds(dir) }))
	// A directory under examples/ is a real root if it is a PATH.
	base := func(dir string) string {
		if t := p.targetOf(dir); t != nil {
			return t.dir
		}
		return p.tree.TopOf(dir)
	}
	return slices.DeleteFunc(p.finder.Tops(modules, base), func(top deploy.Top) bool {
		isSelected := p.holds(top.Dir) || slices.Contains(aboveSelected, top.Dir) && p.leftOut(top.Dir) == nil
		return !isSelected || !p.ruleOptions(top.Dir).Rules[patterns.MissingMove]
	})
}

// compare runs the rule missing-move.
func (r *analyser) compare(d *pendingTree) *analysis {
	opts := missing.Options{Finder: r.finder, Tops: r.tops, Writable: r.holds, Rekey: r.rekeyShifted, Jobs: r.Jobs}
	if r.since != nil {
		opts.Earlier = &r.since.Earlier
	}
	result := missing.Find(d.snapshot, r.compared(), opts)
	for _, skipped := range result.Skipped {
		if len(d.files) == 0 {
			r.Say("Moves may be missing in " + r.relative(skipped.Dir) + ": " + skipped.Why + ".")
		}
	}
	a := &analysis{loaded: result.Loaded, unsettled: result.Unsettled, dialects: []config.Dialect{config.OpenTofu}}
	view, ignores := d.snapshot.View(config.OpenTofu), map[string]*patterns.Analysis{}
	for _, f := range result.Findings {
		if ignores[f.Module] == nil {
			ignores[f.Module] = patterns.Analyse(view, f.At.Block.Module)
		}
		// A root outside PATH is no reason to keep quiet: the fix then says that it may not edit it.
		if r.leftOut(f.Module) == nil && r.leftOut(f.Path) == nil && !ignores[f.Module].IsIgnored(f.At, patterns.MissingMove) {
			a.offers = append(a.offers, &offer{Finding: f.Finding, from: a, dialect: config.OpenTofu, src: f.At.File.Src, shown: true})
		}
	}
	return a
}

// rekeyShifted gives the fix of count-index or position-key for a block, without its moves.
func (r *analyser) rekeyShifted(view *config.View, b *config.Block) (fix edit.Fix, isOffered bool) {
	opts := r.ruleOptions(b.Module.Dir)
	opts.Rules = map[patterns.Rule]bool{patterns.CountIndex: true, patterns.PositionKey: true}
	opts.Rekey.NoMoves, opts.Rekey.NoProtect, opts.Rekey.MayBeTaken = true, true, true
	opts.Rekey.Publish, opts.Rekey.Script = false, false // the moves that go with this fix are moved blocks
	opts.Rekey.MayEdit = func(path string) bool { return r.barred(path) == nil }
	if fix, isOffered = rekeyOf(view, b, opts); isOffered || b.Attr("count") == nil {
		return fix, isOffered
	}
	// No rule reports a block that never picks from the list that it counts, so its key is asked for.
	given := opts.Rekey.Key(b)
	opts.Rules = map[patterns.Rule]bool{patterns.RequestedKey: true}
	opts.Requests = rewrite.Requests{
		Names: func(other *config.Block) bool { return other == b },
		Shows: func(config.Span) bool { return true }, Unchanged: func(*config.Block, string) {},
	}
	for _, key := range []string{"each.value.name", "each.value.key", "each.value.id", "each.value"} {
		opts.Rekey.Key = func(*config.Block) string { return cmp.Or(given, key) }
		if fix, isOffered = rekeyOf(view, b, opts); fix.Rekeyed != nil {
			break
		}
	}
	return fix, isOffered
}

// rekeyOf finds the fix that gives a block new keys, or else the refusal of one.
func rekeyOf(view *config.View, b *config.Block, opts rewrite.Options) (fix edit.Fix, isOffered bool) {
	for _, f := range rewrite.Module(patterns.Analyse(view, b.Module), opts) {
		if slices.Contains(f.Fix().Rekeyed, b.Address()) {
			return f.Fix(), true
		}
		if f.Address == b.Address() && f.Fix().Class == edit.None {
			fix, isOffered = f.Fix(), true
		}
	}
	return fix, isOffered
}

// checkSettled refuses another rule's re-key of a block whose instances the user's own change moves or removes.
func checkSettled(o *offer, analyses []*analysis) *reason.Reason {
	for _, address := range o.Fix.Rekeyed {
		if o.Rule != string(patterns.MissingMove) && analyses[0].unsettled[missing.Block{Dir: o.Module, Address: address}] {
			return reason.New(reason.KeysNotDeployed, "your change moves or removes instances of %s, so its present keys are not the deployed ones", address).
				Then("apply that change first, or give the block its new keys by hand and run this again for the moves")
		}
	}
	return nil
}

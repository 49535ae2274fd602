package migrate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/script"
)

// pendingTree is the tree with some fixes made in memory. A step makes a new one, so that -i can go back.
type pendingTree struct {
	analyser *analyser
	snapshot *config.Snapshot
	analyses []*analysis // one a job
	files    map[string]*file
	records  []*record
	links    [][]string      // files that must be written together
	stuck    map[string]bool // files whose fixes never settled
	decided  int             // how many fixes have been made or passed over
	history  [][]decision    // by round
	scripts  []script.Script // added after the last round
}

// file is one that the pending tree has changed.
type file struct {
	old, new []byte
	holders  []string
	appended bool
	isScript bool
	rounds   [][]splice
}

// loadedAs lists the entries of analysis.loaded that take in the file: its modules, or for a test file its path.
func (f *file) loadedAs(path string) []string { return append(slices.Clip(f.holders), path) }

func (d *pendingTree) clone() *pendingTree {
	return &pendingTree{
		analyser: d.analyser, snapshot: d.snapshot, analyses: slices.Clone(d.analyses), files: maps.Clone(d.files),
		records: slices.Clone(d.records), links: slices.Clip(d.links), stuck: maps.Clone(d.stuck), decided: d.decided,
		history: d.history,
	}
}

// analyseAll gives the tree as it is on disk, with its findings.
func analyseAll(ctx context.Context, p *project) (*pendingTree, error) {
	a := newAnalyser(p)
	d := &pendingTree{analyser: a, snapshot: p.snapshot, analyses: make([]*analysis, len(a.jobs)), files: map[string]*file{}, stuck: map[string]bool{}}
	jobs := make([]int, len(a.jobs))
	for i := range jobs {
		jobs[i] = i
	}
	if err := a.analyse(ctx, d, jobs, p.Progress); err != nil {
		return nil, err
	}
	d.track(reconcile(p, d.analyses))
	return d, nil
}

// choice is one fix, with the records that offer it.
type choice struct {
	fix     edit.Fix
	records []int
}

// choices lists the distinct fixes of the open findings that pass a test, in the order of the files.
func (d *pendingTree) choices(wanted func(*record) bool) []choice {
	var open []int
	for i, rec := range d.records {
		if rec.offer != nil && rec.finding.Fix.Class != edit.None && wanted(rec) {
			open = append(open, i)
		}
	}
	slices.SortStableFunc(open, func(a, b int) int { return inOrder(&d.records[a].finding, &d.records[b].finding) })
	var choices []choice
	index := map[digest]int{}
	for _, i := range open {
		rec := d.records[i]
		if _, known := index[rec.fix]; !known {
			index[rec.fix] = len(choices)
			choices = append(choices, choice{fix: rec.finding.Fix})
		}
		c := &choices[index[rec.fix]]
		c.records = append(c.records, i)
	}
	return choices
}

// fixAll takes the wanted fixes, round by round, until none is left.
func (d *pendingTree) fixAll(ctx context.Context, wanted func(*record) bool) (*pendingTree, error) {
	for {
		d.refuseUnsettled()
		round := d.compatible(d.choices(wanted))
		if len(round) == 0 {
			return d, ctx.Err()
		}
		var err error
		if d, err = d.makeRound(ctx, round); err != nil {
			return nil, err
		}
	}
}

// makeRound makes some compatible fixes. Halving finds one that cannot be made, and the others come up again.
func (d *pendingTree) makeRound(ctx context.Context, round []choice) (*pendingTree, error) {
	changes, err := d.splice(round)
	for err != nil && len(round) > 1 {
		round = round[:len(round)/2]
		changes, err = d.splice(round)
	}
	if err == nil {
		return d.advance(ctx, round, changes)
	}
	d.giveUp(round[0].records, "the fix could not be made: "+err.Error())
	return d, ctx.Err()
}

// compatible keeps the fixes that can be made together, the most severe first.
func (d *pendingTree) compatible(choices []choice) []choice {
	rank := func(c choice) int {
		rank := 2 * d.records[c.records[0]].finding.Severity.Rank()
		if c.fix.Rekeyed != nil && c.fix.MovedBlocks != nil {
			rank++ // shifted instances are moved from where the other missing moves leave them
		}
		return rank
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(rank(a), rank(b)) })
	taken := claims{}
	return slices.DeleteFunc(choices, func(c choice) bool { return !taken.take(c.fix.Claims) })
}

// maxRepeats caps the rounds. A cap on their total would also stop a long chain of fixes that overlap.
const maxRepeats = 8

// refuseUnsettled stops a fix whose result keeps raising its own finding, and keeps its files as they were.
func (d *pendingTree) refuseUnsettled() {
	spot := func(rec *record) findingID {
		p := idOf(rec.finding)
		p.address = ""
		return p
	}
	repeats := map[findingID]int{}
	for _, rec := range d.records {
		if rec.taken {
			repeats[spot(rec)] = max(repeats[spot(rec)], rec.repeat+1)
		}
	}
	for i, rec := range d.records {
		if rec.offer == nil || rec.finding.Fix.Class == edit.None || repeats[spot(rec)] == rec.repeat {
			continue
		}
		d.change(i).repeat = repeats[spot(rec)]
		if repeats[spot(rec)] >= maxRepeats {
			for _, path := range rec.finding.Fix.Paths() {
				d.stuck[path] = true
			}
			d.giveUp([]int{i}, "the fix keeps raising its own finding, which is a bug in tf-fixkeys, so its files were left alone")
		}
	}
}

// giveUp turns a fix into a refusal and an error.
func (d *pendingTree) giveUp(records []int, summary string) {
	why := reason.New(reason.FixFailed, "%s", summary).Then("make the change by hand, or add an ignore comment")
	for _, i := range records {
		rec := d.change(i)
		rec.refusal, rec.finding.Fix = why, edit.Refuse(why)
		d.analyser.problems.add(config.Problem{Path: rec.finding.Path, Line: rec.finding.Line, Message: why.String()})
	}
}

func editsOf(round []choice) (edits []edit.Edit) {
	for _, c := range round {
		edits = append(edits, c.fix.Edits...)
	}
	return edits
}

// splice makes the edits of a round, file by file.
func (d *pendingTree) splice(round []choice) ([]edit.Change, error) {
	byFile := editsByFile(editsOf(round))
	paths := slices.Sorted(maps.Keys(byFile))
	changes, errs := make([]edit.Change, len(paths)), make([]error, len(paths))
	var workers errgroup.Group
	workers.SetLimit(d.analyser.Jobs)
	for i, path := range paths {
		workers.Go(func() error {
			changed, err := edit.Apply(byFile[path])
			if err != nil {
				errs[i] = errors.Unwrap(err) // without the absolute path
			} else if changes[i] = changed[0]; d.files[path] != nil && !bytes.Equal(d.files[path].new, changed[0].Old) {
				errs[i] = errors.New("it does not build on an earlier fix to " + d.analyser.relative(path))
			}
			return nil
		})
	}
	_ = workers.Wait()
	return changes, cmp.Or(errs...)
}

// advance lays a round's changes over the pending tree, and analyses again what they can affect.
func (d *pendingTree) advance(ctx context.Context, round []choice, changes []edit.Change) (*pendingTree, error) {
	d = d.clone()
	d.link(round)
	d.remember(round)
	d.decided += len(round)
	byFile, contents, edited := editsByFile(editsOf(round)), map[string][]byte{}, map[string][]string{}
	for _, c := range changes {
		f := file{old: c.Old, holders: d.analyser.tree.Holders(c.Path)}
		if earlier := d.files[c.Path]; earlier != nil {
			f = *earlier
		}
		f.new, f.rounds = c.New, append(slices.Clip(f.rounds), roundsOf(byFile[c.Path], c)...)
		f.appended = f.appended || slices.ContainsFunc(byFile[c.Path], func(e edit.Edit) bool { return e.Append })
		d.files[c.Path], contents[c.Path] = &f, c.New
		for _, dir := range f.loadedAs(c.Path) {
			edited[dir] = append(edited[dir], c.Path)
		}
	}
	for _, c := range round {
		for _, i := range c.records {
			rec := d.change(i)
			rec.offer, rec.taken, rec.made, rec.restsOn = nil, true, c.fix, c.fix.Paths()
		}
	}
	d.snapshot = d.snapshot.With(contents)
	settlesElsewhere := map[string]bool{}
	for _, c := range round {
		for _, path := range c.fix.Paths() {
			for _, dir := range d.analyser.tree.Holders(path) {
				settlesElsewhere[dir] = settlesElsewhere[dir] || !slices.Contains(localFixes, c.fix.Reason.Code)
			}
		}
	}
	var stale []int
	for i, a := range d.analyses {
		if edited[d.analyser.jobs[i]] != nil || a.mayChange(edited, settlesElsewhere) {
			stale = append(stale, i)
		}
	}
	if err := d.analyser.analyse(ctx, d, stale, nil); err != nil {
		return nil, err
	}
	for _, i := range d.track(reconcile(d.analyser.project, d.analyses)) {
		rec := d.change(i)
		rec.offer, rec.restsOn = nil, rec.offer.from.filesAmong(edited)
	}
	return d, nil
}

// localFixes keep every key as known as it was, and so settle no finding in another module.
var localFixes = []reason.Code{reason.IterateResource, reason.GuardLoop, reason.ChainBlock, reason.GuardArgument}

// mayChange reports whether edits to other modules bear on an analysis. A fix keeps its module's
// outputs, so it cannot raise a finding elsewhere. But it may settle one, or outdate another fix.
func (a *analysis) mayChange(edited map[string][]string, settlesElsewhere map[string]bool) bool {
	hasFix := slices.ContainsFunc(a.offers, func(o *offer) bool { return o.Fix.Class != edit.None })
	return len(a.offers) > 0 && slices.ContainsFunc(a.loaded, func(dir string) bool { return edited[dir] != nil && (hasFix || settlesElsewhere[dir]) })
}

// filesAmong lists the files, given by module, on which an analysis depends.
func (a *analysis) filesAmong(byModule map[string][]string) (paths []string) {
	for _, dir := range a.loaded {
		paths = append(paths, byModule[dir]...)
	}
	return paths
}

// link ties together the files of each fix, and the earlier changes that its analysis saw.
func (d *pendingTree) link(round []choice) {
	earlier := map[string][]string{}
	for path, f := range d.files {
		for _, dir := range f.loadedAs(path) {
			earlier[dir] = append(earlier[dir], path)
		}
	}
	seen := map[*analysis][]string{}
	for _, c := range round {
		a := d.records[c.records[0]].offer.from
		if _, known := seen[a]; !known {
			seen[a] = a.filesAmong(earlier)
			d.links = append(d.links, seen[a])
		}
		d.links = append(d.links, append(c.fix.Paths(), seen[a][:min(1, len(seen[a]))]...))
	}
}

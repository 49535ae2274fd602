package migrate

import (
	"context"
	"slices"

	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// offerID tells whether two analyses offer the same fix.
type offerID struct {
	edits digest
	class edit.Class
}

func (rec *record) offerID() offerID { return offerID{rec.fix, rec.finding.Fix.Class} }

// decision is an offered fix, with what was made of it: the fix itself, or an ignore comment.
type decision struct {
	offered offerID
	made    edit.Fix
	typed   typedKeys // with which it was offered
}

func (d *pendingTree) remember(round []choice) {
	var decisions []decision
	for _, c := range round {
		decisions = append(decisions, decision{d.records[c.records[0]].offerID(), c.fix, d.analyser.typed})
	}
	d.history = append(slices.Clip(d.history), decisions)
}

// stillCurrent drops the groups with a fix that the files, as they are now, no longer give.
//
// A fix rests on callers, tfvars, state, settings and more, and on there being no other such files.
// No list of them is kept: all is read and analysed again, which cannot miss a kind of file, and is
// not upset by a change that has no bearing on the fix.
func (d *pendingTree) stillCurrent(ctx context.Context, groups []group) []group {
	if len(groups) == 0 {
		return nil
	}
	log := d.analyser.problems
	outdated, err := replay(ctx, d.analyser.Options, d.history)
	if ctx.Err() != nil {
		log.add(config.Problem{Message: "interrupted, and nothing was written"})
		return nil
	}
	if err != nil {
		log.addError("nothing was written, because the files changed on disk during the run: ", err)
		return nil
	}
	var current []group
	for _, g := range groups {
		if !slices.ContainsFunc(g, func(c commit.Change) bool { return outdated[c.Path] }) {
			current = append(current, g)
			continue
		}
		existing := slices.IndexFunc(g, func(c commit.Change) bool { return c.Old != nil })
		log.add(config.Problem{Path: g[max(existing, 0)].Path, Line: 1, Message: "the fix was not written, because a file that it rests on " +
			"changed on disk since it was read, and the fix no longer holds: run tf-fixkeys again"})
	}
	return current
}

// replay makes the same decisions on a new reading of the disk. It returns the files of those
// whose fix is not offered again.
func replay(ctx context.Context, opts Options, history [][]decision) (outdated map[string]bool, err error) {
	opts.Write, opts.Review, opts.Progress, opts.Say = false, nil, nil, func(string) {}
	p, err := openProject(opts)
	if err != nil {
		return nil, err
	}
	d, err := analyseAll(ctx, p)
	if err != nil {
		return nil, err
	}
	outdated = map[string]bool{}
	for i, decisions := range history {
		if len(decisions) > 0 {
			if d, err = d.withTypedKeys(ctx, decisions[0].typed); err != nil {
				return nil, err
			}
		}
		round := d.offeredAgain(decisions, outdated)
		if i == len(history)-1 {
			break // nothing builds on the last round
		}
		changes, err := d.splice(round)
		if err == nil {
			d, err = d.advance(ctx, round, changes)
		}
		if err != nil {
			return nil, err
		}
	}
	return outdated, nil
}

// offeredAgain returns the decisions that can be repeated, and adds the files of the others to outdated.
func (d *pendingTree) offeredAgain(decisions []decision, outdated map[string]bool) (round []choice) {
	open := map[offerID][]int{}
	for i, rec := range d.records {
		if rec.offer != nil {
			open[rec.offerID()] = append(open[rec.offerID()], i)
		}
	}
	for _, was := range decisions {
		paths := was.made.Paths()
		if open[was.offered] != nil && !slices.ContainsFunc(paths, func(path string) bool { return outdated[path] }) {
			round = append(round, choice{was.made, open[was.offered]})
			continue
		}
		for _, path := range paths {
			outdated[path] = true
		}
	}
	return round
}

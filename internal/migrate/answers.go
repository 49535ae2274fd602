package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/review"
	"tf-fixkeys/internal/settings"
)

// answer is what the user has said about a fix.
type answer struct {
	choice
	said review.Answer
}

func answered(answers []answer, with review.Answer) (choices []choice) {
	for _, a := range answers {
		if a.said == with {
			choices = append(choices, a.choice)
		}
	}
	return choices
}

// withAnswers carries out some answers about the tree's fixes. No two that are accepted may overlap.
func (d *pendingTree) withAnswers(ctx context.Context, answers []answer) (_ *pendingTree, err error) {
	d = d.clone()
	for _, c := range answered(answers, review.Skip) {
		d.decided++
		for _, i := range c.records {
			d.change(i).passed = true
		}
	}
	// A round that is cut short leaves some. One that has changed by then is asked about again.
	accepted := answered(answers, review.Accept)
	for len(accepted) > 0 {
		if d, err = d.makeRound(ctx, accepted); err != nil {
			return nil, err
		}
		accepted = d.stillOpen(accepted)
	}
	return d.suppress(ctx, answered(answers, review.Suppress))
}

// stillOpen keeps the fixes that are still on offer, with the same edits.
func (d *pendingTree) stillOpen(choices []choice) (open []choice) {
	for _, c := range choices {
		rec := d.records[c.records[0]]
		if rec.offer != nil && rec.finding.Fix.Class == c.fix.Class && rec.fix == digestOfFix(c.fix) {
			open = append(open, choice{rec.finding.Fix, c.records})
		}
	}
	return d.compatible(open)
}

// checkSuppressible says why the findings that share a fix cannot get comments.
func (d *pendingTree) checkSuppressible(c choice) error {
	for _, i := range c.records {
		o := d.records[i].offer
		if o.Start < 0 {
			return errors.New("a JSON file cannot hold a comment; leave it out with --exclude")
		}
		if why := d.analyser.barred(o.Path); why != nil {
			return fmt.Errorf("the comment would go in %s, which %s", d.analyser.relative(o.Path), why)
		}
	}
	return nil
}

// suppress puts a comment on each finding of some fixes, unless it has gone since.
func (d *pendingTree) suppress(ctx context.Context, choices []choice) (*pendingTree, error) {
	var round []choice
	made, places := map[digest]bool{}, map[string]settings.CommentPlaces{}
	for _, c := range choices {
		comments := choice{records: slices.DeleteFunc(slices.Clone(c.records), func(i int) bool { return d.records[i].offer == nil })}
		for _, i := range comments.records {
			o := d.records[i].offer
			if _, known := places[o.Path]; !known {
				places[o.Path] = settings.FindCommentPlaces(o.src)
			}
			at, text := places[o.Path].IgnoreComment(o.Start, o.Rule)
			edits := []edit.Edit{edit.Insert(o.Path, o.src, at, text)}
			if sum := digestOf(edits); !made[sum] {
				made[sum], comments.fix.Edits = true, append(comments.fix.Edits, edits...)
			}
		}
		if len(comments.fix.Edits) > 0 {
			round = append(round, comments)
		}
	}
	if len(round) == 0 {
		return d, nil
	}
	changes, err := d.splice(round)
	if err != nil {
		return nil, err
	}
	next, err := d.advance(ctx, round, changes)
	if err != nil {
		return nil, err
	}
	for i, rec := range d.records {
		if rec.offer != nil && next.records[i].offer == nil {
			gone := next.change(i)
			gone.suppressed, gone.taken = true, false
		}
	}
	return next, nil
}

package migrate

import (
	"context"
	"errors"
	"fmt"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/review"
	"tf-fixkeys/internal/settings"
)

// session offers one fix at a time, each against what has been accepted so far.
type session struct {
	*run
	now     *draft
	earlier []*draft // one for each answer

	asked   choice
	changes []edit.Change
}

func (r *run) review(ctx context.Context, d *draft) (*draft, error) {
	s := &session{run: r, now: d}
	err := r.Review(review.Session{
		Next: s.next, Back: s.back,
		Decide:      func(answer review.Answer) error { return s.step(s.decide(ctx, answer)) },
		AcceptAlike: func() error { return s.step(s.acceptAlike(ctx)) },
	})
	return s.now, err
}

func (s *session) next() (review.Proposal, bool) {
	s.refuseUnsettled(s.now)
	choices := s.now.choices(func(rec *record) bool { return !rec.passed })
	for i, c := range choices {
		changes, err := s.splice(s.now, choices[i:i+1])
		if err != nil {
			s.giveUp(s.now, c.records, "the fix could not be made: "+err.Error())
			continue
		}
		s.asked, s.changes = c, changes
		f := s.now.records[c.records[0]].finding
		f.Changes = changes
		return review.Proposal{Finding: f, Position: s.now.decided + 1, Total: s.now.decided + len(choices) - i}, true
	}
	return review.Proposal{}, false
}

func (s *session) decide(ctx context.Context, answer review.Answer) (*draft, error) {
	switch answer {
	case review.Accept:
		return s.advance(ctx, s.now, []choice{s.asked}, s.changes)
	case review.Suppress:
		return s.suppress(ctx)
	}
	next := s.now.clone()
	next.decided++
	for _, i := range s.asked.records {
		next.change(i).passed = true
	}
	return next, nil
}

func (s *session) acceptAlike(ctx context.Context) (*draft, error) {
	like := s.now.records[s.asked.records[0]].finding
	return s.fixAll(ctx, s.now.clone(), func(rec *record) bool {
		return !rec.passed && rec.finding.Rule == like.Rule && rec.finding.Fix.Class == like.Fix.Class
	})
}

func (s *session) step(next *draft, err error) error {
	if err == nil {
		s.earlier, s.now = append(s.earlier, s.now), next
	}
	return err
}

func (s *session) back() bool {
	if len(s.earlier) == 0 {
		return false
	}
	last := len(s.earlier) - 1
	s.now, s.earlier = s.earlier[last], s.earlier[:last]
	return true
}

// suppress puts a comment on each finding that shares the fix.
func (s *session) suppress(ctx context.Context) (*draft, error) {
	comments := choice{records: s.asked.records}
	made := map[digest]bool{}
	for _, i := range s.asked.records {
		o := s.now.records[i].offer
		if o.Start < 0 {
			return nil, errors.New("a JSON file cannot hold a comment; leave it out with --exclude")
		}
		if why := s.scope.barred(o.Path); why != "" {
			return nil, fmt.Errorf("the comment would go in %s, which %s", s.relative(o.Path), why)
		}
		at, text := settings.IgnoreComment(o.src, o.Start, o.Rule)
		edits := edit.Insert(o.Path, o.src, at, text, "").Edits
		if sum := digestOf(edits); !made[sum] {
			made[sum], comments.fix.Edits = true, append(comments.fix.Edits, edits...)
		}
	}
	changes, err := s.splice(s.now, []choice{comments})
	if err != nil {
		return nil, err
	}
	next, err := s.advance(ctx, s.now, []choice{comments}, changes)
	if err != nil {
		return nil, err
	}
	for i, rec := range s.now.records {
		if rec.offer != nil && next.records[i].offer == nil {
			gone := next.change(i)
			gone.suppressed, gone.taken = true, false
		}
	}
	return next, nil
}

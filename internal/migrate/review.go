package migrate

import (
	"context"
	"errors"
	"fmt"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/review"
	"tf-fixkeys/internal/settings"
)

// session offers one fix at a time, each against what has been accepted so far.
type session struct {
	now     *pendingTree
	typed   typedKeys
	earlier []sessionState // one for each answer

	asked   choice
	changes []edit.Change
}

type sessionState struct {
	tree  *pendingTree
	typed typedKeys
}

func reviewFixes(ctx context.Context, d *pendingTree, prompt func(review.Session) error) (*pendingTree, error) {
	s := &session{now: d}
	err := prompt(review.Session{
		Next: s.next, Back: s.back,
		Decide:      func(answer review.Answer) error { return s.step(s.decide(ctx, answer)) },
		ChooseKey:   func(key string) error { return s.step(s.chooseKey(ctx, key)) },
		AcceptAlike: func() error { return s.step(s.acceptAlike(ctx)) },
	})
	return s.now, err
}

func (s *session) next() (review.Proposal, bool) {
	s.now.refuseUnsettled()
	choices := s.now.choices(func(rec *record) bool { return !rec.passed })
	keyless := s.keyless()
	for i, c := range choices {
		changes, err := s.now.splice(choices[i : i+1])
		if err != nil {
			s.now.giveUp(c.records, "the fix could not be made: "+err.Error())
			continue
		}
		s.asked, s.changes = c, changes
		f := s.now.records[c.records[0]].finding
		f.Changes = changes
		return review.Proposal{Finding: f, Position: s.now.decided + 1, Total: s.now.decided + len(choices) - i + len(keyless)}, true
	}
	if len(keyless) == 0 {
		return review.Proposal{}, false
	}
	s.asked, s.changes = keyless[0], nil
	return review.Proposal{Finding: s.now.records[s.asked.records[0]].finding, Position: s.now.decided + 1, Total: s.now.decided + len(keyless)}, true
}

// keyless lists the refusals that a key from the user may lift, one for each block. They come after the fixes.
func (s *session) keyless() (choices []choice) {
	index := map[blockID]int{}
	for i, rec := range s.now.records {
		fix := rec.finding.Fix
		if rec.offer == nil || rec.passed || fix.Class != edit.None || fix.Key == nil {
			continue
		}
		block := blockID{fix.Key.Path, fix.Key.Address}
		if _, known := index[block]; !known {
			index[block], choices = len(choices), append(choices, choice{fix: fix})
		}
		choices[index[block]].records = append(choices[index[block]].records, i)
	}
	return choices
}

// chooseKey makes the proposal anew with the user's key. It fails if that key is refused.
func (s *session) chooseKey(ctx context.Context, key string) (*pendingTree, error) {
	if _, err := config.ParseExpression(key); err != nil {
		return nil, err
	}
	next, block := s.now.clone(), s.asked.fix.Key
	for _, i := range s.asked.records {
		next.change(i).earliest = nil // it has the former key
	}
	next, err := next.withTypedKeys(ctx, s.typed.with(blockID{block.Path, block.Address}, key))
	if err != nil {
		return nil, err
	}
	rec := next.records[s.asked.records[0]]
	if rec.offer == s.now.records[s.asked.records[0]].offer && key != s.typed[blockID{block.Path, block.Address}] {
		return nil, errors.New("the block has that key already") // so the new analysis has no such finding
	}
	if fix := rec.finding.Fix; fix.Class == edit.None {
		return nil, errors.New(fix.Reason.Summary)
	}
	return next, nil
}

func (s *session) decide(ctx context.Context, answer review.Answer) (*pendingTree, error) {
	switch answer {
	case review.Accept:
		return s.now.advance(ctx, []choice{s.asked}, s.changes)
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

func (s *session) acceptAlike(ctx context.Context) (*pendingTree, error) {
	like := s.now.records[s.asked.records[0]].finding
	return s.now.clone().fixAll(ctx, func(rec *record) bool {
		return !rec.passed && rec.finding.Rule == like.Rule && rec.finding.Fix.Class == like.Fix.Class
	})
}

func (s *session) step(next *pendingTree, err error) error {
	if err != nil {
		s.now.analyser.typed = s.typed
		return err
	}
	s.earlier = append(s.earlier, sessionState{s.now, s.typed})
	s.now, s.typed = next, next.analyser.typed
	return nil
}

func (s *session) back() bool {
	if len(s.earlier) == 0 {
		return false
	}
	last := len(s.earlier) - 1
	s.now, s.typed, s.earlier = s.earlier[last].tree, s.earlier[last].typed, s.earlier[:last]
	s.now.analyser.typed = s.typed
	return true
}

// suppress puts a comment on each finding that shares the fix.
func (s *session) suppress(ctx context.Context) (*pendingTree, error) {
	comments := choice{records: s.asked.records}
	made := map[digest]bool{}
	for _, i := range s.asked.records {
		o := s.now.records[i].offer
		if o.Start < 0 {
			return nil, errors.New("a JSON file cannot hold a comment; leave it out with --exclude")
		}
		if why := s.now.analyser.barred(o.Path); why != nil {
			return nil, fmt.Errorf("the comment would go in %s, which %s", s.now.analyser.relative(o.Path), why)
		}
		at, text := settings.IgnoreComment(o.src, o.Start, o.Rule)
		edits := []edit.Edit{edit.Insert(o.Path, o.src, at, text)}
		if sum := digestOf(edits); !made[sum] {
			made[sum], comments.fix.Edits = true, append(comments.fix.Edits, edits...)
		}
	}
	changes, err := s.now.splice([]choice{comments})
	if err != nil {
		return nil, err
	}
	next, err := s.now.advance(ctx, []choice{comments}, changes)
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

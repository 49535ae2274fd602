package migrate

import (
	"context"
	"errors"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/review"
)

// shortReview is the number of findings up to which each answer is carried out before the next question.
// That takes another analysis, so a longer review goes in passes, as fixAll goes in rounds: it asks about
// the fixes of one analysis, and those that overlap an accepted one wait for the next pass.
const shortReview = 16

// session offers one fix at a time.
type session struct {
	sessionState
	earlier []sessionState // one for each answer

	taken     claims // by the accepted fixes among answers
	previewer edit.Previewer
}

// sessionState is what going back restores.
type sessionState struct {
	tree    *pendingTree
	typed   typedKeys
	queue   []choice // the rest of this pass. The first is the one that is asked about
	answers []answer // of this pass, which tree lacks
	total   int      // of the questions so far and of those in sight
}

func reviewFixes(ctx context.Context, d *pendingTree, prompt func(review.Session) error) (*pendingTree, error) {
	s := &session{sessionState: sessionState{tree: d}}
	var interrupted error
	err := prompt(review.Session{
		Next: func() (p review.Proposal, ok bool) {
			p, ok, interrupted = s.next(ctx)
			return p, ok
		},
		Back:        s.back,
		Decide:      func(a review.Answer) error { return s.step(func() error { return s.decide(ctx, a) }) },
		ChooseKey:   func(key string) error { return s.step(func() error { return s.chooseKey(ctx, key) }) },
		AcceptAlike: func() error { return s.step(func() error { return s.acceptAlike(ctx) }) },
	})
	if err == nil {
		err = errors.Join(interrupted, s.endPass(ctx))
	}
	return s.tree, err
}

func (s *session) next(ctx context.Context) (p review.Proposal, ok bool, err error) {
	for ; ; s.queue = s.queue[1:] {
		if len(s.queue) == 0 {
			if err := s.endPass(ctx); err != nil {
				return p, false, err
			}
			if s.startPass(); len(s.queue) == 0 {
				return p, false, nil
			}
		}
		c := s.queue[0]
		if slices.ContainsFunc(c.fix.Claims, s.taken.isTaken) {
			continue
		}
		f := s.tree.records[c.records[0]].finding
		if f.Changes, err = s.preview(c.fix.Edits); err == nil {
			return review.Proposal{Finding: f, Position: s.tree.decided + len(s.answers) + 1, Total: s.total}, true, nil
		}
		s.tree.giveUp(c.records, "the fix could not be made: "+errors.Unwrap(err).Error())
		s.total--
	}
}

func (s *session) isShort() bool { return len(s.tree.records) <= shortReview }

func (s *session) preview(edits []edit.Edit) ([]edit.Change, error) {
	if s.isShort() {
		return s.previewer.Preview(edits)
	}
	return s.previewer.Sketch(edits)
}

func (s *session) startPass() {
	s.tree.refuseUnsettled()
	keyless := s.keyless()
	s.queue, s.taken = s.tree.choices(func(rec *record) bool { return !rec.passed }), claims{}
	s.total = s.tree.decided + len(s.queue) + len(keyless)
	if len(s.queue) == 0 {
		s.queue = keyless
	}
}

// endPass carries out the answers so far.
func (s *session) endPass(ctx context.Context) error {
	next, err := s.tree.withAnswers(ctx, s.answers)
	if err == nil {
		s.tree, s.queue, s.answers = next, nil, nil
	}
	return err
}

// keyless lists the refusals that a key from the user may lift, one for each block. They come after the fixes.
func (s *session) keyless() (choices []choice) {
	index := map[blockID]int{}
	for i, rec := range s.tree.records {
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
func (s *session) chooseKey(ctx context.Context, key string) error {
	if _, err := config.ParseExpression(key); err != nil {
		return err
	}
	asked := s.queue[0]
	if err := s.endPass(ctx); err != nil {
		return err
	}
	next, block, first := s.tree.clone(), blockID{asked.fix.Key.Path, asked.fix.Key.Address}, asked.records[0]
	for _, i := range asked.records {
		next.change(i).earliest = nil // it has the former key
	}
	next, err := next.withTypedKeys(ctx, s.typed.with(block, key))
	if err != nil {
		return err
	}
	rec := next.records[first]
	if rec.offer == s.tree.records[first].offer && key != s.typed[block] {
		return errors.New("the block has that key already") // so the new analysis has no such finding
	}
	if fix := rec.finding.Fix; fix.Class == edit.None {
		return errors.New(fix.Reason.Summary)
	}
	s.tree = next
	s.startPass()
	// Its new form is the next question, even if fixes that had to wait come before it in the files.
	if i := slices.IndexFunc(s.queue, func(c choice) bool { return slices.Contains(c.records, first) }); i > 0 {
		s.queue = slices.Concat(s.queue[i:i+1], s.queue[:i], s.queue[i+1:])
	}
	return nil
}

func (s *session) decide(ctx context.Context, a review.Answer) error {
	asked := s.queue[0]
	switch a {
	case review.Accept:
		s.taken.take(asked.fix.Claims)
	case review.Suppress:
		if err := s.tree.checkSuppressible(asked); err != nil {
			return err
		}
	}
	// An earlier state has a shorter slice of the same answers, so this overwrites none of them.
	s.queue, s.answers = s.queue[1:], append(s.answers, answer{asked, a})
	if s.isShort() {
		return s.endPass(ctx)
	}
	return nil
}

func (s *session) acceptAlike(ctx context.Context) error {
	like := s.tree.records[s.queue[0].records[0]].finding
	err := s.endPass(ctx)
	if err == nil {
		s.tree, err = s.tree.clone().fixAll(ctx, func(rec *record) bool {
			return !rec.passed && rec.finding.Rule == like.Rule && rec.finding.Fix.Class == like.Fix.Class
		})
	}
	return err
}

// step makes a change that back can undo, or none if it fails.
func (s *session) step(change func() error) error {
	before := s.sessionState
	if err := change(); err != nil {
		s.restore(before)
		return err
	}
	s.earlier, s.typed = append(s.earlier, before), s.tree.analyser.typed
	return nil
}

func (s *session) back() bool {
	last := len(s.earlier) - 1
	if last >= 0 {
		s.restore(s.earlier[last])
		s.earlier = s.earlier[:last]
	}
	return last >= 0
}

func (s *session) restore(state sessionState) {
	s.sessionState, s.taken = state, claims{}
	s.tree.analyser.typed = s.typed
	for _, c := range answered(s.answers, review.Accept) {
		s.taken.take(c.fix.Claims)
	}
}

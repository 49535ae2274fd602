// Package review asks the user about each fix, as git add -p asks about each hunk.
package review

import (
	"context"
	"fmt"
	"io"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/report"
)

// Proposal is a fix that awaits an answer, or a refusal that awaits a key.
type Proposal struct {
	Finding         edit.Finding // with Changes against what has been accepted so far
	Position, Total int
}

// Answer is what becomes of a proposal.
type Answer int

// The answers.
const (
	Accept   Answer = iota
	Skip            // leave the code as it is
	Suppress        // add an ignore comment
)

var answers = map[string]Answer{"y": Accept, "a": Accept, "n": Skip, "d": Skip, "s": Suppress}

// Session is the run that is being reviewed.
type Session struct {
	// Next returns the first undecided fix.
	Next func() (Proposal, bool)
	// Decide answers the proposal last returned. After an error there is nothing for Back to undo.
	Decide func(Answer) error
	// AcceptAlike, if set, is one Decide that accepts every undecided fix of the proposal's rule and
	// class. One by one, each would cost another analysis of its module.
	AcceptAlike func() error
	// ChooseKey makes the proposal last returned anew with another key. After an error it stays as it was.
	ChooseKey func(key string) error
	// Back undoes the last Decide or ChooseKey that succeeded.
	Back func() bool
}

// kind is the group of fixes that one answer of a or d decides.
type kind struct {
	rule  string
	class edit.Class
}

func kindOf(p Proposal) kind { return kind{p.Finding.Rule, p.Finding.Fix.Class} }

// turn is one answer of the user's, with the decisions that followed without a question.
type turn struct {
	decisions int
	covers    *kind // set by a and d
}

type reviewer struct {
	prompt
	session  Session
	standing map[kind]Answer
	turns    []turn
	failed   *Proposal // the last proposal, if it could not be decided
	rekeyed  bool      // the user has just chosen a key, and must see the result
}

// Run asks until every fix is decided or the user quits. After an error, which for Ctrl-C is
// ctx.Err(), nothing must be written.
func Run(ctx context.Context, s Session, in io.Reader, out io.Writer, p report.Printer) error {
	r := reviewer{prompt: newPrompt(in, out, p), session: s, standing: map[kind]Answer{}}
	for ctx.Err() == nil {
		proposal, ok := s.Next()
		if !ok {
			break
		}
		if answer, ok := r.standing[kindOf(proposal)]; ok && !r.justFailed(proposal) && !r.rekeyed {
			r.decide(proposal, answer)
			continue
		}
		key, err := r.ask(ctx, proposal, len(r.turns) > 0)
		if err != nil {
			return err
		}
		if key == "q" {
			break
		}
		if r.rekeyed = false; key != "e" {
			r.obey(key, proposal)
		} else if err := r.chooseKey(ctx, proposal); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// chooseKey asks until a key works or the user gives none.
func (r *reviewer) chooseKey(ctx context.Context, p Proposal) error {
	r.rekeyed = true
	r.listKeys(p.Finding.Fix.Key)
	for {
		key, err := r.askKey(ctx, p.Finding.Fix.Key)
		if err != nil || key == "" {
			return err
		}
		if err = r.session.ChooseKey(key); err == nil {
			r.turns = append(r.turns, turn{decisions: 1})
			return nil
		}
		r.say("error: " + err.Error())
	}
}

// justFailed keeps a standing answer from being tried for ever.
func (r *reviewer) justFailed(p Proposal) bool {
	return r.failed != nil && r.failed.Position == p.Position && r.failed.Finding.Location == p.Finding.Location
}

func (r *reviewer) obey(key string, p Proposal) {
	answer := answers[key]
	switch key {
	case "k":
		r.back()
	case "a", "d":
		covers := kindOf(p)
		r.standing[covers] = answer
		r.turns = append(r.turns, turn{covers: &covers})
		r.decide(p, answer)
	default:
		r.turns = append(r.turns, turn{})
		if !r.decide(p, answer) {
			r.turns = r.turns[:len(r.turns)-1]
		}
	}
}

func (r *reviewer) decide(p Proposal, answer Answer) bool {
	decide := func() error { return r.session.Decide(answer) }
	if standing, ok := r.standing[kindOf(p)]; ok && standing == Accept && answer == Accept && r.session.AcceptAlike != nil {
		decide = r.session.AcceptAlike
	}
	if err := decide(); err != nil {
		r.failed = &p
		r.say("error: " + err.Error())
		fmt.Fprintln(r.out)
		return false
	}
	r.failed = nil
	r.turns[len(r.turns)-1].decisions++
	return true
}

func (r *reviewer) back() {
	last := r.turns[len(r.turns)-1]
	r.turns = r.turns[:len(r.turns)-1]
	for range last.decisions {
		r.session.Back()
	}
	if last.covers != nil {
		delete(r.standing, *last.covers)
	}
}

package review_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/report"
	"tf-fixkeys/internal/review"
)

// script is a session with one letter a fix. The letter is its rule, a capital is of class unsafe,
// and the fix at a position in broken cannot be accepted.
type script struct {
	fixes, decided string
	broken         int
}

func (s *script) session() review.Session {
	return review.Session{
		Next: func() (review.Proposal, bool) {
			at := len(s.decided)
			if at == len(s.fixes) {
				return review.Proposal{}, false
			}
			letter := s.fixes[at : at+1]
			f := edit.Finding{Rule: strings.ToLower(letter), Severity: edit.Warning, Fix: edit.NewFix(edit.Safe, reason.New(reason.IterateResource, "the reason"))}
			f.Changes = []edit.Change{{Path: "main.tf", Old: []byte("old\n"), New: []byte("new\x1b\n")}}
			if f.Rule != letter {
				f.Fix.Class = edit.Unsafe
			}
			return review.Proposal{Finding: f, Position: at + 1, Total: len(s.fixes)}, true
		},
		Decide: func(a review.Answer) error {
			if a == review.Accept && len(s.decided)+1 == s.broken {
				return errors.New("it does not parse")
			}
			s.decided += "yns"[a : a+1]
			return nil
		},
		Back: func() bool {
			s.decided = s.decided[:len(s.decided)-1]
			return true
		},
	}
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		fixes, input, want, shows string
		broken                    int
	}{
		"each answer":            {fixes: "ppp", input: "y\nn\ns\n", want: "yns", shows: "+new\\x1b\ny=yes, n=no, a=all like it, d=none like it, s=suppress, k=back, q=quit, ?=help\n(3/3) Apply? [y,n,a,d,s,k,q,?] "},
		"CRLF and no last end":   {fixes: "ppp", input: "Y\r\n no \r\ny", want: "yny", shows: "fix (safe): the reason"},
		"quit":                   {fixes: "ppp", input: "y\nq\ny\n", want: "y"},
		"end of input":           {fixes: "ppp", input: "y\n", want: "y"},
		"asks again":             {fixes: "p", input: "\nx\nyn\nn\n", want: "n", shows: "not an answer"},
		"help":                   {fixes: "p", input: "?\ny\n", want: "y", shows: "k - go back"},
		"all of rule and class":  {fixes: "pPqpPq", input: "a\nd\ns\nn\n", want: "ynsynn"},
		"nothing to undo":        {fixes: "p", input: "k\nn\n", want: "n", shows: "no answer to undo"},
		"back":                   {fixes: "ppp", input: "y\ny\nk\nk\nn\ns\n", want: "ns"},
		"back over all":          {fixes: "pppq", input: "a\nk\nn\n", want: "n"},
		"back keeps earlier all": {fixes: "pqpr", input: "a\ny\nk\nn\ns\n", want: "ynys"},
		"back twice":             {fixes: "pqpr", input: "d\ny\nk\nk\ny\ny\n", want: "yy"},
		"error":                  {fixes: "pp", broken: 1, input: "y\nn\ny\n", want: "ny", shows: "error: it does not parse"},
		"error under all":        {fixes: "ppp", broken: 2, input: "a\nn\n", want: "yny", shows: "(2/3)"},
		"back after an error":    {fixes: "pp", broken: 2, input: "y\ny\nk\nn\n", want: "n"},
	} {
		s := script{fixes: c.fixes, broken: c.broken}
		var out strings.Builder
		err := review.Run(t.Context(), s.session(), strings.NewReader(c.input), &out, report.Printer{})
		if err != nil || s.decided != c.want || !strings.Contains(out.String(), c.shows) {
			t.Errorf("%s: decided %q (%v), want %q and %q in:\n%s", name, s.decided, err, c.want, c.shows, &out)
		}
	}
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	in, keyboard := io.Pipe()
	defer keyboard.Close()
	go func() {
		_, _ = io.WriteString(keyboard, "y\n")
		_, _ = io.WriteString(keyboard, "y") // taken only once the second question waits
		interrupt()
	}()
	s := script{fixes: "pp"}
	if err := review.Run(ctx, s.session(), in, io.Discard, report.Printer{}); !errors.Is(err, context.Canceled) || s.decided != "y" {
		t.Errorf("decided %q, with error %v", s.decided, err)
	}
}

func TestLostTerminalIsNotQuit(t *testing.T) {
	s := script{fixes: "p"}
	if err := review.Run(t.Context(), s.session(), iotest.ErrReader(io.ErrClosedPipe), io.Discard, report.Printer{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

package review

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/report"
)

const help = `y - apply this fix
n - skip this fix
a - apply this and all remaining fixes of this rule and class
d - skip this and all remaining fixes of this rule and class
e - choose the key of a re-key: pick a candidate, or type an expression
s - suppress this finding with a comment
k - go back: undo your last answer
q - quit, and keep what you have accepted
? - print this help
Ctrl-C quits and writes nothing.
`

// prompt shows proposals and reads answers.
type prompt struct {
	in      *bufio.Scanner
	out     io.Writer
	printer report.Printer
}

func newPrompt(in io.Reader, out io.Writer, p report.Printer) prompt {
	p.Terminal = true
	return prompt{bufio.NewScanner(in), out, p}
}

// ask returns one of y, n, a, d, e, s, k and q.
func (p prompt) ask(ctx context.Context, proposal Proposal, canGoBack bool) (string, error) {
	if err := p.show(proposal); err != nil {
		return "", err
	}
	fix, question := proposal.Finding.Fix, "Apply? [y,n,a,d,q,?]"
	if fix.Class == edit.None {
		question = "Choose a key? [e,n,d,q,?]"
	} else if fix.Key != nil {
		question = "Apply? [y,n,a,d,e,q,?]"
	}
	for {
		fmt.Fprintf(p.out, "(%d/%d) %s ", proposal.Position, proposal.Total, question)
		key, err := p.read(ctx, "q")
		key = strings.ToLower(key)
		switch {
		case err != nil:
			return "", err
		case key == "":
		case key == "?":
			fmt.Fprint(p.out, help)
		case key == "k" && !canGoBack:
			fmt.Fprintln(p.out, "There is no answer to undo.")
		case key == "e" && fix.Key == nil:
			fmt.Fprintln(p.out, "This fix has no key to choose.")
		case fix.Class == edit.None && slices.Contains([]string{"y", "yes", "a"}, key):
			fmt.Fprintln(p.out, "There is no fix until you choose a key with e.")
		case slices.Contains([]string{"y", "n", "a", "d", "e", "s", "k", "q"}, key):
			return key, nil
		case key == "yes" || key == "no":
			return key[:1], nil
		default:
			fmt.Fprintln(p.out, "That is not an answer; ? lists them.")
		}
	}
}

func (p prompt) listKeys(choice *edit.KeyChoice) {
	for i, key := range choice.Candidates {
		fmt.Fprintf(p.out, "%d - %s\n", i+1, report.Escape(key))
	}
}

// askKey returns a candidate or what the user typed, and "" for no change.
func (p prompt) askKey(ctx context.Context, choice *edit.KeyChoice) (string, error) {
	for {
		fmt.Fprintf(p.out, "Key for %s (a number, an expression in terms of %s, or nothing to go back): ", report.Escape(choice.Address), choice.Variables)
		key, err := p.read(ctx, "")
		number, notNumber := strconv.Atoi(key)
		switch {
		case err != nil || notNumber != nil:
			return key, err
		case 1 <= number && number <= len(choice.Candidates):
			return choice.Candidates[number-1], nil
		}
		fmt.Fprintln(p.out, "No candidate has that number.")
	}
}

func (p prompt) show(proposal Proposal) error {
	if err := p.printer.Finding(p.out, proposal.Finding); err != nil {
		return err
	}
	fmt.Fprintln(p.out)
	return p.printer.Diff(p.out, proposal.Finding.Changes)
}

// read returns one answer, or atEnd at the end of input. A blocked read cannot be interrupted, so on
// Ctrl-C its goroutine is abandoned.
func (p prompt) read(ctx context.Context, atEnd string) (string, error) {
	defer fmt.Fprintln(p.out) // piped answers are not echoed, and neither is their line end
	scanned := make(chan bool, 1)
	go func() { scanned <- p.in.Scan() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-scanned:
		if ok {
			return strings.TrimSpace(p.in.Text()), ctx.Err()
		}
	}
	if err := p.in.Err(); err != nil {
		return "", fmt.Errorf("reading the answer: %w", err)
	}
	return atEnd, nil
}

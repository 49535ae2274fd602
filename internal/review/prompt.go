package review

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"tf-fixkeys/internal/report"
)

const help = `y - apply this fix
n - skip this fix
a - apply this and all remaining fixes of this rule and class
d - skip this and all remaining fixes of this rule and class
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

// ask returns one of y, n, a, d, s, k and q.
func (p prompt) ask(ctx context.Context, proposal Proposal, canGoBack bool) (string, error) {
	if err := p.show(proposal); err != nil {
		return "", err
	}
	for {
		fmt.Fprintf(p.out, "(%d/%d) Apply? [y,n,a,d,q,?] ", proposal.Position, proposal.Total)
		key, err := p.read(ctx)
		fmt.Fprintln(p.out) // piped answers are not echoed, and neither is their line end
		switch {
		case err != nil:
			return "", err
		case key == "":
		case key == "?":
			fmt.Fprint(p.out, help)
		case key == "k" && !canGoBack:
			fmt.Fprintln(p.out, "There is no answer to undo.")
		case slices.Contains([]string{"y", "n", "a", "d", "s", "k", "q"}, key):
			return key, nil
		case key == "yes" || key == "no":
			return key[:1], nil
		default:
			fmt.Fprintln(p.out, "That is not an answer; ? lists them.")
		}
	}
}

func (p prompt) show(proposal Proposal) error {
	if err := p.printer.Finding(p.out, proposal.Finding); err != nil {
		return err
	}
	fmt.Fprintln(p.out)
	return p.printer.Diff(p.out, proposal.Finding.Changes)
}

// read returns one answer, and q at the end of input. A blocked read cannot be interrupted, so on
// Ctrl-C its goroutine is abandoned.
func (p prompt) read(ctx context.Context) (string, error) {
	scanned := make(chan bool, 1)
	go func() { scanned <- p.in.Scan() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-scanned:
		if ok {
			return strings.ToLower(strings.TrimSpace(p.in.Text())), ctx.Err()
		}
	}
	if err := p.in.Err(); err != nil {
		return "", fmt.Errorf("reading the answer: %w", err)
	}
	return "q", nil
}

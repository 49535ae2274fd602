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

// option is a key that the prompt takes.
type option struct{ key, short, long string }

var options = []option{
	{"y", "yes", "apply this fix"},
	{"n", "no", "skip this fix"},
	{"a", "all like it", "apply this fix, and the rest of this rule's fixes of the same class (safe, rekey or unsafe)"},
	{"d", "none like it", "skip this fix, and the rest of this rule's fixes of the same class"},
	{"e", "edit key", "choose the new instance key: pick a suggestion, or type an expression"},
	{"s", "suppress", "suppress this finding with a tf-fixkeys:ignore comment"},
	{"k", "back", "go back: undo your last answer"},
	{"q", "quit", "quit, and keep the fixes that you have accepted"},
	{"?", "help", "print this help"},
}

// optionsFor leaves out y and a where there is no fix yet, and e where there is no key to choose.
func optionsFor(fix edit.Fix) []option {
	return slices.DeleteFunc(slices.Clone(options), func(o option) bool {
		return fix.Class == edit.None && (o.key == "y" || o.key == "a") || fix.Key == nil && o.key == "e"
	})
}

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
	fix, question := proposal.Finding.Fix, "Apply?"
	if fix.Class == edit.None {
		question = "Choose a key?"
	}
	var keys, legend []string
	for _, o := range optionsFor(fix) {
		keys, legend = append(keys, o.key), append(legend, o.key+"="+o.short)
	}
	p.say(strings.Join(legend, ", "))
	for {
		fmt.Fprintf(p.out, "(%d/%d) %s [%s] ", proposal.Position, proposal.Total, question, strings.Join(keys, ","))
		key, err := p.read(ctx, "q")
		key = strings.ToLower(key)
		switch {
		case err != nil:
			return "", err
		case key == "":
		case key == "?":
			p.help()
		case key == "k" && !canGoBack:
			fmt.Fprintln(p.out, "There is no answer to undo.")
		case key == "e" && fix.Key == nil:
			fmt.Fprintln(p.out, "This fix has no key to choose.")
		case fix.Class == edit.None && slices.Contains([]string{"y", "yes", "a"}, key):
			fmt.Fprintln(p.out, "There is no fix until you choose a key with e.")
		case slices.Contains(keys, key):
			return key, nil
		case key == "yes" || key == "no":
			return key[:1], nil
		default:
			fmt.Fprintln(p.out, "That is not an answer. Type ? for help.")
		}
	}
}

func (p prompt) help() {
	for _, o := range options {
		p.say(o.key + " - " + o.long)
	}
	p.say("Ctrl-C quits and writes nothing.")
}

// say wraps a line. If the terminal is gone, the next read reports that.
func (p prompt) say(line string) { _ = p.printer.Say(p.out, line) }

func (p prompt) listKeys(choice *edit.KeyChoice) {
	for i, key := range choice.Candidates {
		fmt.Fprintf(p.out, "%d - %s\n", i+1, report.Escape(key))
	}
}

// askKey returns a candidate or what the user typed, and "" for no change.
func (p prompt) askKey(ctx context.Context, choice *edit.KeyChoice) (string, error) {
	var orNumber string
	if len(choice.Candidates) > 0 {
		orNumber = "the number of a suggestion, or "
	}
	for {
		p.say(fmt.Sprintf("Type %san expression that uses %s. An empty line goes back.", orNumber, choice.Variables))
		fmt.Fprintf(p.out, "Key for %s: ", report.Escape(choice.Address))
		key, err := p.read(ctx, "")
		number, notNumber := strconv.Atoi(key)
		switch {
		case err != nil || notNumber != nil:
			return key, err
		case 1 <= number && number <= len(choice.Candidates):
			return choice.Candidates[number-1], nil
		}
		fmt.Fprintln(p.out, "No suggestion has that number.")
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

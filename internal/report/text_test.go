package report

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/rivo/uniseg"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

var printer = func() Printer {
	dir, _ := filepath.Abs("repo")
	return Printer{Dir: dir, Version: "1.2.3"}
}()

func abs(path string) string { return filepath.Join(printer.Dir, path) }

// locate finds a word in a line.
func locate(path string, line int, text, word string) edit.Location {
	before, _, _ := strings.Cut(text, word)
	column := 1 + utf8.RuneCountInString(before)
	return edit.Location{Path: abs(path), Line: line, Column: column, EndLine: line, EndColumn: column + utf8.RuneCountInString(word), Text: text}
}

func sampleRun() Run {
	fixed := []edit.Change{change(abs("outputs.tf"), "a\n", "b\n")}
	return Run{
		Modules: 3, Wrote: true, Taken: []edit.Class{edit.Safe}, Roots: []string{printer.Dir}, Changes: fixed,
		Errors: []config.Problem{{Path: abs("bad/main.tf"), Line: 7, Message: "Unclosed block\n\nAdd a brace."}},
		Findings: []edit.Finding{{
			Rule: "index-by-config-key", Severity: edit.Warning, Address: "output.arns",
			Location: locate("outputs.tf", 2, "  value = { for k, v in var.q : k => queue.this[k].arn }", "queue.this[k]"),
			Message:  "queue.this is indexed by the keys of var.q", Notes: []string{"import fails"},
			Fix: edit.NewFix(edit.Safe, reason.New(reason.IterateResource, "iterate queue.this")), Selected: true, Applied: true, Changes: fixed,
		}, {
			Rule: "hash-key", Severity: edit.Warning, Location: locate("iam/main.tf", 12, "\tk = md5(p)", "md5(p)"), Message: "a hash",
			Fix: edit.Fix{Class: edit.Rekey, Reason: reason.Reason{Code: reason.NewKeys, Summary: "key by name"}, Migrations: []edit.Migration{{
				Root: abs("iam"), Environment: "prod", Triggers: 2,
				Moves: []addrs.Move{move("p.this", "a[-1", "a["), move("p.this", "b-2", "b")},
			}}},
		}, {
			Rule: "unknown-key", Severity: edit.Error, Location: locate("a b,c.tf", 1, "x = y", "y"), Message: "100% unknown",
			Trace: []edit.Step{{Location: locate("locals.tf", 4, "y = r.id", "r.id"), Note: "r.id is computed"}}, Fix: edit.Refuse(reason.New(reason.NoStaticKey, "use a name")),
		}},
	}
}

func printed(t *testing.T, format func(io.Writer, Run) error, r Run) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	want := `warning[index-by-config-key]: queue.this is indexed by the keys of var.q
  --> outputs.tf:2:38
   |
 2 |   value = { for k, v in var.q : k => queue.this[k].arn }
   |                                      ^^^^^^^^^^^^^
   = import fails
   = fixed (safe): iterate queue.this

warning[hash-key]: a hash
   --> iam/main.tf:12:6
    |
 12 |     k = md5(p)
    |         ^^^^^^
    = fix (rekey): key by name
    = moves: root iam, environment prod
        p.this
          ["a[-1"] → ["a["]
          ["b-2"]  → ["b"]
      the plan should then show 2 moves, 2 triggers to create and nothing else

error[unknown-key]: 100% unknown
  --> a b,c.tf:1:5
   |
 1 | x = y
   |     ^
   = trace:
       locals.tf:4: r.id is computed
   = no fix: use a name

error: Unclosed block
  --> bad/main.tf:7
   = Add a brace.

`
	if diff := cmp.Diff(want, printed(t, printer.Text, sampleRun())); diff != "" {
		t.Error(diff)
	}
}

func TestCaretStaysUnderItsWord(t *testing.T) {
	for _, left := range []string{"", "\t\t", "日本語 ", "e\u0301👩‍👩‍👧 ", "\x1b\xe9", strings.Repeat("語", 9000), strings.Repeat("x\t", 99)} {
		for _, right := range []string{"", strings.Repeat("語", 9000)} {
			code, before, under := excerpt(locate("f", 1, left+"WORD"+right, "WORD"), 75)
			lead, _, found := strings.Cut(code, "WORD")
			if !found || before != uniseg.StringWidth(lead) || under != 4 || uniseg.StringWidth(code) > 75 {
				t.Errorf("%q: %d carets after %d columns", code, under, before)
			}
		}
	}
}

func TestOnlyThePromptWraps(t *testing.T) {
	f := sampleRun().Findings[1]
	long := strings.TrimSpace(strings.Repeat("some words ", 30))
	f.Message, f.Fix.Reason.Summary, f.Text, f.EndLine = long, long, long, f.Line+1
	f.Fix.Migrations[0].Moves = slices.Repeat([]addrs.Move{move("p.this", strings.Repeat("f", 64), "admin")}, 60)
	var prompt strings.Builder
	if err := printer.Finding(&prompt, f); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(prompt.String()) {
		if uniseg.StringWidth(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	text := printed(t, printer.Text, Run{Findings: []edit.Finding{f}})
	if strings.Count(text, long) != 2 || strings.Count(text, "→") != maxRows || !strings.Contains(text, "and 10 more") {
		t.Errorf("wrapped, or not capped:\n%s", text)
	}
}

func TestNoFormatPrintsControlCharacters(t *testing.T) {
	const bad = "\x1b[2J\r\a\x7f\u009b\u202e\x9b"
	at := locate(bad, 1, bad+"x"+bad, "x")
	r := Run{Roots: []string{at.Path}, Errors: []config.Problem{{Path: at.Path, Message: bad}}, Findings: []edit.Finding{{
		Rule: "hash-key", Severity: edit.Note, Location: at, Address: bad, Message: bad, Notes: []string{bad},
		Trace: []edit.Step{{Location: at, Note: bad}}, Changes: []edit.Change{change(at.Path, bad, bad+bad)},
		Fix: edit.Fix{Class: edit.Rekey, Reason: reason.Reason{Summary: bad}, Migrations: []edit.Migration{{
			Root: at.Path, Environment: bad, Moves: []addrs.Move{move(bad, "0", bad)},
		}}},
	}}}
	all := diffOf(t, Printer{Terminal: true}, r.Findings[0].Changes...)
	for _, format := range []func(io.Writer, Run) error{printer.Text, printer.Summary, printer.JSON, printer.SARIF, printer.GitHub} {
		all += printed(t, format, r)
	}
	for line := range strings.Lines(all) {
		if !utf8.ValidString(line) || strings.ContainsAny(line, "\x1b\r\a\x7f\u009b\u202e") {
			t.Errorf("raw: %q", line)
		}
	}
	if got, want := Escape("é\n\t\\"+bad), `é\n\t\\x1b[2J\r\a\x7f\u009b\u202e\x9b`; got != want {
		t.Errorf("Escape gives %s, want %s", got, want)
	}
}

func TestSummary(t *testing.T) {
	want := `3 findings in 3 modules.
  rule                   safe   rekey  unsafe    none
  hash-key                  0       1       0       0
  index-by-config-key       1       0       0       0
  unknown-key               0       0       0       1
Fixed 1 finding in 1 file.
Held back 1 rekey fix: apply with --rekey, or review with -i.
No fix for 1 finding: each says why, and what to do.
Roots that need a plan:
  .
1 error: the run is incomplete.
`
	if diff := cmp.Diff(want, printed(t, printer.Summary, sampleRun())); diff != "" {
		t.Error(diff)
	}
	for want, alter := range map[string]func(*Run){
		"No findings in 1 module.\n":                          func(r *Run) { *r = Run{Modules: 1} },
		"Would fix 1 finding in 1 file. Nothing was written.": func(r *Run) { r.Wrote = false },
		"Could not apply 1 rekey fix":                         func(r *Run) { r.Taken = append(r.Taken, edit.Rekey) },
		"guess: apply with --rekey --unsafe":                  func(r *Run) { r.Findings[1].Fix.Class, r.Findings[2].Fix.Class = edit.Unsafe, edit.Unsafe },
		"Apply this change alone":                             func(r *Run) { r.Findings[0].Fix.Triggers = []string{"terraform_data.t"} },
		"Changed 1 file.\nHeld back 1 safe fix":               func(r *Run) { r.Interactive, r.Findings[0].Selected, r.Findings[0].Applied = true, false, false },
	} {
		r := sampleRun()
		alter(&r)
		if got := printed(t, printer.Summary, r); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestProgress(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(&out)
	progress.Clear()
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() { progress.Update(1, 9) })
	}
	workers.Wait()
	progress.Clear()
	if got := out.String(); !strings.HasPrefix(got, eraseLine+"Checked 1 of 9 modules") || !strings.HasSuffix(got, eraseLine) {
		t.Errorf("got %q", got)
	}
}

func move(block, from, to string) addrs.Move {
	b := addrs.Root.Block(block)
	return addrs.Move{From: b.Instance(addrs.StringKey(from)), To: b.Instance(addrs.StringKey(to))}
}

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
      the plan should then show 2 moves, 2 trigger resources to create and nothing else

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

func TestEverythingFitsTheWidth(t *testing.T) {
	r := sampleRun()
	long := strings.TrimSpace(strings.Repeat("some 日本語 ", 30))
	f := &r.Findings[1]
	f.Message, f.Notes, f.Text, f.EndLine, f.Trace = long, []string{long}, long, f.Line+1, []edit.Step{{Location: f.Location, Note: long}}
	f.Fix.Reason = reason.Reason{Summary: long, Details: []string{long}, Next: long}
	f.Fix.Deployments = []edit.Deployment{{Name: "prod", Status: edit.NotCovered, Why: long}}
	f.Fix.Migrations[0].Moves = slices.Repeat([]addrs.Move{move("p.this", strings.Repeat("f", 50), "administrator")}, 60)
	r.Errors[0].Message, r.ByHand, r.UnreadCalls = long+"\n"+long, []edit.Task{{Path: f.Path, Line: 1, Message: long}}, 3
	for _, width := range []int{70, 80, 100, 160} {
		p := printer
		p.Width = width
		text := printed(t, p.Text, r) + printed(t, p.Summary, r)
		for line := range strings.Lines(text) {
			if uniseg.StringWidth(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
		if strings.Count(text, "日本語") < 10*30 || strings.Count(text, "→") != maxRows || !strings.Contains(text, "and 10 more") {
			t.Errorf("words are lost, or the moves are not capped:\n%s", text)
		}
	}
}

func TestReasonIsALineDetailsAndHelp(t *testing.T) {
	f := edit.Finding{Rule: "hash-key", Severity: edit.Warning, Location: edit.Location{Path: abs("main.tf"), Line: 1}, Message: "a hash"}
	f.Fix = edit.Refuse(reason.New(reason.NoStaticKey, "no key is unique").With("two rules have the name web, and differ in port").
		Then("pass --key 'a.b=x ? y : z' to choose one"))
	p := printer
	p.Width = 40
	want := `warning[hash-key]: a hash
  --> main.tf:1
   = no fix: no key is unique
     - two rules have the name web, and
       differ in port
   = help: pass --key 'a.b=x ? y : z' to
     choose one

`
	if diff := cmp.Diff(want, printed(t, p.Text, Run{Findings: []edit.Finding{f}})); diff != "" {
		t.Error(diff)
	}
}

func TestQuotedCodeIsNotBroken(t *testing.T) {
	for text, want := range map[string][]string{
		"run `a b c`, then":      {"run", "`a b c`,", "then"},
		"'x=a + b' or 'y'":       {"'x=a + b'", "or", "'y'"},
		"`never closed":          {"`never", "closed"},
		"`too long to be whole`": {"`too", "long", "to", "be", "whole`"},
	} {
		if got := phrases(text, 12); !slices.Equal(got, want) {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestTraceNamesALongDirectoryOnce(t *testing.T) {
	const dir = "terraform/environments/payments/"
	f := sampleRun().Findings[2]
	f.Trace = []edit.Step{
		{Location: locate(dir+"modules/a/main.tf", 3, "", ""), Note: "the for_each"},
		{Location: locate(dir+"main.tf", 9, "", ""), Note: "r.id is computed; use a name"},
	}
	want := "   = trace: in " + dir + "\n       modules/a/main.tf:3: the for_each\n       main.tf:9: r.id is computed\n   = no fix: use a name\n"
	if got := printed(t, printer.Text, Run{Findings: []edit.Finding{f}}); !strings.Contains(got, want) {
		t.Errorf("no %q in:\n%s", want, got)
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
	for _, format := range []func(io.Writer, Run) error{printer.Text, printer.Summary, printer.Concise, printer.JSON, printer.SARIF, printer.GitHub} {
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
	want := `3 findings in 3 modules: 1 error and 2 warnings.
  severity  rule                 safe fix  rekey  unsafe  manual
  error     unknown-key                 -      -       -       1
  warning   hash-key                    -      1       -       -
  warning   index-by-config-key         1      -       -       -
Fixed 1 finding in 1 file.
Use --rekey to fix 1 finding. That changes resource addresses.
Or run with -i, to review the fixes one by one.
1 finding has no automatic fix.
Root modules that need a plan:
  .
Exit code 2: the run is incomplete, because it ran into 1 error.
`
	if diff := cmp.Diff(want, printed(t, printer.Summary, sampleRun())); diff != "" {
		t.Error(diff)
	}
	for want, alter := range map[string]func(*Run){
		"No findings in 1 module.\n":                          func(r *Run) { *r = Run{Modules: 1} },
		"Would fix 1 finding in 1 file. Nothing was written.": func(r *Run) { r.Wrote = false },
		"The rekey fix for 1 finding could not be applied":    func(r *Run) { r.Taken = append(r.Taken, edit.Rekey) },
		"Use --rekey --unsafe to fix 1 finding":               func(r *Run) { r.Findings[1].Fix.Class, r.Findings[2].Fix.Class = edit.Unsafe, edit.Unsafe },
		"Apply this change by itself":                         func(r *Run) { r.Findings[0].Fix.Triggers = []string{"terraform_data.t"} },
		"Changed 1 file.\nRun without -i to fix 1 finding":    func(r *Run) { r.Interactive, r.Findings[0].Selected, r.Findings[0].Applied = true, false, false },
	} {
		r := sampleRun()
		alter(&r)
		if got := printed(t, printer.Summary, r); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestSummaryOfACheck(t *testing.T) {
	r := sampleRun()
	r.Findings[0].Severity, r.Findings[0].Applied = edit.Note, false
	r.Check, r.Wrote, r.Errors, r.Hidden, r.Failing = true, false, nil, r.Findings[:1], r.Findings[1:]
	r.ByHand = []edit.Task{{Path: abs("a.sh"), Line: 1, Message: "names an old address"}}
	want := `3 findings in 3 modules: 1 error, 1 warning and 1 note.
  severity  rule                 safe fix  rekey  unsafe  manual
  error     unknown-key                 -      -       -       1
  warning   hash-key                    -      1       -       -
  note      index-by-config-key         1      -       -       -
1 note is not shown: --min-severity note shows it.
Run without --check to fix 1 finding in 1 file.
Use --rekey to fix 1 finding. That changes resource addresses.
To learn more, run: tf-fixkeys --explain RULE
To accept a finding, put this comment above it: # tf-fixkeys:ignore RULE
Exit code 1: --check found 1 error and 1 warning.
`
	if diff := cmp.Diff(want, printed(t, printer.Summary, r)); diff != "" {
		t.Error(diff)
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

package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

// refusedIn is a finding that names its own module wherever a finding can.
func refusedIn(module string, line int) edit.Finding {
	at := locate(module+"/gen.tf", line, "x = y", "y")
	f := edit.Finding{
		Rule: "unknown-key", Severity: edit.Error, Location: at, Module: abs(module), Message: "keys are unknown",
		Trace: []edit.Step{{Location: at, Note: "r.id is computed"}},
		Fix:   edit.Refuse(reason.New(reason.NoStaticKey, "no state for %s", module).Then("run in %s/", module)),
	}
	f.Fix.Deployments = []edit.Deployment{{Name: module + "/prod.tfvars", Status: edit.NotCovered}}
	f.Fix.Settings = fmt.Sprintf("environment \"prod\" {\n  root = %q\n}\n", module)
	return f
}

func expectFolded(t *testing.T, findings []edit.Finding, inFull int, parts ...string) {
	t.Helper()
	text := printed(t, printer.Text, Run{Findings: findings})
	if got := strings.Count(text, "-->"); got != inFull {
		t.Errorf("%d findings in full, want %d:\n%s", got, inFull, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestCopiesAreFolded(t *testing.T) {
	var findings []edit.Finding
	for _, module := range []string{"live/a", "live/b", "live/c", "live/d", "live/e", "template"} {
		findings = append(findings, refusedIn(module, 4))
	}
	findings = append(findings, refusedIn("x", 7), refusedIn("x", 9), refusedIn("x", 20))
	expectFolded(t, findings, 1, `= the same in 8 more places: each with its own paths, which --format json has
       live/*/gen.tf:4, where * is b, c, d and e
       template/gen.tf:4
       x/gen.tf:7, also lines 9 and 20
`)
}

func TestALongListOfCopiesSaysWhatItLeavesOut(t *testing.T) {
	var findings []edit.Finding
	for i := range 1 + maxPlaces + 5 {
		findings = append(findings, refusedIn(fmt.Sprint("live/", i), 4))
	}
	expectFolded(t, findings, 1, "the same in 205 more places", "and 5 more: --format concise")
}

func TestFindingsThatSaySomethingElseAreNotFolded(t *testing.T) {
	for name, alter := range map[string]func(*edit.Finding){
		"severity":   func(f *edit.Finding) { f.Severity = edit.Warning },
		"message":    func(f *edit.Finding) { f.Message += "!" },
		"notes":      func(f *edit.Finding) { f.Notes = []string{"it breaks more"} },
		"trace":      func(f *edit.Finding) { f.Trace[0].Note += "!" },
		"class":      func(f *edit.Finding) { f.Fix.Class = edit.Unsafe },
		"settled":    func(f *edit.Finding) { f.Selected = true },
		"help":       func(f *edit.Finding) { f.Fix.Reason.Next = "run in a/" },
		"deployment": func(f *edit.Finding) { f.Fix.Deployments[0].Status = edit.Covered },
		"settings":   func(f *edit.Finding) { f.Fix.Settings += "# more\n" },
		"moves":      func(f *edit.Finding) { f.Fix.Migrations[0].Moves = []addrs.Move{move("p.this", "0", "b")} },
	} {
		t.Run(name, func(t *testing.T) {
			findings := []edit.Finding{refusedIn("a", 4), refusedIn("b", 4)}
			for i := range findings {
				findings[i].Fix.Migrations = []edit.Migration{{Root: findings[i].Module, Moves: []addrs.Move{move("p.this", "0", "a")}}}
			}
			expectFolded(t, findings, 1)
			alter(&findings[1])
			expectFolded(t, findings, 2)
		})
	}
}

func TestFindingsOfOneFixAreFolded(t *testing.T) {
	findings := slices.Repeat(sampleRun().Findings[:1], 3)
	for i := range findings {
		findings[i].Message = fmt.Sprint("index ", i)
		findings[i].Fix.Edits = []edit.Edit{edit.Insert(abs("outputs.tf"), nil, i/2, " if true")}
	}
	expectFolded(t, findings, 2, "= the same fix settles:\n       line 2: index 1\n", "]: index 2")
}

func TestCallsThatFailAtOneBlockAreFolded(t *testing.T) {
	findings := []edit.Finding{refusedIn("a", 4), refusedIn("b", 4), refusedIn("c", 4), refusedIn("d", 4), refusedIn("e", 4)}
	for i, message := range []string{"first", "second", "third", "third", "another block"} {
		findings[i].Message = message
		findings[i].Trace[0].Location = locate("modules/net/main.tf", 3+i/4, "", "")
	}
	expectFolded(t, findings, 2, `= more calls that fail at the same block: --format json has the trace and the help for each
       b/gen.tf:4:5: second
       third, in 2 places:
         c/gen.tf:4
         d/gen.tf:4
`)
}

func TestLongAdviceIsPrintedOnce(t *testing.T) {
	findings := []edit.Finding{refusedIn("a", 4), refusedIn("a", 40)}
	findings[1].Message = "other keys are unknown"
	expectFolded(t, findings, 2, `    = help: run in a/
    = deployments:
        not covered  a/prod.tfvars
    = settings: as above, for a/gen.tf:4
`)
}

func TestRepeatedErrorsAreFolded(t *testing.T) {
	r := Run{Errors: []config.Problem{{Path: abs("a/gen.tf"), Line: 2, Message: "Unclosed block"}, {Path: abs("b/gen.tf"), Line: 3, Message: "Unclosed block"}}}
	want := "error: Unclosed block\n  --> a/gen.tf:2\n   = the same in 1 more place:\n       b/gen.tf:3\n\n"
	if got := printed(t, printer.Text, r); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAsPattern(t *testing.T) {
	for paths, want := range map[string]string{
		"live/a/f.tf live/b/f.tf":     "live/*/f.tf a b",
		"a/x/f.tf b/c/x/f.tf":         "*/x/f.tf a b/c",
		"f.tf a/f.tf":                 "*/f.tf . a",
		"live/f.tf live/a/f.tf":       "*/f.tf live live/a",
		"../a/f.tf ../a/a/f.tf":       "*/a/f.tf .. ../a",
		"x/live/f.tf x/live/one/f.tf": "x/*/f.tf live live/one",
	} {
		if pattern, names := asPattern(strings.Fields(paths)); pattern+" "+strings.Join(names, " ") != want {
			t.Errorf("%s gives %s for %q", paths, pattern, names)
		}
	}
}

package report

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

func TestJSON(t *testing.T) {
	colored := printer
	colored.Color = true
	compact := func(r Run) string {
		var out bytes.Buffer
		if err := json.Compact(&out, []byte(printed(t, colored.JSON, r))); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	if got := compact(Run{}); got != `{"version":1,"findings":[],"errors":[],"by_hand":[]}` {
		t.Errorf("an empty run is %s", got)
	}
	got := compact(sampleRun())
	for _, want := range []string{
		`{"rule":"index-by-config-key","severity":"warning","path":"outputs.tf","line":2,"column":38,"address":"output.arns",` +
			`"message":"queue.this is indexed by the keys of var.q; import fails","notes":["import fails"],` +
			`"fix":"safe","selected":true,"applied":true,"reason":"iterate queue.this","reason_code":"iterate-resource",` +
			`"diff":"--- a/outputs.tf\n+++ b/outputs.tf\n@@ -1 +1 @@\n-a\n+b\n","trace":[],"moves":[],"deployments":[],"settings":""}`,
		`{"root":"iam","environment":"prod","from":"p.this[\"b-2\"]","to":"p.this[\"b\"]"}`,
		`"notes":[],"fix":"none"`,
		`"trace":[{"path":"locals.tf","line":4,"note":"r.id is computed"}]`,
		`"errors":[{"path":"bad/main.tf","line":7,"message":"Unclosed block\n\nAdd a brace."}]`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestGitHub(t *testing.T) {
	r := sampleRun()
	r.Findings = r.Findings[1:]
	r.Findings[0].Severity, r.Findings[0].EndLine = edit.Note, 14
	want := `::notice file=iam/main.tf,line=12,endLine=14,title=tf-fixkeys hash-key::a hash%0Afix (rekey): key by name
::error file=a b%2Cc.tf,line=1,endLine=1,col=5,endColumn=6,title=tf-fixkeys unknown-key::100%25 unknown%0Alocals.tf:4: r.id is computed%0Ano fix: use a name
::error file=bad/main.tf,line=7,endLine=7,title=tf-fixkeys::Unclosed block%0A%0AAdd a brace.
`
	if diff := cmp.Diff(want, printed(t, printer.GitHub, r)); diff != "" {
		t.Error(diff)
	}
}

func validSARIF(t *testing.T, r Run) *sarif.Run {
	t.Helper()
	text := printed(t, printer.SARIF, r)
	if text != printed(t, printer.SARIF, r) {
		t.Error("two runs differ")
	}
	log, err := sarif.FromString(text)
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Validate(); err != nil || log.Version != "2.1.0" {
		t.Fatalf("version %s: %v", log.Version, err)
	}
	return log.Runs[0]
}

func TestSARIF(t *testing.T) {
	if run := validSARIF(t, Run{}); run.Results == nil || !*run.Invocations[0].ExecutionSuccessful {
		t.Error("an empty run is not a success with no results")
	}
	r := sampleRun()
	r.Errors = append(r.Errors, config.Problem{Message: "about no file"})
	r.Findings[1].Changes = []edit.Change{{Path: abs("moved.tf"), New: []byte("moved {}\n")}}
	r.Findings[2].Trace = slices.Repeat(r.Findings[2].Trace, 2)
	run := validSARIF(t, r)
	for i, result := range run.Results {
		rule := run.Tool.Driver.Rules[result.RuleIndex]
		if *rule.ID != r.Findings[i].Rule || !strings.HasPrefix(*rule.Help.Markdown, "# "+*rule.ID) || len(result.Fixes) != len(r.Findings[i].Changes) {
			t.Errorf("result %d has rule %s and %d fixes", i, *rule.ID, len(result.Fixes))
		}
	}
	last := run.Results[2]
	if uri := *last.Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "a%20b,c.tf" || len(last.RelatedLocations) != 2 {
		t.Errorf("%s has %d related locations", uri, len(last.RelatedLocations))
	}
	if invocation := run.Invocations[0]; *invocation.ExecutionSuccessful || len(invocation.ToolExecutionNotifications) != 2 {
		t.Error("the errors are not notifications")
	}
}

func TestSARIFReplacementsMakeTheChange(t *testing.T) {
	changes := []edit.Change{change("f", "\ufeffa\nb", "\ufeffA\nb\nc\n"), change("f", "a # \xe9\n", "b # \xe9\n"), {New: []byte("a\n")}}
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		changes = append(changes, randomChange(r, "f"))
	}
	for _, c := range changes {
		got := slices.Clone(c.Old)
		for _, replacement := range slices.Backward(sarifReplacements(c)) {
			var text []byte
			if content := replacement.InsertedContent; content.Text != nil {
				text = []byte(*content.Text)
			} else {
				text, _ = base64.StdEncoding.DecodeString(*content.Binary)
			}
			at := replacement.DeletedRegion
			got = slices.Replace(got, at.ByteOffset, at.ByteOffset+*at.ByteLength, text...)
		}
		if !bytes.Equal(got, c.New) {
			t.Errorf("got %q, want %q", got, c.New)
		}
	}
}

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
	if invocation := run.Invocations[0]; !*invocation.ExecutionSuccessful || len(invocation.ToolExecutionNotifications) != 2 {
		t.Error("the errors are not notifications of a successful run")
	}
	if run := validSARIF(t, Run{Errors: r.Errors}); *run.Invocations[0].ExecutionSuccessful {
		t.Error("a run that analysed nothing is a success")
	}
}

func TestSARIFFingerprints(t *testing.T) {
	fingerprints := func(findings ...edit.Finding) (all []string) {
		for _, result := range validSARIF(t, Run{Findings: findings}).Results {
			all = append(all, result.PartialFingerprints["primaryLocationLineHash"])
		}
		return all
	}
	first := sampleRun().Findings[1]
	first.Location = locate("main.tf", 3, "k = md5(p)", "k = md5(p)")
	twin, elsewhere, otherCode, otherBlock, moved := first, first, first, first, first
	twin.Line, twin.EndLine = 4, 4
	elsewhere.Path = abs("other.tf")
	otherCode.Location = locate("main.tf", 2, "k = md5(q)", "k = md5(q)")
	otherBlock.Address = "p.other"
	moved.Location, moved.Message = locate("main.tf", 30, "  k    = md5(p) # why", "k    = md5(p)"), "reworded"

	before := fingerprints(first, twin, elsewhere, otherCode, otherBlock)
	if len(slices.Compact(slices.Sorted(slices.Values(before)))) != 5 {
		t.Errorf("two findings have one fingerprint: %q", before)
	}
	if after := fingerprints(otherBlock, otherCode, moved); after[2] != before[0] {
		t.Errorf("%s became %s when its line moved", before[0], after[2])
	}
}

func TestConcise(t *testing.T) {
	r := sampleRun()
	r.Errors = append(r.Errors, config.Problem{Path: abs("dir"), Message: "cannot be read"}, config.Problem{Message: "about no file"})
	want := `outputs.tf:2:38: warning: queue.this is indexed by the keys of var.q (fixed) [index-by-config-key]
iam/main.tf:12:6: warning: a hash [hash-key]
a b,c.tf:1:5: error: 100% unknown [unknown-key]
bad/main.tf:7:1: error: Unclosed block; Add a brace.
dir:1:1: error: cannot be read
tf-fixkeys: error: about no file
`
	if diff := cmp.Diff(want, printed(t, printer.Concise, r)); diff != "" {
		t.Error(diff)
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

package flow_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/enginetest"
	"tf-fixkeys/internal/flow"
)

// files returns a row's part of the top module, and its other files.
func (r row) files(i int) (top, others string) {
	block := fmt.Sprintf("resource \"terraform_data\" \"row\" {\n  %s\n}\n", r.code)
	if r.typ == "" {
		return fmt.Sprintf("-- row%d.tf --\n%s", i, strings.Replace(block, `"row"`, fmt.Sprintf(`"row%d"`, i), 1)), ""
	}
	return fmt.Sprintf("-- row%[1]d.tf --\nmodule \"row%[1]d\" {\n  source = \"./row%[1]d\"\n  in = %[2]s\n}\n", i, r.input),
		fmt.Sprintf("-- row%d/main.tf --\nvariable \"in\" { type = %s }\n%s", i, r.typ, block)
}

func TestRows(t *testing.T) {
	for i, r := range rows {
		top, others := r.files(i)
		got := plans
		failures := flow.New(configtest.Load(t, "-- main.tf --\n"+prelude+top+others)).Failures()
		for _, f := range failures {
			if got = unknown; f.Try != nil {
				got = hidden
			}
		}
		if got != r.want || len(failures) > 1 {
			t.Errorf("%s %s: got %s in %d findings, want %s", r.code, r.typ, got, len(failures), r.want)
		}
	}
}

// One plan judges every row, since the engine goes on after a block fails.
func TestRowsAgreeWithTheEngine(t *testing.T) {
	engine := enginetest.Find(t)
	archive := "-- main.tf --\n" + prelude + "-- net.json --\n" + netState + "\n-- name.tftpl --\n${x}\n"
	for i, r := range rows {
		top, others := r.files(i)
		archive += top + others
	}
	dir := configtest.Write(t, archive)
	if _, err := engine.Run(dir, "", "init"); err != nil {
		t.Fatal(err)
	}
	out, _ := engine.Run(dir, "", "plan", "-json")
	failed := map[string]bool{}
	for line := range strings.Lines(out) {
		var message struct {
			Diagnostic struct {
				Severity, Summary, Detail string
				Range                     struct{ Filename string }
			}
		}
		if err := json.Unmarshal([]byte(line), &message); err != nil {
			t.Fatal(err)
		}
		if d := message.Diagnostic; d.Severity == "error" {
			if !strings.Contains(d.Detail, "until apply") {
				t.Errorf("%s fails for another reason: %s: %s", d.Range.Filename, d.Summary, d.Detail)
			}
			failed[strings.TrimSuffix(strings.TrimSuffix(d.Range.Filename, "/main.tf"), ".tf")] = true
		}
	}
	for i, r := range rows {
		if got := failed[fmt.Sprint("row", i)]; got != (r.want != plans) {
			t.Errorf("%s %s: the plan fails: %v, want %s", r.code, r.typ, got, r.want)
		}
	}
}

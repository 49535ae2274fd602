package golden

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// plan is what the tests need of an engine's -json log.
type plan struct {
	changes        []change
	changedOutputs []string
	errors         []string
}

type change struct {
	Action   string
	Reason   string
	Resource struct {
		Addr string
		Type string `json:"resource_type"`
		Name string `json:"resource_name"`
	}
	Previous struct{ Addr string } `json:"previous_resource"` // if it moves
}

func (c change) String() string { return c.Action + " " + c.Resource.Addr }

// matches takes a pattern in which * stands for any text.
func (c change) matches(pattern string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(c.String())
}

// readsForCheck reports whether c reads the data source of a check block, as every plan does.
func (c change) readsForCheck() bool {
	return c.Action == "read" && c.Reason == "read_because_check_nested"
}

type logLine struct {
	Type       string
	Change     change
	Outputs    map[string]struct{ Action string }
	Diagnostic struct {
		Severity, Summary, Detail string
		Range                     struct {
			Filename string
			Start    struct{ Line int }
		}
	}
}

func readPlan(log string) plan {
	var p plan
	for text := range strings.Lines(log) {
		var line logLine
		check(json.Unmarshal([]byte(text), &line))
		if line.Type == "planned_change" && !line.Change.readsForCheck() {
			p.changes = append(p.changes, line.Change)
		}
		for name, output := range line.Outputs {
			if output.Action != "noop" && output.Action != "" { // an apply ends with the values, without actions
				p.changedOutputs = append(p.changedOutputs, name)
			}
		}
		if d := line.Diagnostic; d.Severity == "error" {
			p.errors = append(p.errors, fmt.Sprintf("%s:%d: %s: %s", d.Range.Filename, d.Range.Start.Line, d.Summary, d.Detail))
		}
	}
	slices.Sort(p.changedOutputs)
	return p
}

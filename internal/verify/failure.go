package verify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

var (
	// Engines give no code for a missing init, so go by their summaries.
	needsInit = regexp.MustCompile(`(?i)^module (not installed|source has changed|version requirements have changed)` +
		`|^inconsistent dependency lock file|^required plugins|^backend configuration (block has )?changed|initialization required`)
	plainError = regexp.MustCompile(`Error: (.+)`)
)

// failure says why a plan failed, from its JSON log or else its standard error.
func failure(log []byte, err error) result {
	diags := errorsIn(log)
	if len(diags) == 0 {
		for _, match := range plainError.FindAllStringSubmatch(err.Error(), -1) {
			diags = append(diags, tfjson.Diagnostic{Summary: match[1]})
		}
	}
	var lines []string
	for _, diag := range diags {
		line := headline(diag.Summary)
		if needsInit.MatchString(diag.Summary) {
			return result{skipped: "the root is not initialised (" + line + "): run init there to verify it"}
		}
		if diag.Range != nil {
			line = fmt.Sprintf("%s:%d: %s", diag.Range.Filename, diag.Range.Start.Line, line)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		lines = []string{"the engine failed: " + headline(err.Error())}
	}
	slices.Sort(lines)
	return result{errors: slices.Compact(lines)}
}

func errorsIn(log []byte) []tfjson.Diagnostic {
	var diags []tfjson.Diagnostic
	for line := range bytes.Lines(log) {
		var entry struct{ Diagnostic tfjson.Diagnostic }
		if json.Unmarshal(line, &entry) == nil && entry.Diagnostic.Severity == tfjson.DiagnosticSeverityError {
			diags = append(diags, entry.Diagnostic)
		}
	}
	return diags
}

// headline ends a summary where providers start to quote values. A diagnostic's detail is never shown.
func headline(summary string) string {
	if end := strings.IndexAny(summary, ":,(\"'\n"); end > 0 {
		summary = summary[:end]
	}
	return strings.TrimSpace(summary)
}

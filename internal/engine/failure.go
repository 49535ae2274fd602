package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Kind is a cause of failure that a caller can act on.
type Kind int

// The kinds of failure.
const (
	Other Kind = iota
	NotInitialised
	CannotSavePlan
	noWorkspaces
	unknownFlag
	wouldEditLock
)

// Failure is a command that ran and failed.
type Failure struct {
	Kind  Kind
	Lines []string // the start of each error's summary, with its place
}

func (f *Failure) Error() string { return strings.Join(f.Lines, "; ") }

// IsKind reports whether an error is a Failure of one kind.
func IsKind(err error, kind Kind) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Kind == kind
}

var (
	// Engines give their errors no codes, so these go by the summaries.
	needsInit = regexp.MustCompile(`(?i)^module (not installed|source has changed|version requirements have changed)` +
		`|^inconsistent dependency lock file|^required plugins|^backend configuration (block has )?changed|initialization required`)
	savesNoPlan     = regexp.MustCompile(`(?i)^saving a generated plan is|saved plans (are )?not (supported|allowed)`)
	lacksWorkspaces = regexp.MustCompile(`(?i)workspaces not supported`)
	editsLock       = regexp.MustCompile(`(?i)^provider dependency changes detected`)
	lacksFlag       = regexp.MustCompile(`flag provided but not defined: -var`)

	plainError = regexp.MustCompile(`(?m)^[│\s]*Error: (.+)`)
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	valueStart = regexp.MustCompile("[:,(\"`\n]| '")
)

// failureOf reads the errors in a JSON log, or else those on standard error.
func failureOf(program string, exit *exec.ExitError, stdout, stderr []byte) *Failure {
	stderr = colour.ReplaceAll(stderr, nil)
	diags := errorsIn(stdout)
	if len(diags) == 0 {
		for _, match := range plainError.FindAllSubmatch(stderr, -1) {
			diags = append(diags, tfjson.Diagnostic{Summary: string(match[1])})
		}
	}
	f := &Failure{}
	for _, diag := range diags {
		line := headline(diag.Summary)
		switch {
		case needsInit.MatchString(diag.Summary):
			return &Failure{NotInitialised, []string{line}}
		case savesNoPlan.MatchString(diag.Summary):
			return &Failure{CannotSavePlan, []string{line}}
		case editsLock.MatchString(diag.Summary):
			return &Failure{wouldEditLock, []string{line}}
		case diag.Range != nil:
			line = fmt.Sprintf("%s:%d: %s", diag.Range.Filename, diag.Range.Start.Line, line)
		}
		f.Lines = append(f.Lines, line)
	}
	if slices.Sort(f.Lines); f.Lines == nil {
		f.Lines = []string{program + " ended with " + exit.String()}
	}
	f.Lines = slices.Compact(f.Lines)
	switch {
	case lacksFlag.Match(stderr):
		f.Kind = unknownFlag
	case lacksWorkspaces.Match(stderr):
		f.Kind = noWorkspaces
	}
	return f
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
	if at := valueStart.FindStringIndex(summary); at != nil {
		summary = summary[:at[0]]
	}
	return strings.TrimSpace(summary)
}

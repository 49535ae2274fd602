package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
)

type jsonRun struct {
	Version  int           `json:"version"`
	Findings []jsonFinding `json:"findings"`
	Errors   []jsonError   `json:"errors"`
	ByHand   []jsonTask    `json:"by_hand"`
}

type jsonTask struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

type jsonFinding struct {
	Rule       string        `json:"rule"`
	Severity   edit.Severity `json:"severity"`
	Path       string        `json:"path"`
	Line       int           `json:"line"`
	Column     int           `json:"column"`
	Address    string        `json:"address"`
	Message    string        `json:"message"`
	Notes      []string      `json:"notes"`
	Fix        edit.Class    `json:"fix"`
	Selected   bool          `json:"selected"`
	Applied    bool          `json:"applied"`
	Reason     string        `json:"reason"`
	ReasonCode reason.Code   `json:"reason_code"`
	Diff       string        `json:"diff"`
	Trace      []jsonStep    `json:"trace"`
	Moves      []jsonMove    `json:"moves"`

	Deployments []jsonDeployment `json:"deployments"`
	Settings    string           `json:"settings"`
}

type jsonDeployment struct {
	Name   string      `json:"name"`
	Status edit.Status `json:"status"`
	Why    string      `json:"why"`
}

type jsonStep struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Note string `json:"note"`
}

type jsonMove struct {
	Root        string `json:"root"`
	Environment string `json:"environment"`
	From        string `json:"from"`
	To          string `json:"to"`
	Scripted    bool   `json:"scripted,omitempty"`
	Script      string `json:"script,omitempty"`
}

type jsonError struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// JSON prints the run for programs. Its field names are a contract, and no list is null.
func (p Printer) JSON(w io.Writer, r Run) error {
	run := jsonRun{Version: 1, Findings: []jsonFinding{}, Errors: []jsonError{}, ByHand: []jsonTask{}}
	for _, f := range r.Findings {
		f.Changes, _ = r.preview(f)
		run.Findings = append(run.Findings, p.jsonFinding(f))
	}
	for _, problem := range r.Errors {
		run.Errors = append(run.Errors, jsonError{p.relative(problem.Path), problem.Line, problem.Message})
	}
	for _, task := range r.ByHand {
		run.ByHand = append(run.ByHand, jsonTask{p.relative(task.Path), task.Line, task.Message})
	}
	return writeJSON(w, run)
}

func (p Printer) jsonFinding(f edit.Finding) jsonFinding {
	var diff strings.Builder
	_ = Printer{Dir: p.Dir, Top: p.Top}.Diff(&diff, f.Changes) // a Builder does not fail
	out := jsonFinding{
		Rule: f.Rule, Severity: f.Severity, Path: p.relative(f.Path), Line: f.Line, Column: f.Column,
		Address: f.Address, Message: fullMessage(f), Notes: append([]string{}, f.Notes...),
		Fix: f.Fix.Class, Selected: f.Selected, Applied: f.Applied, Reason: f.Fix.Reason.String(), ReasonCode: f.Fix.Reason.Code,
		Diff:  diff.String(),
		Trace: []jsonStep{}, Moves: []jsonMove{}, Deployments: []jsonDeployment{}, Settings: f.Fix.Settings,
	}
	for _, d := range f.Fix.Deployments {
		out.Deployments = append(out.Deployments, jsonDeployment(d))
	}
	for _, step := range f.Trace {
		out.Trace = append(out.Trace, jsonStep{p.relative(step.Path), step.Line, step.Note})
	}
	for _, m := range f.Fix.Migrations {
		root, scripted := p.relative(m.Root), scriptedMoves(m)
		for _, move := range m.Moves {
			entry := jsonMove{Root: root, Environment: m.Environment, From: move.From.String(), To: move.To.String(), Scripted: scripted[move]}
			if entry.Scripted && m.Script != "" {
				entry.Script = p.relative(m.Script)
			}
			out.Moves = append(out.Moves, entry)
		}
	}
	return out
}

// writeJSON also escapes the control characters that encoding/json lets through.
func writeJSON(w io.Writer, document any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, r := range encoded.String() {
		if r != '\n' && isControl(r) {
			fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r) // Flush reports it
		}
	}
	return out.Flush()
}

package report

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"tf-fixkeys/docs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// SARIF prints the run as SARIF 2.1.0, with a description of each rule that has a finding.
func (p Printer) SARIF(w io.Writer, r Run) error {
	p = p.fromTop()
	var rules []string
	for _, f := range r.Findings {
		rules = append(rules, f.Rule)
	}
	slices.Sort(rules)
	rules = slices.Compact(rules)

	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(p.sarifDriver(rules))).WithColumnKind("unicodeCodePoints")
	seen := map[digest]int{}
	for _, f := range r.Findings {
		if changes, original := r.preview(f); original {
			f.Changes = changes
		}
		result := p.sarifResult(f).WithRuleIndex(slices.Index(rules, f.Rule))
		id := p.identity(f)
		seen[id]++
		// This is the one fingerprint that GitHub reads.
		result.PartialFingerprints = map[string]string{"primaryLocationLineHash": fmt.Sprintf("%x:%d", id[:8], seen[id])}
		run.Results = append(run.Results, result)
	}
	run.AddInvocation(p.sarifInvocation(r))
	log := sarif.NewReport()
	log.AddRun(run)
	return writeJSON(w, log)
}

// identity stays the same while a finding's lines move or are realigned, and while its message or its fix changes.
func (p Printer) identity(f edit.Finding) digest {
	start, end := markedRange(f.Location)
	return digestOf(f.Rule, p.relative(f.Path), f.Address, strings.Join(strings.Fields(f.Text[start:end]), ""))
}

func (p Printer) sarifDriver(rules []string) *sarif.ToolComponent {
	driver := sarif.NewToolComponent().WithName("tf-fixkeys")
	if p.Version != "" {
		driver.WithVersion(p.Version)
	}
	for _, rule := range rules {
		page, _ := docs.Rule(rule)
		summary := sarif.NewMultiformatMessageString().WithText(docs.Summary(rule))
		driver.AddRule(sarif.NewReportingDescriptor().WithID(rule).WithShortDescription(summary).WithFullDescription(summary).
			WithHelp(sarif.NewMultiformatMessageString().WithText(page).WithMarkdown(page)))
	}
	return driver
}

// sarifInvocation is a success even with errors, since GitHub drops all results of a run that is not.
// That is wanted only if no module was analysed: an empty success would close every alert.
func (p Printer) sarifInvocation(r Run) *sarif.Invocation {
	invocation := sarif.NewInvocation().WithExecutionSuccessful(len(r.Errors) == 0 || r.Modules > 0)
	for _, problem := range r.Errors {
		notification := sarif.NewNotification().WithLevel(sarif.LevelError).WithMessage(sarif.NewTextMessage(problem.Message))
		if problem.Path != "" {
			notification.AddLocation(p.sarifLocation(edit.Location{Path: problem.Path, Line: problem.Line}))
		}
		invocation.AddToolExecutionNotification(notification)
	}
	return invocation
}

func (p Printer) sarifResult(f edit.Finding) *sarif.Result {
	at := p.sarifLocation(f.Location)
	if f.Address != "" {
		at.AddLogicalLocation(sarif.NewLogicalLocation().WithFullyQualifiedName(f.Address))
	}
	lines := slices.Concat([]string{fullMessage(f)}, outcomeLines(f), p.blocksToAdd(f.Fix))
	result := sarif.NewResult().WithRuleID(f.Rule).WithLevel(string(f.Severity)).AddLocation(at).
		WithMessage(sarif.NewTextMessage(strings.Join(lines, "\n")))
	for i, step := range f.Trace {
		result.AddRelatedLocation(p.sarifLocation(step.Location).WithID(i + 1).WithMessage(sarif.NewTextMessage(step.Note)))
	}
	if place := f.Fix.Reason.Place; place.Path != "" {
		obstacle := p.sarifLocation(edit.Location{Path: place.Path, Line: place.Line})
		result.AddRelatedLocation(obstacle.WithID(len(f.Trace) + 1).WithMessage(sarif.NewTextMessage(f.Fix.Reason.Summary)))
	}
	fix := sarif.NewFix().WithDescription(sarif.NewTextMessage(string(f.Fix.Class) + ": " + f.Fix.Reason.String()))
	for _, change := range f.Changes {
		if replacements := sarifReplacements(change); len(replacements) > 0 {
			fix.AddArtifactChange(sarif.NewArtifactChange().WithArtifactLocation(p.sarifFile(change.Path)).WithReplacements(replacements))
		}
	}
	if len(fix.ArtifactChanges) > 0 {
		result.Fixes = append(result.Fixes, fix)
	}
	return result
}

func (p Printer) sarifFile(path string) *sarif.ArtifactLocation {
	return sarif.NewArtifactLocation().WithURI((&url.URL{Path: p.relative(path)}).String())
}

func (p Printer) sarifLocation(l edit.Location) *sarif.Location {
	physical := sarif.NewPhysicalLocation().WithArtifactLocation(p.sarifFile(l.Path))
	if l.Line > 0 {
		physical.WithRegion(sarif.NewRegion().WithStartLine(l.Line))
	}
	if l.Line > 0 && l.Column > 0 {
		physical.Region.WithStartColumn(l.Column)
		if l.EndLine > l.Line || l.EndColumn > l.Column {
			physical.Region.WithEndLine(l.EndLine).WithEndColumn(l.EndColumn)
		}
	}
	return sarif.NewLocation().WithPhysicalLocation(physical)
}

// sarifReplacements replaces whole lines. Each region is given both as text and as bytes.
func sarifReplacements(change edit.Change) []*sarif.Replacement {
	const bom = "\ufeff" // no part of line 1
	c := compareFile(change)
	offsets := []int{c.skippedAt}
	for i, line := range c.old {
		offsets = append(offsets, offsets[i]+len(line))
	}
	lines := config.NewLines(change.Old[c.skippedAt-change.Bytes : offsets[len(c.old)]-change.Bytes])
	position := func(offset int) (line, column int) {
		line, column, _ = lines.Position(offset - c.skippedAt)
		return c.skipped + line, column
	}
	var replacements []*sarif.Replacement
	for _, r := range c.regions {
		start, end, text := offsets[r.oldStart], offsets[r.oldEnd], strings.Join(c.new[r.newStart:r.newEnd], "")
		if start == 0 && end > 0 && strings.HasPrefix(c.old[0], bom) && strings.HasPrefix(text, bom) {
			start, text = len(bom), text[len(bom):]
		}
		line, column := position(start)
		endLine, endColumn := position(end)
		deleted := sarif.NewRegion().WithStartLine(line).WithStartColumn(column).WithEndLine(endLine).WithEndColumn(endColumn).
			WithByteOffset(start).WithByteLength(end - start)
		inserted := sarif.NewArtifactContent().WithText(text)
		if !utf8.ValidString(text) {
			inserted = sarif.NewArtifactContent().WithBinary(base64.StdEncoding.EncodeToString([]byte(text)))
		}
		replacements = append(replacements, sarif.NewReplacement().WithDeletedRegion(deleted).WithInsertedContent(inserted))
	}
	return replacements
}

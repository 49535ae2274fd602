// Package patterns finds fragile keys. Each file holds one matcher, which returns typed matches
// with their evidence and never edits.
package patterns

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// Rule is an entry of the catalogue.
type Rule string

// The rules.
const (
	IndexByConfigKey   Rule = "index-by-config-key"
	TryHidesKeys       Rule = "try-hides-keys"
	ParallelForEach    Rule = "parallel-for-each"
	KeyMismatch        Rule = "key-mismatch"
	HashKey            Rule = "hash-key"
	PositionKey        Rule = "position-key"
	CountIndex         Rule = "count-index"
	UnknownKey         Rule = "unknown-key"
	MissingInstanceKey Rule = "missing-instance-key"
	InstanceAsString   Rule = "instance-as-string"
)

// Names lists the rules in the order of the manual.
func Names() []string {
	return []string{
		string(IndexByConfigKey), string(TryHidesKeys), string(ParallelForEach), string(KeyMismatch), string(HashKey),
		string(PositionKey), string(CountIndex), string(UnknownKey), string(MissingInstanceKey), string(InstanceAsString),
	}
}

// Site is what every match says: where, and what is wrong.
type Site struct {
	Rule     Rule
	Severity edit.Severity
	At       config.Span
	Address  string
	Message  string
	Notes    []string
	Trace    []edit.Step
}

// Finding joins the site with its fix, as data that keeps no syntax alive.
func (s Site) Finding(fix edit.Fix) edit.Finding {
	return edit.Finding{
		Rule: string(s.Rule), Severity: s.Severity, Location: edit.Locate(s.At), Module: s.At.Block.Module.Dir,
		Address: s.Address, Message: s.Message, Notes: s.Notes, Trace: s.Trace, Fix: fix,
	}
}

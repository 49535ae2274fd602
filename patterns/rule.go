// Package patterns finds fragile keys. Each rule has a file, whose matcher returns typed matches
// with their evidence and never edits.
package patterns

import (
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// Rule is the name of a rule.
type Rule string

// Definition is a rule. Its rewriter is in the file of the same name in package rewrite.
type Definition struct {
	Name   Rule
	Needs  config.Features // a module that has none of these is skipped
	Rekeys bool            // its fix changes instance keys, and takes --key
	Find   func(*Analysis) []Match
}

// Definitions lists the rules in the order of the manual.
func Definitions() []Definition {
	return []Definition{
		missingMove, indexByConfigKey, tryHidesKeys, parallelForEach, keyMismatch, hashKey,
		positionKey, countIndex, unknownKey, missingInstanceKey, instanceAsString,
		invalidForEach, sensitiveKey, duplicateKey,
		requestedKey, // last, since it gets only the keys that no other rule has taken
	}
}

// Names lists the rules in the order of the manual.
func Names() []string {
	var names []string
	for _, rule := range Definitions() {
		names = append(names, string(rule.Name))
	}
	return names
}

// Match is the evidence for one fix. Each rule has its own type of match.
type Match interface {
	// Sites lists the findings that the fix settles.
	Sites() []Site
}

// matcher lets a rule return its own type of match.
func matcher[M Match](find func(*Analysis) []M) func(*Analysis) []Match {
	return func(a *Analysis) (matches []Match) {
		for _, m := range find(a) {
			matches = append(matches, m)
		}
		return matches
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
	// HidesLine keeps the source line out of the finding, because it may hold a secret.
	HidesLine bool
}

// Sites makes a Match of any struct that embeds a Site.
func (s Site) Sites() []Site { return []Site{s} }

// Finding joins the site with its fix, as data that keeps no syntax alive.
func (s Site) Finding(fix edit.Fix) edit.Finding {
	at := edit.Locate(s.At)
	if s.HidesLine {
		at.Text = ""
	}
	return edit.Finding{
		Rule: string(s.Rule), Severity: s.Severity, Location: at, Module: s.At.Block.Module.Dir,
		Address: s.Address, Message: s.Message, Notes: s.Notes, Trace: s.Trace, Fix: fix,
	}
}

// excerpt is an expression on one short line, for a message.
func excerpt(n *config.Node) string {
	text := []rune(strings.Join(strings.Fields(n.Text()), " "))
	if len(text) > 70 {
		return string(text[:67]) + "..."
	}
	return string(text)
}

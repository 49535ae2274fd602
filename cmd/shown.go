package cmd

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
)

// shows reports whether the run prints a finding. That has no bearing on which fixes it makes.
func (f *flags) shows(finding edit.Finding, keys []settings.Key) bool {
	if f.minSeverity != "" {
		return finding.Severity.Rank() <= edit.Severity(f.minSeverity).Rank()
	}
	if finding.Severity != edit.Note || f.format != "text" || len(f.rules) > 0 {
		return true
	}
	return f.asksToFix(finding) || hasRequestedKey(finding, keys)
}

// fails reports whether a finding makes the exit code 1. A note never does, nor does one that is not shown.
func (f *flags) fails(finding edit.Finding) bool {
	return f.check && finding.Severity != edit.Note && f.shows(finding, nil)
}

// asksToFix reports whether the run makes a finding's fix, or owes the user a reason why it does not.
func (f *flags) asksToFix(finding edit.Finding) bool {
	switch {
	case f.check:
		return false
	case finding.Selected || finding.Fix.IsAmong(f.classes()):
		return true
	case rekeys(finding.Rule): // refused, or it needs --unsafe too
		return slices.Contains(f.classes(), edit.Rekey)
	}
	return f.unsafe && finding.Fix.Class == edit.None
}

// hasRequestedKey reports whether a finding is about a block for which the user has given a key.
func hasRequestedKey(finding edit.Finding, keys []settings.Key) bool {
	if finding.Rule == string(patterns.RequestedKey) {
		return true
	}
	return rekeys(finding.Rule) && slices.ContainsFunc(keys, func(key settings.Key) bool {
		block, ok := addrs.ParseBlock(key.Address)
		return ok && block.Name == finding.Address
	})
}

func rekeys(rule string) bool {
	return slices.ContainsFunc(patterns.Definitions(), func(d patterns.Definition) bool { return d.Rekeys && string(d.Name) == rule })
}

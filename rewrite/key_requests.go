package rewrite

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/patterns"
)

// keyRequests is the blocks of a module that the --key flag names, less those whose key the
// finding of another rule takes. The rest are left to requested-key.
type keyRequests struct {
	analysis *patterns.Analysis
	shows    func(config.Span) bool
	open     map[*config.Block]bool
}

// newKeyRequests also tells the analysis of them.
func newKeyRequests(a *patterns.Analysis, opts Options) keyRequests {
	r := keyRequests{a, opts.Shows, map[*config.Block]bool{}}
	if opts.Requested == nil || !opts.Rules[patterns.RequestedKey] {
		return r
	}
	for _, b := range a.Module.Blocks {
		if opts.Requested(b) {
			r.open[b] = true
		}
	}
	a.RequestedKey = func(b *config.Block) string {
		if !r.open[b] {
			return ""
		}
		return opts.Rekey.Key(b)
	}
	return r
}

// leaveTo closes the requests that the fix of a match takes, if the user will see that.
func (r keyRequests) leaveTo(match patterns.Match) {
	isReported := func(s patterns.Site) bool { return r.shows(s.At) && !r.analysis.IsIgnored(s.At, s.Rule) }
	if len(r.open) == 0 || !slices.ContainsFunc(match.Sites(), isReported) {
		return
	}
	for _, b := range patterns.KeyTakers(r.analysis, match) {
		delete(r.open, b)
	}
}

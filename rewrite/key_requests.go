package rewrite

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/patterns"
)

// Requests is what the rule requested-key needs of a run.
type Requests struct {
	// Names reports whether the --key flag names a block.
	Names func(*config.Block) bool
	// Shows reports whether the run reports the findings at a place.
	Shows func(config.Span) bool
	// Unchanged is told of each block that needs no new keys, and why.
	Unchanged func(b *config.Block, why string)
}

// keyRequests is the blocks of a module that the --key flag names, less those whose key the
// finding of another rule takes. The rest are left to requested-key.
type keyRequests struct {
	Requests
	analysis *patterns.Analysis
	open     map[*config.Block]bool
}

// newKeyRequests also tells the analysis of them.
func newKeyRequests(a *patterns.Analysis, opts Options) keyRequests {
	r := keyRequests{opts.Requests, a, map[*config.Block]bool{}}
	if !opts.Rules[patterns.RequestedKey] || r.Names == nil {
		return r
	}
	for _, b := range a.Module.Blocks {
		if r.Names(b) {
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

// changesNothing reports whether a match is a request for a key that the block has, and tells the run so.
func (r keyRequests) changesNothing(in module, match patterns.Match) bool {
	m, isRequest := match.(patterns.KeyRequest)
	if !isRequest {
		return false
	}
	why := whyUnchanged(in, m)
	if why != "" {
		r.Unchanged(m.Block, why)
	}
	return why != ""
}

// leaveTo closes the requests that the fix of a match takes, if the user will see that.
func (r keyRequests) leaveTo(match patterns.Match) {
	isReported := func(s patterns.Site) bool { return r.Shows(s.At) && !r.analysis.IsIgnored(s.At, s.Rule) }
	if len(r.open) == 0 || !slices.ContainsFunc(match.Sites(), isReported) {
		return
	}
	for _, b := range patterns.KeyTakers(r.analysis, match) {
		delete(r.open, b)
	}
}

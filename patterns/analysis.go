package patterns

import (
	"slices"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/infer"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/settings"
)

// Analysis is one module, with what the rules share about it. Each part is worked out on first use.
type Analysis struct {
	View   *config.View
	Module *config.Module
	Solver *keys.Solver
	Flow   *flow.Analysis
	Infer  *infer.Analysis
	// Environments knows no flags and no settings, unless it is replaced before a rule runs.
	Environments *deploy.Finder
	// RequestedKey returns the key that the --key flag asks for a block, or "". It may be nil.
	RequestedKey func(*config.Block) string

	indexes           func() []Index
	origins           func() []*KeyOrigin
	positionArguments func() []PositionArgument
	forEaches         func() []ForEach
	deployments       func() deploy.Deployments

	sites       map[int][]deploy.Site // by their limit of steps
	standalones map[*config.Module]*eval.Instance
	ignored     map[*config.File]settings.Ignored
}

// Analyse starts the analysis of a module.
func Analyse(view *config.View, m *config.Module) *Analysis {
	a := &Analysis{View: view, Module: m, Solver: keys.New(m), Flow: flow.New(view, m), ignored: map[*config.File]settings.Ignored{}}
	a.indexes, a.origins = sync.OnceValue(a.findIndexes), sync.OnceValue(a.findOrigins)
	a.positionArguments = sync.OnceValue(a.findPositionArguments)
	a.Infer, a.forEaches = infer.New(view), sync.OnceValue(a.findForEaches)
	a.deployments = sync.OnceValue(func() deploy.Deployments { return a.Environments.Deployments(view, m) })
	a.Environments = deploy.NewFinder(deploy.NewGraph(view.Tree, view.Tree.Snapshot()), deploy.Flags{}, nil)
	a.sites, a.standalones = map[int][]deploy.Site{}, map[*config.Module]*eval.Instance{}
	return a
}

// Ignores lists the ignore comments of a file.
func (a *Analysis) Ignores(file *config.File) settings.Ignored {
	if _, read := a.ignored[file]; !read && !file.JSON() {
		a.ignored[file] = settings.Ignores(file.Src)
	}
	return a.ignored[file]
}

// IsIgnored reports whether a comment excuses a span from any of some rules. A matcher that joins
// blocks in one finding asks too, so that an excused block is not re-keyed along with another.
func (a *Analysis) IsIgnored(at config.Span, rules ...Rule) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool {
		return rule != RequestedKey && a.Ignores(at.File).Covers(string(rule), at.Start) // a flag outranks a comment
	})
}

// withForEach lists the resources, data sources and module calls of a module that have for_each.
func withForEach(m *config.Module) []*config.Block {
	return slices.DeleteFunc(slices.Clone(m.Blocks), func(b *config.Block) bool {
		return b.Attr("for_each") == nil || !b.Attr("for_each").Repeats() || m.Block(b.Address()) != b
	})
}

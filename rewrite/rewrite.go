// Package rewrite turns each match into a fix or a refusal. Each rule has a file with its rewriter.
package rewrite

import (
	"slices"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// Options choose the rules, and hold what a re-key needs.
type Options struct {
	Rules map[patterns.Rule]bool
	Rekey rekey.Options
	// Requests may be empty, and requested-key then finds nothing.
	Requests Requests
}

// Finding is one whose fix is not worked out until it is asked for: a re-key evaluates every environment.
type Finding struct {
	patterns.Site
	Fix func() edit.Fix
}

// Module runs the rules on a module. A finding can lie in a module that it calls, when the cause is here.
func Module(a *patterns.Analysis, opts Options) (findings []Finding) {
	a.Environments = opts.Rekey.Environments
	a.Flow.SoleValues = opts.Rekey.Environments.SoleValues
	a.Flow.Schemas = opts.Rekey.Environments.Schemas()
	opts.Rekey.Checker = checkers(a.View, opts.Rekey.Environments)
	in, requests := module{a, opts.Rekey, map[*config.Block]edit.Fix{}}, newKeyRequests(a, opts)
	for _, rule := range patterns.Definitions() {
		if !opts.Rules[rule.Name] || !a.Module.MayHave(rule.Needs) {
			continue
		}
		for _, match := range rule.Find(a) {
			if requests.changesNothing(in, match) {
				continue
			}
			requests.leaveTo(match)
			fix := sync.OnceValue(func() edit.Fix { return in.fix(rule, match) })
			for _, site := range match.Sites() {
				findings = append(findings, Finding{site, fix})
			}
		}
	}
	return findings
}

// module is what a rewriter has besides its match.
type module struct {
	*patterns.Analysis
	options rekey.Options
	// lacking has the refusals of blocks in called modules whose deployments lack values, which hold for every caller.
	lacking map[*config.Block]edit.Fix
}

// inside is for the module of a block, in a tree that may be edited.
func (in module) inside(view *config.View, b *config.Block) module {
	if view != in.View {
		in.options.Checker = checkers(view, in.options.Environments)
	}
	in.Analysis = patterns.Analyse(view, view.Module(b.Module.Dir))
	in.Environments = in.options.Environments
	return in
}

func (in module) fix(rule patterns.Definition, match patterns.Match) edit.Fix {
	if m, ok := match.(patterns.PositionArgument); ok { // two rules report it
		return showPinnedPositions(in, m)
	}
	fix := rewriters[rule.Name](in, match)
	if rule.Rekeys { // rekey has checked it, since only it knows the new keys
		return admitKeptPositions(in, match, fix)
	}
	return checked(match, fix, in.options.Checker(match.Sites()[0].At.Block.Module))
}

var rewriters = map[patterns.Rule]func(module, patterns.Match) edit.Fix{}

// register gives a rule its rewriter, which takes the rule's own type of match.
func register[M patterns.Match](rule patterns.Rule, rewriter func(module, M) edit.Fix) {
	rewriters[rule] = func(in module, match patterns.Match) edit.Fix { return rewriter(in, match.(M)) }
}

// appendNew appends an item unless the list has it.
func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

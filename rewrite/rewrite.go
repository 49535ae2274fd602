// Package rewrite turns each match into a fix or a refusal. Each file holds one rewriter.
package rewrite

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/flow"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/patterns"
)

// Options choose the rules, and hold what a re-key needs.
type Options struct {
	Rules map[patterns.Rule]bool
	Rekey rekey.Options
}

// Module runs the rules on a module. A finding can lie in a module that it calls, when the cause
// is here.
func Module(view *config.View, m *config.Module, opts Options) []edit.Finding {
	r := &run{Options: opts, view: view, module: m, solver: keys.New(m), flow: flow.New(view, m)}
	if r.Rules[patterns.HashKey] || r.Rules[patterns.PositionKey] || r.Rules[patterns.UnknownKey] {
		r.origins = patterns.FindOrigins(m, r.solver)
	}
	r.indexRules()
	r.referenceRules()
	r.applyTimeRules()
	r.rekeyRules()
	return r.findings
}

type run struct {
	Options
	view     *config.View
	module   *config.Module
	solver   *keys.Solver
	flow     *flow.Analysis
	origins  []*patterns.KeyOrigin
	findings []edit.Finding
}

func (r *run) add(site patterns.Site, fix edit.Fix) {
	r.findings = append(r.findings, site.Finding(fix))
}

func (r *run) indexRules() {
	if !r.Rules[patterns.IndexByConfigKey] && !r.Rules[patterns.ParallelForEach] && !r.Rules[patterns.KeyMismatch] {
		return
	}
	indexes := patterns.FindIndexes(r.module, r.solver)
	if r.Rules[patterns.IndexByConfigKey] {
		for _, m := range patterns.FindConfigIndexes(r.view, r.solver, indexes) {
			fix := iterateResource(m)
			for _, lookup := range m.Lookups {
				r.add(lookup.Site, fix)
			}
		}
	}
	if r.Rules[patterns.ParallelForEach] {
		for _, m := range patterns.FindParallels(r.view, r.solver, indexes) {
			if m.Block.IsCall() {
				r.add(m.Site, guardArguments(r.solver, m))
			} else {
				r.add(m.Site, chainBlock(r.solver, m))
			}
		}
	}
	if r.Rules[patterns.KeyMismatch] {
		for _, m := range patterns.FindMismatches(r.solver, indexes) {
			r.add(m.Site, edit.Refuse("a guard would hide a mistake, so choose: add the same condition here ("+m.Filter+
				"), or give the missing keys a value with try()"))
		}
	}
}

func (r *run) referenceRules() {
	if r.Rules[patterns.MissingInstanceKey] {
		for _, m := range patterns.FindMissingKeys(r.module, r.solver) {
			r.add(m.Site, addInstanceKey(m))
		}
	}
	if r.Rules[patterns.InstanceAsString] {
		for _, m := range patterns.FindInstanceArguments(r.view, r.module) {
			r.add(m.Site, addAttribute(m))
		}
	}
}

func (r *run) applyTimeRules() {
	if r.Rules[patterns.TryHidesKeys] {
		for _, m := range patterns.FindHiddenKeys(r.flow) {
			r.add(m.Site, unwrapTry(m))
		}
	}
	if r.Rules[patterns.UnknownKey] {
		for _, m := range patterns.FindUnknownKeys(r.flow) {
			r.add(m.Site, r.staticKeys(m))
		}
	}
}

func (r *run) rekeyRules() {
	if r.Rules[patterns.HashKey] {
		for _, m := range patterns.FindHashKeys(r.view, r.module, r.solver, r.origins) {
			r.add(m.Site, r.changeKey(m, dropHash))
		}
	}
	if r.Rules[patterns.PositionKey] {
		for _, m := range patterns.FindPositionKeys(r.origins, r.solver, r.flow) {
			r.add(m.Site, r.changeKey(m, dropPosition))
		}
	}
	if r.Rules[patterns.CountIndex] {
		for _, m := range patterns.FindCountedLists(r.module, r.solver, r.flow) {
			r.add(m.Site, rekey.Fix(r.view, countToForEach(r.solver, m), r.Rekey))
		}
	}
}

func (r *run) changeKey(m patterns.FragileKey, request func(*keys.Solver, patterns.FragileKey) rekey.Request) edit.Fix {
	if m.Obstacle != "" {
		return edit.Refuse(m.Obstacle)
	}
	return rekey.Fix(r.view, request(r.solver, m), r.Rekey)
}

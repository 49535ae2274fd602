package migrate

import (
	"fmt"
	"slices"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/patterns"
)

// rulesOfState are those whose findings or fixes depend on states, workspaces or schemas.
var rulesOfState = []patterns.Rule{
	patterns.HashKey, patterns.PositionKey, patterns.CountIndex, patterns.UnknownKey, patterns.RequestedKey, patterns.TryHidesKeys, patterns.MissingMove,
}

// askEngines gives the project a finder that knows what the engines say. The replay before a write
// gets the same answers, without another pull.
func (p *project) askEngines(revision *config.Revision) (err error) {
	live := p.Environment.Live
	comparesStates := p.since == nil && slices.Contains(p.Rules, string(patterns.MissingMove))
	if live.Needed == nil {
		if live.Needed, err = p.modulesToAskAbout(comparesStates); err != nil {
			return err
		}
	}
	var telling sync.Mutex
	question := deploy.Question{Modules: live.Needed, ToCompare: comparesStates, Done: func(a deploy.Answer) {
		telling.Lock()
		defer telling.Unlock()
		p.tellAnswer(a)
	}}
	if len(live.Needed) > 0 {
		p.Say("Asking for workspaces, states and schemas.")
	}
	if p.finder, err = p.finder.Ask(question); err == nil && revision != nil {
		p.since = newSince(p, revision)
	}
	return err
}

// modulesToAskAbout analyses the tree offline, so that no engine starts in a root with no finding that needs it.
func (p *project) modulesToAskAbout(comparesStates bool) ([]string, error) {
	needed := []string{}
	switch {
	case p.Finish:
		for _, s := range findScripts(p, p.holds) {
			needed = append(needed, s.root())
		}
		return append(needed, protectedModules(p)...), nil
	case comparesStates:
		return append(needed, p.modules()...), nil
	case p.since != nil:
		needed = append(needed, p.since.changed...)
	}
	opts := p.Options
	opts.Live, opts.Write, opts.Review, opts.Say = false, false, nil, func(string) {}
	offline, err := openProject(opts)
	if err != nil {
		return nil, err
	}
	d, err := analyseAll(p.Environment.Live.Context, offline)
	if err != nil {
		return nil, err
	}
	for _, rec := range d.records {
		if f := rec.finding; slices.Contains(rulesOfState, patterns.Rule(f.Rule)) {
			needed = append(needed, f.Module)
			for _, path := range f.Fix.Paths() {
				needed = append(needed, p.tree.Holders(path)...)
			}
		}
	}
	return needed, nil
}

// tellAnswer makes an error of a root that fails, so that a run which could not look does not pass in CI.
func (p *project) tellAnswer(a deploy.Answer) {
	switch name := p.relative(a.Dir); {
	case p.Environment.Live.Context.Err() != nil:
	case a.IsNotInitialised():
		p.Say(fmt.Sprintf("  %s: not initialised (%v)", name, a.Err))
	case a.Err != nil:
		p.Say(fmt.Sprintf("  %s: failed", name))
		p.problems.add(config.Problem{Path: a.Dir, Message: fmt.Sprintf("--live could not read %s, so it does not count as covered: %v", name, a.Err)})
	case a.States == 1:
		p.Say(fmt.Sprintf("  %s: 1 state", name))
	default:
		p.Say(fmt.Sprintf("  %s: %d states", name, a.States))
	}
}

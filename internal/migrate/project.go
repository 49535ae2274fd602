package migrate

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

// project is the tree on disk with what the user asks of it. Only the keys typed in -i change
// from one round to the next.
type project struct {
	*selection
	tree     *config.Tree
	snapshot *config.Snapshot
	finder   *deploy.Finder
	flags    deploy.Flags // with their root and files worked out
	problems *problems
	since    *since   // nil without --since
	usedKeys sync.Map // index into Keys → true
	requests *keyRequests
	typed    typedKeys // changed only between analyses
}

func openProject(opts Options) (*project, error) {
	s, err := newSelection(opts)
	if err != nil {
		return nil, err
	}
	p := &project{selection: s, problems: &problems{}}
	p.requests = newKeyRequests(p)
	var git sync.WaitGroup
	git.Go(s.readGitIgnores)
	var revision *config.Revision
	readRevision := func() {
		if opts.Since != "" {
			revision, err = s.readRevision()
		}
	}
	git.Go(readRevision)
	p.tree = config.Index(s.dirs(), opts.Jobs)
	git.Wait()
	if err == nil && finishInterrupted(p.tree, opts, p.problems) {
		p.tree = config.Index(s.dirs(), opts.Jobs)
		readRevision()
	}
	if err != nil {
		return nil, err
	}
	p.tree.NoPrefilters, p.snapshot = opts.NoPrefilters, p.tree.Snapshot()
	p.tree.Excludes = func(path string) bool { return s.excluded(path) != nil }

	graph, request := deploy.NewGraph(p.tree, p.snapshot), deploy.Request{Dir: opts.Dir, Paths: s.dirs(), Modules: p.modules()}
	if p.flags, err = graph.Resolve(opts.Environment, request); err != nil {
		return nil, err
	}
	environments, err := p.readEnvironments(func(file *settings.File) error { return graph.CheckSettings(file, request) })
	p.finder = deploy.NewFinder(graph, p.flags, environments)
	if err == nil && p.flags.Root != "" {
		err = p.finder.CheckFlags() // a mistake in the flags must not pass for a reason to refuse one fix
	}
	if err == nil && revision != nil {
		p.since = newSince(p, revision)
	}
	if err == nil && p.Live && !p.Init {
		err = p.askEngines(revision)
	}
	return p, err
}

// modules lists those that the user asks about.
func (p *project) modules() (dirs []string) {
	for _, dir := range p.tree.Dirs() {
		if p.holds(dir.Path) {
			dirs = append(dirs, dir.Path)
		}
	}
	return dirs
}

// readEnvironments takes the settings of each PATH and those under it: how a root is deployed does
// not depend on where the run starts. A mistake in one under a PATH leaves only its directory alone.
func (p *project) readEnvironments(check func(*settings.File) error) (blocks []settings.Environment, err error) {
	byPath := map[string]*settings.File{}
	for _, t := range p.targets {
		byPath[t.settings.Path] = t.settings
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if err := check(byPath[path]); err != nil {
			return nil, err
		}
		blocks = append(blocks, byPath[path].Environments...)
	}
	for _, path := range p.tree.Settings() {
		dir := filepath.Dir(path)
		if byPath[path] != nil || !p.holds(dir) {
			continue
		}
		file, err := settings.Find(dir, patterns.Names())
		if err == nil {
			err = check(file)
		}
		if err != nil {
			p.problems.addError("", err)
			p.unsettled[dir] = true
			continue
		}
		blocks = append(blocks, file.Environments...)
	}
	return blocks, nil
}

// ruleOptions is a module's settings file with the flags laid over it.
func (p *project) ruleOptions(dir string) rewrite.Options {
	file := p.nearest(dir).settings
	chosen, skipped := p.Rules, p.SkipRules
	if len(chosen) == 0 {
		chosen, skipped = file.Rules, slices.Concat(skipped, file.SkipRules)
	}
	rules := map[patterns.Rule]bool{}
	for _, name := range patterns.Names() {
		rules[patterns.Rule(name)] = (len(chosen) == 0 || slices.Contains(chosen, name)) && !slices.Contains(skipped, name)
	}
	if p.Since != "" && len(p.Rules) == 0 { // the flag outranks the rules of the settings
		rules[patterns.MissingMove] = !slices.Contains(skipped, string(patterns.MissingMove))
	}
	// --key asks for this rule, so it need not be among those chosen.
	rules[patterns.RequestedKey] = len(p.Keys) > 0 && !slices.Contains(p.SkipRules, string(patterns.RequestedKey))
	return rewrite.Options{Rules: rules, Rekey: rekey.Options{
		Environments: p.finder,
		Update:       cmp.Or(p.OnChange, file.OnChange) == "update",
		NoState:      p.NoState,
		NoProtect:    p.NoProtect || file.NoProtect,
		Script:       p.Script,
		Publish:      p.Publish || file.Published,
		Key:          func(b *config.Block) string { return chosenKey(p, file, b) },
		ListKeys:     p.Review != nil,
		Writable:     p.holds,
	}}
}

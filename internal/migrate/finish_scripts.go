package migrate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/commit"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/rekey"
	"tf-fixkeys/internal/script"
)

// foundScript is one that a run has written.
type foundScript struct {
	script.Record
	path    string
	src     []byte
	modules []string // those whose protection waits for it, once it is checked
	isSeen  bool     // the state of its environment was checked too
}

func (s foundScript) root() string { return config.Absolute(filepath.Dir(s.path), s.Root) }

func scriptsIn(dir string) (found []foundScript) {
	entries, _ := os.ReadDir(dir) // the index has reported a directory that cannot be read
	for _, e := range entries {
		if !script.IsFileName(e.Name()) || !e.Type().IsRegular() {
			continue
		}
		path := filepath.Join(dir, e.Name())
		src, _ := config.ReadFile(path)
		if record, isOurs := script.Read(e.Name(), src); isOurs {
			found = append(found, foundScript{Record: record, path: path, src: src})
		}
	}
	return found
}

// findScripts looks beside each module, Terragrunt unit and stack that passes a test.
func findScripts(p *project, wanted func(dir string) bool) (found []foundScript) {
	var dirs []string
	for _, dir := range p.tree.Dirs() {
		dirs = append(dirs, dir.Path)
	}
	for _, unit := range p.tree.Units() {
		dirs = append(dirs, filepath.Dir(unit))
	}
	slices.Sort(dirs)
	for _, dir := range slices.Compact(dirs) {
		if wanted(dir) {
			found = append(found, scriptsIn(dir)...)
		}
	}
	return found
}

func unfinishedScripts(p *project) (paths []string) {
	for _, s := range findScripts(p, p.holds) {
		paths = append(paths, s.path)
	}
	return paths
}

// checkScripts gives the scripts that no state in reach still needs, and the modules that await the others.
func checkScripts(p *project) (done []foundScript, awaiting map[string]bool) {
	awaiting = map[string]bool{}
	view := p.snapshot.View(config.OpenTofu)
	reported := map[string]bool{}
	for _, s := range findScripts(p, func(string) bool { return true }) {
		var failure error
		for _, b := range s.blocks(view) {
			s.modules = append(s.modules, b.Module.Dir)
			if b.IsCall() && b.CalleeDir() != "" {
				s.modules = append(s.modules, config.Reachable([]string{b.CalleeDir()}, func(dir string) []string { return calleesOf(view, dir) })...)
			}
			if failure == nil {
				failure = checkMoved(p, view, b)
				s.isSeen = s.isSeen || s.hasState(p, view, b.Module)
			}
		}
		if failure == nil {
			done = append(done, s)
			continue
		}
		for _, dir := range s.modules {
			awaiting[dir] = true
		}
		if (p.holds(filepath.Dir(s.path)) || slices.ContainsFunc(s.modules, p.holds)) && !reported[s.root()+failure.Error()] {
			reported[s.root()+failure.Error()] = true
			// A moved block for a scripted position would also move the object of another environment.
			why, _, _ := strings.Cut(failure.Error(), ": add one,")
			p.problems.add(config.Problem{Path: s.root(), Message: "the scripts and the protection stay, because " + why +
				"\nthe moves that no moved block makes are for the script of that environment: run it, and then apply"})
		}
	}
	return done, awaiting
}

// blocks leaves out those that the user has removed since.
func (s foundScript) blocks(view *config.View) (blocks []*config.Block) {
	if len(view.Tree.Names(s.root())) == 0 {
		return nil
	}
	for _, name := range s.Blocks {
		address, _ := addrs.Parse(name)
		m := view.Module(s.root())
		for _, call := range address.Module.Calls() {
			if m != nil {
				m = calleeOf(view, m, call.Name)
			}
		}
		if m != nil && m.Block(address.Name) != nil {
			blocks = append(blocks, m.Block(address.Name))
		}
	}
	return blocks
}

func calleesOf(view *config.View, dir string) (dirs []string) {
	for _, call := range view.Module(dir).OfType("module") {
		if call.CalleeDir() != "" {
			dirs = append(dirs, call.CalleeDir())
		}
	}
	return dirs
}

// checkMoved fails while a state in reach holds an old key of a scripted block.
func checkMoved(p *project, view *config.View, b *config.Block) error {
	deployments, refusal := p.finder.WithState(view, b.Module)
	if refusal != nil {
		return errors.New("not every state can be checked: " + refusal.Summary)
	}
	return rekey.CheckApplied(view, []*config.Block{b}, deployments)
}

// hasState reports whether the state of the script's own environment is in reach.
func (s foundScript) hasState(p *project, view *config.View, m *config.Module) bool {
	deployments, _ := p.finder.WithState(view, m) // checkMoved reports a refusal
	return slices.ContainsFunc(deployments.Known, func(d *deploy.Deployment) bool {
		return d.Top.Dir == s.root() && d.Environment.Name == s.Environment && d.State() != nil
	})
}

// unseenScripts lists the scripts that some changes remove, though nothing shows that they have run.
func unseenScripts(scripts []foundScript, changes []edit.Change) (paths []string) {
	for _, s := range scripts {
		if !s.isSeen && slices.ContainsFunc(changes, func(c edit.Change) bool { return c.Path == s.path }) {
			paths = append(paths, s.path)
		}
	}
	return paths
}

// removeScripts takes those under PATH for which no module keeps its protection.
func removeScripts(p *project, scripts []foundScript, unprotected map[string]bool) (groups []group) {
	stays := map[string]bool{}
	for _, dir := range p.tree.Dirs() {
		stays[dir.Path] = dir.Protected && !unprotected[dir.Path]
	}
	for _, s := range scripts {
		if p.barred(s.path) == nil && !slices.ContainsFunc(s.modules, func(dir string) bool { return stays[dir] }) {
			groups = append(groups, group{commit.Change{Path: s.path, Old: s.src}})
		}
	}
	return groups
}

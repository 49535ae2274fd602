package deploy

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

// Survey is how the roots under a directory look to be deployed. A first settings file is made from it.
type Survey struct {
	Roots   []Layout
	Units   int // Terragrunt units, which are read without settings
	Settled int // roots that a settings file further down is for

	dir       string
	matchable []string // every directory that the root of an environment block could match
}

// Layout is the environments that the files of one root suggest.
type Layout struct {
	Dir string
	// Doubts says what the user must decide. With any, the blocks are a guess and must not take effect.
	Doubts []string

	blocks []proposedBlock
}

// proposedBlock is an environment block but for its root. Its paths are relative to the root.
type proposedBlock struct {
	name                                string
	varFiles, workspaces, backendConfig []string
	lacksVarFiles, lacksWorkspaces      bool // only the user can fill them in
}

// HasBlocks is false for a root that shows only one environment. A block would add nothing, and would
// hide the files of any environment that is added later. Nor has a root that cannot be read any.
func (l Layout) HasBlocks() bool { return l.blocks != nil }

// Survey looks at the real roots among some modules under dir.
func (f *Finder) Survey(ctx context.Context, dir string, modules []string) (Survey, error) {
	s, missing := Survey{dir: dir, matchable: f.matchable()}, f.missingFiles(dir)
	for _, unit := range f.tree.Units() {
		if config.Under(unit, dir) && !isSample(filepath.Dir(unit), dir) {
			s.Units++
		}
	}
	for _, module := range modules {
		if !config.Under(module, dir) || isSample(module, dir) || config.IsInstalled(module) || !f.IsRoot(module) || f.isUnderTerragrunt(module) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return s, err
		}
		view := f.snapshot.View(config.OpenTofu)
		switch m := view.Module(module); {
		case f.hasSettings(module):
			s.Settled++
		case !f.awaitsCaller(m):
			s.Roots = append(s.Roots, f.layoutOf(view, m, missing))
		}
	}
	return s, ctx.Err()
}

func (f *Finder) matchable() []string {
	dirs := slices.Clone(f.tree.Hidden())
	for _, dir := range f.tree.Dirs() {
		dirs = append(dirs, dir.Path)
	}
	for _, path := range slices.Concat(f.tree.Units(), f.loose().callers) {
		dirs = append(dirs, filepath.Dir(path))
	}
	return dirs
}

// missingFiles lists what may be a root or a sign, and is deleted or outside a sparse checkout. Blocks
// would silence it once it is back.
func (f *Finder) missingFiles(dir string) []string {
	repository := f.repository(dir)
	return filesWhere(slices.Concat(repository.Absent(), repository.Changed()), func(path string) bool {
		mayMatter := config.DescribesDeployment(path) || config.IsConfigFile(filepath.Base(path)) && f.tree.Names(filepath.Dir(path)) == nil
		return mayMatter && !f.tree.Revision.Exists(path) && !isSampleFile(path) && !isSample(filepath.Dir(path), dir)
	})
}

// isUnderTerragrunt does not count a unit whose source cannot be read, and so may be any module.
func (f *Finder) isUnderTerragrunt(module string) bool {
	return slices.Contains(f.tree.Units(), filepath.Join(module, unitFile)) ||
		slices.ContainsFunc(f.Units(module), func(u Unit) bool { return u.Err == nil })
}

func (f *Finder) hasSettings(root string) bool {
	return f.isDescribed(root) || slices.ContainsFunc(f.tree.Settings(), func(path string) bool { return config.Under(root, filepath.Dir(path)) })
}

// awaitsCaller recognises a module that was written to be called, though nothing in the tree calls it.
func (f *Finder) awaitsCaller(m *config.Module) bool {
	isWrapper := slices.Contains(strings.Split(m.Relative(m.Dir), "/"), "wrappers")
	if _, hasBackend := backendBlock(m); hasBackend || len(m.OfType("provider")) > 0 || !isLibrary(m) && !isWrapper {
		return false
	}
	own, _ := f.Of(m.Dir)
	return !slices.ContainsFunc(own, Environment.setsAnything)
}

// rootSurvey is all the signs of one root. A re-key asks only about the variables that its keys read.
// Any of them may be read here, so these signs include those of every re-key.
type rootSurvey struct {
	rootFiles
	bare       Environment // the root with only the files that load by themselves
	extras     []string    // the tfvars files that are taken for environments without settings
	strayFiles []string    // those elsewhere that may be passed to it
	missing    []string    // from the checkout
	workspace  workspaceUse
}

func (f *Finder) layoutOf(view *config.View, m *config.Module, missing []string) Layout {
	environments, err := f.Of(m.Dir)
	if problem := m.Unread(); problem != nil {
		err = problem
	}
	if err != nil {
		why := strings.ReplaceAll(err.Error(), m.Dir+string(filepath.Separator), "")
		return Layout{Dir: m.Dir, Doubts: []string{"its environments cannot be read: " + why}}
	}
	needed := slices.Sorted(maps.Keys(once(&f.variables, m.Dir, f.declaredVariables)))
	r := rootSurvey{
		rootFiles: rootFiles{Finder: f, root: m, environments: environments, needed: needed},
		bare:      environments[0],
		missing:   missing,
		workspace: workspaceUseOf(view, m),
	}
	for _, e := range environments {
		r.extras = append(r.extras, e.VarFiles...)
	}
	r.strayFiles = r.strays().paths()
	if len(environments) == 1 && r.strayFiles == nil && r.backends() == nil && !r.workspace.isUsed {
		return Layout{Dir: m.Dir}
	}
	return Layout{m.Dir, r.doubts(), r.proposeBlocks()}
}

// fromRoot spells a path as an environment block does.
func (r rootSurvey) fromRoot(path string) string { return config.Relative(r.root.Dir, path) }

package migrate

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
)

// settingsFiles lists the settings of each PATH and those under it. How a root is deployed does
// not depend on where the run starts, so the environments of all of them count.
func (r *run) settingsFiles() (files []*settings.File, err error) {
	byPath := map[string]*settings.File{}
	for _, t := range r.scope.targets {
		byPath[t.settings.Path] = t.settings
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if err := r.checkEnvironments(byPath[path]); err != nil {
			return nil, err
		}
		files = append(files, byPath[path])
	}
	for _, path := range r.tree.Settings() {
		dir := filepath.Dir(path)
		if byPath[path] != nil || !r.scope.holds(dir) {
			continue
		}
		file, err := settings.Find(dir, patterns.Names())
		if err == nil {
			err = r.checkEnvironments(file)
		}
		if err != nil {
			r.failWith(err)
			r.scope.unsettled[dir] = true
			continue
		}
		files = append(files, file)
	}
	return files, nil
}

func (r *run) checkEnvironments(file *settings.File) error {
	for _, block := range file.Environments {
		if mistake := r.misspelt(file, block); mistake != "" {
			return &settings.Error{Path: file.Path, Line: block.Line, Column: 1, Message: mistake}
		}
	}
	return nil
}

// misspelt says what in an environment block names nothing. Passed over, it would leave a re-key
// to be made with a variable's default.
func (r *run) misspelt(file *settings.File, block settings.Environment) string {
	inSight := func(top string) bool { return config.Under(filepath.Join(file.Dir, block.Root), r.tree.TopOf(top)) }
	if !slices.ContainsFunc(r.scope.dirs(), inSight) ||
		slices.ContainsFunc(r.tree.Units(), func(unit string) bool { return block.Matches(filepath.Dir(unit)) }) {
		return ""
	}
	roots := slices.DeleteFunc(r.tree.Dirs(), func(d *config.Dir) bool { return !block.Matches(d.Path) })
	if _, err := filepath.EvalSymlinks(filepath.Join(file.Dir, block.Root)); len(roots) == 0 && err != nil {
		return fmt.Sprintf("the root %q of environment %q matches no module: correct it, relative to this file, or remove the block", block.Root, block.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Variables)) {
		if len(roots) > 0 && !slices.ContainsFunc(roots, func(d *config.Dir) bool { return r.mayDeclare(d.Path, name) }) {
			return fmt.Sprintf("environment %q sets %q, which none of its roots declares: correct the name, or remove it", block.Name, name)
		}
	}
	return ""
}

func (r *run) mayDeclare(dir, variable string) bool {
	return slices.ContainsFunc(dialects, func(dialect config.Dialect) bool {
		m := r.graph.snapshot.View(dialect).Module(dir)
		return m.Block("var."+variable) != nil || m.Unread() != nil
	})
}

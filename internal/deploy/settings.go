package deploy

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/settings"
)

// CheckSettings rejects an environment block that names no root, or a variable that none of its
// roots has. Passed over, it would leave a re-key to be made with a variable's default.
func (g *Graph) CheckSettings(file *settings.File, r Request) error {
	for _, block := range file.Environments {
		isIndexed := func(dir string) bool { return config.Under(filepath.Join(file.Dir, block.Root), g.tree.TopOf(dir)) }
		isUnit := func(unit string) bool { return block.Matches(filepath.Dir(unit)) }
		if !slices.ContainsFunc(r.Paths, isIndexed) || slices.ContainsFunc(g.tree.Units(), isUnit) {
			continue
		}
		if mistake := g.misspelt(file, block); mistake != "" {
			return &settings.Error{Path: file.Path, Line: block.Line, Column: 1, Message: mistake}
		}
	}
	return nil
}

func (g *Graph) misspelt(file *settings.File, block settings.Environment) string {
	roots := slices.DeleteFunc(g.tree.Dirs(), func(d *config.Dir) bool { return !block.Matches(d.Path) })
	if _, err := filepath.EvalSymlinks(filepath.Join(file.Dir, block.Root)); len(roots) == 0 && err != nil {
		return fmt.Sprintf("the root %q of environment %q matches no module: correct it, relative to this file, or remove the block", block.Root, block.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Variables)) {
		if len(roots) > 0 && !slices.ContainsFunc(roots, func(d *config.Dir) bool { return g.mayDeclare(d.Path, name) }) {
			return fmt.Sprintf("environment %q sets %q, which none of its roots declares: correct the name, or remove it", block.Name, name)
		}
	}
	return ""
}

func (g *Graph) mayDeclare(dir, variable string) bool {
	return slices.ContainsFunc(config.Dialects, func(dialect config.Dialect) bool {
		m := g.snapshot.View(dialect).Module(dir)
		return m.Block("var."+variable) != nil || m.Unread() != nil
	})
}

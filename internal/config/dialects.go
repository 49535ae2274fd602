package config

import (
	"path/filepath"
	"slices"
)

// Dialects lists both engines.
var Dialects = []Dialect{Terraform, OpenTofu}

// Names lists the configuration files that a directory had when the tree was indexed.
func (t *Tree) Names(dir string) []string {
	if d := t.dirs[dir]; d != nil {
		return d.Names
	}
	return nil
}

// IsTofuFile reports whether only OpenTofu loads a file of this name.
func IsTofuFile(name string) bool { return !Terraform.reads(name, nil) }

// AllTofu reports whether Terraform would find a module empty.
func (t *Tree) AllTofu(dir string) bool {
	names := t.Names(dir)
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !IsTofuFile(name) })
}

// Loads reports whether an engine reads a file, which may be new, in some module.
func (t *Tree) Loads(dialect Dialect, file string) bool {
	return slices.ContainsFunc(t.Holders(file), func(dir string) bool {
		name, names := filepath.Base(file), t.Names(dir)
		if i := slices.IndexFunc(names, func(name string) bool { return t.dirs[dir].File(name) == file }); i >= 0 {
			name = names[i] // that of a symlink to it
		}
		return dialect.reads(name, names) && (dialect == OpenTofu || !t.AllTofu(dir))
	})
}

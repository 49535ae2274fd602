package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// Dialect is the engine whose choice of files is followed.
type Dialect int

// The dialects.
const (
	Terraform Dialect = iota // reads .tf and .tf.json
	OpenTofu                 // also reads .tofu and .tofu.json, which shadow the file of their name
)

func (d Dialect) String() string { return [...]string{"Terraform", "OpenTofu"}[d] }

// splitName cuts a configuration file's name before its extension.
func splitName(name string) (stem, ext string, ok bool) {
	for _, ext := range []string{".tf", ".tofu", ".tf.json", ".tofu.json"} {
		if stem, ok := strings.CutSuffix(name, ext); ok && !strings.HasPrefix(name, ".") {
			return stem, ext, true
		}
	}
	return "", "", false
}

// IsConfigFile reports whether either engine loads a file of this name.
func IsConfigFile(name string) bool {
	_, _, ok := splitName(name)
	return ok
}

func isOverride(name string) bool {
	stem, _, _ := splitName(name)
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

// reads reports whether the dialect loads name, in a directory that holds all.
func (d Dialect) reads(name string, all []string) bool {
	stem, ext, _ := splitName(name)
	if strings.HasPrefix(ext, ".tofu") {
		return d == OpenTofu
	}
	return d == Terraform || !slices.Contains(all, stem+strings.Replace(ext, ".tf", ".tofu", 1))
}

// loadOrder sorts names as the engines apply them: override files last.
func loadOrder(a, b string) int {
	switch {
	case isOverride(a) == isOverride(b):
		return cmp.Compare(a, b)
	case isOverride(a):
		return 1
	}
	return -1
}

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

// Loads reports whether an engine reads a file, which may be new, in some module. A test file counts
// for both, since it is updated whichever runs it.
func (t *Tree) Loads(dialect Dialect, file string) bool {
	return IsTestFile(filepath.Base(file)) || slices.ContainsFunc(t.Holders(file), func(dir string) bool {
		name, names := filepath.Base(file), t.Names(dir)
		if t.IsLinked(file) {
			if i := slices.IndexFunc(names, func(name string) bool { return t.dirs[dir].File(name) == file }); i >= 0 {
				name = names[i] // that of a symlink to it
			}
		}
		return dialect.reads(name, names) && (dialect == OpenTofu || !t.AllTofu(dir))
	})
}

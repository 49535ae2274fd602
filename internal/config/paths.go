package config

import (
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Upward yields a path and each directory above it.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}

// Top is the git work tree that holds a directory, or else the directory itself.
func Top(dir string) string {
	for at := range Upward(dir) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}

// Under reports whether path is dir or lies in it.
func Under(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Resolve follows symlinks. It leaves a path that does not exist as it is.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Relative is a path as messages give it: from dir, and with slashes.
func Relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// Relative is a path from the top of the module's repository.
func (m *Module) Relative(path string) string { return Relative(m.tree.TopOf(m.Dir), path) }

// Absolute resolves a path that may be relative to dir.
func Absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Reachable lists, sorted, some paths and all that next leads to from them.
func Reachable(start []string, next func(string) []string) []string {
	seen := map[string]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, next(queue[0])...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

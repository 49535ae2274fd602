// Package settings reads what users tell the tool in files: .tf-fixkeys.hcl and ignore comments.
package settings

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// Name is the name of the settings file.
const Name = config.SettingsName

// File is a settings file. Its zero value stands for there being none.
type File struct {
	Path, Dir        string
	Rules, SkipRules []string
	Exclude          []string // doublestar globs, relative to Dir
	OnChange         string   // "replace", "update", or "" when not set
	NoProtect        bool     // protect = false
	Published        bool
	Keys             []Key
	Environments     []Environment
}

// Key is the identity that the user chose for a block.
type Key struct {
	Address string
	Expr    string // source text, in terms of the block's loop variables
	Module  string // a glob of module directories, relative to File.Dir; "" is any module
}

// Environment is one way in which the roots that it matches are deployed. Its paths may hold
// placeholders, which For fills in.
type Environment struct {
	Name      string
	Root      string   // a directory or a glob, relative to File.Dir
	VarFiles  []string // relative to each matched root
	Variables map[string]cty.Value
	Workspace string
	// Workspaces makes the block stand for one environment in each.
	Workspaces []string
	// BackendConfig is the arguments of -backend-config: KEY=VALUE, or a file relative to each matched root.
	BackendConfig []string
	State         string // relative to each matched root
	Line          int

	dir string
}

// Matches reports whether the environment describes the root in an absolute directory.
func (e Environment) Matches(root string) bool {
	rel := config.Relative(e.dir, root)
	if rel == e.Root {
		return true
	}
	// A wildcard stands for a name, never for "." or "..".
	if rel == "." {
		return e.Root == "**"
	}
	return climbs(rel) == climbs(e.Root) && doublestar.MatchUnvalidated(e.Root, rel)
}

// climbs counts the leading ".." elements of a clean slash-separated path.
func climbs(path string) int {
	n := 0
	for path += "/"; len(path) >= 3 && path[:3] == "../"; path = path[3:] {
		n++
	}
	return n
}

// Find reads the nearest settings file in or above the absolute directory start.
// rules are the names that it may use. Any error is a *config.Problem.
func Find(start string, rules []string) (*File, error) {
	for dir := range config.Upward(filepath.Clean(start)) {
		path := filepath.Join(dir, Name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		src, err := config.ReadFile(path)
		if err != nil {
			return nil, &config.Problem{Path: path, Message: "cannot read the settings: " + config.Cause(err).Error()}
		}
		return decode(path, src, rules)
	}
	return &File{}, nil
}

package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
)

// scope is the part of the tree that the user asked about.
type scope struct {
	Options
	targets   map[string]*target // by directory
	first     *target
	named     map[string]*target // the files given as PATH, with symlinks resolved
	ignored   map[string]bool    // by git
	unsettled map[string]bool    // directories under PATH whose own settings have a mistake
}

// target is a directory that is a PATH, or that holds one.
type target struct {
	dir      string
	whole    bool // with all that is under it, and not only some of its files
	settings *settings.File
	profile  *profile
}

func newScope(opts Options) (*scope, error) {
	s := &scope{Options: opts, targets: map[string]*target{}, named: map[string]*target{}, ignored: map[string]bool{}, unsettled: map[string]bool{}}
	for _, arg := range opts.Paths {
		if err := s.add(arg); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *scope) add(arg string) error {
	given := absolute(s.Dir, arg)
	info, err := os.Stat(given)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", arg, errors.Unwrap(err))
	}
	resolved, err := filepath.EvalSymlinks(given)
	dir := resolved
	if err == nil && !info.IsDir() {
		if !config.IsConfigFile(filepath.Base(given)) {
			return fmt.Errorf("%s is neither a directory nor a .tf, .tofu or .tf.json file", arg)
		}
		dir, err = filepath.EvalSymlinks(filepath.Dir(given))
	}
	if err != nil {
		return err
	}
	t := s.targets[dir]
	if t == nil {
		t = &target{dir: dir}
		if t.settings, err = settings.Find(dir, patterns.Names()); err != nil {
			return err
		}
		s.targets[dir] = t
	}
	if s.first == nil {
		s.first = t
	}
	if info.IsDir() {
		t.whole = true
	} else {
		s.named[resolved] = t
	}
	return nil
}

func (s *scope) dirs() []string { return slices.Sorted(maps.Keys(s.targets)) }

// readGitIgnores goes on without git, since a CI image may lack it or distrust the checkout.
func (s *scope) readGitIgnores(ctx context.Context, say func(string)) {
	asked := map[string]bool{}
	for _, dir := range s.dirs() {
		top := config.Top(dir)
		if _, err := os.Lstat(filepath.Join(top, ".git")); err != nil || asked[top] {
			continue
		}
		asked[top] = true
		// A repository's own configuration could name any program as its monitor.
		git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false",
			"ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
		git.Dir = top
		out, err := git.Output()
		if err != nil && ctx.Err() == nil {
			say(fmt.Sprintf("Files that git ignores are not left out, because git ls-files failed in %s: %v.", s.relative(top), err))
		}
		for name := range bytes.SplitSeq(out, []byte{0}) {
			if len(name) > 0 {
				s.ignored[filepath.Join(top, string(name))] = true
			}
		}
	}
}

// targetOf is the nearest target that takes in a directory, or nil.
func (s *scope) targetOf(dir string) *target {
	for at := range config.Upward(dir) {
		if t := s.targets[at]; t != nil && (t.whole || at == dir) {
			return t
		}
	}
	return nil
}

// nearest is the target whose settings hold for a directory, even one outside PATH.
func (s *scope) nearest(dir string) *target {
	if t := s.targetOf(dir); t != nil {
		return t
	}
	return s.first
}

// holds reports whether a module is in scope, and so whether the run may change its directory.
func (s *scope) holds(dir string) bool { return s.targetOf(dir) != nil && s.leftOut(dir) == "" }

// shows reports whether a finding in a file of a module is one that the user asked for.
func (s *scope) shows(module, file string) bool {
	if s.leftOut(module) != "" || s.leftOut(file) != "" {
		return false
	}
	for dir := range config.Upward(module) {
		if t := s.targets[dir]; t != nil && t.whole {
			return true
		}
	}
	return s.named[file] != nil
}

// barred says why the run may not edit a file, or is "".
func (s *scope) barred(file string) string {
	if s.named[file] == nil && s.targetOf(filepath.Dir(file)) == nil {
		return "lies outside PATH; run on a directory that holds it too"
	}
	return s.leftOut(file)
}

// leftOut says how the user has left out a file or directory, or is "".
func (s *scope) leftOut(path string) string {
	t := s.named[path]
	if t == nil {
		t = s.targets[path]
	}
	if t == nil {
		t = s.nearest(filepath.Dir(path))
	}
	switch {
	case matches(s.Exclude, s.Dir, path) || matches(s.Exclude, t.dir, path):
		return "is left out by --exclude; run without that pattern"
	case matches(t.settings.Exclude, t.settings.Dir, path):
		return "is left out by exclude in " + s.relative(t.settings.Path) + "; remove that pattern"
	}
	for at := range config.Upward(path) {
		if s.named[at] != nil || s.targets[at] != nil {
			break
		}
		if s.unsettled[at] {
			return "is left alone for a mistake in " + s.relative(filepath.Join(at, settings.Name)) + "; mend that"
		}
		if s.ignored[at] {
			return "is ignored by git; name it as a PATH too"
		}
	}
	return ""
}

// matches reports whether a glob, relative to base, takes in a path or a directory above it. As in
// .gitignore, a glob with no slash matches a name at any depth.
func matches(globs []string, base, file string) bool {
	if len(globs) == 0 {
		return false
	}
	for at := range config.Upward(file) {
		rel, err := filepath.Rel(base, at)
		if err != nil || rel == "." || filepath.Base(rel) == ".." {
			break
		}
		for _, glob := range globs {
			subject := rel
			if glob = strings.TrimSuffix(filepath.ToSlash(glob), "/"); filepath.IsAbs(glob) {
				subject = at
			} else if !strings.Contains(glob, "/") {
				subject = filepath.Base(at)
			}
			if doublestar.MatchUnvalidated(path.Clean(glob), filepath.ToSlash(subject)) {
				return true
			}
		}
	}
	return false
}

package migrate

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/git"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/settings"
	"tf-fixkeys/patterns"
)

// selection is the part of the tree that the user asked about.
type selection struct {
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
}

func newSelection(opts Options) (*selection, error) {
	s := &selection{Options: opts, targets: map[string]*target{}, named: map[string]*target{}, ignored: map[string]bool{}, unsettled: map[string]bool{}}
	for _, arg := range opts.Paths {
		if err := s.add(arg); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *selection) add(arg string) error {
	given := config.Absolute(s.Dir, arg)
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
		return s.followUnit(dir)
	}
	s.named[resolved] = t
	return nil
}

// followUnit adds the module that a Terragrunt unit deploys, as if that were a PATH too.
func (s *selection) followUnit(dir string) error {
	module := deploy.UnitSource(dir)
	switch {
	case module == "" || config.Under(module, dir) || s.targets[module] != nil && s.targets[module].whole:
		return nil
	case !config.Under(module, config.Top(dir)):
		// The module's other units would be out of sight, and get no moves.
		s.Say(fmt.Sprintf("The Terragrunt unit's source, %s, is not followed, because no git repository holds both: "+
			"run on a directory that holds it and all its units.", s.relative(module)))
		return nil
	}
	return s.add(module)
}

func (s *selection) dirs() []string { return slices.Sorted(maps.Keys(s.targets)) }

// readGitIgnores goes on without git, since a CI image may lack it or distrust the checkout.
func (s *selection) readGitIgnores() {
	asked := map[string]bool{}
	for _, dir := range s.dirs() {
		top := config.Top(dir)
		if asked[top] {
			continue
		}
		asked[top] = true
		ignored, err := git.Open(top).Ignored()
		if err != nil {
			s.Say(fmt.Sprintf("Files that git ignores are not left out, because git ls-files failed in %s: %v.", s.relative(top), err))
		}
		maps.Copy(s.ignored, ignored)
	}
}

// targetOf is the nearest target that takes in a directory, or nil.
func (s *selection) targetOf(dir string) *target {
	for at := range config.Upward(dir) {
		if t := s.targets[at]; t != nil && (t.whole || at == dir) {
			return t
		}
	}
	return nil
}

// nearest is the target whose settings hold for a directory, even one outside PATH.
func (s *selection) nearest(dir string) *target {
	if t := s.targetOf(dir); t != nil {
		return t
	}
	return s.first
}

// holds reports whether a module is selected, and so whether the run may change its directory.
func (s *selection) holds(dir string) bool { return s.targetOf(dir) != nil && s.leftOut(dir) == nil }

// shows reports whether a finding in a file of a module is one that the user asked for.
func (s *selection) shows(module, file string) bool {
	if s.leftOut(module) != nil || s.leftOut(file) != nil {
		return false
	}
	for dir := range config.Upward(module) {
		if t := s.targets[dir]; t != nil && t.whole {
			return true
		}
	}
	return s.named[file] != nil
}

// barred says why the run may not edit a file, or is nil. The summary goes on from the file's name.
func (s *selection) barred(file string) *reason.Reason {
	if config.IsInstalled(file) {
		return reason.New(reason.LeftOut, "belongs to a module that init has installed").Then("make the change in that module's own repository")
	}
	if s.named[file] == nil && s.targetOf(filepath.Dir(file)) == nil {
		return reason.New(reason.LeftOut, "lies outside PATH").Then("run on a directory that holds it too")
	}
	return s.leftOut(file)
}

// excluded says which pattern of the user's takes in a file or directory, or is nil.
func (s *selection) excluded(path string) *reason.Reason {
	t := s.named[path]
	if t == nil {
		t = s.targets[path]
	}
	if t == nil {
		t = s.nearest(filepath.Dir(path))
	}
	switch {
	case matches(s.Exclude, s.Dir, path) || matches(s.Exclude, t.dir, path):
		return reason.New(reason.LeftOut, "is left out by --exclude").Then("run without that pattern")
	case matches(t.settings.Exclude, t.settings.Dir, path):
		return reason.New(reason.LeftOut, "is left out by exclude in %s", s.relative(t.settings.Path)).Then("remove that pattern")
	}
	return nil
}

// leftOut says how the user has left out a file or directory, or is nil.
func (s *selection) leftOut(path string) *reason.Reason {
	if why := s.excluded(path); why != nil {
		return why
	}
	for at := range config.Upward(path) {
		if s.named[at] != nil || s.targets[at] != nil {
			break
		}
		if s.unsettled[at] {
			return reason.New(reason.LeftOut, "is left alone for a mistake in %s", s.relative(filepath.Join(at, settings.Name))).Then("fix that")
		}
		if s.ignored[at] {
			return reason.New(reason.LeftOut, "is ignored by git").Then("name it as a PATH too")
		}
	}
	return nil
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

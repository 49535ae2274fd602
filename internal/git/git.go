// Package git asks the git program about a work tree. It changes nothing, and fetches nothing.
package git

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"tf-fixkeys/internal/config"
)

// Repository is a work tree. Paths are absolute. It is safe for concurrent use, and asks for each
// list once. Where there is no repository, or git fails, the lists are empty.
type Repository struct {
	top    string
	exists bool

	// Ignored has the files and directories that git ignores.
	Ignored func() (map[string]bool, error)
	// Changed lists the files that differ from the last commit, or are not in it and not ignored.
	Changed func() []string
	// Absent lists the files that a sparse checkout leaves out.
	Absent func() []string
}

// Open takes the top of a work tree, or any directory that is in none.
func Open(top string) *Repository {
	r := &Repository{top: top, exists: isTop(top)}
	r.Ignored, r.Changed, r.Absent = sync.OnceValues(r.ignored), sync.OnceValue(r.changed), sync.OnceValue(r.absent)
	return r
}

func (r *Repository) run(args ...string) ([]byte, error) {
	if !r.exists {
		return nil, nil
	}
	return r.command(args...).Output()
}

func (r *Repository) command(args ...string) *exec.Cmd {
	// A repository's own configuration could name any program as its monitor.
	git := exec.Command("git", append([]string{"-c", "core.fsmonitor=false", "--no-optional-locks"}, args...)...)
	git.Dir, git.Env = r.top, append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	return git
}

// list runs a command that ends each line with a NUL.
func (r *Repository) list(args ...string) (lines []string, err error) {
	out, err := r.run(args...)
	for line := range bytes.SplitSeq(out, []byte{0}) {
		if len(line) > 0 {
			lines = append(lines, string(line))
		}
	}
	return lines, err
}

func (r *Repository) ignored() (map[string]bool, error) {
	names, err := r.list("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	paths := map[string]bool{}
	for _, name := range names {
		paths[filepath.Join(r.top, name)] = true
	}
	return paths, err
}

// Ignores reports whether git ignores a file, or a directory above it.
func (r *Repository) Ignores(path string) bool {
	ignored, _ := r.Ignored()
	for at := range config.Upward(path) {
		if ignored[at] {
			return true
		}
	}
	return false
}

func (r *Repository) changed() (paths []string) {
	if _, err := r.run("rev-parse", "--verify", "HEAD"); err != nil {
		return nil // with no commit, there is nothing to differ from
	}
	paths, _ = r.status()
	return paths
}

func (r *Repository) status() (paths []string, err error) {
	lines, err := r.list("status", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules", "-z")
	for _, line := range lines {
		paths = append(paths, filepath.Join(r.top, line[len("XY "):]))
	}
	return paths, err
}

func (r *Repository) absent() (paths []string) {
	lines, _ := r.list("ls-files", "-t", "-z")
	for _, line := range lines {
		if name, skipped := strings.CutPrefix(line, "S "); skipped {
			if _, err := os.Lstat(filepath.Join(r.top, name)); err != nil {
				paths = append(paths, filepath.Join(r.top, name))
			}
		}
	}
	return paths
}

// Committed is a file as the last commit has it, or nil.
func (r *Repository) Committed(path string) []byte {
	content, err := r.run("cat-file", "blob", "HEAD:"+config.Relative(r.top, path))
	if err != nil {
		return nil
	}
	return content
}

// HasCommitted reports whether the last commit has a file or a directory.
func (r *Repository) HasCommitted(path string) bool {
	_, err := r.run("cat-file", "-e", "HEAD:./"+config.Relative(r.top, path))
	return err == nil || path == r.top
}

// Mentioning has the files of the last commit that hold any of some words. It is false if git cannot tell.
func (r *Repository) Mentioning(words []string) (map[string]bool, bool) {
	args := []string{"grep", "--files-with-matches", "--fixed-strings", "--word-regexp", "--no-color", "-z"}
	for _, word := range words {
		args = append(args, "-e", word)
	}
	names, err := r.list(append(args, "HEAD", "--")...)
	paths := map[string]bool{}
	for _, name := range names {
		paths[filepath.Join(r.top, strings.TrimPrefix(name, "HEAD:"))] = true
	}
	exit, _ := errors.AsType[*exec.ExitError](err)
	foundNone := exit != nil && exit.ExitCode() == 1
	return paths, err == nil || foundNone && len(exit.Stderr) == 0
}

package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"tf-fixkeys/internal/config"
)

// MergeBase is the commit at which HEAD and a ref part. For HEAD, or a commit before it, that is the ref itself.
func (r *Repository) MergeBase(ref string) (string, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return "", errors.New("git is not on PATH: install it")
	}
	if !r.exists {
		return "", errors.New("this is no git repository: run in a clone, or compare with a state by --state")
	}
	shallow, err := r.run("rev-parse", "--is-shallow-repository")
	if err != nil {
		return "", failure(err)
	}
	const deepen = "fetch the whole history, as with git fetch --unshallow, or fetch-depth: 0 in actions/checkout"
	isShallow := bytes.HasPrefix(shallow, []byte("true"))
	commit, err := r.run("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	switch {
	case err != nil && isShallow:
		return "", errors.New("this shallow clone has no such commit: " + deepen)
	case err != nil:
		return "", errors.New("git knows no such commit: check the name, or fetch it")
	}
	base, err := r.run("merge-base", "HEAD", string(bytes.TrimSpace(commit)))
	switch {
	case err != nil && isShallow:
		return "", errors.New("this shallow clone lacks the commit at which it and HEAD part: " + deepen)
	case err != nil:
		return "", errors.New("it has no commit in common with HEAD")
	}
	return string(bytes.TrimSpace(base)), nil
}

// failure is git's own first line, if it has one.
func failure(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		line, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		return fmt.Errorf("git failed: %s", line)
	}
	return fmt.Errorf("git failed: %w", err)
}

// Differences gives a commit's version of each file that differs on disk, and nil for a file that the
// commit lacks. What git ignores, what a sparse checkout leaves out and submodules count as the same.
func (r *Repository) Differences(commit string) (map[string]*config.Version, error) {
	var uncommitted, committed, entries []string
	var asking errgroup.Group
	asking.Go(func() (err error) { uncommitted, err = r.status(); return err })
	asking.Go(func() (err error) {
		committed, err = r.list("diff-tree", "-r", "--name-only", "--no-renames", "--ignore-submodules", "-z", commit, "HEAD")
		return err
	})
	asking.Go(func() (err error) { entries, err = r.list("ls-tree", "-r", "-z", commit); return err })
	if err := asking.Wait(); err != nil {
		return nil, failure(err)
	}
	versions := map[string]*config.Version{}
	for _, name := range committed {
		versions[filepath.Join(r.top, name)] = nil
	}
	if len(committed) > 0 {
		for _, path := range r.Absent() {
			delete(versions, path)
		}
	}
	for _, path := range uncommitted {
		versions[path] = nil
	}
	var blobs []blob
	for _, entry := range entries {
		head, name, _ := strings.Cut(entry, "\t") // MODE TYPE ID
		path, fields := filepath.Join(r.top, name), strings.Fields(head)
		if _, differs := versions[path]; differs && fields[1] == "blob" {
			versions[path] = &config.Version{IsLink: fields[0] == "120000"}
			blobs = append(blobs, blob{fields[2], name, versions[path]})
		}
	}
	// What init has put in the work tree is no change, even where git is not told to ignore it.
	maps.DeleteFunc(versions, func(path string, v *config.Version) bool { return v == nil && config.IsInstalled(path) })
	return versions, r.read(blobs)
}

type blob struct {
	id, name string
	version  *config.Version
}

// read takes the contents as they are stored, so that it runs no filter.
func (r *Repository) read(blobs []blob) error {
	if len(blobs) == 0 {
		return nil
	}
	var ids strings.Builder
	for _, b := range blobs {
		ids.WriteString(b.id + "\n")
	}
	git := r.command("cat-file", "--batch")
	git.Stdin = strings.NewReader(ids.String())
	pipe, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return failure(err)
	}
	out := bufio.NewReader(pipe)
	unread := slices.IndexFunc(blobs, func(b blob) bool { return readBlob(out, b.version) != nil })
	_ = pipe.Close()
	_ = git.Wait() // a failure shows as a blob that could not be read
	if unread >= 0 {
		return fmt.Errorf("the clone lacks the earlier version of %s: clone without --filter", blobs[unread].name)
	}
	return nil
}

// readBlob reads "ID blob SIZE", the content and a line end.
func readBlob(out *bufio.Reader, version *config.Version) error {
	header, _ := out.ReadString('\n')
	size, err := strconv.Atoi(strings.TrimSpace(header[strings.LastIndex(header, " ")+1:]))
	if err != nil {
		return err
	}
	if version.TooLarge = size > config.MaxFileSize; version.TooLarge {
		_, err = out.Discard(size + 1)
		return err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(out, content)
	version.Content = content[:size]
	return err
}

package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

// revised gives the top of a repository and an earlier version of it. Each file on disk says "now".
func revised(t *testing.T) (string, *config.Revision) {
	t.Helper()
	var archive strings.Builder
	for _, name := range []string{"../outside", "same", "edited", "added", "large", "was-link", "was-dir", "was-file/a", "new/a", "dir/same", "dir/added"} {
		archive.WriteString("-- repo/" + name + " --\nnow\n")
	}
	top := filepath.Join(configtest.Write(t, archive.String()), "repo")
	for name, target := range map[string]string{
		"link": "edited", "dir-link": "dir", "relinked": "same", "new-link": "same", "now-link": "same", "to-added": "added", "out": "../outside",
	} {
		symlink(t, target, filepath.Join(top, name))
	}
	file := &config.Version{Content: []byte("then\n")}
	link := func(target string) *config.Version { return &config.Version{Content: []byte(target), IsLink: true} }
	files := map[string]*config.Version{}
	for name, version := range map[string]*config.Version{
		"edited": file, "deleted": file, "dir/deleted": file, "gone/deep/a": file, "large": {TooLarge: true},
		"added": nil, "dir/added": nil, "new/a": nil, "new-link": nil,
		"was-dir": nil, "was-dir/a": file, "was-file": file, "was-file/a": nil,
		"now-link": file, "was-link": link("edited"), "relinked": link("deleted"), "gone-link": link("gone/deep"), "loop": link("loop"),
		"was-out": link("../outside"), "was-up": link(".."), "was-absolute": link(filepath.Join(top, "../outside")),
	} {
		files[filepath.Join(top, name)] = version
	}
	return top, config.NewRevision(files)
}

func TestRevisionReadFile(t *testing.T) {
	top, revision := revised(t)
	for name, want := range map[string]string{
		"same": "now", "dir/same": "now", "dir-link/same": "now",
		"edited": "then", "deleted": "then", "gone/deep/a": "then", "was-dir/a": "then", "was-file": "then",
		"link": "then", "was-link": "then", "now-link": "then", "relinked": "then", "dir-link/deleted": "then", "gone-link/a": "then",
	} {
		if got, err := revision.ReadFile(filepath.Join(top, name)); err != nil || string(got) != want+"\n" {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
	for _, name := range []string{"never", "added", "new/a", "was-file/a", "new-link", "to-added", "dir-link/added"} {
		path := filepath.Join(top, name)
		if _, err := revision.ReadFile(path); !errors.Is(err, fs.ErrNotExist) || revision.Exists(path) {
			t.Errorf("%s must not exist, got %v", name, err)
		}
	}
	for name, want := range map[string]string{"loop": "too many links", "large": "larger than"} {
		if _, err := revision.ReadFile(filepath.Join(top, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

// listing marks directories and symlinks as ls -F does.
func listing(entries []fs.DirEntry) string {
	marks := map[fs.FileMode]string{fs.ModeDir: "/", fs.ModeSymlink: "@"}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name()+marks[entry.Type()])
	}
	return strings.Join(names, " ")
}

func TestRevisionReadDir(t *testing.T) {
	top, revision := revised(t)
	for name, want := range map[string]string{
		"dir": "deleted same", "dir-link": "deleted same", "gone": "deep/", "gone-link": "a", "was-dir": "a",
		"new": "", // git knows no folders, so one that is added is there, and empty
		".": "deleted dir/ dir-link@ edited gone/ gone-link@ large link@ loop@ new/ now-link out@ relinked@ same to-added@ " +
			"was-absolute@ was-dir/ was-file was-link@ was-out@ was-up@",
	} {
		if got, err := revision.ReadDir(filepath.Join(top, name)); err != nil || listing(got) != want {
			t.Errorf("%s: got %q, %v, want %q", name, listing(got), err, want)
		}
	}
	if _, err := revision.ReadDir(filepath.Join(top, "never")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a folder of neither version: got %v", err)
	}
}

func TestRevisionResolve(t *testing.T) {
	top, revision := revised(t)
	for name, want := range map[string]string{
		"link": "edited", "relinked": "deleted", "now-link": "now-link", "gone-link/a": "gone/deep/a", "new-link": "new-link", "loop": "loop",
	} {
		if got := revision.Resolve(filepath.Join(top, name)); got != filepath.Join(top, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestNilRevisionIsTheDisk(t *testing.T) {
	top, _ := revised(t)
	var disk *config.Revision
	if got, err := disk.ReadFile(filepath.Join(top, "edited")); err != nil || string(got) != "now\n" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := disk.ReadDir(filepath.Join(top, "dir")); err != nil || listing(got) != "added same" {
		t.Errorf("got %q, %v", listing(got), err)
	}
}

func TestRevisionWithin(t *testing.T) {
	top, revision := revised(t)
	// This disk follows any symlink, so only the revision can refuse one.
	within := revision.Within(top, os.DirFS(top))
	for name, want := range map[string]string{"same": "now", "edited": "then", "gone-link/a": "then"} {
		if got, err := fs.ReadFile(within, name); err != nil || string(got) != want+"\n" {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
	if got, err := fs.ReadDir(within, "dir"); err != nil || listing(got) != "deleted same" {
		t.Errorf("got %q, %v", listing(got), err)
	}
	if _, err := fs.Stat(within, "added"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an added file: got %v", err)
	}
	for _, name := range []string{"..", "../outside", "out", "was-out", "was-absolute", "was-up", "was-up/outside"} {
		_, readErr := fs.ReadFile(within, name)
		_, statErr := fs.Stat(within, name)
		_, listErr := fs.ReadDir(within, name)
		for _, err := range []error{readErr, statErr, listErr} {
			if err == nil || !strings.Contains(err.Error(), "escapes") {
				t.Errorf("%s must not leave the top, got %v", name, err)
			}
		}
	}
}

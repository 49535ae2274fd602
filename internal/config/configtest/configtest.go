// Package configtest builds configurations for tests.
package configtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"tf-fixkeys/internal/config"
)

// Write saves the files of a txtar archive in a new directory. Text with no file marker is main.tf.
func Write(t testing.TB, archive string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	files := txtar.Parse([]byte(archive)).Files
	if len(files) == 0 {
		files = []txtar.File{{Name: "main.tf", Data: []byte(archive)}}
	}
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Load writes an archive and loads the module at its top.
func Load(t testing.TB, archive string) (*config.View, *config.Module) {
	t.Helper()
	dir := Write(t, archive)
	view := config.Index([]string{dir}, 1).Snapshot().View(config.Terraform)
	return view, view.Module(dir)
}

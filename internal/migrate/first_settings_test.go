package migrate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/settings"
)

func TestSettingsThatAppearMeanwhileStay(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, settings.Name)
	if err := os.WriteFile(path, []byte("theirs"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := createSettings(edit.Change{Path: path, New: []byte("ours")}, Options{Dir: dir})
	if got, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "never overwrites") || string(got) != "theirs" {
		t.Errorf("got %q, %v", got, err)
	}
}

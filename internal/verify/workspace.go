package verify

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"tf-fixkeys/internal/config"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// dataDir is where init left the root's providers, modules and backend settings.
func dataDir(root string) string {
	return config.Absolute(root, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))
}

// selectWorkspace gives the engine a data directory of links to the user's, with a selection of
// its own. terraform-exec offers only `workspace select`, which would change the user's.
func selectWorkspace(tf *tfexec.Terraform, t Target, dir string) error {
	const selection = "environment"
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	original := dataDir(t.Root)
	entries, err := os.ReadDir(original)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == selection {
			continue
		}
		if err := os.Symlink(filepath.Join(original, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(dir, selection), []byte(t.Workspace), 0o600); err != nil {
		return err
	}
	return setEnv(tf, "TF_DATA_DIR", dir)
}

// keepWorkspaces returns a function that removes the empty directories which the local backend
// makes for a workspace that it lacks, even when the state comes from another file.
func keepWorkspaces(t Target) (restore func()) {
	all := filepath.Join(t.Root, "terraform.tfstate.d")
	var missing []string
	for _, dir := range []string{filepath.Join(all, t.Workspace), all} {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, dir)
		}
	}
	return func() {
		for _, dir := range missing {
			_ = os.Remove(dir)
		}
	}
}

func hasLocalBackend(root string) bool {
	var settings struct{ Backend struct{ Type string } }
	if !readJSON(filepath.Join(dataDir(root), "terraform.tfstate"), &settings) {
		return true
	}
	return settings.Backend.Type == "" || settings.Backend.Type == "local"
}

// isStateFile tells state, encrypted or not, from the output of `show -json`, which has no lineage.
func isStateFile(path string) bool {
	var state struct {
		Version int
		Lineage string
	}
	return readJSON(path, &state) && (state.Version > 0 || state.Lineage != "")
}

func readJSON[T any](path string, into *T) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	src, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(src, into) == nil
}

package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"tf-fixkeys/internal/config"
)

// dataDir is where init left the root's providers, modules and backend settings.
func dataDir(root string) string {
	return config.Absolute(root, cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"))
}

// HasDataDir reports whether an engine has left anything in a root.
func HasDataDir(root string) bool { return exists(dataDir(root)) }

// Backend is what init has recorded of a root's backend. Its settings may hold credentials.
type Backend struct {
	Type   string // "" if it has recorded none
	Config map[string]any
}

// InitialisedBackend reads that record.
func InitialisedBackend(root string) Backend {
	var record struct{ Backend Backend }
	readJSON(filepath.Join(dataDir(root), "terraform.tfstate"), &record)
	return record.Backend
}

// privateDataDir is a data directory for the backend settings of one environment, so that the user's stays as it is.
func (r *Runner) privateDataDir(ctx context.Context, root Root) (string, error) {
	return once(&r.dataDirs, root.Dir+"\n"+strings.Join(root.BackendConfig, "\n"), func() (string, error) {
		if holdsLocalState(root.Dir) {
			// It deletes the local file, with no question, if the backend has the same state.
			return "", errors.New("it holds a local state, which init would move to the backend: move that file away")
		}
		dir, err := r.privateDir()
		if err == nil {
			err = r.initialise(ctx, root, dir)
		}
		return dir, err
	})
}

// initialise downloads nothing: it links to the root's providers, and copies the list of its modules.
func (r *Runner) initialise(ctx context.Context, root Root, dir string) error {
	manifest := filepath.Join("modules", "modules.json")
	if src, err := os.ReadFile(filepath.Join(dataDir(root.Dir), manifest)); err == nil {
		if err := errors.Join(os.Mkdir(filepath.Join(dir, "modules"), 0o700), os.WriteFile(filepath.Join(dir, manifest), src, 0o600)); err != nil {
			return err
		}
	}
	providers := filepath.Join(dataDir(root.Dir), "providers")
	if !exists(providers) {
		providers = filepath.Join(dir, "none")
		if err := os.Mkdir(providers, 0o700); err != nil {
			return err
		}
	}
	command := []string{"init", "-input=false", "-no-color", "-get=false", "-lockfile=readonly", "-plugin-dir=" + providers}
	for _, argument := range root.BackendConfig {
		command = append(command, "-backend-config="+argument)
	}
	_, err := r.runWith(ctx, root, []string{"TF_DATA_DIR=" + dir, "TF_WORKSPACE=", "TF_PLUGIN_CACHE_DIR="}, command)
	// That is init's last step, and OpenTofu wants an edit whenever a source names Terraform's registry.
	// Later commands still check the providers against the lock file.
	if IsKind(err, wouldEditLock) {
		return nil
	}
	if f, failed := errors.AsType[*Failure](err); failed && !HasDataDir(root.Dir) {
		f.Kind = NotInitialised
	}
	return err
}

func holdsLocalState(root string) bool {
	paths, _ := filepath.Glob(filepath.Join(root, "terraform.tfstate.d", "*", "terraform.tfstate"))
	for _, path := range append(paths, filepath.Join(root, "terraform.tfstate")) {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readJSON[T any](path string, into *T) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	src, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(src, into) == nil
}

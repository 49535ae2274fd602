package deploy

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/engine"
	"tf-fixkeys/internal/state"
)

const defaultWorkspace = engine.DefaultWorkspace

// backend is where a root keeps local state. Both paths are "" if its state is elsewhere: files
// left behind by a migration are out of date.
type backend struct {
	path, workspaceDir string
	read               map[string]*state.State
}

// backendBlock finds a module's backend or cloud block. In JSON syntax one is declared, but cannot be read.
func backendBlock(m *config.Module) (block *config.Block, declared bool) {
	for _, b := range m.OfType("terraform") {
		if b.Attr("backend") != nil || b.Attr("cloud") != nil {
			return nil, true
		}
		block = cmp.Or(b.Nested("backend"), b.Nested("cloud"), block)
	}
	return block, block != nil
}

func backendOf(m *config.Module) backend {
	chosen, declared := backendBlock(m)
	if declared && (chosen == nil || chosen.Name() != "local") {
		return backend{}
	}
	setting := func(name, fallback string) string {
		if a := chosen.Attr(name); a != nil {
			if fallback, _ = a.Root().StringLiteral(); fallback == "" {
				return ""
			}
		}
		return config.Absolute(m.Dir, fallback)
	}
	return backend{setting("path", "terraform.tfstate"), setting("workspace_dir", "terraform.tfstate.d"), map[string]*state.State{}}
}

func (b backend) workspaces() (names []string, err error) {
	entries, err := os.ReadDir(b.workspaceDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, config.Unreadable(b.workspaceDir, err)
	}
	for _, e := range entries {
		if e.IsDir() && e.Name() != defaultWorkspace {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

// attach gives an environment the local state of its workspace, if that holds anything.
func (b backend) attach(e *Environment, shared bool) error {
	workspace, path := cmp.Or(e.Inputs.Workspace, defaultWorkspace), b.path
	if workspace != defaultWorkspace {
		if b.workspaceDir == "" {
			return nil
		}
		path = filepath.Join(b.workspaceDir, workspace, "terraform.tfstate")
	}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if b.read[path] == nil {
		s, err := readState(e.Root, path)
		if err != nil {
			return err
		}
		b.read[path] = s
	}
	if s := b.read[path]; !s.Empty() {
		e.Inputs.State, e.Inputs.Workspace, e.StatePath, e.SharedState = s, workspace, path, shared
		e.localState = true
	}
	return nil
}

func readState(root, path string) (*state.State, error) {
	s, err := state.ReadFile(config.Relative(root, path), path)
	if err != nil {
		return nil, config.Unreadable(path, errors.Unwrap(err))
	}
	return s, nil
}

// selectedWorkspace is the one that terraform workspace select last chose in a root, or "" for the default.
func selectedWorkspace(dir string) string {
	name, _ := config.ReadFile(filepath.Join(dir, ".terraform", "environment"))
	if name := strings.TrimSpace(string(name)); name != defaultWorkspace {
		return name
	}
	return ""
}

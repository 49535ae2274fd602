package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
)

const (
	terraform = "terraform"
	tofu      = "tofu"
	lockFile  = ".terraform.lock.hcl"
)

var errNoEngine = errors.New("--live and --verify need terraform or tofu on PATH: install one, or name it with --engine")

func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Default is the program for a root that shows nothing of its own.
func (r *Runner) Default() (string, error) {
	if r.given != "" {
		return r.given, nil
	}
	for _, name := range []string{terraform, tofu} {
		if path, err := lookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoEngine
}

// choose gives the engine that a root was initialised with. The other one may read other files, and
// would look for other providers.
func (r *Runner) choose(ctx context.Context, dir string) (string, error) {
	if r.given != "" {
		return r.given, nil
	}
	if name := cmp.Or(byCode(dir), byProviders(dir), byLockFile(dir)); name != "" {
		path, err := lookPath(name)
		if err != nil {
			return "", fmt.Errorf("it is set up for %s, which is not on PATH: install it, or name a program with --engine", name)
		}
		return path, nil
	}
	if path, err := lookPath(cmp.Or(r.byVersion(ctx, dir), byHints(dir))); err == nil {
		return path, nil
	}
	return r.Default()
}

var encryptionBlock = regexp.MustCompile(`(?m)^\s*encryption\s*\{[^}]*\b(key_provider|method)\s+"`)

// byCode recognises a root that Terraform cannot run: one with encryption, or with a .tofu file that has no .tf twin.
func byCode(dir string) string {
	entries, _ := os.ReadDir(dir) // the engine reports what cannot be read
	for _, e := range entries {
		if !config.IsConfigFile(e.Name()) {
			continue
		}
		twin := strings.NewReplacer(".tofu.json", ".tf.json", ".tofu", ".tf").Replace(e.Name())
		if src, _ := config.ReadFile(filepath.Join(dir, twin)); src == nil && twin != e.Name() || encryptionBlock.Match(src) {
			return tofu
		}
	}
	var local struct {
		Encrypted string `json:"encrypted_data"`
	}
	if readJSON(filepath.Join(dir, "terraform.tfstate"), &local) && local.Encrypted != "" {
		return tofu
	}
	return ""
}

// byProviders trusts only OpenTofu's host, since a configuration for OpenTofu may name Terraform's.
func byProviders(dir string) string {
	hosts, _ := os.ReadDir(filepath.Join(dataDir(dir), "providers"))
	if len(hosts) == 1 && hosts[0].Name() == "registry.opentofu.org" {
		return tofu
	}
	return ""
}

func byLockFile(dir string) string {
	switch src, _ := config.ReadFile(filepath.Join(dir, lockFile)); {
	case bytes.Contains(src, []byte(`"tofu init"`)), bytes.Contains(src, []byte(`provider "registry.opentofu.org/`)):
		return tofu
	case bytes.Contains(src, []byte(`"terraform init"`)):
		return terraform
	}
	return ""
}

// byVersion finds the only engine on PATH with the version that wrote the backend's settings or the local state.
func (r *Runner) byVersion(ctx context.Context, dir string) string {
	workspaces, _ := filepath.Glob(filepath.Join(dir, "terraform.tfstate.d", "*", "terraform.tfstate"))
	for _, path := range append([]string{filepath.Join(dataDir(dir), "terraform.tfstate"), filepath.Join(dir, "terraform.tfstate")}, workspaces...) {
		var written struct {
			Version string `json:"terraform_version"`
		}
		if !readJSON(path, &written) || written.Version == "" {
			continue
		}
		names := slices.DeleteFunc([]string{terraform, tofu}, func(name string) bool {
			program, _ := lookPath(name)
			v, err := r.version(ctx, program, dir)
			return err != nil || v.number != written.Version
		})
		if len(names) == 1 {
			return names[0]
		}
	}
	return ""
}

// byHints goes by a version manager's file, and by .tofu files beside their twins.
func byHints(dir string) string {
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return config.IsConfigFile(e.Name()) && config.IsTofuFile(e.Name()) }) {
		return tofu
	}
	for at := range config.Upward(dir) {
		if exists(filepath.Join(at, ".terraform-version")) {
			return terraform
		}
		if exists(filepath.Join(at, ".opentofu-version")) {
			return tofu
		}
	}
	return ""
}

type version struct {
	number string
	isTofu bool
}

var versionLine = regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v(\S+)`)

// version asks in the root, where a version manager picks the program.
func (r *Runner) version(ctx context.Context, program, dir string) (version, error) {
	return once(&r.versions, program+"\n"+dir, func() (version, error) {
		out, err := execute(ctx, dir, append(environ(false), "CHECKPOINT_DISABLE=1"), program, "version")
		if match := versionLine.FindSubmatch(out); match != nil {
			return version{string(match[2]), string(match[1]) == "OpenTofu"}, nil
		}
		return version{}, err
	})
}

// IsTerraform reports whether the engine of a root is one that reads no .tofu file. Its file may have any name.
func (r *Runner) IsTerraform(ctx context.Context, dir string) bool {
	program, _ := r.choose(ctx, dir)
	v, err := r.version(ctx, program, dir)
	return err == nil && !v.isTofu
}

// Package enginetest lets tests ask a real Terraform or OpenTofu.
package enginetest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Engine is the path of a terraform or tofu binary.
type Engine string

// Find returns the engine that TF_FIXKEYS_ENGINE names, else terraform or tofu from PATH.
// With none the test is skipped, except under CI=true, where a skip would hide a broken setup.
func Find(t testing.TB) Engine {
	t.Helper()
	names := []string{"terraform", "tofu"}
	if name := os.Getenv("TF_FIXKEYS_ENGINE"); name != "" {
		names = []string{name}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return Engine(path)
		}
	}
	Missing(t, strings.Join(names, " or "))
	return ""
}

// IsOpenTofu asks the engine, since its file may have any name.
func (e Engine) IsOpenTofu(t testing.TB) bool {
	t.Helper()
	version, err := e.Run("", "", "version")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(version, "OpenTofu")
}

// Missing skips a test that needs something this machine lacks, or fails it under CI=true.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s, and CI=true forbids skipping it", what)
	}
	t.Skipf("skipped: this test needs %s", what)
}

// Environ is the process environment, with the engine kept offline and free of user settings.
func Environ() []string {
	return append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_CONFIG_FILE="+os.DevNull)
}

// Run runs the engine in dir and returns its standard output. The error holds its diagnostics.
func (e Engine) Run(dir, stdin string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(string(e), args...)
	cmd.Dir, cmd.Env = dir, Environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return stdout.String(), nil
}

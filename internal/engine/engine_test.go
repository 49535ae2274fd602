package engine

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/enginetest"
)

func TestChoose(t *testing.T) {
	enginetest.Need(t, terraform, tofu)
	runner := &Runner{}
	tofuVersion, err := runner.version(t.Context(), tofu, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const byTerraform = "-- .terraform.lock.hcl --\n# This file is maintained automatically by \"terraform init\".\n"
	for files, want := range map[string]string{
		"-- main.tf --\n":                                terraform,
		"-- main.tf --\n-- main.tofu --\n":               tofu,
		"-- main.tf --\n-- main.tofu --\n" + byTerraform: terraform,
		"-- main.tofu --\n" + byTerraform:                tofu,
		"-- main.tf --\nterraform {\n  encryption {\n    method \"unencrypted\" \"m\" {}\n  }\n}\n": tofu,
		"-- main.tf --\nresource \"a_b\" \"c\" {\n  encryption {\n    method = \"kms\"\n  }\n}\n":   terraform,
		"-- .terraform.lock.hcl --\n# This file is maintained automatically by \"tofu init\".\n":    tofu,
		"-- terraform.tfstate --\n{\"terraform_version\": \"" + tofuVersion.number + "\"}\n":        tofu,
		"-- .opentofu-version --\n": tofu,
	} {
		if got, err := runner.choose(t.Context(), configtest.Write(t, files)); err != nil || filepath.Base(got) != want {
			t.Errorf("%q: got %s, %v", files, got, err)
		}
	}
}

func TestNoEngine(t *testing.T) {
	given := string(enginetest.Find(t))
	t.Setenv("PATH", t.TempDir())
	if _, err := NewRunner("missing"); err == nil {
		t.Error("a missing program is accepted")
	}
	if got, err := (&Runner{}).choose(t.Context(), t.TempDir()); err == nil {
		t.Errorf("found %s", got)
	}
	runner, err := NewRunner(given)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := runner.choose(t.Context(), configtest.Write(t, "-- main.tofu --\n")); got != given {
		t.Errorf("--engine gives %s, %v", got, err)
	}
}

// OpenTofu's init would rewrite this provider's host in the lock file.
func TestPrivateBackendLeavesTheLockFile(t *testing.T) {
	enginetest.Need(t, tofu)
	t.Setenv("TF_CLI_CONFIG_FILE", enginetest.Mirror(t, "cloudinit"))
	dir := configtest.Write(t, `-- main.tf --
terraform {
  backend "local" {}
  required_providers {
    cloudinit = { source = "registry.terraform.io/hashicorp/cloudinit" }
  }
}
-- other.state --
{"version": 4, "serial": 1, "lineage": "the-other-one"}
`)
	if _, err := execute(t.Context(), dir, environ(false), tofu, "init", "-backend-config=path=own.state"); err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(filepath.Join(dir, lockFile))
	runner := &Runner{}
	defer runner.Close()
	got, err := runner.State(t.Context(), Root{Dir: dir, BackendConfig: []string{"path=other.state"}})
	if !bytes.Contains(got, []byte("the-other-one")) {
		t.Errorf("got %s, %v", got, err)
	}
	if after, _ := os.ReadFile(filepath.Join(dir, lockFile)); !bytes.Equal(before, after) || InitialisedBackend(dir).Config["path"] != "own.state" {
		t.Error("the root's lock file or backend has changed")
	}
}

func TestFailuresQuoteNoValue(t *testing.T) {
	exit := &exec.ExitError{ProcessState: &os.ProcessState{}}
	for stderr, want := range map[string]Failure{
		"\x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mModule not installed\n": {NotInitialised, []string{"Module not installed"}},
		"Error: Couldn't show local plan\n\nhunter2\n":                 {Other, []string{"Couldn't show local plan"}},
		"Error: login as 'hunter2' failed\nError: reading (hunter2)\n": {Other, []string{"login as", "reading"}},
		"Error: Saving a generated plan is currently not supported\n":  {CannotSavePlan, []string{"Saving a generated plan is currently not supported"}},
		"hunter2\nworkspaces not supported\n":                          {noWorkspaces, []string{"tofu ended with exit status 0"}},
	} {
		if got := failureOf(tofu, exit, nil, []byte(stderr)); got.Kind != want.Kind || !slices.Equal(got.Lines, want.Lines) {
			t.Errorf("%q: got %d %q", stderr, got.Kind, got.Lines)
		}
	}
}

func TestDocumentAmongOtherOutput(t *testing.T) {
	const state = "{\n  \"lineage\": \"x\"\n}"
	if got, err := document([]byte("hello\n{\"hook\": 1}\n{ broken\n"+state+"\nbye"), "lineage"); string(got) != state {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := document([]byte("no line end"+state), "lineage"); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestUnusualPlanFlag(t *testing.T) {
	for arguments, want := range map[string]string{
		"-lock=false --target a.b": "-target", `"-exclude=a.b"`: "-exclude", "-destroy": "-destroy", "-refresh-only": "-refresh-only",
		"-refresh=false -var-file=no-destroy.tfvars": "",
	} {
		t.Setenv("TF_CLI_ARGS_plan", arguments)
		if got := UnusualPlanFlag(); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

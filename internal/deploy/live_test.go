package deploy

import (
	"strings"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/engine"
)

func TestNamedWorkspace(t *testing.T) {
	workspaces := []string{"default", "production", "eu", "stage", "stg"}
	for file, want := range map[string]string{
		"env/eu.tfvars": "eu", "eu/terraform.tfvars": "eu", "prod.tfvars": "production", "stg.tfvars": "stg",
		"staging.tfvars": "", "eu/dev.tfvars": "", "eu-prod.tfvars": "",
	} {
		if got := namedWorkspace([]string{file}, workspaces); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

// Only a backend whose place is in the code can have no states but those that the engine lists.
func TestHasFixedBackend(t *testing.T) {
	const inCode = `backend "s3" {` + "\nbucket = \"b\"\nkey = \"k\"\n}"
	for _, c := range []struct {
		block, initialised string
		want               bool
	}{
		{inCode, `"type": "s3", "config": {"bucket": "b", "key": "k", "workspace_key_prefix": null, "region": "r"}`, true},
		{inCode, `"type": "s3", "config": {"bucket": "b", "key": "other"}`, false},
		{inCode, `"type": "s3", "config": {"bucket": "b", "key": "k", "workspace_key_prefix": "p"}`, false},
		{`backend "s3" { bucket = "b" }`, `"type": "s3", "config": {"bucket": "b", "key": "k"}`, false},
		{`backend "http" {}`, `"type": "http", "config": {}`, false},
		{inCode, ``, false},
	} {
		_, m := configtest.Load(t, "-- main.tf --\nterraform {\n"+c.block+"\n}\n-- .terraform/terraform.tfstate --\n{\"backend\": {"+c.initialised+"}}\n")
		if got := hasFixedBackend(m); got != c.want {
			t.Errorf("%s, initialised with %s: got %v", c.block, c.initialised, got)
		}
	}
}

func TestStateNameHasNoCredential(t *testing.T) {
	root := engine.Root{Dir: t.TempDir(), Workspace: "default", BackendConfig: []string{"key=app/dev", "secret_key=hunter2"}}
	if got := stateName(root); !strings.HasSuffix(got, " with key=app/dev") || strings.Contains(got, "hunter2") {
		t.Errorf("got %q", got)
	}
}

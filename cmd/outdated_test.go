//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const doorsModule = `variable "doors" {
  type = list(object({ name = string, port = number }))
}

resource "terraform_data" "door" {
  for_each = { for d in var.doors : "${d.name}-${md5(d.port)}" => d }
}
`

func callWithPort(port string) string {
	return fmt.Sprintf("module \"net\" {\n  source = \"../../modules/net\"\n  doors  = [{ name = \"web\", port = %s }]\n}\n", port)
}

// reviewWhileChanging accepts the re-key of a module after some files have changed under the prompt.
// An empty content removes the file. It returns the files as they were at the answer.
func reviewWhileChanging(t *testing.T, changes map[string]string) (*terminal, map[string]string) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		".git/keep":                   "",
		"modules/net/main.tf":         doorsModule,
		"live/plain/main.tf":          callWithPort("1"),
		"live/vars/main.tf":           callWithPort("var.port") + `variable "port" {}`,
		"live/vars/dev.tfvars":        "port = 2",
		"live/file/main.tf":           callWithPort(`file("../../data/port")`),
		"data/port":                   "3",
		"live/set/main.tf":            callWithPort(`length(fileset(path.module, "*.txt"))`),
		"live/set/a.txt":              "a",
		"live/unrelated/main.tf":      "",
		"live/unrelated/other.tfvars": "",
	} {
		write(t, dir, name, content)
	}
	term := startTerminal(t, command(t, dir, "-i"))
	term.answer("(1/1) Apply?", "")
	for name, content := range changes {
		if content == "" {
			must(t, os.Remove(filepath.Join(dir, name)))
		} else {
			write(t, dir, name, content)
		}
	}
	files := filesIn(t, dir)
	term.answer("", "y\n")
	return term, files
}

func TestFixIsDroppedIfItsFilesChange(t *testing.T) {
	for name, changes := range map[string]map[string]string{
		"caller":          {"live/plain/main.tf": callWithPort("9")},
		"new caller":      {"other/new/main.tf": callWithPort("9")},
		"tfvars":          {"live/vars/dev.tfvars": "port = 9"},
		"new tfvars":      {"live/vars/prod.tfvars": "port = 9"},
		"removed tfvars":  {"live/vars/dev.tfvars": ""},
		"file":            {"data/port": "9"},
		"fileset":         {"live/set/b.txt": "b"},
		"settings":        {".tf-fixkeys.hcl": `exclude = ["live/plain"]`},
		"broken settings": {".tf-fixkeys.hcl": "{"},
		"terragrunt":      {"unit/terragrunt.hcl": "terraform { source = \"..//live/vars\" }\ninputs = { port = 9 }\n"},
		"state": {"live/plain/terraform.tfstate": `{"version": 4, "resources": [{"module": "module.net", "mode": "managed",
			"type": "terraform_data", "name": "door", "instances": [{"index_key": "other", "attributes": {}}]}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			term, files := reviewWhileChanging(t, changes)
			expectText(t, term.finish(2), "changed on disk")
			expectFiles(t, term.cmd.Dir, files)
		})
	}
}

func TestUnrelatedChangeDropsNoFix(t *testing.T) {
	term, _ := reviewWhileChanging(t, map[string]string{
		"README.md": "new", "data/other": "9", "live/unrelated/main.tf": "locals {}", "live/unrelated/other.tfvars": "",
	})
	expectText(t, term.finish(0), "Fixed 1 finding")
	if strings.Contains(filesIn(t, term.cmd.Dir)["modules/net/main.tf"], "md5(d.port)}\" => d }") {
		t.Error("the old key is still there")
	}
}

package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

// entry is a call of acme/vpc/aws in a manifest.
func entry(key, version, dir string) string {
	return fmt.Sprintf(`{"Key": %q, "Source": "registry.terraform.io/acme/vpc/aws", "Version": %q, "Dir": %q}`, key, version, dir)
}

func manifestOf(entries ...string) string {
	return `{"Modules": [` + strings.Join(entries, ", ") + "]}"
}

// calleeOf is the directory of the callee of module.vpc in dir, or "". Both are relative to top.
func calleeOf(t *testing.T, tree *config.Tree, top, dir string) string {
	t.Helper()
	view := tree.Snapshot().View(config.Terraform)
	callee := view.Callee(view.Module(filepath.Join(top, dir)).Block("module.vpc"))
	if problems := tree.Problems(); len(problems) > 0 {
		t.Errorf("problems: %v", problems)
	}
	if callee == nil {
		return ""
	}
	if !callee.IsInstalled() {
		t.Errorf("%s does not count as installed", callee.Dir)
	}
	return config.Relative(top, callee.Dir)
}

func TestInstalledCallee(t *testing.T) {
	const a, b = ".terraform/modules/a", ".terraform/modules/b"
	for _, c := range []struct{ name, version, manifest, want string }{
		{"no constraint", "", manifestOf(entry("vpc", "1.2.0", a)), a},
		{"an admitted version", `version = "~> 1.0"`, manifestOf(entry("vpc", "1.2.0", a)), a},
		{"a stale version", `version = ">= 2"`, manifestOf(entry("vpc", "1.2.0", a)), ""},
		{"no recorded version", `version = ">= 0"`, manifestOf(entry("vpc", "", a)), ""},
		{"an invalid constraint", `version = "new"`, manifestOf(entry("vpc", "1.2.0", a)), ""},
		{"a computed constraint", `version = var.v`, manifestOf(entry("vpc", "1.2.0", a)), ""},
		{"its own entry first", "", manifestOf(entry("old", "1.2.0", a), entry("vpc", "2.0.0", b)), b},
		{"a namesake in another module", "", manifestOf(entry("app.vpc", "1.2.0", a), entry("vpc", "2.0.0", b)), b},
		{"a renamed call", "", manifestOf(entry("old", "1.2.0", a)), a},
		{"a renamed call with two versions", "", manifestOf(entry("old", "1.2.0", a), entry("older", "1.0.0", b)), ""},
		{"a corrupt manifest", "", `{"Modules": [`, ""},
		{"a manifest of another shape", "", `{"Modules": [null, {"Key": 1}]}`, ""},
		{"a directory of the user's", "", manifestOf(entry("vpc", "1.2.0", "own")), ""},
		{"a directory that climbs out", "", manifestOf(entry("vpc", "1.2.0", a+"/../../../own")), ""},
		{"no directory", "", manifestOf(entry("vpc", "1.2.0", "")), ""},
		{"a missing directory", "", manifestOf(entry("vpc", "1.2.0", ".terraform/modules/gone")), ""},
		{"a syntax error", "", manifestOf(entry("vpc", "1.2.0", ".terraform/modules/broken")), ""},
		{"a file over a limit", "", manifestOf(entry("vpc", "1.2.0", ".terraform/modules/deep")), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			top := configtest.Write(t, fmt.Sprintf(`-- main.tf --
module "vpc" {
  source = "acme/vpc/aws"
  %s
}
-- own/main.tf --
-- .terraform/modules/a/main.tf --
-- .terraform/modules/b/main.tf --
-- .terraform/modules/broken/main.tf --
output "id" {
-- .terraform/modules/deep/main.tf --
locals { a = %s }
-- .terraform/modules/modules.json --
%s`, c.version, strings.Repeat("[", 300), c.manifest))
			if got := calleeOf(t, config.Index([]string{top}, 1), top, "."); got != c.want {
				t.Errorf("the callee is %q, want %q", got, c.want)
			}
		})
	}
}

func TestInstalledForSharedModule(t *testing.T) {
	const first = "a/.terraform/modules/app.vpc"
	root := func(name, version, innerVersion, code string) string {
		manifest := manifestOf(`{"Key": "app", "Source": "../app", "Dir": "../app"}`,
			entry("app.vpc", version, ".terraform/modules/app.vpc"), entry("app.vpc.vpc", innerVersion, ".terraform/modules/app.vpc.vpc"))
		return fmt.Sprintf(`-- %[1]s/main.tf --
module "app" { source = "../app" }
-- %[1]s/.terraform/modules/app.vpc/main.tf --
module "vpc" { source = "acme/vpc/aws" } %[2]s
-- %[1]s/.terraform/modules/app.vpc.vpc/main.tf --
-- %[1]s/.terraform/modules/modules.json --
%[3]s
`, name, code, manifest)
	}
	for _, c := range []struct{ name, other, want string }{
		{"the same copy", root("b", "1.0.0", "0.1.0", ""), first},
		{"a root that is not initialised", "-- b/main.tf --\nmodule \"app\" { source = \"../app\" }\n", first},
		{"another version", root("b", "1.1.0", "0.1.0", ""), ""},
		{"another version further down", root("b", "1.0.0", "0.2.0", ""), ""},
		{"other code", root("b", "1.0.0", "0.1.0", "# newer"), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			top := configtest.Write(t, "-- app/main.tf --\nmodule \"vpc\" { source = \"acme/vpc/aws\" }\n"+root("a", "1.0.0", "0.1.0", "")+c.other)
			tree := config.Index([]string{top}, 1)
			if got := calleeOf(t, tree, top, "app"); got != c.want {
				t.Errorf("the callee is %q, want %q", got, c.want)
			}
			if got := calleeOf(t, tree, top, first); got != first+".vpc" {
				t.Errorf("the callee of the installed module is %q", got)
			}
		})
	}
}

func TestInstalledInRevision(t *testing.T) {
	top := configtest.Write(t, `-- main.tf --
module "vpc" { source = "acme/vpc/aws" }
-- .terraform/modules/new/main.tf --
-- .terraform/modules/modules.json --
`+manifestOf(entry("vpc", "2.0.0", ".terraform/modules/new")))
	tree := config.Index([]string{top}, 1)
	earlier := tree.At(config.NewRevision(map[string]*config.Version{
		filepath.Join(top, ".terraform/modules/modules.json"): {Content: []byte(manifestOf(entry("vpc", "1.0.0", ".terraform/modules/old")))},
		filepath.Join(top, ".terraform/modules/old/main.tf"):  {},
	}))
	if now, then := calleeOf(t, tree, top, "."), calleeOf(t, earlier, top, "."); now != ".terraform/modules/new" || then != ".terraform/modules/old" {
		t.Errorf("the callee is %q on disk and %q in the revision", now, then)
	}
}

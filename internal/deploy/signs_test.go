package deploy

import (
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/settings"
)

// uncovered lays out files, given as "path: content", around a root in app whose keys read var.a and var.b.
func uncovered(t *testing.T, layout string) string {
	t.Helper()
	const variables = "variable \"a\" { default = 0 }\nvariable \"b\" { default = 0 }\n"
	archive := "-- app/main.tf --\n" + variables + "terraform {\n  backend \"s3\" {}\n}\n"
	for file := range strings.SplitSeq(layout, "; ") {
		path, content, _ := strings.Cut(file, ": ")
		archive += "-- " + path + " --\n" + strings.NewReplacer("ROOT", variables, ",", "\n").Replace(content) + "\n"
	}
	top := configtest.Write(t, archive)
	finder := newFinder(config.Index([]string{top}, 1), Flags{}, &settings.File{})
	view := finder.snapshot.View(config.Terraform)
	all := finder.Deployments(view, view.Module(filepath.Join(top, "app")))
	keys, _ := config.ParseExpression("[var.a, var.b]")
	for _, d := range all.Known {
		sites, _ := d.Sites(view)
		if _, err := sites[0].Instance.Value(keys); err != nil {
			t.Fatal(err)
		}
	}
	var paths []string
	for _, sign := range all.Uncovered() {
		paths = append(paths, config.Relative(top, sign.path))
	}
	return strings.Join(paths, " ")
}

func TestSignsAmongFiles(t *testing.T) {
	for layout, want := range map[string]string{
		// Files elsewhere.
		"env/prod.tfvars: a = 1":                                    "env/prod.tfvars",
		"env/prod.tfvars: other = 1":                                "",
		"env/prod.tfvars: a = ${A}":                                 "env/prod.tfvars",
		`env/prod.tfvars.json: {"b": 1}`:                            "env/prod.tfvars.json",
		"app/.ci/prod.tfvars: a = 1":                                "app/.ci/prod.tfvars",
		"app/.terraform/modules/x/x.tfvars: a = 1":                  "",
		"examples/basic.tfvars: a = 1":                              "",
		"env/example.tfvars: a = 1":                                 "",
		"db/main.tf: ROOT; db/prod.tfvars: a = 1":                   "",
		"db/main.tf: ROOT; vars/db/prod.tfvars: a = 1":              "vars/db/prod.tfvars",
		"db/main.tf: ROOT; vars/prod.tfvars: a = 1":                 "vars/prod.tfvars",
		"db/main.tf: # no variables; db/x.tfvars: a = 1":            "db/x.tfvars",
		"main.tf: ROOT; common.tfvars: a = 1":                       "common.tfvars",
		"main.tf: ROOT; terraform.tfvars: a = 1":                    "",
		"envs/prod/backend.tf: ; envs/prod/terraform.tfvars: a = 1": "envs/prod/terraform.tfvars",
		"vars/test/app.tfvars: a = 1":                               "vars/test/app.tfvars",
		"test/app.tfvars: a = 1; test/app_test.go: ":                "",
		"env/shop.example.com.tfvars: a = 1":                        "env/shop.example.com.tfvars",
		"app/terraform.tfvars.prod: a = 1":                          "app/terraform.tfvars.prod",
		"app/terraform.tfvars.example: a = 1":                       "",
		// Layers.
		"app/nonprod.tfvars: a = 1; app/dev.tfvars: b = 2":         "app/dev.tfvars app/nonprod.tfvars",
		"app/dev.tfvars: a = 1; app/prod.tfvars: a = 2,b = 2":      "",
		"app/blue.tfvars: a = 1; app/green.tfvars: a = 2":          "",
		"app/common.tfvars: a = 1; app/prod.tfvars: b = 2":         "app/common.tfvars app/prod.tfvars",
		"app/prod/x.tfvars: a = 1; app/prod/y.tfvars: a = 2,b = 2": "app/prod/x.tfvars app/prod/y.tfvars",
		"app/example.tfvars: a = 1; app/prod.tfvars: b = 2":        "",
		"app/tests/small.tfvars: a = 1; app/prod.tfvars: b = 2":    "",
		// Backends.
		"app/backend-dev.conf: ; app/backend/prod.hcl: ; app/dev.tfvars: a = 1":                          "app/backend/prod.hcl",
		"app/dev-eu.tfbackend: ; app/prod-us.tfbackend: ; app/dev.tfvars: a = 1; app/prod.tfvars: a = 2": "",
		"app/config.s3.tfbackend: ":                                                               "",
		"app/dev.tfbackend: ; app/prod.tfbackend: ":                                               "app/dev.tfbackend app/prod.tfbackend",
		"app/dev.tfbackend: ; app/prod.tfbackend: ; app/dev.tfvars: a = 1":                        "app/prod.tfbackend",
		"app/dev.tfbackend: ; app/prd.tfbackend: ; app/dev.tfvars: a = 1; app/prod.tfvars: a = 2": "",
		"backends/prod.tfbackend: ; app/dev.tfvars: a = 1":                                        "backends/prod.tfbackend",
	} {
		if got := uncovered(t, layout); got != want {
			t.Errorf("%s: got %q, want %q", layout, got, want)
		}
	}
}

package deploy

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/settings"
)

// layOut writes files that are given as "path: content; path: content".
func layOut(t *testing.T, layout string) string {
	t.Helper()
	spell := strings.NewReplacer(
		"ROOT", "variable \"a\" {}\nvariable \"b\" {}\n",
		"DEFAULTS", "variable \"a\" { default = 0 }\nvariable \"b\" { default = 0 }\n",
		"S3", "terraform {\n  backend \"s3\" {}\n}\n",
		"STATE", deployed, " | ", "\n")
	var archive strings.Builder
	for file := range strings.SplitSeq(layout, "; ") {
		path, content, _ := strings.Cut(file, ": ")
		archive.WriteString("-- " + path + " --\n" + spell.Replace(content) + "\n")
	}
	return configtest.Write(t, archive.String())
}

func firstSettings(t *testing.T, top string) []byte {
	t.Helper()
	tree := config.Index([]string{top}, 1)
	var modules []string
	for _, dir := range tree.Dirs() {
		modules = append(modules, dir.Path)
	}
	survey, err := newFinder(tree, Flags{}, nil).Survey(t.Context(), top, modules)
	if err != nil {
		t.Fatal(err)
	}
	return survey.Settings()
}

// install writes settings, which must be formatted and pass the checks of a run.
func install(t *testing.T, top string, text []byte) *settings.File {
	t.Helper()
	if err := os.WriteFile(filepath.Join(top, settings.Name), text, 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := settings.Find(top, nil)
	if err == nil {
		err = newFinder(config.Index([]string{top}, 1), Flags{}, nil).CheckSettings(file, Request{Dir: top, Paths: []string{top}})
	}
	if err != nil || !bytes.Equal(hclwrite.Format(text), text) {
		t.Fatalf("invalid or not formatted: %v\n%s", err, text)
	}
	return file
}

var (
	blockPattern    = regexp.MustCompile(`(?ms)^(# )?environment ("[^"]*") \{$(.*?)^(?:# )?\}$`)
	blockDecoration = strings.NewReplacer(`"`, "", "#", "", "root ", "", "var_files", "", "backend_config", "backend", "=", "")
)

// blocksIn gives each block in a line, which starts with ? if it is commented out.
func blocksIn(text []byte) string {
	var blocks []string
	for _, match := range blockPattern.FindAllStringSubmatch(string(text), -1) {
		words := strings.Fields(blockDecoration.Replace(match[2] + match[3]))
		blocks = append(blocks, strings.Replace(match[1], "# ", "?", 1)+strings.Join(words, " "))
	}
	return strings.Join(blocks, "; ")
}

func TestFirstSettings(t *testing.T) {
	const (
		root   = "main.tf: ROOT; "
		stages = "dev.tfvars: a = 1; prod.tfvars: a = 2"
		both   = "dev . [dev.tfvars]; prod . [prod.tfvars]"
		doubt  = "?dev . [dev.tfvars]; ?prod . [prod.tfvars]"
	)
	app := func(dir string) string { return dir + "/main.tf: ROOT; " + dir + "/dev.tfvars: a = 1; " }
	for _, c := range []struct{ name, layout, want string }{
		{"one environment", root + "terraform.tfvars: a = 1", ""},
		{"one backend file", "main.tf: S3; config.s3.tfbackend: ", ""},
		{"stages", root + stages, both},
		{"a sample", root + stages + "; example.tfvars: a = 3", both},
		{"defaults may be deployed", "main.tf: DEFAULTS; " + stages, doubt},
		{"terraform.tfvars may be deployed", root + stages + "; terraform.tfvars: a = 0 | b = 0", "?default .; " + doubt},
		{"a shared layer", root + stages + "; common.tfvars: b = 1", "?dev . [common.tfvars, dev.tfvars]; ?prod . [common.tfvars, prod.tfvars]"},
		{"a layer by its variables", root + stages + "; org.tfvars: b = 1", "?dev . [org.tfvars, dev.tfvars]; ?prod . [org.tfvars, prod.tfvars]"},
		{"layers in a folder", root + "prod/x.tfvars: a = 1; prod/y.tfvars: b = 1", "?prod . [prod/x.tfvars, prod/y.tfvars]"},
		{"clashing names", root + "eu/dev.tfvars: a = 1; us/dev.tfvars: a = 1", "eu/dev . [eu/dev.tfvars]; us/dev . [us/dev.tfvars]"},
		{"a stray", app("app") + "vars/prod.tfvars: a = 2", "?dev app [dev.tfvars]; ?prod app [../vars/prod.tfvars]"},
		{"an unreadable file", root + "dev.tfvars: a = ${A}", ""},
		{"states unknown", root + stages + "; b.tf: S3", doubt},
		{"shared local state", root + "dev.tfvars: a = 1; terraform.tfstate: STATE", "?default . workspaces [default]; ?dev . [dev.tfvars] workspaces [default]"},
		{
			"paired backends", root + stages + "; b.tf: S3; dev.tfbackend: ; prod.tfbackend: ",
			"dev . [dev.tfvars] backend [dev.tfbackend]; prod . [prod.tfvars] backend [prod.tfbackend]",
		},
		{
			"a backend left over", root + "dev.tfvars: a = 1; b.tf: S3; backend/dev.hcl: ; backend/prod.hcl: ",
			"?dev . [dev.tfvars] backend [backend/dev.hcl]; ?prod . [...] backend [backend/prod.hcl]",
		},
		{
			"local workspaces", root + stages + "; terraform.tfstate.d/dev/terraform.tfstate: STATE; terraform.tfstate.d/prod/terraform.tfstate: STATE",
			"dev . [dev.tfvars] workspaces [dev]; prod . [prod.tfvars] workspaces [prod]",
		},
		{"a selected workspace", root + ".terraform/environment: blue", "?workspace . workspaces [blue]"},
		{"an unnamed workspace", "main.tf: output \"o\" { value = terraform.workspace }", "?workspace . workspaces [...]"},
		{
			"workspaces in the code", `main.tf: variable "v" { default = { c = 1 } } | locals { | env = terraform.workspace | m = { a = 1, "b" = 2 } | ` +
				`x = [local.m[local.env], lookup(var.v, terraform.workspace, "no"), contains(["d"], local.env), "e" != (terraform.workspace)] | }`,
			"?workspace . workspaces [a, b, c, d, e, ...]",
		},
		{
			"the workspace in a called module", root + stages + `; c.tf: module "m" { source = "./m" }; m/main.tf: output "o" { value = terraform.workspace == "prod" }`,
			"?dev . [dev.tfvars] workspaces [...]; ?prod . [prod.tfvars] workspaces [prod]",
		},
		{"a wildcard", app("live/a") + app("live/b") + app("examples/c") + "modules/m/main.tf: ROOT", "dev live/* [dev.tfvars]"},
		{"another root in reach of the wildcard", app("live/a") + app("live/b,c") + "live/d/main.tf: ", `dev live/{a,b\\,c} [dev.tfvars]`},
		{"a unit in reach of the wildcard", app("live/a") + app("live/b") + "live/c/terragrunt.hcl: ", "dev live/{a,b} [dev.tfvars]"},
		{"a hidden root in reach of the wildcard", app("live/a") + app("live/b") + "live/.c/main.tf: ", "dev live/{a,b} [dev.tfvars]"},
		{"a Terragrunt unit", app("app") + "app/terragrunt.hcl: ", ""},
		{"settings further down", app("app") + "app/.tf-fixkeys.hcl: ", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			top := layOut(t, c.layout)
			text := firstSettings(t, top)
			if got := blocksIn(text); got != c.want {
				t.Errorf("got  %s\nwant %s\n%s", got, c.want, text)
			}
			for _, block := range install(t, top, text).Environments {
				if !slices.ContainsFunc([]string{".", "live/b", "live/b,c"}, func(dir string) bool { return block.Matches(filepath.Join(top, dir)) }) {
					t.Errorf("%s misses a root", block.Root)
				}
			}
		})
	}
}

// accounted lists what a re-key of app rests on, if its keys are some expression: each set of old keys
// with its state, each deployment that stops it, and each sign.
func accounted(top, expression string, file *settings.File) (facts []string) {
	finder := newFinder(config.Index([]string{top}, 1), Flags{}, file)
	view := finder.snapshot.View(config.Terraform)
	all := finder.Deployments(view, view.Module(filepath.Join(top, "app")))
	keys, _ := config.ParseExpression(expression)
	for _, d := range all.Known {
		sites, _ := d.Sites(view)
		value, _ := sites[0].Instance.Value(keys)
		switch failure := eval.Why(value); {
		case d.unusedWorkspace || d.IsRuledOutBy(failure):
		case failure != nil:
			facts = append(facts, "refused")
		default:
			facts = append(facts, fmt.Sprintf("%#v %s %t", value, d.Environment.StatePath, d.OwnsState()))
		}
	}
	facts = append(facts, all.Uncovered().paths()...)
	facts = append(facts, fmt.Sprint("every state: ", all.HaveEveryState()))
	return slices.Compact(slices.Sorted(slices.Values(facts)))
}

func TestFirstSettingsLoseNoDeploymentOrSign(t *testing.T) {
	rare := []string{
		"app/common.tfvars: b = SECRET", "app/blue.tfvars: b = SECRET", "app/terraform.tfvars: b = SECRET", "app/x.auto.tfvars: a = SECRET",
		"app/env/qa.tfvars: a = SECRET | b = SECRET", "vars/uat.tfvars: b = SECRET", "app/.ci/uat.tfvars: a = SECRET", "app/b.tf: S3",
		"app/c.tf: S3; app/dev.tfbackend: key = SECRET; app/prod.tfbackend: key = SECRET", "app/qa.tfbackend: ", "app/terraform.tfstate: STATE",
		"app/terraform.tfstate.d/dev/terraform.tfstate: STATE", "app/terraform.tfstate.d/prod/terraform.tfstate: STATE",
		"app/d.tf: S3; app/backend/dev.hcl: ; app/backend/prod.hcl: ; app/backend/uat.hcl: ", `app/w.tf: output "w" { value = terraform.workspace == "red" }`,
		"app/terraform.tfstate.d/red/terraform.tfstate: STATE", "db/main.tf: ROOT; db/dev.tfvars: a = SECRET; db/prod.tfvars: a = SECRET",
	}
	usual := []string{"app/dev.tfvars: a = SECRET", "app/prod.tfvars: a = SECRET"}
	random, withBlocks := rand.New(rand.NewPCG(1, 2)), 0
	for range 400 {
		files := []string{[]string{"app/main.tf: ROOT", "app/main.tf: ROOT", "app/main.tf: DEFAULTS"}[random.IntN(3)]}
		files = append(files, slices.DeleteFunc(slices.Clone(usual), func(string) bool { return random.IntN(5) == 0 })...)
		files = append(files, slices.DeleteFunc(slices.Clone(rare), func(string) bool { return random.IntN(8) > 0 })...)
		layout := strings.Join(files, "; ")
		for n := 0; strings.Contains(layout, "SECRET"); n++ {
			layout = strings.Replace(layout, "SECRET", fmt.Sprintf(`"hunter%d"`, n), 1)
		}
		top := layOut(t, layout)
		text := firstSettings(t, top)
		if bytes.Contains(text, []byte("hunter")) {
			t.Fatalf("a value was copied:\n%s", text)
		}
		file := install(t, top, text)
		if !slices.ContainsFunc(file.Environments, func(e settings.Environment) bool { return e.Matches(filepath.Join(top, "app")) }) {
			continue
		}
		withBlocks++
		for _, keys := range []string{"var.a", "var.b", "[var.a, var.b]", "1"} {
			if before, after := accounted(top, keys, nil), accounted(top, keys, file); !slices.Equal(before, after) {
				t.Errorf("%s\nkeys %s\nwithout settings: %q\nwith them: %q\n%s", layout, keys, before, after, text)
			}
		}
	}
	if withBlocks < 40 {
		t.Errorf("only %d layouts got blocks, which shows too little", withBlocks)
	}
}

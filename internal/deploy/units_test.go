package deploy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
)

func TestUnits(t *testing.T) {
	const source = "terraform { source = \"../../modules//m\" }\n"
	extra := func(body string) string {
		return "terraform {\nsource = \"../../modules/m\"\nextra_arguments \"x\" {\n" + body + "\n}\n}\n"
	}
	generate := func(path, contents string) string {
		return source + "generate \"g\" {\npath = \"" + path + "\"\ncontents = <<EOT\n" + contents + "\nEOT\n}\n"
	}
	const always = "commands = [\"plan\", \"apply\"]\n"
	for unit, want := range map[string]string{
		"terraform {\nsource = \"../../modules/m\"\nafter_hook \"h\" {}\n}": `error: terraform.after_hook may change the module's variables or files`,
		source + "engine {}":                   `error: engine may change the module's variables or files`,
		source + "generate = {}":               `error: generate may change the module's variables or files`,
		source + `terraform_binary = "./wrap"`: `error: terraform_binary may be a wrapper that changes the module's variables or files`,
		source + "locals { x = read_terragrunt_config(\"x.hcl\") }\n-- live/u/x.hcl --\nlocals { y = run_cmd(\"true\") }":          `error: run_cmd may change the module's variables or files`,
		source + "-- live/u/terragrunt.autoinclude.hcl --":                                                                         `error: this file is not evaluated`,
		source + "-- live/u/sub/x.tf --\n-- modules/m/sub/main.tf --":                                                              `error: the unit copies this file over the module`,
		source + "-- live/u/sub/x.tf --":                                                                                           `"default"`,
		source + "-- modules/m/.auto.tfvars --":                                                                                    `error: Terragrunt may or may not copy this dot-file, which sets variables`,
		source + "inputs = { v = get_env(\"V\") }\n-- live/u/terraform.tfvars --\nv = 2":                                           `var.v is set by the Terragrunt unit live/u/terragrunt.hcl, where function get_env cannot be evaluated without the engine`,
		generate("p.tf", "# A provider.\nprovider \"p\" {\n%{if get_env(\"R\") != \"\"}role {}%{endif}\n}\nvariable \"w\" {}"):     `"default"`,
		generate("p.tf", "provider \"p\" {}\n${get_env(\"MORE\")}"):                                                                `error: the unit generates p.tf, which may hold more than providers and their settings`,
		generate("p.tf", "moved {}"):                                                                                               `error: the unit generates p.tf, which may hold more than providers and their settings`,
		generate("p_override.tf", "terraform {}"):                                                                                  `"default"`,
		generate("p_override.tf", "locals {}"):                                                                                     `error: the unit generates p_override.tf, which overrides the module`,
		generate("main.tf", "terraform {}"):                                                                                        `error: the unit generates main.tf, which overrides the module`,
		generate("x.auto.tfvars", ""):                                                                                              `error: the unit generates x.auto.tfvars, which sets variables`,
		generate("${get_env(\"P\")}", ""):                                                                                          `error: the unit generates a file at a path that cannot be evaluated, or outside the module`,
		extra("commands = [\"plan\"]\narguments = [\"-var=v=1\"]"):                                                                 `error: extra_arguments sets variables for only one of plan and apply`,
		extra(always + `required_var_files = ["../x.tfvars"]`):                                                                     `error: the var file ../x.tfvars is outside the repository, or outside what Terragrunt copies`,
		extra(always+`optional_var_files = ["x.tfvars"]`) + "-- live/u/x.tfvars --":                                                `error: whether the optional file x.tfvars is found depends on where Terragrunt is started`,
		`terraform { source = "git::../..//modules/m?ref=${get_env("R")}" }`:                                                       `"default"`,
		`terraform { source = "git::${get_env("URL")}//modules/m?ref=v1" }`:                                                        `error: its source cannot be evaluated: function get_env cannot be evaluated without the engine`,
		source + `inputs = { v = "x", other = dependency.d.outputs.id }`:                                                           `"x"`,
		source + `inputs = { v = [1] }`:                                                                                            `"[1]"`,
		source + "inputs = { v = 1 }\n-- live/u/terraform.tfvars --\nv = 2":                                                        `2`,
		source + `inputs = { v = try(get_env("V"), "x") }`:                                                                         `var.v is set by the Terragrunt unit live/u/terragrunt.hcl, where function get_env cannot be evaluated without the engine`,
		source + `inputs = merge(dependency.d.outputs, {})`:                                                                        `error: inputs cannot be evaluated: dependency.d is known only when Terragrunt runs`,
		source + `include { path = get_env("P") }`:                                                                                 `error: the path of include cannot be evaluated: function get_env cannot be evaluated without the engine`,
		source + "\n-- live/u/extra.tf --":                                                                                         `error: the unit copies this file over the module`,
		`include { path = find_in_parent_folders() }`:                                                                              `"u-common"`,
		"include \"p\" {\npath = find_in_parent_folders()\nexpose = true\n}\ninputs = { v = include.p.locals.common.locals.name }": `"common"`,
		"terraform {\nsource = \"${get_terragrunt_dir()}/../../modules/m\"\nextra_arguments \"x\" {\n" +
			"commands = get_terraform_commands_that_need_vars()\narguments = [\"-var\", \"v=1\"]\n" +
			"optional_var_files = [\"absent.tfvars\", \"${get_terragrunt_dir()}/x.tfvars\"]\n}\n}\n-- live/u/x.tfvars --\nv = 3": `3`,
		`terraform { source = "${get_env("B")}//m" }`:               `error: its source cannot be evaluated: function get_env cannot be evaluated without the engine`,
		`terraform { source = "${get_env("B")}//other" }`:           ``,
		`terraform { source = "git::ssh://h/r//m${get_env("B")}" }`: ``,
		`terraform { source = "../../modules/other" }`:              ``,
	} {
		dir := configtest.Write(t, "-- .git/HEAD --\n-- modules/m/main.tf --\n"+module+`-- common.hcl --
locals { name = "common" }
-- live/terragrunt.hcl --
locals { common = read_terragrunt_config(find_in_parent_folders("common.hcl")) }
terraform { source = "${get_repo_root()}/modules/m" }
inputs = { v = "${path_relative_to_include()}-${local.common.locals.name}" }
-- live/other/terragrunt.hcl --
include { path = find_in_parent_folders() }
terraform { source = "tfr:///org/name/aws" }
-- live/u/terragrunt.hcl --
`+unit+"\n")
		tree := config.Index([]string{dir}, 1)
		got := ""
		for _, u := range newFinder(tree, Flags{}, nil).Units(filepath.Join(dir, "modules", "m")) {
			if u.Err != nil {
				_, message, _ := strings.Cut(u.Err.Error(), ": ")
				got += "error: " + message
			} else {
				got += strings.TrimPrefix(describe(tree, u.Environment), "live/u/terragrunt.hcl: ")
			}
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", unit, got, want)
		}
	}
}

func TestStacks(t *testing.T) {
	block := func(kind, source string) string {
		return kind + " \"x\" {\nsource = \"" + source + "\"\npath = \"x\"\n}\n"
	}
	const placed = "live/terragrunt.stack.hcl: the values of unit x in a stack are not evaluated"
	for stack, want := range map[string]string{
		block("unit", "../units/m"):               placed,
		block("unit", "git::..//units/m?ref=1"):   placed,
		block("stack", "../stacks/s"):             placed,
		block("unit", "../units/other"):           "",
		block("unit", "git::ssh://h/o/r//u"):      "",
		block("unit", "${get_env(\"U\")}"):        "live/terragrunt.stack.hcl: the source of unit cannot be evaluated: function get_env cannot be evaluated without the engine",
		block("future", "x"):                      "live/terragrunt.stack.hcl: this future block of a stack is not evaluated",
		block("stack", "${get_repo_root()}/live"): "live/terragrunt.stack.hcl: stacks are nested deeper than the limit of 4",
	} {
		files := "-- .git/HEAD --\n-- m/main.tf --\n" + module + "-- live/terragrunt.stack.hcl --\n" + stack
		if want == placed {
			files += "-- units/m/terragrunt.hcl --\nterraform { source = \"${get_repo_root()}/m\" }\ninputs = { v = values.v }\n"
		}
		if strings.Contains(stack, "stacks/s") {
			files += "-- stacks/s/terragrunt.stack.hcl --\nlocals { v = values.v }\n" + block("unit", "${get_repo_root()}/units/m")
		}
		dir := configtest.Write(t, files+"-- units/other/terragrunt.hcl --\nterraform { source = \"../../../other\" }\n")
		got := ""
		for _, u := range newFinder(config.Index([]string{dir}, 1), Flags{}, nil).Units(filepath.Join(dir, "m")) {
			_, message, _ := strings.Cut(fmt.Sprint(u.Err), ": ")
			got += u.Environment.Name + ": " + message
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", stack, got, want)
		}
	}
}

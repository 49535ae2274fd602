package rekey_test

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/rekey"
)

const (
	names     = `variable "names" { default = ["web", "ssh"] }` + "\n"
	protected = "prevent_destroy = true # until"
)

func countedDoor(lines ...string) string {
	return door(append([]string{"count = length(var.names)", "name = var.names[count.index]"}, lines...)...)
}

// doorsByPosition is a local state that holds r.door by position, with these names.
func doorsByPosition(names ...string) string {
	var instances []string
	for i, name := range names {
		instances = append(instances, fmt.Sprintf(`{"index_key": %d, "attributes": {"name": %q}}`, i, name))
	}
	return fmt.Sprintf(`-- terraform.tfstate --
{"version": 4, "resources": [{"mode": "managed", "type": "r", "name": "door", "instances": [%s]}]}
`, strings.Join(instances, ", "))
}

func TestProtectionIsLeftOutOnlyWithEvidence(t *testing.T) {
	const call = "module \"m\" {\nsource = \"./m\"\ncount = length(var.names)\nname = var.names[count.index]\n}\n-- m/main.tf --\nvariable \"name\" {}\n"
	const inFile = "jsondecode(file(\"${path.module}/names.json\"))"
	fromLocal := door("count = length(local.names)", "name = local.names[count.index]")
	unprotected := []string{protected, "_moves"}
	run(t, []example{{
		name:   "the local state has the same elements",
		module: names + countedDoor() + doorsByPosition("web", "ssh"),
		lacks:  unprotected,
	}, {
		name:    "the local state has other elements at the same positions",
		module:  names + countedDoor() + doorsByPosition("web", "db"),
		refusal: reason.StateUnexplained,
	}, {
		name:   "the key agrees, and another argument does not",
		module: names + countedDoor("port = 22") + strings.Replace(doorsByPosition("web", "ssh"), `"web"`, `"web", "port": 80`, 1),
		want:   []string{protected},
	}, {
		name:   "no argument shows the element",
		module: names + door("count = length(var.names)", "tags = [var.names[count.index]]", `name = "web"`) + doorsByPosition("web", "web"),
		want:   []string{protected},
	}, {
		name:   "the argument that agrees is not the key",
		module: names + door("count = length(var.names)", "tags = [var.names[count.index]]", `name = "web-${count.index}"`) + doorsByPosition("web-0", "web-1"),
		want:   []string{protected},
	}, {
		name: "the new key holds a variable that the old one does not",
		module: `variable "stage" { default = "dev" }` + "\n" + local("staged", `[{ name = "${var.stage}-web", text = "web" }]`) +
			door(`for_each = { for d in local.staged : substr(md5(d.text), 0, 2) => d }`) + state("25"),
		want: []string{protected},
	}, {
		name:   "the backend may be given other paths",
		module: "terraform {\nbackend \"local\" {}\n}\n" + names + countedDoor() + doorsByPosition("web", "ssh"),
		want:   []string{protected},
	}, {
		name:   "another state lies beside the root",
		module: names + countedDoor() + doorsByPosition("web", "ssh") + "-- prod.tfstate --\n",
		want:   []string{protected},
	}, {
		name:   "state has no arguments of a module call",
		module: names + `resource "r" "door" {}` + "\n" + call + state("x"),
		want:   []string{`resource "terraform_data" "m_moves"`},
	}, {
		name:   "the local state has keys that name the elements",
		module: names + door(`for_each = { for n in var.names : "${n}-${substr(md5(n), 0, 2)}" => n }`) + state("web-25", "ssh-17"),
		lacks:  unprotected,
	}, {
		name:   "one of two environments may own the state",
		module: names + countedDoor() + doorsByPosition("web", "ssh") + "-- prod.tfvars --\nnames = [\"web\"]\n",
		want:   []string{protected},
	}, {
		name:   "the state is left over from before a remote backend",
		module: "terraform {\nbackend \"s3\" {}\n}\n" + names + countedDoor() + doorsByPosition("web", "ssh"),
		want:   []string{protected},
	}, {
		name:    "nothing is deployed",
		module:  names + countedDoor(),
		noState: true,
		lacks:   unprotected,
	}, {
		name:   "a file is read behind a local",
		module: local("names", "local.read") + local("read", inFile) + fromLocal + "-- names.json --\n[\"a\"]\n",
		want:   []string{protected},
	}, {
		name: "a file is read behind a module call",
		module: "module \"m\" {\nsource = \"./m\"\n}\n" + local("names", "module.m.o") + fromLocal +
			"-- m/main.tf --\n" + output(inFile) + "-- m/names.json --\n[\"a\"]\n",
		want: []string{protected},
	}, {
		name:   "only the new key reads a file",
		module: local("names", `["a"]`) + fromLocal + "-- a --\nb\n",
		key:    `trimspace(file("${path.module}/${each.value}"))`,
		want:   []string{protected},
	}})
}

func TestWhatCannotBeProtected(t *testing.T) {
	run(t, []example{{
		name:    "prevent_destroy is computed",
		module:  names + countedDoor("lifecycle {", "prevent_destroy = var.keep", "}"),
		refusal: reason.CannotProtect,
	}, {
		name: "a chained block is in JSON",
		module: names + door("for_each = { for i, n in var.names : i => n }") +
			`-- lock.tf.json --` + "\n" + `{"resource": {"r": {"lock": {"for_each": "${r.door}"}}}}` + "\n",
		refusal: reason.CannotProtect,
	}, {
		name: "a call has keys from another map too",
		module: names + `variable "more" { default = {} }` + "\nmodule \"m\" {\nsource = \"./m\"\nfor_each = merge({ for i, n in var.names : i => n }, var.more)\n}\n" +
			"-- m/main.tf --\nlocals {}\n",
		refusal: reason.CannotProtect,
	}, {
		name: "a conflict between environments is reported before the guard",
		module: nameList + hostCall("count = length(var.names)\nname = var.names[count.index]") + hostModule +
			"-- a.tfvars --\nnames = [\"web\"]\n-- b.tfvars --\nnames = [\"ssh\"]\n",
		refusal: reason.EnvironmentsConflict,
	}, {
		name: "the engine has no terraform_data for a guard",
		module: "terraform {\nrequired_version = \"~> 1.2.0\"\n}\n" + names +
			"module \"m\" {\nsource = \"./m\"\ncount = length(var.names)\nname = var.names[count.index]\n}\n-- m/main.tf --\nvariable \"name\" {}\n",
		refusal: reason.EngineTooOld,
	}})
}

func TestCheckApplied(t *testing.T) {
	const moved = "moved {\nfrom = r.door[\"web-1\"]\nto = r.door[\"web\"]\n}\n"
	for name, test := range map[string]struct{ state, want string }{
		"applied":                   {state("web", "ssh"), ""},
		"a move is pending":         {state("web-1"), `still holds r.door["web-1"]: apply the moves`},
		"a position has no move":    {doorsByPosition("web"), "still holds r.door[0], which no moved block covers"},
		"another key has no move":   {state("web", "db-1"), `holds r.door["db-1"], which the configuration does not declare`},
		"no values, and an old key": {"variable \"unset\" {}\n" + state("web", "db-1"), `holds r.door["db-1"]`},
		"no values, and a new key":  {"variable \"unset\" {}\n" + state("web"), ""},
		"a rename is pending":       {"moved {\nfrom = r.gate\nto = r.other\n}\n" + strings.Replace(state("web"), `"door"`, `"gate"`, 1), "still holds r.gate"},
	} {
		forEach := "for_each = toset(var.names)"
		if strings.Contains(test.state, "unset") {
			forEach = "for_each = var.unset"
		}
		view, m, opts := example{module: names + door(forEach) + moved + test.state}.load(t)
		deployments, _ := opts.Environments.WithState(view, m)
		err := rekey.CheckApplied(view, m.OfType("resource"), deployments)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

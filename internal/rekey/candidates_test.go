package rekey_test

import (
	"testing"

	"tf-fixkeys/internal/reason"
)

func TestNameThatLacksValues(t *testing.T) {
	const prefix = `variable "prefix" {}` + "\n"
	const sample = "-- examples/basic/main.tf --\nmodule \"m\" {\nsource = \"../..\"\nprefix = \"a\"\n}"
	named := local("named", `[{ name = "${var.prefix}-web", size = "small" }, { name = "${var.prefix}-db", size = "large" }]`)
	counted := prefix + named + door("count = length(local.named)", "size = local.named[count.index].size")
	switched := prefix + named + `variable "on" { default = true }` + "\n" +
		door("count = var.on ? length(local.named) : 0", "size = local.named[count.index].size")
	hashed := prefix + named + door("for_each = { for d in local.named : md5(jsonencode(d)) => d }")
	aboutTheName := []string{".name` cannot be the key"}
	run(t, []example{
		{name: "with values", module: counted + "-- terraform.tfvars --\nprefix = \"a\"", want: []string{`to = r.door["a-web"]`}},
		{name: "no size in its place", module: counted, refusal: reason.KeyNeedsValues, want: aboutTheName},
		{name: "nor without state", module: counted, noState: true, refusal: reason.KeyNotShownUnique, want: aboutTheName},
		{name: "nor if the old keys need an input", module: switched, refusal: reason.KeyNeedsValues, want: aboutTheName},
		{name: "nor with both", module: switched, noState: true, refusal: reason.KeyNotShownUnique, want: aboutTheName},
		{name: "nor if the old keys lack it too", module: hashed, noState: true, refusal: reason.KeyNotShownUnique, want: aboutTheName},
		{name: "the user may choose the size", module: counted, key: "each.value.size", want: []string{`to = r.door["small"]`}},
		{name: "or the name, which then needs values", module: counted + sample, key: "each.value.name", refusal: reason.LooksPublished, want: aboutTheName},
		{
			name:    "no hashed text in its place",
			module:  prefix + local("named", `[{ name = "${var.prefix}-web", text = "a" }]`) + door("for_each = { for d in local.named : md5(d.text) => d }"),
			refusal: reason.KeyNeedsValues,
			want:    aboutTheName,
		},
		{
			name: "another name may take its place",
			module: prefix + local("named", `[{ name = "${var.prefix}-web", id = "w", size = "small" }]`) +
				door("count = length(local.named)", "size = local.named[count.index].size"),
			want: []string{`to = r.door["w"]`},
		},
		{
			name:    "only an example gives it a value",
			module:  counted + sample,
			refusal: reason.LooksPublished,
		},
		{
			name: "a guess needs the values too",
			module: prefix + local("alike", `[{ size = "small", arn = var.prefix }, { size = "small", arn = "b" }]`) +
				door("count = length(local.alike)", "size = local.alike[count.index].size") + sample,
			refusal: reason.LooksPublished,
		},
	})
}

func TestKeyThatCannotBeEvaluated(t *testing.T) {
	run(t, []example{{
		name:    "it does not parse, and the list is empty",
		module:  local("none", "[for d in local.doors : d if false]") + door("for_each = { for i, d in local.none : i => d }"),
		key:     "d.name +",
		refusal: reason.KeyNotPlannable,
	}, {
		name:    "try would hide the error, and every instance with it",
		module:  door("for_each = try({ for i, d in local.doors : i => d }, {})"),
		key:     "d.title",
		refusal: reason.KeyNotPlannable,
	}})
}

func TestElementsFromARemoteModule(t *testing.T) {
	module := `module "net" { source = "acme/net/aws" }` + "\n" + door("for_each = { for i, d in tolist(module.net.doors) : i => d }")
	run(t, []example{
		{name: "no key is offered", module: module, noState: true, refusal: reason.KeyNotPlannable, want: []string{"it may come from module.net"}},
		{name: "the user may choose one", module: module, noState: true, key: "d.name", want: []string{"d.name => d"}},
	})
}

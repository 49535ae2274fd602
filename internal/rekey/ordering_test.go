package rekey_test

import (
	"testing"

	"tf-fixkeys/internal/reason"
)

// hostModule is the module in ./host.
const hostModule = "-- host/main.tf --\nvariable \"name\" {}\nvariable \"peer\" { default = null }\noutput \"id\" { value = var.name }\n"

func hostCall(lines string) string {
	return "module \"host\" {\nsource = \"./host\"\n" + lines + "\n}\n"
}

// caller is a root that calls the example's module.
func caller(name, arguments string) string {
	return "-- live/" + name + "/main.tf --\nmodule \"m\" {\nsource = \"../..\"\n" + arguments + "\n}\n"
}

func TestComputedKeyOfAModuleCall(t *testing.T) {
	const counted = "count = length(local.doors)\nname = local.doors[count.index].name"
	fedBack := func(lines string) string {
		return `variable "peer" {}` + "\n" + hostCall(lines) + output("module.host[0].id") + hostModule + caller("a", "peer = module.m.o")
	}
	run(t, []example{
		{name: "a caller feeds an output back", module: fedBack(counted + "\npeer = var.peer"), want: []string{`module.host["web"].id`}},
		{name: "but the call reads no variable", module: fedBack(counted), want: []string{"module.host[local.doors[0].name].id"}},
		{
			name: "the call waits for it, and callers decide the keys",
			module: nameList + local("first", `module.host["0"].id`) +
				hostCall("for_each = { for i, n in var.names : i => n }\nname = each.value\npeer = local.first") +
				hostModule + caller("a", "") + caller("b", ""),
			refusal: reason.DependencyCycle,
		},
	})
}

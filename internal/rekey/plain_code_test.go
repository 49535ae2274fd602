package rekey_test

import (
	"testing"

	"tf-fixkeys/internal/reason"
)

const nameList = "variable \"names\" {\ntype = list(string)\ndefault = [\"web\", \"ssh\"]\n}\n"

func TestParallelListStaysInPlace(t *testing.T) {
	zones := local("zones", `["west", "east"]`)
	counted := func(line string) string {
		return nameList + door("count = length(var.names)", "name = var.names[count.index]", line)
	}
	inPlace := []string{"for i, name in var.names : name => i }", "[each.value]"}
	const pick = "zone = local.zones[count.index]"
	run(t, []example{
		{name: "lifted", module: zones + counted(pick), want: []string{"name => local.zones[i] }", "zone = each.value"}},
		{name: "under try", module: zones + counted("zone = try(local.zones[count.index], null)"), want: inPlace},
		{name: "in a branch", module: zones + counted("zone = false ? local.zones[count.index] : null"), want: inPlace},
		{name: "after &&", module: zones + counted(`on = false && local.zones[count.index] == ""`), want: inPlace},
		{name: "in a dynamic block", module: zones + counted("dynamic \"d\" {\nfor_each = []\ncontent { "+pick+" }\n}"), want: inPlace},
		{name: "from a resource", module: local("zones", "r.wall.zones") + `resource "r" "wall" {}` + "\n" + counted(pick), want: inPlace},
		{name: "made sensitive", module: local("zones", `sensitive(["a", "b"])`) + counted(pick), want: inPlace},
		{name: "a secret", module: local("zones", "var.z") + `variable "z" { sensitive = true }` + "\n" + counted(pick), want: inPlace},
		{
			name: "a conditional would convert it",
			module: nameList + local("zones", `[1, "a"]`) + `variable "on" { default = true }` + "\n" +
				door("count = var.on ? length(var.names) : 0", "name = var.names[count.index]", pick),
			want: inPlace,
		},
	})
}

func TestConditionOnTheLength(t *testing.T) {
	var examples []example
	for count, want := range map[string]string{
		"length(var.names) == 0 ? 0 : length(var.names)":         "for_each = toset(var.names)",
		"length(var.names) >= 1 ? length(var.names) : 0":         "for_each = toset(var.names)",
		"true && length(var.names) != 0 ? length(var.names) : 0": "for_each = true ? toset(var.names) : []",
		"length(var.names) > 1 ? length(var.names) : 0":          "> 1 ? toset(var.names) : []",
		"length(local.doors) > 0 ? length(var.names) : 0":        "> 0 ? toset(var.names) : []",
		"false || length(var.names) > 0 ? length(var.names) : 0": "> 0 ? toset(var.names) : []",
	} {
		examples = append(examples, example{name: count, module: nameList + door("count = "+count, "name = var.names[count.index]"), want: []string{want}})
	}
	run(t, examples)
}

func TestExpressionThatIsTheKey(t *testing.T) {
	counted := func(line string) string { return door("count = length(local.doors)", line) }
	run(t, []example{
		{name: "a template", module: counted(`id = "${local.doors[count.index].name}-${local.doors[count.index].port}"`),
			key: `"${door.name}-${door.port}"`, want: []string{"id = each.key"}},
		{name: "a number", module: counted("port = local.doors[count.index].port"), key: "door.port", want: []string{"port = each.value.port"}},
		{name: "a loop's variable of the same name", module: counted(`id = [for door in [{ name = 1 }] : "${door.name}${local.doors[count.index].name}"]`),
			key: `"${door.name}${door.name}"`, want: []string{`"${door.name}${each.value.name}"`}},
		{
			name: "with the position",
			module: local("zones", `["west", "east"]`) + counted("zone = local.zones[count.index]\nport = local.doors[count.index].port") +
				output("[r.door[*].id, r.door[1].id]"),
			key: "local.zones[i]",
			want: []string{
				"{ for i, door in local.doors : local.zones[i] => door }", "zone = each.key",
				"for i, door in local.doors : r.door[local.zones[i]].id", "r.door[local.zones[1]].id",
			},
		},
	})
}

func TestVariableNamedEach(t *testing.T) {
	counted := func(line string) string { return nameList + door("count = length(var.names)", line) }
	const name = "var.names[count.index]"
	run(t, []example{
		{name: "a value", module: counted("a = [for i, each in [1] : [each, " + name + ", " + name + "]]"), want: []string{"for i, item in [1] : [item, each.key, each.key]"}},
		{name: "a key", module: counted("a = [for each, item in [1] : [each, item, " + name + "]]"), want: []string{"for item2, item in [1] : [item2, item, each.key]"}},
		{name: "not in scope", module: counted("a = [for each in [" + name + "] : each]"), want: []string{"for each in [each.key] : each"}},
		{name: "beside a comment", module: counted("a = [for i, /* c */ each in [1] : " + name + "]"), refusal: reason.NameHidden},
		{name: "an iterator", module: counted("dynamic \"each\" {\nfor_each = []\ncontent { a = " + name + " }\n}"), refusal: reason.NameHidden},
	})
}

func TestLiteralIsWrittenOnce(t *testing.T) {
	counted := door(`count = length(["a", "b"])`, `name = ["a", "b"][count.index]`)
	const hashed = `{ for n in ["a", "b"] : md5(n) => n }`
	run(t, []example{
		{name: "one reader", module: counted, want: []string{`toset(["a", "b"])`}},
		{name: "two", module: counted + output("r.door[*].id"), want: []string{`door_items = ["a", "b"]`, "toset(local.door_items)"}},
		{name: "a branch that is not always taken", module: door("for_each = true ? "+hashed+" : {}") + output("keys(r.door)"), lacks: []string{"door_items"}},
		{
			name:   "a loop that may have no elements",
			module: door(`for_each = merge([for wall in ["north"] : `+hashed+"]...)") + output("keys(r.door)"),
			key:    "n",
			lacks:  []string{"door_items"},
		},
		{
			name: "a block in JSON",
			module: local("m", hashed) + `resource "r" "lock" { for_each = local.m }` + "\n" + output("keys(local.m)") +
				"-- door.tf.json --\n" + `{"resource": {"r": {"door": {"for_each": "${local.m}"}}}}`,
			update: true,
			want:   []string{`m = { for n in ["a", "b"] : n => n }`},
		},
	})
}

func TestIdentityLoop(t *testing.T) {
	const loop = "{ for i, n in var.names : i => n }"
	run(t, []example{
		{name: "in a local", module: nameList + local("m", loop) + door("for_each = local.m"), want: []string{"m = toset(var.names)"}},
		{name: "read as a map", module: nameList + local("m", loop) + door("for_each = local.m") + output("local.m"), want: []string{"n => n"}},
		{name: "with a filter", module: nameList + door(`for_each = { for i, n in var.names : i => n if n != "" }`), want: []string{"n => n if"}},
		{name: "with a comment", module: nameList + door("for_each = { for i, n in var.names : i => n /* all */ }"), want: []string{"n => n /* all */"}},
		{name: "of numbers", module: local("ports", "[80, 22]") + door("for_each = { for i, n in local.ports : i => n }"), key: "n", want: []string{"n => n"}},
		{name: "over a map", module: local("m", `{ a = "x" }`) + door("for_each = { for n in local.m : md5(n) => n }"), key: "n", want: []string{"n => n"}},
		{name: "with a comment in front", module: nameList + door("for_each = { /* all */ for i, n in var.names : i => n }"), want: []string{"/* all */", "n => n"}},
		{name: "over several lines", module: nameList + door("for_each = { for i, n in true ?\nvar.names : var.names : i => n }"), want: []string{"n => n"}},
		{
			name:   "over what may be no map",
			module: `variable "m" { default = { a = "x" } }` + "\n" + door("for_each = { for k, n in var.m : md5(n) => n }"),
			key:    "k",
			want:   []string{"k => n"},
		},
	})
}

func TestLiteralPositionInAnInput(t *testing.T) {
	keyed := func(entry string) string { return nameList + door("for_each = { for i, n in var.names : "+entry+" }") }
	translated := []string{`r.door[local.door_new_keys["`}
	run(t, []example{
		{name: "the first", module: keyed("i => n") + output(`r.door["0"].id`), want: []string{"r.door[var.names[0]].id"}},
		{name: "with a filter", module: keyed(`i => n if n != ""`) + output("r.door[0].id"), want: translated},
		{name: "in a longer key", module: keyed(`"n${i}" => n`) + output(`r.door["n0"].id`), want: translated},
		{name: "counted from one", module: keyed("i + 1 => n") + output(`r.door["1"].id`), want: translated},
		{name: "with a leading zero", module: keyed("i => n") + output(`try(r.door["01"].id, null)`), want: translated},
		{name: "in a set", module: nameList + door("for_each = toset([for i, n in var.names : tostring(i)])") + output(`r.door["0"].id`), want: translated},
		{
			name:   "in an inner loop",
			module: nameList + door("for_each = merge([for names in [var.names] : { for i, n in names : i => n }]...)") + output(`r.door["0"].id`),
			key:    "n",
			want:   translated,
		},
		{
			name:   "among merged keys",
			module: nameList + door(`for_each = merge({ for i, n in var.names : i => n }, { "9" = "main" })`) + output(`r.door["9"].id`),
			want:   []string{`}["9"].id`},
		},
		{name: "with a default", module: keyed("i => n") + output(`lookup(r.door, "5", null)`), want: []string{"local.door_old_keys"}},
	})
}

func TestTypedOutputs(t *testing.T) {
	call := func(repeat, outputType string) string {
		return "module \"host\" {\nsource = \"./host\"\n" + repeat + "\n}\n-- host/main.tf --\nvariable \"name\" {}\n" +
			"output \"id\" {\n" + outputType + "\nvalue = var.name\n}\n"
	}
	const counted = "count = length(var.names)\nname = var.names[count.index]"
	splat := nameList + output("module.host[*].id")
	run(t, []example{
		{name: "a list", module: splat + call(counted, "type = string"), want: []string{"tolist([for name in"}},
		{name: "a tuple", module: splat + call(counted, ""), lacks: []string{"tolist("}},
		{
			name:    "an empty list",
			module:  splat + call(counted, "type = string") + "-- a.tfvars --\nnames = []\n-- b.tfvars --\nnames = [\"web\"]\n",
			refusal: reason.KeysObserved,
		},
		{
			name:   "a map",
			module: nameList + output("module.host") + call("for_each = { for i, n in var.names : i => n }\nname = each.value", "type = string"),
			want:   []string{"tomap({"},
		},
	})
}

func TestConditionalConvertsNothingAfterAnEdit(t *testing.T) {
	const on = `variable "on" { default = true }` + "\n"
	picking := func(list string) string {
		return on + nameList + door("count = var.on ? length(var.names) : 0", "name = var.names[count.index]", "port = "+list+"[count.index]")
	}
	run(t, []example{
		{name: "a literal", module: local("ports", "[80, 22]") + picking("local.ports"), want: []string{"port = local.ports[each.value]"}},
		{name: "a declared type", module: "variable \"ports\" {\ntype = list(number)\ndefault = [80, 22]\n}\n" + picking("var.ports"), want: []string{"name => var.ports[i]"}},
		{
			name:   "the list itself",
			module: on + local("ports", "[80, 22]") + door("count = var.on ? length(local.ports) : 0", "port = local.ports[count.index]"),
			key:    "port",
			want:   []string{"port => port if var.on }"},
		},
		{
			name:   "a negated condition",
			module: on + nameList + door("count = !var.on ? 0 : length(var.names)", "name = var.names[count.index]"),
			want:   []string{"for_each = var.on ? toset(var.names) : []"},
		},
	})
}

func TestReaderSearchesTheList(t *testing.T) {
	named := nameList + door("count = length(var.names)", "name = var.names[count.index]")
	run(t, []example{
		{name: "for an element", module: named + output(`r.door[index(var.names, "ssh")].id`), want: []string{`r.door["ssh"].id`}},
		{name: "for a name", module: countedDoors + output(`r.door[index(local.doors[*].name, "ssh")].id`), want: []string{`r.door["ssh"].id`}},
		{name: "for another attribute", module: countedDoors + output(`r.door[index(local.doors[*].port, 22)].id`), want: []string{"local.doors[index("}},
		{name: "another list", module: named + output(`r.door[index(["a"], "a")].id`), want: []string{"var.names[index("}},
		{name: "for a number, under try", module: named + output(`try(r.door[index(var.names, 1)].id, null)`), want: []string{"var.names[index("}},
		{name: "for nothing", module: named + output(`r.door[index(var.names)].id`), want: []string{"var.names[index("}},
		{name: "with expanded arguments", module: named + output(`r.door[index(var.names, ["ssh"]...)].id`), want: []string{"var.names[index("}},
		{name: "with a comment", module: named + output(`r.door[index(var.names, /* admin */ "ssh")].id`), want: []string{"/* admin */"}},
		{
			name:   "of numbers",
			module: local("ports", "[80, 22]") + door("count = length(local.ports)", "port = local.ports[count.index]") + output("r.door[index(local.ports, 22)].id"),
			want:   []string{"local.ports[index("},
		},
		{
			name:   "with another function",
			module: local("ids", `["1", "0"]`) + door("count = length(local.ids)", "name = local.ids[count.index]") + output("r.door[element(local.ids, 0)].id"),
			want:   []string{"local.ids[element("},
		},
	})
}

func TestCountOverAMap(t *testing.T) {
	counted := func(count, line string) string {
		return local("m", `{ a = 1, b = "x" }`) + door("count = "+count, "k = keys(local.m)[count.index]", "v = values(local.m)[count.index]", line)
	}
	inPlace := []string{"v = local.m[each.key]"}
	run(t, []example{
		{name: "alone", module: counted("length(local.m)", ""), want: []string{"for_each = local.m", "v = each.value"}},
		{name: "with the position", module: counted("length(local.m)", "i = count.index"), want: inPlace},
		{name: "under a condition", module: counted("true ? length(local.m) : 0", ""), want: inPlace},
		{name: "with other keys", module: counted("length(local.m)", ""), key: "upper(each.value)", want: []string{"values(local.m)[each.value.index]"}},
		{name: "with a comment", module: counted("length(local.m)", "w = values(local.m)[/* same */ count.index]"), want: []string{"/* same */"}},
		{
			name: "a map that is no operand",
			module: local("m", "{ a = 1 }") + door("count = length(keys(true ? local.m : {}))", "k = keys(true ? local.m : {})[count.index]",
				"v = values(true ? local.m : {})[count.index]", "i = count.index"),
			want: []string{"values(true ? local.m : {})["},
		},
	})
}

func TestLiteralPositionInATrigger(t *testing.T) {
	const lock = "resource \"r\" \"lock\" {\nlifecycle { replace_triggered_by = [r.door[0].id] }\n}\n"
	run(t, []example{
		{name: "fixed keys", module: countedDoors + lock, want: []string{`[r.door["web"].id]`}},
		{name: "keys from an input", module: nameList + door("count = length(var.names)", "name = var.names[count.index]") + lock, refusal: reason.AddressHasNoNewKey},
		{
			name:    "positions as keys",
			module:  nameList + door("for_each = { for i, n in var.names : i => n }") + lock,
			refusal: reason.AddressHasNoNewKey,
			want:    []string{"allows no computed key"},
		},
	})
}

func TestReaderWhereTheListIsHidden(t *testing.T) {
	named := nameList + door("count = length(var.names)", "name = var.names[count.index]")
	run(t, []example{
		{name: "by a loop", module: named + output(`[for var in [{ names = ["ssh"] }] : r.door[index(var.names, "ssh")].id]`), refusal: reason.NameHidden},
		{
			name:    "by an iterator",
			module:  named + "resource \"r\" \"wall\" {\ndynamic \"var\" {\nfor_each = [1]\ncontent { door = r.door[0].id }\n}\n}",
			refusal: reason.NameHidden,
		},
		{name: "not in the loop's collection", module: named + output("[for var in [r.door[0].id] : var]"), want: []string{"r.door[var.names[0]].id"}},
		{
			name:   "from a keyed block",
			module: nameList + door("for_each = { for i, n in var.names : i => n }") + output(`[for var in [1] : r.door["0"].id]`),
			want:   []string{`r.door[local.door_new_keys["0"]].id`},
		},
	})
}

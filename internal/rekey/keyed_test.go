package rekey_test

import (
	"testing"

	"tf-fixkeys/internal/reason"
)

// keyedDoors gives r.door the keys of local.m, which are positions in a list.
func keyedDoors(list string) string {
	return local("m", "{ for i, d in "+list+" : i => d }") + door("for_each = local.m")
}

// restored is local.m with its old keys.
const restored = "{ for key, value in local.m : lookup(local.door_old_keys, key, key) => value }"

func TestReadersThatNeedTheOldKeys(t *testing.T) {
	var examples []example
	for reader, want := range map[string]string{
		"keys(local.m)[0]":                        "keys(" + restored + ")[0]",
		`{ for e in ["dev"] : e => local.m }`:     "e => " + restored,
		"merge(local.m, { other = 1 })":           "merge(" + restored + ", { other = 1 })",
		"length(keys(local.m)...)":                "length(keys(" + restored + ")...)",
		"[for i, k in keys(local.m) : [i, k]]":    "in keys(" + restored + ")",
		"length(local.m)":                         "value = length(local.m)",
		"{ for k, d in local.m : d.port => [k] }": "[lookup(local.door_old_keys, k, k)]",
		`local.m["0"].port`:                       `local.m["ssh"].port`,
		`contains(keys(local.m), "ssh")`:          "contains(keys(" + restored + `), "ssh")`,
		`try(local.m["ssh"], null)`:               `local.m[local.door_new_keys["ssh"]]`,
	} {
		examples = append(examples, example{name: reader, module: keyedDoors("local.sorted") + output(reader), want: []string{want}})
	}
	run(t, examples)
}

func TestBlocksThatNeedTheOldKeys(t *testing.T) {
	run(t, []example{{
		name:   "an argument of an import",
		module: keyedDoors("local.doors") + "import {\nto = r.wall\nidentity = local.m\n}",
		want:   []string{"identity = " + restored},
	}, {
		name: "a set that may be another set",
		module: `variable "on" { default = true }` + "\n" + local("s", "toset([for d in local.doors : md5(d.name)])") +
			door("for_each = local.s") + `resource "r" "lock" { for_each = var.on ? local.s : toset(["main"]) }`,
		want: []string{`var.on ? toset(values(local.s)) : toset(["main"])`},
	}, {
		name:    "a merge with maps that cannot be told apart",
		module:  local("more", "[{ web = 1 }]") + door("for_each = merge({ for i, d in local.doors : i => d }, local.more...)"),
		refusal: reason.KeysNotFollowed,
	}})
}

func TestListOfKeysInTheSameOrder(t *testing.T) {
	// The names sort as the hashes do, so only the use of a position needs the old keys.
	hashed := local("m", `{ for d in local.doors : "${d.name}-${md5(d.name)}" => d }`) + door("for_each = local.m")
	run(t, []example{
		{name: "values", module: hashed + output("values(local.m)"), want: []string{"value = values(local.m)"}},
		{name: "positions", module: hashed + output("[for i, k in keys(local.m) : i]"), want: []string{"in keys(" + restored + ") : i]"}},
		{
			name:   "positions in a dynamic block",
			module: hashed + "resource \"r\" \"wall\" {\ndynamic \"gap\" {\nfor_each = keys(local.m)\ncontent { n = gap.key }\n}\n}",
			want:   []string{"for_each = keys(" + restored + ")", "n = gap.key"},
		},
	})
}

func TestLookupThatWorksOutTheKey(t *testing.T) {
	const loop = "{ for d in local.doors : md5(jsonencode(d)) => d }"
	reader := func(value string) string { return output("[for d in local.doors : " + value + "]") }
	translated := []string{"r.door[local.door_new_keys[md5(jsonencode(d"}
	run(t, []example{
		{name: "as the origin does", module: door("for_each = "+loop) + reader("r.door[md5(jsonencode(d))]"), want: []string{"r.door[d.name]"}},
		{
			name:   "for an element that the origin leaves out",
			module: door("for_each = { for d in local.doors : md5(jsonencode(d)) => d if d.port > 22 }") + reader("r.door[md5(jsonencode(d))]"),
			want:   translated,
		},
		{name: "where an error is caught", module: door("for_each = "+loop) + reader("try(r.door[md5(jsonencode(d))], null)"), want: translated},
		{
			name:   "among merged keys",
			module: door("for_each = merge("+loop+", { main = {} })") + reader("r.door[md5(jsonencode(d))]"),
			want:   []string{"lookup(local.door_old_keys, key, key) => door }[md5(jsonencode(d))]"},
		},
		{name: "by a literal that is no key", module: door("for_each = "+loop) + reader("try(r.door[null], 0)"), want: []string{"d.name => d"}},
		{
			name: "with a comment",
			module: local("hashes", "[for d in local.doors : md5(jsonencode(d /* all */))]") + local("total", "length(local.hashes)") +
				door("for_each = toset(local.hashes)") + reader("r.door[md5(jsonencode(d /* all */))]"),
			want: translated,
		},
	})
}

func TestKeyUsedAsData(t *testing.T) {
	using := func(forEach string) string { return door("for_each = "+forEach, "title = each.key") }
	fromTable := []string{"title = local.door_old_keys[each.key]"}
	run(t, []example{
		{name: "the value makes it", module: using("{ for d in local.doors : md5(d.name) => d }"), want: []string{"title = md5(each.value.name)"}},
		{name: "the value is a part", module: using("{ for d in local.doors : md5(d.name) => d.port }"), want: fromTable},
		{name: "the value is the loop's key", module: using("{ for i, d in local.doors : md5(d.name) => i }"), want: fromTable},
		{name: "the key has several lines", module: using("{ for d in local.doors : md5(\nd.name\n) => d }"), want: fromTable},
		{
			name:   "the value is that of an outer loop",
			module: using(`merge([for wall in ["north"] : { for d in local.doors : md5(d.name) => wall }]...)`),
			want:   fromTable,
		},
	})
}

func TestKeyVariable(t *testing.T) {
	run(t, []example{
		{name: "dropped", module: door("for_each = { for i, d in local.doors : i => d }"), want: []string{"{ for d in local.doors : d.name => d }"}},
		{name: "still read", module: door("for_each = { for i, d in local.doors : i => i }"), want: []string{"{ for i, d in local.doors : d.name => i }"}},
	})
}

func TestEarlierTrigger(t *testing.T) {
	triggeredBy := func(value string) string {
		return local("m", "{ for d in local.doors : md5(jsonencode(d)) => d }") + local("door_old_keys", "{}") +
			door("for_each = local.m", "lifecycle { replace_triggered_by = [terraform_data.earlier[each.key].id] }") +
			"resource \"terraform_data\" \"earlier\" {\nfor_each = local.m\ntriggers_replace = " + value + "\n}"
	}
	addsOne := []string{"[terraform_data.door_trigger[each.key].id, terraform_data.earlier[each.key].id]"}
	run(t, []example{
		{
			name:   "it follows the old key",
			module: triggeredBy("lookup(local.door_old_keys, each.key, each.key)"),
			want:   []string{"replace_triggered_by = [terraform_data.earlier[each.key].id]"},
		},
		{name: "another function", module: triggeredBy("try(local.door_old_keys, each.key, each.key)"), want: addsOne},
		{name: "no default", module: triggeredBy("lookup(local.door_old_keys, each.key)"), want: addsOne},
	})
}

func TestWaitThatOnlyTheOldKeyMade(t *testing.T) {
	const key = `"${d.name}-${r.wall.id}"`
	keyed := func(forEach string) string { return `resource "r" "wall" {}` + "\n" + door("for_each = "+forEach) }
	advice := []string{"no longer waits for r.wall"}
	run(t, []example{
		{name: "a map loses it", module: keyed("{ for d in local.doors : " + key + " => d }"), noState: true, update: true, want: advice},
		{name: "a set keeps it in its values", module: keyed("toset([for d in local.doors : " + key + "])"), noState: true, update: true, lacks: advice},
	})
}

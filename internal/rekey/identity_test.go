package rekey_test

import (
	"regexp"
	"testing"

	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
	"tf-fixkeys/rewrite"
)

func byPosition(list string, arguments ...string) string {
	return local("items", list) + door(append([]string{"for_each = { for i, x in local.items : i => x }"}, arguments...)...)
}

func typed(element, list string) string {
	return "variable \"items\" {\ntype = list(" + element + ")\ndefault = " + list + "\n}\n"
}

var keyInReason = regexp.MustCompile("by `(.*?)`")

// outcomeOf is the class and the key of the first re-key, or the code of its refusal.
func outcomeOf(t *testing.T, x example) string {
	t.Helper()
	view, m, opts := x.load(t)
	rules := map[patterns.Rule]bool{}
	for _, rule := range patterns.Definitions() {
		rules[rule.Name] = rule.Rekeys
	}
	findings := rewrite.Module(patterns.Analyse(view, m), rewrite.Options{Rules: rules, Rekey: opts})
	if len(findings) == 0 {
		t.Fatal("no rule finds anything")
	}
	fix := findings[0].Fix()
	if fix.Class == edit.None {
		return string(fix.Reason.Code)
	}
	return string(fix.Class) + " " + keyInReason.FindStringSubmatch(fix.Reason.Summary)[1]
}

func TestIdentity(t *testing.T) {
	const loop = "for_each = { for i, x in var.items : i => x }"
	apps := local("apps", `{ shop = [{ name = "web", port = 1 }], blog = [{ name = "ssh", port = 2 }] }`)
	nested := func(element string) string {
		return apps + byPosition("flatten([for app, rules in local.apps : [for r in rules : "+element+"]])")
	}
	hashed := func(list, key string) string {
		return local("items", list) + door("for_each = { for k, x in local.items : "+key+" => x }")
	}
	counted := func(name, list string, arguments ...string) string {
		return local(name, list) + door(append([]string{"count = length(local." + name + ")"}, arguments...)...)
	}
	const item = "n = local.items[count.index]"
	users := local("users", `[{ name = "bo", role = "dev" }]`) + local("names", `["web"]`) + local("sizes", `{ web = "s" }`) + local("app_version", `"1"`)
	merged := func(app, key string) string {
		return local("apps", `{ "`+app+`" = [{ name = "a-b" }] }`) + door("for_each = merge([for k, rs in local.apps : { for i, r in rs : "+key+" => r }]...)")
	}
	for _, c := range []struct{ name, module, want string }{
		{"a name before a setting", byPosition(`[{ class = "a", identifier = "b" }]`), "rekey x.identifier"},
		{"the name of what the list holds", local("vpcs", `[{ vpc_name = "a", team = "b" }]`) + door("for_each = { for i, x in local.vpcs : i => x }"), "rekey x.vpc_name"},
		{"the only name", byPosition(`[{ db_name = "a", size = 1 }]`), "rekey x.db_name"},
		{"a foreign name", byPosition(`[{ subnet_name = "a", size = 1 }]`), `unsafe "${x.subnet_name}-${x.size}"`},
		{"a foreign id", byPosition(`[{ vpc_id = "a", cidr = "b" }]`), `unsafe "${x.cidr}-${x.vpc_id}"`},
		{"the name of a setting", byPosition(`[{ sku_name = "a", size = 1 }]`), "no-identity"},
		{"a network", byPosition(`[{ cidr = "a", zone = "b" }]`), "rekey x.cidr"},
		{"a network in a rule", byPosition(`[{ cidr = "a", port = 1 }]`), `unsafe "${x.cidr}-${x.port}"`},
		{"a zone beside a size", byPosition(`[{ zone = "a", size = 1 }]`), `unsafe "${x.zone}-${x.size}"`},
		{"a role of what cannot be in the key", byPosition(`[{ role = "a", teams = ["b"] }]`), "no-identity"},
		{"whole documents", local("manifests", `["a"]`) + door("for_each = { for i, x in local.manifests : i => x }"), "no-identity"},
		{"prose", byPosition(`[{ description = "a" }]`), "no-identity"},
		{"no prose or secret in a guess", byPosition(`[{ role = "a", team = "b", why = "it was asked for", token = "c" }]`), `unsafe "${x.team}-${x.role}"`},
		{"a name that one element lacks", byPosition(`[{ name = "a" }, {}]`), "no-identity"},
		{"an optional name", typed("object({ name = optional(string), role = string })", `[{ name = "a", role = "b" }]`) + door(loop), "unsafe x.role"},
		{"a name with a default in the type", typed(`object({ name = optional(string, "a"), role = string })`, `[{ role = "b" }]`) + door(loop), `unsafe "${x.name}-${x.role}"`},
		{"an optional name further down", typed("object({ name = string, in = object({ name = optional(string), on = bool }) })", `[{ name = "a", in = { on = true } }]`) + door(loop), "rekey x.name"},
		{"a name read with a default", byPosition(`[{ name = "a" }]`, `n = lookup(each.value, "name", "b")`), "no-identity"},
		{"the same default in a guess", byPosition(`[{ name = "a", role = "b" }]`, `n = try(each.value.name, "c")`), `unsafe "${try(x.name, "c")}-${x.role}"`},
		{"a default of null", byPosition(`[{ name = "a", role = "b" }]`, `n = try(each.value.name, null)`), "unsafe x.role"},
		{"a default in an earlier loop", byPosition(`[for d in local.doors : { name = lookup(d, "name", null) }]`), "no-identity"},
		{"bare names", byPosition(`["a"]`, "size = local.sizes[each.value]"), "rekey x"},
		{"bare settings", byPosition(`["a"]`, `instance_type = "t3.${each.value}"`), "no-identity"},
		{"nested loops", nested("{ app = app, name = r.name }"), `rekey "${x.app}-${x.name}"`},
		{"a whole inner element", nested("{ app = app, rule = r }"), `rekey "${x.app}-${x.rule.name}"`},
		{"a merged inner element", nested("merge(r, { key = app })"), `rekey "${x.key}-${x.name}"`},
		{"the author's key", nested(`{ key = "${app}.${r.name}" }`), "rekey x.key"},
		{"an outer loop that is lost", nested("r"), "unsafe x.name"},
		{"lists that are joined", apps + byPosition("flatten([for rules in local.apps : rules])"), "unsafe x.name"},
		{"an inner loop with no name", nested("{ app = app, port = r.port }"), `unsafe "${x.app}-${x.port}"`},
		{"a product", byPosition(`tolist(setproduct(["a"], local.doors))`), `rekey "${x[0]}-${x[1].name}"`},
		{"objects from a product", byPosition(`[for p in setproduct(["a"], ["b"]) : { name = p[0], to = p[1] }]`), `rekey "${x.name}-${x.to}"`},
		{"a rest that is no identity", hashed(`{ a = { role = "r", rules = [] } }`, `"${x.role}-${md5(jsonencode(x.rules))}"`), "rekey k"},
		{"a hash of short attributes", hashed(`[{ role = "r", team = "t" }]`, "md5(jsonencode(x))"), `rekey "${x.team}-${x.role}"`},
		{"a hash of more than that", hashed(`[{ role = "r", team = "t", rules = [] }]`, "md5(jsonencode(x))"), `unsafe "${x.team}-${x.role}"`},
		{"a hash of a sentence", hashed(`[{ text = "to be or not" }]`, "md5(x.text)"), "key-is-content"},
		{"one hash for all", hashed(`[{ role = "r" }]`, `"${x.role}-${md5("v1")}"`), "rekey x.role"},

		{"a hash of a password", hashed(`[{ user = "a", pass = "p" }]`, `"${x.user}-${md5(x.pass)}"`), "unsafe x.user"},
		{"a hash of a webhook", hashed(`["https://hooks.example/a/b"]`, "md5(x)"), "key-looks-secret"},
		{"a hash of a part of a secret", hashed(`[{ secret = { word = "a" } }]`, "md5(x.secret.word)"), "no-identity"},
		{"a hash of what feeds a password", local("items", `[{ word = "a" }]`) + door("for_each = { for x in local.items : md5(x.word) => x }", "password = each.value.word"), "key-looks-secret"},
		{"an element that feeds a password", byPosition(`["a"]`, "password = each.value"), "key-looks-secret"},
		{"values in a list of secrets", counted("secrets", `[{ of = "a", value = "b" }]`, "n = local.secrets[count.index]"), "no-identity"},
		{"names in a list of secrets", counted("secrets", `[{ name = "a", value = "b" }]`, "n = local.secrets[count.index]"), "rekey secret.name"},
		{"longer names in a list of secrets", counted("secrets", `[{ db_name = "a", value = "b" }]`, "n = local.secrets[count.index]"), "rekey secret.db_name"},
		{"logins in a list of secrets", counted("secrets", `[{ login = "a", value = "b" }]`, "n = local.secrets[count.index]"), "rekey secret.login"},
		{"keys of values in a list of secrets", counted("secrets", `[{ key = "a", value = "b" }]`, "n = local.secrets[count.index]"), "rekey secret.key"},
		{"an API key", byPosition(`[{ vendor = "a", key = "aB1cD2eF3gH" }]`), "unsafe x.vendor"},
		{"an SSH key", byPosition(`[{ user = "a", key = "ssh-rsa AAAA" }]`), "unsafe x.user"},

		{"switches", byPosition(`[true]`), "no-identity"},
		{"sentences", byPosition(`["to be or not"]`), "no-identity"},
		{"names of several words", byPosition(`["Site Reliability Team"]`, "name = each.value"), "rekey x"},
		{"JSON", byPosition(`["{}"]`), "no-identity"},
		{"assignments", byPosition(`["A=1"]`), "no-identity"},
		{"amounts", counted("items", `[100]`, item), "no-identity"},
		{"ports", counted("items", `[100]`, "port = local.items[count.index]"), "rekey item"},
		{"amounts that the old key shows", hashed(`[100]`, `"${x}-${md5(jsonencode([x, local.doors]))}"`), "rekey x"},
		{"numbers in an inner loop", apps + byPosition("flatten([for app, rules in local.apps : [for n in [100] : { app = app, n = n }]])"), `rekey "${x.app}-${x.n}"`},
		{"roles that name the instances", users + counted("items", "local.users[*].role", "name = local.items[count.index]"), "rekey item"},
		{"several names in one", byPosition(`[{ names = "a,b" }]`), "unsafe x.names"},
		{"the values of a map", users + counted("items", "values(local.sizes)", item), "rekey keys(local.sizes)[i]"},
		{"the same in a loop", users + byPosition("values(local.sizes)"), "no-identity"},
		{"a splat of a role", users + counted("items", "local.users[*].role", item), "rekey local.users[i].name"},
		{"a splat of a name", users + counted("items", "local.users[*].name", item), "rekey item"},
		{"distinct roles", users + counted("items", "distinct(local.users[*].role)", item), "rekey item"},
		{"filtered roles", users + counted("items", `[for u in local.users : u.role if u.name != ""]`, item), "no-identity"},
		{"a lookup", users + counted("items", "[for n in local.names : local.sizes[n]]", item), "rekey local.names[i]"},
		{"a version in a template", users + counted("items", `[for n in local.names : "${n}:${local.app_version}"]`, item), "rekey local.names[i]"},
		{"a parallel list of names", users + counted("items", `["a"]`, item, "name = local.names[count.index]"), "rekey local.names[i]"},
		{"settings that name the instances", counted("tiers", `["a"]`, `name = "sg-${local.tiers[count.index]}"`), "rekey tier"},
		{"but not with the position", counted("tiers", `["a"]`, `name = "${local.tiers[count.index]}-${count.index}"`), "no-identity"},
		{"nor the name of a SKU", counted("skus", `["a"]`, `sku = { name = local.skus[count.index] }`), "no-identity"},
		{"nor a name in a nested block", counted("skus", `["a"]`, `plan { name = local.skus[count.index] }`), "no-identity"},

		{"a separator that no outer key holds", merged("shop", `"${k}-${i}"`), `rekey "${k}-${r.name}"`},
		{"one that an outer key holds", merged("shop-eu", `"${k}-${i}"`), `rekey "${k}/${r.name}"`},
		{"two that it holds", merged("shop-eu/1", `"${i}-${k}"`), `rekey "${r.name}:${k}"`},
		{"the old key's separator", merged("shop-eu", `"${k}.${i}"`), `rekey "${k}.${r.name}"`},

		{"a namespace", byPosition(`[{ name = "a", namespace = "b" }]`), `rekey "${x.namespace}-${x.name}"`},
		{"an ID needs none", byPosition(`[{ id = "a", namespace = "b" }]`), "rekey x.id"},
		{"a rest that lacks it", hashed(`[{ name = "a", namespace = "b", on = [] }]`, `"${x.name}-${md5(jsonencode(x))}"`), `rekey "${x.name}-${x.namespace}"`},
		{"a DNS record", byPosition(`[{ name = "a", type = "MX" }]`), `rekey "${x.name}-${x.type}"`},
		{"another type", byPosition(`[{ name = "a", type = "ssd", port = 1, cidr = "c", protocol = "tcp" }]`), "rekey x.name"},
		{"a membership", counted("grants", `[{ login = "a", team = "b" }]`, "n = local.grants[count.index]"), `rekey "${grant.team}-${grant.login}"`},
		{"a name tested for null", byPosition(`[{ name = "a" }]`, `n = each.value.name != null ? 1 : 0`), "no-identity"},
		{"a filter on null", door("for_each = { for i, x in local.doors : i => x if x.name != null }"), "rekey x.name"},
		{"a precondition on null", byPosition(`[{ name = "a" }]`, "lifecycle {\nprecondition {\ncondition = each.value.name != null\nerror_message = \"no name\"\n}\n}"), "rekey x.name"},
		{"a network beside ports", byPosition(`[{ cidr = "a", ports = [1] }]`), "no-identity"},
		{"a name in metadata", byPosition(`[{ metadata = { name = "a", namespace = "b" }, replicas = 1 }]`), `rekey "${x.metadata.namespace}-${x.metadata.name}"`},
		{"an attribute named as the list", counted("queues", `[{ queue = "a", wait = 1 }]`, "n = local.queues[count.index]"), "rekey queue.queue"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outcomeOf(t, example{module: c.module}); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestSpellingsOfAKey(t *testing.T) {
	counted := door("count = length(local.doors)", "port = local.doors[count.index].port")
	for key, want := range map[string]string{
		"each.value.name":                          "door.name",
		"local.doors[ count.index ].name":          "door.name",
		"element(local.doors, count.index).name":   "door.name",
		`lookup(local.doors[count.index], "name")`: `lookup(door, "name")`,
		`"${each.value.name}-${count.index}"`:      `"${door.name}-${i}"`,
		"local.sorted[count.index].name":           "local.sorted[i].name",
		`"each.value-${each.value.name}"`:          `"each.value-${door.name}"`,
	} {
		if got := outcomeOf(t, example{module: counted, key: key}); got != "rekey "+want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
	if got := outcomeOf(t, example{module: byPosition("local.doors"), key: "each.value.port"}); got != "rekey x.port" {
		t.Errorf("got %s for a loop", got)
	}
}

func TestSuggestedKeys(t *testing.T) {
	run(t, []example{{
		name:    "a flag for each that works",
		module:  byPosition(`[{ size = "a", type = "t", password = "p" }, { size = "b", type = "t", password = "q" }]`),
		key:     "x.type",
		refusal: reason.KeyDuplicate,
		want:    []string{"--key 'r.door=x.size'"},
		lacks:   []string{"=x.type'", "password"},
	}, {
		name:    "quoted for the shell",
		module:  byPosition(`[{ name = "a" }]`, `n = try(each.value.name, "it's")`),
		refusal: reason.NoIdentity,
		want:    []string{`--key 'r.door=try(x.name, "it'\''s")'`},
	}})
}

func TestTriggerContent(t *testing.T) {
	keyed := func(key string) string { return door("for_each = { for i, d in local.doors : " + key + " => d }") }
	run(t, []example{
		{name: "no position", module: keyed(`"${d.name}-${i}-${md5(d.port)}"`), want: []string{"d.name => md5(d.port)"}, lacks: []string{"${i}"}},
		{name: "none for a hashed position", module: keyed("md5(i)"), lacks: []string{"trigger"}},
		{name: "no time", module: keyed(`"${md5(d.port)}-${timestamp()}"`), noState: true, want: []string{"d.name => md5(d.port)"}, lacks: []string{"timestamp"}},
		{
			name: "nor through a local", module: local("now", `formatdate("YYYY", timestamp())`) + keyed(`"${d.name}-${local.now}"`),
			noState: true, lacks: []string{"trigger"},
		},
		{name: "no copy", module: door("for_each = { for d in local.doors : uuid() => d }", "n = each.value.port"), noState: true, lacks: []string{"uuid"}},
		{name: "uuid() as a default", module: keyed("md5(try(d.port, uuid()))"), noState: true, refusal: reason.TriggerNotPlannable},
		{
			name:   "in a merged map",
			module: door(`for_each = merge({ other = {} }, { for i, d in local.doors : "${i}-${md5(d.port)}" => d })`),
			want:   []string{"lookup({ for d in local.doors : d.name => md5(d.port) }, each.key, null)"},
		},
	})
}

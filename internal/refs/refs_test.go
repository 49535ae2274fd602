package refs_test

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/refs"
)

// load gives a module with some locals, separated by semicolons, beside a called module.
func load(t *testing.T, locals string) (refs.Tracer, *config.Module) {
	t.Helper()
	view, m := configtest.Load(t, `-- main.tf --
locals {
`+strings.ReplaceAll(locals, ";", "\n")+`
}
module "child" {
  source = "./child"
  in     = local.in
}
module "many" {
  source   = "./child"
  for_each = var.names
  in       = local.other
}
module "remote" {
  source = "acme/queue/aws"
  in     = local.remote
}
-- child/main.tf --
variable "in" {}
output "same" { value = { inner = var.in } }
output "own" { value = { for x in var.list : x.own => x } }
`)
	return refs.Tracer{View: view}, m
}

func texts(nodes []*config.Node) string {
	var all []string
	for _, n := range nodes {
		all = append(all, n.Text())
	}
	return strings.Join(all, " ")
}

func TestKeys(t *testing.T) {
	const loop = "{ for x in var.list : x.name => x }"
	for locals, want := range map[string]string{
		"a = (local.b); b = LOOP":                                                      "x.name",
		`a = local.b.c["d"]; b = { c = { d = LOOP, e = { no = 1 } } }`:                 "x.name",
		"a = local.b[1]; b = [{ no = 1 }, LOOP]":                                       "x.name",
		"a = var.on ? merge(LOOP, { k = 1 }) : try(var.m, {})":                         "x.name k",
		"a = { for k, v in local.b : k => v if v.on }; b = LOOP":                       "x.name",
		"a = toset(sort(keys(LOOP)))":                                                  "x.name",
		"a = toset(flatten([[for x in var.list : [x.a]], concat([var.b])]))":           "x.a var.b",
		"a = zipmap([var.k], [1])":                                                     "var.k",
		"a = merge(local.b...); b = [for y in var.list : LOOP]":                        "x.name",
		"a = merge({ c = { no = 1 } }, { c = LOOP }).c":                                "x.name",
		"a = local.b[var.k]; b = { c = LOOP }":                                         "",
		"a = local.b.null; b = { null = LOOP, true = { no = 1 } }":                     "x.name",
		"a = merge(local.b, local.c).m; b = { m = LOOP }; c = { m = { k = 1 } }":       "k",
		"a = merge(local.b, local.c).m; b = { m = LOOP }; c = { other = 1 }":           "x.name",
		"a = merge({ m = LOOP }, var.more).m":                                          "",
		"a = { for k, v in { m = LOOP, n = var.n } : k => v }.n":                       "",
		"a = { for k in var.names : k => LOOP }.n":                                     "x.name",
		"a = module.child.own":                                                         "x.own",
		"a = module.child.same.inner.f; in = { f = LOOP }; other = { f = { no = 1 } }": "x.name",
		`a = module.many["k"].same.inner; in = { no = 1 }; other = LOOP`:               "x.name",
		"a = module.remote.out":                                                        "",
		"a = local.a":                                                                  "",
		"a = local.a.b":                                                                "",
	} {
		tracer, m := load(t, strings.ReplaceAll(locals, "LOOP", loop))
		var keys []*config.Node
		for _, source := range tracer.Keys(m.Local("a").Root()) {
			keys = append(keys, source.Keys...)
		}
		if got := texts(keys); got != want {
			t.Errorf("%s: got %q, want %q", locals, got, want)
		}
	}
}

func TestFindInText(t *testing.T) {
	const items = `; items = flatten([for a in var.apps : try([for r in a.rules : { name = r.name, sum = md5(r.text) }], [])])`
	for key, want := range map[string]bool{
		`"${x.name}-${upper(x.sum)}"`: true,
		`x.name`:                      false,
		`local.table.sum`:             true,
		`local.table.name`:            false,
		`local.table[x.sum]`:          false,
		`x.sum == "" ? "a" : "b"`:     false,
		`x.on ? "a" : x.sum`:          true,
		`length(x.sum)`:               false,
		`lookup(var.m, x.sum, "")`:    false,
		`lookup(var.m, "", x.sum)`:    true,
	} {
		_, m := load(t, "a = [for x in local.items : "+key+`]; table = { name = "n", sum = md5("") }`+items)
		loop, _ := m.Local("a").Root().Loop()
		if found := refs.FindInText(loop.Value, func(n *config.Node) bool { return n.Function() == "md5" }); (found != nil) != want {
			t.Errorf("%s: want %t", key, want)
		}
	}
}

// Each x.id here could be a hash for all that its text shows, and only some surely are for some element.
func TestFindInTextTakesNoGuess(t *testing.T) {
	for loop, want := range map[string]bool{
		`[for x in [for p in var.l : merge(p, { id = md5(p.t) })] : x.id]`:                   true,
		`[for x in [for p in var.l : merge({ id = md5(p.t) }, p)] : x.id]`:                   false,
		`[for x in [for p in var.l : merge(p, { for f in var.f : f => md5(p[f]) })] : x.id]`: false,
		`[for x in [for p in var.l : { id = p.id, (p.name) = md5(p.t) }] : x.id]`:            false,
		`[for x in [{ id = "a" }, { id = md5("") }] : x.id]`:                                 true,
		`[for x in [{ id = "a" }, { id = md5("") }] : x.id if x.on]`:                         false,
		`[for x in [{ id = md5("a") }, { id = md5("") }] : x.id if x.on]`:                    true,
		`[for x in var.l : concat([{ id = "a" }], [{ id = md5("") }])[0].id]`:                false,
		`[for x in var.l : { for k, v in { id = "a", sum = md5("") } : k => lower(v) }.id]`:  false,
		`[for x in var.l : { for k, v in var.m : k => md5(v) }.id]`:                          true,
	} {
		_, m := load(t, "a = "+loop)
		parsed, _ := m.Local("a").Root().Loop()
		if found := refs.FindInText(parsed.Value, func(n *config.Node) bool { return n.Function() == "md5" }); (found != nil) != want {
			t.Errorf("%s: want %t", loop, want)
		}
	}
}

func TestInline(t *testing.T) {
	for locals, want := range map[string]string{
		"a = local.b; b = local.c.d; c = { d = [1] }":           "[1]",
		"a = local.b.d; b = var.on ? { d = [1] } : { d = [2] }": "local.b.d",
		"a = local.b.d; b = merge({ d = [1] }, var.more)":       "local.b.d",
		"a = local.b.d; b = { for k, v in var.m : k => [v] }":   "local.b.d",
		"a = local.b.d; b = { d = [1], (var.k) = [2] }":         "local.b.d",
		"a = local.b.d; b = var.on ? { d = [1] } : {}":          "local.b.d",
		"a = local.b.d; b = { for k in var.names : k => [1] }":  "local.b.d",
		"a = local.b.d; b = tomap({ d = [1], e = [\"x\"] })":    "local.b.d",
		"a = local.b.d; b = { (var.k) = [1] }":                  "local.b.d",
		"a = local.a":                                           "local.a",
	} {
		_, m := load(t, locals)
		if got := refs.Inline(m.Local("a").Root()).Text(); got != want {
			t.Errorf("%s: got %s, want %s", locals, got, want)
		}
	}
}

// describe names each use by its attribute and its text, with what sets it apart.
func describe(uses []refs.Use) string {
	var all []string
	for _, u := range uses {
		text := u.Node.Attr.Name + ":" + u.Span.Text()
		switch {
		case u.Lost:
			text = "lost"
		case u.Step != nil:
			text += " and a step"
		case len(u.Path) > 0:
			text += fmt.Sprintf(" %d deep", len(u.Path))
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestUses(t *testing.T) {
	for _, c := range []struct{ locals, exact, possible string }{
		{"b = (local.a); c = length(local.b)", "c:local.b", "c:local.b"},
		{`b = { f = local.a, g = 1 }; c = length(local.b.f) + local.b.g; d = local.b["f"].k`, `c:local.b.f, d:local.b["f"] and a step`, `c:local.b.f, d:local.b["f"] and a step`},
		{"b = { f = local.a }; c = length(local.b.f); d = jsonencode(local.b)", "b:local.a", "c:local.b.f, d:local.b 1 deep"},
		{"b = { f = local.a, (var.k) = 1 }; c = length(local.b.f)", "b:local.a", "c:local.b.f"},
		{"b = var.on ? [local.a] : []; c = [for x in flatten([local.b]) : 1]; d = [for x in local.b : length(x)]", "b:local.a", "c:flatten([local.b]), d:x"},
		{"in = local.a; c = length(module.child.same.inner); d = length(module.child.own)", "in:local.in", "c:module.child.same.inner"},
		{"b = { f = local.a }; c = length(values(local.b)[0])", "b:local.a", "c:values(local.b)[0]"},
		{"b = flatten([[{ f = local.a }]]); c = length(local.b[0].f)", "b:local.a", "c:local.b[0].f"},
		{"b = [{ f = local.a }]; c = length((local.b[*].f)[0])", "b:local.a", "c:(local.b[*].f)[0]"},
		{"b = [{ f = local.a }]; c = zipmap(var.k, local.b)", "b:local.a", "lost"},
		{"b = { null = local.a }; c = length(local.b.null)", "c:local.b.null", "c:local.b.null"},
		{"remote = { f = local.a }", "remote:local.a", "lost"},
		{"b = { f = local.a, g = local.b }", "b:local.a", "lost"},
	} {
		tracer, m := load(t, "a = var.list; "+c.locals)
		start := refs.At(m.Local("a").Root())
		exact, _ := refs.Uses(start)
		if got := describe(exact); got != c.exact {
			t.Errorf("%s: the uses are %q, want %q", c.locals, got, c.exact)
		}
		if got := describe(tracer.PossibleUses(start)); got != c.possible {
			t.Errorf("%s: the possible uses are %q, want %q", c.locals, got, c.possible)
		}
	}
}

func TestDependenciesAndDependents(t *testing.T) {
	tracer, m := load(t, "a = module.child.same; in = [local.a, var.x]; b = var.y")
	var names []string
	for n := range tracer.Dependencies(m.Local("a").Root()) {
		names = append(names, n.Ref().Address)
	}
	if got, want := strings.Join(names, " "), "module.child local.in local.a var.x module.child"; got != want {
		t.Errorf("the dependencies are %s, want %s", got, want)
	}
	if got, want := texts(refs.Dependents(m, "var.x")), "var.x local.in module.child.same local.a"; got != want {
		t.Errorf("the dependents are %s, want %s", got, want)
	}
}

package keys_test

import (
	"fmt"
	"testing"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/keys"
)

const declarations = `
variable "things" { type = map(object({ name = string, port = number, on = bool, tags = list(string) })) }
variable "items" { type = list(object({ name = string, port = number, on = bool, tags = list(string) })) }
variable "loose" {}
variable "names" { type = list(string) }
variable "labels" { type = set(string) }
variable "ports" { type = list(number) }
variable "mixed" {}
variable "enabled" { type = bool }
`

// subject declares a resource, and in local.subject a loop that indexes it.
func subject(forEach, loop string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"r\" {\n  for_each = %s\n}\nlocals {\n  subject = %s\n}\n", forEach, loop)
}

// question asks about the index in local.subject, up to the innermost loop around it.
func question(m *config.Module) keys.Question {
	var q keys.Question
	for n := range m.Local("subject").Root().All() {
		if n.Ref().Address == "terraform_data.r" && n.IndexKey() != nil {
			q.Target, q.Key = n, n.IndexKey()
		}
	}
	for n := q.Target; q.Upto.Loop == nil; n = n.Parent {
		if _, ok := n.Loop(); ok {
			q.Upto.Loop = n
		}
	}
	return q
}

func strongest(rel keys.Relation) string {
	switch {
	case rel.FromState:
		return "from state"
	case rel.SameOrder:
		return "same order"
	case rel.Equal:
		return "equal"
	case rel.Subset:
		return "subset"
	case len(rel.Dropped) > 0:
		return "dropped by " + rel.Dropped[0].Text()
	}
	return "unknown"
}

func TestCompare(t *testing.T) {
	const (
		filtered = `{ for name, t in var.things : name => t if t.on }`
		loose    = `{ for name, t in var.loose : name => t if t.on }`
		pairs    = `merge([for k, v in var.things : { for t in v.tags : "${k}/${t}" => t }]...)`
		owners   = `merge([for k, v in var.things : { for t in v.tags : t => { owner = k } }]...)`
	)
	for _, c := range []struct{ name, forEach, loop, want string }{
		{"one map", `var.things`, `[for k, v in var.things : terraform_data.r[k]]`, "same order"},
		{"through locals", `local.alias`, `[for k in keys(var.things) : terraform_data.r[k]]`, "same order"},
		{"a set", `var.labels`, `[for l in var.labels : terraform_data.r[l]]`, "same order"},
		{"a list has its own order", `toset(var.names)`, `[for n in var.names : terraform_data.r[n]]`, "equal"},
		{"sorting keeps duplicates", `toset(var.names)`, `[for n in sort(var.names) : terraform_data.r[n]]`, "equal"},
		{"numbers sort otherwise", `{ for p in var.ports : p => p }`, `[for p in toset(var.ports) : terraform_data.r[p]]`, "equal"},
		{"keyed by an attribute", `{ for i in var.items : i.name => i }`, `[for v in var.items : terraform_data.r[v.name]]`, "equal"},
		{"another attribute", `{ for i in var.items : i.name => i }`, `[for v in var.items : terraform_data.r[v.port]]`, "unknown"},
		{"values are no keys", `var.loose`, `[for v in var.loose : terraform_data.r[v]]`, "unknown"},
		{"another source", `var.things`, `[for l in var.labels : terraform_data.r[l]]`, "unknown"},
		{"a narrower loop", `var.things`, `[for k, v in var.things : terraform_data.r[k] if v.on]`, "subset"},
		{"a wider loop", filtered, `[for k, v in var.things : terraform_data.r[k]]`, "dropped by t.on"},
		{"a bool compared", filtered, `[for k, v in var.things : terraform_data.r[k] if v.on == true]`, "same order"},
		{"perhaps a string compared", loose, `[for k, v in var.loose : terraform_data.r[k] if v.on == true]`, "unknown"},
		{"the opposite filter", filtered, `[for k, v in var.things : terraform_data.r[k] if !v.on]`, "unknown"},
		{"a switch", `var.enabled ? var.things : {}`, `[for k, v in var.things : terraform_data.r[k] if var.enabled]`, "same order"},
		{"a part of a merge", `merge(var.things, var.loose)`, `[for k, v in var.things : terraform_data.r[k]]`, "subset"},
		{"more than the resource", `var.things`, `[for k, v in merge(var.things, var.loose) : terraform_data.r[k]]`, "unknown"},
		{"literal keys", `{ a = 1, b = 2 }`, `[for k in ["b"] : terraform_data.r[k]]`, "subset"},
		{"a typo", `{ a = 1, b = 2 }`, `[for k in ["c"] : terraform_data.r[k]]`, "unknown"},
		{"nested loops", pairs, `[for n, x in var.things : [for tag in x.tags : terraform_data.r["${n}/${tag}"]]]`, "subset"},
		{"a value in a merge", `var.things`, `[for v in ` + owners + ` : terraform_data.r[v.owner]]`, "subset"},
		{"a filter before a merge", filtered, `[for v in merge([for k, v in var.things : { (v.name) = k }]...) : terraform_data.r[v]]`, "dropped by t.on"},
		{"a merge may replace a value", `{ for v in ` + owners + ` : v.owner => v... }`, `[for k, v in var.things : [for t in v.tags : terraform_data.r[k]]]`, "unknown"},
		{
			"a merge of single entries", `var.things`,
			`[for v in merge(flatten([for k, v in var.things : [for t in v.tags : { (t) = k }]])...) : terraform_data.r[v]]`, "subset",
		},
		{
			"a value in the first of two maps", `var.things`,
			`[for v in merge({ for k, v in var.things : v.name => k }, { for k, v in var.things : k => k }) : terraform_data.r[v]]`, "subset",
		},
		{"a shadowed key", `var.things`, `[for k, v in var.things : [for k in v.tags : terraform_data.r[k]]]`, "unknown"},
		{"toset may be what fails", `try(toset(var.mixed), [])`, `[for v in var.mixed : terraform_data.r[v]]`, "unknown"},
		{"toset cannot fail", `try(toset(var.things.a.tags), [])`, `[for v in try(var.things.a.tags, []) : terraform_data.r[v]]`, "equal"},
		{
			"one filter after two conversions", `{ for v in concat(var.ports, var.names) : v => v if v != "9" }`,
			`[for v in concat(var.ports, var.ports) : terraform_data.r[v] if v != "9"]`, "unknown",
		},
		{"nonsensitive is opaque", `nonsensitive(var.things)`, `[for k, v in var.things : terraform_data.r[k]]`, "unknown"},
		{"the resource's keys", `var.things`, `[for k in keys(terraform_data.r) : terraform_data.r[k]]`, "from state"},
		{"a guard", `var.things`, `[for k, v in var.things : terraform_data.r[k] if contains(keys(terraform_data.r), k)]`, "from state"},
		{"a cycle", `local.cycle`, `[for k, v in var.things : terraform_data.r[k]]`, "unknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, m := configtest.Load(t, declarations+"locals {\n  alias = var.things\n  cycle = local.cycle\n}\n"+subject(c.forEach, c.loop))
			if got := strongest(keys.New(m).Compare(question(m))); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestOpposite(t *testing.T) {
	const names = `[for n in var.labels : terraform_data.r[n] if %s]`
	const things = `[for k, v in var.things : terraform_data.r[k] if %s]`
	for _, c := range []struct{ forEach, loop, filter, want string }{
		{`var.enabled ? var.labels : []`, names, `!var.enabled`, "always"},
		{`var.enabled ? [] : var.labels`, names, `var.enabled == true`, "always"},
		{`var.enabled == false ? [] : var.labels`, names, `var.enabled == false`, "always"},
		{`var.enabled ? var.labels : []`, names, `var.enabled != true`, "always"},
		{`var.loose ? var.labels : []`, names, `var.loose == false`, "always"},
		{`var.loose ? var.labels : []`, names, `var.loose != true`, "no"}, // both hold for "true"
		{`var.loose == "a" ? var.labels : []`, names, `var.loose != "a"`, "always"},
		{`var.loose == "a" ? var.labels : []`, names, `var.loose == "b"`, "always"},
		{`var.loose != "a" ? var.labels : []`, names, `var.loose != "b"`, "no"},
		{`var.enabled && var.loose ? var.labels : []`, names, `!(var.enabled && var.loose)`, "always"},
		{`var.enabled && var.loose ? var.labels : []`, names, `!var.enabled || !var.loose`, "always"},
		{`var.enabled || var.loose ? var.labels : []`, names, `!var.enabled && !var.loose`, "always"},
		{`var.enabled || var.loose ? var.labels : []`, names, `!var.enabled`, "no"},
		{`length(var.ports) > 0 ? var.labels : []`, names, `length(var.ports) == 0`, "always"},
		{`length(var.ports) > 1 ? var.labels : []`, names, `length(var.ports) <= 1`, "always"},
		{`length(var.ports) > 1 ? var.labels : []`, names, `length(var.ports) == 2`, "no"},
		{`var.enabled ? var.things : {}`, names, `!var.enabled`, "always"},
		{`merge(var.enabled ? var.things : {}, var.loose)`, things, `!var.enabled`, "no"},
		{`var.enabled ? var.labels : []`, names, `!var.enabled && var.loose`, "always"},
		{`var.enabled ? var.labels : []`, names, `!var.enabled && var.enabled`, "no"},
		{`var.enabled ? var.labels : []`, names, `!var.enabled && contains(var.names, n)`, "no"},
		{`var.enabled ? var.labels : []`, `[for n in var.labels : var.loose ? terraform_data.r[n] : null if %s]`, `!var.enabled`, "no"},
		{`var.enabled ? var.labels : []`, `[for n in var.labels : [for p in var.ports : terraform_data.r[n]] if %s]`, `!var.enabled`, "no"},
		{`{ for k, v in var.things : k => v if v.on }`, things, `!v.on`, "always"},
		{`{ for k, v in var.things : k => v if v.on }`, `[for v in var.things : terraform_data.r[v.name] if %s]`, `!v.on`, "no"},
		{`toset([for n in var.names : n if n != "a"])`, `[for n in var.names : terraform_data.r[n] if %s]`, `n == "a"`, "always"},
		{`{ for v in var.items : v.name => v if v.on }`, `[for v in var.items : terraform_data.r[v.name] if %s]`, `!v.on`, "unless a key repeats"},
		{`{ for v in var.items : v.port => v if v.on }`, `[for v in var.items : terraform_data.r[v.port] if %s]`, `!v.on`, "no"},
		{`{ for v in var.items : v.name => v if v.port == 1 }`, `[for v in var.items : terraform_data.r[v.name] if %s]`, `v.port == 2`, "no"},
	} {
		source := subject(c.forEach, fmt.Sprintf(c.loop, c.filter))
		_, m := configtest.Load(t, declarations+source)
		q, got := question(m), "no"
		if opposite, ok := keys.New(m).Opposite(q.Target, q.Key); opposite.Always {
			got = "always"
		} else if ok {
			got = "unless a key repeats"
		}
		if got != c.want {
			t.Errorf("got %s, want %s for\n%s", got, c.want, source)
		}
	}
}

func TestKind(t *testing.T) {
	for expr, want := range map[string][2]keys.Kind{
		`var.things`:                         {keys.Map, keys.Map},
		`var.loose`:                          {keys.Unknown, keys.Unknown},
		`var.labels`:                         {keys.Set, keys.String},
		`var.items[0].on`:                    {keys.Bool, keys.Unknown},
		`var.items[*].port`:                  {keys.List, keys.Number},
		`keys(var.loose)`:                    {keys.List, keys.String},
		`[for i, v in var.items : i]`:        {keys.List, keys.Number},
		`[for k, v in var.things : k]`:       {keys.List, keys.String},
		`[for k, v in var.loose : k]`:        {keys.List, keys.Unknown},
		`flatten(var.items[*].tags)`:         {keys.List, keys.String},
		`merge({ a = true }, { b = false })`: {keys.Map, keys.Bool},
		`merge({ a = true }, { b = "no" })`:  {keys.Map, keys.Unknown},
		`toset([1, "a"])`:                    {keys.Set, keys.Unknown},
		`var.enabled ? 1 : "a"`:              {keys.Unknown, keys.Unknown},
		`try(var.things.a.on, false)`:        {keys.Bool, keys.Unknown},
		`try(var.loose.on, false)`:           {keys.Unknown, keys.Unknown},
	} {
		_, m := configtest.Load(t, declarations+"locals {\n  subject = "+expr+"\n}\n")
		solver, n := keys.New(m), m.Local("subject").Root()
		if got := [2]keys.Kind{solver.Kind(n), solver.ElementKind(n)}; got != want {
			t.Errorf("%s: its kind and its elements' are %v, want %v", expr, got, want)
		}
	}
}

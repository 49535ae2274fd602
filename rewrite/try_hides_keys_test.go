package rewrite

import (
	"strings"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/patterns"
)

const unwrapModule = `-- main.tf --
variable "any" {}
variable "passed" {}
variable "loose" { type = object({ m = map(string) }) }
variable "strict" {
  type     = object({ m = map(string), o = object({ m = any }), d = optional(object({ m = any }), { m = {} }) })
  nullable = false
}
variable "mistyped" {
  type     = object({ m = no_such_type })
  nullable = false
}
resource "terraform_data" "a" {}
resource "terraform_data" "optional" {
  lifecycle { enabled = var.any }
}
resource "terraform_data" "each" { for_each = var.any }
resource "terraform_data" "n" { count = 2 }
module "child" { source = "./child" }
locals {
  m     = { a = terraform_data.a.id }
  w     = { m = local.m }
  empty = {}
  blank = { "" = local.m }
  cycle = local.cycle
}
output "o" {
  value = EXPR
}
-- child/main.tf --
output "ids" { value = {} }
-- caller/main.tf --
resource "terraform_data" "first" {}
module "m" {
  source = "../"
  passed = terraform_data.first.id
  w      = null # has nothing to do with local.w
}
`

func TestUnwrapTry(t *testing.T) {
	for _, c := range []struct {
		expr   string
		class  edit.Class
		want   string
		reason string
	}{
		{`try(local.m, {})`, edit.Safe, `local.m`, ""},
		{`try(var.any, local.empty, null)`, edit.Safe, `var.any`, ""},
		{`try({ a = terraform_data.a.id }, {})`, edit.Safe, `{ a = terraform_data.a.id }`, ""},
		{`try(local.w.m, {})`, edit.Safe, `local.w.m`, ""},
		{`try(var.strict.m, {})`, edit.Safe, `var.strict.m`, ""},
		{`try(var.strict.d.m, {})`, edit.Safe, `var.strict.d.m`, ""},
		{`try(terraform_data.each, {})`, edit.Safe, `terraform_data.each`, ""},
		{`try(module.child.ids, {})`, edit.Safe, `module.child.ids`, ""},
		{`try(merge(local.m, { b = 1 }), {})`, edit.Safe, `merge(local.m, { b = 1 })`, ""},
		{`try({ for k, r in terraform_data.each : "${k}" => r.id }, {})`, edit.Safe, `{ for k, r in terraform_data.each : "${k}" => r.id }`, ""},
		{`try(terraform_data.n[*].id, [])[0]`, edit.Safe, `(terraform_data.n[*].id)[0]`, ""},
		{`{ try(local.m, "") = 1 }`, edit.Safe, `{ (local.m) = 1 }`, ""},
		{`try(values(terraform_data.each)[*].id, [])`, edit.Safe, `values(terraform_data.each)[*].id`, ""},
		{`try([try(var.any.m, local.m)], [])`, edit.Safe, `[try(var.any.m, local.m)]`, ""},
		{`try([for v in var.strict : v], [])`, edit.Safe, `[for v in var.strict : v]`, ""},
		{"[try(<<EOT\ntext\nEOT\n, \"\")]", edit.Safe, "[(<<EOT\ntext\nEOT\n)]", ""},
		{`try(local.m, local.cycle)`, edit.Safe, `local.m`, ""},
		{`try(local.m, /* why */ {})`, edit.Safe, `local.m /* why */`, ""},
		{"try(\n# one\nlocal.m, # two\n{},\n)", edit.Safe, "(\n# one\nlocal.m # two\n)", ""},

		{`try(var.any, local.w)`, edit.Unsafe, `var.any`, "terraform_data.a"},
		{`try(local.m, module.child.ids)`, edit.Unsafe, `local.m`, "module.child"},
		{`try(local.m, var.passed)`, edit.Unsafe, `local.m`, "terraform_data.first"},
		{`try(var.loose.m, {})`, edit.Unsafe, `lookup(var.loose, "m", {})`, "var.loose"},
		{`try(var.strict.o.m, {})`, edit.Unsafe, `lookup(var.strict.o, "m", {})`, ""},
		{`try(var.any.a["b c"], /* why */ {})`, edit.Unsafe, `lookup(lookup(var.any, "a", {}), "b c", /* why */ {})`, ""},
		{`try(local.w[var.any], {})`, edit.Unsafe, `lookup(local.w, var.any, {})`, ""},
		{`try(local.cycle.m, {})`, edit.Unsafe, `lookup(local.cycle, "m", {})`, ""},
		{`try(local.w.missing, {})`, edit.Unsafe, `lookup(local.w, "missing", {})`, ""},
		{`try(var.strict.missing, {})`, edit.Unsafe, `lookup(var.strict, "missing", {})`, ""},
		{`try(var.mistyped.m, {})`, edit.Unsafe, `lookup(var.mistyped, "m", {})`, ""},
		{`try(var.any.a, var.loose.m, {})`, edit.Unsafe, `lookup(var.any, "a", lookup(var.loose, "m", {}))`, "var.any or var.loose"},
		{`try(var.any.a, var.any.b.c, var.any["d"], null)`, edit.Unsafe, `lookup(var.any, "a", lookup(lookup(var.any, "b", {}), "c", lookup(var.any, "d", null)))`, ""},
		{`try(var.any.a, var.any.b, /* why */ {})`, edit.Unsafe, `lookup(var.any, "a", lookup(var.any, "b", /* why */ {}))`, ""},
		{`try(var.any.a, local.m, {})`, edit.Unsafe, `lookup(var.any, "a", local.m)`, ""},
		{"try(\n  var.any.a,\n  var.any.b,\n  {},\n)", edit.Unsafe, "lookup(\n  var.any, \"a\",\n  lookup(var.any, \"b\", {}),\n)", ""},
		{"try(var.any.a, var.any.b, <<EOT\nnone\nEOT\n)", edit.Unsafe, "lookup(var.any, \"a\", lookup(var.any, \"b\", <<EOT\nnone\nEOT\n)\n)", ""},
		{`can(local.m) ? local.m : {}`, edit.Unsafe, `local.m`, "converted"},
		{`can(local.m) ? var.any + 1 : 0`, edit.Unsafe, `var.any + 1`, ""},
		{`can(var.any.m) ? var.any.m : {}`, edit.Unsafe, `lookup(var.any, "m", {})`, ""},

		{`try(terraform_data.n[0].input, {})`, edit.None, "", "may really fail"},
		{`try({ a = terraform_data.optional.id }, {})`, edit.None, "", ""},
		{`try(values(merge(var.any, terraform_data.each))[*].id, [])`, edit.None, "", ""},
		{`try(merge(var.any, local.m), {})`, edit.None, "", ""},
		{`try({ for k, v in var.any : k => v }, {})`, edit.None, "", ""},
		{`try({ for k, r in terraform_data.each : r.id => k }, {})`, edit.None, "", ""},
		{`try(merge(local.m...), {})`, edit.None, "", ""},
		{`try([local.m, {}]...)`, edit.None, "", ""},
		{`try(values(var.any), [])`, edit.None, "", ""},
		{`try([try(var.any.a, var.any.b)], [])`, edit.None, "", ""},
		{`try(var.any.a, merge(var.any, local.m), {})`, edit.None, "", ""},
		{`try(var.any.a, local.empty, local.m)`, edit.None, "", ""},
		{`try(var.any.a, local.m, /* why */ {})`, edit.None, "", ""},
		{`try(local.undeclared, {})`, edit.None, "", ""},
		{`try(var.undeclared, {})`, edit.None, "", ""},
		{`try(local.blank[0], {})`, edit.None, "", ""},
		{`try({ (var.any) = local.m }, {})`, edit.None, "", ""},
		{`try(var.any[var.passed], {})`, edit.None, "", ""},
		{`try(var.any /* why */ .m, {})`, edit.None, "", ""},
		{`try(terraform_data.n[*], [])`, edit.None, "", ""},
		{`try(terraform_data.n[*].output.name, [])`, edit.None, "", ""},
		{`try(terraform_data.each[*].id, [])`, edit.None, "", ""},
		{`try(var.any[*].id, [])`, edit.None, "", ""},
		{`can(var.any.m) ? local.m : {}`, edit.None, "", "contains(keys"},
		{`can(var.any[var.passed]) ? var.any[var.passed] : {}`, edit.None, "", ""},
		{"can(var.any.m) ? var.any.m : <<EOT\nnone\nEOT", edit.None, "", ""},
		{`can(local.m)`, edit.None, "", ""},
		{`!can(local.m)`, edit.None, "", ""},
		{`[can(local.m), 1, 2]`, edit.None, "", ""},
		{`var.any ? can(local.m) : false`, edit.None, "", ""},
	} {
		t.Run(c.expr, func(t *testing.T) {
			view, m := configtest.Load(t, strings.Replace(unwrapModule, "EXPR", c.expr, 1))
			var fix edit.Fix
			for n := range m.Block("output.o").Attr("value").Root().All() {
				if n.Function() == "try" || n.Function() == "can" {
					fix = unwrapTry(module{}, patterns.HiddenKeys{Call: n, View: view})
					break
				}
			}
			if fix.Class != c.class || !strings.Contains(fix.Reason.String(), c.reason) {
				t.Fatalf("got %s (%s), want %s (%s)", fix.Class, fix.Reason.String(), c.class, c.reason)
			}
			changes, err := edit.Apply(fix.Edits)
			if err != nil {
				t.Fatal(err)
			}
			if c.class != edit.None && !strings.HasSuffix(string(changes[0].New), "value = "+c.want+"\n}\n") {
				t.Errorf("want %s at the end of\n%s", c.want, changes[0].New)
			}
		})
	}
}

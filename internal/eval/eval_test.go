package eval_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
)

func parse(t *testing.T, text string) hclsyntax.Expression {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return expr
}

func value(t *testing.T, in *eval.Instance, text string) cty.Value {
	t.Helper()
	v, err := in.Value(parse(t, text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// describe gives a value as JSON, or the kind and subject of its failure.
func describe(v cty.Value, err error) string {
	f, ok := errors.AsType[*eval.Failure](err)
	if !ok {
		f = eval.Why(v)
	}
	if f != nil {
		kinds := map[eval.Kind]string{eval.ApplyTime: "apply-time", eval.OutOfSight: "out of sight", eval.Unset: "unset", eval.Invalid: "invalid"}
		return kinds[f.Kind] + ": " + f.Subject
	}
	v, marks := v.UnmarkDeep()
	text := string(must(ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()))
	for _, mark := range []funcs.Mark{funcs.Sensitive, funcs.Disclosed} {
		if marks.Has(mark) {
			text += " " + string(mark)
			delete(marks, mark)
		}
	}
	if funcs.WhyPrivate(cty.True.WithMarks(marks)) != "" {
		text += " private"
	}
	maps.DeleteFunc(marks, func(mark any, _ struct{}) bool {
		_, isPrivate := mark.(funcs.Private)
		return isPrivate || mark == funcs.ReadBack
	})
	return text + strings.Repeat(" stray mark", len(marks))
}

func check(t *testing.T, in *eval.Instance, expr, want string) {
	t.Helper()
	if got := describe(in.Value(parse(t, expr))); got != want {
		t.Errorf("%s\n got %s\nwant %s", expr, got, want)
	}
}

const sample = `
-- main.tf --
variable "unset" {}
variable "names" { type = set(string) }
variable "secret" {
  default   = "hunter2"
  sensitive = true
}
variable "one" { default = 1 }
locals {
  broken = {}.nothing
  a      = local.b
  b      = local.a
  dir    = "${path.module}/child"
}
resource "terraform_data" "r" {
  for_each = toset(["a", "b"])
  input    = "in-${each.key}"
}
resource "aws_x" "y" {
  name    = "n"
  ignored = "i"
  nothing = null
  list    = ["b", "a"]
  tags    = { k = "v" }
  rule { port = 1 }
  lifecycle { ignore_changes = [ignored] }
}
data "aws_x" "d" { name = "given" }
module "remote" {
  source   = "org/name/aws"
  for_each = { k = 1 }
}
module "child" {
  source = "./child"
  good   = "g"
  late   = terraform_data.r["a"].id
}
-- child/main.tf --
variable "good" {}
variable "late" {}
output "good" { value = "${var.good}:${path.module}" }
output "late" { value = var.late }
output "secret" {
  value     = "s"
  sensitive = true
}
output "text" { value = file("${path.module}/x.txt") }
-- child/x.txt --
x
-- child/reads.tpl --
${file("child/x.txt")}
`

func TestValues(t *testing.T) {
	view, m := configtest.Load(t, sample)
	const r, id = `terraform_data.r`, `apply-time: terraform_data.r.id`
	for _, c := range [][2]string{
		{`var.unset`, `unset: var.unset`},
		{`[for v in var.unset : v]`, `unset: var.unset`},
		{`{ (var.unset) = 1 }`, `unset: var.unset`},
		{`merge(var.unset...)`, `unset: var.unset`},
		{`!var.unset ? 1 : 2`, `unset: var.unset`},
		{`"%{for v in var.unset}x%{endfor}"`, `unset: var.unset`},
		{`{ a = 1 }[var.unset]`, `unset: var.unset`},
		{`try(var.unset.x, 1)`, `unset: var.unset`},
		{`flatten([[var.unset == 1], [R.a.id == 1]])[1]`, id},
		{`merge({ a = var.unset }, { b = R.a.id }).b`, id},
		{`{ a = var.unset, b = 1 }.b`, `1`},
		{`keys({ a = var.unset })`, `["a"]`},
		{`try(local.broken, 1)`, `invalid: local.broken`},
		{`try(local.undeclared, 1)`, `invalid: local.undeclared`},
		{`local.a`, `invalid: local.a`},
		{`{}.x`, `invalid: the expression`},
		{`terraform.workspace`, `out of sight: terraform.workspace`},
		{`try(provider::a::b(1), 1)`, `out of sight: function provider::a::b`},
		{`try(file("absent"), "")`, `out of sight: function file`},
		{`"${uuid()}x"`, `apply-time: function uuid`},
		{`md5(var.secret) != ""`, `true sensitive private`},
		{`{ for v in [1] : nonsensitive(var.secret) => v }`, `{"hunter2":1} disclosed private`},
		{`md5(jsonencode([aws_x.y.name]))`, `apply-time: md5()`},

		{`[for r in values(merge(R, {})) : r.input]`, `["in-a","in-b"]`},
		{`flatten([tolist(values(R))])[*].input`, `["in-a","in-b"]`},
		{`[for p in setproduct(values(R), ["x"]) : p[0].input]`, `["in-a","in-b"]`},
		{`[for r in (var.one == 1 ? R : {}) : r.input]`, `["in-a","in-b"]`},
		{`[for x in [merge(R.a, { n = 1 })] : [x.input, x.n]]`, `[["in-a",1]]`},
		{`merge({ id = "mine" }, R.a).id`, id},
		{`values(R)[0].id`, id},
		{`lookup(R.a, "input", "d")`, `"in-a"`},
		{`lookup(R.a, "id", "d")`, id},
		{`try(R.a.id, "d")`, id},
		{`try(R.c.id, "d")`, `"d"`},
		{`R.a != null`, `true`},
		{`length(R)`, `2`},
		{`keys(R.a)`, `apply-time: terraform_data.r`},
		{`length(R.a)`, `apply-time: terraform_data.r`},
		{`jsonencode([R.a])`, `apply-time: terraform_data.r`},
		{`[for k, v in R.a : k]`, `apply-time: terraform_data.r`},
		{`keys(try(R, {}))`, `apply-time: terraform_data.r`},
		{`R.a == R.b`, `out of sight: the type of a collection`},
		{`keys(try({ a = R.a.id }, {}))`, id},

		{`[aws_x.y.name, aws_x.y.tags, data.aws_x.d.name]`, `["n",{"k":"v"},"given"]`},
		{`aws_x.y.ignored`, `apply-time: aws_x.y.ignored`},
		{`aws_x.y.nothing`, `apply-time: aws_x.y.nothing`},
		{`aws_x.y.list`, `out of sight: aws_x.y.list`},
		{`aws_x.y.rule`, `out of sight: aws_x.y.rule`},
		{`data.aws_x.d.id`, `out of sight: data.aws_x.d`},
		{`keys(module.remote)`, `["k"]`},
		{`module.remote["k"].x`, `out of sight: module.remote`},
		{`[module.child.good, module.child.text]`, `["g:child","x\n"]`},
		{`module.child.late`, id},
		{`module.child.secret`, `"s" sensitive`},
		{`try(module.child.absent, keys(module.child))`, `["good","late","secret","text"]`},

		{`[for x in [null] : [x == null ? 0 : (x.on ? 1 : 0), x == null ? 0 : (x.on ? x.n : 1)]]`, `[[0,0]]`},
		{`true ? 1 : var.unset`, `unset: var.unset`},
		{`true ? ["b", "a"] : var.names`, `["a","b"]`},
		{`true ? ["b", "a"] : var.unset`, `unset: var.unset`},
		{`keys(true ? { a = 1 } : var.unset)`, `["a"]`},
		{`(true ? { a = { n = 1, id = R.a.id }, b = { n = 2, id = R.b.id } } : {}).a.n`, `1`},
		{`keys({ for o in toset([{ n = "x", id = R.a.id }, { n = "y", id = R.b.id }]) : o.n => o })`, `["x","y"]`},
	} {
		check(t, eval.Root(view, m, eval.Inputs{}), strings.ReplaceAll(c[0], "R", r), c[1])
	}
}

func TestStandalone(t *testing.T) {
	view, m := configtest.Load(t, sample)
	for _, c := range [][2]string{
		{`var.one`, `out of sight: var.one`},
		{`path.root`, `out of sight: path.root`},
		{`md5(local.dir)`, `out of sight: path.module`},
		{`module.child.good`, `out of sight: path.module`},
		{`[file("${local.dir}/x.txt"), module.child.text, file(format("%s/%s/x.txt", path.module, "child"))]`, `["x\n","x\n","x\n"]`},
		{`fileset(path.module, "*/*.txt")`, `["child/x.txt"]`},
		{`file(upper("${local.dir}/x.txt"))`, `out of sight: path.module`},
		{`fileexists("${path.module}x")`, `out of sight: path.module`},
		{`fileexists("child/x.txt")`, `out of sight: function fileexists`},
		{`templatefile("${local.dir}/reads.tpl", {})`, `out of sight: function file`},
	} {
		check(t, eval.Standalone(view, m, eval.Inputs{}), c[0], c[1])
	}
}

func TestKeys(t *testing.T) {
	for _, c := range [][2]string{
		{``, `[]`},
		{`count = "2"`, `[[0] [1]]`},
		{`count = 1.5`, `the count of a.b is not a whole number of zero or more`},
		{`count = 1e9`, `evaluation stopped at the limit of 100,000 instances of a block`},
		{`for_each = { b = uuid(), a = sensitive(1) }`, `[["a"] ["b"]]`},
		{`for_each = true ? ["x"] : toset(data.c.d.ids)`, `[["x"]]`},
		{`for_each = ["a"]`, `the for_each of a.b is neither a map nor a set of strings`},
		{`for_each = null`, `the for_each of a.b is null`},
		{`for_each = toset([1])`, `the for_each of a.b is a set that holds something other than strings`},
		{`for_each = toset([sensitive("a")])`, `the for_each of a.b is sensitive`},
		{`for_each = toset(["a", uuid()])`, `function uuid is not known until apply`},
		{`for_each = a.b`, `a.b depends on itself, in a cycle`},
		{`for_each = { for v in ["hunter2", "hunter2"] : v => v }`, `a.b is invalid: Duplicate object key`},
		{`for_each = jsondecode(file(sensitive("hunter2")))`, `function file has no result without the engine: the path does not exist here, and may be generated`},
		{`for_each = jsondecode(file("gone.json"))`, `function file has no result without the engine: gone.json: the path does not exist here, and may be generated`},
	} {
		view, m := configtest.Load(t, "data \"c\" \"d\" {}\nresource \"a\" \"b\" {\n"+c[0]+"\n}\n")
		keys, err := eval.Root(view, m, eval.Inputs{}).Keys(m.Block("a.b"))
		got := fmt.Sprint(keys)
		if err != nil {
			got = err.Error()
		}
		if got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestArgumentsAndSupplied(t *testing.T) {
	view, m := configtest.Load(t, `
variable "plain" { default = "" }
variable "any" { type = any }
variable "fixed" { default = { k = "v" } }
resource "a" "b" {
  for_each = var.fixed
  name     = "${each.key}=${each.value}"
}`)
	in := eval.Root(view, m, eval.Inputs{Vars: eval.Vars{"plain": eval.TextVar(`["a"]`), "any": eval.TextVar(`["a"]`)}})
	if check(t, in, `a.b["k"].name`, `"k=v"`); in.Supplied() {
		t.Error("a default counts as supplied")
	}
	if check(t, in, `[var.plain, var.any]`, `["[\"a\"]",["a"]]`); !in.Supplied() {
		t.Error("given values do not count as supplied")
	}
}

package eval_test

import (
	"fmt"
	"strings"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/internal/eval"
)

// chain defines n locals, each by step from the one before, which is X.
func chain(n int, start, step string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "locals {\nl0 = %s\n", start)
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, "l%d = %s\n", i, strings.ReplaceAll(step, "X", fmt.Sprintf("local.l%d", i-1)))
	}
	return fmt.Sprintf("%slast = local.l%d\n}\n", &text, n)
}

func TestLimits(t *testing.T) {
	for name, c := range map[string][2]string{
		"string":     {chain(80, `"x"`, `"${X}${X}"`), "16 MB"},
		"tuple":      {chain(80, `1`, `[X, X]`), "500,000 elements"},
		"object":     {chain(80, `1`, `true ? { a = X, b = X } : {}`), "limit"},
		"type":       {chain(80, `1`, `slice(tolist([[X, X]]), 0, 0)`), "limit"},
		"concat":     {chain(80, `[1]`, `concat(X, X)`), "100,000 elements"},
		"number":     {chain(80, `2`, `X * X`), "digits"},
		"references": {chain(21_000, `1`, `X`), "nested expressions"},
		"loops":      {chain(1, `range(1000)`, `[for a in X : [for b in X : [for c in X : a if b == c]]]`), "steps"},
		"modules":    {chain(1, `1`, `module.m.out`) + "module \"m\" { source = \"./\" }\n", "cycle"},
	} {
		t.Run(name, func(t *testing.T) {
			view, m := configtest.Load(t, c[0])
			why := eval.Why(value(t, eval.Root(view, m, eval.Inputs{}), `try(jsonencode(local.last), "")`))
			if why == nil || !strings.Contains(why.Error(), c[1]) {
				t.Errorf("got %v, want %s", why, c[1])
			}
		})
	}
}

// Anything quadratic here would run out of steps.
func TestManyKeys(t *testing.T) {
	view, m := configtest.Load(t, `
-- main.tf --
locals {
  names = flatten([for a in range(100) : [for b in range(100) : "n${a}-${b}"]])
  items = true ? { for n in local.names : n => { name = n } } : {}
}
module "m" {
  source = "./m"
  items  = local.items
  names  = local.names
}
-- m/main.tf --
variable "items" { type = map(object({ name = string, size = optional(number, 1) })) }
variable "names" { type = list(string) }
resource "terraform_data" "a" {
  for_each = toset(var.names)
  input    = "${lookup(var.items, each.key).size}-${index(var.names, each.key)}"
}
resource "terraform_data" "b" {
  for_each = {
    for i, n in var.names : md5(terraform_data.a[element(var.names, i)].input) => length(var.names)
    if contains(keys(terraform_data.a), n) && try(var.items[n].size, 0) > 0
  }
}
`)
	child := must(eval.Root(view, m, eval.Inputs{}).Children(m.Block("module.m")))[0]
	if keys, err := child.Keys(child.Module.Block("terraform_data.b")); len(keys) != 10_000 {
		t.Errorf("got %d keys, %v", len(keys), err)
	}
}

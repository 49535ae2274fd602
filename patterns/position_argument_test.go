package patterns_test

import (
	"slices"
	"testing"

	"tf-fixkeys/internal/config/configtest"
	"tf-fixkeys/patterns"
)

const positionInputs = `-- main.tf --
variable "names" { default = ["web", "api", "db"] }
variable "zones" { default = ["a", "b", "c"] }
variable "pair" { default = ["a", "b"] }
variable "unset" { type = list(string) }
data "zones" "all" {}
data "zones" "some" { names = var.names }
locals {
  numbers = { for i, n in var.names : n => i }
  records = { for i, n in var.names : n => { name = n, number = i } }
  zipped  = zipmap(var.names, range(length(var.names)))
  tiers   = { for i, t in ["gold", "silver"] : t => i }
  cidrs   = [for i, z in var.zones : cidrsubnet("10.0.0.0/8", 8, i)]
  ranged  = [for i in range(8) : cidrsubnet("10.0.0.0/8", 8, i)]
  copied  = [for i in range(3) : var.zones[i]]
  slots   = { 0 = "a", 1 = "b", 2 = "c" }
}
`

func TestPositionArgument(t *testing.T) {
	const set, numbered = "toset(var.names)", "{ for i, n in var.names : n => i }"
	for _, c := range []struct {
		forEach, argument string
		found             bool
	}{
		{numbered, "var.zones[each.value]", false},
		{numbered, "element(var.zones, each.value)", false},
		{numbered, "element(var.unset, each.value)", false},
		{numbered, "element(var.pair, each.value)", true},
		{numbered, "try(var.pair[each.value], null)", false},
		{numbered, "var.zones[each.value % 2]", true},
		{numbered, `["f", "g", "h"][each.value]`, false},
		{numbered, `["f", "g", "h", "i"][each.value]`, true},
		{numbered, `cidrsubnets("10.0.0.0/8", 8, 8, 8)[each.value]`, true},
		{numbered, "local.cidrs[each.value]", true},
		{numbered, "local.ranged[each.value]", true},
		{numbered, "local.copied[each.value]", false},
		{numbered, `lookup(local.slots, tostring(each.value), "")`, true},
		{numbered, `lookup(var.unset, "a", each.value)`, true},
		{numbered, "data.zones.all.names[each.value]", true},
		{numbered, "data.zones.some.ids[each.value]", false},
		{numbered, `r.other["n-${each.value}"].id`, false},
		{"{ for i, n in var.names : n => element(var.pair, i) }", "each.value", true},
		{"{ for n in var.names : n => local.numbers[n] }", "each.value", true},
		{"local.zipped", "each.value", true},
		{"local.zipped", "each.key", false},
		{"zipmap(var.names, var.zones)", "each.value", false},
		{set, "local.numbers[each.key]", true},
		{set, "local.zipped[each.key]", true},
		{set, "local.records[each.key].number", true},
		{set, "local.records[each.key].name", false},
		{set, "local.tiers[each.key]", false},
		{set, "index(var.names, each.key)", true},
		{set, "index(sort(var.names), each.key)", true},
		{set, "index(var.zones, each.key)", false},
		{set, "var.zones[index(var.names, each.key)]", false},
	} {
		t.Run(c.argument+" with "+c.forEach, func(t *testing.T) {
			view, m := configtest.Load(t, positionInputs+"resource \"r\" \"x\" {\nfor_each = "+c.forEach+"\na = "+c.argument+"\n}\n")
			a := patterns.Analyse(view, m)
			found := slices.ContainsFunc(patterns.Definitions(), func(rule patterns.Definition) bool {
				return slices.ContainsFunc(rule.Find(a), func(m patterns.Match) bool {
					_, ok := m.(patterns.PositionArgument)
					return ok
				})
			})
			if found != c.found {
				t.Errorf("found is %t, want %t", found, c.found)
			}
		})
	}
}

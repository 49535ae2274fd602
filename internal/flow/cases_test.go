package flow_test

// prelude declares what the rows refer to. m has literal keys and one apply-time value.
const prelude = `
variable "on" { default = true }
variable "off" { default = false }
variable "gates" {
  type    = map(object({ name = string }))
  default = { g = { name = "y" } }
}
variable "teams" {
  type    = map(object({ members = list(object({ net = object({ zone = string }) })) }))
  default = { main = { members = [{ net = { zone = "y" } }] } }
}
variable "mode" { default = "own" }
variable "site" { default = { name = "n", id = "" } }
variable "names" { default = ["p", "q"] }
resource "terraform_data" "a" { input = "set" }
resource "terraform_data" "b" { input = { name = "n", peer = terraform_data.a.id } }
resource "terraform_data" "bare" {}
resource "terraform_data" "each" {
  for_each = toset(var.names)
  input    = "in-${each.key}"
}
resource "terraform_data" "counted" { count = 2 }
resource "terraform_data" "switched" { count = var.on ? 1 : 0 }
data "terraform_remote_state" "plain" {
  backend = "local"
  config  = { path = "net.json" }
}
data "terraform_remote_state" "waiting" {
  backend    = "local"
  config     = { path = "net.json" }
  depends_on = [terraform_data.a]
}
data "terraform_remote_state" "after_data" {
  backend    = "local"
  config     = { path = "net.json" }
  depends_on = [data.terraform_remote_state.plain]
}
data "terraform_remote_state" "late_argument" {
  backend = "local"
  config  = { path = local.id }
}
data "terraform_remote_state" "direct" {
  backend = "local"
  config  = { path = terraform_data.a.input == "set" ? "net.json" : "" }
}
data "terraform_remote_state" "indirect" {
  backend = "local"
  config  = { path = local.input == "set" ? "net.json" : "" }
}
locals {
  id    = terraform_data.a.id
  out   = terraform_data.a.output
  input = terraform_data.a.input
  ids   = [terraform_data.a.id, terraform_data.b.id]
  m     = { x = "known", y = terraform_data.a.output }
  both  = var.on && length(var.names) > 0
  on_id = var.on ? local.id : ""
  w     = { m = local.m, on = true }
  rows  = { p = { name = "p", id = local.id, on = true }, q = { name = "q", id = "fixed", on = false } }
}
`

const netState = `{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "l", "resources": [],
"outputs": {"zones": {"value": ["a"], "type": ["list", "string"]}}}`

type verdict string

const (
	plans   verdict = "plans"
	unknown verdict = "unknown"
	hidden  verdict = "hidden"
)

// A row is a for_each or count. With a type, the value passes through a module input of that type,
// and the row is evaluated in the child.
type row struct {
	want       verdict
	code       string
	typ, input string
}

var rows = []row{
	// What keeps keys known.
	{want: plans, code: `for_each = local.m`},
	{want: plans, code: `for_each = merge(local.m, { z = 1 })`},
	{want: plans, code: `for_each = merge([for k, v in local.m : { (k) = v }]...)`},
	{want: plans, code: `for_each = tomap(local.m)`},
	{want: plans, code: `for_each = coalesce(local.m, {})`},
	{want: plans, code: `for_each = lookup(local.w, "m", {})`},
	{want: plans, code: `for_each = zipmap(keys(local.m), values(local.m))`},
	{want: plans, code: `for_each = { for r in flatten([for k, v in local.m : [{ k = k, v = v }]]) : r.k => r.v }`},
	{want: plans, code: `for_each = { for p in setproduct(keys(local.m), var.names) : "${p[0]}${p[1]}" => p }`},
	{want: plans, code: `for_each = { for p in setproduct(var.names, [local.id]) : p[0] => p[1] }`},
	{want: plans, code: `for_each = toset(keys(local.m))`},
	{want: plans, code: `for_each = local.m != null ? local.m : {}`},
	{want: plans, code: `for_each = length(local.m) > 0 ? local.m : {}`},
	{want: plans, code: `for_each = { for k, v in local.rows : k => v if try(v.on, false) }`},
	{want: plans, code: `for_each = { for k, v in local.rows : k => try(v.id, null) }`},
	{want: plans, code: `for_each = { for k, v in local.rows : v.id => v if !v.on }`},
	{want: plans, code: `for_each = { for k, v in local.rows : v.name => v.id... }`},
	{want: plans, code: `for_each = toset(values(local.rows)[*].name)`},
	{want: plans, code: `for_each = { for i, id in local.ids : i => id }`},
	{want: plans, code: `for_each = toset(values(merge(local.m, { y = "over" })))`},
	{want: plans, code: `for_each = toset([local.m.x, lookup(local.m, "x", local.id), coalesce("k", local.id)])`},
	{want: plans, code: `for_each = toset([try(local.m.x, local.id)])`},
	{want: plans, code: `for_each = toset(slice(["k", local.id], 0, 1))`},
	{want: plans, code: `for_each = false ? toset(local.ids) : []`},
	{want: plans, code: `for_each = { for k, v in {} : local.id => v }`},
	{want: plans, code: `for_each = { for r in toset(values(local.rows)) : r.name => r }`},
	{want: plans, code: `for_each = terraform_data.each`},
	{want: plans, code: `for_each = { for r in terraform_data.each : r.input => r.id }`},
	{want: plans, code: `for_each = toset([for k in var.names : try(terraform_data.each[k].input, "")])`},
	{want: plans, code: `for_each = toset([terraform_data.b.input.name])`},
	{want: plans, code: `count = length(local.ids)`},
	{want: plans, code: `count = length(terraform_data.each)`},
	{want: plans, code: `count = length(terraform_data.counted[*].id)`},
	{want: plans, code: `count = length(flatten([local.ids, local.id]))`},
	{want: plans, code: `count = length(concat(local.ids, ["k"]))`},
	{want: plans, code: `count = try(length(local.m), 0)`},
	{want: plans, code: `count = length(toset(local.ids)) > 0 ? 1 : 0`},
	{want: plans, code: `count = length(toset([local.id]))`},
	{want: plans, code: `count = local.id != null ? 1 : 0`},
	{want: plans, code: `count = "${local.out}-x" != null ? 1 : 0`},
	{want: plans, code: `count = "x-${local.out}" != "" ? 1 : 0`},
	{want: plans, code: `count = terraform_data.bare.output == null ? 1 : 0`},
	{want: plans, code: `count = { for k, v in var.site : k => k == "id" ? local.out : v }.name != null ? 1 : 0`},
	{want: plans, code: `for_each = toset([templatefile("name.tftpl", local.m)])`},
	{want: plans, code: `count = contains(keys(terraform_data.each), "p") ? 1 : 0`},
	{want: plans, code: `count = contains(["k", local.id], "k") ? 1 : 0`},
	{want: plans, code: `count = local.ids == [] ? 0 : 1`},
	{want: plans, code: `for_each = local.ids != [] ? toset(["k"]) : toset([local.id])`},
	{want: plans, code: `count = can(local.m.x) ? 1 : 0`},
	{want: plans, code: `count = length(keys(terraform_data.b.output))`},
	{want: plans, code: `count = length(jsonencode(merge(local.m, { y = "over" })))`},

	// A function whose result the engine knows enough of, or that always fails.
	{want: plans, code: `count = jsonencode(local.m) != "" ? 1 : 0`},
	{want: unknown, code: `count = jsonencode(local.out) != "" ? 1 : 0`},
	{want: plans, code: `count = length(try(split(",", local.ids), []))`},
	{want: unknown, code: `count = length(try(split(",", local.out), []))`},

	// An attribute that a variable's type lacks.
	{want: plans, code: `for_each = toset([for g in var.gates : try(local.m[g.typo], "")])`},
	{want: plans, code: `for_each = toset([try(local.m[var.gates["g"].typo], "")])`},
	{want: unknown, code: `for_each = toset([for g in var.gates : try(local.m[g.name], "")])`},
	{want: unknown, code: `for_each = toset([for m in flatten([for t in var.teams : t.members]) : local.m[m.net.zone]])`},
	{want: unknown, code: `for_each = toset([for t in var.teams[*].main : local.m[t.members[0].net.zone]])`},
	{unknown, `for_each = toset([for g in var.in.gates : try(var.in.m[g.key], "")])`,
		`object({ m = map(string), gates = map(object({ key = optional(string, "y") })) })`, `{ m = local.m, gates = var.gates }`},

	// Conditions that exclude each other.
	{want: plans, code: `count = !var.on ? length(local.on_id) : 0`},
	{want: plans, code: `count = var.on ? 0 : length(local.on_id)`},
	{want: plans, code: `count = var.on == false ? length(local.on_id) : 0`},
	{want: plans, code: `count = !var.on && local.on_id != "" ? 1 : 0`},
	{want: plans, code: `count = var.on || local.on_id != "" ? 1 : 0`},
	{want: plans, code: `count = var.on ? 0 : length(join("", terraform_data.switched[*].id))`},
	{want: plans, code: `count = var.on ? 0 : length(local.both ? local.id : "")`},
	{want: plans, code: `count = local.both ? 0 : length(local.both ? local.id : "")`},
	{want: plans, code: `count = var.mode == "shared" ? length(var.mode == "own" ? local.id : "") : 0`},
	{want: plans, code: `count = var.site.id != "" ? length(var.site.id == "" ? local.id : var.site.id) : 0`},
	{want: plans, code: `count = length(var.names) == 0 ? length(length(var.names) > 0 ? local.id : "") : 0`},
	{want: plans, code: `for_each = var.on ? [] : toset((var.on ? { ids = local.ids } : { ids = ["a", "b"] }).ids)`},
	{want: unknown, code: `count = var.on ? length(local.on_id) : 0`},
	{want: unknown, code: `count = !var.off ? length(local.on_id) : 0`},
	{want: unknown, code: `count = var.on ? length(join("", terraform_data.switched[*].id)) : 0`},
	{want: unknown, code: `count = !var.off ? length(var.off ? local.id : local.id) : 0`},
	{want: unknown, code: `count = !(var.on && var.off) ? length(local.on_id) : 0`},
	{want: unknown, code: `count = var.mode != "shared" ? length(var.mode != "none" ? local.id : "") : 0`},
	{want: unknown, code: `count = length(jsonencode(merge(local.m, { x = "over" })))`},

	// What hides them.
	{want: hidden, code: `for_each = try(local.m, {})`},
	{want: hidden, code: `for_each = try(local.w.m, {})`},
	{want: hidden, code: `for_each = try(local.w.absent, local.m)`},
	{want: hidden, code: `for_each = can(local.m) ? local.m : {}`},
	{want: hidden, code: `for_each = try(terraform_data.each, {})`},
	{want: hidden, code: `for_each = toset(keys(try(local.m, {})))`},
	{want: hidden, code: `for_each = toset([try(local.w, {}).m.x])`},
	{want: hidden, code: `for_each = { for r in flatten([try(values(local.rows), [])]) : r.name => r }`},
	{want: hidden, code: `count = length(try(local.ids, []))`},

	// What is apply-time itself.
	{want: unknown, code: `for_each = toset(values(try(local.m, {})))`},
	{want: unknown, code: `for_each = toset([try(terraform_data.counted[0].id, "")])`},
	{want: unknown, code: `for_each = { for r in distinct(values(local.rows)) : r.name => r }`},
	{want: unknown, code: `for_each = jsondecode(jsonencode(local.m))`},
	{want: unknown, code: `for_each = toset(values(local.m))`},
	{want: unknown, code: `for_each = { for k, v in local.m : k => v if v != "" }`},
	{want: unknown, code: `for_each = { for k, v in local.m : k => v if v != null }`},
	{want: unknown, code: `for_each = { (local.id) = 1 }`},
	{want: unknown, code: `for_each = { for n in var.names : "${n}-${local.out}" => n }`},
	{want: unknown, code: `for_each = toset([for r in terraform_data.each : r.id])`},
	{want: unknown, code: `for_each = toset(values(terraform_data.each)[*].id)`},
	{want: unknown, code: `for_each = { for r in terraform_data.each : r.id => r }`},
	{want: unknown, code: `for_each = toset(terraform_data.counted.*.id)`},
	{want: unknown, code: `for_each = toset([terraform_data.b.input.peer])`},
	{want: unknown, code: `for_each = terraform_data.b.output`},
	{want: unknown, code: `for_each = zipmap(local.ids, var.names)`},
	{want: unknown, code: `for_each = var.on ? toset(local.ids) : []`},
	{want: unknown, code: `for_each = local.out == "" ? {} : local.m`},
	{want: unknown, code: `for_each = toset([templatefile("name.tftpl", { x = local.id })])`},
	{want: unknown, code: `for_each = toset([uuid()])`},
	{want: unknown, code: `for_each = toset([timestamp()])`},
	{want: unknown, code: `for_each = toset([bcrypt("x")])`},
	{want: unknown, code: `count = local.out != null ? 1 : 0`},
	{want: unknown, code: `count = local.id != "" ? 1 : 0`},
	{want: unknown, code: `count = length(compact(local.ids))`},
	{want: unknown, code: `count = length(toset(local.ids))`},
	{want: unknown, code: `count = can(regex("^a", local.id)) ? 1 : 0`},

	// Data sources.
	{want: plans, code: `for_each = toset(data.terraform_remote_state.plain.outputs.zones)`},
	{want: plans, code: `for_each = toset(data.terraform_remote_state.after_data.outputs.zones)`},
	{want: plans, code: `for_each = toset(data.terraform_remote_state.indirect.outputs.zones)`},
	{want: plans, code: `for_each = toset([data.terraform_remote_state.waiting.backend])`},
	{want: unknown, code: `for_each = toset(data.terraform_remote_state.waiting.outputs.zones)`},
	{want: unknown, code: `for_each = toset(data.terraform_remote_state.late_argument.outputs.zones)`},
	{want: unknown, code: `for_each = toset(data.terraform_remote_state.direct.outputs.zones)`},

	// Module inputs.
	{plans, `for_each = var.in`, `map(string)`, `local.m`},
	{plans, `count = length(var.in)`, `list(string)`, `local.ids`},
	{plans, `for_each = try(var.in, {})`, `map(object({ name = string }))`, `local.rows`},
	{plans, `for_each = { for r in var.in : r.name => r }`, `set(object({ name = string, id = string }))`, `values(local.rows)`},
	{plans, `for_each = var.in.on ? toset([var.in.id]) : []`, `object({ id = string, on = optional(bool, false) })`, `{ id = local.id }`},
	{hidden, `for_each = try(var.in, {})`, `map(string)`, `local.m`},
	{unknown, `for_each = var.in`, `set(string)`, `local.ids`},
	{unknown, `count = length(var.in)`, `set(string)`, `local.ids`},
	{unknown, `count = length(var.in)`, `list(string)`, `toset(local.ids)`},
	{unknown, `for_each = { for r in var.in : r.id => r }`, `any`, `local.rows`},
}

package golden

import "fmt"

// The shapes in this file are those in which a fix that looks right changes the plan from afar.

// untakenBranch adds a loop in a branch that may not be taken, and still decides the result's type.
func (d *draft) untakenBranch() {
	s := pick(d, "var.things", "var.loose")
	condition := pick(d, "!var.enabled", "!var.enabled", "var.enabled")
	forEach := pick(d, "toset(<if> ? keys(<S>) : [])", "{ for k, v in <S> : k => v if <if> }")
	queue := d.resource("queue", "for_each = "+fill(forEach, "if", condition, "S", s))
	branches := pick(d,
		`{ for k, v in <S> : k => { id = <R>[k].id, settings = v } } : { for k, v in <S> : k => { id = "old-${k}", settings = v } }`,
		`{ for k, v in <S> : k => { id = <R>[k].id, tags = v.tags } } : { for k, v in <S> : k => { id = k, tags = v.tags } }`,
		`{ for k, v in <S> : k => <R>[k].id } : { for k, v in <S> : k => v.port }`,
		`{ for k, v in <S> : k => <R>[k].id } : tomap({ none = "x" })`,
		`[for k, v in <S> : <R>[k].id] : [for k, v in <S> : v.port]`,
		`[for k, v in <S> : <R>[k].id] : toset(["b", "a"])`)
	d.observe(condition + " ? " + fill(branches, "S", s, "R", queue))
}

// overCall adds a loop or a for_each over a module call, which is all that waits for that call.
func (d *draft) overCall() {
	forEach := "for_each = " + pick(d, "var.labels", "var.things", "toset(var.names)")
	base, writer := d.resource("path", forEach, "input = each.key"), d.call("writer", forEach, "input = each.key")
	spell := func(templates ...string) string { return fill(pick(d, templates...), "R", base, "M", writer) }
	if d.oneIn(3) {
		pick(d, d.resource, d.call)("audit", spell("for_each = <M>", "for_each = toset(keys(<M>))"), spell("input = <R>[each.key].id"))
		return
	}
	d.observe(spell("{ for k, w in <M> : k => <R>[k].output }", "[for k in keys(<M>) : <R>[k].id]", "{ for k, w in <M> : k => [w.id, <R>[k].id] }"))
}

// nullsUnderTry adds a try() that hides known keys, and also catches a null or a missing attribute.
func (d *draft) nullsUnderTry() {
	net := d.resource("net")
	d.bootstrap = append(d.bootstrap, net)
	sites := d.local("sites", fill(pick(d,
		"{ a = { net = <net> }, b = { net = null } }", "{ a = { net = <net> }, b = {} }", "{ a = { net = <net> }, b = null }",
		"{ a = { net = <net> }, b = { net = { subnets = {} } } }", "{ for k, v in var.things : k => { net = v.on ? <net> : null } }"),
		"net", "{ subnets = { x = "+net+".id } }"))
	if d.oneIn(3) {
		d.fan(fill("merge([for k, site in <L> : { for n, id in try(site.net.subnets, {}) : \"${k}-${n}\" => id }]...)", "L", sites))
		return
	}
	d.callOf("fan", "site", "for_each = "+sites, "input = try(each.value.net.subnets, {})")
}

// remoteState is what lookupModule reads.
const remoteState = `{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "x", "resources": [],
 "outputs": {"zone": {"value": "west", "type": "string"}}}
`

// lookupModule replaces its server whenever its data source is deferred.
func lookupModule(lines ...string) string {
	lines = append([]string{`backend = "local"`, `config = { path = "${path.module}/net.json" }`, "defaults = { count = var.input }"}, lines...)
	return block(`variable "input"`, "default = 0") + "\n" + block(`data "terraform_remote_state" "net"`, lines...) + "\n" +
		block(`resource "terraform_data" "server"`, "triggers_replace = data.terraform_remote_state.net.outputs.zone")
}

const postcondition = `lifecycle {
  postcondition {
    condition     = self.outputs.zone != ""
    error_message = "The zone is empty."
  }
}`

// deferredRead adds a block with a hash in its keys, and a data source that may wait for its trigger.
func (d *draft) deferredRead() {
	address := d.declare(d.hashed())
	d.callOf(pick(d, "lookup", "checked"), "reader", fill(pick(d, "depends_on = [<R>]", "input = length(<R>)", "input = length(<R>)"), "R", address))
}

// netModule gives its first zone's subnet, which must not wait for var.firewall.
const netModule = `variable "input" {
  type = list(string)
}

variable "firewall" {
  type = string
}

module "zone" {
  source   = "./zone"
  count    = length(var.input)
  name     = var.input[count.index]
  firewall = var.firewall
}

output "first" {
  value = module.zone[0].subnet
}
`

const zoneModule = `variable "name" {}

variable "firewall" {}

resource "terraform_data" "subnet" {
  input = var.name
}

resource "terraform_data" "route" {
  input = var.firewall
}

output "subnet" {
  value = terraform_data.subnet.id
}
`

// fedBack adds a call whose output comes back to it as an input.
func (d *draft) fedBack() {
	d.rekeys = true
	firewall := d.fresh("firewall")
	net := d.callOf("net", "network", "input = "+d.nameList(), "firewall = terraform_data."+firewall+".id")
	d.blocks = append(d.blocks, block(fmt.Sprintf(`resource "terraform_data" %q`, firewall), "input = "+net+".first"))
}

// firstModule means "the first" by [0], whatever its caller names that.
func firstModule(lines ...string) string {
	return block(`variable "input"`, "type = list(string)") + "\n" + block(`resource "terraform_data" "subnet"`, lines...) + "\n" +
		block(`resource "terraform_data" "gateway"`, "input = terraform_data.subnet[0].id")
}

// firstInModule adds calls of a module that reads one of its instances by position.
func (d *draft) firstInModule() {
	d.rekeys = true
	module := pick(d, "first_counted", "first_keyed")
	for range pick(d, 1, 1, 2) {
		d.callOf(module, "zones", "input = "+d.nameList())
	}
}

const fleetModule = `variable "name" {}

variable "input" {
  type = list(string)
}

resource "terraform_data" "member" {
  count = length(var.input)
  input = "${var.name}/${var.input[count.index]}"
}
`

// callAndContent adds a call with positions for keys, whose module has such a block too.
func (d *draft) callAndContent() {
	d.rekeys = true
	s := d.list()
	repeat, self, _ := d.byPosition(s.text)
	e := s.element(self)
	d.callOf("fleet", "fleet", repeat, "name = "+e.name, "input = "+e.fill(pick(d, "var.names", `["b", "a"]`, `["main", "for-${<name>}"]`)))
}

// untypedCount adds a conditional count over a list whose elements need not have one type.
func (d *draft) untypedCount() {
	d.rekeys = true
	condition := pick(d, "var.enabled", "length(var.untyped) > 0", "var.untyped != null")
	d.resource("entry", "count = "+condition+" ? length(var.untyped) : 0",
		pick(d, "input", "triggers_replace")+" = "+fill(pick(d, "<e>", "jsonencode(<e>)", "[<e>.name, <e>.port]"), "e", "var.untyped[count.index]"))
}

// nameList draws a list of strings.
func (d *draft) nameList() string {
	return pick(d, "var.names", "var.names", "keys(var.things)", "var.items[*].name", `["west", "east"]`)
}

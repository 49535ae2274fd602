package golden

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// draft is a module that is being generated. Whatever is drawn, an engine can apply it.
type draft struct {
	*rapid.T
	blocks    []string
	names     map[string]int
	bootstrap []string // the resources that must exist before the rest can be planned
	rekeys    bool     // it has keys that the command may change
	needState bool
}

// pick is uniform, where rapid.SampledFrom favours the first choices.
func pick[T any](d *draft, choices ...T) T {
	n := 0
	for range 8 {
		if n *= 2; rapid.Bool().Draw(d.T, "bit") {
			n++
		}
	}
	return choices[n%len(choices)]
}

func (d *draft) oneIn(n int) bool { return pick(d, append(make([]bool, n-1), true)...) }

func (d *draft) fresh(name string) string {
	if d.names[name]++; d.names[name] > 1 {
		return fmt.Sprint(name, d.names[name])
	}
	return name
}

func block(header string, lines ...string) string {
	return header + " {\n" + strings.Join(lines, "\n") + "\n}\n"
}

// resource declares a terraform_data and returns its address.
func (d *draft) resource(name string, lines ...string) string {
	name = d.fresh(name)
	d.blocks = append(d.blocks, block(fmt.Sprintf(`resource "terraform_data" %q`, name), lines...))
	return "terraform_data." + name
}

// echoModule, like a terraform_data, has an input, an id and an output.
const echoModule = `variable "input" {}

resource "terraform_data" "this" {
  input = var.input
}

output "id" {
  value = terraform_data.this.id
}

output "output" {
  value = terraform_data.this.output
}
`

// fanModule takes its instance keys from its caller.
const fanModule = `variable "input" {}

resource "terraform_data" "this" {
  for_each = var.input
  input    = each.value
}
`

// fan makes instances out of a map, in this module or in a child.
func (d *draft) fan(ids string) {
	if d.oneIn(2) {
		d.resource("fed", "for_each = "+ids, "input = "+pick(d, "each.value", "[each.key, each.value]"))
		return
	}
	d.callOf("fan", "fan", "input = "+ids)
}

// call declares a call of echoModule and returns its address.
func (d *draft) call(name string, lines ...string) string { return d.callOf("echo", name, lines...) }

// childModules holds the files of each module that a draft can call.
var childModules = map[string]tree{
	"echo":          {"main.tf": echoModule},
	"fan":           {"main.tf": fanModule},
	"fleet":         {"main.tf": fleetModule},
	"net":           {"main.tf": netModule, "zone/main.tf": zoneModule},
	"lookup":        {"main.tf": lookupModule(), "net.json": remoteState},
	"checked":       {"main.tf": lookupModule(postcondition), "net.json": remoteState},
	"first_counted": {"main.tf": firstModule("count = length(var.input)", "input = var.input[count.index]")},
	"first_keyed":   {"main.tf": firstModule("for_each = { for i, zone in var.input : i => zone }", "input = each.value")},
}

// callOf declares a call of one of childModules and returns its address.
func (d *draft) callOf(module, name string, lines ...string) string {
	name = d.fresh(name)
	d.blocks = append(d.blocks, block(fmt.Sprintf("module %q", name), append([]string{`source = "./` + module + `"`}, lines...)...))
	return "module." + name
}

func (d *draft) local(name, value string) string {
	name = d.fresh(name)
	d.blocks = append(d.blocks, block("locals", name+" = "+value))
	return "local." + name
}

func (d *draft) maybeLocal(name, value string) string {
	if d.oneIn(3) {
		return d.local(name, value)
	}
	return value
}

// observe puts a value where a plan shows any change to it.
func (d *draft) observe(value string) {
	switch value = d.maybeLocal("seen", value); pick(d, "output", "output", "output", "resource", "module") {
	case "output":
		d.blocks = append(d.blocks, block(fmt.Sprintf("output %q", d.fresh("result")), "value = "+value))
	case "resource":
		d.resource("reader", "input = "+value)
	default:
		d.call("sink", "input = "+value)
	}
}

// fill replaces each <word> in a template, given words and their texts in turn.
func fill(template string, pairs ...string) string {
	var words []string
	for i := 0; i < len(pairs); i += 2 {
		words = append(words, "<"+pairs[i]+">", pairs[i+1])
	}
	return strings.NewReplacer(words...).Replace(template)
}

type elementType int

const (
	objects elementType = iota // with a name, a port and on
	texts
	numbers
)

// source is a collection from the configuration. No filter drops its anchor, so code can name that.
type source struct {
	text    string
	of      elementType
	isMap   bool
	isSet   bool
	repeats bool   // it may have duplicates
	anchor  string // the name of one element, as a literal
}

// element spells the parts of one element of a source.
type element struct{ head, self, name, port, on string }

func (s source) element(self string) element {
	switch s.of {
	case texts:
		return element{self: self, name: self, port: "length(" + self + ")", on: self + ` != "ssh"`}
	case numbers:
		return element{self: self, name: self, port: self, on: self + " > 50"}
	}
	return element{self: self, name: self + ".name", port: self + ".port", on: self + ".on"}
}

func (e element) fill(template string) string {
	return fill(template, "head", e.head, "self", e.self, "name", e.name, "port", e.port, "on", e.on)
}

// loop draws the variables of a loop over s. The name of a map's element is its key.
func (d *draft) loop(s source) element {
	names := pick(d, [2]string{"k", "v"}, [2]string{"name", "item"}, [2]string{"key", "base"}, [2]string{"v", "k"})
	e := s.element(names[1])
	e.head = "for " + names[1] + " in " + s.text
	if s.isMap {
		e.head, e.name = "for "+names[0]+", "+names[1]+" in "+s.text, names[0]
	}
	return e
}

var (
	thingsSource  = source{text: "var.things", isMap: true, anchor: `"web"`}
	itemsSource   = source{text: "var.items", anchor: `"web"`}
	namesSource   = source{text: "var.names", of: texts, anchor: `"web"`}
	repeatsSource = source{text: "var.repeats", of: texts, repeats: true, anchor: `"web"`}
	portsSource   = source{text: "var.ports", of: numbers, anchor: "443"}
)

func (d *draft) source() source {
	s := pick(d, thingsSource, thingsSource, thingsSource, d.list(), d.list(), d.list(),
		source{text: "var.loose", isMap: true, anchor: `"web"`},
		source{text: "var.labels", of: texts, isSet: true, anchor: `"web"`},
		source{text: "toset(var.ports)", of: numbers, isSet: true, anchor: "443"})
	s.text = d.maybeLocal("all", s.text)
	return s
}

// list draws a source that has positions. It declares nothing.
func (d *draft) list() source {
	if d.oneIn(4) {
		return pick(d,
			source{text: "keys(var.things)", of: texts, anchor: `"web"`},
			source{text: `concat(var.names, ["last"])`, of: texts, anchor: `"web"`},
			source{text: `["web", "ssh", "10", "9"]`, of: texts, anchor: `"web"`},
			source{text: "[for i in var.items : i if i.on]", anchor: `"web"`},
			source{text: `flatten([for i in var.items : [for t in i.tags : { name = "${i.name}/${t}", port = i.port, on = i.on }]])`, anchor: `"web/y"`})
	}
	return pick(d, itemsSource, itemsSource, itemsSource, namesSource, namesSource, portsSource)
}

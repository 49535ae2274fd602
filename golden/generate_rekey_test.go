package golden

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// fragile is a for_each whose keys the command may change.
type fragile struct {
	forEach string
	data    string // something that each.value holds
	literal string // one of the keys, if it is the same in every environment
	name    string // of the block
}

// hashes adds a block with a hash in its keys.
func (d *draft) hashes() { d.declare(d.hashed()) }

func (d *draft) hashed() fragile {
	s := d.source()
	key := pick(d, `"${<name>}-${md5(<port>)}"`, `"${<name>}-${md5(jsonencode(<self>))}"`, `"${substr(sha1(<port>), 0, 6)}_${<name>}"`,
		`format("%s-%s", <name>, sha1(<port>))`, `join("-", [<name>, substr(sha256(<port>), 0, 8)])`, `"${<name>}:${md5(<port>)}:${<port>}"`,
		"md5(<name>)", `sha1("${<name>}:${<port>}")`, "sha256(jsonencode([<name>, <self>]))", `uuidv5("dns", <name>)`,
		`"${<port> % 2}-${md5(<name>)}"`)
	e, filter := d.loop(s), when(pick(d, "", "", "<on>"))
	f := fragile{e.fill("{ <head> : " + key + " => <self>" + filter + " }"), s.element("each.value").port, "", "door"}
	switch pick(d, "map", "map", "map", "map", "set", "field") {
	case "set":
		f.forEach, f.data = e.fill("toset([<head> : "+key+filter+"])"), pick(d, "each.value", `"same"`)
	case "field":
		rows := d.local("rows", e.fill("[<head> : { key = "+key+", name = <name>, port = <port> }"+filter+"]"))
		f.forEach, f.data = "{ for row in "+rows+" : row.key => row }", pick(d, "each.value.port", "each.value")
	}
	if !strings.Contains(key, "<self>") {
		port := "443"
		if s.of == texts {
			port = "3"
		}
		f.literal = constant(fill(key, "name", s.anchor, "port", port))
	}
	return f
}

// constant evaluates an expression without references to a string literal.
func constant(text string) string {
	expr, _ := hclsyntax.ParseExpression([]byte("tostring("+text+")"), "", hcl.InitialPos)
	return config.Quote(new(eval.Foreign).Value(text, expr).AsString())
}

// positions adds a block with a list's positions in its keys.
func (d *draft) positions() {
	s := d.list()
	if d.oneIn(12) {
		s = repeatsSource
	}
	e, filter := s.element("v"), when(pick(d, "", "", "", "<on>"))
	key := pick(d, "<i>", "<i>", "<i>", "tostring(<i>)", `"${<i>}-${<name>}"`, `"${<name>}.${<i>}"`, `"rule${<i> + 1}"`, `format("%02d", <i>)`)
	f := fragile{data: s.element("each.value").port, name: "rule"}
	value := "v"
	if d.oneIn(5) {
		value, f.data = "{ name = <name>, priority = 100 + i }", "each.value.priority"
	}
	f.forEach = e.fill("{ for i, v in " + d.maybeLocal("all", s.text) + " : " + fill(key, "i", "i") + " => " + value + filter + " }")
	if filter == "" && !strings.Contains(key, "<name>") {
		f.literal = constant(fill(key, "i", "0"))
	}
	d.declare(f)
}

// applyTime adds a block whose keys are known only once another resource exists.
func (d *draft) applyTime() {
	d.needState = true
	f := fragile{data: "each.value", name: "snapshot"}
	if d.oneIn(4) {
		salt := d.resource("salt", `input = "7f3a"`)
		d.bootstrap = append(d.bootstrap, salt)
		f.forEach = d.loop(d.source()).fill(`{ <head> : "${<name>}-${` + salt + pick(d, ".id", ".output") + `}" => <port> }`)
	} else {
		base := d.indexed().address
		d.bootstrap = append(d.bootstrap, base)
		f.forEach = fill(pick(d, "toset([for r in <R> : r.<a>])", "toset(values(<R>)[*].<a>)", "{ for r in <R> : r.<a> => r }",
			`{ for k, r in <R> : "${k}-${r.<a>}" => r.input }`, `{ for k, r in <R> : r.<a> => k if k != "ssh" }`),
			"R", base, "a", pick(d, "id", "output"))
		if strings.HasSuffix(f.forEach, "=> r }") {
			f.data = "each.value.id"
		}
	}
	d.declare(f)
}

// declare adds the block, and readers of its keys, their order and its instances. It returns its address.
func (d *draft) declare(f fragile) string {
	d.rekeys = true
	if f.data != "each.value" && f.forEach[0] == '{' && d.oneIn(5) {
		f.forEach = fill(pick(d, "var.enabled ? <m> : {}", "merge(<m>, {})", "merge(<m>, { spare = values(<m>)[0] })"), "m", f.forEach)
	}
	f.forEach = d.maybeLocal("keyed", f.forEach)
	input := pick(d, "<data>", "<data>", "<data>", "<data>", "[each.key, <data>]", `"n-${each.key}"`,
		`[for v in ["a"] : [v, each.key]]`, `{ (each.key) = <data> }`, "<C>[each.key]", "index(keys(<C>), each.key)")
	declare := pick(d, d.resource, d.resource, d.resource, d.resource, d.call)
	address := declare(f.name, "for_each = "+f.forEach, "input = "+fill(input, "data", f.data, "C", asMap(f.forEach)))
	if f.literal != "" && d.oneIn(8) {
		d.blocks = append(d.blocks, block("moved", "from = "+address+pick(d, `["older"]`, "_older"), "to = "+address+"["+f.literal+"]"))
	}
	for range pick(d, 0, 1, 1, 2) {
		d.readKeyed(f, address)
	}
	return address
}

// asMap has the keys of a for_each, which may be a set.
func asMap(forEach string) string { return "{ for k, v in " + forEach + " : k => v }" }

func (d *draft) readKeyed(f fragile, address string) {
	spell := func(template string) string { return fill(template, "R", address, "C", f.forEach, "key", f.literal) }
	switch reader := pick(d, "chain", "chain", "parallel", "literal", "literal", "fan", "value", "value", "value"); {
	case reader == "fan":
		d.fan(d.maybeLocal("ids", spell(pick(d, "{ for k, r in <R> : k => r.id }", `{ for k, r in <R> : "x-${k}" => r.id }`,
			"zipmap(keys(<R>), values(<R>)[*].id)", `merge({ for k, r in <R> : k => r.id }, { extra = "x" })`))))
	case reader == "chain":
		lock := d.resource("lock", spell("for_each = "+pick(d, "<R>", "<R>", "{ for k, r in <R> : k => r }")),
			"input = "+pick(d, "each.value.id", "each.value.id", "[each.key, each.value.id]"))
		if d.oneIn(3) {
			d.readKeyed(f, lock)
		}
	case reader == "parallel":
		lines := []string{spell("for_each = <C>"), spell("input = <R>[each.key].id")}
		if !strings.HasPrefix(address, "module.") && d.oneIn(3) {
			lines = append(lines, block("lifecycle", spell("replace_triggered_by = [<R>[each.key].id]")))
		}
		d.resource("companion", lines...)
	case reader == "literal" && f.literal != "":
		if d.oneIn(4) {
			d.resource("after", spell("depends_on = [<R>[<key>]]"))
		} else {
			d.observe(spell(pick(d, "<R>[<key>].id", "<R>[<key>].id", `try(<R>[<key>].id, "none")`, "contains(keys(<R>), <key>)", "lookup(<R>, <key>).id")))
		}
	default:
		d.observe(spell(pick(d, "length(<R>)", "values(<R>)[*].id", "keys(<R>)", "[for r in <R> : r.id]", "toset([for r in <R> : r.id])",
			"{ for k, r in <R> : k => r.id }", "{ for r in <R> : r.id => r.output }", "sort([for r in <R> : r.id])", "values(<R>)[0].id",
			"[for k, v in <C> : <R>[k].id]", "jsonencode(<C>)", "<R>", `"%{for k, r in <R>}${k}=${r.id},%{endfor}"`,
			`[for k, r in <R> : r.id if length(k) % 2 == 0]`, `{ for r in <R> : "all" => r.id... }`, "[for k in keys(<R>) : <R>[k].id]")))
	}
}

// counts adds a block that is counted over a list, and readers of its positions.
func (d *draft) counts() {
	d.rekeys = true
	s := d.list()
	if d.oneIn(12) {
		s = repeatsSource
	}
	list := d.maybeLocal("all", s.text)
	count := "count = " + fill(pick(d, "length(<L>)", "length(<L>)", "length(<L>)", "var.enabled ? length(<L>) : 0"), "L", list)
	e := s.element(fill(pick(d, "<L>[count.index]", "<L>[count.index]", "element(<L>, count.index)"), "L", list))
	input := e.fill(pick(d, "<name>", "<name>", "<self>", `"${<name>}:${<port>}"`, "[<name>, count.index]", `"${<name>}-${count.index + 1}"`,
		`[<name>, element(["x", "y"], count.index)]`, `count.index == 0 ? "first" : "x${<name>}"`,
		`[for name in ["a"] : [for item in ["b"] : [for port in ["c"] : [name, item, port, <name>, count.index]]]]`,
		"[<name>, reverse(tolist("+list+"))[count.index]]"))
	address := pick(d, d.resource, d.resource, d.resource, d.call)("subnet", count, "input = "+input)
	for range pick(d, 0, 1, 1, 2, 3) {
		spell := func(templates ...string) string { return fill(pick(d, templates...), "R", address, "L", list) }
		switch pick(d, "companion", "companion", "address", "fan", "value", "value", "value", "value") {
		case "companion":
			companion := d.resource("route", spell(count, count, "count = length(<R>)"),
				"input = "+spell("<R>[count.index].id", "element(<R>[*].id, count.index)", "[<R>[count.index].id, <L>[count.index]]",
					"element(<R>[*].id, count.index + 1)"))
			address = pick(d, address, companion)
		case "fan":
			d.fan(spell("{ for i, r in <R> : i => r.id }", `{ for i, id in <R>[*].id : "n${i}" => id }`))
		case "address":
			d.blocks = append(d.blocks, block("moved", spell("from = <R>_"+d.fresh("older")), spell("to = <R>["+fmt.Sprint(d.names["older"]-1)+"]")))
			d.resource("after", spell("depends_on = [<R>[0]]", "depends_on = [<R>]"))
		default:
			d.observe(spell("<R>[*].id", "<R>[*].id", "<R>.*.id", "<R>[0].id", "element(<R>[*].id, 3)", "element(<R>, 1).id", "length(<R>)",
				"[for r in <R> : r.id]", `[for i, r in <R> : "${i}:${r.id}"]`, `join(",", <R>[*].id)`, "<R>[length(<L>) - 1].id",
				`try(<R>[2].id, "none")`, "[for i, v in <L> : [v, <R>[i].id]]", `concat(<R>[*].id, [""])[0]`, "<R>"))
		}
	}
}

package golden

// The shapes in this file are those in which a key that is unique today may spoil the next edit.

// byPosition draws a count or a for_each that has a list's positions for keys. It also spells the
// element and its position in the block's body.
func (d *draft) byPosition(list string) (repeat, element, position string) {
	if d.oneIn(3) {
		return "for_each = { for i, v in " + list + " : i => v }", "each.value", "tonumber(each.key)"
	}
	return "count = length(" + list + ")", list + "[count.index]", "count.index"
}

// nestedLoops adds a block with an instance for each turn of two loops.
func (d *draft) nestedLoops() {
	outer := pick(d, element{head: "for app, v in var.things", name: "app"}, element{head: "for v in var.items", name: "v.name"})
	spell := func(templates ...string) string {
		return outer.fill(fill(pick(d, templates...), "row", "{ app = <name>, tag = tag, port = v.port }"))
	}
	f := fragile{data: pick(d, "each.value.port", "each.value.tag", `"${each.value.app}@${each.value.tag}"`), name: "grant"}
	switch pick(d, "flatten", "product", "merge", "merge") {
	case "flatten":
		rows := d.local("grants", spell("flatten([<head> : [for tag in v.tags : <row>]])"))
		f.forEach = "{ for i, grant in " + rows + " : " + pick(d, "i", `"${grant.app}-${i}"`, "md5(jsonencode(grant))") + " => grant }"
	case "product":
		rows := d.local("grants", spell(`flatten([<head> : [for tag in ["read", "list"] : <row>]])`))
		repeat, grant, _ := d.byPosition(rows)
		d.rekeys = true
		d.resource("grant", repeat, "input = "+grant+".port", fill(`triggers_replace = "${<e>.app}@${<e>.tag}"`, "e", grant))
		return
	default:
		f.forEach = spell(`merge([<head> : { for i, tag in v.tags : "${<name>}-${i}" => <row> }]...)`,
			"merge([<head> : { for tag in v.tags : md5(jsonencode([<name>, tag, v.port])) => <row> }]...)",
			`merge([<head> : { for tag in v.tags : "${<name>}-${md5(tag)}" => <row> }]...)`)
	}
	d.declare(f)
}

// uniqueSetting adds a block over elements that only a setting or a protocol tells apart, or that have
// a setting which sorts before their name.
func (d *draft) uniqueSetting() {
	d.rekeys = true
	kind := pick(d,
		[2]string{"var.rules", "input = [<e>.protocol, <e>.port]"},
		[2]string{"var.rules", "input = <e>.protocol\ntriggers_replace = <e>.port"},
		[2]string{"var.disks", "input = <e>.size\ntriggers_replace = <e>.type"},
		[2]string{"var.databases", "input = <e>.class\ntriggers_replace = <e>.identifier"},
		[2]string{"var.databases", "input = <e>"})
	repeat, self, _ := d.byPosition(kind[0])
	d.resource("unit", repeat, fill(kind[1], "e", self))
}

// parallelLists adds a block that reads two lists at the same position.
func (d *draft) parallelLists() {
	d.rekeys = true
	lists := pick(d, [2]string{"var.cidrs", "var.names"}, [2]string{"var.names", "var.cidrs"}, [2]string{"var.names", "var.ports"})
	repeat, self, position := d.byPosition(lists[0])
	other := fill(pick(d, "<L>[<i>]", "element(<L>, <i>)"), "L", lists[1], "i", position)
	body := pick(d, "input = [<a>, <b>]", "triggers_replace = [<a>, <b>]", "input = <b>\ntriggers_replace = <a>")
	d.resource("pair", repeat, fill(body, "a", self, "b", other))
}

// positionInArgument adds a block in which the position goes on feeding an argument after a re-key.
func (d *draft) positionInArgument() {
	d.rekeys = true
	s := d.list()
	repeat, self, position := d.byPosition(d.maybeLocal("all", s.text))
	fed := fill(pick(d, `cidrsubnet("10.0.0.0/16", 8, <i>)`, "100 + <i>", `element(["a", "b", "c"], <i>)`), "i", position)
	body := pick(d, "triggers_replace = [<name>, <fed>]", "input = <fed>\ntriggers_replace = <name>", "input = [<name>, <fed>]",
		"input = <name>\ntriggers_replace = <fed>")
	d.resource("range", repeat, fill(body, "name", s.element(self).name, "fed", fed))
}

package golden

import (
	"regexp"
	"strings"
)

var resourceAddress = regexp.MustCompile(`terraform_data\.\w+`)

// indexed is a resource that has an instance for each element of a source that passes a filter.
type indexed struct {
	source
	address, forEach string
	filter           string // a template for element.fill, or empty
	whole            bool   // each.value is the element, for every instance
}

func when(condition string) string {
	if condition == "" {
		return ""
	}
	return " if " + condition
}

func (d *draft) indexed() indexed {
	r := indexed{source: d.source(), filter: pick(d, "", "", "", "<on>", "<on>", "<port> > 2"), whole: true}
	if d.oneIn(12) {
		r.source = repeatsSource
	}
	e := d.loop(r.source)
	switch {
	case r.filter == "" && (r.isMap || r.isSet && r.of == texts) && !d.oneIn(4):
		r.forEach = r.text
	case r.filter == "" && r.of == texts && !d.oneIn(4):
		r.forEach = "toset(" + r.text + ")"
	case r.repeats || d.oneIn(5):
		r.forEach, r.whole = e.fill("toset([<head> : tostring(<name>)"+when(r.filter)+"])"), false
	case d.oneIn(6):
		r.forEach, r.whole = e.fill(`merge({ <head> : <name> => <self>`+when(r.filter)+` }, { spare = 0 })`), false
	default:
		r.forEach = e.fill("{ <head> : <name> => <self>" + when(r.filter) + " }")
	}
	r.forEach = d.maybeLocal("wanted", r.forEach)
	r.address = d.resource("base", "for_each = "+r.forEach, `input = "in-${each.key}"`)
	return r
}

// view draws the same elements, perhaps in another order or with less of each.
func (d *draft) view(r indexed) source {
	s := r.source
	switch {
	case !d.oneIn(3):
	case s.isMap && r.filter == "":
		s = source{text: fill(pick(d, "keys(<s>)", "toset(keys(<s>))", "reverse(keys(<s>))"), "s", s.text), of: texts}
	case !s.isMap && s.of == texts:
		s.text = pick(d, "sort", "toset", "distinct", "tolist") + "(" + s.text + ")"
	case !s.isMap:
		s.text = "toset(" + s.text + ")"
	}
	return s
}

// lookup draws how a loop keeps to the instances that exist: a filter, and the expression for an id.
func (d *draft) lookup(r indexed, s source) (filter, id string) {
	id = r.address + "[" + pick(d, "<name>", "<name>", "<name>", "tostring(<name>)", `"${<name>}"`) + "].id"
	if r.filter == "" {
		if s.of == r.of && d.oneIn(4) {
			filter = pick(d, "<on>", "var.enabled")
		}
		return filter, id
	}
	switch pick(d, "same", "same", "respelled", "narrower", "conditional", "try") {
	case "same":
		return r.filter, id
	case "respelled":
		return pick(d, "("+r.filter+") == true", "try("+r.filter+", false)", "!(!("+r.filter+"))"), id
	case "narrower":
		return r.filter + " && " + pick(d, "var.enabled", "<port> != 22"), id
	case "conditional":
		return "", "(" + r.filter + " ? " + id + ` : "none")`
	}
	return "", "try(" + id + `, "none")`
}

// loops adds a resource, and loops that index it by keys from the configuration.
func (d *draft) loops() {
	r := d.indexed()
	for range pick(d, 1, 1, 2) {
		s := d.view(r)
		filter, id := d.lookup(r, s)
		value := pick(d, "<id>", "<id>", "<id>", `"${<id>}/${<port>}"`, "[<name>, <id>]", `"${<name>}=${<id>}"`,
			`[for <self> in ["a", "b"] : upper(<self>)][0] == "A" ? <id> : ""`, `[for instance in ["a", "b"] : "${instance}${<id>}"]`, "two")
		if value == "two" {
			twin := d.resource("twin", "for_each = "+r.forEach)
			value = "[<id>, " + strings.Replace(id, r.address, twin, 1) + "]"
		}
		e := d.loop(s)
		spell := func(form string) string {
			return e.fill(fill(fill(form, "value", value, "if", when(filter)), "id", id))
		}
		if !s.repeats && d.oneIn(2) {
			d.readMap(r, spell("{ <head> : <name> => <value><if> }"))
			continue
		}
		forms := []string{
			"[<head> : <value><if>]", "[<head> : <value><if>]", "toset([<head> : <id><if>])", "try([<head> : <id><if>][0], null)",
			`{ <head> : "group${<port> % 2}" => <value>...<if> }`, `flatten([<head> : [for n in [2, 1] : "${n}${<id>}"]<if>])`,
			`[for n in [2, 1] : [<head> : "${n}${<id>}"<if>]]`, "[\n# one for each\n<head> :\n<value> # its id\n<if>\n]",
		}
		if filter == "" {
			forms = append(forms, `"%{<head>}${<id>},%{endfor}"`)
		}
		d.observe(spell(pick(d, forms...)))
	}
}

// readMap adds a reader of a map that has some of r's keys and apply-time values.
func (d *draft) readMap(r indexed, value string) {
	switch pick(d, "whole", "whole", "feed", "try", "try", "look back") {
	case "feed":
		d.fan(d.maybeLocal("ids", value))
	case "try":
		hidden := pick(d, "try(<ids>, {})", `merge(try(<ids>, {}), { extra = "x" })`, "can(<ids>) ? <ids> : {}", "try(<box>.ids, {})")
		ids := d.local("ids", value)
		if strings.Contains(hidden, "<box>") {
			hidden = fill(hidden, "box", d.local("box", "{ ids = "+ids+" }"))
		}
		d.bootstrap = append(d.bootstrap, resourceAddress.FindAllString(value, -1)...)
		d.resource("setting", "for_each = "+fill(hidden, "ids", ids), "input = each.value")
	case "look back":
		d.observe(fill("[for k, id in <ids> : [id, <all>[k]]]", "ids", d.local("ids", value),
			"all", d.local("by_key", d.loop(r.source).fill("{ <head> : <name> => <port> }"))))
	default:
		d.observe(value)
	}
}

// siblings adds a resource, and blocks that repeat its keys and index it.
func (d *draft) siblings() {
	r := d.indexed()
	earlier := []string{r.address}
	for range pick(d, 1, 1, 2) {
		forEach, data := r.forEach, pick(d, "", "each.key, ", "each.value, ")
		if r.whole && d.oneIn(2) {
			data = r.element("each.value").port + ", "
		} else if r.whole && !r.repeats && d.oneIn(2) {
			filter := pick(d, r.filter, strings.TrimSuffix("var.enabled && "+r.filter, " && "))
			forEach = d.loop(r.source).fill("{ <head> : <name> => " + pick(d, "<self>", "<port>") + when(filter) + " }")
		}
		lines := []string{"for_each = " + forEach, "input = [" + data + strings.Join(earlier, "[each.key].id, ") + "[each.key].id]"}
		if d.oneIn(3) {
			d.call("worker", lines...)
			continue
		}
		if d.oneIn(5) {
			lines = append(lines, block("lifecycle", "replace_triggered_by = ["+r.address+"[each.key]]"))
		}
		if sibling := d.resource("policy", lines...); forEach == r.forEach {
			earlier = append(earlier, sibling)
		}
	}
}

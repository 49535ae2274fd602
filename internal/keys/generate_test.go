package keys_test

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// collection is an expression, with as much of its type as it takes to keep most programs valid.
type collection struct {
	text    string
	isMap   bool
	objects bool // else its elements are primitive
}

// program draws expressions over the variables in declarations.
type program struct {
	*rapid.T
	locals []string
	filter string // most filters are this one, so that two collections often agree
}

// pick is uniform, where rapid.SampledFrom favours the first choices.
func pick[T any](p *program, choices ...T) T {
	n := 0
	for range 7 {
		if n *= 2; rapid.Bool().Draw(p.T, "bit") {
			n++
		}
	}
	return choices[n%len(choices)]
}

func (p *program) source() collection {
	return pick(p,
		collection{"var.things", true, true}, collection{"var.items", false, true}, collection{"var.loose", true, true},
		collection{"var.names", false, false}, collection{"var.labels", false, false},
		collection{"var.ports", false, false}, collection{"var.mixed", false, false},
		collection{`["b", "a", 10, 9]`, false, false}, collection{`{ a = "b", b = true, "10" = 9 }`, true, false},
		collection{`{ a = { name = "b", port = 1, on = true, tags = [] }, b = { name = 2, port = "9", on = "true", tags = [] } }`, true, true},
	)
}

// kindred is another collection that c can be merged or concatenated with.
func (p *program) kindred(c collection) string {
	switch {
	case c.isMap && c.objects:
		return pick(p, "var.things", "var.loose", c.text, `{ a = { name = "z", port = "7", on = "true", tags = ["q"] } }`)
	case c.isMap:
		return pick(p, `{ z = "a" }`, `{ a = 1 }`, `{ b = false }`, c.text)
	case c.objects:
		return pick(p, "var.items", "values(var.loose)", `[{ name = "z", port = "7", on = "true", tags = ["q"] }]`)
	}
	return pick(p, "var.names", "var.ports", `["z"]`, `[9]`, `[true]`)
}

// scalar is a primitive value of the element that k and v stand for.
func (p *program) scalar(c collection) string {
	switch {
	case c.isMap && c.objects:
		return pick(p, "k", "k", "k", "k", "v.name", "v.name", "v.port", `"${k}-${v.port}"`, "tostring(k)", "v.on")
	case c.objects:
		return pick(p, "v.name", "v.name", "v.name", `v["name"]`, "v.port", "k", `"${v.name}"`, `"x${v.port}"`)
	case c.isMap:
		return pick(p, "k", "k", "v")
	}
	return pick(p, "v", "v", "v", "v", "tostring(v)", "k", `"x${v}"`, `lower(v)`)
}

func (p *program) condition(c collection) string {
	if !c.objects {
		return pick(p, `v != "a"`, `v != 9`, `v != "9"`, `tostring(v) != "9"`, `v == true`, `k != 0`, `k != "a"`, `"a" != v`,
			`contains(var.names, v)`, "var.enabled", "length(var.names) > 0", `v == "a"`, `v == 9`, "var.enabled == false")
	}
	return pick(p, p.filter, p.filter, p.filter, "!("+p.filter+")", "("+p.filter+") == true", "("+p.filter+") != false",
		p.filter+" && var.enabled", p.filter+" || var.enabled", "(var.enabled ? "+p.filter+" : false)", "v.on", "var.enabled",
		"!var.enabled", "var.enabled != true", "!("+p.filter+" && var.enabled)", "v.port <= 9", "v.port == 10", "length(v.tags) == 0")
}

func (p *program) maybeFilter(c collection) string {
	if pick(p, true, false, false) {
		return " if " + p.condition(c)
	}
	return ""
}

// derive wraps c in a few operations.
func (p *program) derive(c collection) collection {
	for range pick(p, 0, 0, 1, 1, 2) {
		c = pick(p, p.loop, p.loop, p.convert, p.convert, p.combine, p.nest, p.mergeMaps, p.name)(c)
	}
	return c
}

func (p *program) loop(c collection) collection {
	head, key, filter := "for k, v in "+c.text+" : ", p.scalar(c), p.maybeFilter(c)
	return pick(p,
		collection{"{ " + head + key + " => v" + filter + " }", true, c.objects},
		collection{"{ " + head + "k => v" + filter + " }", true, c.objects},
		collection{"{ " + head + key + " => " + p.scalar(c) + filter + " }", true, false},
		collection{"keys({ " + head + key + " => v..." + filter + " })", false, false},
		collection{"[" + head + "v" + filter + "]", false, c.objects},
		collection{"[" + head + key + filter + "]", false, false},
		collection{"[" + head + "{ name = " + key + ", port = 1, on = " + p.condition(c) + ", tags = [k] }]", false, true},
	)
}

func (p *program) convert(c collection) collection {
	wrap := func(formats ...string) string { return fmt.Sprintf(pick(p, formats...), c.text) }
	switch {
	case c.isMap:
		return pick(p, collection{wrap("tomap(%s)", "merge(%s)", "try(%s, {})"), true, c.objects},
			collection{wrap("keys(%s)", "toset(keys(%s))"), false, false}, collection{wrap("values(%s)"), false, c.objects})
	case c.objects:
		return pick(p, collection{wrap("toset(%s)", "tolist(%s)", "distinct(%s)"), false, true},
			collection{wrap("(%s)[*].name", "(%s)[*].port", "flatten((%s)[*].tags)"), false, false})
	}
	return collection{wrap("toset(%s)", "toset(%s)", "tolist(%s)", "distinct(%s)", "sort(%s)", "reverse(%s)", "try(toset(%s), [])"), false, false}
}

func (p *program) combine(c collection) collection {
	formats := []string{"concat(%s, %s)", "concat(%[2]s, %[1]s)", "setunion(%s, %s)", "(var.enabled ? %[1]s : [])", "(var.enabled ? [] : %[1]s)", "flatten([%s, %s])"}
	if c.isMap {
		formats = []string{"merge(%s, %s)", "merge(%[2]s, %[1]s)", "(var.enabled ? %[1]s : {})", "(!var.enabled ? {} : %[1]s)", "(var.enabled ? {} : %[1]s)"}
	}
	c.text = fmt.Sprintf(pick(p, append(formats, "(var.enabled ? %s : %s)")...), c.text, p.kindred(c))
	return c
}

// nest puts a loop in a loop, often with variables that shadow the outer ones.
func (p *program) nest(c collection) collection {
	inner, name := pick(p, "var.names", "var.labels", "[k]", `["a", "b"]`), pick(p, "w", "k", "v")
	if c.objects {
		inner = pick(p, inner, "v.tags")
	}
	key := pick(p, name, "k", `"${k}/${`+name+`}"`)
	return pick(p,
		collection{fmt.Sprintf("flatten([for k, v in %s : [for %s in %s : %s]%s])", c.text, name, inner, key, p.maybeFilter(c)), false, false},
		collection{fmt.Sprintf("merge([for k, v in %s : { for %s in %s : %s => k }%s]...)", c.text, name, inner, key, p.maybeFilter(c)), true, false},
	)
}

// mergeMaps merges a list of maps whose keys often collide, so that some values are replaced.
func (p *program) mergeMaps(c collection) collection {
	key := pick(p, "w", "w", p.scalar(c), `"${w}-${k}"`)
	value := collection{"{ name = " + p.scalar(c) + ", port = 1, on = " + p.condition(c) + ", tags = [w] }", true, true}
	value = pick(p, value, collection{"v", true, c.objects}, collection{p.scalar(c), true, false})
	value.text = fmt.Sprintf(pick(p,
		"merge([for w in %[1]s : { for k, v in %[2]s : %[3]s => %[4]s%[5]s }]...)",
		"merge([for k, v in %[2]s : { for w in %[1]s : %[3]s => %[4]s }%[5]s]...)",
		"merge(flatten([for w in %[1]s : [for k, v in %[2]s : { (%[3]s) = %[4]s }%[5]s]])...)",
		"merge([for k, v in %[2]s : merge([for w in %[1]s : { (%[3]s) = %[4]s }]...)%[5]s]...)",
		"merge(values({ for k, v in %[2]s : k => { for w in %[1]s : %[3]s => %[4]s }%[5]s })...)",
		"merge(concat([for k, v in %[2]s : { for w in %[1]s : %[3]s => %[4]s }%[5]s], [{ a = 1 }])...)",
	), pick(p, "var.labels", `["a", "b"]`), c.text, key, value.text, p.maybeFilter(c))
	return value
}

func (p *program) name(c collection) collection {
	name := fmt.Sprint("l", len(p.locals))
	p.locals = append(p.locals, name+" = "+c.text)
	c.text = "local." + name
	return c
}

// forEach makes a map or a set of c, if it can with the given key.
func (p *program) forEach(c collection, key string) string {
	choices := []string{
		fmt.Sprintf("{ for k, v in %s : %s => v...%s }", c.text, key, p.maybeFilter(c)),
		fmt.Sprintf("toset([for k, v in %s : tostring(%s)%s])", c.text, key, p.maybeFilter(c)),
	}
	if c.isMap {
		choices = append(choices, c.text)
	} else if !c.objects {
		choices = append(choices, "toset("+c.text+")")
	}
	return pick(p, choices...)
}

// values gives each variable a value, from so few that collisions are common.
func (p *program) values() map[string]string {
	list := func(element func() string) string {
		var elements []string
		for range pick(p, 0, 1, 2, 3, 3, 4) {
			elements = append(elements, element())
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	name := func() string { return pick(p, `"a"`, `"b"`, `"B"`, `"9"`, `"10"`, `"true"`, `"é"`) }
	object := func() string {
		return fmt.Sprintf("{ name = %s, port = %s, on = %s, tags = %s }",
			name(), pick(p, "9", "10", "1", `"9"`, `"09"`), pick(p, "true", "false", `"true"`, `"false"`), list(name))
	}
	entries := func() string {
		var pairs []string
		for range pick(p, 0, 2, 3, 4) {
			pairs = append(pairs, name()+" = "+object())
		}
		return "{ " + strings.Join(pairs, ", ") + " }"
	}
	return map[string]string{
		"things": entries(), "loose": entries(), "items": list(object), "names": list(name), "labels": list(name),
		"ports":   list(func() string { return pick(p, "9", "10", "1", "100") }),
		"mixed":   list(func() string { return pick(p, name(), "9", "10", "true") }),
		"enabled": pick(p, "true", "true", "false"),
	}
}

package golden

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"tf-fixkeys/internal/config"
)

// generated is the text of a case, and the edit that its user makes after the migration.
type generated struct {
	archive string
	next    nextEdit
}

// configurations generates a case: a module with one or two of the shapes that the
// rules know, or near misses of them, and the roots and environments that deploy it.
var configurations = rapid.Custom(func(t *rapid.T) generated {
	d := &draft{T: t, names: map[string]int{}}
	for range pick(d, 1, 1, 1, 2) {
		common := []func(){d.loops, d.loops, d.loops, d.siblings, d.hashes, d.hashes, d.positions, d.counts, d.counts, d.applyTime}
		rare := []func(){
			d.untakenBranch, d.overCall, d.nullsUnderTry, d.deferredRead, d.fedBack, d.firstInModule, d.callAndContent, d.untypedCount,
			d.nestedLoops, d.nestedLoops, d.uniqueSetting, d.uniqueSetting, d.parallelLists, d.positionInArgument,
		}
		pick(d, pick(d, common, rare)...)()
	}
	l := &layout{draft: d, body: strings.Join(d.blocks, "\n"), files: tree{}, rows: d.rows()}
	l.next = nextEdit{kind: pick(d, appendElement, removeElement, changeAttribute), position: pick(d, 0, 1, 1, 2)}
	archive := l.archive()
	return generated{archive, l.next}
})

const rowType = "object({ name = string, port = number, on = bool, tags = list(string) })"

// row is one element, which each variable shows in its own way. The name is a literal.
type row struct {
	name string
	port int
	on   bool
	age  rowAge
}

// rowAge says what the next edit did to a row.
type rowAge int

const (
	deployed rowAge = iota
	changed         // one attribute that is no name has another value; a bare element has none
	appended
)

// setting is the value of the attribute that an edit changes.
func (r row) setting(value int) int {
	if r.age == changed {
		return value + 10000
	}
	return value
}

// untyped has an attribute more in an appended row, so that the elements no longer have one type.
func (r row) untyped() string {
	if r.age == appended {
		return fmt.Sprintf(`{ name = %s, port = %d, note = "x" }`, r.name, r.port)
	}
	return fmt.Sprintf("{ name = %s, port = %d }", r.name, r.setting(r.port))
}

var variables = []struct {
	name, constraint, brackets string
	spell                      func(row) string
}{
	{"things", "map(" + rowType + ")", "{}", func(r row) string { return r.name + " = " + r.object(fmt.Sprintf(`"n%d"`, r.port), "%t") }},
	{"loose", "any", "{}", func(r row) string { return r.name + " = " + r.object(r.name, []string{`"%t"`, "%t"}[r.port%2]) }},
	{"items", "list(" + rowType + ")", "[]", func(r row) string { return r.object(r.name, "%t") }},
	{"names", "list(string)", "[]", func(r row) string { return r.name }},
	{"labels", "set(string)", "[]", func(r row) string { return r.name }},
	{"repeats", "list(string)", "[]", func(r row) string { return r.name + `, "web"` }},
	{"ports", "list(number)", "[]", func(r row) string { return fmt.Sprint(r.port) }},
	{"cidrs", "list(string)", "[]", func(r row) string { return fmt.Sprintf(`"10.%d.%d.0/24"`, r.port/256, r.port%256) }},
	{"untyped", "any", "[]", row.untyped},
	{"rules", "list(object({ protocol = string, port = number }))", "[]", func(r row) string {
		return fmt.Sprintf(`{ protocol = "p%d", port = %d }`, r.setting(r.port%1000), 80+r.port/2000)
	}},
	{"disks", "list(object({ size = number, type = string }))", "[]", func(r row) string {
		return fmt.Sprintf(`{ size = %d, type = "ssd" }`, r.setting(r.port%1000))
	}},
	{"databases", "list(object({ identifier = string, class = string }))", "[]", func(r row) string {
		return fmt.Sprintf(`{ identifier = %s, class = "c%d" }`, r.name, r.setting(r.port%1000))
	}},
	{"enabled", "bool", "", nil},
}

func (r row) object(name, onFormat string) string {
	return fmt.Sprintf(`{ name = %s, port = %d, on = `+onFormat+`, tags = %s }`, name, r.setting(r.port), r.on, []string{"[]", `["y", "x"]`}[r.port%2])
}

// rows starts with the anchor. The other names sort awkwardly, need escaping or look like positions.
func (d *draft) rows() []row {
	rows := []row{{`"web"`, 443, true, deployed}}
	for size := pick(d, 2, 3, 3); len(rows) < size; {
		name := pick(d, "ssh", "ssh", "db", "Admin", "web-2", "9", "10", "1", "a b", "é", `x"y`, "a/b", "${v}", "%{x}", `a\b`, "a.b[0]")
		r := row{config.Quote(name), pick(d, 22, 9, 80, 1001, 8080, 35), !d.oneIn(3), deployed}
		if !slices.ContainsFunc(rows, func(other row) bool { return other.name == r.name || other.port == r.port }) {
			rows = append(rows, r)
		}
	}
	return rows
}

// otherRows is what a second environment has: mostly the same list with other ports, or a longer one.
func (d *draft) otherRows(first []row) []row {
	rows := slices.Clone(first)
	switch pick(d, "edited", "edited", "longer", "unrelated") {
	case "edited":
		rows[1].port += 2000
	case "longer":
		rows = append(rows, row{`"extra"`, 7, true, deployed})
	default:
		rows = d.rows()
	}
	return rows
}

// unseenRows is what an environment has that gets no moves. Where there are several callers it is
// never the same elements in another order: a guard cannot tell that from another caller's.
func (l *layout) unseenRows() []row {
	rows := slices.Clone(l.rows)
	switch kind := pick(l.draft, "renamed", "renamed", "edited", "inserted", "swapped"); {
	case kind == "edited":
		rows[1].port += 4000
	case kind == "inserted":
		rows = slices.Insert(rows, 1, row{`"unseen"`, 5, true, deployed})
	case kind == "swapped" && slices.Equal(l.callers, []string{""}):
		rows[0], rows[1] = rows[1], rows[0]
	default:
		rows[1] = row{`"unseen"`, 5, true, deployed}
	}
	return rows
}

// layout puts a drafted module into a tree.
type layout struct {
	*draft
	body    string
	rows    []row
	files   tree
	header  []string
	next    nextEdit
	callers []string // the address of each instance of the module, with a final dot
}

// each spells something for every variable that the module reads.
func (l *layout) each(rows []row, enabled bool, spell func(name, constraint, value string) string) string {
	var text strings.Builder
	for _, v := range variables {
		if !strings.Contains(l.body, "var."+v.name) {
			continue
		}
		value := fmt.Sprint(enabled)
		if v.spell != nil {
			value = v.brackets[:1] + "\n"
			for _, r := range rows {
				value += v.spell(r) + ",\n"
			}
			value += v.brackets[1:]
		}
		text.WriteString(spell(v.name, v.constraint, value))
	}
	return text.String()
}

func (l *layout) values(rows []row, enabled bool) string {
	return l.each(rows, enabled, func(name, _, value string) string { return name + " = " + value + "\n" })
}

func (l *layout) declarations(withDefaults bool) string {
	return l.each(l.rows, true, func(name, constraint, value string) string {
		lines := []string{"type = " + constraint}
		if withDefaults {
			lines = append(lines, "default = "+value)
		}
		return block(fmt.Sprintf("variable %q", name), lines...) + "\n"
	})
}

func (l *layout) archive() string {
	args := `"--rekey", "--unsafe"` + pick(l.draft, "", "", `, "--on-change", "update"`)
	roots := []string{"."}
	if l.needState || l.rekeys && l.oneIn(8) {
		args, l.needState = args+`, "--state", "{state}"`, true
	} else if l.rekeys && l.oneIn(8) {
		roots = []string{"live/a", "live/b"}
	}
	l.header = []string{"args = [" + args + "]\nadds_triggers = true\n"}
	main := l.place(roots)
	for _, root := range roots {
		l.root(root, main, len(roots) == 1 && !l.needState)
	}
	if l.rekeys {
		l.deployment(roots[0], "unseen.values", l.unseenRows(), true, "unseen = true")
	}
	archive := &txtar.Archive{Comment: hclwrite.Format([]byte(strings.Join(l.header, "\n")))}
	for _, name := range l.files.names() {
		data := []byte(l.files[name])
		if path.Ext(name) != ".json" {
			data = hclwrite.Format(data)
		}
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: data})
	}
	return string(txtar.Format(archive))
}

// place makes the module the root or a child, and returns the blocks of a root.
func (l *layout) place(roots []string) string {
	dir, main := ".", l.body
	l.callers = []string{""}
	if len(roots) > 1 || l.oneIn(3) {
		dir = "modules/app"
		l.files[dir+"/main.tf"] = l.declarations(false) + l.body
		source := `source = "./modules/app"`
		if len(roots) > 1 {
			source = `source = "../../modules/app"`
		}
		passed := l.each(nil, true, func(name, _, _ string) string { return "\n" + name + " = var." + name })
		main, l.callers = block(`module "app"`, source+passed), []string{"module.app."}
		switch pick(l.draft, "once", "once", "for_each", "count", "twice") {
		case "for_each":
			main = block(`module "app"`, source, `for_each = toset(["eu", "us"])`+passed)
			l.callers = []string{`module.app["eu"].`, `module.app["us"].`}
		case "count":
			main, l.callers = block(`module "app"`, source, "count = 1"+passed), []string{"module.app[0]."}
		case "twice":
			main += "\n" + block(`module "other"`, source, l.values(l.otherRows(l.rows), true)) + "\n" + block(`output "other"`, "value = module.other")
			l.callers = append(l.callers, "module.other.")
		}
		main += "\n" + block(`output "app"`, "value = module.app")
	}
	for name, files := range childModules {
		if strings.Contains(l.body, `"./`+name+`"`) {
			maps.Copy(l.files, files.under(path.Join(dir, name)))
		}
	}
	return main
}

// root writes a root, with its values in defaults or in tfvars files.
func (l *layout) root(dir, main string, mayHaveSeveral bool) {
	where := pick(l.draft, "defaults", "tfvars", "environments")
	l.files[path.Join(dir, "main.tf")] = l.declarations(where == "defaults") + main
	switch {
	case where == "defaults":
		l.deployment(dir, "", l.rows, true)
	case where == "environments" && mayHaveSeveral && l.rekeys:
		l.deployment(dir, "env/dev.tfvars", l.rows, true)
		l.deployment(dir, "env/prod.tfvars", l.otherRows(l.rows), true)
	default:
		rows := l.otherRows(l.rows)
		l.files[path.Join(dir, "terraform.tfvars")] = l.values(rows, true)
		l.deployment(dir, "", rows, true)
	}
	// Any fix but a re-key must also hold for values that the command never sees.
	if !l.rekeys {
		unseen := l.draft.rows()
		l.deployment(dir, "unseen.values", pick(l.draft, unseen, unseen, unseen[1:], nil), !l.oneIn(3))
	}
}

func (l *layout) deployment(root, varFile string, rows []row, enabled bool, settings ...string) {
	l.next.values = append(l.next.values, l.values(l.next.apply(rows), enabled))
	lines := append([]string{fmt.Sprintf("root = %q", root)}, settings...)
	if varFile != "" {
		l.files[path.Join(root, varFile)] = l.values(rows, enabled)
		lines = append(lines, fmt.Sprintf(`flags = ["-var-file=%s"]`, varFile))
	}
	var targets []string
	for _, caller := range l.callers {
		for _, address := range l.bootstrap {
			targets = append(targets, config.Quote("-target="+caller+address))
		}
	}
	if len(targets) > 0 {
		lines = append(lines, "bootstrap = ["+strings.Join(targets, ", ")+"]")
	}
	l.header = append(l.header, block("deployment", lines...))
}

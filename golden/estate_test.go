package golden

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// estate is one version of a root of TestMissingMoves. It gives both the files and the address of each
// object, so that the test knows where an object belongs without asking the command.
type estate struct {
	stages   []string // one for each environment
	tables   []table
	services []service
	moved    []string // blocks that the user has written
}

// table is data that blocks are repeated over.
type table struct {
	name    string
	storage storage
	isMap   bool
	entries []entry
}

type storage int

const (
	inLocal storage = iota
	inYAML
	inTfvars
)

// entry has a name that no edit changes, and a key that no argument uses.
type entry struct {
	key, name, team string
	only            string // the one stage that has it, if the table is in tfvars files
}

// service is a few resources that are repeated together, inside a chain of module calls.
type service struct {
	isHosted bool // it is in module.platform, which all services share
	calls    []call
	repeat   repeat // of each member
	members  []member
}

type call struct {
	name, dir string
	repeat    repeat
}

// repeat is how a block comes to have several instances.
type repeat struct {
	form  form
	table int
	key   keyExpression
}

type form int

const (
	single     form = iota
	switchedOn      // count = var.stage != "" ? 1 : 0
	spelledOut      // a block for each entry
	counted
	keyed
)

type keyExpression int

const (
	byKey keyExpression = iota
	byName
	byTeamAndKey
)

type member struct {
	label     string // which no edit changes
	name      string
	argument  string // that holds its label and what it reads; a bare member has none
	isNamed   bool   // false if it only reads others, or is bare
	reads     []int  // earlier members
	isWrapped bool   // it is a call of a module that holds the resource
}

func (m member) isBare() bool { return m.argument == "" }

func (r repeat) usesTable() bool { return r.form >= spelledOut }

func (e estate) clone() estate {
	e.tables, e.services = slices.Clone(e.tables), slices.Clone(e.services)
	for i := range e.tables {
		e.tables[i].entries = slices.Clone(e.tables[i].entries)
	}
	for i, s := range e.services {
		e.services[i].calls, e.services[i].members = slices.Clone(s.calls), slices.Clone(s.members)
	}
	return e
}

// repeats lists those of the calls, from the root, and then that of the members.
func (s *service) repeats() (all []*repeat) {
	for i := range s.calls {
		all = append(all, &s.calls[i].repeat)
	}
	return append(all, &s.repeat)
}

func (s *service) uses(table int) bool {
	return slices.ContainsFunc(s.repeats(), func(r *repeat) bool { return r.usesTable() && r.table == table })
}

func (s *service) counts(table int) bool {
	return slices.ContainsFunc(s.repeats(), func(r *repeat) bool { return r.form == counted && r.table == table })
}

// spelledOutAt lists the levels at which only the names of blocks tell the entries apart.
func (e estate) spelledOutAt(s service) (levels []string) {
	hasSuffixes := func(r repeat) bool { return r.form == spelledOut && len(e.tables[r.table].entries) > 1 }
	for _, c := range s.calls {
		if hasSuffixes(c.repeat) {
			levels = append(levels, c.dir)
		}
	}
	if hasSuffixes(s.repeat) {
		levels = append(levels, "members")
	}
	return levels
}

func (s *service) hasName() bool { return s.members[0].isNamed }

func (t table) in(stage string) []entry {
	return slices.DeleteFunc(slices.Clone(t.entries), func(x entry) bool { return x.only != "" && x.only != stage })
}

// suffix tells apart the blocks of a table that is spelled out.
func (t table) suffix(x entry) string {
	if len(t.entries) == 1 {
		return ""
	}
	return "_" + x.key
}

func (k keyExpression) of(x entry) string { return []string{x.key, x.name, x.team + "/" + x.key}[k] }

// placement is where one version has an object.
type placement struct {
	service, member int
	// addresses starts with the one that the files give. The others have names or keys in place of
	// positions, as a re-key may leave them.
	addresses []string
}

func (p placement) address() string { return p.addresses[0] }

// step is one instance of a block: what it adds to the identity of an object, and to the block's name.
type step struct {
	identity string
	suffixes []string
}

func (e estate) steps(r repeat, stage string) (steps []step) {
	if !r.usesTable() {
		return []step{{"", []string{[]string{single: "", switchedOn: "[0]"}[r.form]}}}
	}
	t := e.tables[r.table]
	for i, x := range t.in(stage) {
		suffixes := map[form][]string{
			spelledOut: {t.suffix(x)},
			counted:    {fmt.Sprintf("[%d]", i), fmt.Sprintf("[%q]", x.name), fmt.Sprintf("[%q]", x.key)},
			keyed:      {fmt.Sprintf("[%q]", r.key.of(x))},
		}
		steps = append(steps, step{x.name + "-", suffixes[r.form]})
	}
	return steps
}

// objects gives the placement of each object of an environment, by an identity that no edit changes.
func (e estate) objects(stage string) map[string]placement {
	descend := func(from map[string][]string, name string, r repeat, end string) map[string][]string {
		to := map[string][]string{}
		for identity, prefixes := range from {
			for _, s := range e.steps(r, stage) {
				for _, prefix := range prefixes {
					for _, suffix := range s.suffixes {
						to[identity+s.identity] = append(to[identity+s.identity], prefix+name+suffix+end)
					}
				}
			}
		}
		return to
	}
	objects := map[string]placement{}
	for i, s := range e.services {
		modules := map[string][]string{"": {""}}
		if s.isHosted {
			modules = descend(modules, "module.platform", repeat{}, ".")
		}
		for _, c := range s.calls {
			modules = descend(modules, "module."+c.name, c.repeat, ".")
		}
		for j, m := range s.members {
			end := ""
			if m.isWrapped {
				end = ".terraform_data.this"
			}
			for identity, addresses := range descend(modules, m.address(), s.repeat, end) {
				objects[identity+m.label] = placement{i, j, addresses}
			}
		}
	}
	return objects
}

func (m member) address() string {
	if m.isWrapped {
		return "module." + m.name
	}
	return "terraform_data." + m.name
}

// moduleText is the blocks of one module, and the tables that they need.
type moduleText struct {
	dir    string
	blocks []string
	tables []int
}

// writer makes the files of an estate. Each module has a variable "scope", which names the entries of the
// calls above it, so an object has the same arguments wherever it is.
type writer struct {
	estate
	files tree
}

func (e estate) files() tree {
	w := writer{e, tree{}}
	root, platform := &moduleText{dir: "."}, &moduleText{dir: "modules/platform"}
	for _, s := range e.services {
		if s.isHosted {
			w.service(platform, s, s.calls)
		} else {
			w.service(root, s, s.calls)
		}
	}
	if platform.blocks != nil {
		w.call(root, call{name: "platform"}, platform)
	}
	w.root(root)
	for name, text := range w.files {
		if path.Ext(name) != ".yaml" {
			w.files[name] = string(hclwrite.Format([]byte(text)))
		}
	}
	return w.files
}

func (e estate) varFile(stage string) string {
	if len(e.stages) == 1 {
		return "terraform.tfvars"
	}
	return stage + ".tfvars"
}

func (w writer) root(m *moduleText) {
	head := []string{block(`variable "stage"`, "type = string")}
	for _, stage := range w.stages {
		w.files[w.varFile(stage)] = fmt.Sprintf("stage = %q\n", stage)
	}
	for _, i := range m.needs() {
		switch t := w.tables[i]; t.storage {
		case inLocal:
			head = append(head, block("locals", t.name+" = "+t.literal("")))
		case inYAML:
			head = append(head, block("locals", fmt.Sprintf(`%s = yamldecode(file("${path.module}/%[1]s.yaml"))`, t.name)))
			w.files[t.name+".yaml"] = t.yaml()
		case inTfvars:
			head = append(head, t.variable())
			for _, stage := range w.stages {
				w.files[w.varFile(stage)] += t.name + " = " + t.literal(stage) + "\n"
			}
		}
	}
	w.files["main.tf"] = strings.Join(append(head, m.blocks...), "\n")
	if w.moved != nil {
		w.files["moved.tf"] = strings.Join(w.moved, "\n")
	}
}

func (m *moduleText) needs() []int { return slices.Compact(slices.Sorted(slices.Values(m.tables))) }

func (t table) variable() string {
	constraint := "list(object({ key = string, name = string, team = string }))"
	if t.isMap {
		constraint = "map(object({ name = string, team = string }))"
	}
	return block(fmt.Sprintf("variable %q", t.name), "type = "+constraint)
}

func (t table) literal(stage string) string {
	brackets, format := "[]", "{ key = %q, name = %q, team = %q },\n"
	if t.isMap {
		brackets, format = "{}", "%s = { name = %q, team = %q }\n"
	}
	text := brackets[:1] + "\n"
	for _, x := range t.in(stage) {
		text += fmt.Sprintf(format, x.key, x.name, x.team)
	}
	return text + brackets[1:]
}

func (t table) yaml() (text string) {
	format := "- key: %s\n  name: %s\n  team: %s\n"
	if t.isMap {
		format = "%s:\n  name: %s\n  team: %s\n"
	}
	for _, x := range t.entries {
		text += fmt.Sprintf(format, x.key, x.name, x.team)
	}
	return text
}

// read gives the expression for a table.
func (w writer) read(m *moduleText, table int) string {
	m.tables = append(m.tables, table)
	if t := w.tables[table]; m.dir == "." && t.storage != inTfvars {
		return "local." + t.name
	}
	return "var." + w.tables[table].name
}

// spelling is one block of a repeat.
type spelling struct {
	suffix string   // of its name
	meta   []string // its count or for_each
	scope  string   // the start of a template
	index  string   // that picks the same instance of a sibling
}

func (w writer) spellings(m *moduleText, r repeat) (all []spelling) {
	variable, scope := "var.scope", "${var.scope}"
	if m.dir == "." {
		variable, scope = "var.stage", "${var.stage}-"
	}
	switch r.form {
	case single:
		return []spelling{{scope: scope}}
	case switchedOn:
		return []spelling{{meta: []string{"count = " + variable + ` != "" ? 1 : 0`}, scope: scope, index: "[0]"}}
	case counted:
		list := w.read(m, r.table)
		return []spelling{{meta: []string{"count = length(" + list + ")"}, scope: scope + "${" + list + "[count.index].name}-", index: "[count.index]"}}
	case keyed:
		return []spelling{{meta: []string{"for_each = " + w.forEach(m, r)}, scope: scope + "${each.value.name}-", index: "[each.key]"}}
	}
	t := w.tables[r.table]
	for _, x := range t.entries {
		all = append(all, spelling{suffix: t.suffix(x), scope: scope + x.name + "-"})
	}
	return all
}

func (w writer) forEach(m *moduleText, r repeat) string {
	data := w.read(m, r.table)
	if !w.tables[r.table].isMap {
		return fmt.Sprintf("{ for x in %s : %s => x }", data, []string{"x.key", "x.name", `"${x.team}/${x.key}"`}[r.key])
	}
	if r.key == byKey {
		return data
	}
	return fmt.Sprintf("{ for k, x in %s : %s => x }", data, []string{byName: "x.name", byTeamAndKey: `"${x.team}/${k}"`}[r.key])
}

func (w writer) service(m *moduleText, s service, calls []call) {
	if len(calls) > 0 {
		child := &moduleText{dir: "modules/" + calls[0].dir}
		w.service(child, s, calls[1:])
		w.call(m, calls[0], child)
		return
	}
	for _, spelled := range w.spellings(m, s.repeat) {
		for _, own := range s.members {
			m.blocks = append(m.blocks, w.member(m, s, own, spelled))
		}
	}
}

func (m *moduleText) source(dir string) string {
	if m.dir == "." {
		return fmt.Sprintf(`source = "./%s"`, dir)
	}
	return fmt.Sprintf(`source = "../%s"`, path.Base(dir))
}

func (w writer) call(m *moduleText, c call, child *moduleText) {
	head := []string{block(`variable "scope"`, "type = string")}
	var inputs []string
	for _, i := range child.needs() {
		head, inputs = append(head, w.tables[i].variable()), append(inputs, w.tables[i].name+" = "+w.read(m, i))
	}
	w.files[child.dir+"/main.tf"] = strings.Join(append(head, child.blocks...), "\n")
	for _, spelled := range w.spellings(m, c.repeat) {
		scope := `scope = "` + spelled.scope + `"`
		if spelled.scope == "${var.scope}" {
			scope = "scope = var.scope"
		}
		lines := slices.Concat([]string{m.source(child.dir)}, spelled.meta, []string{scope}, inputs)
		m.blocks = append(m.blocks, block(fmt.Sprintf("module %q", c.name+spelled.suffix), lines...))
	}
}

func (w writer) member(m *moduleText, s service, own member, spelled spelling) string {
	var values []string
	if own.isNamed {
		values = append(values, `"`+spelled.scope+own.label+`"`)
	}
	for _, i := range own.reads {
		values = append(values, s.members[i].address()+spelled.suffix+spelled.index+".id")
	}
	lines := spelled.meta
	if len(values) == 1 {
		lines = append(slices.Clip(lines), own.argument+" = "+values[0])
	} else if len(values) > 1 {
		lines = append(slices.Clip(lines), own.argument+" = ["+strings.Join(values, ", ")+"]")
	}
	if own.isWrapped {
		return block(fmt.Sprintf("module %q", own.name+spelled.suffix), append([]string{m.source(w.wrapper(own))}, lines...)...)
	}
	return block(fmt.Sprintf(`resource "terraform_data" %q`, own.name+spelled.suffix), lines...)
}

// wrapper writes the module that all wrapped members with one argument share, and returns its directory.
func (w writer) wrapper(own member) string {
	dir, text := "modules/bare", block(`resource "terraform_data" "this"`)
	if !own.isBare() {
		dir = "modules/" + own.argument
		text = fmt.Sprintf("variable %q {}\n\n", own.argument) + block(`resource "terraform_data" "this"`, own.argument+" = var."+own.argument)
	}
	w.files[dir+"/main.tf"] = text + "\n" + block(`output "id"`, "value = terraform_data.this.id")
	return dir
}

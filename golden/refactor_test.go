package golden

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// refactoring is two versions of an estate, and the names of the edits between them.
type refactoring struct {
	before, after estate
	edits         []string
	fromState     bool // the command is given the state, and no repository
}

// author draws an estate and edits it. It uses no word twice, so that no name is a false clue.
type author struct {
	*rand.Rand
	refactoring
	words []string
}

const vocabulary = `acorn alder amber anvil apple arrow aspen badge basil beach birch bison blaze brook cabin camel cedar chalk cliff
	cloud coral crane creek daisy delta dingo dune eagle ember fable fern finch flint forge frost gecko glade grove harbor hazel heron
	holly igloo iris ivory jade kayak kelp kiwi koala lark lemon lilac llama lotus lynx mango maple marsh melon mint moose nectar
	oasis olive onyx opal otter panda peach pearl pine plum poppy quail quartz raven reef ridge robin sage slate spruce stork swan
	tiger topaz tulip umber viola walnut wheat willow wren yarrow zebra`

func oneOf[T any](a *author, choices ...T) T { return choices[a.IntN(len(choices))] }

func (a *author) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a *author) word() (word string) {
	word, a.words = a.words[0], a.words[1:]
	return word
}

func newRefactoring(seed int) refactoring {
	a := &author{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), words: strings.Fields(vocabulary)}
	a.Shuffle(len(a.words), func(i, j int) { a.words[i], a.words[j] = a.words[j], a.words[i] })
	a.after.stages = oneOf(a, []string{"prod"}, []string{"prod"}, []string{"dev", "prod"})
	a.fromState = len(a.after.stages) == 1 && a.oneIn(3)
	for range oneOf(a, 1, 1, 2, 2, 3) {
		a.addService(!a.oneIn(8))
	}
	if a.oneIn(4) {
		a.addOlderMove()
	}
	a.before = a.after.clone()

	edits := []func(*service) string{
		a.renameBlock, a.renameCall, a.renameKey, a.renameKey, a.editKey, a.changeForm, a.changeForm, a.changeForm,
		a.wrap, a.host, a.addCall, a.removeCall, a.removeCounted, a.removeCounted,
	}
	for wanted := oneOf(a, 1, 1, 2, 3); len(a.edits) < wanted; {
		a.note(oneOf(a, edits...)(a.someService()))
	}
	if a.oneIn(3) {
		a.note(oneOf(a, a.replaceEntry, a.replaceService)())
	}
	if a.oneIn(6) {
		a.note(a.writeOneMove())
	}
	return a.refactoring
}

// note takes the name of an edit, which is empty if the edit did not apply.
func (a *author) note(edit string) {
	if edit != "" {
		a.edits = append(a.edits, edit)
	}
}

func (a *author) someService() *service { return &a.after.services[a.IntN(len(a.after.services))] }

func (a *author) addService(hasName bool) {
	s := service{isHosted: a.oneIn(6)}
	for range oneOf(a, 0, 0, 0, 1, 1, 2) {
		s.calls = append(s.calls, a.newCall())
	}
	for _, i := range a.Perm(len(s.calls) + 1)[:min(len(s.calls)+1, oneOf(a, 0, 1, 1, 1, 1, 2))] {
		*s.repeats()[i] = a.newRepeat(&s)
	}
	s.members = []member{a.newMember()}
	if hasName {
		s.members[0].argument, s.members[0].isNamed = oneOf(a, "input", "triggers_replace"), true
		a.addMembers(&s)
	}
	a.after.services = append(a.after.services, s)
}

func (a *author) newCall() call {
	name := a.word()
	return call{name: name, dir: name}
}

func (a *author) newMember() member {
	name := a.word()
	return member{label: name, name: name, isWrapped: a.oneIn(8)}
}

// addMembers may add a bare one, and one that reads some of the others.
func (a *author) addMembers(s *service) {
	reads := []int{0}
	if a.oneIn(2) {
		s.members, reads = append(s.members, a.newMember()), oneOf(a, []int{0}, []int{0, 1}, []int{1})
	}
	if a.oneIn(2) {
		m := a.newMember()
		m.argument, m.reads, m.isNamed = oneOf(a, "input", "triggers_replace"), reads, reads[0] != 0 || a.oneIn(2)
		s.members = append(s.members, m)
	}
}

func (a *author) newRepeat(s *service) repeat {
	r := repeat{table: a.IntN(2*len(a.after.tables) + 1), key: oneOf(a, byKey, byKey, byKey, byName, byTeamAndKey)}
	if r.table >= len(a.after.tables) || s.uses(r.table) {
		r.table, a.after.tables = len(a.after.tables), append(a.after.tables, a.newTable())
	}
	r.form = oneOf(a, a.after.tables[r.table].forms()...)
	return r
}

func (a *author) newTable() table {
	t := table{name: a.word(), storage: oneOf(a, inLocal, inYAML, inTfvars, inTfvars), isMap: a.oneIn(3)}
	for i := range oneOf(a, 1, 2, 2, 3, 3) {
		t.entries = append(t.entries, a.newEntry())
		if i > 0 && t.storage == inTfvars && len(a.after.stages) > 1 && a.oneIn(3) {
			t.entries[i].only = oneOf(a, a.after.stages...)
		}
	}
	return t
}

func (a *author) newEntry() entry {
	return entry{key: a.word(), name: a.word(), team: oneOf(a, "web", "ops")}
}

// forms lists the ways to repeat over a table.
func (t table) forms() []form {
	forms := []form{keyed}
	if !t.isMap {
		forms = append(forms, counted)
	}
	if t.storage != inTfvars {
		forms = append(forms, spelledOut)
	}
	return forms
}

func movedBlock(from, to string) string { return block("moved", "from = "+from, "to = "+to) }

// addOlderMove leaves the block of a rename that was applied long ago.
func (a *author) addOlderMove() {
	s := a.someService()
	to := s.members[0].address()
	if len(s.calls) > 0 {
		to = "module." + s.calls[0].name
	}
	if kind, _, _ := strings.Cut(to, "."); !s.isHosted && s.repeats()[0].form != spelledOut {
		a.after.moved = append(a.after.moved, movedBlock(kind+"."+a.word(), to))
	}
}

func (a *author) renameBlock(s *service) string {
	s.members[a.IntN(len(s.members))].name = a.word()
	return "rename a block"
}

func (a *author) renameCall(s *service) string {
	if len(s.calls) == 0 {
		return ""
	}
	s.calls[a.IntN(len(s.calls))].name = a.word()
	return "rename a call"
}

func (a *author) renameKey(s *service) string {
	r := oneOf(a, s.repeats()...)
	if r.form != keyed || r.key == byName {
		return ""
	}
	t := a.after.tables[r.table]
	for _, i := range a.Perm(len(t.entries))[:min(len(t.entries), oneOf(a, 1, 1, 2))] {
		t.entries[i].key = a.word()
	}
	return "rename a key in " + []string{"a local", "YAML", "tfvars"}[t.storage]
}

func (a *author) editKey(s *service) string {
	r := oneOf(a, s.repeats()...)
	if r.form != keyed {
		return ""
	}
	r.key = (r.key + oneOf[keyExpression](a, 1, 2)) % 3
	return "edit a key expression"
}

func (a *author) changeForm(s *service) string {
	r := oneOf(a, s.repeats()...)
	from, to := r.form, switchedOn
	if r.usesTable() {
		to = oneOf(a, a.after.tables[r.table].forms()...)
	}
	if from == to || !r.usesTable() && !a.oneIn(3) {
		return ""
	}
	r.form = to
	names := []string{single: "single", switchedOn: "a switch", spelledOut: "several blocks", counted: "count", keyed: "for_each"}
	if r.usesTable() && len(a.after.tables[r.table].entries) == 1 {
		names[spelledOut] = "single"
	}
	return names[from] + " to " + names[to]
}

func (a *author) wrap(s *service) string {
	m := &s.members[a.IntN(len(s.members))]
	if m.isWrapped = !m.isWrapped; m.isWrapped {
		return "move a block into a module"
	}
	return "move a block out of a module"
}

func (a *author) host(s *service) string {
	if s.isHosted = !s.isHosted; s.isHosted {
		return "move blocks into a shared module"
	}
	return "move blocks out of a shared module"
}

// addCall puts the members in a new module, whose call may take over their repetition.
func (a *author) addCall(s *service) string {
	s.calls = append(s.calls, a.newCall())
	if !s.repeat.usesTable() || a.oneIn(3) {
		return "move blocks into a new module"
	}
	if s.repeat.form == spelledOut {
		s.repeat.form = keyed
	}
	s.calls[len(s.calls)-1].repeat, s.repeat = s.repeat, repeat{}
	return "fold blocks into a repeated call"
}

func (a *author) removeCall(s *service) string {
	last := len(s.calls) - 1
	if last < 0 || s.calls[last].repeat.form != single && s.repeat.form != single {
		return ""
	}
	if s.repeat.form == single {
		s.repeat = s.calls[last].repeat
	}
	s.calls = s.calls[:last]
	return "inline a module"
}

// namesItsEntries is false if a service of one bare member uses a table. Nothing could tell a removal from
// that table from a move.
func (a *author) namesItsEntries(table int) bool {
	return !slices.ContainsFunc(a.after.services, func(s service) bool { return s.uses(table) && !s.hasName() })
}

func (a *author) removeCounted(s *service) string {
	r := oneOf(a, s.repeats()...)
	if r.form != counted || !a.namesItsEntries(r.table) {
		return ""
	}
	t := &a.after.tables[r.table]
	i := a.IntN(len(t.entries))
	if rest := slices.Delete(slices.Clone(t.entries), i, i+1); slices.ContainsFunc(rest, func(x entry) bool { return x.only == "" }) {
		t.entries = rest
		return "remove an element under count"
	}
	return ""
}

// replaceEntry leaves out the tables under count, where the new entry would take an address that is in use.
func (a *author) replaceEntry() string {
	r := oneOf(a, a.someService().repeats()...)
	isCounted := func(s service) bool { return s.counts(r.table) }
	if r.form != keyed || !a.namesItsEntries(r.table) || slices.ContainsFunc(slices.Concat(a.before.services, a.after.services), isCounted) {
		return ""
	}
	t := a.after.tables[r.table]
	if len(t.entries) == 1 {
		return "" // a block that spells it out has no suffix, and so keeps its address
	}
	t.entries[a.IntN(len(t.entries))] = a.newEntry()
	return "remove an element and add an unrelated one"
}

// replaceService gives the earlier version a service that goes, and the present one a service that comes.
func (a *author) replaceService() string {
	a.addService(true)
	a.addService(true)
	last := len(a.after.services) - 1
	a.before.tables = append(a.before.tables, a.after.clone().tables[len(a.before.tables):]...)
	a.before.services, a.after.services = append(a.before.services, a.after.services[last]), a.after.services[:last]
	return "remove blocks and add unrelated ones"
}

// writeOneMove has the user write one of the moves, correctly.
func (a *author) writeOneMove() string {
	stage := a.after.stages[0]
	before, after := a.before.objects(stage), a.after.objects(stage)
	identity := oneOf(a, slices.Sorted(maps.Keys(before))...)
	from, to := before[identity], after[identity]
	// An older move would lead to the same place, and a position may not be where the object ends.
	if len(to.addresses) != 1 || from.address() == to.address() || a.after.moved != nil || len(a.conflicts()) > 0 {
		return ""
	}
	a.after.moved = []string{movedBlock(from.address(), to.address())}
	return "write one move"
}

// conflicts lists the services for which no set of moved blocks serves all environments: an address holds
// objects that must go different ways.
func (r refactoring) conflicts() (services []int) {
	ends := map[string]string{}
	for _, stage := range r.before.stages {
		after := r.after.objects(stage)
		for identity, p := range r.before.objects(stage) {
			end := "gone"
			if now, stays := after[identity]; stays {
				end = strings.Join(now.addresses, " ")
			}
			if other, isKnown := ends[p.address()]; isKnown && other != end {
				services = append(services, p.service)
			}
			ends[p.address()] = end
		}
	}
	return services
}

// archive is the refactoring as a case.
func (r refactoring) archive() *txtar.Archive {
	before, after := r.before.files(), r.after.files()
	var files []txtar.File
	var added []string
	for _, name := range after.names() {
		if files = append(files, txtar.File{Name: name, Data: []byte(after[name])}); before[name] == "" {
			added = append(added, fmt.Sprintf("%q", name))
		}
	}
	for _, name := range before.names() {
		if before[name] != after[name] {
			files = append(files, txtar.File{Name: deployedPrefix + name, Data: []byte(before[name])})
		}
	}
	settings := `args = ["--rekey", "--unsafe", "--since", "HEAD"]` + "\ngit = true\n"
	if r.fromState {
		settings = `args = ["--rekey", "--unsafe", "--state", "{state}"]` + "\n"
	}
	comment := fmt.Sprintf("# %s\n%sadded = [%s]\n", strings.Join(r.edits, "; "), settings, strings.Join(added, ", "))
	for _, stage := range r.after.stages {
		comment += block("deployment", fmt.Sprintf(`flags = ["-var-file=%s"]`, r.after.varFile(stage)))
	}
	return &txtar.Archive{Comment: []byte(comment), Files: files}
}

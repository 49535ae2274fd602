package config

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
)

// Module is a directory as one engine reads it. It is safe for concurrent use.
type Module struct {
	Dir    string // absolute, with symlinks resolved
	Files  []*File
	Blocks []*Block // top level, in file order

	tree     *Tree
	declared map[string]*Block // nil for an address that is declared twice
	locals   map[string]*Attr
	names    map[string]int
	byType   map[string][]*Block
	unread   *Problem // a file that could not be outlined
	skipped  []*Skipped
	diverges bool // the other engine reads other blocks here

	validate   func() *Problem
	moves      func() []addrs.Move
	members    func() map[string][]*Attr
	references sync.Map // address → []*Node

	referencesByAttr sync.Map // see referencesIn
	derived          sync.Map // see Derive
}

func newModule(t *Tree, dir string) *Module {
	m := &Module{Dir: dir, tree: t, declared: map[string]*Block{}, locals: map[string]*Attr{}, names: map[string]int{}, byType: map[string][]*Block{}}
	m.validate, m.members, m.moves = sync.OnceValue(m.parseAll), sync.OnceValue(m.indexMembers), sync.OnceValue(m.readMoves)
	return m
}

func (m *Module) add(f *File) {
	items, problem := f.items()
	if problem != nil {
		m.unread = cmp.Or(m.unread, problem)
		return
	}
	if slices.ContainsFunc(items, func(it item) bool { return !it.isBlock }) {
		m.unread = cmp.Or(m.unread, f.validate()) // no rule would parse an argument outside a block
	}
	m.Files = append(m.Files, f)
	for i := range items {
		if !items[i].isBlock {
			continue
		}
		if b := newBlock(m, f, nil, &items[i]); isOverride(f.Name) {
			m.override(b)
		} else {
			m.declare(b)
		}
	}
}

func (m *Module) declare(b *Block) {
	m.Blocks, m.byType[b.Type] = append(m.Blocks, b), append(m.byType[b.Type], b)
	if b.IsResource() || b.IsCall() {
		m.names[b.Name()]++
	}
	if b.Type == "locals" {
		for _, a := range b.Attrs {
			declareOnce(m.locals, a.Name, a)
		}
	} else if len(b.Labels) > 0 && b.Type != "provider" {
		declareOnce(m.declared, b.Address(), b)
	}
}

func declareOnce[T Block | Attr](declared map[string]*T, name string, v *T) {
	if _, twice := declared[name]; twice {
		v = nil
	}
	declared[name] = v
}

func (m *Module) override(b *Block) {
	if base := m.declared[b.Address()]; base != nil {
		base.override(b)
		return
	}
	if b.Type == "locals" {
		for _, a := range b.Attrs {
			if old := m.locals[a.Name]; old != nil {
				old.Block.Attrs = slices.DeleteFunc(old.Block.Attrs, func(x *Attr) bool { return x == old })
			}
			delete(m.locals, a.Name)
		}
	}
	m.declare(b)
}

// Derive keeps what another package works out from a module, for as long as the module is loaded. There
// is one result of each type.
func Derive[T any](m *Module, compute func(*Module) *T) *T {
	var key *T
	known, ok := m.derived.Load(key)
	if !ok {
		known, _ = m.derived.LoadOrStore(key, compute(m))
	}
	return known.(*T)
}

// Block returns the declaration of an address such as var.x or aws_vpc.x, or nil.
func (m *Module) Block(address string) *Block { return m.declared[address] }

// Local returns the definition of a local value, or nil.
func (m *Module) Local(name string) *Attr { return m.locals[name] }

// OfType lists the top-level blocks of a type, such as moved.
func (m *Module) OfType(blockType string) []*Block { return m.byType[blockType] }

// Namesakes counts the resources, data sources and module calls of a name.
func (m *Module) Namesakes(name string) int { return m.names[name] }

// AllAttrs yields every argument and local value.
func (m *Module) AllAttrs() iter.Seq[*Attr] {
	return func(yield func(*Attr) bool) {
		for _, b := range m.Blocks {
			if !b.eachAttr(yield) {
				return
			}
		}
	}
}

// Unread returns the first file that is missing from Blocks, or nil.
func (m *Module) Unread() *Problem {
	if m.Broken() == nil && len(m.skipped) > 0 {
		return &m.skipped[0].Problem
	}
	return m.unread
}

// Broken is Unread for a caller that allows for the Skipped files. The problem is reported for the tree.
func (m *Module) Broken() *Problem {
	m.report(m.unread)
	return m.unread
}

// Validate checks every expression. Whatever is about to rely on the whole module calls it.
func (m *Module) Validate() *Problem { return cmp.Or(m.ValidateLoaded(), m.Unread()) }

// ValidateLoaded is Validate for a caller that allows for the Skipped files.
func (m *Module) ValidateLoaded() *Problem {
	problem := cmp.Or(m.unread, m.validate())
	m.report(problem)
	return problem
}

func (m *Module) parseAll() *Problem {
	names := map[string]*Block{}
	for a := range m.AllAttrs() {
		broken := names[a.Name] == a.home // the argument is set twice
		names[a.Name] = a.home
		if !broken && (m.tree.NoPrefilters || !isPlain(a.source())) {
			_, broken = a.Root().Expr.(*hclsyntax.ExprSyntaxError)
		}
		if broken {
			return cmp.Or(a.home.File.validate(), a.home.File.problem(a.start, errMalformed.Error()))
		}
	}
	return nil
}

// report records the first of the problems that is not nil. Those of an installed module are not the
// user's to fix, unless it is a PATH.
func (m *Module) report(problems ...*Problem) {
	if problem := cmp.Or(problems...); problem != nil && (!m.IsInstalled() || m.tree.dirs[m.Dir] != nil) {
		m.tree.report(problem)
	}
}

// References lists the references to an address such as local.x, in source order.
func (m *Module) References(address string) []*Node {
	if known, ok := m.references.Load(address); ok {
		return known.([]*Node)
	}
	parts := strings.Split(address, ".")
	name := parts[len(parts)-1]
	var refs []*Node
	for _, a := range m.Mentions(name) {
		if a.mayContain(parts[max(0, len(parts)-2)]) {
			refs = append(refs, m.referencesIn(a)[address]...)
		}
	}
	m.references.Store(address, refs)
	return refs
}

// referencesIn indexes an attribute by address. One output may name every block of its module.
func (m *Module) referencesIn(a *Attr) map[string][]*Node {
	if known, ok := m.referencesByAttr.Load(a); ok {
		return known.(map[string][]*Node)
	}
	refs := map[string][]*Node{}
	for n := range a.Root().All() {
		if ref := n.Ref(); ref.Kind != NoRef && ref.Block == nil {
			refs[ref.Address] = append(refs[ref.Address], n)
		}
	}
	m.referencesByAttr.Store(a, refs)
	return refs
}

// HasTypedOutputs reports whether every output declares its type. The instances of a call to such a
// module are a list or a map, where those of any other are a tuple or an object.
func (m *Module) HasTypedOutputs() bool {
	outputs := m.OfType("output")
	return len(outputs) > 0 && !slices.ContainsFunc(outputs, func(output *Block) bool {
		declared, _, _ := output.ValueType()
		return declared.HasDynamicTypes()
	})
}

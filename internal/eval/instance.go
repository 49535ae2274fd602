// Package eval computes concrete values and instance keys in one environment.
//
// It never guesses. What it cannot compute is an unknown value that carries a [Failure], never an
// error, which try() would swallow. It walks expressions itself and leaves single operations to
// HCL, because HCL takes an unknown value to be unknown to the engine too, while the engine may
// know ours, fail on it, or convert a neighbour to its type.
package eval

import (
	"cmp"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/state"
)

// Inputs is what a root is evaluated with.
type Inputs struct {
	Vars      Vars
	Workspace string       // "" if it is not known
	State     *state.State // where data sources are read from; may be nil
	Applied   bool         // attributes of managed resources come from State first
	// FilesDiffer is set if the engine runs in a copy of the root. It reports whether a file, or what a
	// pattern matches in a directory, may be different there. The path is absolute, and of the original.
	FilesDiffer func(path, pattern string) bool
	// Ignored, if set, reports whether git ignores a file. Its text may then be a secret.
	Ignored func(path string) bool
	// Schemas, if set, says which attributes are sensitive, and which a plan knows.
	Schemas state.Schemas
	// Reads, if set, collects what evaluation takes from the environment.
	Reads *Reads

	// Sample, if set, puts symbols in the place of the values that are not known offline.
	Sample *Sample
	// Edited, if set, holds blocks and locals that replace or join those of the module in its directory.
	Edited *config.Module
	// FormerKey, if set, gives the key that an instance had before those edits. Its symbols, its state
	// and the Address of the module that it calls go by that key.
	FormerKey func(in *Instance, b *config.Block, key addrs.Key) addrs.Key
	// Unedited, if set, is the root without the edits, and gives the values of all but what IsEdited
	// names. It may be set only if nothing that is read depends on an edit.
	Unedited *Instance
	IsEdited func(address string) bool
}

// Reads is the inputs on which some values depend.
type Reads struct {
	Variables map[string]bool // of the root
	Paths     map[string]bool // of files, and the patterns of fileset(); absolute
	Workspace bool
}

// Instance is one instance of a module. It and those under it are for one goroutine.
type Instance struct {
	Module  *config.Module
	Address addrs.Module

	ev   *evaluator
	call *member // nil for the root
	path string  // path.module, or "" if its spelling is not known offline

	values     map[string]*cty.Value // by address; nil while being computed
	expansions map[*config.Block]*expansion
	invariants map[hclsyntax.Expression]invariant
	positions  map[hclsyntax.Expression]map[string]int
}

// evaluator is what the instances under one root share: inputs, functions and limits.
type evaluator struct {
	Inputs
	view       *config.View
	standalone bool
	supplied   bool
	isLimited  bool
	files      funcs.Files
	table      map[string]function.Function
	foreign    *Foreign
	texts      map[string]dataFile // that were read from files
	steps      int                 // left
	depth      int
}

// Root is a root module in an environment.
func Root(view *config.View, root *config.Module, in Inputs) *Instance {
	in.Reads = cmp.Or(in.Reads, &Reads{})
	files := funcs.Files{
		Dir: root.Dir, Top: view.Tree.TopOf(root.Dir), Revision: view.Tree.Revision, Ignored: in.Ignored,
		Read: func(path string) { put(&in.Reads.Paths, path, true) },
	}
	return &Instance{Module: root, path: ".", ev: &evaluator{Inputs: in, view: view, files: files, steps: maxSteps}}
}

// Standalone is a module evaluated with no variables, workspace or working directory, so that what
// it knows holds for every caller. The inputs must give none of those.
func Standalone(view *config.View, m *config.Module, in Inputs) *Instance {
	i := Root(view, m, in)
	i.path, i.ev.standalone = "", true
	// Relative paths, also those in templates, then lead out of the repository.
	i.ev.files.Dir = filepath.VolumeName(m.Dir) + string(filepath.Separator)
	return i
}

// Supplied reports whether evaluation under this root has so far read a variable's value that came
// from Inputs or from an argument of a module call.
func (i *Instance) Supplied() bool { return i.ev.supplied }

// Keys lists in order the instance keys of a resource, data source or module call.
func (i *Instance) Keys(b *config.Block) ([]addrs.Key, error) {
	i.ev.refill()
	x := i.expand(b)
	if x.failure != nil {
		return nil, new(*x.failure)
	}
	keys := make([]addrs.Key, len(x.members))
	for n, m := range x.members {
		keys[n] = m.key
	}
	return keys, nil
}

// Children lists the instances of a module call, in the order of Keys.
func (i *Instance) Children(call *config.Block) ([]*Instance, error) {
	i.ev.refill()
	x := i.expand(call)
	if x.failure != nil {
		return nil, new(*x.failure)
	}
	children := make([]*Instance, len(x.members))
	for n, m := range x.members {
		child, failure := m.child()
		if failure != nil {
			return nil, failure
		}
		children[n] = child
	}
	return children, nil
}

// Value evaluates an expression at module scope. The result may be partly unknown, and a whole
// resource instance in it is unknown. A local or output that is invalid reads as an unknown value.
func (i *Instance) Value(expr hclsyntax.Expression) (cty.Value, error) {
	i.ev.refill()
	v, diags := i.scope().eval(expr)
	if diags.HasErrors() {
		return cty.DynamicVal, invalid("the expression", diags)
	}
	return i.ev.export(v), nil
}

// invalid describes an error by its summary: the detail may quote values.
func invalid(subject string, diags hcl.Diagnostics) *Failure {
	return fail(Invalid, subject, "is invalid: %s", diags[0].Summary)
}

// put makes a map on first use, since most instances need few of theirs.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// remember computes a named value once.
func remember(values *map[string]*cty.Value, name string, compute func() cty.Value, subject func() string) cty.Value {
	switch v, seen := (*values)[name]; {
	case v != nil:
		return *v
	case seen:
		return fail(Invalid, subject(), "depends on itself, in a cycle").Value()
	}
	put(values, name, nil)
	v := compute()
	(*values)[name] = &v
	return v
}

func (i *Instance) scope() *scope { return &scope{in: i} }

func (i *Instance) named(address string, compute func() cty.Value) cty.Value {
	return remember(&i.values, address, compute, func() string { return address })
}

// define evaluates the attribute that defines a local, an output or an argument. An error in it
// becomes an unknown value: the engine reports it there, so try(local.x, 0) does not catch it.
func (s *scope) define(a *config.Attr) cty.Value {
	v, diags := s.eval(a.Root().Expr)
	if diags.HasErrors() {
		failure := invalid(a.Address(), diags)
		failure.duplicate = duplicateIn(diags).locate(a)
		return failure.Value()
	}
	return v
}

// Block is the declaration of an address, as edited.
func (i *Instance) Block(address string) *config.Block {
	return i.Module.Under(i.ev.Edited).Block(address)
}

package config

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"weak"
)

// Snapshot is a tree with pending edits laid over it. It never changes.
type Snapshot struct {
	tree    *Tree
	overlay map[string][]byte
	created map[string][]string // directory → the names of its files in overlay
	edited  map[string]bool     // the directories that differ from parent
	parent  *Snapshot
	only    map[string][]string // directory → the names of the files that it is cut down to

	mu sync.Mutex
	// A module is shared while some view holds it, and collected after.
	cache map[moduleKey]weak.Pointer[Module]
}

type moduleKey struct {
	dir     string
	dialect Dialect
}

// Snapshot is the tree as it is on disk.
func (t *Tree) Snapshot() *Snapshot {
	return &Snapshot{tree: t, cache: map[moduleKey]weak.Pointer[Module]{}}
}

// With lays new contents over some files, which need not exist.
func (s *Snapshot) With(files map[string][]byte) *Snapshot {
	next := s.tree.Snapshot()
	next.parent, next.overlay = s, files
	next.created, next.edited = map[string][]string{}, map[string]bool{}
	for path := range files {
		dir := filepath.Dir(path)
		next.created[dir] = append(next.created[dir], filepath.Base(path))
		for _, holder := range s.tree.Holders(path) {
			next.edited[holder] = true
		}
	}
	return next
}

func (s *Snapshot) read(d *Dir, name string) ([]byte, error) {
	path := d.File(name)
	for at := s; at != nil; at = at.parent {
		if src, ok := at.overlay[path]; ok {
			return src, nil
		}
	}
	if src, ok := d.sources[name]; ok {
		return src, nil
	}
	return s.tree.Revision.ReadFile(path)
}

func (s *Snapshot) module(key moduleKey) *Module {
	for s.parent != nil && !s.edited[key.dir] {
		s = s.parent
	}
	if d := s.tree.dirs[key.dir]; d != nil && s.parent == nil && !slices.ContainsFunc(d.Names, IsTofuFile) {
		key.dialect = Terraform // both engines read the same files
	}
	s.mu.Lock()
	m := s.cache[key].Value()
	s.mu.Unlock()
	if m == nil {
		m = s.load(key)
		s.mu.Lock()
		s.cache[key] = weak.Make(m)
		s.mu.Unlock()
	}
	return m
}

func (s *Snapshot) load(key moduleKey) *Module {
	d := s.tree.dir(key.dir)
	m := newModule(s.tree, key.dir)
	skips := s.tree.skippedIn(d)
	if m.unread = skips.stops; m.unread != nil {
		return m
	}
	names := s.names(d)
	mixed := slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, ".tofu") })
	for _, name := range names {
		if i := slices.IndexFunc(skips.files, func(file *Skipped) bool { return file.name == name }); i >= 0 {
			m.skipped = append(m.skipped, skips.files[i]) // whichever engine reads it
			continue
		}
		src, err := s.read(d, name)
		if err != nil {
			m.unread = cmp.Or(m.unread, Unreadable(d.File(name), err))
			continue
		}
		if mixed && Terraform.reads(name, names) != OpenTofu.reads(name, names) && !onlySettings(src) {
			m.diverges = true
		}
		if !mixed || key.dialect.reads(name, names) {
			m.add(newFile(d.File(name), name, src))
		}
	}
	return m
}

// names lists a directory's configuration files in the order of loading.
func (s *Snapshot) names(d *Dir) (names []string) {
	base := d.Names
	for at := s; at != nil; at = at.parent {
		if only, isCut := at.only[d.Path]; isCut {
			base = only
			break
		}
		names = append(names, at.created[d.Path]...)
	}
	names = slices.DeleteFunc(append(names, base...), func(name string) bool { return !IsConfigFile(name) })
	slices.SortFunc(names, loadOrder)
	return slices.Compact(names)
}

// onlySettings recognises the usual versions.tofu, which changes nothing that a rule reads.
func onlySettings(src []byte) bool {
	items, ok := outline(src)
	return ok && !slices.ContainsFunc(items, func(it item) bool { return it.name != "terraform" })
}

// View is a snapshot as one engine reads it, for one goroutine. It keeps the modules that it has
// loaded, so their blocks compare by identity, and it knows what an analysis depended on.
type View struct {
	Tree    *Tree
	Dialect Dialect

	snapshot *Snapshot
	modules  map[string]*Module
	callees  map[*Block]*Module
	tests    map[string]bool
}

// View starts a view.
func (s *Snapshot) View(d Dialect) *View {
	return &View{Tree: s.tree, Dialect: d, snapshot: s, modules: map[string]*Module{}, callees: map[*Block]*Module{}, tests: map[string]bool{}}
}

// With is a view of what some edits would leave.
func (v *View) With(files map[string][]byte) *View { return v.snapshot.With(files).View(v.Dialect) }

// WithOnly is With for some files of a module, which loses its other files but for those in JSON.
func (v *View) WithOnly(m *Module, files map[*File][]byte) *View {
	contents, names := map[string][]byte{}, []string{}
	for _, f := range m.Files {
		src, isKept := files[f]
		if isKept {
			contents[f.Path] = src
		}
		if isKept || f.JSON() {
			names = append(names, f.Name)
		}
	}
	for _, f := range m.skipped {
		names = append(names, f.name)
	}
	next := v.snapshot.With(contents)
	next.only, next.edited[m.Dir] = map[string][]string{m.Dir: names}, true
	return next.View(v.Dialect)
}

// Module loads a directory. One that holds no configuration is an empty module.
func (v *View) Module(dir string) *Module {
	m := v.modules[dir]
	if m == nil {
		m = v.snapshot.module(moduleKey{dir, v.Dialect})
		v.modules[dir] = m
	}
	return m
}

// Loaded lists the directories that the view has loaded.
func (v *View) Loaded() []string { return slices.Sorted(maps.Keys(v.modules)) }

// Diverges reports whether the other engine would have read any of them differently.
func (v *View) Diverges() bool {
	for _, m := range v.modules {
		if m.diverges {
			return true
		}
	}
	return false
}

// CalleeDir is the directory that a module call names, or "" if its source is not local.
func (b *Block) CalleeDir() string {
	if !b.IsCall() {
		return ""
	}
	if source, _ := b.Attr("source").literalString(); isLocalSource(source) {
		return b.Module.tree.sourceDir(b.Module.Dir, source)
	}
	return ""
}

func isLocalSource(source string) bool {
	first, _, _ := strings.Cut(strings.ReplaceAll(source, `\`, "/"), "/")
	return first == "." || first == ".." || filepath.IsAbs(source)
}

// literalString is the value of an attribute that is just a string. A nil attribute is none.
func (a *Attr) literalString() (string, bool) {
	if a == nil {
		return "", false
	}
	if text, isPlain := plainString(bytes.TrimSpace(a.source())); isPlain && !a.Block.Module.tree.NoPrefilters {
		return text, true
	}
	return a.Root().StringLiteral()
}

// Callee loads the module that a call names, which for a remote source is the copy that init has
// installed. It is nil if the module is not installed, missing or unreadable, or if its inputs and
// outputs may be in a skipped file.
func (v *View) Callee(call *Block) *Module {
	m, known := v.callees[call]
	if !known {
		if dir := call.ResolvedDir(); dir != "" {
			if m = v.Module(dir); m.Broken() != nil || len(m.Files) == 0 || m.hidesInterface() {
				m = nil
			}
		}
		v.callees[call] = m
	}
	return m
}

// Callers lists the local calls of a module. With a problem, the list may be incomplete.
func (v *View) Callers(m *Module) (calls []*Block, problem *Problem) {
	for _, dir := range v.Tree.MayCall(m.Dir) {
		caller := v.Module(dir)
		problem = cmp.Or(problem, caller.Broken())
		if file := caller.SkippedWith("module"); file != nil {
			problem = cmp.Or(problem, &file.Problem)
		}
		for _, b := range caller.OfType("module") {
			if b.IsCall() && b.CalleeDir() == m.Dir {
				calls = append(calls, b)
			}
		}
	}
	return calls, cmp.Or(problem, v.Tree.computedCaller(m.Dir))
}

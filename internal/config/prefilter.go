package config

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Parsing is most of a run. What is here looks at bytes to spare the parser the code that cannot
// matter. Each answer errs towards parsing, and none may change a finding.

// Features is a set of constructs. A rule lists those of which a module needs one to have a finding.
type Features uint8

// The features.
const (
	ForEach Features = 1 << iota
	Count
	ModuleCalls
	// Hash is a function that may be md5, sha256 or the like.
	Hash
)

func featuresIn(src []byte) (features Features) {
	if hasWord(src, "for_each") {
		features |= ForEach
	}
	if hasWord(src, "count") {
		features |= Count
	}
	if slices.ContainsFunc(hashNames, func(name []byte) bool { return bytes.Contains(src, name) }) {
		features |= Hash
	}
	return features
}

var hashNames = bytes.Fields([]byte("md5 sha1 sha256 sha512 uuidv5"))

// mayCallRemote reports whether a file has a module, and a source besides its local ones.
func mayCallRemote(src []byte, localSources int) bool {
	sources := 0
	for range words(src, "source") {
		sources++
	}
	return sources > localSources && hasWord(src, "module")
}

// MayCallRemote reports, without loading a module, whether it may call a remote one.
func (t *Tree) MayCallRemote(dir string) bool { return t.NoPrefilters || t.dir(dir).callsRemote }

// MayHave reports, without loading a module, whether it may have any of the features. Only calls of
// local and installed modules count.
func (t *Tree) MayHave(dir string, features Features) bool {
	return t.NoPrefilters || t.dir(dir).scanned().features&features != 0 || features&ModuleCalls != 0 && len(t.possibleCallees(dir)) > 0
}

// possibleCallees takes a remote call to lead to any remote module that the roots above have installed.
func (t *Tree) possibleCallees(dir string) []string {
	d := t.dir(dir)
	callees := slices.Clip(d.Callees)
	if !d.callsRemote {
		return callees
	}
	for _, root := range t.initialisedRoots(dir) {
		for _, e := range t.manifest(root) {
			callees = append(callees, e.dir)
		}
	}
	return callees
}

// Repeats reports whether for_each or count may occur in a module or in one that it calls.
func (t *Tree) Repeats(dir string) bool { return t.MayHaveBelow(dir, ForEach|Count) }

// MayHaveBelow is MayHave for a module and all that it calls.
func (t *Tree) MayHaveBelow(dir string, features Features) bool {
	seen := map[string]bool{dir: true}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		if t.MayHave(queue[0], features) {
			return true
		}
		for _, callee := range t.possibleCallees(queue[0]) {
			if !seen[callee] {
				seen[callee], queue = true, append(queue, callee)
			}
		}
	}
	return false
}

// MayHave reports whether a top-level block has any of the features.
func (m *Module) MayHave(features Features) bool {
	return m.tree.NoPrefilters || slices.ContainsFunc(m.Blocks, func(b *Block) bool {
		return features&ForEach != 0 && b.Attr("for_each") != nil || features&Count != 0 && b.Attr("count") != nil || features&ModuleCalls != 0 && b.IsCall()
	})
}

// MayContain reports whether any of some names, such as those of functions, may occur in the module.
func (m *Module) MayContain(names ...string) bool {
	return m.tree.NoPrefilters || slices.ContainsFunc(m.Files, func(f *File) bool {
		return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(f.Src, []byte(name)) })
	})
}

func (a *Attr) mayContain(name string) bool {
	return a.Block.Module.tree.NoPrefilters || bytes.Contains(a.source(), []byte(name))
}

// Mentions lists the attributes in which name may follow a dot, without parsing any.
func (m *Module) Mentions(name string) []*Attr {
	if m.tree.NoPrefilters {
		return slices.Collect(m.AllAttrs())
	}
	return m.members()[name]
}

// MayBeReadUnderOtherCondition is false for a repeated block whose readers have no condition at all, or
// only a count or for_each that is written as its own is.
func (b *Block) MayBeReadUnderOtherCondition() bool {
	repeater := func(b *Block) []byte {
		if a := cmp.Or(b.Attr("for_each"), b.Attr("count")); a != nil {
			return a.source()
		}
		return nil
	}
	return b.Module.tree.NoPrefilters || slices.ContainsFunc(b.Module.Mentions(b.Name()), func(a *Attr) bool {
		if !a.mayContain(b.Labels[0]) {
			return false
		}
		around := repeater(a.Block.Top())
		return a.mayContain("?") || a.mayContain("for") || a.mayContain("%{") || len(a.Dynamics()) > 0 ||
			around != nil && !bytes.Equal(around, repeater(b))
	})
}

func (m *Module) indexMembers() map[string][]*Attr {
	index := map[string][]*Attr{}
	var current *Attr
	member := func(name []byte) {
		if list := index[string(name)]; len(list) == 0 || list[len(list)-1] != current {
			index[string(name)] = append(list, current)
		}
	}
	for current = range m.AllAttrs() {
		s := scanner{src: current.source(), member: member}
		s.skipCode(false)
	}
	return index
}

// MayName reports whether an attribute may hold a name, such as uuid or local.x.y, that passes a test.
func (a *Attr) MayName(test func(name string) bool) bool {
	if a.Block.Module.tree.NoPrefilters || hasSpacedDot(a.source()) {
		return true
	}
	src := string(a.source())
	for start, end := 0, 0; start < len(src); start = end + 1 {
		for end = start; end < len(src) && (src[end] >= utf8.RuneSelf || src[end] == '.' || nameByte[src[end]]); {
			end++
		}
		// A name may follow a number or a minus sign without a space.
		if end > start && test(strings.TrimLeft(src[start:end], "-.0123456789")) {
			return true
		}
	}
	return false
}

// hasSpacedDot finds "local . x", in which a name is more than one word.
func hasSpacedDot(src []byte) bool {
	for before, after, found := bytes.Cut(src, []byte(".")); found; before, after, found = bytes.Cut(after, []byte(".")) {
		if len(before) == 0 || len(after) == 0 || after[0] == '.' {
			continue // it is part of "..." or of a path
		}
		if bytes.ContainsAny(before[len(before)-1:], " \t\r\n") || bytes.HasSuffix(before, []byte("*/")) || bytes.ContainsAny(after[:1], " \t\r\n/#") {
			return true
		}
	}
	return false
}

// MayBeReference reports whether an attribute may be just a reference or an index, perhaps in
// parentheses or quotes. Most long expressions are objects, lists or calls.
func (a *Attr) MayBeReference() bool {
	p := plainText{rest: bytes.TrimSpace(a.source())}
	isOther := p.take("{") || p.take("[") || p.name() && p.take("(")
	return a.Block.Module.tree.NoPrefilters || !isOther
}

// LoopsWithKeys lists the loops that make a map in a local or in an argument of a module call. It may
// leave out those in an attribute where nothing can be a position.
func (m *Module) LoopsWithKeys() (loops []Loop) {
	if !m.MayHave(ModuleCalls) {
		return nil
	}
	for _, b := range slices.Concat(m.OfType("locals"), m.OfType("module")) {
		for _, a := range b.Attrs {
			if !m.tree.NoPrefilters && (!a.mayContain("=>") || !mayHavePosition(a.source())) {
				continue
			}
			for n := range a.Root().All() {
				if loop, ok := n.Loop(); ok && loop.Key != nil {
					loops = append(loops, loop)
				}
			}
		}
	}
	return loops
}

// mayHavePosition is false for a loop such as { for x in var.list : x.name => x } that reads no local.
func mayHavePosition(src []byte) bool {
	return bytes.ContainsRune(src, ',') || hasWord(src, "range") || hasWord(src, "local")
}

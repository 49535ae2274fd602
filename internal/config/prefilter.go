package config

import (
	"bytes"
	"slices"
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
)

func featuresIn(src []byte) (features Features) {
	if hasWord(src, "for_each") {
		features |= ForEach
	}
	if hasWord(src, "count") {
		features |= Count
	}
	return features
}

// MayHave reports, without loading a module, whether it may have any of the features. Only local calls count.
func (t *Tree) MayHave(dir string, features Features) bool {
	d := t.dir(dir)
	return t.NoPrefilters || d.features&features != 0 || features&ModuleCalls != 0 && len(d.Callees) > 0
}

// Repeats reports whether for_each or count may occur in a module or in one that it calls.
func (t *Tree) Repeats(dir string) bool {
	below := Reachable([]string{dir}, func(dir string) []string { return t.dir(dir).Callees })
	return slices.ContainsFunc(below, func(dir string) bool { return t.MayHave(dir, ForEach|Count) })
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

// isPlain recognises a literal or a dotted name. Most expressions are one, and need no parser to be valid.
func isPlain(expr []byte) bool {
	expr = bytes.TrimRight(expr, " \t\r")
	if last := len(expr) - 1; last > 0 && expr[0] == '"' && expr[last] == '"' {
		return !slices.ContainsFunc(expr[1:last], func(c byte) bool { return templateByte[c] || c < ' ' || c > '~' })
	}
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	if !slices.ContainsFunc(expr, func(c byte) bool { return !isDigit(c) }) {
		return len(expr) > 0
	}
	for name := range bytes.SplitSeq(expr, []byte(".")) {
		if len(name) == 0 || isDigit(name[0]) || name[0] == '-' || slices.ContainsFunc(name, func(c byte) bool { return c > '~' || !nameByte[c] }) {
			return false
		}
	}
	return true
}

// Mentions lists the attributes in which name may follow a dot, without parsing any.
func (m *Module) Mentions(name string) []*Attr {
	if m.tree.NoPrefilters {
		return slices.Collect(m.AllAttrs())
	}
	return m.members()[name]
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
	for word := range bytes.FieldsFuncSeq(a.source(), func(r rune) bool { return r < utf8.RuneSelf && r != '.' && !nameByte[r] }) {
		// A name may follow a number or a minus sign without a space.
		if test(string(bytes.TrimLeft(word, "-.0123456789"))) {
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

package config

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Excerpt is a module of only some text, by the path of the file that each piece is for. It shows
// what edits make of a few blocks, at no cost for the others.
func (m *Module) Excerpt(text map[string][]byte) *Module {
	excerpt := newModule(m.tree, m.Dir)
	for _, path := range slices.Sorted(maps.Keys(text)) {
		excerpt.add(newFile(path, "excerpt.tf", text[path]))
	}
	return excerpt
}

// HasOverrides reports whether the module has an override file, so that its blocks do not stand alone.
func (m *Module) HasOverrides() bool {
	return slices.ContainsFunc(m.Files, func(f *File) bool { return isOverride(f.Name) })
}

// Layers is a module with an excerpt laid over it.
type Layers struct{ base, excerpt *Module }

// Under lays an excerpt over the module. One that is nil, or of another module, changes nothing.
func (m *Module) Under(excerpt *Module) Layers {
	if excerpt == nil || excerpt.Dir != m.Dir {
		return Layers{m, m}
	}
	return Layers{m, excerpt}
}

// Block returns the declaration of an address, or nil.
func (l Layers) Block(address string) *Block {
	if b := l.excerpt.Block(address); b != nil {
		return b
	}
	return l.base.Block(address)
}

// Local returns the definition of a local value, or nil.
func (l Layers) Local(name string) *Attr {
	if a := l.excerpt.Local(name); a != nil {
		return a
	}
	return l.base.Local(name)
}

// ReadsAs reports whether two attributes have the same text for their expression.
func (a *Attr) ReadsAs(other *Attr) bool {
	return other != nil && bytes.Equal(bytes.TrimSpace(a.source()), bytes.TrimSpace(other.source()))
}

// LocalAt is Local for an address such as local.x, and nil for any other.
func (l Layers) LocalAt(address string) *Attr {
	if name, isLocal := strings.CutPrefix(address, "local."); isLocal {
		return l.Local(name)
	}
	return nil
}

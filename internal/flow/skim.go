package flow

import (
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
)

// suspect reports, without parsing anything, whether the names in an attribute can lead to a
// source. Most lead only to variables and literals, and are then never evaluated.
func (f *frame) suspect(a *config.Attr) bool {
	if a == nil || f.analysis.depth >= maxDepth {
		return false
	}
	f.analysis.depth++
	defer func() { f.analysis.depth-- }()
	return remember(&f.suspects, a, func() bool {
		for _, dynamic := range a.Dynamics() {
			if f.suspect(dynamic.Attr("for_each")) {
				return true
			}
		}
		return a.MayName(func(name string) bool { return f.suspectWord(a, name) })
	})
}

func (f *frame) suspectWord(a *config.Attr, word string) bool {
	root, rest, dotted := strings.Cut(strings.TrimPrefix(word, "resource."), ".")
	if !dotted {
		return refs.Impure.Has(word)
	}
	name, rest, _ := strings.Cut(rest, ".")
	switch root {
	case "local":
		return f.suspect(f.module.Local(name))
	case "var":
		return f.caller != nil && f.caller.suspect(f.call.Attr(name))
	case "each":
		return f.suspect(a.Block.Top().Attr("for_each"))
	case "data":
		label, _, _ := strings.Cut(rest, ".")
		return f.suspectData(f.module.Block("data." + name + "." + label))
	}
	b := f.module.Block(root + "." + name)
	return b != nil && (b.IsResource() || f.suspect(repeater(b)) || f.analysis.calleeDir(b) != "")
}

func (f *frame) suspectData(b *config.Block) bool {
	return b != nil && remember(&f.suspectBlocks, b, func() bool {
		for a := range b.AllAttrs() {
			if f.suspect(a) {
				return true
			}
		}
		return len(f.waits.get()) > 0
	})
}

// calleeDir is memoised because it may ask the file system.
func (a *Analysis) calleeDir(call *config.Block) string {
	return remember(&a.dirs, call, call.ResolvedDir)
}

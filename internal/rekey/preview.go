package rekey

import (
	"maps"
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// preview is a view in which the module has the edits. It keeps only what is edited or evaluated,
// so that a re-key costs no more for the size of its module.
func preview(s subject, p *pairing, ch change) (*config.View, *reason.Reason) {
	m := s.Block.Module
	x := &excerpt{module: m, blocks: map[*config.Block]bool{}, locals: map[*config.Attr]bool{}}
	for _, member := range ch.members {
		x.addBlock(member.block)
	}
	for _, b := range ch.inner {
		x.addBlock(b.calls[0])
	}
	x.addEdited(ch.fix.Edits)
	x.addNamedIn(p.candidate.Key)
	if p.perRoot && len(p.deployments.Paths) > 1 {
		for _, b := range m.OfType("output") {
			x.addBlock(b) // it may feed another call of the module
		}
	}
	for n := range (refs.Tracer{}).Dependencies(x.expressions...) {
		x.addBlock(n.Target())
		if ref := n.Ref(); ref.Kind == config.Local {
			x.addLocal(m.Local(ref.Name))
		}
	}
	// The view would report a mistake in the edits as one in the user's file.
	if _, err := ch.fix.Blocks(); err != nil {
		return nil, reason.New(reason.FixFailed, "tf-fixkeys could not combine its edits of this code").With("%v", err).Then(editAndAskForMoves)
	}
	return s.view.WithOnly(m, x.files(ch.fix, s.view.Tree)), nil
}

// excerpt is some blocks and local values of a module, with all that they refer to.
type excerpt struct {
	module *config.Module
	blocks map[*config.Block]bool // of a locals block, only what is inserted before it
	locals map[*config.Attr]bool

	expressions []*config.Node // of both
}

func (x *excerpt) addBlock(b *config.Block) {
	if b == nil || x.blocks[b] {
		return
	}
	x.blocks[b] = true
	if b.Type != "locals" {
		x.expressions = append(x.expressions, refs.Arguments(b)...)
	}
}

func (x *excerpt) addLocal(a *config.Attr) {
	if a != nil && !x.locals[a] {
		x.locals[a], x.blocks[a.Block] = true, true
		x.expressions = append(x.expressions, a.Root())
	}
}

// addNamedIn covers a key that the user chose, which may read anything.
func (x *excerpt) addNamedIn(key string) {
	for _, t := range parse(key).Variables() {
		address := t.RootName()
		for _, step := range t[1:] {
			address += "." + addrs.StepName(step)
			x.addBlock(x.module.Block(address))
			x.addLocal(x.module.Local(strings.TrimPrefix(address, "local.")))
		}
	}
}

func (x *excerpt) addEdited(edits []edit.Edit) {
	for _, e := range edits {
		if e.InPiece() {
			continue // it declares nothing, and is rendered if the keys need it
		}
		i := slices.IndexFunc(x.module.Blocks, func(b *config.Block) bool { return e.End <= b.Span().End && b.File.Path == e.Path })
		if i < 0 {
			continue // an import block of a caller
		}
		b := x.module.Blocks[i]
		x.addBlock(b)
		for _, a := range slices.Backward(b.Attrs) {
			if a.IsLocal() && a.NameSpan().Start <= e.Start {
				x.addLocal(a)
				break
			}
		}
	}
}

// files renders the excerpt with the edits made.
func (x *excerpt) files(fix *edit.Fix, tree *config.Tree) map[*config.File][]byte {
	parts := map[*config.File][]byte{}
	for _, b := range slices.SortedFunc(maps.Keys(x.blocks), func(a, b *config.Block) int { return a.Span().Start - b.Span().Start }) {
		parts[b.File] = append(parts[b.File], x.render(fix, b)...)
	}
	files := map[*config.File][]byte{}
	for _, f := range x.module.Files {
		switch {
		case f.JSON():
		case tree.IsLinked(f.Path) || strings.Contains(f.Name, "override."):
			// Other modules need all of it, or its blocks are merged into those of other files.
			files[f] = []byte(fix.Render(config.Span{File: f, End: len(f.Src)}))
		case parts[f] != nil:
			files[f] = parts[f]
		}
	}
	return files
}

func (x *excerpt) render(fix *edit.Fix, b *config.Block) string {
	lead := b.Lead()
	if b.Type != "locals" {
		return fix.Render(lead.Between(lead.Start, b.Span().End)) + "\n"
	}
	lines := []string{fix.Render(lead) + "locals {"}
	for _, a := range b.Attrs {
		if x.locals[a] {
			lines = append(lines, fix.Render(a.Span()))
		}
	}
	return strings.Join(lines, "\n") + "\n}\n"
}

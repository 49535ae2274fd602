package rekey

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// preview is a view in which the module has a fix's edits. It keeps only what is edited or
// evaluated, so that a re-key costs no more for the size of its module.
func (j *job) preview(fix *edit.Fix, p *pairing, members []member) (*config.View, error) {
	if overlap(fix.Edits) {
		return nil, refusef("the edits do not fit together here (two edits overlap); re-key it by hand")
	}
	x := &excerpt{module: j.module, blocks: map[*config.Block]bool{}, locals: map[*config.Attr]bool{}}
	for _, m := range members {
		x.addBlock(m.block)
	}
	x.addEdited(fix.Edits)
	x.addNamedIn(p.candidate.Key)
	isCalled := slices.ContainsFunc(p.sites, func(s *pairedSite) bool { return s.deployment != nil && len(s.deployment.calls) > 0 })
	if isCalled {
		for _, b := range j.module.OfType("output") {
			x.addBlock(b) // it may feed another call of the module
		}
	}
	files := x.files(fix, j.view.Tree)
	for path, src := range files {
		// Not through the view, which would report a mistake in the edits as one in the user's file.
		if _, diags := hclsyntax.ParseConfig(src, path, hcl.InitialPos); diags.HasErrors() {
			return nil, refusef("the edits do not fit together here (%s); re-key it by hand", diags[0].Summary)
		}
	}
	return j.view.With(files), nil
}

func overlap(edits []edit.Edit) bool {
	edits = slices.SortedFunc(slices.Values(edits), func(a, b edit.Edit) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	for i := 1; i < len(edits); i++ {
		if edits[i].Path == edits[i-1].Path && edits[i].Start < edits[i-1].End {
			return true
		}
	}
	return false
}

// excerpt is some blocks and local values of a module, with all that they refer to.
type excerpt struct {
	module *config.Module
	blocks map[*config.Block]bool // of a locals block, only what is inserted before it
	locals map[*config.Attr]bool
}

func (x *excerpt) addBlock(b *config.Block) {
	if b == nil || x.blocks[b] {
		return
	}
	if x.blocks[b] = true; b.Type != "locals" {
		for a := range b.AllAttrs() {
			x.addReadBy(a)
		}
	}
}

func (x *excerpt) addLocal(a *config.Attr) {
	if a != nil && !x.locals[a] {
		x.locals[a], x.blocks[a.Block] = true, true
		x.addReadBy(a)
	}
}

func (x *excerpt) addReadBy(a *config.Attr) {
	for n := range a.Root().All() {
		if ref := n.Ref(); ref.Kind == config.Local {
			x.addLocal(x.module.Local(ref.Name))
		} else {
			x.addBlock(n.Target())
		}
	}
}

// addNamedIn covers a key that the user chose, which may read anything.
func (x *excerpt) addNamedIn(key string) {
	expr, _ := parse(key)
	for _, t := range expr.Variables() {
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
func (x *excerpt) files(fix *edit.Fix, tree *config.Tree) map[string][]byte {
	parts := map[*config.File][]byte{}
	for _, b := range slices.SortedFunc(maps.Keys(x.blocks), func(a, b *config.Block) int { return a.Span().Start - b.Span().Start }) {
		parts[b.File] = append(parts[b.File], x.render(fix, b)...)
	}
	files := map[string][]byte{}
	for _, f := range x.module.Files {
		switch {
		case f.JSON():
		case len(tree.Holders(f.Path)) > 1 || strings.Contains(f.Name, "override."):
			// Other modules need all of it, or its blocks are merged into those of other files.
			files[f.Path] = []byte(fix.Render(config.Span{File: f, End: len(f.Src)}))
		default:
			files[f.Path] = parts[f]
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

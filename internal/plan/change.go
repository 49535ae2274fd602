package plan

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// change is a fix as the blocks and locals of one module that it edits or adds.
type change struct {
	Intent
	fix    *edit.Fix
	module *config.Module
	edited *config.Module // to lay over it

	locals []string // their names
	blocks []versions
	pieces map[string][]editedPiece // by the address of what is edited only there; nil to compare all as a whole
}

// versions is a block before and after a fix. Before is nil for a new one.
type versions struct{ before, after *config.Block }

func newChange(view *config.View, m *config.Module, fix *edit.Fix, intent Intent) (*change, error) {
	edited, err := fix.Blocks()
	if err != nil {
		return nil, err
	}
	ch := &change{Intent: intent, fix: fix, module: m}
	if !m.HasOverrides() {
		ch.pieces = map[string][]editedPiece{}
	}
	text, unnamed := map[string][]byte{}, map[string][]*config.Block{}
	for _, e := range edited {
		file := slices.IndexFunc(m.Files, func(f *config.File) bool { return f.Path == e.Path })
		if file < 0 {
			continue // a test, or an import block of a caller
		}
		if ch.pieces != nil && e.Pieces != nil {
			e.Text = ch.addPieces(m.Files[file], e)
		}
		text[e.Path] = append(append(text[e.Path], e.Text...), '\n')
		for _, kind := range unnamedTypes {
			for _, b := range m.OfType(kind) {
				if b.File.Path == e.Path && b.Span().End == e.End {
					unnamed[e.Path+kind] = append(unnamed[e.Path+kind], b)
				}
			}
		}
	}
	excerpt := m.Excerpt(text)
	ch.edited = excerpt
	if m.HasOverrides() {
		ch.edited = ch.wholeView(view).Module(m.Dir)
	}
	for _, b := range excerpt.Blocks {
		switch waiting := unnamed[b.File.Path+b.Type]; {
		case b.Type == "locals":
			ch.addLocals(b)
		case len(waiting) > 0:
			ch.blocks, unnamed[b.File.Path+b.Type] = append(ch.blocks, versions{waiting[0], b}), waiting[1:]
		case ch.after().Block(b.Address()) != nil:
			ch.blocks = append(ch.blocks, versions{m.Block(b.Address()), ch.after().Block(b.Address())})
		}
	}
	return ch, nil
}

// unnamedTypes are the blocks with expressions that no address tells apart.
var unnamedTypes = []string{"import", "provider"}

func (ch *change) after() config.Layers { return ch.module.Under(ch.edited) }

func (ch *change) addLocals(b *config.Block) {
	for _, a := range b.Attrs {
		if before := ch.module.Local(a.Name); before == nil || !before.ReadsAs(ch.after().Local(a.Name)) {
			ch.locals = append(ch.locals, a.Name)
		}
	}
}

// wholeView is the tree with the fix made. It costs as much as the modules that the fix edits.
func (ch *change) wholeView(view *config.View) *config.View {
	changes, _ := edit.Apply(ch.fix.Edits) // newChange has seen that they can be made
	files := map[string][]byte{}
	for _, c := range changes {
		files[c.Path] = c.New
	}
	return view.With(files)
}

// versionsOf finds what a block of the module has become.
func (ch *change) versionsOf(b *config.Block) versions {
	if i := slices.IndexFunc(ch.blocks, func(v versions) bool { return v.before == b }); i >= 0 {
		return ch.blocks[i]
	}
	return versions{b, b}
}

// edits reports whether the change edits or adds what has an address.
func (ch *change) edits(address string) bool {
	name, isLocal := strings.CutPrefix(address, "local.")
	return isLocal && slices.Contains(ch.locals, name) || slices.ContainsFunc(ch.blocks, func(v versions) bool { return v.after.Address() == address })
}

// isConfined reports whether the comparison will read nothing that depends on an edit, as is so for
// most fixes: just one block or local is edited, and it must keep its value.
func (ch *change) isConfined() bool {
	locals := slices.DeleteFunc(slices.Clone(ch.locals), func(name string) bool { return ch.module.Local(name) == nil })
	return !ch.rekeys() && len(locals)+len(ch.blocks) == 1 && (len(locals) == 0 || ch.fix.Class == edit.Safe)
}

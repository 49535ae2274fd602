package plan

import (
	"cmp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// Element is what one instance of a block is made from: its each.value, or LIST[count.index].
type Element struct {
	Key addrs.Key
	// Whole is equal for equal elements. Under a count over no list, it is the count's code and the index.
	Whole string
	Texts []string // its key, and the strings and numbers in it
	Names []string // those of them that may be its name
}

func (v *Inventory) element(m eval.Member, b *config.Block) Element {
	e := Element{Key: m.Address().Key}
	if text := e.Key.Text(); text != "" {
		e.Texts, e.Names = []string{text}, []string{text}
	}
	value, _ := m.Element().UnmarkDeep()
	var whole []string
	flatten("", value, func(path string, leaf cty.Value) {
		if !leaf.IsKnown() {
			return
		}
		d := v.trace.Describe(textsIn(leaf)[0])
		if len(d.Reads) > 0 {
			return
		}
		whole, e.Texts = append(whole, path+"="+d.Pattern), append(e.Texts, d.Pattern)
		if path == "" || roleOf(path[1:]) == Identity {
			e.Names = append(e.Names, d.Pattern)
		}
	})
	e.Whole = strings.Join(whole, "\n")
	if count := b.Attr("count"); count != nil {
		e.Whole = cmp.Or(e.Whole, count.Root().Text()+e.Key.String())
	}
	return e
}

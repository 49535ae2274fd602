// Package upgrade writes the section of UPGRADE.md that tells the users of a published module about
// its new instance keys. It reads no file.
package upgrade

import (
	"bytes"
	_ "embed"
	"slices"
	"strings"
	"text/template"

	"tf-fixkeys/internal/edit"
)

// File is the name of the notes, which lie beside the module.
const File = "UPGRADE.md"

// Rekey is one fix of the module.
type Rekey struct {
	edit.Upgrade
	Blocks, Triggers []string
}

//go:embed section.md.tmpl
var source string

var layout = template.Must(template.New("").Funcs(template.FuncMap{"cell": cell}).Parse(source))

// cell writes some pieces of code for a table, in which a bar would end the cell even within code.
func cell(pieces ...string) string {
	var spans []string
	for _, piece := range pieces {
		piece = strings.ReplaceAll(strings.ReplaceAll(piece, "\n", " "), "|", `\|`)
		if strings.Contains(piece, "`") {
			piece = "` " + piece + " `"
		}
		spans = append(spans, "`"+piece+"`")
	}
	return strings.Join(spans, ", ")
}

type row struct{ Block, Variables, Old, Key, Element string }

// Add puts one section for some re-keys after all that the notes hold. They are nil if there are none yet.
func Add(notes []byte, rekeys []Rekey) []byte {
	var view struct {
		Rows       []row
		Triggers   string
		WasCounted bool
	}
	var triggers []string
	for _, r := range rekeys {
		for _, block := range r.Blocks {
			view.Rows = append(view.Rows, row{block, cell(r.Variables...), oldKey(r.Upgrade), r.Key, r.Element})
		}
		triggers, view.WasCounted = append(triggers, r.Triggers...), view.WasCounted || r.WasCounted
	}
	slices.SortStableFunc(view.Rows, func(a, b row) int { return strings.Compare(a.Block, b.Block) })
	slices.Sort(triggers)
	view.Rows, view.Triggers = slices.Compact(view.Rows), cell(slices.Compact(triggers)...)

	var section strings.Builder
	switch lines := bytes.ReplaceAll(notes, []byte("\r"), nil); {
	case len(lines) == 0:
		section.WriteString("# Upgrading\n\n")
	case !bytes.HasSuffix(lines, []byte("\n")):
		section.WriteString("\n\n")
	case !bytes.HasSuffix(lines, []byte("\n\n")):
		section.WriteString("\n")
	}
	if err := layout.Execute(&section, view); err != nil {
		panic(err) // the template is fixed, and a Builder does not fail
	}
	return slices.Concat(notes, []byte(edit.WithLineEnds(notes, section.String())))
}

func oldKey(u edit.Upgrade) string {
	switch {
	case u.WasCounted:
		return "The index, as in `[0]`"
	case u.Positional:
		return "Held a position"
	}
	return "Held a value that can change"
}

package rekey

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
)

// eachValue is what an instance needs besides its key. One thing is each.value itself, and several
// are its fields: { subnet = subnet, zone = var.zones[i], index = i }.
type eachValue struct {
	fields []valueField
	ofMap  []config.Span // each values(MAP)[count.index], where the list is keys(MAP)
}

type valueField struct {
	name, text string
	readers    []config.Span
}

// add records that a span reads an expression, given in terms of the loop's variables.
func (v *eachValue) add(name, text string, reader config.Span) {
	if i := slices.IndexFunc(v.fields, func(f valueField) bool { return f.text == text }); i >= 0 {
		v.fields[i].readers = append(v.fields[i].readers, reader)
		return
	}
	taken := map[string]bool{}
	for _, f := range v.fields {
		taken[f.name] = true
	}
	v.fields = append(v.fields, valueField{hclgen.Fresh(taken, name), text, []config.Span{reader}})
}

// text is the value in the loop. It is the element if nothing is needed.
func (v *eachValue) text(element string) string {
	switch len(v.fields) {
	case 0:
		return element
	case 1:
		return v.fields[0].text
	}
	var fields []string
	for _, f := range v.fields {
		fields = append(fields, f.name+" = "+f.text)
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

func (v *eachValue) replaceReaders(fix *edit.Fix) {
	for _, f := range v.fields {
		text := "each.value"
		if len(v.fields) > 1 {
			text += "." + f.name
		}
		for _, reader := range f.readers {
			fix.Replace(reader, text)
		}
	}
}

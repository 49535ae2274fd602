package config

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// ValuesIn reads a tfvars file, or its JSON form, as a block with an argument for each variable. It is
// nil if the file cannot be read: package deploy reports that, where the values are needed.
func (m *Module) ValuesIn(path string) *Block {
	src, err := m.tree.Revision.ReadFile(path)
	if err != nil {
		return nil
	}
	f := newFile(path, filepath.Base(path), src)
	if strings.HasSuffix(path, ".json") && !f.translateValues() || f.validate() != nil {
		return nil
	}
	items, ok := outline(f.Src)
	if !ok {
		return nil
	}
	return newBlock(m, f, nil, &item{name: "tfvars", isBlock: true, end: len(f.Src), items: items})
}

// translateValues is translateJSON for a file of values, whose strings are no templates.
func (f *File) translateValues() bool {
	if f.checkLimits() != nil || f.checkJSON() != nil {
		return false
	}
	j := &jsonSource{dec: json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(f.Src, bom)))}
	j.dec.UseNumber()
	values := j.decode()
	for i, name := range values.names {
		if hclsyntax.ValidIdentifier(name) {
			j.mark(values.items[i])
			j.out.WriteString(name + " = ")
			j.expression(values.items[i], Quote)
			j.out.WriteString("\n")
		}
	}
	f.Src, f.json = j.out.Bytes(), j
	return true
}

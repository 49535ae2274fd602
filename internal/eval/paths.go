package eval

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// place marks an unknown string that is path.module followed by known text: its spelling is out of
// sight, and the file that it names is not.
type place struct{ dir, rest string }

func placeOf(v cty.Value) (place, bool) {
	if !v.IsKnown() && v.Type() == cty.String {
		for mark := range v.Marks() {
			if at, ok := mark.(place); ok {
				return at, true
			}
		}
	}
	return place{}, false
}

func (i *Instance) pathValue(name string) cty.Value {
	switch {
	case name == "module" && i.path != "":
		return cty.StringVal(i.path)
	case name == "root" && !i.run.standalone:
		return cty.StringVal(".")
	}
	v := typed(Hidden("path."+name, "depends on where the engine runs"), cty.String).RefineNotNull()
	if name == "module" {
		return v.Mark(place{dir: i.Module.Dir})
	}
	return v
}

// childPath is path.module in a callee. Through a symlink it is out of sight.
func (i *Instance) childPath(call *config.Block, callee *config.Module) string {
	source, _ := call.Attr("source").Root().StringLiteral()
	spelt := path.Join(i.path, strings.ReplaceAll(source, `\`, "/"))
	if i.path == "" || filepath.Join(i.run.files.Dir, spelt) != callee.Dir {
		return ""
	}
	return spelt
}

// locate turns the first argument of a file function into a path that the function can read.
func (r *run) locate(name string, args []cty.Value) (cty.Value, bool) {
	if r.FilesHidden {
		return Hidden("function "+name, "reads a directory that is put together when the engine runs"), true
	}
	if at, ok := placeOf(args[0]); ok && (at.rest == "" || at.rest[0] == '/') {
		args[0] = withSecrecy(cty.StringVal(filepath.ToSlash(at.dir)+at.rest), args[0])
	} else if text, ok := knownString(args[0]); ok && r.standalone && !filepath.IsAbs(text) {
		return Hidden("function "+name, "reads a path that depends on where the engine runs"), true
	}
	return cty.NilVal, false
}

// formatPlace does format("%s/…", path.module, …) for strings.
func formatPlace(args []cty.Value) (cty.Value, bool) {
	layout, _ := knownString(args[0])
	if len(args) < 2 || !strings.HasPrefix(layout, "%s") {
		return cty.NilVal, false
	}
	at, ok := placeOf(args[1])
	pieces := strings.Split(layout, "%s")
	if !ok || len(pieces) != len(args) || strings.Count(layout, "%") != len(args)-1 {
		return cty.NilVal, false
	}
	at.rest += pieces[1]
	for i, arg := range args[2:] {
		text, ok := knownString(arg)
		if at.rest += text + pieces[i+2]; !ok || len(at.rest) > maxBytes {
			return cty.NilVal, false
		}
	}
	return typed(dependent(args...), cty.String).Mark(at), true
}

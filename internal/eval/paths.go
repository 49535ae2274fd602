package eval

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// modulePath marks an unknown string such as "${path.module}/users.json". Its spelling depends on
// where the engine runs, but the file that it names is known.
type modulePath struct{ dir, rest string }

func modulePathOf(v cty.Value) (modulePath, bool) {
	if !v.IsKnown() && v.Type() == cty.String {
		for mark := range v.Marks() {
			if at, ok := mark.(modulePath); ok {
				return at, true
			}
		}
	}
	return modulePath{}, false
}

func (i *Instance) pathValue(name string) cty.Value {
	switch {
	case name == "module" && i.path != "":
		return cty.StringVal(i.path)
	case name == "root" && !i.ev.standalone:
		return cty.StringVal(".")
	}
	v := typed(Hidden("path."+name, "depends on where the engine runs"), cty.String).RefineNotNull()
	if name == "module" {
		return v.Mark(modulePath{dir: i.Module.Dir})
	}
	return v
}

// childPath is path.module in a callee. It is "" for a callee that is reached through a symlink, and
// for an installed one, whose place depends on TF_DATA_DIR.
func (i *Instance) childPath(call *config.Block, callee *config.Module) string {
	source, _ := call.Attr("source").Root().StringLiteral()
	spelt := path.Join(i.path, strings.ReplaceAll(source, `\`, "/"))
	if i.path == "" || filepath.Join(i.ev.files.Dir, spelt) != callee.Dir {
		return ""
	}
	return spelt
}

// locate turns the first argument of a file function into a path that the function can read. If that
// is not known offline, it returns the result of the call instead.
func (ev *evaluator) locate(name string, args []cty.Value) (cty.Value, bool) {
	if name != "fileset" {
		args[0] = ev.guessPath(args[0])
	}
	if ev.FilesDiffer != nil && ev.readsChangedCopy(name, args) {
		return Hidden("function "+name, "reads a directory that is put together when the engine runs"), true
	}
	if at, ok := modulePathOf(args[0]); ok && (at.rest == "" || at.rest[0] == '/') {
		args[0] = withSecrecy(cty.StringVal(filepath.ToSlash(at.dir)+at.rest), args[0])
	} else if text, ok := knownString(args[0]); ok && ev.standalone && !filepath.IsAbs(text) {
		return Hidden("function "+name, "reads a path that depends on where the engine runs"), true
	}
	return cty.NilVal, false
}

func (ev *evaluator) readsChangedCopy(name string, args []cty.Value) bool {
	pattern := ""
	if name == "fileset" && len(args) == 2 {
		pattern, _ = knownString(args[1])
	}
	if at, ok := modulePathOf(args[0]); ok {
		return ev.FilesDiffer(filepath.Clean(at.dir+at.rest), pattern)
	}
	text, ok := knownString(args[0])
	return ok && !filepath.IsAbs(text) && ev.FilesDiffer(filepath.Join(ev.files.Dir, text), pattern)
}

// formatModulePath does format("%s/…", path.module, …) for strings.
func formatModulePath(args []cty.Value) (cty.Value, bool) {
	layout, _ := knownString(args[0])
	if len(args) < 2 || !strings.HasPrefix(layout, "%s") {
		return cty.NilVal, false
	}
	at, ok := modulePathOf(args[1])
	pieces := strings.Split(layout, "%s")
	if !ok || len(pieces) != len(args) || strings.Count(layout, "%") != len(args)-1 {
		return cty.NilVal, false
	}
	at.rest += pieces[1]
	for i, arg := range args[2:] {
		text, ok := knownString(arg)
		at.rest += text + pieces[i+2]
		if !ok || len(at.rest) > maxBytes {
			return cty.NilVal, false
		}
	}
	return typed(dependent(args...), cty.String).Mark(at), true
}

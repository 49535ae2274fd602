package deploy

import (
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

const maxReads = 200

// builtin makes a function of any arguments. It has no errors, which try() would swallow: a call
// that it cannot answer gives an unknown value.
func builtin(name string, run func(args []cty.Value) (cty.Value, bool)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if v, ok := run(args); ok {
				return v, nil
			}
			return eval.Hidden("function "+name, "has a result that is known only when Terragrunt runs"), nil
		},
	})
}

func pathValue(path string) (cty.Value, bool) {
	return cty.StringVal(filepath.ToSlash(path)), path != ""
}

func (c *unitConfig) functions() map[string]function.Function {
	fixed := func(path string) func([]cty.Value) (cty.Value, bool) {
		return func([]cty.Value) (cty.Value, bool) { return pathValue(path) }
	}
	between := func(base, target string) func([]cty.Value) (cty.Value, bool) {
		return func([]cty.Value) (cty.Value, bool) {
			return cty.StringVal(config.Relative(base, target)), base != "" && target != ""
		}
	}
	commands := func(names ...string) func([]cty.Value) (cty.Value, bool) {
		list, err := gocty.ToCtyValue(names, cty.List(cty.String))
		return func([]cty.Value) (cty.Value, bool) { return list, err == nil }
	}
	repo := c.unit.top
	if _, err := os.Lstat(filepath.Join(repo, ".git")); err != nil {
		repo = ""
	}
	table := map[string]function.Function{}
	for name, run := range map[string]func([]cty.Value) (cty.Value, bool){
		"get_terragrunt_dir":          fixed(c.dir),
		"get_original_terragrunt_dir": fixed(c.unit.runsIn),
		"get_repo_root":               fixed(repo),
		"get_path_from_repo_root":     between(repo, c.dir),
		"get_path_to_repo_root":       between(c.dir, repo),
		"get_parent_terragrunt_dir":   func(args []cty.Value) (cty.Value, bool) { return pathValue(c.parentDir(args)) },
		"path_relative_to_include":    func(args []cty.Value) (cty.Value, bool) { return between(c.parentDir(args), c.dir)(nil) },
		"path_relative_from_include":  func(args []cty.Value) (cty.Value, bool) { return between(c.dir, c.parentDir(args))(nil) },
		"find_in_parent_folders":      c.findInParents,
		"read_terragrunt_config":      c.readConfig,

		"get_terraform_commands_that_need_vars":        commands("apply", "console", "destroy", "import", "plan", "push", "refresh"),
		"get_terraform_commands_that_need_input":       commands("apply", "import", "init", "plan", "refresh"),
		"get_terraform_commands_that_need_locking":     commands("apply", "destroy", "import", "plan", "refresh", "taint", "untaint"),
		"get_terraform_commands_that_need_parallelism": commands("apply", "plan", "destroy"),
	} {
		table[name] = builtin(name, run)
	}
	return table
}

// parentDir is the directory of the included file that a call means, or "".
func (c *unitConfig) parentDir(args []cty.Value) string {
	if c.dir != c.unit.runsIn {
		return "" // in a file that read_terragrunt_config reads, it may mean an include of the reader
	}
	if c.included {
		return filepath.Dir(c.path)
	}
	if blocks(c.body, "include") == nil {
		return c.dir
	}
	for name, parent := range c.includes {
		if len(blocks(c.body, "include")) == 1 || len(args) == 1 && args[0].RawEquals(cty.StringVal(name)) {
			return filepath.Dir(parent.path)
		}
	}
	return ""
}

func (c *unitConfig) findInParents(args []cty.Value) (cty.Value, bool) {
	name, ok := unitFile, true
	if len(args) > 0 {
		name, ok = asString(args[0])
	}
	if !ok {
		return cty.NilVal, false
	}
	for dir := c.dir; dir != c.unit.top && config.Under(dir, c.unit.top); {
		dir = filepath.Dir(dir)
		if _, err := c.unit.revision.Stat(filepath.Join(dir, name)); err == nil {
			return pathValue(filepath.Join(dir, name))
		}
	}
	// Outside a repository, the file may well be further up.
	if _, err := os.Lstat(filepath.Join(c.unit.top, ".git")); err == nil && len(args) == 2 {
		return args[1], true
	}
	return cty.NilVal, false
}

func (c *unitConfig) readConfig(args []cty.Value) (cty.Value, bool) {
	if len(args) == 0 {
		return cty.NilVal, false
	}
	path, ok := asString(args[0])
	path, u := config.Absolute(c.dir, path), c.unit
	if !ok || !config.Under(path, u.top) || len(u.read) > maxReads {
		return cty.NilVal, false
	}
	if !u.revision.Exists(path) && len(args) == 2 {
		return args[1], true
	}
	if _, seen := u.read[path]; !seen {
		u.read[path] = eval.Hidden("function read_terragrunt_config", "reads a file that cannot be read, or that reads itself")
		if files, err := u.load(path, filepath.Dir(path)); err == nil {
			u.read[path] = whole(files)
		}
	}
	return u.read[path], true
}

package deploy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/settings"
)

func (r *root) fromFlags(flags Flags) (Environment, error) {
	e := r.environment("")
	for n := 0; n <= len(flags.VarFiles); n++ {
		for i, assignment := range flags.Vars {
			if i < len(flags.FilesBefore) && flags.FilesBefore[i] == n || i >= len(flags.FilesBefore) && n == len(flags.VarFiles) {
				if err := r.assign(&e, assignment); err != nil {
					return e, err
				}
			}
		}
		if n < len(flags.VarFiles) {
			if err := e.addFlagFile(flags.VarFiles[n]); err != nil {
				return e, err
			}
		}
	}
	e.Name = r.flagsName(e, flags)
	e.Inputs.State, e.StatePath = flags.State, flags.StatePath
	return e, r.complete(&e, flags.Workspace)
}

// assign refuses an undeclared variable, as the engine does: after a typo, a default would be used.
func (r *root) assign(e *Environment, assignment string) error {
	name, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return errors.New("--var takes NAME=VALUE")
	}
	if r.Block("var."+name) == nil && r.Unread() == nil {
		return fmt.Errorf("--var sets %q, which the root does not declare", name)
	}
	e.Inputs.Vars[name], e.Vars = eval.TextVar(text), append(e.Vars, assignment)
	return nil
}

// addFlagFile drops the earlier --var flags that the file overrides, since the engine gets them last.
func (e *Environment) addFlagFile(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	vars := eval.Vars{}
	if err := load(vars, path); err != nil {
		return err
	}
	maps.Copy(e.Inputs.Vars, vars)
	e.VarFiles = append(e.VarFiles, path)
	e.Vars = slices.DeleteFunc(e.Vars, func(assignment string) bool {
		name, _, _ := strings.Cut(assignment, "=")
		_, overridden := vars[name]
		return overridden
	})
	return nil
}

// flagsName holds no value, since it is written into a comment.
func (r *root) flagsName(e Environment, flags Flags) string {
	var parts []string
	for _, path := range e.VarFiles {
		parts = append(parts, config.Relative(r.Dir, path))
	}
	if len(flags.Vars) > 0 {
		parts = append(parts, "--var")
	}
	name := cmp.Or(strings.Join(parts, " + "), r.baseName())
	if flags.Workspace != "" {
		return "workspace " + flags.Workspace + " with " + name
	}
	return name
}

func (r *root) fromBlock(block settings.Environment) (Environment, error) {
	e := r.environment(block.Name)
	for _, path := range block.VarFiles {
		if err := e.addFile(config.Absolute(r.Dir, path)); err != nil {
			return e, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(block.Variables)) {
		// A block may match many roots, of which only some declare the variable.
		if r.Block("var."+name) != nil {
			e.Inputs.Vars[name] = eval.ValueVar(block.Variables[name])
			e.Vars = append(e.Vars, name+"="+r.flagText(name, block.Variables[name]))
		}
	}
	if block.State != "" {
		var err error
		e.StatePath = config.Absolute(r.Dir, block.State)
		if e.Inputs.State, err = readState(r.Dir, e.StatePath); err != nil {
			return e, err
		}
	}
	return e, r.complete(&e, block.Workspace)
}

// flagText spells a value for the engine's -var, which takes it literally unless the type is complex.
func (r *root) flagText(name string, v cty.Value) string {
	ty := r.Block("var." + name).Attr("type")
	literal := ty == nil || slices.Contains([]string{"string", "number", "bool"}, hcl.ExprAsKeyword(ty.Root().Expr))
	if literal && v.Type() == cty.String && !v.IsNull() {
		return v.AsString()
	}
	return string(hclwrite.TokensForValue(v).Bytes())
}

// complete adds the workspace to an environment that the user described, and local state if it has none.
func (r *root) complete(e *Environment, workspace string) error {
	e.Inputs.Workspace = cmp.Or(workspace, defaultWorkspace)
	if e.Inputs.State != nil {
		return nil
	}
	extras, err := extraFiles(r.Dir, true)
	if err != nil {
		return err
	}
	others := slices.ContainsFunc(extras, func(path string) bool { return !slices.Contains(e.VarFiles, path) })
	named := slices.ContainsFunc(e.VarFiles, func(path string) bool {
		name, _ := stem(path)
		return name == workspace
	})
	return r.backend.attach(e, others && !named)
}

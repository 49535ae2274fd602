package deploy

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/settings"
)

// CheckSettings rejects an environment block that names no root, or a variable that none of its
// roots has. Passed over, it would leave a re-key to be made with a variable's default.
func (g *Graph) CheckSettings(file *settings.File, r Request) error {
	for _, block := range file.Environments {
		isIndexed := func(dir string) bool { return config.Under(filepath.Join(file.Dir, block.Root), g.tree.TopOf(dir)) }
		isUnit := func(unit string) bool { return block.Matches(filepath.Dir(unit)) }
		if !slices.ContainsFunc(r.Paths, isIndexed) || slices.ContainsFunc(g.tree.Units(), isUnit) {
			continue
		}
		if mistake := g.misspelt(file, block); mistake != "" {
			return &config.Problem{Path: file.Path, Line: block.Line, Message: mistake}
		}
	}
	return nil
}

func (g *Graph) misspelt(file *settings.File, block settings.Environment) string {
	roots := slices.DeleteFunc(g.tree.Dirs(), func(d *config.Dir) bool { return !block.Matches(d.Path) })
	if _, err := filepath.EvalSymlinks(filepath.Join(file.Dir, block.Root)); len(roots) == 0 && err != nil {
		return fmt.Sprintf("the root %q of environment %q matches no module: correct it, relative to this file, or remove the block", block.Root, block.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(block.Variables)) {
		if len(roots) > 0 && !slices.ContainsFunc(roots, func(d *config.Dir) bool { return g.mayDeclare(d.Path, name) }) {
			return fmt.Sprintf("environment %q sets %q, which none of its roots declares: correct the name, or remove it", block.Name, name)
		}
	}
	return ""
}

func (g *Graph) mayDeclare(dir, variable string) bool {
	declared := once(&g.variables, dir, g.declaredVariables)
	return declared == nil || declared[variable]
}

// declaredVariables is nil for a module that cannot be read. Loading one for each question would be slow,
// since nothing keeps it in memory.
func (g *Graph) declaredVariables(dir string) map[string]bool {
	names := map[string]bool{}
	for _, dialect := range config.Dialects {
		view := g.snapshot.View(dialect)
		if m := view.Module(dir); m.Broken() != nil || m.SkippedWith("variable") != nil {
			return nil
		}
		for _, b := range view.Module(dir).OfType("variable") {
			names[b.Name()] = true
		}
		if !view.Diverges() {
			break
		}
	}
	return names
}

func (r *root) fromBlock(block settings.Environment) (Environment, error) {
	e := r.environment(block.Name)
	e.values = map[string]cty.Value{}
	if err := e.addFilesOf(block, r.Dir); err != nil {
		return e, err
	}
	for _, name := range slices.Sorted(maps.Keys(block.Variables)) {
		// A block may match many roots, of which only some declare the variable.
		if r.Block("var."+name) != nil {
			e.Inputs.Vars[name] = eval.ValueVar(block.Variables[name])
			e.Vars = append(e.Vars, name+"="+r.flagText(name, block.Variables[name]))
			e.values[name] = block.Variables[name]
		}
	}
	return e, r.complete(&e, block.Workspace)
}

// addFilesOf reads the tfvars files and the state that an environment block names, relative to dir.
func (e *Environment) addFilesOf(block settings.Environment, dir string) (err error) {
	for _, path := range block.VarFiles {
		if err := e.addFile(config.Absolute(dir, path)); err != nil {
			return err
		}
	}
	e.BackendConfig = absoluteBackendConfig(dir, block.BackendConfig)
	if block.State != "" {
		e.StatePath = config.Absolute(dir, block.State)
		e.Inputs.State, err = readState(dir, e.StatePath)
	}
	return err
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
	e.Inputs.Workspace, e.described = workspace, true
	if e.Inputs.State != nil {
		return nil
	}
	extras, err := extraFiles(r.files, r.Dir, true)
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

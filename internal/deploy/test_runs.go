package deploy

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
)

// TestFiles lists those that may run the module, or one that calls it.
func (all Deployments) TestFiles() (paths []string) {
	for _, path := range all.Paths {
		paths = append(paths, all.finder.tree.TestsOf(path.Top.Dir)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// OfTest is the module in a run block, once for each call path from the module that the run tests.
// The engine is started in home, and file is the top-level blocks of the test file. A test is no
// deployment that needs moves, since it starts from an empty state.
func (all Deployments) OfTest(home string, file []*config.Block, run *config.Block) (found []*Deployment) {
	tested := run.TestedDir(home)
	for _, path := range all.Paths {
		if path.Top.Dir == tested {
			inputs := eval.Inputs{Vars: all.finder.testValues(home, path.Top, file, run), Ignored: all.finder.ignores}
			found = append(found, &Deployment{
				graph: all.finder.Graph, reads: &eval.Reads{}, CallPath: path, Label: "run " + config.Quote(run.Name()),
				Environment: Environment{Root: tested, Inputs: inputs},
			})
		}
	}
	return found
}

// testValues layers the variables of a run: the tfvars files that load by themselves in home and then
// beside the test, the variables block of the file, and that of the run.
func (f *Finder) testValues(home string, tested *config.Module, file []*config.Block, run *config.Block) eval.Vars {
	values := map[string]cty.Value{}
	vars := eval.Vars{}
	hide := func(blocks []*config.Block, why string) {
		for _, b := range blocks {
			if b.Type == "variable" {
				values[b.Name()] = eval.Hidden(b.Address(), why)
			}
		}
	}
	for _, dir := range []string{home, filepath.Dir(run.File.Path)} {
		paths, err := autoFiles(nil, dir)
		if err != nil || load(nil, vars, paths...) != nil {
			hide(tested.Blocks, "may be set in a tfvars file that cannot be read")
		}
	}
	hide(file, "is declared in the test file")
	for _, b := range slices.Concat(file, run.Blocks) {
		if b.Type == "variables" {
			// If a tfvars file and the test file both set x, var.x is the first to OpenTofu and the second to Terraform.
			readable := maps.Clone(values)
			maps.DeleteFunc(readable, func(name string, _ cty.Value) bool { return vars[name].File != "" })
			maps.Copy(values, evaluateVariables(b, readable, funcs.Files{Dir: home, Top: f.tree.TopOf(home), Ignored: f.ignores, Read: func(string) {}}))
		}
	}
	for name, v := range values {
		vars[name] = eval.ValueVar(v)
	}
	return vars
}

// evaluateVariables gives the values of a variables block. It may read those of the file's block.
// The outputs of other runs are not known offline.
func evaluateVariables(b *config.Block, outer map[string]cty.Value, files funcs.Files) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, a := range b.Attrs {
		scope := eval.Foreign{Files: files, Resolve: func(t hcl.Traversal) (cty.Value, hcl.Traversal) {
			name := eval.StepName(t, 1)
			isSetAgain := name != a.Name && b.Attr(name) != nil
			if v, ok := outer[name]; ok && t.RootName() == "var" && !isSetAgain {
				return v, t[2:]
			}
			return eval.Hidden(t.RootName()+"."+name, "is not known before the test runs"), nil
		}}
		values[a.Name] = scope.Value("var."+a.Name, a.Root().Expr)
	}
	return values
}

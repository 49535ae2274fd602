package flow

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"tf-fixkeys/internal/config"
)

// switchedOff reports whether a root's only variable files give a module call a count of zero.
// Roots made from one template often share a call that most of them use, and nothing inside it
// fails in the others. Variable values serve no other purpose here.
func (a *Analysis) switchedOff(call *config.Block) bool {
	return call.Attr("count") != nil && a.deployed.get() != nil && a.deployed.get().neverExists(call)
}

// withLoadedValues is the top module with the values that always load, or nil if there are none
// or if it has other environments.
func (a *Analysis) withLoadedValues() *frame {
	dir := a.top.module.Dir
	files := variableFiles(dir)
	if len(files) == 0 || len(a.view.Tree.MayCall(dir)) > 0 {
		return nil
	}
	f := newFrame(a, a.top.module, nil, nil)
	f.variables = map[string]value{}
	for _, path := range files {
		base := strings.TrimSuffix(filepath.Base(path), ".json")
		if filepath.Dir(path) != dir || base != "terraform.tfvars" && !strings.HasSuffix(base, ".auto.tfvars") {
			return nil
		}
		for name, attr := range readVariables(path) {
			_, twice := f.variables[name]
			f.variables[name] = value{}
			if v, diags := attr.Expr.Value(nil); !twice && !diags.HasErrors() {
				f.variables[name] = declared(constant(v), f.module.Block("var."+name))
			}
		}
	}
	return f
}

func variableFiles(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if path != dir && d.IsDir() && strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		}
		if strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".tfvars") {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// readVariables gives nothing for a file that cannot be used, which leaves its values out of sight.
func readVariables(path string) hcl.Attributes {
	src, err := config.ReadFile(path)
	// With no loop, evaluating the file costs no more than reading it.
	if err != nil || config.CheckLimits(src) != nil || slices.Contains(strings.FieldsFunc(string(src), endsWord), "for") {
		return nil
	}
	var file *hcl.File
	var diags hcl.Diagnostics
	if strings.HasSuffix(path, ".json") {
		file, diags = json.Parse(src, path)
	} else {
		file, diags = hclsyntax.ParseConfig(src, path, hcl.InitialPos)
	}
	if diags.HasErrors() {
		return nil
	}
	attrs, _ := file.Body.JustAttributes()
	return attrs
}

package deploy

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

// stem is the name of a tfvars file without its extension.
func stem(path string) (string, bool) {
	return strings.CutSuffix(strings.TrimSuffix(filepath.Base(path), ".json"), ".tfvars")
}

func isTfvars(path string) bool {
	_, ok := stem(path)
	return ok
}

func loadsByItself(name string) bool {
	base, ok := stem(name)
	return ok && (base == "terraform" || strings.HasSuffix(base, ".auto"))
}

// autoFiles lists the tfvars files that the engine loads unasked, in its order. A file of a later
// directory replaces one of the same name.
func autoFiles(files *config.Revision, dirs ...string) ([]string, error) {
	var paths []string
	for _, dir := range dirs {
		entries, err := files.ReadDir(dir)
		if err != nil {
			return nil, config.Unreadable(dir, err)
		}
		for _, e := range entries {
			if !e.IsDir() && loadsByItself(e.Name()) {
				paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == e.Name() })
				paths = append(paths, filepath.Join(dir, e.Name()))
			}
		}
	}
	rank := func(path string) string {
		if base, _ := stem(path); base == "terraform" {
			return "0" + filepath.Base(path)
		}
		return "1" + filepath.Base(path)
	}
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(rank(a), rank(b)) })
	return paths, nil
}

// load lays tfvars files over vars.
func load(files *config.Revision, vars eval.Vars, paths ...string) error {
	for _, path := range paths {
		values, err := readValues(files, path)
		if err != nil {
			return err
		}
		for name, value := range values {
			v := eval.ValueVar(value)
			v.File = path
			vars[name] = v
		}
	}
	return nil
}

// readValues lets a later file override an earlier one.
func readValues(files *config.Revision, paths ...string) (map[string]cty.Value, error) {
	all := map[string]cty.Value{}
	for _, path := range paths {
		src, err := files.ReadFile(path)
		if err != nil {
			return nil, config.Unreadable(path, err)
		}
		values, err := decodeTfvars(path, src)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, values)
	}
	return all, nil
}

func constant(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return eval.Constant(native)
	}
	return expr.Value(nil)
}

func decodeTfvars(path string, src []byte) (map[string]cty.Value, error) {
	parse := parseHCL
	if strings.HasSuffix(path, ".json") {
		parse = parseJSON
	}
	file, err := parse(path, src)
	if err != nil {
		return nil, err
	}
	byName, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return nil, diagnosed(path, diags)
	}
	values := map[string]cty.Value{}
	// In the order of the file, so that the first error is the same on every run.
	for _, a := range slices.SortedFunc(maps.Values(byName), func(a, b *hcl.Attribute) int { return a.Range.Start.Byte - b.Range.Start.Byte }) {
		if values[a.Name], diags = constant(a.Expr); diags.HasErrors() {
			return nil, diagnosed(path, diags)
		}
	}
	return values, nil
}

func parseNative(files *config.Revision, path string) (*hcl.File, error) {
	src, err := files.ReadFile(path)
	if err != nil {
		return nil, config.Unreadable(path, err)
	}
	return parseHCL(path, src)
}

func parseHCL(path string, src []byte) (*hcl.File, error) {
	if err := config.CheckLimits(src); err != nil {
		return nil, config.Unreadable(path, err)
	}
	file, diags := hclsyntax.ParseConfig(src, path, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diagnosed(path, diags)
	}
	return file, nil
}

func parseJSON(path string, src []byte) (*hcl.File, error) {
	if err := config.CheckLimits(src); err != nil {
		return nil, config.Unreadable(path, err)
	}
	// This bounds the depth, which HCL's parser does not.
	src = bytes.TrimPrefix(src, []byte("\xef\xbb\xbf"))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(src, new(json.RawMessage))); ok {
		line, _, _ := config.NewLines(src).Position(int(syntax.Offset))
		return nil, &config.Problem{Path: path, Line: line, Message: "invalid JSON"}
	}
	file, diags := hcljson.Parse(src, path)
	if diags.HasErrors() {
		return nil, diagnosed(path, diags)
	}
	return file, nil
}

// diagnosed leaves out the detail, which may quote a secret.
func diagnosed(path string, diags hcl.Diagnostics) error {
	problem := &config.Problem{Path: path, Line: 1, Message: diags[0].Summary}
	if diags[0].Subject != nil {
		problem.Line = diags[0].Subject.Start.Line
	}
	return problem
}

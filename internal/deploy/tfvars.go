package deploy

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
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
func autoFiles(dirs ...string) ([]string, error) {
	var paths []string
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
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
func load(vars eval.Vars, paths ...string) error {
	values, err := readValues(paths...)
	for name, v := range values {
		vars[name] = eval.ValueVar(v)
	}
	return err
}

// readValues lets a later file override an earlier one.
func readValues(paths ...string) (map[string]cty.Value, error) {
	values := map[string]cty.Value{}
	for _, path := range paths {
		attrs, err := readTfvars(path)
		if err != nil {
			return nil, err
		}
		for _, a := range attrs {
			v, diags := constant(a.Expr)
			if diags.HasErrors() {
				return nil, diagnosed(path, diags)
			}
			values[a.Name] = v
		}
	}
	return values, nil
}

func constant(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return eval.Constant(native)
	}
	return expr.Value(nil)
}

func readTfvars(path string) ([]*hcl.Attribute, error) {
	parse := parseNative
	if strings.HasSuffix(path, ".json") {
		parse = parseJSON
	}
	file, err := parse(path)
	if err != nil {
		return nil, err
	}
	byName, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return nil, diagnosed(path, diags)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *hcl.Attribute) int { return a.Range.Start.Byte - b.Range.Start.Byte }), nil
}

func readLimited(path string) ([]byte, error) {
	src, err := config.ReadFile(path)
	if err == nil {
		err = config.CheckLimits(src)
	}
	if err != nil {
		return nil, config.Unreadable(path, err)
	}
	return src, nil
}

func parseNative(path string) (*hcl.File, error) {
	src, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	file, diags := hclsyntax.ParseConfig(src, path, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diagnosed(path, diags)
	}
	return file, nil
}

func parseJSON(path string) (*hcl.File, error) {
	src, err := readLimited(path)
	if err != nil {
		return nil, err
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

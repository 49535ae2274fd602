package deploy

import (
	"fmt"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
)

const maxPendingLocals = 1000

// unitConfig is a Terragrunt file, as it is evaluated for one unit.
type unitConfig struct {
	unit     *unit
	path     string
	dir      string // get_terragrunt_dir(): for an included file, that of the file that includes it
	body     *hclsyntax.Body
	included bool
	deep     bool // it is included with merge_strategy = "deep"
	includes map[string]*unitConfig
	locals   map[string]*hclsyntax.Attribute
	values   map[string]cty.Value
	pending  int
	foreign  *eval.Foreign
}

func blocks(body *hclsyntax.Body, blockType string) (found []*hclsyntax.Block) {
	for _, b := range body.Blocks {
		if b.Type == blockType {
			found = append(found, b)
		}
	}
	return found
}

func label(b *hclsyntax.Block) string {
	if len(b.Labels) == 0 {
		return ""
	}
	return b.Labels[0]
}

func asString(v cty.Value) (string, bool) {
	if v, _ = v.Unmark(); v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	return v.AsString(), true
}

func (u *unit) open(path, dir string) (*unitConfig, error) {
	if !config.Under(path, u.top) {
		return nil, &config.Problem{Path: path, Line: 1, Message: "the file is outside the repository"}
	}
	if u.parsed[path] == nil {
		file, err := parseNative(u.revision, path)
		if err != nil {
			return nil, err
		}
		u.parsed[path] = file
	}
	c := &unitConfig{
		unit: u, path: path, dir: dir, body: u.parsed[path].Body.(*hclsyntax.Body),
		includes: map[string]*unitConfig{}, locals: map[string]*hclsyntax.Attribute{}, values: map[string]cty.Value{},
	}
	for _, b := range blocks(c.body, "locals") {
		for name, a := range b.Body.Attributes {
			c.locals[name] = a
		}
	}
	files := funcs.Files{Dir: dir, Top: u.top, Revision: u.revision, Read: func(path string) { u.paths[path] = true }}
	files.Read(path)
	c.foreign = &eval.Foreign{Files: files, Functions: c.functions(), Shared: allowedFunctions, Resolve: c.resolve}
	u.opened = append(u.opened, c)
	if filepath.Dir(path) != dir {
		// Versions differ on where a relative path starts here, so let it lead out of the repository.
		c.foreign.Files.Dir = filepath.VolumeName(dir) + string(filepath.Separator)
	}
	return c, nil
}

// load gives the includes of a file that are merged into it, and then the file. With an error, it
// gives the file alone, if that can be read.
func (u *unit) load(path, dir string) ([]*unitConfig, error) {
	c, err := u.open(path, dir)
	if err != nil {
		return nil, err
	}
	var files []*unitConfig
	for _, b := range blocks(c.body, "include") {
		parent, strategy, err := c.include(b)
		if err != nil {
			return []*unitConfig{c}, err
		}
		if c.includes[label(b)] = parent; strategy != "no_merge" {
			files = append(files, parent)
		}
	}
	return append(files, c), nil
}

func (c *unitConfig) include(b *hclsyntax.Block) (parent *unitConfig, strategy string, err error) {
	path, err := c.text(b, "path", "")
	if err != nil {
		return nil, "", err
	}
	if strategy, err = c.text(b, "merge_strategy", "shallow"); err != nil {
		return nil, "", err
	}
	path = config.Absolute(c.dir, path)
	c.unit.included = append(c.unit.included, path)
	if parent, err = c.unit.open(path, c.dir); err != nil {
		return nil, "", err
	}
	if nested := blocks(parent.body, "include"); nested != nil {
		return nil, "", parent.problem(nested[0], "an included file includes another")
	}
	parent.included, parent.deep = true, strategy != "shallow"
	return parent, strategy, nil
}

// text evaluates a string argument of a block.
func (c *unitConfig) text(b *hclsyntax.Block, name, fallback string) (string, error) {
	a := b.Body.Attributes[name]
	if a == nil {
		return fallback, nil
	}
	v := c.value(name, a.Expr)
	if text, ok := asString(v); ok {
		return text, nil
	}
	return "", c.unclear("the "+name+" of "+b.Type, a.Expr, v)
}

func (c *unitConfig) problem(at hclsyntax.Node, message string) error {
	if c.unit.isRendered {
		return &config.Problem{Path: c.path, Line: 1, Message: message} // its lines are not those of the file
	}
	return &config.Problem{Path: c.path, Line: at.Range().Start.Line, Message: message}
}

func (c *unitConfig) unclear(what string, at hclsyntax.Node, v cty.Value) error {
	if why := eval.Why(v); why != nil {
		return c.problem(at, fmt.Sprintf("%s cannot be evaluated: %v", what, why))
	}
	return c.problem(at, what+" has the wrong type")
}

func (c *unitConfig) value(subject string, expr hclsyntax.Expression) cty.Value {
	return c.foreign.Value(subject, expr)
}

// exposed finds the file whose locals a reference names, and the steps after "locals". It is nil for any other.
func (c *unitConfig) exposed(t hcl.Traversal) (*unitConfig, hcl.Traversal) {
	switch {
	case t.RootName() == "local":
		return c, t[1:]
	case t.RootName() != "include":
	case eval.StepName(t, 1) == "locals" && c.includes[""] != nil:
		return c.includes[""], t[2:]
	case eval.StepName(t, 2) == "locals":
		return c.includes[eval.StepName(t, 1)], t[3:]
	}
	return nil, nil
}

func (c *unitConfig) resolve(t hcl.Traversal) (cty.Value, hcl.Traversal) {
	if owner, rest := c.exposed(t); owner != nil {
		if name := eval.StepName(rest, 0); owner.locals[name] != nil {
			return owner.local(name), rest[1:]
		}
		return owner.allLocals(), rest
	}
	subject := t.RootName()
	if subject == "values" && c.unit.stackValues.Type() != cty.NilType {
		return c.unit.stackValues, t[1:]
	}
	if name := eval.StepName(t, 1); name != "" {
		if parent := c.includes[name]; parent != nil && subject == "include" {
			return whole([]*unitConfig{parent}), t[2:]
		}
		subject += "." + name
	}
	return eval.Hidden(subject, "is known only when Terragrunt runs"), nil
}

func (c *unitConfig) local(name string) cty.Value {
	if v, ok := c.values[name]; ok {
		return v
	}
	c.values[name] = eval.Hidden("local."+name, "depends on itself, or on a chain of locals over the limit of 1,000")
	if c.pending++; c.pending <= maxPendingLocals {
		c.values[name] = c.value("local."+name, c.locals[name].Expr)
	}
	c.pending--
	return c.values[name]
}

func (c *unitConfig) allLocals() cty.Value {
	values := map[string]cty.Value{}
	for name := range c.locals {
		values[name] = c.local(name)
	}
	return cty.ObjectVal(values)
}

// whole is a file with its includes, as read_terragrunt_config gives it.
func whole(files []*unitConfig) cty.Value {
	own := files[len(files)-1]
	fields := map[string]cty.Value{}
	for _, name := range []string{"inputs", "terraform", "remote_state", "dependency", "dependencies", "generate"} {
		fields[name] = eval.Hidden("the "+name+" of "+filepath.Base(own.path), "is known only when Terragrunt runs")
	}
	for _, c := range files {
		for name := range c.body.Attributes {
			fields[name] = eval.Hidden("the "+name+" of "+filepath.Base(own.path), "is known only when Terragrunt runs")
		}
	}
	fields["locals"] = own.allLocals()
	if inputs, err := mergeInputs(files); err == nil && len(inputs) > 0 {
		fields["inputs"] = cty.ObjectVal(inputs)
	}
	return cty.ObjectVal(fields)
}

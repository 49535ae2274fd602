package settings

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

var (
	fileSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{
			{Name: "rules"}, {Name: "skip_rules"}, {Name: "exclude"}, {Name: "on_change"}, {Name: "protect"}, {Name: "published"}, {Name: "keys"},
		},
		Blocks: []hcl.BlockHeaderSchema{
			{Type: "key", LabelNames: []string{"address"}},
			{Type: "environment", LabelNames: []string{"name"}},
		},
	}
	keySchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "expr", Required: true}, {Name: "module"}},
	}
	environmentSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{
			{Name: "root", Required: true}, {Name: "var_files"}, {Name: "variables"}, {Name: "workspace"}, {Name: "workspaces"},
			{Name: "backend_config"}, {Name: "state"},
		},
	}
)

// decoder fills in a File, and collects mistakes so that each step can go on after one.
type decoder struct {
	file  *File
	src   []byte
	rules []string
	errs  []*config.Problem
}

// decode returns the settings in src, or the mistake that comes first in it.
func decode(path string, src []byte, rules []string) (*File, error) {
	if err := config.CheckLimits(src); err != nil {
		return nil, &config.Problem{Path: path, Message: err.Error()}
	}
	d := &decoder{file: &File{Path: path, Dir: filepath.Dir(path)}, src: src, rules: rules}
	if parsed, diags := hclsyntax.ParseConfig(src, path, hcl.InitialPos); d.ok(diags) {
		d.top(parsed.Body)
	}
	if len(d.errs) > 0 {
		return nil, slices.MinFunc(d.errs, func(a, b *config.Problem) int { return a.Line - b.Line })
	}
	return d.file, nil
}

func (d *decoder) failf(at hcl.Range, format string, args ...any) {
	d.errs = append(d.errs, &config.Problem{Path: d.file.Path, Line: at.Start.Line, Message: fmt.Sprintf(format, args...)})
}

func (d *decoder) ok(diags hcl.Diagnostics) bool {
	for _, diag := range diags {
		d.failf(*cmp.Or(diag.Subject, &hcl.Range{}), "%s: %s", diag.Summary, diag.Detail)
	}
	return len(diags) == 0
}

func (d *decoder) top(body hcl.Body) {
	content, diags := body.Content(fileSchema)
	d.ok(diags)
	attrs := content.Attributes
	d.file.Rules = d.list(attrs["rules"], d.rule)
	d.file.SkipRules = d.list(attrs["skip_rules"], d.rule)
	d.file.Exclude = d.list(attrs["exclude"], d.glob)
	d.file.OnChange = optional(attrs["on_change"], d.onChange)
	d.file.NoProtect = attrs["protect"] != nil && !d.boolean(attrs["protect"])
	d.file.Published = attrs["published"] != nil && d.boolean(attrs["published"])
	for _, pair := range d.pairs(attrs["keys"]) {
		d.addKey(Key{Address: d.text(pair.Key), Expr: d.source(pair.Value)}, pair.Key.Range())
	}
	for _, block := range content.Blocks {
		if block.Type == "key" {
			d.key(block)
		} else {
			d.environment(block)
		}
	}
}

func (d *decoder) key(block *hcl.Block) {
	content, diags := block.Body.Content(keySchema)
	if !d.ok(diags) {
		return
	}
	d.addKey(Key{
		Address: block.Labels[0],
		Expr:    d.source(content.Attributes["expr"].Expr),
		Module:  optional(content.Attributes["module"], d.glob),
	}, block.LabelRanges[0])
}

func (d *decoder) addKey(key Key, at hcl.Range) {
	names := strings.Split(key.Address, ".")
	if len(names) < 2 || slices.ContainsFunc(names, func(n string) bool { return !hclsyntax.ValidIdentifier(n) }) {
		d.failf(at, "%q is not the address of a block: write TYPE.NAME or module.NAME, with no instance key", key.Address)
	}
	if slices.ContainsFunc(d.file.Keys, func(k Key) bool { return k.Address == key.Address && k.Module == key.Module }) {
		d.failf(at, "%s already has a key: remove one, or tell them apart with module", key.Address)
	}
	d.file.Keys = append(d.file.Keys, key)
}

func (d *decoder) environment(block *hcl.Block) {
	content, diags := block.Body.Content(environmentSchema)
	if !d.ok(diags) {
		return
	}
	attrs := content.Attributes
	env := Environment{
		Name:          block.Labels[0],
		Root:          d.glob(attrs["root"].Expr),
		VarFiles:      d.list(attrs["var_files"], d.template),
		Variables:     map[string]cty.Value{},
		Workspace:     optional(attrs["workspace"], d.text),
		State:         optional(attrs["state"], d.template),
		Workspaces:    d.workspaces(attrs["workspaces"]),
		BackendConfig: d.backendConfig(attrs["backend_config"]),
		Line:          block.DefRange.Start.Line,
		dir:           d.file.Dir,
	}
	switch {
	case env.Workspaces != nil && env.Workspace != "":
		d.failf(attrs["workspaces"].Range, "give either workspace or workspaces")
	case len(env.Workspaces) > 1 && env.State != "" && !strings.Contains(env.State, placeholder("workspace")):
		d.failf(attrs["state"].Range, "each workspace has its own state: put ${workspace} in the path")
	}
	for _, pair := range d.pairs(attrs["variables"]) {
		value, diags := pair.Value.Value(nil)
		d.ok(diags)
		env.Variables[d.text(pair.Key)] = value
	}
	if slices.ContainsFunc(d.file.Environments, func(e Environment) bool { return e.Name == env.Name && e.Root == env.Root }) {
		d.failf(block.LabelRanges[0], "root %q already has an environment %q: rename or remove one", env.Root, env.Name)
	}
	d.file.Environments = append(d.file.Environments, env)
}

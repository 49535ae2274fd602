package deploy

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
)

const unitFile = "terragrunt.hcl"

// Unit is a Terragrunt unit that deploys a module, or may.
type Unit struct {
	Path        string // its terragrunt.hcl
	Environment Environment
	Err         error // why its environment cannot be told; Environment then has only Root, Name and Unit
}

// units is every unit of the tree, by what it deploys.
type units struct {
	parsed   map[string]*hcl.File
	byModule map[string][]*unit
	doubtful []*unit // those whose source cannot be evaluated
}

type unit struct {
	path, dir, top string
	parsed         map[string]*hcl.File
	read           map[string]cty.Value // by read_terragrunt_config
	files          []*unitConfig        // the includes that are merged, and then its own
	included       []string
	err            error
	tail           string // of a source that cannot be evaluated
	found          []Unit
}

// Units lists the Terragrunt units that have a module as their source, or sit in it with none.
func (f *Finder) Units(module string) []Unit {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.units == nil {
		f.units = indexUnits(f.tree)
	}
	var found []Unit
	for _, u := range f.units.byModule[module] {
		if u.found == nil {
			u.found = f.deployments(u, module)
		}
		found = append(found, u.found...)
	}
	for _, u := range f.units.doubtful {
		if mayEndIn(module, u.tail) {
			found = append(found, u.failed(module, u.err))
		}
	}
	slices.SortStableFunc(found, func(a, b Unit) int { return cmp.Compare(a.Path, b.Path) })
	return found
}

// deployments is a unit as its files have it, or once for each environment block that names its directory.
func (f *Finder) deployments(u *unit, module string) (found []Unit) {
	for _, block := range f.blocks {
		if block.Matches(u.dir) {
			e, err := u.described(module, block)
			if err != nil {
				return []Unit{u.failed(module, err)}
			}
			found = append(found, Unit{u.path, e, nil})
		}
	}
	if found != nil {
		return found
	}
	e, err := u.environment(module)
	if err != nil {
		return []Unit{u.failed(module, err)}
	}
	return []Unit{{u.path, e, nil}}
}

func (u *unit) name() string { return config.Relative(u.top, u.path) }

func (u *unit) failed(module string, err error) Unit {
	return Unit{u.path, Environment{Root: module, Name: u.name(), Unit: u.dir}, err}
}

func indexUnits(tree *config.Tree) *units {
	index := &units{parsed: map[string]*hcl.File{}, byModule: map[string][]*unit{}}
	var all []*unit
	included, above := map[string]bool{}, map[string]bool{}
	for _, path := range tree.Units() {
		dir := filepath.Dir(path)
		u := &unit{path: path, dir: dir, top: tree.TopOf(dir), parsed: index.parsed, read: map[string]cty.Value{}}
		if filepath.Ext(path) == ".json" {
			index.addJSON(u)
			continue
		}
		u.files, u.err = u.load(path)
		for _, parent := range u.included {
			included[parent] = true
			above[parent] = above[parent] || config.Under(dir, filepath.Dir(parent))
		}
		all = append(all, u)
	}
	for _, u := range all {
		// A file that others include holds their common settings, and is no unit. Beside them and
		// with a source and inputs, it may be both.
		_, source := u.source()
		if !included[u.path] || !above[u.path] && source != nil && u.setsInputs() {
			index.add(u)
		}
	}
	return index
}

func (index *units) add(u *unit) {
	c, source := u.source()
	switch {
	case source == nil && u.err != nil:
		index.doubtful = append(index.doubtful, u)
		return
	case source == nil:
		index.byModule[u.dir] = append(index.byModule[u.dir], u)
		return
	}
	v := c.value("terraform.source", source.Expr)
	if text, ok := asString(v); ok {
		if !remote.MatchString(text) {
			dir := sourceDir(u.dir, text)
			index.byModule[dir] = append(index.byModule[dir], u)
		}
		return
	}
	if outline := c.outline(source.Expr, 0); !remote.MatchString(outline) {
		u.tail = outline[strings.LastIndex(outline, gap)+1:]
		u.err = cmp.Or(u.err, c.unclear("its source", source.Expr, v))
		index.doubtful = append(index.doubtful, u)
	}
}

// addJSON reads only the source of a unit in JSON syntax, to tell which modules it stands in the way of.
func (index *units) addJSON(u *unit) {
	var file struct{ Terraform struct{ Source string } }
	src, err := config.ReadFile(u.path)
	if err == nil {
		err = json.Unmarshal(src, &file)
	}
	u.err = &config.Problem{Path: u.path, Line: 1, Message: "a unit in JSON syntax is not evaluated"}
	switch source := file.Terraform.Source; {
	case remote.MatchString(source):
	case err != nil || source == "" || strings.Contains(source, "${"):
		u.tail = source[strings.LastIndex(source, "}")+1:]
		index.doubtful = append(index.doubtful, u)
	default:
		dir := sourceDir(u.dir, source)
		index.byModule[dir] = append(index.byModule[dir], u)
	}
}

func (u *unit) setsInputs() bool {
	return slices.ContainsFunc(u.files, func(c *unitConfig) bool { return c.body.Attributes["inputs"] != nil })
}

func (u *unit) source() (*unitConfig, *hclsyntax.Attribute) {
	for _, c := range slices.Backward(u.files) {
		for _, b := range blocks(c.body, "terraform") {
			if a := b.Body.Attributes["source"]; a != nil {
				return c, a
			}
		}
	}
	return nil, nil
}

var remote = regexp.MustCompile(`^(?:(?:git|hg|s3|gcs)::|(?:tfr|https?|ssh|git|oci|s3|gs)://|git@|github\.com/|gitlab\.com/|bitbucket\.org/)|\?(?:ref|version)=`)

func sourceDir(unitDir, source string) string {
	dir := config.Absolute(unitDir, strings.TrimPrefix(strings.TrimPrefix(source, "file::"), "file://"))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// gap stands in an outline for text that cannot be evaluated.
const gap = "\x00"

// outline is as much of a string as can be evaluated.
func (c *unitConfig) outline(expr hclsyntax.Expression, depth int) string {
	if text, ok := asString(c.value("", expr)); ok {
		return text
	}
	switch e := expr.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return c.outline(e.Wrapped, depth)
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			if text.WriteString(c.outline(part, depth)); text.Len() > maxSource {
				return gap
			}
		}
		return text.String()
	case *hclsyntax.ScopeTraversalExpr:
		if owner, rest := c.exposed(e.Traversal); owner != nil && len(rest) == 1 && depth < maxOutlineDepth {
			if a := owner.locals[eval.StepName(rest, 0)]; a != nil {
				return owner.outline(a.Expr, depth+1)
			}
		}
	}
	return gap
}

const (
	maxSource       = 4096
	maxOutlineDepth = 3
)

// mayEndIn reports whether a path of which only the tail is known could lead to dir.
func mayEndIn(dir, tail string) bool {
	dir = filepath.ToSlash(dir)
	first, rest, _ := strings.Cut(tail, "/")
	// What ".." climbs out of is not known.
	rest = path.Clean("/" + rest)
	if rest != "/" {
		return strings.HasSuffix(dir, rest)
	}
	return strings.Contains(tail, "..") || strings.HasSuffix(dir, strings.TrimSuffix(first, "."))
}

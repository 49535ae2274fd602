package deploy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	stackFile     = "terragrunt.stack.hcl"
	maxStackDepth = 4
)

// addStack adds the units that a stack places, in the name of the outermost stack. Each is read where
// it is placed, to find its module. Its values are left to Terragrunt, or to an environment block.
func (index *units) addStack(outermost, stack *unit, depth int) {
	if stack.err != nil {
		index.addLostUnit(outermost, stack.err)
		return
	}
	c := stack.files[len(stack.files)-1]
	for _, b := range c.body.Blocks {
		if b.Type == "locals" {
			continue
		}
		placed, err := c.place(b)
		if b.Body.Attributes["no_dot_terragrunt_stack"] != nil {
			index.placesInTree[outermost.path] = true
		}
		if placed != nil {
			index.templates[placed.path] = true
		}
		switch {
		case err != nil:
			index.addLostUnit(outermost, err)
		case placed == nil:
		case b.Type == "stack" && depth == maxStackDepth:
			index.addLostUnit(outermost, c.problem(b, "stacks are nested deeper than the limit of 4"))
		case b.Type == "stack":
			index.addStack(outermost, placed, depth+1)
		default:
			placed.path, placed.placed = outermost.path, c.problem(b, "the values of unit "+label(b)+" in a stack are not evaluated")
			placed.findModule()
			index.add(placed)
		}
	}
}

// addLostUnit stands for what a stack places if that cannot be told. It may deploy any module.
func (index *units) addLostUnit(stack *unit, err error) {
	index.add(&unit{location: location{doubtful: true}, path: stack.path, home: stack.home, unitTree: stack.unitTree, err: err, whyDoubtful: err})
}

// place loads what a unit or stack block copies. It is nil if that comes from another repository.
func (c *unitConfig) place(b *hclsyntax.Block) (*unit, error) {
	name := map[string]string{"unit": unitFile, "stack": stackFile}[b.Type]
	source := b.Body.Attributes["source"]
	if name == "" || source == nil || len(b.Body.Blocks) > 0 {
		return nil, c.problem(b, "this "+b.Type+" block of a stack is not evaluated")
	}
	from := followSource(c.unit.top, c.dir, c.outline(source.Expr, 0))
	if from.doubtful {
		return nil, c.unclear("the source of "+b.Type, source, c.value("source", source.Expr))
	}
	if from.dir == "" {
		return nil, nil
	}
	path, err := c.text(b, "path", "")
	under := generatedStack
	if a := b.Body.Attributes["no_dot_terragrunt_stack"]; a != nil && c.value("", a.Expr).RawEquals(cty.True) {
		under = ""
	}
	placed := newUnit(filepath.Join(from.dir, name), filepath.Join(c.dir, under, path), c.unit.unitTree)
	if a := b.Body.Attributes["values"]; a != nil {
		placed.givenValues = c.value("values", a.Expr)
	}
	placed.stackPaths = maps.Clone(c.unit.paths)
	maps.Copy(placed.stackPaths, c.unit.stackPaths)
	if len(placed.files) == 0 {
		err = cmp.Or(err, placed.err)
	}
	return placed, err
}

// needsValues reports whether a file reads values that only a stack can give it. Where it lies, it is
// then a template and no deployment.
func (u *unit) needsValues() bool {
	if len(u.files) == 0 || u.revision.Exists(filepath.Join(u.home, "terragrunt.values.hcl")) {
		return false
	}
	return slices.ContainsFunc(constructs("", u.files[len(u.files)-1].body), func(c construct) bool {
		a, ok := c.node.(*hclsyntax.Attribute)
		return ok && slices.ContainsFunc(a.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "values" })
	})
}

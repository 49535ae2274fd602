// Package refs answers where a value comes from and where it goes: through locals, the fields of
// objects, loop variables, and the inputs and outputs of modules. It needs no variable values.
package refs

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// Tracer follows values. The zero value stays in the module in which it starts.
type Tracer struct {
	// View, if set, lets a trace go through the inputs and outputs of local modules.
	View *config.View
	// IsList tells Keys that k in "for k, v in X" is a position, and no key of X. It may be nil.
	IsList func(*config.Node) bool
	// StopsAtOutputs makes PossibleUses give an output as a use, and not its readers in the tree.
	StopsAtOutputs bool
}

// Locals can refer to themselves, or double at each step. These limits end such a trace.
const (
	maxPath  = 100
	maxSteps = 50_000
)

// Path leads from a value to a part of it. In { a = [{ b = 1 }] }, the 1 is at a, AnyField, b.
type Path []string

const (
	// AnyField is any one field or element.
	AnyField = "\x00any"
	// anyDepth is what flatten() takes out of lists in lists.
	anyDepth = "\x00deep"
)

func (p Path) under(fields ...string) Path { return slices.Concat(fields, p) }

// startsWith reports whether the path may lead into a field.
func (p Path) startsWith(field string) bool {
	return p[0] == field || p[0] == AnyField || field == AnyField
}

func pathOf(steps ...hcl.Traverser) Path {
	var path Path
	for _, step := range steps {
		key, _ := addrs.StepKey(step)
		path = append(path, key.Text())
	}
	return path
}

// fieldName is AnyField for a computed key.
func fieldName(f config.Field) string {
	if value, isLiteral := f.Key.Literal(); isLiteral {
		if key, ok := addrs.ToStringKey(value); ok {
			return key.Text()
		}
	}
	return AnyField
}

// visits is the steps that a trace has taken.
type visits map[visit]bool

type visit struct {
	node *config.Node
	call *config.Block
	path string
}

// first records a step, and reports whether it is new.
func (v visits) first(n *config.Node, call *config.Block, path Path) bool {
	step := visit{n, call, strings.Join(path, "\x00")}
	isNew := !v[step]
	v[step] = true
	return isNew
}

func (v visits) overLimit(path Path) bool { return len(v) > maxSteps || len(path) > maxPath }

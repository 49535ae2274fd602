package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/refs"
)

// The reasons for which the engine rejects the value of a for_each.
const (
	isSensitive     = "is sensitive"
	isNoMapOrSet    = "is neither a map nor a set of strings"
	holdsNonStrings = "is a set that holds something other than strings"
)

// Rejection is what is wrong with the for_each of a block. The zero value is nothing, or nothing that is known.
type Rejection struct {
	IsSensitive  bool
	HasWrongType bool
	Duplicate    *Duplicate
}

// Limit is for questions that may as well go unanswered. It lowers the steps that are left under this
// root, and leaves unknown the calls that cost far more than their steps.
func (i *Instance) Limit(steps int) { i.ev.steps, i.ev.isLimited = min(i.ev.steps, steps), true }

// isSlow recognises a template, and a fileset() whose pattern is not known to stay in one directory.
func isSlow(call *hclsyntax.FunctionCallExpr, name string) bool {
	if name == "fileset" && len(call.Args) == 2 {
		pattern, _ := Constant(call.Args[1])
		text, isKnown := knownString(pattern)
		return !isKnown || strings.Contains(text, "**")
	}
	return refs.Renders.Has(name)
}

// Rejection evaluates the for_each of a resource, data source or module call.
func (i *Instance) Rejection(b *config.Block) Rejection {
	i.ev.refill()
	x := i.expand(b)
	switch {
	case x.failure == nil:
		return Rejection{}
	case !x.failure.isAbout(b):
		return Rejection{Duplicate: x.failure.duplicate}
	}
	holdsNull := x.failure.Reason == holdsNonStrings && x.source.Type().Equals(cty.Set(cty.String))
	return Rejection{
		IsSensitive:  x.failure.Reason == isSensitive,
		HasWrongType: x.failure.Reason == isNoMapOrSet || x.failure.Reason == holdsNonStrings && !holdsNull,
		Duplicate:    x.failure.duplicate,
	}
}

// Duplicate is a key that two elements give in a for expression which does not group.
type Duplicate struct {
	Loop *config.Node
	Key  string
	// Elements has their positions in a list or their keys in a map. It is empty for a set.
	Elements []cty.Value
	// IsSecret says that neither the key nor the elements may be shown.
	IsSecret bool

	expr *hclsyntax.ForExpr
}

func duplicateIn(diags hcl.Diagnostics) *Duplicate {
	if len(diags) == 0 {
		return nil
	}
	d, _ := diags[0].Extra.(*Duplicate)
	return d
}

// locate finds the loop in the attribute whose evaluation has failed. One in a template file is in none.
func (d *Duplicate) locate(a *config.Attr) *Duplicate {
	for n := range a.Root().All() {
		if d != nil && n.Expr == d.expr {
			d.Loop = n
			return d
		}
	}
	return nil
}

// hideIfSecret is called for the key, and for each collection that is being looped over, since elements lack its marks.
func (d *Duplicate) hideIfSecret(v cty.Value) {
	for mark := range v.Marks() {
		_, isPrivate := mark.(funcs.Private)
		if d != nil && (isPrivate || mark == funcs.Sensitive || mark == funcs.Disclosed) {
			d.IsSecret = true
		}
	}
}

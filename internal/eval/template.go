package eval

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval/funcs"
)

// render does templatefile and templatestring. The template is evaluated as any other expression,
// with the given variables as its only names.
func (s *scope) render(e *hclsyntax.FunctionCallExpr, name string, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	if len(args) != 2 {
		return callProblem(name, e)
	}
	source, vars := args[0], opened(args[1])
	var diags hcl.Diagnostics
	var file dataFile
	if name == "templatefile" {
		file = s.fileAt(source)
		source, diags = s.apply(e, "file", []cty.Value{source})
	}
	text, isText := knownString(source)
	switch found := s.in.ev.survey(vars); {
	case diags != nil:
		return cty.DynamicVal, diags
	case found.limit != nil:
		return found.limit.Value(), nil //nolint:nilerr // our failures are values
	case !source.IsKnown() || !vars.IsKnown():
		return dependent(source, vars), nil
	case !hasParts(vars) || !isMapping(vars.Type()):
		return callProblem(name, e)
	// Terraform wants a reference there, and OpenTofu takes any string.
	case name == "templatestring" && (!isText || e.ExpandFinal || !isReference(e.Args[0]) || vars.HasMarkDeep(funcs.Sensitive)):
		return disputed(name, "a template that is no reference to a string, and on sensitive variables"), nil
	}
	v, wrong := s.renderText(name, text, vars, file)
	switch {
	case wrong != nil && file.name != "":
		return fileProblem(name, file.at(wrong.Start.Line), e)
	case wrong != nil:
		return callProblem(name, e)
	case v.IsNull() || name == "templatestring" && v.IsKnown() && v.Type() != cty.String:
		return disputed(name, "a template whose result is not a string"), nil
	}
	s.in.ev.noteText(v, dataFile{name: file.name})
	_, marks := vars.UnmarkDeep()
	return withSecrecy(v, source, cty.True.WithMarks(marks)), nil
}

// renderText gives the range of an error on which the engine fails too.
func (s *scope) renderText(name, text string, vars cty.Value, file dataFile) (v cty.Value, wrong *hcl.Range) {
	if err := config.CheckTemplate([]byte(text)); err != nil {
		return Hidden("function "+name, "has a template that cannot be read: "+strings.TrimPrefix(file.name+": "+err.Error(), ": ")), nil
	}
	if !s.in.ev.spend(len(text)) {
		return errSteps.Value(), nil
	}
	template, diags := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos)
	inner := &scope{in: s.in, trying: s.trying, inTemplate: true}
	for key, v := range elements(vars) {
		if !hclsyntax.ValidIdentifier(key.AsString()) {
			return disputed(name, "a variable whose name is not an identifier"), nil
		}
		inner.bindings = append(inner.bindings, binding{name: key.AsString(), value: v})
	}
	if diags.HasErrors() {
		return cty.NilVal, rangeOf(diags)
	}
	// Every variable that the template names must be given, even in a branch that is not taken.
	for _, t := range template.Variables() {
		if _, given := inner.bound(t.RootName(), nil); !given {
			return cty.NilVal, t.SourceRange().Ptr()
		}
	}
	v, diags = inner.eval(template)
	s.doubt = graver(s.doubt, inner.doubt)
	return v, rangeOf(diags)
}

// rangeOf is nil only if there is no error.
func rangeOf(diags hcl.Diagnostics) *hcl.Range {
	if !diags.HasErrors() {
		return nil
	}
	return cmp.Or(diags[0].Subject, &hcl.Range{})
}

func disputed(function, input string) cty.Value {
	return Hidden("function "+function, "has no one result: engine versions differ on "+input)
}

// isReference reports whether expr is a reference, perhaps with attributes and indexes after it.
func isReference(expr hcl.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return isReference(expr.Source)
	case *hclsyntax.IndexExpr:
		return isReference(expr.Collection)
	}
	_, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	return ok
}

package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

func (s *scope) reference(e *hclsyntax.ScopeTraversalExpr) (cty.Value, hcl.Diagnostics) {
	t, i := e.Traversal, s.in
	root := t.RootName()
	if v, ok := s.bound(root, nil); ok {
		return s.traverse(v, t[1:])
	}
	if foreign := i.ev.foreign; foreign != nil {
		v, rest := foreign.Resolve(t)
		return s.traverse(v, rest)
	}
	if i.Module == nil {
		return problem("Variables not allowed", e)
	}
	length := 2
	if root == "data" || root == "ephemeral" || root == "resource" {
		length = 3
	}
	address, name := root, ""
	for n := 1; n < length; n++ {
		if name = StepName(t, n); name == "" {
			return s.undeclared(fail(Invalid, address, "is not a complete reference"), e)
		}
		address += "." + name
	}
	if root == "resource" {
		address = address[len("resource."):]
	}
	v, isDeclared := i.resolve(root, name, address)
	if sample := i.ev.Sample; sample != nil && root != "path" {
		_, isFixed := sample.Fixed[i.Module.Under(i.ev.Edited).LocalAt(address)]
		s.varies = s.varies || !isFixed
	}
	if !isDeclared && i.ev.trace() != nil { // a file that a pipeline adds may declare it
		v, isDeclared = i.ev.Sample.step(i.ev.Sample.step(i.ev.Sample.root(), root), strings.TrimPrefix(address, root+".")).value(), true
	}
	if !isDeclared {
		return s.undeclared(fail(Invalid, address, "is not declared here, or is declared twice"), e)
	}
	return s.traverse(v, t[length:])
}

// undeclared is an unknown value, since try() does not catch such a reference. To an offline plan it
// is an error of this expression, as a count.index that an edit has left behind must be.
func (s *scope) undeclared(why *Failure, at hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	if s.in.ev.Sample != nil {
		return problem(why.Error(), at)
	}
	return why.Value(), nil
}

// StepName is the name in the nth step of a traversal, as .name or ["name"], or "".
func StepName(t hcl.Traversal, n int) string {
	if n >= len(t) {
		return ""
	}
	switch step := t[n].(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		name, _ := knownString(step.Key)
		return name
	}
	return ""
}

func (i *Instance) resolve(root, name, address string) (v cty.Value, isDeclared bool) {
	if v := i.values[address]; v != nil {
		return *v, true
	}
	if unedited := i.ev.Unedited; unedited != nil && i.call == nil && !i.ev.IsEdited(address) {
		return unedited.resolve(root, name, address)
	}
	if i.Module.Broken() != nil {
		return Hidden(address, "may be defined in a file that cannot be read"), true
	}
	if file := i.Module.SkippedDefining(address); file != nil && !slices.Contains([]string{"path", "terraform", "tofu"}, root) {
		hidden := Hidden(address, "may be defined in "+i.Module.Relative(file.Problem.Path)+", which cannot be read")
		return i.ev.orSymbol(hidden, i.Address.String()+" "+address), true
	}
	isWorkspace := (root == "terraform" || root == "tofu") && name == "workspace"
	if isWorkspace {
		i.ev.Reads.Workspace = true
	}
	local := i.Module.Under(i.ev.Edited).Local(name)
	switch b := i.Block(address); {
	case root == "path":
		return i.ev.orSymbol(i.pathValue(name), i.Address.String()+" "+address), true
	case isWorkspace && i.ev.Workspace != "":
		return cty.StringVal(i.ev.Workspace), true
	case isWorkspace:
		unnamed := Failure{Kind: OutOfSight, Subject: "terraform.workspace", Reason: "is not known here", NeedsWorkspace: true}
		return i.ev.orSymbol(typed(unnamed.Value(), cty.String).RefineNotNull(), "terraform.workspace"), true
	case root == "terraform" || root == "tofu" || root == "ephemeral":
		return i.ev.orSymbol(Hidden(address, "is known only while the engine runs"), i.Address.String()+" "+address), true
	case root == "local" && local != nil:
		return i.named(address, func() cty.Value { return i.local(local) }), true
	case b != nil && b.Type == "variable":
		return i.named(address, func() cty.Value { return i.variable(b) }), true
	case b != nil && (b.IsResource() || b.IsCall()):
		return i.named(address, func() cty.Value { return i.expand(b).value(b) }), true
	}
	return cty.NilVal, false
}

func (i *Instance) local(a *config.Attr) cty.Value {
	sample, s := i.ev.Sample, i.scope()
	if sample == nil || sample.Fixed == nil || i.call != nil || i.ev.Edited != nil {
		return i.writtenIn(a, s.define(a))
	}
	v, isFixed := sample.Fixed[a]
	if !isFixed {
		if v = s.define(a); !s.varies && i.ev.steps > 0 {
			sample.Fixed[a] = v
		}
	}
	return v
}

package patterns

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/infer"
)

const (
	// maxCallsFollowed bounds the module calls under one module, whose number can double at each level.
	maxCallsFollowed = 2000
	// These bound the evaluation of one environment, for a module's own blocks and for those in the
	// modules that it calls. Every run pays for it, also where nothing is wrong.
	ownSteps    = 50_000
	calledSteps = 5_000
)

// ForEach is the for_each of a block in the module, or in one that it calls.
type ForEach struct {
	Block *config.Block
	Expr  *config.Node
	Calls []*config.Block // that lead to the block, outermost first
	Value *infer.Value    // with the arguments of those calls

	infer *infer.Analysis
}

// findForEaches leaves out dynamic blocks, which take lists and sensitive values.
func (a *Analysis) findForEaches() (found []ForEach) {
	frames := []*infer.Frame{a.Infer.Top(a.Module)}
	for i := 0; i < len(frames); i++ {
		frame := frames[i]
		for _, b := range frame.Module.Blocks {
			if hasStrictForEach(b) {
				expr := b.Attr("for_each").Root()
				found = append(found, ForEach{b, expr, frame.Calls, frame.Value(expr), a.Infer})
			}
			if b.IsCall() && len(frames) < maxCallsFollowed && a.mayLeadToForEach(frame, b) {
				frames = append(frames, frame.Child(b))
			}
		}
	}
	return found
}

// mayLeadToForEach is false for a call that has no instance, since its arguments are then never evaluated.
func (a *Analysis) mayLeadToForEach(frame *infer.Frame, call *config.Block) bool {
	if dir := call.ResolvedDir(); dir == "" || !a.View.Tree.MayHaveBelow(dir, config.ForEach) {
		return false
	}
	if count := call.Attr("count"); count != nil && count.Root().Text() == "0" {
		return false
	}
	if forEach := call.Attr("for_each"); forEach != nil && frame.Value(forEach.Root()).IsEmpty() {
		return false
	}
	return frame.Child(call) != nil
}

// hasStrictForEach reports whether a block has a for_each that must be a map or a set of strings.
// That of an import block must be one only for OpenTofu, which also takes a tuple there.
func hasStrictForEach(b *config.Block) bool {
	switch {
	case b.Attr("for_each") == nil:
		return false
	case b.Type == "import":
		return config.IsTofuFile(b.File.Name)
	}
	return b.Type == "ephemeral" || (b.IsResource() || b.IsCall()) && b.Module.Block(b.Address()) == b
}

// Alone is the value for any caller of the block's module.
func (f ForEach) Alone() *infer.Value { return f.infer.Top(f.Block.Module).Value(f.Expr) }

// IsOwn reports whether the block is in the module that is being analysed.
func (f ForEach) IsOwn() bool { return len(f.Calls) == 0 }

// Path is the block's address from that module.
func (f ForEach) Path() string {
	var steps []string
	for _, call := range f.Calls {
		steps = append(steps, call.Address())
	}
	return strings.Join(append(steps, f.Block.Address()), ".")
}

// site is at the for_each. For a block in an installed module, it is at the call that leads there.
func (f ForEach) site(rule Rule) Site {
	if f.Block.Module.IsInstalled() && !f.IsOwn() {
		return Site{Rule: rule, At: f.Calls[0].Header(), Address: f.Calls[0].Address()}
	}
	return Site{Rule: rule, At: f.Expr.Span(), Address: f.Block.Address()}
}

// sitesFor skips the optional environments, such as a root without its prod.tfvars.
func (a *Analysis) sitesFor(f ForEach) []deploy.Site {
	steps := calledSteps
	if f.IsOwn() {
		steps = ownSteps
	}
	sites, isKnown := a.sites[steps]
	if isKnown {
		return sites
	}
	for _, d := range a.deployments().Known {
		if !d.Environment.Optional {
			root := eval.Root(a.View, d.Top, d.Environment.Inputs)
			root.Limit(steps)
			instances, _ := d.Instances(root)
			for _, instance := range instances {
				sites = append(sites, deploy.Site{Deployment: d, Instance: instance})
			}
		}
	}
	a.sites[steps] = sites
	return sites
}

func (a *Analysis) isRoot() bool { return a.Environments.IsRoot(a.Module.Dir) }

// evaluated is a block's module in one environment.
type evaluated struct {
	*eval.Instance
	where string    // is "" if that holds for every input
	vars  eval.Vars // of the root
}

// anywhere evaluates with no variable values.
func (a *Analysis) anywhere(f ForEach) []evaluated {
	return evaluate(f, deploy.Site{Instance: a.standalone(a.Module)})
}

func (a *Analysis) standalone(m *config.Module) *eval.Instance {
	if a.standalones[m] == nil {
		a.standalones[m] = eval.Standalone(a.View, m, a.Environments.NoInputs())
		a.standalones[m].Limit(ownSteps)
	}
	return a.standalones[m]
}

// deployed evaluates in each known environment. For a module that others call, that evaluates the callers.
func (a *Analysis) deployed(f ForEach) (found []evaluated) {
	for _, site := range a.sitesFor(f) {
		found = append(found, evaluate(f, site)...)
	}
	return found
}

// searched is where every run evaluates a for_each. A module that others call leaves to the roots above
// it whatever depends on its variables, and they leave the rest to it. A test may pass wrong values on purpose.
func (a *Analysis) searched(f ForEach) []evaluated {
	if !f.IsOwn() && deploy.IsSampleCall(f.Calls[0]) {
		return nil
	}
	if !f.IsOwn() && !f.Value.ReadsData(f.Block.Module) || !f.Value.ReadsData(nil) {
		return nil
	}
	if a.isRoot() && len(a.sitesFor(f)) > 0 {
		return a.deployed(f)
	}
	if !f.IsOwn() || f.Value.ReadsVariable() && !a.isRoot() {
		return nil
	}
	return a.anywhere(f)
}

func evaluate(f ForEach, site deploy.Site) (found []evaluated) {
	instances, _ := deploy.CallPath{Calls: f.Calls}.Instances(site.Instance)
	for _, instance := range instances {
		e := evaluated{Instance: instance}
		if site.Deployment != nil {
			e.where, e.vars = site.Deployment.Label, site.Deployment.Environment.Inputs.Vars
		}
		found = append(found, e)
	}
	return found
}

// KnownValues lists the values of a for_each in the known environments, as far as they are known.
func (a *Analysis) KnownValues(f ForEach) (values []cty.Value) {
	for _, in := range slices.Concat(a.anywhere(f), a.deployed(f)) {
		if v, err := in.Value(f.Expr.Expr); err == nil && v.IsKnown() && !v.IsNull() {
			values = append(values, v)
		}
	}
	return values
}

// plansToday reports whether the instances can be listed in every known environment, and there is one.
func (a *Analysis) plansToday(f ForEach) bool {
	instances := a.deployed(f)
	return len(instances) > 0 && !slices.ContainsFunc(instances, func(in evaluated) bool {
		_, err := in.Keys(f.Block)
		return err != nil || !f.Block.IsResource() && !f.Block.IsCall()
	})
}
